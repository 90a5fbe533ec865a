"""What the terminal shows of a run: which job has finished, the time left, and why a job failed.

It listens to the events of Snakemake's logger, whose own file under .snakemake/log keeps all of them.
"""

import logging
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from statistics import fmean

from icubench.core import paths
from icubench.run.receipts import Receipt

SECONDS_BETWEEN_LINES = 5
SECONDS_BETWEEN_NEWS = 30
MOST_RUNNING_SHOWN = 4
_TAIL_BYTES = 20_000
_MOST_LINES = 12


def job_of_log(log: str) -> str:
    before, _, after = paths.LOG.partition("{job}")
    return log.removeprefix(before).removesuffix(after)


def title(job: str) -> str:
    rule, *names = job.split("/")
    names = [name for name in dict.fromkeys(names) if name not in ("supervised", "none")]
    return f"{rule}: {', '.join(names)}" if names else rule


def span(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _tail(job: str) -> list[str]:
    try:
        with paths.at(paths.LOG, job=job).open("rb") as log:
            log.seek(max(log.seek(0, 2) - _TAIL_BYTES, 0))
            return log.read().decode(errors="replace").strip().splitlines()
    except OSError:
        return []


def cause_of(job: str) -> list[str]:
    lines = _tail(job)
    if starts := [at for at, line in enumerate(lines) if line.startswith("error:")]:
        return lines[starts[-1] :]
    if any(line.startswith("Traceback") for line in lines):
        return lines[-_MOST_LINES:]
    return [*lines[-3:], "It ended without an error of its own. It may have been killed, for want of memory or time."]


class Terminal(logging.Filter):
    def __init__(
        self, pending: Collection[str], tells_warnings: bool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__()
        self._left = set(pending)
        self._total = len(pending)
        self._tells_warnings = tells_warnings
        self._clock = clock
        self._running: dict[int, tuple[str, float]] = {}
        self._took: dict[tuple[str, ...], list[float]] = defaultdict(list)  # by rule, and by rule and model
        self._said: set[str] = set()
        self._started = clock()
        self._last_line = -float("inf")
        self._done = 0
        self._lock = threading.Lock()

    def _say(self, *lines: str) -> None:
        print(*lines, sep="\n", file=sys.stderr, flush=True)

    def seconds_left(self) -> float:
        """Each job is taken to last as its kind has so far, and as many to run at once as have so far."""
        now = self._clock()
        every = self._took[()]
        spent = sum(now - since for _, since in self._running.values())
        kinds = Counter(tuple(job.split("/")[:2]) for job in self._left)
        usual = {kind: fmean(self._took[kind] or self._took[kind[:1]] or every) for kind in kinds}
        work = sum(count * usual[kind] for kind, count in kinds.items())
        # A job that outlasts its kind takes no time from those that have yet to start.
        for job, since in self._running.values():
            work -= min(now - since, 0.9 * usual.get(tuple(job.split("/")[:2]), 0))
        return work / max((sum(every) + spent) / max(now - self._started, 1e-9), 1)

    def _finished(self, job: str, seconds: float) -> None:
        if job not in self._left:  # a fold that was not known until its cohort was made
            self._total += 1
        self._left.discard(job)
        self._done += 1
        for kind in {tuple(job.split("/")[:depth]) for depth in range(3)}:
            self._took[kind].append(seconds)
        if self._left and max(seconds, self._clock() - self._last_line) >= SECONDS_BETWEEN_LINES:
            self._last_line = self._clock()
            left = f"about {span(self.seconds_left())} left"
            self._say(f"[{self._done:,} of {self._total:,}, {left}] {title(job)} ({span(seconds)})")
        receipt = Receipt.load(job) if self._tells_warnings else None
        for warning in (each for each in (receipt.warnings if receipt else []) if each not in self._said):
            self._said.add(warning)
            self._say(f"{title(job)}: {warning}")

    def _failed(self, job: str, from_the_cluster: str | None) -> None:
        cause = [*cause_of(job), *filter(None, [from_the_cluster])]
        self._say(
            f"Failed: {title(job)}", *(f"  {line}" for line in cause), f"  Its log is {paths.at(paths.LOG, job=job)}."
        )

    def filter(self, record: logging.LogRecord) -> bool:
        """On the logger itself, so it sees the events that `quiet` keeps from the terminal."""
        event = str(getattr(record, "event", ""))
        fields = vars(record)
        with self._lock:
            if event == "job_info" and fields["log"]:
                self._running[fields["jobid"]] = job_of_log(fields["log"][0]), self._clock()
            elif event == "job_finished" and fields["job_id"] in self._running:
                job, since = self._running.pop(fields["job_id"])
                self._finished(job, self._clock() - since)
            elif event == "job_error" and fields["jobid"] in self._running:
                self._failed(self._running.pop(fields["jobid"])[0], fields["rule_msg"])
        return True

    def tell_of_long_jobs(self) -> None:
        with self._lock:
            for job, since in list(self._running.values())[:MOST_RUNNING_SHOWN]:
                if (seconds := self._clock() - since) >= SECONDS_BETWEEN_NEWS:
                    self._say(": ".join([f"  {title(job)} ({span(seconds)} so far)", *_tail(job)[-1:]]))


def _is_not_replaced(record: logging.LogRecord) -> bool:
    """Snakemake's scheduler reports its steps, and its local executor each failed shell command."""
    event = str(getattr(record, "event", ""))
    if event in ("job_finished", "job_started", "progress"):
        return False
    return not (record.funcName == "schedule" and record.levelno <= logging.INFO and not event) and not (
        event == "error" and getattr(record, "exception", None) == "RuleException"
    )


def follow(logger: logging.Logger, pending: Collection[str], tells_warnings: bool) -> None:
    terminal = Terminal(pending, tells_warnings)
    logger.addFilter(terminal)
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_is_not_replaced)

    def keep_telling() -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_NEWS)
            terminal.tell_of_long_jobs()

    threading.Thread(target=keep_telling, daemon=True).start()
