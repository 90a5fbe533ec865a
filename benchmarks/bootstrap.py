"""1,000 resamples of patients over 600,000 predictions, against a scikit-learn loop for AUROC and AUPRC."""

from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.harness import Row, best_seconds, row
from icubench.evaluation.bootstrap import Scored, resample

SAMPLES = 600_000
PATIENTS = 16_000
DRAWS = 1000


def run(work: Path, data: Path, full: bool) -> list[Row]:
    random = np.random.default_rng(0)
    patient = np.sort(random.integers(PATIENTS, size=SAMPLES))
    label = 1 * (random.random(SAMPLES) < 0.13)
    score = 1 / (1 + np.exp(-random.normal(label - 2, 1)))
    timed_draws = DRAWS if full else 25

    def loop() -> None:
        for _ in range(timed_draws):
            counts = np.bincount(random.integers(PATIENTS, size=PATIENTS), minlength=PATIENTS)
            rows = np.repeat(np.arange(SAMPLES), counts[patient])
            roc_auc_score(label[rows], score[rows])
            average_precision_score(label[rows], score[rows])

    ours = best_seconds(lambda: resample([Scored(patient, PATIENTS, label, score, score > 0.3)], PATIENTS, DRAWS, 0), 2)
    theirs = best_seconds(loop, 1) * DRAWS / timed_draws
    measured = f"{theirs / ours:.0f} times ({ours:.1f} s against {theirs:.0f} s, scaled from {timed_draws} draws)"
    return [
        row(
            "1,000 bootstrap draws on 600,000 predictions",
            "20 times a scikit-learn loop",
            measured,
            theirs >= 20 * ours,
        )
    ]
