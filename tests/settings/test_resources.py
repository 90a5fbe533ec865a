"""What jobs ask of a machine or a cluster."""

import pytest

from icubench.plan import resources
from icubench.plan.data import Dataset
from icubench.plan.plan import load_plan


def planned(monkeypatch, size_mb):
    monkeypatch.setattr(Dataset, "size_mb", size_mb)
    datasets = [{"name": "d", "source": "eicu", "synthetic": {}}]
    plan = load_plan([], {"datasets": datasets, "tasks": ["aki"], "models": ["lightgbm", "xgboost"]})
    return [
        job.resources
        for job in (plan.data.extract("d"), plan.data.resample("d"), plan.fitted.fit("lightgbm", "aki", "d"))
    ]


@pytest.mark.parametrize("kind", resources.NEEDS)
def test_memory_and_time_never_shrink_with_the_data(kind):
    asked = [resources.of(kind, size) for size in (1, 50, 500, 5000, 50_000)]
    memory = [each.mem_mb + 2 * each.mem_mb_per_thread for each in asked]
    minutes = [each.minutes for each in asked]
    assert memory == sorted(memory) and minutes == sorted(minutes)


@pytest.mark.parametrize(("size_mb", "threads"), [(4400, [8, 32, 8]), (80, [2, 1, 1]), (5, [1, 1, 1])])
def test_only_a_large_dataset_takes_many_cores_for_one_job(monkeypatch, size_mb, threads):
    assert [each.threads for each in planned(monkeypatch, size_mb)] == threads


def test_full_size_eicu_fits_a_small_machine(monkeypatch):
    extract, resample, _ = (each.mem_mb + 2 * each.mem_mb_per_thread for each in planned(monkeypatch, 4400))
    assert extract < resample < 4200
