from pathlib import Path

from icubench.evaluation.leaderboard import write_leaderboard
from icubench.files import read_json
from icubench.job import run


def main(manifest: Path, folder: Path) -> None:
    write_leaderboard(read_json(manifest), folder)


if __name__ == "__main__":
    run(main)
