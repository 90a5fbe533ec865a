"""The gate that every published number passes. No small count, and no patient's outcome, can be read or worked out.

Pages get their tables from `Inputs`, which has put them through this gate, and write counts only by its methods.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

ROUND_TO = 10
# In a group of this many patients, that nearly all had one outcome is a finding, and tells of no one in particular.
LARGE_GROUP = 100
CONFUSION = ("tp", "fp", "fn", "tn")
# Each of these is a ratio of a few counts, which three digits give away.
OF_DECISIONS = (
    *("tpr", "tnr", "ppv", "mcc", "balanced_accuracy", "g_mean", "min_se_ppv", "utility", "pulse_score"),
    *("onsets_caught", "lead_hours", "false_alarms_per_day"),
)
OF_DECISIONS_AT_HALF = ("mcc_at_half", "mcc_pulse_rule", "pulse_score_pulse_rule")
_ENDINGS = r"(_valid|_weighted|_sd|_difference)?(_low|_high)?"
_COUNT_IN_TEXT = re.compile(r"\b\d[\d,]*(?= (?:\w+ )?(?:stays?|patients?|samples?|rows?|labels?)\b)")


def columns_of(table: pl.DataFrame, metrics: Iterable[str]) -> list[str]:
    """With their intervals and variants."""
    pattern = re.compile(f"({'|'.join(metrics)}){_ENDINGS}")
    return [name for name in table.columns if pattern.fullmatch(name)]


def emptied(table: pl.DataFrame, columns: Iterable[str], where: pl.Expr) -> pl.DataFrame:
    return table.with_columns(pl.when(~where.fill_null(False)).then(name).alias(name) for name in columns)


@dataclass(frozen=True)
class Disclosure:
    min_group: int
    restricted: frozenset[str]
    with_hidden_counts: frozenset[str] = frozenset()

    def rounds(self, dataset: str) -> bool:
        """A small group is the difference of two exact counts, and a zero tells as much. So neither is given for a
        dataset that is restricted, or of which any count is hidden."""
        return dataset in self.restricted | self.with_hidden_counts

    def hides(self, value: int, dataset: str) -> bool:
        return value < self.min_group and (value > 0 or self.rounds(dataset))

    def shown(self, value: int, dataset: str) -> int:
        return (value + ROUND_TO // 2) // ROUND_TO * ROUND_TO if self.rounds(dataset) else value

    def beside(self, counts: Iterable[int | None], dataset: str) -> Self:
        """The rules for one table or figure, all of whose counts are rounded if one of them is hidden."""
        if any(count and count < self.min_group for count in counts):
            return replace(self, with_hidden_counts=self.with_hidden_counts | {dataset})
        return self

    def count(self, value: int | None, dataset: str, patients: int | None = None) -> str:
        """`patients` are those behind a count of stays or samples."""
        if value is None:
            return ""
        if self.hides(value, dataset):
            return f"<{self.min_group}"
        if patients is not None and dataset in self.restricted and patients < self.min_group:
            return "withheld"
        if not self.rounds(dataset):
            return f"{value:,}"
        shown = self.shown(value, dataset)
        return f"≈{shown:,}" if shown else f"<{ROUND_TO}"

    def tells_outcomes(self, patients: int, among: int, dataset: str) -> bool:
        """Whether to say that so many `patients` of a group had one outcome is to say it of nearly each of them."""
        return dataset in self.restricted and among < LARGE_GROUP and among - patients < self.min_group <= patients

    def text(self, text: str, dataset: str) -> str:
        """A version or a note, whose counts are counts like any other."""
        return _COUNT_IN_TEXT.sub(lambda found: self.count(int(found[0].replace(",", "")), dataset), text)

    def distribution(self, counted: dict[str, Any]) -> dict[str, Any]:
        """Of one variable over patients, without what a few of them would show through."""
        measured = counted["measured_patients"]
        if measured < self.min_group:
            return {"measured": 0.0}
        unmeasured = counted["patients"] - measured
        shown: dict[str, Any] = {"measured": 1.0}
        if unmeasured >= self.min_group:
            step = max(0.01, ROUND_TO / round(counted["patients"], -1))
            shown["measured"] = min(round(round(measured / counted["patients"] / step) * step, 2), 1.0)
        if not 0 < counted["unlike_the_commonest"] < self.min_group:
            shown |= {name: counted[name] for name in ("mean", "sd")}
        if measured >= 4 * self.min_group:
            shown["quartiles"] = counted["quartiles"]
        return shown

    def settings(self, settings: Any, keeps_numbers: bool) -> Any:
        """For restricted data. A user's text may be a path or an id, and so may a number that their own code reads."""
        if isinstance(settings, dict):
            named = {name: value for name, value in settings.items() if name.isidentifier()}
            return {name: self.settings(value, keeps_numbers) for name, value in named.items()}
        if isinstance(settings, list) and keeps_numbers:
            return [self.settings(value, keeps_numbers) for value in settings]
        is_kept = settings is None or isinstance(settings, bool) or (keeps_numbers and not isinstance(settings, str))
        return settings if is_kept else "withheld"

    @property
    def _is_restricted(self) -> pl.Expr:
        return pl.col("dataset").is_in(list(self.restricted)) if self.restricted else pl.lit(False)

    def is_small(self) -> pl.Expr:
        """For rows with dataset, and with the patients in all, with a positive sample and with a negative one."""
        patients = pl.col("patients")
        positive = pl.col("positive_patients")
        rare_outcome = pl.min_horizontal(positive, "negative_patients") < self.min_group
        rare_outcome |= (patients - positive < self.min_group) & (patients < LARGE_GROUP)
        is_small = patients.is_between(1, self.min_group - 1) | (self._is_restricted & rare_outcome & (patients > 0))
        return is_small.fill_null(False)

    def _has_small_cell(self) -> pl.Expr:
        """A method that decides alike for everyone tells nothing of anyone."""
        tp, fp, fn, tn = map(pl.col, CONFUSION)
        divides = (tp + fp > 0) & (fn + tn > 0)
        return self._is_restricted & divides & (pl.min_horizontal(CONFUSION) < self.min_group)

    def board(self, rows: pl.DataFrame, cell: tuple[str, ...]) -> pl.DataFrame:
        """Leaderboard rows with their confusion matrices, less each figure that rests on a small count."""
        caught = pl.col("onsets_caught") * pl.col("onsets")
        few_onsets = pl.min_horizontal(caught, pl.col("onsets") - caught) < self.min_group - 0.5
        rows = emptied(rows, ["onsets_caught", "lead_hours"], self._is_restricted & few_onsets)
        for name in ("sensitivity_at_specificity", "sensitivity_at_alarm_rate"):
            fewest = pl.min_horizontal(pl.col(name), 1 - pl.col(name)) * pl.col("positive_patients")
            rows = emptied(rows, columns_of(rows, [name]), self._is_restricted & (fewest < self.min_group - 0.5))
        few_at_half = self._is_restricted & (pl.col("fewest_at_half") < self.min_group)
        rows = emptied(rows, columns_of(rows, OF_DECISIONS_AT_HALF), few_at_half)
        rows = rows.with_columns(decisions_withheld=self._has_small_cell().fill_null(False))
        rows = emptied(rows, columns_of(rows, OF_DECISIONS), pl.col("decisions_withheld"))
        # A gap to a score that is shown would give a withheld one back.
        lacks_score = pl.col("decisions_withheld") & pl.col("ranked_by").is_in(OF_DECISIONS)
        leader_lacks_score = (lacks_score & (pl.col("rank") == 1)).any().over(cell)
        rows = emptied(rows, columns_of(rows, ["vs_best"]), lacks_score | leader_lacks_score)
        return emptied(rows, columns_of(rows, ["vs_baseline"]), lacks_score.any().over(cell))

    def subgroups(self, rows: pl.DataFrame, column: tuple[str, ...]) -> pl.DataFrame:
        """Without small groups. `column` names one method's rows for the groups of one column of the stays.

        The whole less the groups that are shown gives those that are not. So where those together are still too few,
        the smallest other group loses the figures that are ratios of its counts.
        """
        rows = rows.with_columns(small=self.is_small())
        rows = rows.with_columns(unshown=pl.col("small") | self._has_small_cell().fill_null(False))
        unshown = pl.col("unshown")
        fewest = pl.min_horizontal(pl.col(name).filter(unshown).sum().over(column) for name in CONFUSION)
        is_next = pl.when(~unshown).then("patients").rank("ordinal").over(column) == 1
        covers = self._is_restricted & unshown.any().over(column) & (fewest < self.min_group) & is_next
        rows = rows.with_columns(covers=covers.fill_null(False))
        rows = emptied(rows, columns_of(rows, OF_DECISIONS), unshown | pl.col("covers"))
        hides_a_group = pl.col("small").any().over(column)
        rows = emptied(rows, columns_of(rows, ["calibration_intercept"]), pl.col("covers") & hides_a_group)
        # A contrast with the reference group gives that group's figure back.
        is_reference = pl.col("group") == pl.col("reference")
        for name in [name.removesuffix("_difference") for name in rows.columns if name.endswith("_difference")]:
            is_shown = (is_reference & ~pl.col("small") & pl.col(name).is_not_null()).any().over(column)
            rows = emptied(rows, columns_of(rows, [f"{name}_difference"]), ~is_shown)
        rows = emptied(rows, ["reference"], (is_reference & pl.col("small")).any().over(column))
        return rows.filter(~pl.col("small")).drop("small", "unshown", "covers")

    def is_large_enough(self, bins: pl.DataFrame, dataset: str) -> bool:
        """Whether score bins, joined, hold enough patients to be a point of a curve."""
        by_class = [
            max(bins[f"{name}_counted"].to_numpy().sum(), bins[f"{name}_distinct"].to_numpy().max(initial=0))
            for name in ("positive", "negative")
        ]
        if dataset in self.restricted:
            return bool(min(by_class) >= self.min_group)
        return bool(max(*by_class, bins["counted"].to_numpy().sum()) >= self.min_group)
