"""Every rule runs this: run_job.py JOB_FILE THREADS. The job's record names the function that does the work."""

import gc
import sys

if __name__ == "__main__":
    # Most jobs take a second or two, of which Python would spend a fifth on sweeping the objects that imports make.
    gc.set_threshold(200_000)
    from icubench.run.runner import main

    main(*sys.argv[1:])
    gc.freeze()
