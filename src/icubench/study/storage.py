"""A study on disk: study/NAME/study.json, fixed when it is drawn, and ratings/*.jsonl, which only grow.

Both are user data. They are no rule's output, and they hold their cases, so results/ can be deleted.
"""

import json
import logging
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from icubench.config.reading import Settings, validate
from icubench.core.errors import InputError
from icubench.core.files import write_json
from icubench.inputs.case import Case
from icubench.llm import locks
from icubench.llm.journal import journal_files, private_folder

STUDY_FORMAT_VERSION = 3
RATING_FORMAT_VERSION = 1
MAX_COMMENT_CHARS = 2000
# PULSE 3.6's three items: the question, and the meaning of 1 and of 5.
ITEMS = {
    "efficiency": ("How easily can you see what drives this risk?", "with great effort", "with ease"),
    "confidence": ("How sure are you that the score reflects this patient's state?", "not sure", "very sure"),
    "actionability": ("Is this enough to assess the patient's outlook now?", "not enough", "enough"),
}
log = logging.getLogger(__name__)

Condition = Literal["A", "B"]
Likert = Annotated[int, Field(ge=1, le=5)]


class StudyCase(Settings):
    record: Case
    score: float
    explanation: str
    shown: list[str] | None = None  # the variables in the LLM's prompts. Versions 1 and 2 do not say


class Rater(Settings):
    token: Annotated[str, Field(min_length=16)]
    order: list[tuple[int, Condition]]  # a case's index, and how it is shown


class Study(Settings):
    format_version: int = STUDY_FORMAT_VERSION
    id: str
    design: dict[str, Any]
    outcome: str
    corrected: bool = False  # whether records are shown as the corrected prompts show them
    cases: list[StudyCase]
    raters: dict[str, Rater]


class Rating(Settings):
    format_version: int = RATING_FORMAT_VERSION
    study: str
    rater: str
    position: int
    case: int
    condition: Condition
    efficiency: Likert
    confidence: Likert
    actionability: Likert
    unfaithful: bool | None = None
    comment: Annotated[str, Field(max_length=2 * MAX_COMMENT_CHARS)] = ""  # a browser sends a line break as two
    time: str

    def says_the_same(self, other: "Rating") -> bool:
        return self.model_dump(exclude={"time"}) == other.model_dump(exclude={"time"})


def _check_version(content: Any, path: Path, newest: int) -> None:
    if isinstance(content, dict) and content.get("format_version") not in range(1, newest + 1):
        raise InputError(f"{path} has study format {content.get('format_version')}. Upgrade icubench to read it.")


def lock_study(folder: Path) -> int:
    """A descriptor that keeps other processes from drawing or serving this study until it is closed."""
    if (descriptor := locks.try_to_acquire(folder / "lock", str(folder), "Check its owner.")) is None:
        raise InputError(f"{folder} is already being served. Use that server's links, or stop it first.")
    return descriptor


def save_study(folder: Path, study: Study) -> None:
    write_json(private_folder(folder) / "study.json", study.model_dump())


def load_study(folder: Path) -> Study:
    path = folder / "study.json"
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Restore it, or start a study with `icubench study`."
        ) from None
    _check_version(content, path, STUDY_FORMAT_VERSION)
    return validate(Study, content, path)


def load_ratings(folder: Path, study: Study) -> dict[tuple[str, int], Rating]:
    """Ratings by (rater, position). A last line that a kill cut short was never confirmed, and is skipped."""
    ratings: dict[tuple[str, int], Rating] = {}
    for path in journal_files(folder / "ratings"):
        for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
            try:
                content = json.loads(line)
                _check_version(content, path, RATING_FORMAT_VERSION)
                rating = Rating.model_validate(content)
            except (ValueError, RecursionError):
                if line.endswith(b"\n") and line.strip():
                    raise InputError(
                        f"{path}, line {number} is not a rating. Restore the file, or delete the line."
                    ) from None
                continue
            if rating.study != study.id:
                raise InputError(f"{path}, line {number} belongs to another study. Move the file out of this one.")
            if not ratings.setdefault((rating.rater, rating.position), rating).says_the_same(rating):
                log.warning(
                    "%s, line %d is left out: %s had already rated case %d of their session, and that rating counts.",
                    *(path, number, rating.rater, rating.position + 1),
                )
    return ratings
