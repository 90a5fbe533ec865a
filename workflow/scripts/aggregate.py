from pathlib import Path

from icubench.evaluation.aggregate import write_tables
from icubench.files import read_json
from icubench.job import run


def main(manifest: Path, tables: Path) -> None:
    write_tables(read_json(manifest), tables)


if __name__ == "__main__":
    run(main)
