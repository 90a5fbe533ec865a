"""Where the workflow and its config files are: inside the wheel, or at the root of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parents[1]
CONFIG = ROOT / "config"
SCRIPTS = ROOT / "workflow" / "scripts"
