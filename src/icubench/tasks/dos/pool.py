"""MIMIC-DOS (CARE, section 3): hours whose signs disagree, by the task file's rule. Does SOFA then worsen?"""

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from icubench.clinical.mimic_code.tables import Tables
from icubench.config.discordance import AnyOf, DosSettings
from icubench.config.llm_methods import COMPARISONS
from icubench.config.tasks import TaskSpec
from icubench.core.errors import InputError
from icubench.core.parallel import each
from icubench.core.schemas import DOS_POOL, KEY
from icubench.core.tables import write_csv, write_parquet
from icubench.sources.readers.keyed import read_keyed, with_hours
from icubench.sources.shards import Shard, shards_of
from icubench.tasks.cohort import write_task
from icubench.tasks.dos.features import with_bedside, with_features
from icubench.tasks.dos.locked_set import split_pool
from icubench.tasks.records import Records

log = logging.getLogger(__name__)
_PAPER = {"pool": 25_090, "pool, positive": 2_179, "locked": 1_000, "training and validation": 400}  # MIMIC-IV 3.1


def _spaced(rows: pl.DataFrame, hours: int) -> pl.Series:
    """Walking forward through each stay, keep a row only if it is far enough from the last one kept."""
    kept = []
    last = (None, 0)
    for stay, hour in rows.select(KEY).iter_rows():
        kept.append(stay != last[0] or hour - last[1] >= hours)
        last = (stay, hour) if kept[-1] else last
    return pl.Series(kept, dtype=pl.Boolean)


def _hours_of(sofa: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Both are sorted by stay. A join would go through every shard's hours once for each shard."""
    first, end = (sofa["stay_id"].search_sorted(stays["stay_id"], side) for side in ("left", "right"))
    rows = stays.with_columns(row=pl.int_ranges(first, end)).explode("row").drop_nulls("row")
    return sofa[rows["row"]].hstack(rows.drop("stay_id", "row"))


def labelled_hours(sofa: pl.DataFrame, tables: Tables, task: TaskSpec) -> pl.DataFrame:
    hours = _hours_of(sofa, tables.stays.select("stay_id", "subject_id", "last_hour"))
    total = pl.col("sofa_total")
    stay = pl.col("stay_id")
    ahead = [pl.when(stay.shift(-step) == stay).then(total.shift(-step)) for step in range(1, task.horizon_hours + 1)]
    label = (pl.max_horizontal(ahead) - total >= task.dos.sofa_rise).fill_null(False)
    hours = hours.with_columns(label=label.cast(pl.Int8), follow_up=pl.col("last_hour") - pl.col("hour"))
    named = {each.feature for any_of in task.dos.steps.values() for all_of in any_of for each in all_of}
    return with_features(with_bedside(hours, tables, task.dos.map_hold_minutes), tables, task.dos, named).sort(KEY)


def _holds(any_of: AnyOf) -> pl.Expr:
    """A missing value meets no condition."""
    return pl.any_horizontal(
        pl.all_horizontal(COMPARISONS[each.op](pl.col(each.feature).cast(pl.Float64), each.value) for each in all_of)
        for all_of in any_of
    )


def filtered(hours: pl.DataFrame, task: TaskSpec) -> dict[str, pl.DataFrame]:
    """The hours left after each step."""
    dos = task.dos
    follow_up = task.horizon_hours if task.dos.full_follow_up else 1
    filters = {
        "hours with a SOFA score": pl.col("hour") >= 0,
        **{name: _holds(any_of) for name, any_of in dos.steps.items()},
        f"follow-up of {follow_up} h": pl.col("follow_up") >= follow_up,
    }
    left = {}
    for name, condition in filters.items():
        left[name] = hours = hours.filter(condition)
    return left | {"pool": hours.filter(_spaced(hours, dos.overlap_hours))}


def _given_ids(file: str | None, ids: pl.Series) -> pl.DataFrame:
    if file is None:
        return pl.DataFrame(schema={"stay_id": pl.Int64, "hour": pl.Int32})
    return with_hours(Path(file), read_keyed(Path(file), ids, "hour")).select(KEY).unique()


def _counts(steps: dict[str, pl.DataFrame]) -> pl.DataFrame:
    rows = [(name, left["stay_id"].n_unique(), left.height) for name, left in steps.items()]
    return pl.DataFrame(rows, schema=["step", "stays", "samples"], orient="row")


def _chosen(pool: pl.DataFrame, records: Records) -> dict[str, pl.DataFrame]:
    """The pool after each `where`, which counts hours from the admission."""
    if not records.task.where:
        return {}
    admissions = records.query("select stay_id, admission_time from stays")
    hour = (pl.col("time") - pl.col("admission_time")).dt.total_hours() - 1
    return dict(records.restrict(pool.join(admissions, on="stay_id", maintain_order="left"), hour))


def build(
    tables: Path,
    sofa_file: Path,
    out: Path,
    task: TaskSpec,
    seed: int,
    threads: int = 1,
    user_variables: Sequence[str] = (),
) -> None:
    sofa = pl.read_parquet(sofa_file, glob=False)
    shards = shards_of(tables)
    given = _given_ids(task.dos.locked_ids, sofa["stay_id"].unique())
    unknown = given.join(sofa, on=KEY, how="anti").sort(KEY)
    if unknown.height:
        stay, hour = unknown.row(0)
        raise InputError(f"{task.dos.locked_ids}: stay {stay} has no hour {hour} in {sofa_file}. Check the release.")

    def work(shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame]:
        charted = Tables(shard)
        hours = labelled_hours(sofa, charted, task)
        steps = filtered(hours, task)
        locked = hours.join(given, on=KEY, how="semi").with_columns(given=True)
        rows = pl.concat([locked, steps["pool"].join(given, on=KEY, how="anti").with_columns(given=False)])
        return with_features(rows, charted, task.dos), _counts(steps)

    parts = each(work, shards, threads, out.name)
    pool = pl.concat(rows for rows, _ in parts).sort(KEY).with_columns(patient_id=pl.col("subject_id").cast(pl.String))
    records = Records(out.parent, task, out.name, user_variables, threads)
    chosen = _chosen(pool, records)
    pool = [pool, *chosen.values()][-1]
    samples, about = split_pool(pool.select(*KEY, "patient_id", "label", "given"), task.dos, seed)
    if task.dos.locked_ids and task.dos.locked_per_class != DosSettings().locked_per_class:
        log.warning("%s: 'dos.locked_per_class' has no effect beside 'dos.locked_ids'. Remove one.", out.name)
    drawn = {
        "pool, positive": samples.filter(label=1),
        "locked": samples.filter(split="test"),
        "training and validation": samples.filter(pl.col("split").is_in(["train", "val"])),
    }
    attrition = (
        pl.concat([*(counts for _, counts in parts), _counts(chosen | drawn)])
        .group_by("step", maintain_order=True)
        .sum()
    )
    published = pl.col("step").replace_strict(_PAPER, default=None)
    attrition = attrition.with_columns(paper_samples=pl.when(task.dos.is_cares).then(published))
    write_parquet(
        out / "pool.parquet", pool.select("stay_id", *(pl.col(n).cast(t) for n, t in DOS_POOL.items()), "time")
    )
    # SOFA rises early in a stay merely because first results arrive. This shows how much of the label that is.
    by_hour = samples.group_by(from_hour=(pl.col("hour") // 6 * 6).clip(upper_bound=72))
    write_csv(out / "label_by_hour.csv", by_hour.agg(samples=pl.len(), rate=pl.col("label").mean()).sort("from_hour"))
    write_task(out, samples, attrition, about | records.noted, shards[0].about["version"])
