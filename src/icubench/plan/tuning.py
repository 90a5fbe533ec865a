"""A model file of kind `lora`: the weights and the prompt that its `params` name, checked before any job runs."""

from pathlib import Path
from typing import Any

from icubench.config import llm_catalog
from icubench.config.llm import LlmSpec
from icubench.config.models import ModelSpec
from icubench.config.reading import find_file, validate
from icubench.config.tuning import Lookup, LoraParams
from icubench.config.variables import choose
from icubench.core.errors import InputError, nearest
from icubench.plan import named_files, prompts
from icubench.plan.cohorts import CohortPlan
from icubench.plan.entry import POOL
from icubench.solvers.wording import task_wording

_OF_THE_WEIGHTS = {"kind", "model", "revision", "dtype", "context_tokens", "system_role"}


class Tuning:
    def __init__(self, plan: CohortPlan, name: str, model: ModelSpec) -> None:
        self._plan = plan
        where = f"config/models/{name}.yaml"
        self.params = validate(LoraParams, model.params, f"{where}, 'params'")
        tunable = set(LoraParams.model_fields) - {"llm", "method"}
        for key in model.search:
            if key not in tunable:
                raise InputError(f"{where}: 'search.{key}' cannot be searched. {nearest(key, tunable)}")
        self.base = self._base(f"{where}, 'params.llm'")
        try:
            self._method = method = llm_catalog.load_method(self.params.method)
        except InputError as error:
            raise InputError(f"{where}, 'params.method': {error}") from None
        if method.solver != llm_catalog.LIKELIHOOD or method.examples or method.needs_model:
            raise InputError(
                f"{where}, 'params.method': {self.params.method} is no yes-or-no question about one patient alone. "
                "Name likelihood, likelihood_short or a method that extends one, without examples."
            )
        self.variables = choose(method.variables or self.base.variables, llm_catalog.origin_of(self.params.method))

    def _base(self, where: str) -> LlmSpec:
        name = self.params.llm
        find_file("models", name, where)
        base = prompts.llm_file(self._plan, name) if isinstance(self._plan.model(name), LlmSpec) else None
        if base is None or base.backend == "api" or base.quantization:
            raise InputError(
                f"{where}: {name} has no weights that the job can load and train. Name a file with "
                "'model: transformers/ORG/NAME', and no 'endpoint' or 'quantization'."
            )
        return base

    def why_not(self, task: str) -> str | None:
        if self._plan.config.skip_llms:
            return "'skip_llms' is set"
        return None if prompts.has_words(self._plan, task) else f"config/tasks/{task}.yaml has no 'question' to ask"

    def lookup(self, task: str, trained_on: str) -> dict[str, Any]:
        """The prompt keeps the words of the dataset that it was trained on, wherever it is then used."""
        plan = self._plan
        datasets = trained_on.split(POOL)
        name = self.params.method
        if not prompts.has_words(plan, task):
            raise InputError(f"config/tasks/{task}.yaml has no 'question', which a tuned LLM needs. Add one.")
        framing = prompts.framing(plan, datasets[0], task)
        return Lookup(
            base=LlmSpec(**self.base.model_dump(include=_OF_THE_WEIGHTS)),
            template=self._method.template or "likelihood",
            framing=framing,
            wording=task_wording(plan.tasks[task].kind, framing),
            encoding=llm_catalog.load_settings("encoding", name) if "encoding" in self._method.settings else None,
            restricted=[each for each in datasets if plan.datasets[each].access == "restricted"],
        ).model_dump(mode="json", exclude_defaults=True)

    @property
    def templates(self) -> list[Path]:
        return list(llm_catalog.templates_of(self._method, [], llm_catalog.origin_of(self.params.method)).values())

    @property
    def weights(self) -> list[Path]:
        """Their folder, if they lie in one."""
        return named_files.among(self.base.weights, f"config/models/{self.params.llm}.yaml")
