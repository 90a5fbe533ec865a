"""From a metric's bootstrap draws to its estimate and interval."""

import numpy as np


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis of what is not NaN."""
    count = (~np.isnan(values)).sum(0)
    return np.where(count > 0, np.nansum(values, 0) / np.maximum(count, 1), np.nan)


def estimate(name: str, draws: np.ndarray) -> dict[str, float | None]:
    """Draw 0, and the 95% percentile interval of the resamples in which the metric is defined."""
    if np.isnan(draws[0]):
        return dict.fromkeys((name, f"{name}_low", f"{name}_high"))
    defined = draws[1:][~np.isnan(draws[1:])]
    low, high = np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else (None, None)
    return {name: float(draws[0]), f"{name}_low": low, f"{name}_high": high}


def stored(draws: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 6) for value in draws.tolist()]
