"""What is measured beside the ranking."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from icubench.config.reading import Described, Name

PERIOD = "period"  # of the admission. It gives subgroups, as a column of the stays does
ReportedMetric = Literal[
    "auroc", "auprc", "c_index", "utility", "min_se_ppv", "mcc", "balanced_accuracy", "tpr", "tnr", "ppv", "brier",
    "calibration_intercept", "calibration_slope", "mae", "rmse", "r2", "bias", "coverage",
]  # fmt: skip


class Measures(Described):
    subgroups: tuple[str, ...] = ("sex", "age")
    """The columns of `stays` whose groups get [their own figures](results.md#subgroups), such as `race` or `unit`."""
    specificity: float = Field(default=0.9, gt=0, lt=1)
    """The specificity at which `sensitivity_at_specificity` is given."""
    alarm_rate: float = Field(default=0.1, gt=0, lt=1)
    """The share of samples with an alarm at which `sensitivity_at_alarm_rate` is given."""


class Evaluation(Measures):
    reference: Name | None = None
    """The model from which a [table of repeated splits](splits.md#repeated-splits) gives each difference."""
    importance_stays: NonNegativeInt = 300
    """How many test stays lie behind each model's [importance of variables](results.md#importance). 0 omits it."""
