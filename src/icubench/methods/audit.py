"""Whether a model's score for a sample rests on that sample's record so far, and on nothing else.

`predict` is given many samples at once, among them a stay's later hours. So a few are scored again, alone and from a
copy of their records that ends at their time.
"""

import tempfile
from pathlib import Path

import numpy as np

from icubench.config.model_kinds import kind_named
from icubench.inputs.samples import HourlySamples, Samples
from icubench.inputs.so_far import cut_at_their_time
from icubench.methods.fitted import FittedModel

AUDITED = 8
COPIES = 32  # of one sample, whose scores show how random a model is
FAILED = (
    "failed the audit: a score changes when its sample is scored alone, on the record up to its hour. "
    "results/tables/notes.csv names the sample"
)


def _chosen(samples: Samples, scores: np.ndarray) -> np.ndarray:
    """Of distinct stays: the highest score, the lowest, and random ones."""
    by_chance = np.random.default_rng(0).permutation(len(samples))[: 100 * AUDITED]
    candidates = np.r_[scores.argmax(), scores.argmin(), by_chance]
    is_first = samples.keys["stay_id"].gather(candidates).is_first_distinct().to_numpy()
    return np.asarray(candidates[is_first][:AUDITED])


def _is_close(given: np.ndarray, again: np.ndarray) -> bool:
    """Sums over a batch of another shape round otherwise."""
    return bool(np.allclose(given, again, rtol=5e-3, atol=1e-5))


def _is_within_its_noise(fitted: FittedModel, sample: Samples, given: np.ndarray) -> bool:
    copies = fitted.predict(sample.take(np.zeros(COPIES))).reshape(COPIES, -1)
    reach = np.ptp(copies, axis=0)
    return _is_close(given, given.clip(copies.min(0) - reach, copies.max(0) + reach))


def evidence(fitted: FittedModel, samples: Samples, scores: np.ndarray, scratch: Path) -> str | None:
    """Of a sample whose score changes, if there is one. `scratch` may hold patients' rows."""
    if not len(samples):
        return None
    scores = scores.reshape(len(samples), -1)
    chosen = _chosen(samples, scores[:, -1])
    some = samples.take(chosen)
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".partial.") as folder:
        if isinstance(some, HourlySamples):
            some = cut_at_their_time(some, Path(folder))
        if kind_named(fitted.about["kind"]).is_slow_to_start:
            again = fitted.predict(some)
        else:
            again = np.concatenate([fitted.predict(some.take([at])) for at in range(len(some))])
        for at, (given, alone) in enumerate(zip(scores[chosen], again.reshape(len(some), -1), strict=True)):
            if not _is_close(given, alone) and not _is_within_its_noise(fitted, some.take([at]), given):
                stay, hour = some.keys.row(at)
                return (
                    f"it scores stay {stay} at hour {hour} with {given[-1]:.4g} among the test samples, and with "
                    f"{alone[-1]:.4g} alone, on the record up to that hour. Its predict must read no other sample, "
                    "and nothing later."
                )
    return None
