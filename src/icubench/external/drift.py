"""The distributions of a cohort's inputs, as a model card holds them and a site compares its own."""

from typing import Any

import numpy as np

from icubench.config.packs import Distribution
from icubench.external.reliance import latest_values
from icubench.inputs.samples import HourlySamples

MOST_PATIENTS = 20_000


def one_for_each_patient(samples: HourlySamples, seed: int) -> HourlySamples:
    order = np.random.default_rng(seed).permutation(len(samples))
    firsts = order[np.unique(samples.patient[order], return_index=True)[1]]
    return samples.take(np.sort(np.random.default_rng(seed).permutation(firsts)[:MOST_PATIENTS]))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def distributions(patients: HourlySamples) -> dict[str, dict[str, Any]]:
    """With the counts that the disclosure gate needs. `patients` has one sample of each."""
    found: dict[str, dict[str, Any]] = {}
    for name, values in latest_values(patients).items():
        seen = values[~np.isnan(values)].astype(np.float64)
        found[name] = {"patients": len(values), "measured_patients": len(seen)}
        if len(seen):
            found[name] |= {
                "mean": _rounded(seen.mean()),
                "sd": _rounded(seen.std()),
                "quartiles": [_rounded(each) for each in np.quantile(seen, [0.25, 0.5, 0.75])],
                "unlike_the_commonest": int(len(seen) - np.unique(seen, return_counts=True)[1].max()),
            }
    return found


def beside(ours: dict[str, dict[str, Any]], theirs: dict[str, Distribution]) -> list[dict[str, Any]]:
    return [
        {"variable": name, "here": ours[name], "in_training": theirs[name].model_dump()}
        for name in ours
        if name in theirs
    ]
