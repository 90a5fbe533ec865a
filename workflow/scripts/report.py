from pathlib import Path

from icubench.job import Spec, run
from icubench.report.inputs import Inputs
from icubench.report.site import write_site


def main(spec: Spec, tables: Path, index: Path) -> None:
    write_site(
        Inputs(tables, spec["cells"], spec["min_group"], spec["seed"], spec["umap"]), spec["title"], index.parent
    )


if __name__ == "__main__":
    run(main)
