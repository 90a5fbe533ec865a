"""The steps that narrow a cohort, each a row of attrition.csv, and which of them each choice of a protocol takes."""

from dataclasses import dataclass

import polars as pl

_LENGTH = pl.col("los_minutes")
_ONSET = pl.col("onset_hour")


@dataclass(frozen=True)
class Step:
    """Bounds on each stay's hours. A null bound leaves them as they are."""

    name: str
    first: pl.Expr | None = None
    last: pl.Expr | None = None


def excluding(name: str, condition: pl.Expr) -> Step:
    return Step(name, last=pl.when(condition).then(-1))


def old_enough(years: float) -> Step:
    return excluding(f"aged {years:g} or more", pl.col("age") < years)


HAS_ENDED = excluding("has ended, and not before it began", (_LENGTH < 0).fill_null(True) | pl.col("ongoing"))
HAS_A_LENGTH = excluding("has a length, and no negative one", (_LENGTH < 0).fill_null(True))
WITHIN_THE_STAY = Step("hours within the stay", last=_LENGTH // 60)
STILL_THERE = Step(
    "alive and in the ICU at the end of the hour", last=pl.min_horizontal(_LENGTH, "death_minute") // 60 - 1
)

BY_ITEMS: dict[str, list[Step]] = {
    "corrected": [excluding("its times are possible", pl.col("impossible").is_not_null())],
    "ricu": [],
}
BY_ELIGIBILITY = {
    "so_far": [
        STILL_THERE,
        Step("4 or more hours with a measurement so far", first=pl.coalesce("monitored_from", pl.col("last") + 1)),
        Step("no gap over 12 hours so far", last=pl.col("gap_from") - 1),
    ],
    "whole_stay": [
        excluding("lasts 6 hours or more", _LENGTH < 360),
        excluding("4 or more hours with a measurement", pl.col("barely_measured")),
        excluding("no gap over 12 hours", pl.col("gap_from").is_not_null()),
    ],
}
_UNMONITORED = (
    "That step expects vital signs every few hours. For data without them, such as labs alone, write a task file with "
    "'extends:' and this task's name, and 'exclusions: false'."
)
# What to do where a step leaves too few stays.
REMEDIES = {
    HAS_ENDED.name: "Stays without a discharge have no label. Export finished stays, with their discharge times.",
    STILL_THERE.name: "The stays end before the first sample. Check their times, or shorten 'window_hours'.",
    **dict.fromkeys((step.name for steps in BY_ELIGIBILITY.values() for step in steps[1:]), _UNMONITORED),
}
# Further steps by eligibility: of a task that has no rule of its own for a stay's end, and of one with an onset.
UNTIL_DISCHARGE: dict[str, list[Step]] = {"so_far": [], "whole_stay": [WITHIN_THE_STAY]}
FOR_ONSETS: dict[str, list[Step]] = {
    "so_far": [],
    "whole_stay": [
        WITHIN_THE_STAY,
        excluding("hospital has a case", pl.col("hospital").is_not_null() & ~pl.col("hospital_has_cases")),
        excluding("no onset before hour 6", _ONSET < 6),
    ],
}


def by_onset_labels(choice: str, horizon: int) -> Step:
    return {
        "before": Step("before onset", last=_ONSET - 1),
        "around": Step(f"at most {horizon} hours after onset", last=_ONSET + horizon),
    }[choice]
