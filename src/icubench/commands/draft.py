"""`icubench map`: a first mapping for a hospital's export. What is not sure is written as a comment."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
import yaml

from icubench.config.mapping import EventsFile, StaysFile, plain
from icubench.core.errors import InputError
from icubench.core.files import write_text
from icubench.sources.mapped.guessing import columns_like, guess, words_of
from icubench.sources.mapped.survey import Found, Named, file_names, names_in, tables_in
from icubench.sources.mapped.table import long_rows
from icubench.sources.readers.sheets import OTHER

UNSURE = "unsure:"
_MAX_UNKNOWN = 200
_STAY_TIMES = ("admission", "discharge", "death_time")
_EVENT_TIMES = ("result_time", "end_time", "time")
Choices = dict[str, list[str]]  # by key of the mapping, its column or columns


def inline(content: object) -> str:
    """As YAML on one line, whatever it holds."""
    content = content[0] if isinstance(content, list) and len(content) == 1 else content
    text = yaml.safe_dump([content], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**6)
    return " ".join(text.strip()[1:-1].split())


def line_of(indent: int, text: str, remark: str = "", doubt: str = "") -> str:
    remark = " ".join("; ".join(filter(None, (remark, doubt and f"{UNSURE} {doubt}"))).split())
    remark = "".join(filter(str.isprintable, remark))
    if doubt:
        text = f"# {text}"
    if remark:
        text += f"  # {remark}"
    return " " * indent + text


def _times(table: Found, keys: tuple[str, ...]) -> tuple[Choices, list[str]]:
    """The keys that a header of times suggests, and the other columns of times. A date takes the clock beside it."""
    moments = {}
    for header, following in zip(table.header, [*table.header[1:], None], strict=True):
        if table.times(header):
            has_clock = following and table.is_dated_only(header) and table.is_clock(following)
            moments[header] = [header, str(following)] if has_clock else [header]
    chosen = {}
    for key in keys:
        if like := columns_like(key, list(moments)):
            chosen[key] = moments.pop(like[0])
    return chosen, [*moments]


def _by_name(table: Found, keys: dict[str, str], chosen: Choices) -> Choices:
    for key, like in keys.items():
        taken = {header for headers in chosen.values() for header in headers}
        if found := columns_like(like, [header for header in table.header if header not in taken]):
            chosen = chosen | {key: found[:1]}
    return chosen


def _ids_of_blocks(table: Found, chosen: Choices) -> str | None:
    """The column of ids, if the table has many rows for each stay, and so holds its events too."""
    for key in ("stay_id", "patient_id"):
        if key in chosen and "admission" in chosen:
            ids = chosen[key][0]
            admission = chosen["admission"][0]
            repeats = 2 * table.sample[f":{ids}"].n_unique() <= table.sample.height
            if repeats and table.is_constant_within(admission, ids):
                return ids
    return None


def _is_a_table_of_stays(chosen: Choices, doubts: dict[str, str]) -> bool:
    return {"stay_id", "admission"} <= chosen.keys() and ("discharge" in chosen or "admission" not in doubts)


def _own_events(table: Found, of_stays: Choices) -> tuple[Choices, dict[str, str]] | None:
    """Of the table of the stays, where it has a row for each event."""
    ids = of_stays["stay_id"][0]
    varying = [header for header in table.header if header == ids or not table.is_constant_within(header, ids)]
    return _events(replace(table, header=varying), table, {"stay_id": [ids]}) if varying[1:] else None


def _stays(table: Found) -> tuple[Choices, dict[str, str]]:
    """The columns of a table if it were that of the stays, and the doubts about some."""
    chosen, others = _times(table, _STAY_TIMES)
    doubts = {}
    keys = {
        key: key
        for key in StaysFile.model_fields
        if key not in (*_STAY_TIMES, *EventsFile.model_fields, "aki_onset", "sepsis_onset")
    }
    chosen = _by_name(table, {"stay_id": "stay_id", "patient_id": "patient_id", "unit": "unit"} | keys, chosen)
    if "discharge" not in chosen and (empty := list(filter(table.is_empty, columns_like("discharge", table.header)))):
        chosen["discharge"] = empty[:1]  # every stay is open
    unique = [header for header in table.header if table.sample[f":{header}"].is_unique().all()]
    if ids := _ids_of_blocks(table, chosen):
        chosen = {key: each for key, each in chosen.items() if table.is_constant_within(each[0], ids)} | {
            "stay_id": [ids]
        }
        others = [header for header in others if table.is_constant_within(header, ids)]
    elif chosen.get("stay_id", [None])[0] not in unique:
        chosen.pop("stay_id", None)
    for key, left in (("stay_id", unique), ("admission", others), ("discharge", others)):
        if key not in chosen and left:
            chosen[key] = [left.pop(0)]
            doubts[key] = "its name does not say so"
    if "died_icu" not in chosen and "died_icu" in (chosen := _by_name(table, {"died_icu": "died"}, chosen)):
        doubts["died_icu"] = "make it died_hospital if it counts deaths after the ICU"
    if "sex" in chosen and set(table.sample[f":{chosen['sex'][0]}"].drop_nulls()) == {"1", "2"}:
        doubts["sex"] = "its codes need the line 'words' below"
    return chosen, doubts


def _events(table: Found, stays: Found, of_stays: Choices) -> tuple[Choices, dict[str, str]] | None:
    chosen, others = _times(table, _EVENT_TIMES)
    doubts: dict[str, str] = {}
    if "time" not in chosen and others:
        chosen["time"] = others[:1]
        doubts |= {"time": f"it might be {' or '.join(others[1:])}"} if others[1:] else {}
    for key in {"stay_id", "patient_id"} & of_stays.keys():
        ids = pl.concat(rows["id"] for rows in stays.table(id=of_stays[key][0])).implode()
        shares = {header: table.sample[f":{header}"].is_in(ids).mean() or 0 for header in table.header}
        named = [header for header in table.header if plain(header) == plain(of_stays[key][0])]
        if fitting := [header for header in (*named, *columns_like(key, table.header)) if shares[header]] or [
            header for header, share in shares.items() if share == 1
        ]:
            chosen[key] = fitting[:1]
    if "stay_id" in chosen:
        chosen.pop("patient_id", None)
    if "time" not in chosen or not chosen.keys() & {"stay_id", "patient_id"}:
        return None
    long = _by_name(table, {"variable": "variable", "value": "value", "unit": "value_unit"}, chosen)
    return long if "variable" in long else chosen, doubts


def _section(
    folder: Path, table: Found, chosen: Choices, doubts: dict[str, str], model: type[StaysFile | EventsFile]
) -> Iterator[str]:
    yield f"file: {inline(file_names(folder, table))}"
    if table.sheets and len(table.files) == 1:
        yield f"sheet: {inline(table.sheets)}"
    if "stay_id" in chosen and table.begins_blocks(chosen["stay_id"][0]):
        yield line_of(0, "fill_down: true", "an id stands only on the first of its rows")
    for key in filter(chosen.__contains__, model.model_fields):
        yield line_of(0, f"{key}: {inline(chosen[key])}", doubt=doubts.get(key, ""))
    dated = [chosen[key][0] for key in (*_STAY_TIMES, *_EVENT_TIMES) if key in chosen]
    orders = set.intersection(*({*times.orders} for times in map(table.times, dated) if times))
    if len(orders) != 1 and any(
        table.sample[f":{header}"].str.contains(r"^\d\d?\W\d\d?\W\d").any() for header in dated
    ):
        yield line_of(0, "dates: day_first", doubt="it might be month_first")
    unused = [header for header in table.header if not any(header in headers for headers in chosen.values())]
    if model is StaysFile:  # the others are events
        unused = [header for header in unused if table.is_constant_within(header, chosen["stay_id"][0])]
    if unused and (model is StaysFile or "variable" in chosen):
        yield line_of(0, "#", "not used: " + ", ".join(unused)).removeprefix("#  ")


def _rows(table: Found, chosen: Choices, idle: list[str]) -> Iterator[pl.DataFrame]:
    columns = {"name" if key == "variable" else key: headers[0] for key, headers in chosen.items()}
    read = table.table(**columns, **{f"clock_{key}": headers[1] for key, headers in chosen.items() if headers[1:]})
    read.with_others = "variable" not in chosen
    read.not_others = idle
    for rows in read:
        if "name" in rows.columns or any(name.startswith(OTHER) for name in rows.columns):
            yield long_rows(rows)


def counts_of(rows: Named) -> str:
    def of(unit: str, count: int) -> str:
        median = rows.median(unit)
        text = f"{count:,} rows"
        if unit:
            text += f" in {unit[:24]}"
        if median is not None:
            text += f", median {median:.4g}"
        return text

    return "; ".join(of(unit, count) for unit, count in rows.units.most_common(4))


def _variables(names: dict[str, Named]) -> Iterator[str]:
    items = defaultdict(list)
    unknown = []
    for name, rows in sorted(names.items(), key=lambda each: -each[1].units.total())[: 10 * _MAX_UNKNOWN]:
        if found := words_of(name) and guess(name, rows):
            item = inline(found.item if len(found.item) > 1 else name)
            items[found.variable].append(
                line_of(4, f"- {item}", counts_of(rows), ", and ".join(dict.fromkeys(found.doubts)))
            )
        else:
            unknown.append((name, rows))
    yield "variables:"
    for variable, lines in sorted(items.items()):
        # Never a comment, or a line that is settled would join the variable above.
        yield f"  {variable}:"
        yield from lines
    if left := len(names) - sum(map(len, items.values())):
        yield f"# {left:,} names are not recognised. `icubench list variables` shows what they could be mapped to."
        yield "# Once the rest is settled, `icubench map FOLDER --rest` makes each numeric one a variable of its own."
        yield from (line_of(0, f"#   {inline(name[:80])}", counts_of(rows)) for name, rows in unknown[:_MAX_UNKNOWN])


def draft(folder: Path) -> str:
    tables, others = tables_in(folder)
    tables = [table for table in tables if table.sample.height]
    candidates = [(table, *_stays(table)) for table in tables]
    candidates = [each for each in candidates if _is_a_table_of_stays(*each[1:])]
    if not candidates:
        raise InputError(
            f"{folder} has no table of stays, with an id in each row and the time of admission. "
            + "".join(f"{other}. " for other in others[:3])
            + "Add one, or write the mapping by hand, like config/examples/hospital/mapping.yaml."
        )
    stays, of_stays, doubts = max(candidates, key=lambda each: len(each[1]) - 2 * len(each[2]))
    lines = [
        "# Drafted by `icubench map`. Settle each unsure line: remove its first '# ', correct it, or leave it out.",
        "stays:",
        *(f"  {line}" for line in _section(folder, stays, of_stays, doubts, StaysFile)),
        "events:",
    ]
    read: list[tuple[Found, Choices]] = []
    for table in tables:
        if found := _own_events(table, of_stays) if table is stays else _events(table, stays, of_stays):
            first, *rest = _section(folder, table, *found, EventsFile)
            lines += [f"  - {first}", *(f"    {line}" for line in rest)]
            read.append((table, found[0]))
        elif table is not stays:
            others.append(f"{table.files[0]} has no column of times, or none with the stays' ids")
    if not read:
        raise InputError(f"{folder} has no table of events. {''.join(f'{other}. ' for other in others[:3])}Add one.")
    lines += [line_of(0, "#", f"Not read: {other.rstrip('.')}.").removeprefix("#  ") for other in others]
    if "sex" in doubts:
        lines.append(
            line_of(0, "words: {sex: {1: Male, 2: Female}}", doubt="that is ISO 5218, but check your own codes")
        )
    lines.append("# timezone: Europe/Zurich  # name yours, so that a clock change adds or removes no hour")
    idle = [header for headers in of_stays.values() for header in headers]
    names = names_in(rows for table, chosen in read for rows in _rows(table, chosen, idle if table is stays else []))
    return "\n".join([*lines, *_variables(names)]) + "\n"


def write_draft(folder: Path, out: Path | None) -> str:
    """Returns what to do next."""
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Name the one that holds the export's files.")
    if (path := out or folder / "mapping.yaml").exists():
        raise InputError(f"{path} exists, and is kept. Name another file with --out.")
    write_text(path, text := draft(folder))
    entry = {"name": "ours", "source": "table", "path": str(folder)} | ({"mapping": str(out)} if out else {})
    sure = len(re.findall(r"^    - ", text, re.MULTILINE))
    return (
        f"wrote {path}: {sure} names are mapped, and {text.count(UNSURE)} lines are unsure.\n"
        f"Settle those, add this to the config's datasets, and run `icubench check`:\n  - {inline(entry)}"
    )
