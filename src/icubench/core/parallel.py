"""Work on several threads, with results in the order of their inputs."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

SECONDS_BETWEEN_REPORTS = 15
log = logging.getLogger(__name__)
Part = TypeVar("Part")
Result = TypeVar("Result")


class Progress:
    """Says now and then how far a long job is."""

    def __init__(self, title: str, total: int) -> None:
        self._title = title
        self._total = total
        self._reported = time.monotonic()

    def reach(self, done: int) -> None:
        if time.monotonic() - self._reported > SECONDS_BETWEEN_REPORTS:
            log.info("%s: %.0f%%", self._title, 100 * done / self._total)
            self._reported = time.monotonic()


def each(work: Callable[[Part], Result], parts: list[Part], threads: int, title: str) -> list[Result]:
    results = []
    progress = Progress(title, len(parts))
    with ThreadPoolExecutor(threads) as pool:
        for result in pool.map(work, parts):
            results.append(result)
            progress.reach(len(results))
    return results


def streamed(work: Callable[[Part], Result], parts: Iterable[Part], threads: int) -> Iterator[Result]:
    """For parts that are large and take work to make: only one is made ahead of those being worked on."""
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for part in parts:
            running.append(pool.submit(work, part))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
