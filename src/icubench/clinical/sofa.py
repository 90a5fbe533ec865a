"""The SOFA score's thresholds (Vincent et al., Intensive Care Med 1996), shared by both ways of applying them."""

import polars as pl

ORGANS = ("resp", "coag", "liver", "cardiovascular", "cns", "renal")


def _points(*conditions: pl.Expr) -> pl.Expr:
    """The conditions for 1, 2, 3 and 4 points. A missing value meets none."""
    return pl.max_horizontal(met.fill_null(False).cast(pl.Int8) * points for points, met in enumerate(conditions, 1))


def organ_scores() -> list[pl.Expr]:
    """From one hour's pafi, pafi_ventilated, plt, bili, map, pressor rates, gcs, crea and urine_per_day."""
    pafi, ventilated, plt, bili, gcs, crea, urine = map(
        pl.col, ("pafi", "pafi_ventilated", "plt", "bili", "gcs", "crea", "urine_per_day")
    )
    dopa = pl.col("dopa")
    strong = pl.max_horizontal("norepi", "epi")
    scores = (
        _points(pafi < 400, pafi < 300, ventilated < 200, ventilated < 100),
        _points(plt < 150, plt < 100, plt < 50, plt < 20),
        _points(bili >= 1.2, bili >= 2, bili >= 6, bili >= 12),
        _points(
            pl.col("map") < 70,
            (dopa > 0) | (pl.col("dobu") > 0),
            (dopa > 5) | (strong > 0),
            (dopa > 15) | (strong > 0.1),
        ),
        _points(gcs < 15, gcs < 13, gcs < 10, gcs < 6),
        _points(crea >= 1.2, crea >= 2, (crea >= 3.5) | (urine < 500), (crea >= 5) | (urine < 200)),
    )
    return [score.alias(f"sofa_{organ}") for organ, score in zip(ORGANS, scores, strict=True)]


def rolling_sofa(hours: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Each organ's worst score in the last `rows` hours, and their sum. `hours` is sorted and has no gaps."""
    parts = [f"sofa_{organ}" for organ in ORGANS]
    # Lifting each stay above the one before keeps a plain rolling maximum from reaching back into it.
    lift = pl.col("stay_id").rle_id().cast(pl.Int32) * 5
    worst = [((pl.col(part) + lift).rolling_max(rows, min_samples=1) - lift).cast(pl.Int8) for part in parts]
    return hours.with_columns(organ_scores()).with_columns(worst).with_columns(sofa_total=pl.sum_horizontal(parts))
