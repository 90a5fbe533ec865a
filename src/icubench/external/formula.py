"""Published coefficients as a stored logistic regression on the latest hour."""

import numpy as np

from icubench.config.external import FormulaSpec
from icubench.core.descriptions import ModelAbout
from icubench.external.reliance import latest_values
from icubench.inputs.encoding import Encoder
from icubench.inputs.samples import HourlySamples
from icubench.methods.fitted import FittedModel
from icubench.methods.model import Context
from icubench.methods.tabular.logistic import Logistic


def as_model(formula: FormulaSpec, samples: HourlySamples) -> FittedModel:
    """`samples` are the site's, whose median stands in where the formula gives no value to impute."""
    fill = []
    notes = []
    for name, values in latest_values(samples).items():
        seen = values[~np.isnan(values)]
        fill.append(formula.impute.get(name, float(np.median(seen)) if len(seen) else 0.0))
        if len(seen) < len(values) and name in formula.coefficients and name not in formula.impute:
            notes.append(f"{name} has no 'impute', so {'the local median' if len(seen) else '0'} stands in for it")
    count = len(fill)
    encoder = Encoder(1, False, fill, [0.0] * count, [1.0] * count, [], samples.variables)
    model = Logistic({}, Context(variables=samples.variables))
    weights = [formula.coefficients.get(name, 0) if "value" in detail else 0 for name, detail in encoder.columns]
    model.weights = np.array(weights, np.float64)
    model.intercept = formula.intercept
    about: ModelAbout = {"kind": "logistic_regression", "params": {}, "seed": 0, "max_epochs": None, "status": "ok"}
    about |= {"notes": notes, "history": "1 h", "calibration": None, "threshold": formula.threshold}
    return FittedModel(about, encoder, model)
