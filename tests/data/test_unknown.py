"""What a source did not record gives no sample, and never a negative one."""

import pytest

from tests.data.pipeline import at, mimic_stay

CREATININE, FOLEY, HOUR = 50912, 226559, 60
URINE = [(hour * HOUR, FOLEY, 80) for hour in range(12, 40)]


@pytest.mark.parametrize(
    ("given", "first"),
    [
        ({}, None),
        ({"labs": [(-3 * HOUR, CREATININE, 1)]}, 5),
        ({"labs": [(20 * HOUR, CREATININE, 1)]}, 20),
        ({"labs": [(20 * HOUR, CREATININE, 1, {"storetime": at(22 * HOUR)})]}, 22),
        ({"output": URINE}, 12),
        ({"output": URINE, "labs": [(8 * HOUR, CREATININE, 1)]}, 8),
    ],
)
def test_a_stay_has_no_aki_sample_until_its_kidneys_can_be_judged(tmp_path, given, first):
    hours = mimic_stay(tmp_path, **given).samples("aki")["hour"].to_list()
    assert hours == ([] if first is None else list(range(first, 40)))
