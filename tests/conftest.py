import gc
import os
from pathlib import Path

import pytest

import icubench  # noqa: F401  (turns telemetry off before any library is imported)

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # tests run side by side, where a spinning thread wastes a core
gc.set_threshold(200_000)  # as in a job: each collection walks all that torch and LiteLLM have imported


@pytest.fixture(scope="session")
def reference():
    """The folder that holds data/ (the open demos) and oracles/."""
    folder = os.environ.get("ICUBENCH_REFERENCE")
    if not folder:
        pytest.skip("ICUBENCH_REFERENCE is unset: it names the folder with the open demos and reference values")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    from tests.toy import toy_tables, write_cohort

    return write_cohort(tmp_path_factory.mktemp("toy"), *toy_tables())
