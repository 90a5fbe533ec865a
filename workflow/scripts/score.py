from pathlib import Path

from icubench.features.cohort import Cohort
from icubench.job import Spec, run
from icubench.methods.fitted import FittedModel
from icubench.tables import write_parquet


def main(spec: Spec, model: Path, scores: Path, threads: int) -> None:
    fitted = FittedModel.load(model, threads)
    samples = Cohort.from_spec(spec["cohort"]).unlabelled(fitted.about.get("first_hour", 0))
    write_parquet(scores, samples.keys.with_columns(probability=fitted.predict(samples)))


if __name__ == "__main__":
    run(main)
