"""The bundled kinds of fitted model, each with its class and what the planner must know of it."""

from dataclasses import dataclass
from typing import Literal

from icubench.config.traits import TaskType


@dataclass(frozen=True)
class Kind:
    class_path: str
    types: tuple[TaskType, ...] = ("binary", "number", "time_to_event")  # of the tasks that it serves
    is_net: bool = False
    named_histories: tuple[str | None, ...] = (None,)  # that a network takes. None stands for a number of hours
    reads_series: bool = False  # even without a `history`
    sees_hour: bool = False  # since admission
    history: str | None = None  # for the leaderboard, where it does not read its window
    has_importance: bool = True
    is_slow_to_start: bool = False  # each call of its `predict` loads an LLM
    contributions: Literal["log-odds", "share of votes"] | None = None  # in what it gives each variable's


_TABULAR = "icubench.methods.tabular"
_NETS = "icubench.methods.nets"
_OF_RISKS: tuple[TaskType, ...] = ("binary", "time_to_event")
KINDS = {
    "prevalence": Kind(f"{_TABULAR}.prevalence.Prevalence", ("binary",), has_importance=False),
    "median": Kind(f"{_TABULAR}.median.Median", ("number",), has_importance=False),
    "last_value": Kind(f"{_TABULAR}.median.LastValue", ("number",), history="stay", has_importance=False),
    "aalen_johansen": Kind(f"{_TABULAR}.aalen_johansen.AalenJohansen", ("time_to_event",), has_importance=False),
    "logistic_regression": Kind(f"{_TABULAR}.logistic.Logistic", _OF_RISKS),
    "linear_regression": Kind(f"{_TABULAR}.linear.Linear", ("number",)),
    "cox": Kind(f"{_TABULAR}.cox.Cox", ("time_to_event",)),
    "random_forest": Kind(f"{_TABULAR}.forest.Forest", contributions="share of votes"),
    "xgboost": Kind(f"{_TABULAR}.xgb.XGBoost", contributions="log-odds"),
    "lightgbm": Kind(f"{_TABULAR}.lgbm.LightGBM", contributions="log-odds"),
    "cnn": Kind(f"{_NETS}.cnn.Cnn", is_net=True),
    "inception_time": Kind(f"{_NETS}.inception.InceptionTime", is_net=True),
    "lstm": Kind(f"{_NETS}.lstm.Lstm", is_net=True),
    "gru": Kind(f"{_NETS}.gru.Gru", is_net=True),
    "causal_gru": Kind(f"{_NETS}.causal_gru.CausalGru", is_net=True, named_histories=("stay",)),
    "causal_tcn": Kind(f"{_NETS}.causal_tcn.CausalTcn", is_net=True, named_histories=("stay",)),
    "gru_d": Kind(f"{_NETS}.gru_d.GruD", is_net=True),
    "event_set": Kind(f"{_NETS}.event_set.EventSet", is_net=True, named_histories=("events",)),
    "clock": Kind(f"{_TABULAR}.clock.Clock", sees_hour=True, history="none", has_importance=False),
    "bedside": Kind(f"{_TABULAR}.bedside.Bedside", _OF_RISKS, reads_series=True, history="24 h"),
    "ensemble": Kind("icubench.methods.ensemble.Ensemble", history="its members'"),
    # A pass with each variable swapped would take a tuned LLM hours.
    "lora": Kind(
        "icubench.solvers.tuning.lora.Lora",
        ("binary",),
        reads_series=True,
        sees_hour=True,
        has_importance=False,
        is_slow_to_start=True,
    ),
    "torch": Kind(f"{_NETS}.user_network.OwnNetwork", is_net=True, named_histories=(None, "events")),
}


def kind_named(name: str) -> Kind:
    """Any other name is the dotted path of a user's class."""
    return KINDS.get(name) or Kind(name)


def kind_of_class(class_path: str) -> str:
    """Formats 1 and 2 of a stored model name its class, in the module where it then lay."""
    if not class_path.startswith("icubench."):
        return class_path
    by_class = {kind.class_path.rpartition(".")[2]: name for name, kind in KINDS.items()}
    return by_class.get(class_path.rpartition(".")[2], class_path)
