"""A patient's record as it was known at one moment: earlier stays whole, the current one so far, later ones gone."""

from collections.abc import Collection, Mapping

from icubench.core.record_views import AT_ADMISSION
from icubench.core.sql import View, identifier
from icubench.core.variables import SUPERSEDED

MOMENTS = "_moments"  # stay_id and `cut`, its first minute that is not known yet. At most one stay of a patient
_CUTS = "_cuts"
_NEVER = 2**30


def as_reported(views: Mapping[str, View]) -> dict[str, View]:
    """A revised result keeps its name if it outlasted its hour, as in the hourly table: the revision came later."""
    stood = "replaced_minute // 60 > known_minute // 60"
    name = f"if({stood}, variable[:-{len(SUPERSEDED) + 1}], variable)"
    events = views["events"]
    # Apart, so that a query for one variable still passes over the others' row groups.
    reported = (
        f"from ({events.sql}) where replaced_minute is null union all "
        f"select * replace ({name} as variable) from ({events.sql}) where replaced_minute is not null"
    )
    return {**views, "events": View(reported, events.files)}


def _cuts(stays: View) -> View:
    """The moment on the clock of each of the patient's stays. One that cannot be shown to be earlier is later."""
    return View(
        f"""
        select other.stay_id, other.stay_id = now.stay_id as _is_current, coalesce(
            if(other.stay_id = now.stay_id, cut, null),
            cut + date_diff('minute', other.admission_time, now.admission_time),
            if(other.hospital_stay = now.hospital_stay, cut + now.hospital_minute - other.hospital_minute, null),
            if(other.admitted < now.admitted, {_NEVER}, null),
            if(now.hospital_stay is null and other.stay_number < now.stay_number, {_NEVER}, null),
            0
        ) as _cut
        from {MOMENTS} join ({stays.sql}) as now using (stay_id) join ({stays.sql}) as other using (patient_id)
        """,
        stays.files,
    )


def _up_to_the_cut(view: View, changed: Mapping[str, str], known: str = "true") -> View:
    columns = ", ".join(f"if(_cut is null, {column}, {value}) as {column}" for column, value in changed.items())
    return View(
        f"select * exclude (_cut, _is_current) {f'replace ({columns})' if columns else ''} "
        f"from ({view.sql}) left join {_CUTS} using (stay_id) "
        f"where _cut is null or (_is_current or _cut > 0) and {known}",
        view.files,
    )


def _stays(stays: View, later: Collection[str], dated: Collection[str]) -> View:
    has_ended = "not _is_current and los_minutes <= _cut"
    changed = {identifier(name): f"if({has_ended}, {identifier(name)}, null)" for name in later}
    changed |= {identifier(name): f"if({name} < _cut, {name}, null)" for name in dated}
    # An earlier stay's patient may die during this one, or after it.
    has_died = "coalesce(death_minute < _cut, false)"
    changed['"death_minute"'] = f"if({has_ended} and {has_died}, death_minute, null)"
    changed['"died_hospital"'] = f"if({has_ended} and (not died_hospital or {has_died}), died_hospital, null)"
    changed['"los_minutes"'] = "least(los_minutes, _cut)"
    changed['"los_hours"'] = "least(los_hours, _cut / 60)"
    return _up_to_the_cut(stays, changed)


def later_columns(columns: Collection[str], known_at_admission: Collection[str]) -> list[str]:
    """A column of the stays is known only later, unless we or its source's file say otherwise."""
    return [name for name in columns if name not in ("stay_id", "hospital", *AT_ADMISSION, *known_at_admission)]


def as_known(views: Mapping[str, View], later: Collection[str], dated: Collection[str] = ()) -> dict[str, View]:
    """The session must also have the view `MOMENTS`, before these. Patients who have none are left whole.

    Of the `later` columns of the stays, the `dated` ones hold a minute, and show from that minute on.
    """
    not_yet = {
        "end_minute": "if(end_minute > _cut, _cut, end_minute)::integer",
        "replaced_minute": "if(replaced_minute < _cut, replaced_minute, null)",
    }
    return {
        _CUTS: _cuts(views["stays"]),
        **views,
        "stays": _stays(views["stays"], later, dated),
        "events": _up_to_the_cut(views["events"], not_yet, "greatest(minute, known_minute) < _cut"),
        "hourly": _up_to_the_cut(views["hourly"], {}, "60 * hour < _cut"),
    }
