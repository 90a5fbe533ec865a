"""What jobs ask of a machine or a cluster."""

from types import SimpleNamespace

import pytest

from icubench.plan.resources import NEEDS, JobSizes


class Wildcards(dict):
    __getattr__ = dict.__getitem__


def sizes(size_mb, shards=1):
    data = SimpleNamespace(size_mb=lambda _: size_mb, shards=lambda _: shards, is_public=lambda _: True)
    return JobSizes(SimpleNamespace(data=data, fitted=SimpleNamespace(fits=["one", "two"])))


DATASET = Wildcards(dataset="d")


@pytest.mark.parametrize("kind", NEEDS)
def test_memory_and_time_never_shrink_with_the_data_and_grow_with_each_retry(kind):
    asked = [sizes(size) for size in (1, 50, 500, 5000, 50_000)]
    memory = [each.mem_mb(kind)(DATASET, 2, 1) for each in asked]
    minutes = [each.runtime(kind)(DATASET, 1) for each in asked]
    assert memory == sorted(memory) and minutes == sorted(minutes)
    assert (asked[2].mem_mb(kind)(DATASET, 2, 3), asked[2].runtime(kind)(DATASET, 2)) == (3 * memory[2], 2 * minutes[2])


def test_full_size_eicu_can_use_32_cores_and_still_fits_a_small_machine():
    full, demo = sizes(4400, shards=55), sizes(5)
    threads = [(each.extract_threads, each.shard_threads, each.model_threads) for each in (full, demo)]
    assert [[ask(DATASET) for ask in asks] for asks in threads] == [[8, 32, 8], [1, 1, 1]]
    assert full.extract_mem_mb(DATASET, 2, 1) < full.mem_mb("shards")(DATASET, 2, 1) < 4200


def test_a_dataset_of_one_shard_leaves_cores_to_other_jobs_once_it_is_extracted():
    small = sizes(80)
    assert (small.extract_threads(DATASET), small.shard_threads(DATASET)) == (2, 1)
