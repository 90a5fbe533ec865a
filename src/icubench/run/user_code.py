"""The user's code that a process has loaded. No planner can foresee what it adds to `sys.path` as it runs."""

import inspect
import site
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from icubench.core import digests

_STARTED_NS = time.time_ns()
_LOADED_BEFORE = frozenset(sys.modules)


def loaded_modules() -> dict[str, str]:
    """The files that are neither ours nor an installed library's, each with its digest."""
    installed = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    prefixes = tuple(str(Path(folder)) + "/" for folder in installed)
    found = {}
    for name, module in list(sys.modules.items()):
        # Not getattr, which would wake every lazy module.
        file = inspect.getattr_static(module, "__file__", None)
        if name in _LOADED_BEFORE or name.partition(".")[0] == "icubench" or not isinstance(file, str):
            continue
        if not file.endswith(".py") or file.startswith(prefixes) or not (path := Path(file).absolute()).is_file():
            continue
        is_new = path.stat().st_mtime_ns >= _STARTED_NS
        is_here = path.is_relative_to(Path.cwd())
        if is_new and not is_here and path.is_relative_to(tempfile.gettempdir()):
            continue  # generated, as torch does on import
        digest = digests.of_code_with_imports(path)[0]
        name = str(path.relative_to(Path.cwd()) if is_here else path)
        found[name] = f"edited while the job ran, to {digest}" if is_new else digest
    return found
