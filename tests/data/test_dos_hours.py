"""A shard's own hours in the SOFA table."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from icubench.tasks.dos.pool import _hours_of


@pytest.mark.parametrize("count", [0, 1, 2, 15, 30])
def test_a_shards_hours_are_those_that_a_join_finds(count):
    random = np.random.default_rng(count)
    ids = np.repeat(np.arange(30), random.integers(0, 4, 30))  # some stays have no hour
    sofa = pl.DataFrame({"stay_id": ids, "sofa_total": random.integers(0, 24, len(ids))})
    stays = pl.DataFrame({"stay_id": np.sort(random.choice(30, count, replace=False)), "last_hour": np.arange(count)})
    assert_frame_equal(_hours_of(sofa, stays), sofa.join(stays, on="stay_id", maintain_order="left"))
