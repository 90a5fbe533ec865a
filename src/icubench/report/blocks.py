"""What a page is made of. All strings are plain text; the writers escape them."""

import math
from dataclasses import dataclass, field
from typing import Any

import altair as alt

METRIC_NAMES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "c_index": "C-index",
    "utility": "Utility",
    "min_se_ppv": "Min(sensitivity, PPV)",
    "mcc": "MCC",
    "balanced_accuracy": "Balanced accuracy",
    "tpr": "Sensitivity",
    "tnr": "Specificity",
    "ppv": "PPV",
    "brier": "Brier score",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R squared",
    "bias": "Bias",
    "coverage": "Interval coverage",
}


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    chart: alt.TopLevelMixin
    marks: list[str] = field(default_factory=list)
    caption: str = ""
    link: str = ""  # the name of the page that says more


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: list[dict[str, str]]
    filters: tuple[str, ...] = ()  # columns. One that holds a single value goes into the caption
    hidden_rows: frozenset[int] = frozenset()  # recalibrated rows, which are shown only on request
    hidden_columns: frozenset[str] = frozenset()  # which are shown only on request too
    caption: str = ""  # for LaTeX. The site gives one to a table that has none


@dataclass(frozen=True)
class Card:
    title: str
    headline: str
    text: str = ""
    marks: list[str] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)  # each a label and a figure
    link: str = ""


@dataclass(frozen=True)
class Flow:
    name: str
    title: str
    steps: list[tuple[str, str, str]]  # each with what it kept and what it left out
    sets: list[tuple[str, str]]
    note: str
    marks: list[str]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    blocks: list[Any]

    @property
    def filled(self) -> list[Any]:
        return [block for block in self.blocks if not isinstance(block, Table) or block.rows]


@dataclass(frozen=True)
class Page:
    name: str
    heading: str
    sections: list[Section]
    is_in_menu: bool = True


def number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def dollars(value: float | None) -> str:
    """With three significant digits, however small."""
    return number(value, max(2, 2 - math.floor(math.log10(value)))) if value else number(value, 0)


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def interval(row: dict[str, Any], name: str) -> str:
    if row.get(f"{name}_low") is None:
        return number(row.get(name))
    return f"{row[name]:.3f} ({row[f'{name}_low']:.3f} to {row[f'{name}_high']:.3f})"
