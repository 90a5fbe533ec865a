"""What a task declares about itself, so that no model, metric or page has to ask for its kind."""

from dataclasses import dataclass, replace
from typing import Literal

TaskType = Literal["binary", "number", "time_to_event"]  # of its label
IN_WORDS: dict[TaskType, str] = {"binary": "yes or no", "number": "a number", "time_to_event": "a time to an event"}
FIRST_REPEAT = "first"  # the test set of a repeated split's first repeat
METRICS_OF_ORDER = ("auroc", "auprc")
LOWER_IS_BETTER = ("mae",)  # of the metrics that rank


@dataclass(frozen=True)
class Traits:
    has_series: bool = True  # a sample is a window of the hourly table. Otherwise it is a row of the task's features
    has_own_split: bool = False  # no protocol or config chooses another
    is_balanced: bool = False  # training and test hold as many positives as negatives, so the threshold is 0.5
    metric: str = "auroc"  # that ranks the rows, unless the task's file names one
    main_test_set: str = "full"
    widest_test_set: str = "full"  # it holds the others
    small_test_set: str = "small"  # few enough samples for an LLM

    @property
    def test_sets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.main_test_set, self.widest_test_set, self.small_test_set]))


# CARE and the debates only decide, so MIMIC-DOS is ranked by a metric that all methods have.
_OF_KINDS = {
    "dos": Traits(
        has_series=False,
        has_own_split=True,
        is_balanced=True,
        metric="balanced_accuracy",
        main_test_set="locked",
        widest_test_set="pool",
        small_test_set="locked",
    )
}
MAIN_TEST_SETS = sorted({each.main_test_set for each in (Traits(), *_OF_KINDS.values())})


def traits_of(kind: str, task_type: TaskType = "binary") -> Traits:
    traits = _OF_KINDS.get(kind, Traits())
    return replace(traits, metric="mae") if task_type == "number" else traits


def ranks_as_its_original(method: str, metric: str) -> bool:
    """Recalibration keeps the order of the scores, so by some metrics such a row takes no place of its own."""
    return method.endswith("recalibrated") and metric in METRICS_OF_ORDER
