"""Decision curves: the net benefit of acting on each sample whose probability reaches a threshold."""

from typing import Any

import numpy as np

from icubench.evaluation.testsets import TestSet

THRESHOLDS = np.array([2, 5, *range(10, 100, 10), *range(100, 200, 20), *range(200, 901, 50)]) / 1000


def decision_curve(test: TestSet, probability: np.ndarray | None, decision: np.ndarray) -> list[dict[str, Any]]:
    """A method without probabilities acts on its decisions at every threshold."""
    score = decision.astype(np.float64) if probability is None else probability
    rows = []
    for threshold in THRESHOLDS.tolist():
        gain = test.shares * np.where(test.labels == 1, 1, -threshold / (1 - threshold))
        acted = score >= threshold
        rows.append(
            {
                "threshold": threshold,
                "net_benefit": gain[acted].sum(),
                "net_benefit_all": gain.sum(),
                "patients_above": test.patients_among(acted),
                "patients_below": test.patients_among(~acted),
            }
        )
    return rows
