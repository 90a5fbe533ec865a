"""A dataset in the Medical Event Data Standard."""

import json
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from icubench.config.mapping import Mapping, MedsCodes, is_treatment, is_valueless, plain
from icubench.core.errors import InputError
from icubench.sources.devices import is_ventilated
from icubench.sources.files import meds_files
from icubench.sources.mapped import extraction
from icubench.sources.mapped.extraction import ExportJob, Tables
from icubench.sources.mapped.meds_stays import has_code, read_stays, stay_codes
from icubench.sources.mapped.staged import read
from icubench.sources.quality import NO_DEVICE, NO_ICU_STAY
from icubench.sources.readers.damage import reading_parquet
from icubench.sources.readers.numbers import Numbers
from icubench.sources.readers.parsing import parsed
from icubench.sources.readers.treatments import was_given
from icubench.sources.readers.units import stated
from icubench.sources.records import is_antibiotic

__all__ = ["check", "extract", "read"]

_CODE = pl.col("code")
_TIME = pl.col("time")
# MIMIC's pipeline writes a lab as two rows: its draw, and its result with the value.
_DRAW = "LAB//SPECIMEN_COLLECTED//"
_RESULT = "LAB//RESULT//"
_LONGEST_WAIT = "2d"  # for a result


def _scan(path: Path, codes: MedsCodes) -> pl.LazyFrame:
    rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    if missing := {"subject_id", "time", "code", *codes.columns.values()} - set(rows.collect_schema()):
        raise InputError(f"{path} lacks these MEDS columns: {', '.join(sorted(missing))}. Export it again.")

    def optional(name: str, kind: type[pl.DataType]) -> pl.Expr:
        return pl.coalesce(pl.col(f"^{name}$").cast(kind), pl.lit(None, kind))

    return rows.select(
        "subject_id",
        _TIME.cast(pl.Datetime("us")),
        _CODE.cast(pl.String),
        *(
            pl.col(theirs).cast(pl.String if ours == "stay_id" else pl.Datetime("us")).alias(ours)
            for ours, theirs in codes.columns.items()
        ),
        unit=optional("unit", pl.String),
        # MEDS stores 32-bit numbers, in which 1.2 would exceed SOFA's threshold of 1.2.
        number=optional("numeric_value", pl.Float64).fill_nan(None).round_sig_figs(7),
        text=optional("text_value", pl.String).str.strip_chars().replace("", None),
    )


def _meanings(codes: pl.Series, mapping: Mapping, wanted: Collection[str]) -> pl.DataFrame:
    """For each mapped code: its item's `name`, and what the parts after that name say."""
    items = mapping.items
    found = []
    for code, is_listed in codes.unique().drop_nulls().to_frame().with_columns(is_listed=is_antibiotic("code")).rows():
        spellings = [plain(each).split("//") for each in (code, code.replace(_RESULT, "LAB//"))]
        heads = [("//".join(parts[:n]), parts[n:]) for parts in spellings for n in range(len(parts), 0, -1)]
        heads += [(f"{head}//*", rest) for head, rest in heads if is_listed]
        name, rest = next((head for head in heads if head[0] in items), (None, []))
        if name is None:
            continue
        variable, item = items[name]
        # One item may be coded once for each of its units, as LAB//50912//mg/dL and LAB//50912//umol/L.
        unit = rest[-1] if rest and variable in wanted and stated(mapping, variable, rest[-1]) else None
        # Or for each thing that became of a dose, as MEDICATION//Vancomycin//Not Given.
        verdicts = {part: was_given(part, mapping) for part in rest[name.endswith("//*") :] if is_treatment(variable)}
        denial = next((part for part, verdict in verdicts.items() if verdict is False), None)
        unclear = is_valueless(variable) and set(verdicts.values()) == {None}
        until = "//".join([plain(item.until).removesuffix("//*"), *rest]) if item.until else None
        found.append((code, name, unit, denial, until, unclear))
    schema = {**dict.fromkeys(("code", "name", "code_unit", "denial", "until"), pl.String), "unclear": pl.Boolean}
    return pl.DataFrame(found, schema=schema, orient="row")


def _with_ends(rows: pl.DataFrame, ends: pl.DataFrame) -> pl.DataFrame:
    """A span ends at the subject's next row with the code that it lasts `until`."""
    ends = ends.select("subject_id", until=_CODE.str.to_lowercase(), ended="time").drop_nulls().sort("ended")
    rows = rows.sort("time", maintain_order=True).join_asof(
        ends, left_on="time", right_on="ended", by=["subject_id", "until"], strategy="forward",
        allow_exact_matches=False, check_sortedness=False,
    )  # fmt: skip
    return rows.with_columns(end_time=pl.coalesce(pl.col("^end_time$"), "ended"))


def _with_draws(rows: pl.DataFrame, every: pl.LazyFrame) -> pl.DataFrame:
    """A result was drawn at the last draw of its item. Without one, its own time stands in."""
    if "draw_time" in rows.columns or not rows["code"].str.starts_with(_RESULT).any():
        return rows
    draws = every.filter(_CODE.str.starts_with(_DRAW)).select(
        "subject_id", item=_CODE.str.strip_prefix(_DRAW), draw_time="time"
    )
    rows = rows.with_columns(item=_CODE.str.extract(rf"^{_RESULT}([^/]+)")).sort("time", maintain_order=True)
    rows = rows.join_asof(
        draws.drop_nulls().sort("draw_time").collect(), left_on="time", right_on="draw_time", by=["subject_id", "item"],
        tolerance=_LONGEST_WAIT, check_sortedness=False,
    )  # fmt: skip
    return rows.drop("item")


def _without_venous(job: ExportJob, rows: pl.DataFrame, every: pl.LazyFrame, codes: list[str]) -> pl.DataFrame:
    def drawn(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(drawn=pl.coalesce(pl.col("^draw_time$"), "time"))

    venous = _with_draws(every.filter(has_code(*codes), pl.col("text").str.contains("(?i)ven|mix")).collect(), every)
    venous = drawn(venous).select("subject_id", "drawn", venous=True).unique()
    rows = drawn(rows).join(venous, on=["subject_id", "drawn"], how="left")
    is_gas = pl.col("variable").cast(pl.String).is_in(["po2", "pco2"])
    return job.values.keep(rows, pl.col("venous").is_null() | ~is_gas, "venous gas")


def _with_devices(job: ExportJob, rows: pl.DataFrame) -> pl.DataFrame:
    """The bundled mapping's codes of `ventilation` that have a text name a device or a mode in it."""
    items = job.mapping.variables.get("ventilation", [])
    names = [item.key for item in items if job.mapping.is_bundled(item) and not item.until]
    worded = pl.col("name").cast(pl.String).is_in(names) & pl.col("text").is_not_null()
    if rows.filter(worded).is_empty():
        return rows
    rows = rows.with_columns(on=is_ventilated(pl.when(worded).then("text")))
    rows = job.values.keep(rows, ~worded | pl.col("on").is_not_null(), NO_DEVICE)
    said = pl.col("on").replace_strict({0: "no", 1: "yes"}, default=None)
    return rows.with_columns(text=pl.coalesce(said, "text"), number=pl.when(~worded).then("number"))


def _mapped(job: ExportJob, path: Path) -> pl.DataFrame:
    codes = job.mapping.meds
    values = job.values
    every = _scan(path, job.mapping.meds)
    found = every.select(_CODE.unique()).collect()
    meanings = _meanings(found["code"], job.mapping, values.wanted)
    is_end = _CODE.str.to_lowercase().is_in(meanings["until"].drop_nulls().implode())
    venous = [codes.venous, codes.venous.replace("LAB//", _RESULT)] if codes.venous else []
    others = found.filter(has_code(*stay_codes(codes), *venous) | is_end | _CODE.str.starts_with(_DRAW))
    others = others.join(meanings, on="code", how="anti")
    rows = every.join(others.lazy(), on="code", how="anti").join(meanings.lazy(), on="code", how="left").collect()
    rows = rows.with_columns(
        name=pl.coalesce("name", "code"),
        unit=pl.coalesce("unit", "code_unit"),
        value=pl.coalesce("denial", "text"),
        number=pl.when(pl.col("denial").is_null()).then("number"),
        owner="subject_id",
        file=pl.lit(str(path)),
        typed=False,
    )
    rows = _with_devices(job, _with_draws(values.named(rows), every))
    if meanings["until"].count():
        rows = _with_ends(rows, every.filter(is_end).collect())
    if venous:
        rows = _without_venous(job, rows, every, venous)
    values.count(
        rows.filter("unclear", pl.col("text").is_null()),
        "kept: a treatment whose code ends in an unknown word, as given",
    )
    rows = parsed(rows.with_columns(pl.when(pl.col("number").is_null()).then("value")), {"value": Numbers(".")})
    if "draw_time" in rows.columns:
        rows = rows.with_columns(
            time=pl.coalesce("draw_time", "time"), result_time=pl.when(pl.col("draw_time").is_not_null()).then("time")
        )
    return rows.with_columns(value=pl.coalesce("number", "value"))


def _events(job: ExportJob) -> Iterator[pl.DataFrame]:
    for path in meds_files(job.dataset):
        with reading_parquet(path):
            rows = _mapped(job, path)
        yield rows
        if job.has_tried_enough and not job.lacks_labs:
            return


def _title(folder: Path) -> str:
    try:
        about = json.loads((folder / "metadata" / "dataset.json").read_text(encoding="utf-8"))
        return f"MEDS {about['dataset_name']} {about.get('dataset_version', '')}".strip()
    except (OSError, ValueError, KeyError, TypeError):
        return "MEDS dataset"


def tables(job: ExportJob) -> Tables:
    dataset = job.dataset
    codes = job.mapping.meds
    parts = []
    seen: set[int] = set()
    for path in meds_files(dataset):
        with reading_parquet(path):
            parts.append(read_stays(_scan(path, codes), codes, job.dropped))
        if twice := seen & set(parts[-1]["owner"]):
            raise InputError(f"{path}: subject {min(twice)} is in another file too. MEDS keeps a subject in one file.")
        seen.update(parts[-1]["owner"])
    if (stays := pl.concat(parts, how="vertical_relaxed")).is_empty():
        raise InputError(
            f"{dataset.folder} has no row with the code {codes.admission}. "
            f"Set 'meds.admission' and 'meds.discharge' in {dataset.mapping_file}."
        )
    if not stays["stay_id"].is_unique().all():
        raise InputError(
            f"{dataset.folder}: two subjects share a stay's id. Remove 'meds.columns.stay_id' from the mapping."
        )
    if not stays["sex"].count():
        job.note("no subject has the code of 'meds.female' or 'meds.male'")
    return Tables(_title(dataset.folder), stays, _events(job), NO_ICU_STAY)


extract = partial(extraction.extract, tables)
check = partial(extraction.check, tables)
