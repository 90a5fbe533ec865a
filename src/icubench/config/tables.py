"""`tables`: files of the user's that a task's or a variable's SQL may read."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from icubench.config.reading import Place, Settings
from icubench.core import record_views

DATASET = "{dataset}"  # in a path, stands for each dataset's name


class Dialect(Settings):
    """How files write things. A table's own keys come before the mapping's."""

    dates: Literal["day_first", "month_first"] | None = None
    time_format: Annotated[list[str], BeforeValidator(lambda one: one if isinstance(one, list) else [one])] = []
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    timezone: str | None = None  # of times without an offset, so that a clock change does not stretch an hour

    @model_validator(mode="after")
    def _exists(self) -> Self:
        try:
            ZoneInfo(self.timezone) if self.timezone else None
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError, OSError) as error:
            raise ValueError(f"{error}. Use names such as 'timezone: Europe/Zurich' and 'encoding: cp1252'.") from None
        return self


class OwnTable(Dialect):
    file: Place = Field(min_length=1)
    sheet: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_path_alone(cls, content: Any) -> Any:
        return {"file": content} if isinstance(content, str) else content

    @property
    def path(self) -> Path:
        return Path(self.file).expanduser()


def _are_new_names(tables: dict[str, OwnTable]) -> dict[str, OwnTable]:
    for name in tables:
        if name in record_views.NAMES or not (name.isascii() and name.isidentifier() and name.islower()):
            raise ValueError(f"it cannot hold the name '{name}'. Use a new one, in small letters and '_'.")
        if name.startswith("_"):
            raise ValueError(f"it cannot hold the name '{name}'. Begin it with a letter.")
    return tables


OwnTables = Annotated[dict[str, OwnTable], AfterValidator(_are_new_names)]  # by their names in the SQL


def of_dataset(tables: OwnTables, dataset: str) -> OwnTables:
    return {
        name: each.model_copy(update={"file": each.file.replace(DATASET, dataset)}) for name, each in tables.items()
    }
