"""ROC, precision-recall, calibration and decision curves whose points pool enough patients, and why one is missing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from icubench.evaluation.results import CELL, ENTRY
from icubench.report import charts
from icubench.report.blocks import Figure
from icubench.report.inputs import IS_LLM, VARIES, Inputs
from icubench.report.points import fewer

MODELS_PER_CHART = 5
TOLERANCE = 0.05  # between a pooled curve's area and the metric


def leaders(rows: pl.DataFrame, count: int = MODELS_PER_CHART) -> pl.DataFrame:
    """The best methods whose scores vary, and the best LLM however it ranks."""
    rows = rows.filter(VARIES)
    return pl.concat([rows.head(count), rows.filter(IS_LLM).head(1)]).unique("name", maintain_order=True)


def _ranking(points: pl.DataFrame) -> pl.DataFrame:
    """From the highest scores down. Precision starts level, as average precision counts it."""
    true = pl.col("positive").cum_sum()
    false = pl.col("negative").cum_sum()
    rates = points.reverse().select(tpr=true / true.max(), fpr=false / false.max(), ppv=true / (true + false))
    return pl.concat([rates.head(1).with_columns(tpr=0.0, fpr=0.0), rates])


def between_points(curve: pl.DataFrame, points: pl.DataFrame) -> pl.DataFrame:
    """A decision curve at the thresholds that divide none of the points, with the `stretch` that each is on.

    A line across a threshold that is left out would show a net benefit that the method does not have there.
    """
    lowest = points["lowest"].to_numpy()
    highest = points["highest"].to_numpy()
    divides = pl.Series([((lowest < each) & (each <= highest)).any() for each in curve["threshold"]])
    return curve.with_columns(stretch=divides.cum_sum()).filter(~divides)


@dataclass
class Curves:
    """Those of one task, dataset and test set. `rows` are its methods, best first."""

    inputs: Inputs
    rows: pl.DataFrame
    name: str
    title: str
    missing: list[dict[str, str]] = field(default_factory=list)

    def _lacks(self, row: dict[str, Any], curve: str, why: str) -> None:
        where = {"Task": row["task"], "Dataset": row["dataset"], "Test set": row["test_set"], "Model": row["name"]}
        self.missing.append(where | {"Curve": curve, "Why": why})

    def _figure(self, kind: str, chart: Any) -> Figure:
        return Figure(f"{kind}-{self.name}", f"{self.title}: {kind}", chart, self.inputs.marks(self.rows))

    def of_scores(self) -> list[Figure]:
        drawn: dict[str, list[pl.DataFrame]] = {"ROC": [], "precision-recall": [], "calibration": []}
        for row in self.rows.filter(~VARIES.fill_null(False)).to_dicts():
            self._lacks(row, "all", row["status"] if row["auroc"] is None else "it gives every sample the same score")
        coarse = "with enough patients to a point,"
        for row in leaders(self.rows).to_dicts():
            points = _ranking(self.inputs.points(row, "rank"))
            tpr, fpr, ppv = points.to_numpy().T
            areas = {"ROC": ("auroc", np.trapezoid(tpr, fpr)), "precision-recall": ("auprc", np.diff(tpr) @ ppv[1:])}
            for kind, (metric, area) in areas.items():
                if abs(area - row[metric]) <= TOLERANCE and len(points) > 2:
                    drawn[kind].append(
                        points.with_columns(name=pl.lit(f"{row['name']} ({metric.upper()} {row[metric]:.3f})"))
                    )
                else:
                    self._lacks(
                        row, kind, f"{coarse} it is too coarse to show an {metric.upper()} of {row[metric]:.3f}"
                    )
            pooled = fewer(self.inputs.points(row, "risk"), 8)
            if len(pooled) > 1:
                observed = pl.col("positive") / (pl.col("positive") + pl.col("negative"))
                drawn["calibration"].append(pooled.select("score", name=pl.lit(row["name"]), observed=observed))
            else:
                self._lacks(row, "calibration", f"{coarse} it has only one point")
        how: dict[str, Any] = {
            "ROC": ("fpr", "tpr", ("False positive rate", "True positive rate"), True),
            "precision-recall": ("tpr", "ppv", ("Recall", "Precision"), False, False, "step-before"),
            "calibration": ("score", "observed", ("Predicted probability", "Observed share"), True, True),
        }
        return [self._figure(kind, charts.curves(pl.concat(own), *how[kind])) for kind, own in drawn.items() if own]

    def of_decisions(self, table: pl.DataFrame) -> list[Figure]:
        """`table` is decision_curve.csv."""
        deciding = self.rows.filter(pl.col("auroc").is_null(), pl.col("tpr").is_not_null()).head(2)
        drawn = []
        always = None
        for row in pl.concat([leaders(self.rows), deciding]).to_dicts():
            whole = table.filter(**{key: row[key] for key in CELL + ENTRY})
            curve = whole.with_columns(stretch=pl.lit(0, pl.UInt32))
            if row["auroc"] is not None:
                curve = between_points(whole, self.inputs.points(row, "risk"))
            if len(curve.filter(pl.col("patients_above") > 0, pl.col("patients_below") > 0)):
                drawn.append(curve.select("threshold", "net_benefit", "stretch", name=pl.lit(row["name"])))
                always = whole.select("threshold", net_benefit="net_benefit_all")
            else:
                self._lacks(row, "decision", "no threshold has enough patients on both sides")
        return [] if always is None else [self._figure("decision curve", charts.benefit(pl.concat(drawn), always))]
