"""Fetching open data from PhysioNet: checked, and carrying on where an interrupted download stopped."""

import hashlib
import http.client
import logging
import re
import shutil
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from icubench.config.sources import Download
from icubench.core.errors import InputError
from icubench.core.files import atomic
from icubench.core.kinds import resolve
from icubench.sources.layout import load_layout, require_tables

log = logging.getLogger(__name__)
_ATTEMPTS = 3
_TIMEOUT = 30
_CHUNK = 1 << 20
_MAX_BYTES = 500 * _CHUNK  # the largest table of a demo has under 100 MB


def _copy(url: str, out: BinaryIO) -> None:
    with urllib.request.urlopen(url, timeout=_TIMEOUT) as response:
        expected = int(response.headers.get("Content-Length") or 0)
        while chunk := response.read(_CHUNK):
            out.write(chunk)
            if max(expected, out.tell()) > _MAX_BYTES:
                raise InputError(f"{url} is over {_MAX_BYTES // _CHUNK} MB, too large for a demo. Check 'mirror'.")
            if out.tell() % (5 * _CHUNK) == 0:
                log.info("  %d of %d MB", out.tell() // _CHUNK, expected // _CHUNK)
        if out.tell() < expected:
            raise http.client.HTTPException("the connection closed before the file's end")


def checksum_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def fetch(url: str, path: Path, checksum: str | None = None, check: Callable[[Path], object] = Path.stat) -> None:
    """A file that is there already with this checksum is kept. None is ever left in part under its name."""
    if checksum and path.exists() and checksum_of(path) == checksum:
        return
    for _ in range(_ATTEMPTS):
        try:
            with atomic(path) as partial:
                with partial.open("wb") as out:
                    _copy(url, out)
                try:
                    check(partial)
                except InputError:
                    raise OSError("it is cut off, or of another kind") from None
        except (OSError, http.client.HTTPException) as error:
            cause = str(error)
            continue
        if checksum in (None, checksum_of(path)):
            return
        cause = "its checksum differs from the published one"
    raise InputError(
        f"{url} could not be downloaded: {cause}. Try again, or fetch the demo yourself and replace "
        "'demo: true' with 'path: FOLDER, access: open'."
    )


def _demo(source: str, mirror: str | None, gathered: Path) -> None:
    layout = load_layout(source)
    base = str(mirror or layout.demo).rstrip("/")
    wanted = re.compile(rf"((hosp|icu)/)?({'|'.join(layout.tables)})\.csv(\.gz)?|LICENSE\.txt", re.IGNORECASE)
    fetch(f"{base}/SHA256SUMS.txt", gathered / "SHA256SUMS.txt")
    listed = re.findall(r"(?m)^([0-9a-f]{64}) +\*?(\S+)", (gathered / "SHA256SUMS.txt").read_text(errors="replace"))
    files = [(checksum, name) for checksum, name in listed if wanted.fullmatch(name)]
    for number, (checksum, name) in enumerate(files, 1):
        log.info("%s demo: %s (%d of %d)", layout.title, name, number, len(files))
        fetch(f"{base}/{name}", gathered / name, checksum)
    require_tables(gathered, source)


def download(
    source: str, mirror: str | None, folder: Path, demo: Download | None = None, sets: Sequence[str] = ()
) -> None:
    """`demo` is that of a source which has a file."""
    # Files are gathered beside the target, so that an interrupted download carries on where it stopped.
    gathered = folder.with_name(f".{folder.name}.download")
    if demo:
        resolve(demo.kind)((mirror or demo.url).rstrip("/"), gathered, sets)
    else:
        _demo(source, mirror, gathered)
    with atomic(folder) as partial:
        shutil.move(gathered, partial)
