"""A model from another dataset, continued on a few local stays and blended with what it was and with a local one."""

from dataclasses import replace

import numpy as np

from icubench.inputs.labelled import Labelled
from icubench.methods.blending import shares_near
from icubench.methods.calibration import log_odds
from icubench.methods.fitted import FittedModel
from icubench.methods.training import fit
from icubench.specs.models import Recipe

EVEN_AT = 60  # positive local patients, with whom the local models start with half of the blend
MOST_ROWS = 300_000  # since LightGBM needs the whole matrix to go on from its trees


def no_bolder_than_the_first(scores: np.ndarray) -> np.ndarray:
    """A factor for each column of log-odds. A model of a few stays is overconfident, and would outvote its share."""
    spread = scores.std(axis=0)
    return spread[0] / np.maximum(spread, spread[0]) if spread[0] > 1e-6 else np.ones(len(spread))


def adapt(
    recipe: Recipe, transferred: FittedModel, local: FittedModel, train: Labelled, val: Labelled, threads: int
) -> list[tuple[float, FittedModel]]:
    """Models, each with the weight of its output's log-odds. `local` was fitted from scratch on `train` and `val`."""
    learnt = [local]
    if transferred.model.has_warm_start:
        warm_start = replace(
            recipe, params=transferred.about["params"], max_train_rows=recipe.max_train_rows or MOST_ROWS
        )
        learnt.append(fit(warm_start, train, val, threads, is_member=True, start=transferred))
    learnt = [each for each in learnt if each.status == "ok"]
    if not learnt:
        return [(1.0, transferred)]
    cases = sum(len(np.unique(samples.patient[labels == 1])) for samples, labels in (train, val))
    shares = np.r_[EVEN_AT, np.full(len(learnt), cases / len(learnt))] / (EVEN_AT + cases)
    models = [transferred, *learnt]
    if not len(val):
        return list(zip(shares.tolist(), models, strict=True))
    scores = np.column_stack([log_odds(each.output(val.samples)) for each in models])
    factors = no_bolder_than_the_first(scores)
    judged = val.by_utility() if recipe.utility_weights else val
    if judged.has_both_classes:
        shares = shares_near(shares, scores * factors, judged.labels, judged.weights_or_ones, val.samples.patient)
    return list(zip((shares * factors).tolist(), models, strict=True))
