"""What a reader has to know beside the scores: every job's warnings, and transfers that would not be transfers."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

from icubench.evaluation.overlap import Patients
from icubench.evaluation.results import Result
from icubench.run.receipts import with_all_before
from icubench.specs.evaluation import AggregateSpec

Note = dict[str, str]
ON_TRANSFER = "transfer"
UNLINKABLE = (
    "both datasets draw on MIMIC's hospital and cannot be matched, so some test patients may have been trained on"
)


def of_jobs(jobs: Sequence[str]) -> list[Note]:
    return [{"about": job, "note": said} for job, receipt in with_all_before(jobs).items() for said in receipt.warnings]


def without_shared_patients(
    results: list[Result], manifest: AggregateSpec
) -> tuple[list[Result], list[tuple[str, str]]]:
    """And the pairs of datasets that share some."""
    patients = {name: Patients(name, source) for name, source in manifest.sources.items()}
    shared = set(manifest.same_files)

    @cache
    def overlap(first: str, second: str, task: str) -> bool:
        one = patients[first]
        other = patients[second]
        return not (one.is_kept_apart_from(other, task) and other.is_kept_apart_from(one, task)) and one.overlap(other)

    kept = []
    for result in results:
        pairs = list(combinations(sorted({*result.origins, result.row["dataset"]}), 2)) if result.detail else []
        if overlapping := [pair for pair in pairs if overlap(*pair, result.row["task"])]:
            shared.update(overlapping)
            continue
        if any(patients[first].cannot_be_linked_with(patients[second]) for first, second in pairs):
            result.add_note(UNLINKABLE)
        kept.append(result)
    return kept, sorted(shared)


def of_sharing(pairs: list[tuple[str, str]]) -> list[Note]:
    return [
        {
            "about": ON_TRANSFER,
            "note": f"{first} and {second} share patients, so no model is moved between them or pools them.",
        }
        for first, second in pairs
    ]
