"""One task on one dataset: its splits, with labels, and its test sets, without.

Where the task has folds, the cohort itself stands for the fit on all stays and is tested on all of them, and
`folds()` gives the cohorts whose test rows no fit of theirs may see.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from icubench.config.traits import TaskType, Traits, traits_of
from icubench.core import paths
from icubench.core.errors import InputError
from icubench.core.schemas import FOLLOW_UP, KEY, OF_LATER_REPEATS
from icubench.core.variables import PULSE, VALIDATION_DRAW
from icubench.inputs.arrays import Arrays
from icubench.inputs.draws import draw_validation_samples
from icubench.inputs.follow_up import FollowUp
from icubench.inputs.labelled import Labelled
from icubench.inputs.samples import DosSamples, HourlySamples, Samples
from icubench.inputs.utility import alarm_gain
from icubench.specs.cohort import CohortSpec


@dataclass(frozen=True)
class Cohort:
    folder: Path
    task: str
    kind: str
    window_hours: int
    apart: bool = True
    once: bool = False
    variables: tuple[str, ...] = PULSE
    fold: int | None = None
    histories: tuple[str, ...] = ()  # under the task's history/, known to be current
    metric: str | None = None
    label_lead_hours: int = 6
    type: TaskType = "binary"
    horizons: tuple[int, ...] = ()
    repeat: int = 0  # of the split

    @classmethod
    def from_spec(cls, spec: CohortSpec | Mapping[str, Any]) -> Self:
        fields = CohortSpec.model_validate(spec).model_dump()
        return cls(paths.at(paths.DATASET, dataset=fields.pop("dataset")), **fields)

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind, self.type)

    def _read(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / self.task / name, glob=False)

    def _stored(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.folder / self.task / "samples.parquet", glob=False)

    def _scan(self) -> pl.LazyFrame:
        samples = self._stored()
        if self.repeat:
            ending = f"_{self.repeat}"
            own = pl.col(f"^(split|fold){ending}$").name.map(lambda name: name.removesuffix(ending))
            samples = samples.with_columns(own)
        return samples.drop(pl.selectors.matches(OF_LATER_REPEATS))

    def repeats(self) -> list[Self]:
        """Under each of its splits. Usually there is one."""
        count = 1 + sum(name.startswith("split_") for name in self._stored().collect_schema())
        return [replace(self, repeat=number) for number in range(count)]

    @cached_property
    def table(self) -> pl.DataFrame:
        return self._with_gains(self._scan()).collect()

    def _with_gains(self, samples: pl.LazyFrame) -> pl.LazyFrame:
        """Of an alarm, where the task is ranked by utility."""
        if self.metric != "utility":
            return samples
        return samples.with_columns(gain=alarm_gain(self.label_lead_hours))

    @cached_property
    def has_folds(self) -> bool:
        return "fold" in self._scan().collect_schema()

    def folds(self) -> list[Self]:
        """Without folds, just itself."""
        if not self.has_folds or self.fold is not None:
            return [self]
        numbers = self._scan().select(pl.col("fold").unique().sort()).collect()["fold"]
        return [replace(self, fold=number) for number in numbers.to_list() or [0]]  # an empty cohort has one

    def _is_in(self, split: str) -> pl.Expr:
        if not self.has_folds:
            return pl.col("split") == split
        tested = pl.lit(True) if self.fold is None else pl.col("fold") == self.fold
        if split == "test":
            return tested
        # Under a split by hospital, a tested patient may have a stay elsewhere too.
        return (pl.col("split") == split) & (self.fold is None or ~tested.any().over("patient_id"))

    def samples(self, keys: pl.DataFrame) -> Samples:
        if not self.traits.has_series:
            return DosSamples.locate(keys, self._read("pool.parquet"))
        window = int(keys["hour"].to_numpy().max(initial=0)) + 1 if self.once else self.window_hours
        histories = tuple(self.folder / self.task / "history" / name for name in self.histories)
        return HourlySamples.locate(keys, Arrays(self.folder, self.variables, histories), window)

    def rows(self, split: str) -> pl.DataFrame:
        return self.table.filter(self._is_in(split))

    def labelled(self, rows: pl.DataFrame) -> Labelled:
        gains = rows["gain"].to_numpy() if "gain" in rows.columns else None
        weights = rows["weight"].to_numpy() if "weight" in rows.columns else None
        follow_up = FollowUp.of(rows) if self.type == "time_to_event" else None
        return Labelled(self.samples(rows), rows["label"].to_numpy(), gains, weights, self.type, follow_up)

    def require_apart(self) -> None:
        """Refuse a split by which a model would be tested on people that it has learnt from."""
        unit = "patient" if self.apart else "stay"
        rows = self._scan().filter(pl.col("split").is_in(["train", "val", "test"]))
        spanning = rows.group_by(f"{unit}_id").agg(pl.col("split").n_unique()).filter(pl.col("split") > 1)
        if count := spanning.select(pl.len()).collect().item():
            raise InputError(
                f"{self.folder / self.task / 'samples.parquet'}: {count:,} {unit}s are in more than one split, so a "
                "score would be a leak. Delete the file, and the next run makes it again."
            )

    def split(self, name: str) -> Labelled:
        """Reads only what a fit needs, since memory is then at its shortest."""
        self.require_apart()
        rows = self._with_gains(self._scan().filter(self._is_in(name)))
        needed = pl.selectors.by_name(*KEY, "label", "patient_id", "gain", *FOLLOW_UP, require_all=False)
        return self.labelled(rows.select(needed).collect())

    @cached_property
    def draws(self) -> pl.DataFrame:
        return self._read("draws.parquet")

    def _validation_draw(self, size: int) -> pl.DataFrame:
        """With each sample's `weight`. No two folds share a sample, so that one table holds all their scores."""
        folds = [each.fold for each in replace(self, fold=None).folds()]
        pool = self.table.filter(split="val").select(KEY).sort(KEY)
        dealt = pool[np.random.default_rng(0).permutation(len(pool))].gather_every(len(folds), folds.index(self.fold))
        own = self.rows("val")
        return draw_validation_samples(dealt.join(own, on=KEY, maintain_order="left"), own, size)

    def is_drawn_by_fold(self, test_set: str | None) -> bool:
        return bool(test_set and test_set.startswith(VALIDATION_DRAW))

    def test_rows(self, name: str) -> pl.DataFrame:
        if name.startswith(VALIDATION_DRAW):
            return self._validation_draw(int(name.removeprefix(VALIDATION_DRAW)))
        if name == "val":
            return self.rows("val")
        if name == "all" and self.fold is None:
            return self.table
        if name == "pool":
            return self.table.filter("in_pool_test")
        if name == "small":
            return self.rows("test").join(self.draws, on=KEY, how="semi", maintain_order="left")
        return self.rows("test")

    def test_set(self, name: str) -> Samples:
        return self.samples(self.test_rows(name))

    def unlabelled(self, first_hour: int) -> Samples:
        """Every sample that can be scored from `first_hour` on, read without any label."""
        if not self.traits.has_series:
            return self.samples(self._read("pool.parquet"))
        stays = Arrays(self.folder).stays.filter(pl.col("hours") > first_hour)
        end = first_hour + 1 if self.once else pl.col("hours")
        hours = stays.with_columns(end=end).select("stay_id", hour=pl.int_ranges(first_hour, "end", dtype=pl.Int32))
        return self.samples(hours.explode("hour").drop_nulls())


def pooled(cohorts: list[Cohort], split: str) -> Labelled:
    """One split of several datasets together."""
    parts = [cohort.split(split) for cohort in cohorts]
    if len(parts) == 1:
        return parts[0]
    samples: list[Any] = [part.samples for part in parts]
    return Labelled.joined(type(samples[0]).joined(samples), parts)
