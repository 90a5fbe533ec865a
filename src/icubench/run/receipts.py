"""What a finished job leaves under results/receipts/: the proof of what its outputs were made from.

Receipts travel with the results, so they hold in a copied folder, where Snakemake's own records may be gone.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from icubench.core import paths
from icubench.core.files import read_json, write_json

FORMAT_VERSION = 2


def receipt_path(job: str) -> Path:
    return paths.at(paths.RECEIPT, job=job)


@dataclass(frozen=True)
class Receipt:
    key: str
    outputs: dict[str, str]  # the digest of each
    modules: dict[str, str]  # the user's code that the job loaded as it ran, which no planner could foresee
    finished_ns: int
    warnings: list[str]
    needs: list[str] = field(default_factory=list)  # the jobs that it was made from. Version 1 does not say

    def save(self, job: str) -> None:
        write_json(receipt_path(job), {**asdict(self), "format_version": FORMAT_VERSION})

    @classmethod
    def load(cls, job: str) -> Self | None:
        """None where the job has not finished. A receipt that cannot be read proves nothing either."""
        try:
            content = read_json(receipt_path(job))
            return cls(**content) if content.pop("format_version") <= FORMAT_VERSION else None
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None


def with_all_before(jobs: Iterable[str]) -> dict[str, Receipt]:
    """The receipts of some jobs and of all that they were made from, each after those that it needed."""
    found: dict[str, Receipt] = {}

    def visit(job: str) -> None:
        if job not in found and (receipt := Receipt.load(job)):
            for needed in receipt.needs:
                visit(needed)
            found[job] = receipt

    for job in jobs:
        visit(job)
    return found
