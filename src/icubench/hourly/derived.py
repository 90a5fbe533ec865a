"""The events of variables that are worked out from other events."""

from collections.abc import Mapping, Sequence

import polars as pl

from icubench.clinical.coma import GCS_INPUTS, coma_scale
from icubench.clinical.equivalents import weighted_sum
from icubench.clinical.events import gathered
from icubench.config.variables import VariableSpec
from icubench.core.events import complete, named
from icubench.core.variables import VASOACTIVE, charts


def with_sum_charted(stays: pl.DataFrame, name: str, spec: VariableSpec) -> pl.DataFrame:
    return stays.with_columns(pl.any_horizontal(map(charts, spec.sum_of or ())).alias(charts(name)))


def derived(
    stays: pl.DataFrame, parts: Sequence[pl.DataFrame], variables: Mapping[str, VariableSpec]
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """The stays, with whether each sum is charted, and the further events."""
    events = gathered(parts, *GCS_INPUTS, *VASOACTIVE)
    found = [coma_scale(events).with_columns(named("gcs"))]
    for name, spec in variables.items():
        if spec.sum_of:
            found.append(weighted_sum(events, spec.sum_of).with_columns(named(name)))
            stays = with_sum_charted(stays, name, spec)
    return stays, [complete(rows) for rows in found]
