from pathlib import Path

from icubench.evaluation.evaluate import evaluate
from icubench.features.cohort import Cohort
from icubench.files import write_json
from icubench.job import Spec, key_of, run


def main(spec: Spec, predictions: Path, metrics: Path) -> None:
    result = evaluate(predictions, Cohort.from_spec(spec["cohort"]), spec["test_sets"], spec["bootstrap"], spec["seed"])
    write_json(metrics, {"key": key_of(spec), **result})


if __name__ == "__main__":
    run(main)
