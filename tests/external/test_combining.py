"""The meta-analysis against statsmodels, and the summaries that it refuses."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from scipy.stats import t
from statsmodels.stats.meta_analysis import combine_effects

from icubench.core.errors import InputError
from icubench.external.combining import combine

Z = 1.959963984540054


def summary(folder, site, value=1.0, error=0.1, **changes):
    auroc = dict(zip(("value", "low", "high"), expit(value + np.array([0, -Z, Z]) * error), strict=True))
    result = {"site": site, "task": "aki", "model": "m", "method": "pretrained", "test_set": "all", "status": "ok"}
    result |= {"counts": {}, "metrics": {"auroc": auroc}, "task_id": "a" * 16, "model_id": "b" * 16} | changes
    path = folder / f"{len(list(folder.iterdir()))}.json"
    content = {"format": "icubench summary", "format_version": 1, "what_this_holds": [], "results": [result]}
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize("seed", range(3))
def test_the_pooled_figures_are_statsmodels(tmp_path, seed):
    random = np.random.default_rng(seed)
    values, errors = random.normal(1.2, 0.5, 6), random.uniform(0.05, 0.2, 6)
    paths = [summary(tmp_path, f"s{at}", *each) for at, each in enumerate(zip(values, errors, strict=True))]
    combine(paths, tmp_path / "out")
    ours = pl.read_csv(tmp_path / "out/combined.csv").filter(site="pooled").row(0, named=True)
    theirs = combine_effects(values, errors**2, method_re="pm", use_t=True)
    assert logit([ours["value"], ours["low"], ours["high"]]) == pytest.approx(
        [theirs.mean_effect_re, *theirs.conf_int()[3]], abs=1e-3
    )
    assert (ours["tau"] ** 2, ours["i2"]) == pytest.approx((theirs.tau2, theirs.i2), abs=1e-3)
    reach = t.ppf(0.975, 4) * np.sqrt(theirs.tau2 + theirs.sd_eff_w_re**2)
    assert logit(ours["prediction_high"]) == pytest.approx(theirs.mean_effect_re + reach, abs=1e-3)


@pytest.mark.parametrize(
    ("site", "changes", "words"),
    [
        ("a", {}, "also names a site"),
        ("pooled", {}, "the pooled estimate"),
        ("b", {"model_id": "c" * 16}, "its model m is not the model"),
        ("b", {"task_id": "c" * 16}, "its task aki is not the task"),
        ("b", {"model": "n", "model_id": "c" * 16}, "different models or tasks"),
        ("<script>", {}, "site"),
    ],
)
def test_what_does_not_belong_together_is_refused(tmp_path, site, changes, words):
    with pytest.raises(InputError, match=words):
        combine([summary(tmp_path, "a"), summary(tmp_path, site, **changes)], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sites_text_stays_text_and_a_folder_of_other_files_is_left_alone(tmp_path):
    paths = [summary(tmp_path, "a", notes="<b>x</b>", method="=1+1"), summary(tmp_path, "b")]
    with pytest.raises(InputError, match="holds other files"):
        combine(paths, tmp_path)
    combine(paths, tmp_path / "out")
    assert "<b>x" not in (tmp_path / "out/index.html").read_text()
    assert ",'=1+1," in (tmp_path / "out/combined.csv").read_text()
