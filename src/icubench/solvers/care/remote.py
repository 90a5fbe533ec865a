"""The only way to CARE's remote model. It has no access to a case, and no parameter that could carry a value."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from icubench.config.llm_methods import COMPARISONS, STATES, Rubric
from icubench.core.variables import DOS_FEATURES, DOS_NUMBERS
from icubench.llm.messages import InvalidAnswer
from icubench.llm.parsing import NUMBER, TEXT, list_of, one_of, record
from icubench.solvers.solving import Speaker
from icubench.solvers.templates import Templates

ADVICE = record(reasoning=TEXT, candidates=list_of(one_of(STATES), len(STATES)), guidance=TEXT)
_CONDITION = record(feature=one_of(DOS_NUMBERS), op=one_of(list(COMPARISONS)), value=NUMBER)
_STATE = record(description=TEXT, needs=list_of(one_of(DOS_FEATURES), 6), when=list_of(list_of(_CONDITION, 4), 4))
DRAFT = record(**dict.fromkeys(STATES, _STATE))


@dataclass(frozen=True)
class AbstractView:
    """All that the remote model learns about a sample."""

    category: str | None
    features: frozenset[str]

    def __post_init__(self) -> None:
        if self.category not in (*STATES, None) or not self.features <= set(DOS_FEATURES):
            raise ValueError("the remote model may be told only a rubric state and the names of known features")


class Advisor:
    def __init__(self, speaker: Speaker, templates: Templates, rubric: Rubric) -> None:
        self._speaker = speaker
        self._templates = templates
        self._rubric = rubric

    async def draft_rubric(self) -> Rubric:
        """A rubric from the task's description alone. It is validated as data; later advice refers to it."""
        prompt = self._templates.render("care/remote_draft", states=STATES, numeric=DOS_NUMBERS)
        draft = await self._speaker.ask("rubric", self._templates.render("care/remote_system"), prompt, DRAFT)
        states = {name: {**state, "when": [rule for rule in state["when"] if rule]} for name, state in draft.items()}
        try:
            self._rubric = Rubric.model_validate({"states": states})
        except ValidationError:
            raise InvalidAnswer("bad_rubric") from None
        return self._rubric

    async def advise(self, view: AbstractView) -> dict[str, Any]:
        # The prompt is built from our own constants in our own order, so not even the order of a request leaves.
        prompt = self._templates.render(
            "care/remote_advice",
            category=next((name for name in STATES if name == view.category), None),
            features=[name for name in DOS_FEATURES if name in view.features],
            states={name: self._rubric.states[name].description for name in STATES},
        )
        return await self._speaker.ask("advice", self._templates.render("care/remote_system"), prompt, ADVICE)
