"""A model's `history`: summaries of each stay so far. They learn nothing, so all models and folds share one file."""

from collections.abc import Callable, Sized
from pathlib import Path

import numpy as np

from icubench.core.files import atomic
from icubench.core.parallel import Progress, streamed
from icubench.inputs.arrays import begin_array
from icubench.inputs.history import summarise, summary_columns
from icubench.inputs.samples import HourlySamples
from icubench.inputs.trends import trend_columns, trends

_COLUMNS: dict[str, Callable[[tuple[str, ...]], Sized]] = {"stay": summary_columns, "trends": trend_columns}
_TYPES = {"stay": "<f4", "trends": "<f2"}


def _of_some_stays(kind: str, samples: HourlySamples, at: np.ndarray) -> np.ndarray:
    if kind == "stay":
        return summarise(*samples.whole_stays(at), samples.hour[at], samples.variables)
    stays, rows = samples.stays_so_far(at)
    return trends(stays, rows)


def summaries(kind: str, samples: HourlySamples, at: np.ndarray | slice) -> np.ndarray:
    """[sample, column]. What the workflow has not stored is worked out here, to the same values."""
    if (stored := samples.arrays.history(kind, samples.first_row[at] + samples.hour[at])) is not None:
        return stored
    places = np.arange(*at.indices(len(samples))) if isinstance(at, slice) else at
    result = np.empty((len(places), len(_COLUMNS[kind](samples.variables))), _TYPES[kind])
    for group in samples.by_stays(places):
        result[group] = _of_some_stays(kind, samples, places[group])
    return result


def write_summaries(kind: str, samples: HourlySamples, folder: Path, threads: int) -> None:
    samples = samples.take(np.argsort(samples.first_row + samples.hour))
    groups = samples.by_stays()
    progress = Progress("history", len(groups))
    with atomic(folder) as partial:
        partial.mkdir()
        np.save(partial / "rows.npy", samples.first_row + samples.hour)
        with (partial / "values.npy").open("wb") as stream:
            begin_array(stream, _TYPES[kind], (len(samples), len(_COLUMNS[kind](samples.variables))))
            for done, part in enumerate(streamed(lambda at: _of_some_stays(kind, samples, at), groups, threads), 1):
                stream.write(part.data)
                samples.arrays.release()
                progress.reach(done)
