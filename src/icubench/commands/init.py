"""`icubench init`: a working directory that can be handed to a reviewer."""

import json
import shutil
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from icubench import bundled

SNAKEFILE = """from icubench.bundled import ROOT


include: ROOT / "Snakefile"


# Snakemake takes no default target from an included file.
rule default:
    default_target: True
    input:
        rules.all.input,
"""
IGNORED = """# These hold patient data, or can be made again. The last run's settings and versions are kept.
/results/*
!/results/config.yaml
!/results/versions.txt
/cache/
/study/
/downloads/
/.venv/
.snakemake/
"""
README = """# {name}

This study is built with icubench {version}. To repeat it, with Python {python}:

```sh
python -m venv .venv && . .venv/bin/activate
pip install -r requirements.txt
export ICU_DATA=/the/folder/with/your/data
snakemake --cores 2 results/leaderboard.csv
```

`config/config.yaml` names the datasets, tasks and models. Its paths may use environment variables, as in
`path: $ICU_DATA/mimiciv`, so that nobody has to edit it. `requirements.txt` pins every package.

The scores are in `results/leaderboard.csv`, and the site is `results/report/index.html`. Only the site is meant to be
shared, since the other results hold patients' rows or exact counts.
"""
WITH_OWN_DATA = "  # - {name: mimic, source: mimic_iv, path: $ICU_DATA/mimiciv}\n"


def _own_requirement() -> str:
    """From where this copy was installed, unless that is a folder of this machine."""
    installed = metadata.distribution("icubench")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"icubench @ git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return f"icubench=={installed.version}  # if no index has it, install its wheel or its git URL first"


def requirements() -> str:
    """icubench and all that it needs, as installed. Whatever else is installed here may not fit beside them."""
    pending = [Requirement("icubench")]
    seen = set()
    pinned = set()
    while pending:
        needed = pending.pop()
        installed = metadata.distribution(needed.name)
        if (key := (installed.name, frozenset(needed.extras))) in seen:
            continue
        seen.add(key)
        if installed.name != "icubench":
            pinned.add(f"{installed.name}=={installed.version}".lower())
        for each in map(Requirement, installed.requires or []):
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *needed.extras)):
                pending.append(each)
    return "\n".join([_own_requirement(), *sorted(pinned), ""])


def init(folder: Path) -> None:
    """Nothing is overwritten."""
    profiles = bundled.ROOT / "workflow" / "profiles"
    python = ".".join(map(str, sys.version_info[:2]))
    config = (bundled.CONFIG / "config.yaml").read_text()
    files = {
        "README.md": README.format(name=folder.resolve().name, version=metadata.version("icubench"), python=python),
        "requirements.txt": requirements(),
        "Snakefile": SNAKEFILE,
        ".gitignore": IGNORED,
        "config/config.yaml": config.replace("tasks:", WITH_OWN_DATA + "tasks:", 1),
        **{f"profiles/{path.relative_to(profiles)}": path.read_text() for path in sorted(profiles.glob("*/*.yaml"))},
        **{f"config/{name}.yaml": (bundled.CONFIG / f"{name}.yaml").read_text() for name in ("demo", "pulse", "care")},
    }
    for name, text in files.items():
        path = folder / name
        print(f"{'kept ' if path.exists() else 'wrote'} {path}")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    if not (folder / "config" / "examples").exists():
        shutil.copytree(bundled.CONFIG / "examples", folder / "config" / "examples")
    (folder / "config" / "models").mkdir(exist_ok=True)
    print(f"Next, in {folder}: snakemake --cores 2 results/leaderboard.csv")
