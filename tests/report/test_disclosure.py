import numpy as np
import polars as pl
import pytest

from icubench.evaluation.details import score_bins
from icubench.evaluation.testsets import TestSet
from icubench.report.blocks import Table
from icubench.report.disclosure import Disclosure
from icubench.report.latex import to_latex
from icubench.report.points import points_of

RULES = Disclosure(11, frozenset({"hospital"}))


def test_counts():
    assert [RULES.count(value, "demo") for value in (0, 1, 10, 11, 1234)] == ["0", "<11", "<11", "11", "1,234"]
    assert [RULES.count(value, "hospital") for value in (3, 138, 141)] == ["<11", "≈140", "≈140"]


@pytest.mark.parametrize(
    ("dataset", "patients", "positive", "negative", "small"),
    [
        ("demo", 10, 5, 10, True),
        ("demo", 40, 2, 38, False),
        ("hospital", 40, 2, 38, True),
        ("hospital", 40, 38, 2, True),
        ("hospital", 14, 14, 0, True),  # all died
        ("hospital", 14, 13, 2, True),  # one survived, and one died in a second stay
        ("hospital", 40, 38, 40, True),  # nearly all have an onset, after some negative hours
        ("hospital", 400, 398, 400, False),
        ("hospital", 40, 15, 25, False),
    ],
)
def test_small_groups(dataset, patients, positive, negative, small):
    row = pl.DataFrame(
        {"dataset": [dataset], "patients": [patients], "positive_patients": [positive], "negative_patients": [negative]}
    )
    assert row.select(RULES.is_small()).item() == small


@pytest.mark.parametrize("dataset", ["demo", "hospital"])
@pytest.mark.parametrize("seed", range(8))
def test_every_point_of_a_curve_pools_enough_patients(seed, dataset):
    random = np.random.default_rng(seed)
    patient, label = random.integers(120, size=3000), random.integers(2, size=3000)
    score = (random.random(120)[patient] + random.normal(0, 0.02 * seed, 3000)).clip(0, 1)
    test = TestSet(pl.DataFrame({"label": label}), patient, [np.arange(3000)])
    bins = score_bins(test, test, score, 1 * (score > 0.43))
    points = points_of(bins["risk"], bins["edges"], lambda joined: RULES.is_large_enough(joined, dataset))
    assert len(points) > 3 and score[score > 0.43].min() in points["lowest"]
    for lowest, highest, positive in points.select("lowest", "highest", "positive").rows():
        own = (lowest <= score) & (score <= highest)
        assert positive == pytest.approx(label[own].sum() / 3000)
        groups = [own & (label == 0), own & (label == 1)] if dataset == "hospital" else [own]
        assert min(len(set(patient[group])) for group in groups) >= 11


def test_a_note_gives_no_exact_count_and_keeps_its_other_numbers():
    note = "3 later stays and 1,234 samples are left out by 'max_epochs: 2'"
    assert RULES.text(note, "hospital") == "<11 later stays and ≈1,230 samples are left out by 'max_epochs: 2'"


def test_text_stays_text_in_latex():
    latex = to_latex(Table("t", "", [{"a_b": r"\input{x} 5% & $"}, {"a_b": "[1]"}]))
    assert r"a\_b \\" in latex and r"\textbackslash{}input\{x\} 5\% \& \$ \\" in latex and "{[}1]" in latex


def test_a_restricted_zero_does_not_say_that_a_few_patients_all_had_the_outcome():
    assert RULES.count(0, "hospital") == RULES.count(7, "hospital") == "<11"


@pytest.mark.parametrize("min_group", [3, 5, 11])
def test_a_hidden_count_does_not_follow_from_the_two_beside_it(min_group):
    rules = Disclosure(min_group, frozenset(), frozenset({"demo"}))
    hidden_by_what_is_shown = {}
    for negative in range(60):
        for positive in range(min_group):
            shown = tuple(rules.count(value, "demo") for value in (negative + positive, positive, negative))
            hidden_by_what_is_shown.setdefault(shown, set()).add(positive)
    assert min(map(len, hidden_by_what_is_shown.values())) > 1
