"""From a metric's bootstrap draws to its estimate and interval.

`cases` is the number of patients in the rarer class. Resampling a few patients understates how much others would
differ from them, so intervals widen as `cases` falls; None stands for many.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri, stdtrit

TAIL = 0.025
FEW_CASES = 10  # below this there is no leader, and no interval but a share's
EXACT_BELOW = 30
SHARES = ("auroc", "auprc", "tpr", "tnr", "balanced_accuracy", "g_mean", "min_se_ppv", "ppv", "c_index", "coverage")
SHARES_AT_FIXED = ("sensitivity_at_specificity", "sensitivity_at_alarm_rate")
Figures = dict[str, float | None]


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis of what is not NaN."""
    count = (~np.isnan(values)).sum(0)
    return np.where(count > 0, np.nansum(values, 0) / np.maximum(count, 1), np.nan)


def is_few(cases: int | None) -> bool:
    return cases is not None and cases < FEW_CASES


def _widened(deviations: float, cases: int | None) -> float:
    """The number of standard errors that has, by Student's t, the tail that `deviations` has by the normal."""
    if cases is None:
        return deviations
    return float(-stdtrit(cases - 1, ndtr(-deviations)) * np.sqrt(cases / (cases - 1)))


def _exact(share: float, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's interval. No mean of as many numbers from 0 to 1 varies more than a share does."""
    hits = float(np.clip(share, 0, 1)) * trials
    low = betaincinv(hits, trials - hits + 1, TAIL) if hits else 0.0
    return low, betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0


def estimate(name: str, draws: np.ndarray, cases: int | None = None) -> Figures:
    """Draw 0, and the 95% interval from the resamples in which the metric is defined: Hesterberg's expanded one."""
    if np.isnan(draws[0]):
        return dict.fromkeys((name, f"{name}_low", f"{name}_high"))
    point = float(draws[0])
    defined = draws[1:][~np.isnan(draws[1:])]
    is_share = name.removesuffix("_weighted") in SHARES + SHARES_AT_FIXED
    if not len(defined) or (is_few(cases) and not (is_share and cases)):
        return {name: point, f"{name}_low": None, f"{name}_high": None}
    tail = 0.0 if cases == 1 else ndtr(-_widened(-ndtri(TAIL), cases))
    low, high = np.quantile(defined, [tail, 1 - tail]).tolist()
    # A perfect score is perfect in every resample, however few the patients.
    if is_share and cases and (cases < EXACT_BELOW or point in (0, 1)):
        # A patient's part in an AUROC is not all or nothing, which about halves its variance.
        least, most = _exact(point, 2 * cases if name.startswith(("auroc", "c_index")) else cases)
        low = min(low, least)
        high = max(high, most)
    return {name: point, f"{name}_low": float(low), f"{name}_high": float(high)}


def simultaneous_margins(draws: Sequence[np.ndarray], cases: int | None) -> np.ndarray | None:
    """[i, j]: the margins within which all true differences lie of the estimated ones, together, 95 times in 100.

    Each is the difference's standard error times the 95th percentile of the largest standardised error in a resample.
    """
    table = np.array(draws)
    errors = (table[:, 1:] - table[:, :1])[:, ~np.isnan(table[:, 1:]).any(0)]
    if is_few(cases) or errors.shape[1] < 2:
        return None
    spread = np.zeros((len(table), len(table)))
    largest = np.zeros(errors.shape[1])
    for first in range(len(table) - 1):
        paired = errors[first + 1 :] - errors[first]
        spread[first, first + 1 :] = own = np.sqrt((paired**2).mean(1))
        largest = np.maximum(largest, (np.abs(paired) / np.maximum(own, 1e-9)[:, None]).max(0))
    return (spread + spread.T) * _widened(max(np.quantile(largest, 1 - 2 * TAIL), -ndtri(TAIL)), cases)


def stored(draws: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 6) for value in draws.tolist()]
