"""A file in config/protocols/: the named choices on which the peers and a prospective study differ."""

from typing import Literal

from pydantic import Field

from icubench.config.reading import Settings, load_named

MOST_HOURS = 366 * 24


class Extraction(Settings):
    """The choices that shape the hourly table."""

    items: Literal["corrected", "ricu"]
    unlinked_labs: Literal["link", "drop"]
    binning: Literal["floor", "yaib"]
    body_size: Literal["as_known", "stay_median"]
    lab_time: Literal["draw", "result"]  # when an input sees a lab. Labels always use the draw
    max_hours: int = Field(default=168, ge=1, le=MOST_HOURS)  # the last hour of the hourly table

    @property
    def corrected(self) -> bool:
        return self.items == "corrected"


class Protocol(Extraction):
    eligibility: Literal["so_far", "whole_stay"]
    onset_labels: Literal["before", "around"]
    urine_criterion: Literal["kdigo", "yaib"]
    suspected_infection: Literal["complete", "yaib"]
    split: Literal["patients_by_time", "stays_by_id"]
    small_test_set: Literal["weighted", "pulse"] = "weighted"


def load_protocol(name: str, named_in: object = "the config") -> Protocol:
    return load_named(Protocol, "protocols", name, named_in)
