from pathlib import Path

from icubench.features.cohort import Cohort
from icubench.job import Spec, key_of, run
from icubench.methods.fitted import FittedModel
from icubench.methods.scoring import score_test_samples


def main(spec: Spec, model: Path, predictions: Path, recalibrated: Path, threads: int) -> None:
    fitted = FittedModel.load(model, threads)
    score_test_samples(fitted, Cohort.from_spec(spec["cohort"]), key_of(spec), predictions, recalibrated)


if __name__ == "__main__":
    run(main)
