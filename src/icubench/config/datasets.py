"""One entry of the config's `datasets` list."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from icubench import bundled
from icubench.config.protocols import MOST_HOURS
from icubench.config.reading import Name, Place, Settings, named_files
from icubench.config.sources import BUILT_IN, MAPPED, known_source, load_source


class Synthetic(Settings):
    stays: int = Field(default=400, ge=10, le=50_000)
    seed: int = Field(default=0, ge=0)


def _found(given: str) -> Path:
    """Relative to the working directory; the shipped examples are found from anywhere."""
    path = Path(given).expanduser()
    if not path.exists() and path.parts[:2] == ("config", "examples"):
        return bundled.ROOT / path
    return path


class DatasetSpec(Settings):
    name: Name
    source: Annotated[str, AfterValidator(known_source)]
    path: Place | None = None
    synthetic: Synthetic | None = None
    demo: bool = False  # download PhysioNet's open demo
    mirror: str | None = Field(default=None, pattern=r"^https?://")  # of the demo's folder
    sets: Annotated[list[Name], Field(min_length=1)] | None = None  # of a source that has some; by default all
    cohort: Name | None = None  # source yaib: the folder inside each task folder
    mapping: Place | None = None  # a path, or a name in config/mappings/; by default mapping.yaml in `path`
    protocol: Name = "prospective"
    max_hours: int | None = Field(default=None, ge=1, le=MOST_HOURS)  # in place of the protocol's
    access: Literal["restricted", "open", "synthetic"] = "restricted"
    shards: int | None = Field(default=None, ge=1, le=1000)  # by default, from the size of the files

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        implied = {"protocol": "yaib"} if content.get("source") == "yaib" else {}
        if content.get("synthetic") is not None:
            implied["access"] = "synthetic"
        elif content.get("demo") is True:
            implied["access"] = "open"
        return implied | content

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        own = None if self.source in BUILT_IN else load_source(self.source)
        sets = own.sets if own else []
        faults = {
            f"the source {self.source} has {f'the sets {sets}' if sets else 'no sets'}. Correct 'sets'.": (
                not set(self.sets or ()) <= set(sets)
            ),
            "give exactly one of 'path', 'synthetic' and 'demo: true'.": (
                bool(self.path) + (self.synthetic is not None) + self.demo != 1
            ),
            "'synthetic' needs the source mimic_iv, eicu or hirid.": (
                self.synthetic is not None and self.source not in ("mimic_iv", "eicu", "hirid")
            ),
            "only mimic_iv, mimic_iii, eicu and the challenges have a demo. Give a 'path'.": (
                self.demo and self.source not in ("mimic_iv", "mimic_iii", "eicu") and not (own and own.demo)
            ),
            "'mirror' needs 'demo: true'.": self.mirror is not None and not self.demo,
            "the source yaib, and no other, needs 'cohort': the folder inside each task folder, such as eicu_demo.": (
                (self.source == "yaib") != (self.cohort is not None)
            ),
            "the source yaib brings its own labels, so its protocol is always yaib. Remove 'protocol'.": (
                self.source == "yaib" and self.protocol != "yaib"
            ),
            "'mapping' applies only to the sources table, meds, omop and clif. Remove it.": (
                self.mapping is not None and self.source not in MAPPED
            ),
        }
        for message, found in faults.items():
            if found:
                raise ValueError(f"dataset {self.name}: {message}")
        return self

    @property
    def folder(self) -> Path:
        """Where the raw files are, or will be once generated or downloaded."""
        if self.path:
            return _found(self.path)
        return Path("results/downloads" if self.demo else "results/synthetic") / self.name

    @property
    def mapping_file(self) -> Path:
        if not self.mapping:
            return self.folder / "mapping.yaml"
        return named_files("mappings").get(self.mapping) or _found(self.mapping)
