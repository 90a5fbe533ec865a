"""One predictions file against the labels: every figure of its leaderboard rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icubench.config.evaluation import Measures
from icubench.config.traits import FIRST_REPEAT
from icubench.core.errors import InputError
from icubench.core.files import read_json, write_json
from icubench.core.schemas import HORIZON, KEY
from icubench.evaluation import details, numbers, times
from icubench.evaluation.benefit import decision_curve
from icubench.evaluation.bootstrap import Draws, resample
from icubench.evaluation.intervals import estimate, mean_of_defined, stored
from icubench.evaluation.repeats import over_fits
from icubench.evaluation.subgroups import read_groups, subgroups
from icubench.evaluation.testsets import TestSet
from icubench.inputs.cohort import Cohort
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.utility import alarm_gain
from icubench.methods.calibration import Calibration
from icubench.predictions import of_repeat, read_about, read_predictions
from icubench.specs.evaluation import MetricsSpec

ON_VALID_ANSWERS = ("auroc", "auprc", "mcc", "tpr", "tnr", "balanced_accuracy", "g_mean")
WITH_SPREAD = ("auroc", "auprc", "mcc")
PAIRED = ("auroc", "auprc", "balanced_accuracy")
WEIGHTED = (
    *("auroc", "auprc", "mcc", "brier", "calibration_error"),
    *("ppv", "calibration_intercept", "calibration_slope", "sensitivity_at_alarm_rate"),
)
COLLAPSE_SHARE = 0.9
USUAL_MEASURES = Measures()
Fixed = tuple[float, float]  # a specificity and a share of alarms


def _answers(rows: pl.DataFrame) -> tuple[np.ndarray | None, np.ndarray]:
    """Probabilities and decisions, with each invalid answer as the worst one that could have been given."""
    valid = pl.col("valid")
    label = pl.col("label")
    decision = pl.coalesce("decision", (pl.col("probability") >= 0.5).cast(pl.Int8))
    worst = rows.select(
        probability=pl.when(valid).then("probability").otherwise(2.0 - 3.0 * label),
        decision=pl.when(valid).then(decision).otherwise(1 - label),
    )
    scores = rows["valid"].any() and not worst["probability"].has_nulls()
    return worst["probability"].to_numpy() if scores else None, worst["decision"].to_numpy()


def _with_gains(rows: pl.DataFrame, cohort: Cohort) -> pl.DataFrame:
    """Utility is given for every hourly task whose onsets are known."""
    if cohort.once or cohort.horizons or not cohort.traits.has_series or "gain" in rows.columns:
        return rows
    gains = cohort.table.select(*KEY, gain=alarm_gain(None))
    return rows if gains["gain"].has_nulls() else rows.join(gains, on=KEY, how="left", maintain_order="left")


def _utility(rows: pl.DataFrame, decision: np.ndarray) -> np.ndarray | None:
    """What each answer earned and could have. An invalid one earns the less of an alarm and silence."""
    if "gain" not in rows.columns:
        return None
    gain = rows["gain"].to_numpy()
    return np.column_stack([np.where(rows["valid"].to_numpy(), gain * decision, gain.clip(max=0)), gain.clip(min=0)])


def _at_half(about: dict[str, Any], repeat: int) -> pl.Expr:
    """Whether the method's own output, before its calibration, reaches PULSE's threshold of 0.5."""
    fits = [fit for fit in about.get("fits", []) if fit.get("calibration") and (fit.get("repeat") or 0) == repeat]
    lines = {fit["fold"]: Calibration(**fit["calibration"]) for fit in fits}
    halves = {fold: line.risk_at(0.5) for fold, line in lines.items()}
    if halves and None not in halves:
        return pl.col("probability") >= pl.col("fold").replace_strict(halves, default=0.5)
    return pl.col("probability") >= halves.get(None, 0.5)


def _usage(rows: pl.DataFrame) -> dict[str, Any]:
    valid = pl.col("valid")
    probability = pl.col("probability")
    decision = pl.col("decision")
    contradicts = ((decision == 1) & (probability < 0.5)) | ((decision == 0) & (probability > 0.5))
    was_asked = pl.col("calls").sum() > 0
    stated = was_asked & ~pl.col("by_threshold").any()  # a decision by a threshold cannot contradict its probability
    penalty = pl.when(~valid).then(0.5).when(contradicts).then((probability - 0.5).abs()).otherwise(0)
    return rows.select(
        valid_rate=valid.mean(),
        disagreement_rate=pl.when(stated).then(contradicts.filter(valid).mean()),
        penalty=pl.when(stated).then(penalty.mean()).otherwise(0.0),
        calls_per_sample=pl.col("calls").mean(),
        tokens_per_sample=(pl.col("tokens_in") + pl.col("tokens_out")).mean(),
        seconds_per_sample=pl.when(was_asked).then(pl.col("seconds").mean()),
        cost_per_sample=pl.when(pl.col("cost").is_not_null().all()).then(pl.col("cost").mean()),
        tokens_in_per_sample=pl.col("tokens_in").mean(),
        tokens_out_per_sample=pl.col("tokens_out").mean(),
        claims=pl.when(pl.col("claims").is_not_null().any()).then(pl.col("claims").sum()),
        unsupported_share=(pl.col("unsupported_claims").sum() / pl.col("claims").sum()).fill_nan(None),
    ).row(0, named=True)


def _status(rows: pl.DataFrame, probability: np.ndarray | None, by_part: Draws) -> str:
    if rows["label"].n_unique() < 2:
        return "one class in the test set"
    if not rows["valid"].any():
        return "no valid answer"
    if probability is None:
        return "decisions only: no probability to rank by"
    if np.isnan(by_part["auroc"][:, 0]).all():
        return "no fold or draw holds both classes"
    one_class_draws = int(np.isnan(by_part["mcc"][:, 0]).sum())
    return f"ok; {one_class_draws} draws with one class are left out" if one_class_draws else "ok"


def _spread(by_part: np.ndarray) -> float | None:
    points = by_part[:, 0][~np.isnan(by_part[:, 0])]
    return float(points.std(ddof=1)) if len(points) > 1 else None


def _pulse_score(auroc: float, auprc: float, mcc: float, penalty: float) -> float:
    return 100 * (0.33 * (auprc + auroc) + 0.17 * (mcc + 1)) * (1 - penalty)


def _by_pulses_rule(test: TestSet, rows: pl.DataFrame, penalty: float) -> dict[str, Any]:
    """The figures to set beside PULSE's published ones, for which an unreadable answer was a probability of 0.5."""
    probability = pl.when("valid").then("probability").otherwise(0.5)
    stated = pl.when(~pl.col("by_threshold")).then("decision")
    decision = pl.when("valid").then(pl.coalesce(stated, pl.col("at_half").cast(pl.Int8))).otherwise(1)
    answers = rows.select(probability=probability, decision=decision)
    by_part = test.resample(answers["probability"].to_numpy(), answers["decision"].to_numpy(), 0, 0, ranking_only=True)
    figures = {name: float(mean_of_defined(by_part[name])[0]) for name in WITH_SPREAD}
    more = {"auroc_sd": _spread(by_part["auroc"]), "pulse_score": _pulse_score(**figures, penalty=penalty)}
    return {f"{name}_pulse_rule": value for name, value in (figures | more).items()}


def _over_parts(test: TestSet, by_part: Draws) -> Draws:
    draws = {name: mean_of_defined(values) for name, values in by_part.items()}
    if test.weights and "auprc" in draws:
        # A draw often misses the few negatives that score highest, which flatters precision. Its resamples do so again.
        point = draws["auprc"][0]
        resampled = draws["auprc"][1:]
        resampled -= 2 * np.maximum(mean_of_defined(resampled) - point, 0)
        np.maximum(resampled, 0, out=resampled)
    return draws


def _weighted(test: TestSet, rows: pl.DataFrame, fixed: Fixed, resamples: int, seed: int) -> dict[str, Any]:
    probability, decision = _answers(rows)
    draws = _over_parts(test, test.resample(probability, decision, resamples, seed, fixed=fixed))
    cases = test.cases(decision)
    row: dict[str, Any] = {}
    for name in set(WEIGHTED) & set(draws):
        row |= estimate(f"{name}_weighted", draws[name], cases[name])
    return row


def _over_folds(test: TestSet, rows: pl.DataFrame) -> dict[str, Any]:
    """The spread of the folds' own scores. A fold whose test rows hold one class has none."""
    folds = test.by_fold()
    by_fold = folds.resample(*_answers(rows), 0, 0, ranking_only=True)
    row = {f"{name}_sd": _spread(by_fold[name]) for name in WITH_SPREAD if name in by_fold}
    mean = estimate("auroc", mean_of_defined(by_fold["auroc"]))["auroc"] if "auroc" in by_fold else None
    return row | {"folds": len(folds.parts), "auroc_fold_mean": mean}


def _decisions_at_half(rows: pl.DataFrame) -> np.ndarray:
    return rows.select(pl.when("valid").then("at_half").otherwise(1 - pl.col("label"))).to_series().to_numpy()


def _figures(
    test: TestSet, rows: pl.DataFrame, metric: str | None, fixed: Fixed, resamples: int, seed: int
) -> dict[str, Any]:
    probability, decision = _answers(rows)
    by_part = test.resample(probability, decision, resamples, seed, utility=_utility(rows, decision), fixed=fixed)
    draws = _over_parts(test, by_part)
    row: dict[str, Any] = _usage(rows) | {"status": _status(rows, probability, by_part)}
    cases = test.cases(decision)
    if probability is not None:
        row |= {"fixed_specificity": fixed[0], "fixed_alarm_rate": fixed[1]}
        at_half = test.resample(None, _decisions_at_half(rows), resamples, seed)["mcc"]
        row |= estimate("mcc_at_half", mean_of_defined(at_half), cases["mcc"])
    for name, values in draws.items():
        row |= estimate(name, values, cases[name])
        if name in WITH_SPREAD:
            row[f"{name}_sd"] = _spread(by_part[name])
    on_valid = test.resample(probability, decision, 0, seed, only=rows["valid"].to_numpy(), ranking_only=True)
    for name in set(ON_VALID_ANSWERS) & set(on_valid):
        row[f"{name}_valid"] = estimate(name, mean_of_defined(on_valid[name]))[name]
    penalty = row.pop("penalty")
    if row.get("auroc") is not None:
        row["pulse_score"] = _pulse_score(row["auroc"], row["auprc"], row["mcc"], penalty)
        row |= _by_pulses_rule(test, rows, penalty)
    if row["tpr_valid"] is not None and row["tnr_valid"] is not None:
        low, high = sorted((row["tpr_valid"], row["tnr_valid"]))
        row["collapsed"] = bool(high >= COLLAPSE_SHARE and low <= 1 - COLLAPSE_SHARE)
    paired = {name: stored(draws[name]) for name in (*PAIRED, metric) if name in draws}
    return {"row": row, "draws": paired, "cases": cases["auroc"]}


def _sizes(test: TestSet) -> dict[str, Any]:
    return {"n": len(test.rows), "patients": test.patients, "draws": len(test.parts)}


def _sizes_of_classes(test: TestSet) -> dict[str, Any]:
    negative_patients, positive_patients = test.patients_by_class()
    return _sizes(test) | {
        "positives": int(test.rows["label"].sum()),
        "positive_patients": positive_patients,
        "negative_patients": negative_patients,
        "prevalence": float(test.shares @ test.labels) if test.weights else test.rows["label"].mean(),
    }


@dataclass(frozen=True)
class _Evaluation:
    """Of one predictions file on one test set."""

    predictions: pl.DataFrame
    about: dict[str, Any]
    cohort: Cohort
    name: str
    resamples: int
    seed: int
    measures: Measures

    @cached_property
    def _groups(self) -> pl.DataFrame:
        return read_groups(self.cohort.folder / "stays.parquet", self.measures.subgroups)

    def _obstacle(self, test: TestSet) -> str | None:
        if (status := self.about.get("status", "ok")) != "ok":
            return str(status)
        return "the test set is empty" if test.rows.is_empty() else None

    def _rows(self, test: TestSet) -> pl.DataFrame:
        rows = test.rows.join(self.predictions, on=KEY, how="left", maintain_order="left", validate="1:1")
        if lacking := rows["status"].null_count():
            raise InputError(f"{lacking} samples of test set '{self.name}' have no prediction. Rerun them.")
        by_threshold = pl.lit("threshold" in self.about)
        return rows.with_columns(
            valid=pl.col("status") == "ok", by_threshold=by_threshold, at_half=_at_half(self.about, self.cohort.repeat)
        )

    def _of_classes(self, test: TestSet, weighted: TestSet, whole_prevalence: Any) -> dict[str, Any]:
        """`weighted` stands for the whole split, where `test` is a draw from it."""
        if obstacle := self._obstacle(test):
            return {"row": _sizes_of_classes(test) | {"status": obstacle}}
        cohort = self.cohort
        fixed = (self.measures.specificity, self.measures.alarm_rate)
        rows = self._rows(test)
        result = _figures(test, _with_gains(rows, cohort), cohort.metric, fixed, self.resamples, self.seed)
        result["row"] |= _sizes_of_classes(test) | {"threshold": self.about.get("threshold")}
        result["identity"] = test.identity
        probability, decision = _answers(rows)
        result["confusion"] = test.confusion(decision)
        if self.name == "small":
            result["row"] |= _weighted(weighted, rows, fixed, self.resamples, self.seed)
            result["row"]["prevalence_weighted"] = whole_prevalence
        if rows["valid"].any() and rows["label"].n_unique() == 2:
            result["subgroups"] = subgroups(test, self._groups, probability, decision, self.resamples, self.seed)
            result["decision_curve"] = decision_curve(weighted, probability, decision)
            if probability is not None:
                result["bins"] = details.score_bins(test, weighted, probability, decision)
                result["confusion"]["fewest_at_half"] = min(test.confusion(_decisions_at_half(rows)).values())
        if self.name in ("full", FIRST_REPEAT) and cohort.has_folds:
            result["row"] |= _over_folds(test, rows)
        if (
            self.name in ("full", FIRST_REPEAT, "all")
            and not cohort.once
            and cohort.table["onset_hour"].is_not_null().any()
        ):
            result["row"] |= details.alarms(rows.with_columns(alarm=decision == 1))
        return result

    def _of_number(self, test: TestSet) -> dict[str, Any]:
        if obstacle := self._obstacle(test):
            return {"row": _sizes(test) | {"status": obstacle}}
        rows = self._rows(test)
        result = numbers.figures(test, rows, self._groups, self.resamples, self.seed)
        result["row"] |= _sizes(test) | _usage(rows)
        return result | {"identity": test.identity}

    def _at_horizon(self, test: TestSet, weighted: TestSet, whole: FollowUp, horizon: int) -> dict[str, Any]:
        """The figures of a binary task, on the samples whose outcome is known by then, and those of a time."""
        about = dict(self.about)
        if "thresholds" in about:
            about["threshold"] = about["thresholds"][self.cohort.horizons.index(horizon)]
        if not (self._obstacle(test) or whole.reaches(horizon)):
            about["status"] = "no test stay is followed up to this horizon"
        own = replace(self, about=about)
        if not own._obstacle(test):
            own = replace(own, predictions=self.predictions.filter(pl.col(HORIZON) == horizon))
        known = test.at_horizon(horizon, whole)
        stands_for_all = known if weighted is test else weighted.at_horizon(horizon, whole)
        prevalence = float(whole.incidence(np.array(horizon))) if len(test.rows) else None
        result = own._of_classes(known, stands_for_all, prevalence)
        result["row"] |= {"n": len(test.rows), "censored": len(test.rows) - len(known.rows)}
        if "bins" not in result:
            return result
        follow_up = replace(FollowUp.of(test.rows), drawn_from=whole)
        risk, _ = _answers(own._rows(test).with_columns(label=follow_up.labels(horizon)))
        if risk is not None:
            concordance = times.Concordance(test, follow_up, risk, horizon)
            draws = resample([concordance], test.patients, self.resamples, self.seed)["c_index"][0]
            result["row"] |= estimate("c_index", draws, result["cases"])
            if self.name != "small" and horizon == self.cohort.horizons[-1]:
                result["bins"]["incidence"] = times.incidence_by_risk(test, risk, horizon)
        return result

    def result(self) -> dict[str, Any]:
        test = TestSet.of(self.cohort, self.name)
        if self.cohort.type == "number":
            return self._of_number(test)
        whole = self.cohort.rows("test") if self.name == "small" else test.rows
        weighted = test.weighted_like(whole) if self.name == "small" and len(test.rows) else test
        if self.cohort.type == "binary":
            return self._of_classes(test, weighted, whole["label"].mean())
        follow_up = FollowUp.of(whole)
        return {str(each): self._at_horizon(test, weighted, follow_up, each) for each in self.cohort.horizons}


def _over_repeats(
    predictions: pl.DataFrame,
    about: dict[str, Any],
    cohort: Cohort,
    first: dict[str, Any],
    seed: int,
    measures: Measures,
) -> dict[str, Any]:
    repeats = cohort.repeats()
    plain = measures.model_copy(update={"subgroups": ()})
    fits = []
    ratios = []
    for fold in (fold for repeat in repeats for fold in repeat.folds()):
        fits.append(_Evaluation(of_repeat(predictions, fold.repeat), about, fold, "full", 0, seed, plain).result())
        ratios.append(len(fold.rows("test")) / max(len(fold.rows("train")) + len(fold.rows("val")), 1))
    ratio = float(np.mean(ratios))
    if not cohort.horizons:
        return over_fits(first, fits, len(repeats), ratio, seed)
    return {at: over_fits(first[at], [each[at] for each in fits], len(repeats), ratio, seed) for at in first}


def evaluate(
    path: Path, cohort: Cohort, test_sets: Sequence[str], resamples: int, seed: int, measures: Measures = USUAL_MEASURES
) -> dict[str, Any]:
    about = read_about(path)
    predictions = read_predictions(path)
    first = of_repeat(predictions)
    sets = {
        name: _Evaluation(first, about, cohort, name, resamples, seed, measures).result()
        for name in test_sets
        if not (name == "full" and "repeat" in predictions.columns and FIRST_REPEAT in test_sets)
    }
    if "repeat" in predictions.columns:
        sets["full"] = _over_repeats(predictions, about, cohort, sets.get("full") or sets[FIRST_REPEAT], seed, measures)
    described = cohort.folder / cohort.task / "split.json"
    about["notes"] = [*about.get("notes", []), *(read_json(described).get("notes", []) if described.exists() else [])]
    return {"about": about, "sets": sets}


def local_labels(cohort: Cohort, splits: Sequence[str]) -> int:
    """With folds, the mean of a fold."""
    return round(np.mean([sum(len(fold.rows(split)) for split in splits) for fold in cohort.folds()] or 0))


def write_metrics(spec: MetricsSpec, predictions: Path, metrics: Path) -> None:
    cohort = Cohort.from_spec(spec.cohort)
    result = evaluate(predictions, cohort, spec.test_sets, spec.bootstrap, spec.seed, spec.measures)
    labels = None
    if spec.local_splits is not None:
        labels = spec.examples + local_labels(cohort, spec.local_splits)
        if "val" not in spec.local_splits:
            labels += result["about"].get("calibration_labels", 0)
    write_json(metrics, {"local_labels": labels, **result})
