"""What a run does around its jobs."""

import threading
from types import SimpleNamespace

from snakemake.scheduling.job_scheduler import JobScheduler

from icubench.planning import session


def test_a_finished_run_stops_snakemakes_timer_and_no_other():
    before = set(threading.enumerate())
    JobScheduler._schedule_reevalutation(SimpleNamespace(_open_jobs=threading.Semaphore()), 5)
    (snakemakes,) = set(threading.enumerate()) - before
    other = threading.Timer(5, print)
    other.start()
    session.stop_scheduler_timers()
    stopped = [timer.finished.is_set() for timer in (snakemakes, other)]
    other.cancel()
    assert stopped == [True, False]
