"""The tasks of a YAIB cohort, whose stays and labels are taken as they are."""

import polars as pl

from icubench.core.schemas import KEY
from icubench.tasks.cohort import CohortJob, finish

_LEAD_HOURS = 6  # by which YAIB's first positive hour precedes the onset


def build(job: CohortJob) -> None:
    labels = pl.read_parquet(job.data / "tables" / f"labels_{job.task.kind}.parquet", glob=False)
    hour = pl.col("hour")
    if job.task.kind == "mortality":
        labels = labels.select("stay_id", "label", hour=job.task.window_hours)
    else:
        labels = labels.with_columns(onset_hour=pl.when(label=1).then(hour).min().over("stay_id") + _LEAD_HOURS)
    known = labels.drop_nulls("label").join(job.stays, on="stay_id").filter(hour <= pl.col("los_hours"))
    samples = known.select(labels.columns).filter(hour >= job.task.window_hours - 1).sort(KEY)
    steps = [("in the cohort", labels), ("has a label and a full window", samples)]
    steps += job.records.restrict(samples, hour)
    counts = [(name, rows["stay_id"].n_unique(), rows.height) for name, rows in steps]
    finish(job, steps[-1][1], counts, labels["stay_id"].unique())
