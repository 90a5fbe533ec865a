from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from icubench.core.errors import InputError
from icubench.core.files import write_json
from icubench.core.tables import write_csv
from icubench.evaluation import comparison
from icubench.evaluation.results import Result
from icubench.specs.evaluation import Curve

# Shared by all models, as the luck of a resample is. It is far wider than the gaps between them.
LUCK = np.r_[0, np.random.default_rng(0).normal(0, 0.1, 400)]


def result(model, auroc, noise=0.0, task="aki", identity="same", trained_on="a", method="supervised", baseline=None):
    own = np.r_[0, np.random.default_rng(len(model)).normal(0, noise, 400)]
    row = {"task": task, "dataset": "a", "test_set": "full", "trained_on": trained_on, "model": model, "method": method}
    detail = {"identity": identity, "draws": {"auroc": list(auroc + LUCK + own)}}
    job = SimpleNamespace(metric=None, kind="aki", type="binary", is_external=False, baseline=baseline)
    return Result(row | {"auroc": auroc}, job, {}, detail)


def test_ranks_are_paired_and_mark_ties():
    results = [result("c", 0.70), result("a", 0.80), result("bb", 0.79, 0.02), result("d", 0.70, baseline="a")]
    (members,) = comparison.by_cell(results).values()
    comparison.rank(members)
    assert [(each.row["model"], each.row["rank"], each.row["tier"]) for each in members] == [
        ("a", 1, 1),
        ("bb", 2, 1),
        ("c", 3, 2),
        ("d", 3, 2),
    ]
    assert (members[3].row["vs_baseline_low"], members[3].row["vs_baseline_high"]) == pytest.approx((-0.1, -0.1))


def test_rows_with_other_samples_are_never_compared():
    with pytest.raises(InputError, match="different samples"):
        comparison.by_cell([result("a", 0.8), result("b", 0.7, identity="other")])


def test_the_summary_uses_only_shared_cells():
    results = [result("a", 0.6), result("b", 0.7), result("a", 0.99, task="sepsis"), result("b", 0.9, trained_on="x")]
    rows = comparison.summary([each.row for each in results])
    assert [(row["model"], row["cells"], row["mean_auroc"], row["mean_rank"]) for row in rows] == [
        ("b", 1, 0.7, 1),
        ("a", 1, 0.6, 2),
    ]


def test_the_local_model_wins_from_where_it_stays_ahead(tmp_path):
    points = [
        {"stays": stays, "test_set": "full", "repeats_fitted": 3, "identity": "same", "draws": list(auroc + LUCK)}
        for stays, auroc in {25: 0.71, 50: 0.6, 100: 0.71, 200: 0.85}.items()
    ]
    write_json(tmp_path / "curve", {"points": points})
    run = Curve(model="m", task="aki", dataset="a", path=str(tmp_path / "curve"))
    rivals = [result("moved", 0.7, 0.02, trained_on="b"), result("llm", 0.9, trained_on="none"), result("m", 0.8)]
    crossings = comparison.day_zero([run], comparison.by_cell(rivals))[1]
    found = {row["model"]: (row["stays_to_lead"], row["stays_to_lead_clearly"]) for row in crossings}
    assert found == {"moved": (100, 200), "llm": (None, None)}


def test_text_is_not_a_formula_in_csv(tmp_path):
    write_csv(tmp_path / "t.csv", pl.DataFrame({"text": ["=1+1", "@x", "ok"], "number": [-1.5, 0, 1]}))
    assert (tmp_path / "t.csv").read_text() == "text,number\n'=1+1,-1.5\n'@x,0.0\nok,1.0\n"
