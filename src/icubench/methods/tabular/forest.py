"""scikit-learn's random forest."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from icubench.inputs.encoding import Features
from icubench.methods.model import Context
from icubench.methods.tabular.estimator import Estimator

# The regressor would try every column at each split, and grow a leaf for each sample.
FOR_NUMBERS = {"max_features": "sqrt", "min_samples_leaf": 5}


class Forest(Estimator):
    def __init__(self, params: dict[str, Any], context: Context) -> None:
        if context.type == "number":
            super().__init__(FOR_NUMBERS | params, context, RandomForestRegressor)
        else:
            super().__init__(params, context, RandomForestClassifier)

    def contributions(self, features: Features) -> np.ndarray:
        """Each column's share of each sample's probability: what its splits add on the way to the leaves."""
        matrix = self._scaled(features.matrix())
        trees = [each.tree_ for each in self.estimator.estimators_]
        shares = np.zeros(matrix.shape)
        for tree in trees:
            path = tree.decision_path(matrix).tocoo()
            risk = tree.value[:, 0, 1] / tree.value[:, 0].sum(1)
            goes_on = path.row[1:] == path.row[:-1]
            sample = path.row[1:][goes_on]
            parent = path.col[:-1][goes_on]
            child = path.col[1:][goes_on]
            np.add.at(shares, (sample, tree.feature[parent]), risk[child] - risk[parent])
        return shares / len(trees)
