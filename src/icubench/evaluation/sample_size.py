"""How large the external validation of a risk must be, by Riley et al., Statistics in Medicine 2021; 40: 4230."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from icubench.methods.calibration import log_odds
from icubench.methods.thresholds import auroc

# The standard errors of 95% intervals 0.2 wide, and for the AUROC 0.1 wide.
RATIO_ERROR = 0.051
SLOPE_ERROR = 0.051
AUROC_ERROR = 0.0255


def size_for_ratio(prevalence: float) -> float:
    """Of observed to expected events."""
    return (1 - prevalence) / (prevalence * RATIO_ERROR**2)


def size_for_slope(scores: np.ndarray) -> float:
    """From the log-odds of a model that is calibrated."""
    variance = expit(scores) * expit(-scores)
    information = np.mean(variance * (scores - np.average(scores, weights=variance)) ** 2)
    return 1 / (SLOPE_ERROR**2 * information) if information > 1e-9 else 0.0  # a constant has no slope


def size_for_auroc(expected: float, prevalence: float) -> float:
    """Newcombe's variance is (constant + rate * size) / size², so this solves a quadratic."""
    scale = expected * (1 - expected) / (prevalence * (1 - prevalence))
    pairs = (1 - expected) / (2 - expected) + expected / (1 + expected)
    rate = scale * pairs / 2
    constant = scale * (1 - pairs)
    return (rate + math.sqrt(rate**2 + 4 * AUROC_ERROR**2 * constant)) / (2 * AUROC_ERROR**2)


def events_needed(risks: np.ndarray, prevalence: float) -> int:
    """For all three criteria, rounded up to tens. The risks are moved to the prevalence, and then taken as true."""
    scores = log_odds(risks)
    scores = scores + brentq(lambda shift: expit(scores + shift).mean() - prevalence, -60, 60)
    expected = auroc(expit(scores), scores)
    size = max(size_for_ratio(prevalence), size_for_slope(scores), size_for_auroc(expected, prevalence))
    return math.ceil(size * prevalence / 10) * 10
