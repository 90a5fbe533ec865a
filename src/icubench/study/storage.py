"""A study on disk: study/NAME/study.json, fixed when it is drawn, and ratings/*.jsonl, which only grow.

Both are user data. They are no rule's output, and they hold their cases, so results/ can be deleted.
"""

import json
import logging
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from icubench.config.reading import Settings, validate
from icubench.errors import InputError
from icubench.features.case import Case
from icubench.files import write_json
from icubench.llm.journal import journal_files, private_folder

FORMAT_VERSION = 1
MAX_COMMENT_CHARS = 2000
# PULSE 3.6's three items: the question, and the meaning of 1 and of 5.
ITEMS = {
    "efficiency": ("How much effort does it take to see what drives this risk?", "great effort", "little effort"),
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


class Rater(Settings):
    token: Annotated[str, Field(min_length=16)]
    order: list[tuple[int, Condition]]  # a case's index, and how it is shown


class Study(Settings):
    format_version: int = FORMAT_VERSION
    id: str
    design: dict[str, Any]
    outcome: str
    cases: list[StudyCase]
    raters: dict[str, Rater]


class Rating(Settings):
    format_version: int = FORMAT_VERSION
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


def _check_version(content: Any, path: Path) -> None:
    if isinstance(content, dict) and content.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} has study format {content.get('format_version')}. Upgrade icubench to read it.")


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
    _check_version(content, path)
    return validate(Study, content, path)


def load_ratings(folder: Path, study: Study) -> dict[tuple[str, int], Rating]:
    """Ratings by (rater, position). A last line that a kill cut short was never confirmed, and is skipped."""
    ratings: dict[tuple[str, int], Rating] = {}
    for path in journal_files(folder / "ratings"):
        for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
            try:
                content = json.loads(line)
                _check_version(content, path)
                rating = Rating.model_validate(content)
            except (ValueError, RecursionError):
                if line.endswith(b"\n") and line.strip():
                    raise InputError(
                        f"{path}, line {number} is not a rating. Restore the file, or delete the line."
                    ) from None
                continue
            if rating.study != study.id:
                raise InputError(f"{path}, line {number} belongs to another study. Move the file out of this one.")
            ratings.setdefault((rating.rater, rating.position), rating)
    return ratings
