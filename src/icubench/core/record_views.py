"""A dataset as SQL sees it: the views `stays`, `events` and `hourly`, whole or empty."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from icubench.core.sql import View, empty, identifier, of_files
from icubench.core.variables import SPANS, charts

NAMES = ("stays", "events", "hourly")
AT_ADMISSION = {
    **dict.fromkeys(("patient_id", "sex", "unit", "admission_type", "race"), "varchar"),
    **dict.fromkeys(("age", "admitted", "baseline_crea"), "double"),
    **dict.fromkeys(
        ("stay_number", "hospital_stay", "hospital_minute", "charting_period", "baseline_crea_hour"), "bigint"
    ),
    "admission_time": "timestamp",
    **dict.fromkeys(map(charts, SPANS), "boolean"),
}
_LATER = {
    **dict.fromkeys(("died_icu", "died_hospital", "ongoing", "barely_measured", "charts_drugs"), "boolean"),
    **dict.fromkeys(
        ("death_minute", "aki_onset_minute", "sepsis_onset_minute", "monitored_from", "gap_from"), "bigint"
    ),
    "impossible": "varchar",
}
STAY_COLUMNS = (*AT_ADMISSION, *_LATER, "los_minutes", "los_hours")
_EVENTS = {
    **dict.fromkeys(("minute", "known_minute", "end_minute"), "integer"),
    **{"variable": "varchar", "value": "double", "replaced_minute": "integer"},
}


def whole(folder: Path, user_variables: Iterable[str] = ()) -> dict[str, View]:
    """`folder` is results/data/{dataset}. The user's own variables are stored apart, and joined in here."""
    own = {name: folder / "variables" / name for name in user_variables}
    events = of_files(*sorted((folder / "events").glob("*.parquet")), *(at / "events.parquet" for at in own.values()))
    hourly = of_files(folder / "hourly.parquet")
    for name, at in own.items():
        column = of_files(at / "hourly.parquet")
        added = f"(select stay_id, hour, {identifier(name)} {column.sql})"
        hourly = View(f"from ({hourly.sql}) left join {added} using (stay_id, hour)", hourly.files + column.files)
    return {"stays": of_files(folder / "stays.parquet"), "events": events, "hourly": hourly}


def without_rows(
    variables: Iterable[str], ids: str = "bigint", hospitals: str = "bigint", of_source: Mapping[str, str] | None = None
) -> dict[str, View]:
    """To bind a query before any data exists. A user's export may have text for its ids, or for its hospitals."""
    lengths = {"los_minutes": "bigint", "los_hours": "double"}
    return {
        "stays": empty(
            {**(of_source or {}), "stay_id": ids, "hospital": hospitals, **AT_ADMISSION, **lengths, **_LATER}
        ),
        "events": empty({"stay_id": ids, **_EVENTS}),
        "hourly": empty({"stay_id": ids, "hour": "integer", **dict.fromkeys(variables, "double")}),
    }


def stays_where(condition: str) -> str:
    return f"select stay_id from stays where (\n{condition}\n)"
