"""What the JSON files beside the results say. A key that is not required is there only where it applies."""

from typing import Any, Literal, Required, TypedDict


class StagedAbout(TypedDict, total=False):
    """about.json of the staged tables: what extraction learnt of the whole dataset."""

    version: Required[str]
    shards: Required[int]
    stays_table: Required[str]
    ordered_by: str  # what orders the patients of the protocol's split
    temporal: str  # in a sentence: how far that order is one of time
    cultures: bool
    whole_stays: bool
    source_onsets: list[str]  # the kinds of task whose onsets the source gives itself
    dropped: list[list[Any]]  # table, variable, reason and number of rows
    # Of a public database:
    hospitals: dict[str, list[int]]  # by table, those that fill it
    unrecorded: dict[str, list[int]]  # by table, the admissions that it lacks
    icu_units: list[str]
    # Of an export or a user's source:
    true_dates: bool
    mapped: list[str]
    read_as: dict[str, str]
    columns: dict[str, str]
    hold_minutes: dict[str, int]
    charted_in: dict[str, list[Any]]  # by span, the hospitals that chart it
    revised: bool


class DatasetAbout(TypedDict):
    """dataset.json."""

    name: str
    source: str
    version: str
    stays: int
    max_hours: int
    whole_stays: bool
    ordered_by: str | None
    temporal: str | None
    cultures: bool | None
    source_onsets: list[str] | None


class ModelAbout(TypedDict, total=False):
    """model.json, without the preprocessing. Predictions carry the same on."""

    status: str  # only "ok" has a model
    kind: str
    params: dict[str, Any]
    seed: int
    max_epochs: int | None
    variables: str | list[str]
    history: str
    first_hour: int
    notes: list[str]
    packages: dict[str, str]
    code: str
    train_rows: int
    fit_seconds: float
    trials: int
    tuning: list[dict[str, Any]]  # each trial
    val_auroc: float | None
    type: Literal["binary", "number", "time_to_event"]
    # Of yes or no:
    calibration: dict[str, float] | None
    threshold: float
    # Of a number:
    unit: str | None
    variable: str | None
    lowest: float | None
    interval: dict[str, list[float]]
    val_mae: float | None
    # Of a time to an event:
    horizons: list[int]
    calibrations: list[dict[str, float] | None]  # of each hazard
    thresholds: list[float]
    # Of a model from elsewhere:
    external: dict[str, Any]
