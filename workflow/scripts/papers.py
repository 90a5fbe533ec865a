from pathlib import Path

from icubench.core.job import run
from icubench.core.tables import write_csv
from icubench.report.inputs import Inputs
from icubench.report.papers import paper_tables
from icubench.specs.evaluation import PagesSpec


def main(spec: PagesSpec, tables: Path, papers: list[Path]) -> None:
    made = paper_tables(Inputs(tables, spec.cells, spec.datasets, min_group=0, seed=spec.seed, umap=False))
    for path in papers:
        write_csv(path, made[path.stem])


if __name__ == "__main__":
    run(main)
