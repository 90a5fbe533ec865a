"""The jobs that take in a model from elsewhere, and that adapt it."""

from icubench.config.external import FormulaSpec
from icubench.config.reading import Settings
from icubench.specs.cohort import CohortSpec
from icubench.specs.models import Recipe


class ReceiveSpec(Settings):
    name: str
    cohort: CohortSpec
    formula: FormulaSpec | None = None  # otherwise a pack or a folder, whose place is in no key
    run_its_code: bool = False
    accept_missing: bool | list[str] = False
    model_id: str
    task_id: str  # of the site's own task and protocol
    notes: list[str] = []
    seed: int


class AdaptSpec(Settings):
    cohort: CohortSpec
    recipe: Recipe
