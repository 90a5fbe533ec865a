"""`icubench list` and `icubench copy`: the files that a config can name, and a start for one's own."""

import re
import shutil
from pathlib import Path

from icubench import bundled
from icubench.config.reading import NAME_PATTERN
from icubench.core.errors import InputError, nearest

FOLDERS = ("tasks", "splits", "variables", "models", "methods", "prompts", "protocols", "sources", "mappings")
_SUFFIXES = (".yaml", ".yml", ".j2")
_LOCAL = Path("config")


def _files(root: Path) -> dict[str, Path]:
    """By folder and name, as in tasks/aki."""
    paths = (path for folder in FOLDERS for path in sorted((root / folder).rglob("*")) if path.suffix in _SUFFIXES)
    return {path.relative_to(root).with_suffix("").as_posix(): path for path in paths}


def _summary(path: Path) -> str:
    """A variable's label, or else the file's opening comment, or else its kind."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    patterns = [r"^label: *(.+)"] if path.parent.name == "variables" else []
    patterns += (r"\A(?:#|\{#-?) *([^\n#]+)", r"^(?:model|extends): *(.+)", r"^kind: *(.+)")
    found = next(filter(None, (re.search(pattern, text, re.MULTILINE) for pattern in patterns)), None)
    return re.sub(r"[^\w .,:;'()/%+\-]", "", found[1].split(". ")[0]).strip(" -")[:90] if found else ""


def listing(folder: str | None) -> str:
    ours = _files(bundled.CONFIG)
    own = _files(_LOCAL)
    rows = [
        (name, "bundled" if name in ours and path.samefile(ours[name]) else "yours", _summary(path))
        for each in ([folder] if folder else FOLDERS)
        for name, path in sorted((ours | own).items())
        if name.startswith(f"{each}/")
    ]
    width = max((len(name) for name, _, _ in rows), default=0)
    return "\n".join(f"{name:{width}}  {origin:7}  {summary}".rstrip() for name, origin, summary in rows)


def copy(name: str, new_name: str | None) -> list[Path]:
    """Every bundled file of that name, such as a method with its template. Nothing is overwritten."""
    ours = _files(bundled.CONFIG)
    name = re.sub(r"^config/|\.(ya?ml|j2)$", "", name)
    found = [path for full, path in ours.items() if name in (full, full.partition("/")[2])]
    if not found:
        hint = nearest(name.rpartition("/")[2], (full.partition("/")[2] for full in ours))
        raise InputError(f"No bundled file is named '{name}'. {hint if '?' in hint else '`icubench list` names them.'}")
    if new_name is not None and not re.fullmatch(NAME_PATTERN, new_name):
        raise InputError(f"The new name cannot be '{new_name}'. Use letters, digits, '_', '-' and '.'.")
    targets = [_LOCAL / path.with_stem(new_name or path.stem).relative_to(bundled.CONFIG) for path in found]
    for target in targets:
        if target.exists():
            raise InputError(
                f"{target} exists. Give a new name after the old one: icubench copy {name} my_{target.stem}"
            )
    for path, target in zip(found, targets, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    return targets
