"""CARE's Figure 3 without a point for any patient: a held-out UMAP in tiles."""

import warnings

import numpy as np
import polars as pl

from icubench.inputs.cohort import Cohort
from icubench.inputs.encoding import Encoder, Features

NEIGHBOURS = 15


def binned_umap(cohort: Cohort, min_group: int, seed: int) -> pl.DataFrame | None:
    """x0, x1, y0, y1, prevalence and purity for each tile, or None where there are too few patients."""
    train = cohort.split("train").samples
    locked = cohort.rows("test")
    side = min(int(np.sqrt(locked["patient_id"].n_unique() / min_group)), 8)
    if side < 2 or min(len(train), len(locked)) <= NEIGHBOURS:
        return None
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler
    from umap import UMAP  # compiles for half a minute, so only when it is needed

    encoder = Encoder.fit(train, None)
    seen, held_out = (Features(samples, encoder).matrix() for samples in (train, cohort.samples(locked)))
    scaler = StandardScaler().fit(seen)
    with warnings.catch_warnings(action="ignore"):
        points = UMAP(NEIGHBOURS, random_state=seed).fit(scaler.transform(seen)).transform(scaler.transform(held_out))
    label = locked["label"].to_numpy()
    nearest = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)
    table = locked.with_columns(x=points[:, 0], y=points[:, 1], purity=(label[nearest] == label[:, None]).mean(1))
    table = table.with_columns(column=(pl.col("x").rank("ordinal") - 1) * side // pl.len())
    table = table.with_columns(row=((pl.col("y").rank("ordinal") - 1) * side // pl.len()).over("column"))
    tiles = table.group_by("column", "row").agg(
        pl.col("purity").mean(),
        prevalence=pl.col("label").mean(),
        dataset=pl.lit(cohort.folder.name),
        patients=pl.col("patient_id").n_unique(),
        positive_patients=pl.col("patient_id").filter(label=1).n_unique(),
        negative_patients=pl.col("patient_id").filter(label=0).n_unique(),
        **{f"{axis}{end}": pl.col(axis).quantile(at) for axis in "xy" for end, at in enumerate((0.05, 0.95))},
    )
    tiles = tiles.with_columns(pl.col("x0").min().over("column"), pl.col("x1").max().over("column"))
    return tiles.sort("column", "row")
