"""Every rule runs this: run_job.py JOB_FILE THREADS. The job's record names the function that does the work."""

import sys

from icubench.run.runner import main

if __name__ == "__main__":
    main(*sys.argv[1:])
