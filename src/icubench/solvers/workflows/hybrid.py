"""PULSE A.4.3: a fitted model's score, the LLM's own view, an investigation where they differ, and a synthesis."""

from icubench.config.llm_methods import Hybrid
from icubench.config.variables import HOURLY, VARIABLES
from icubench.core.variables import STATIC
from icubench.llm.messages import InvalidAnswer
from icubench.llm.parsing import BOOLEAN, TEXT, record
from icubench.solvers.solving import Answer, Opinion, Question, Roles, predict
from icubench.solvers.workflows.assessment import ASSESSMENT, FIELDS


def top_features(opinion: Opinion, count: int, global_features: bool) -> dict[str, float]:
    weights = opinion.importance if global_features else opinion.contributions
    known = {*VARIABLES, *STATIC}
    used = [name for name in dict.fromkeys((*HOURLY, *STATIC, *weights)) if weights.get(name) and name in known]
    return {name: weights[name] for name in sorted(used, key=lambda name: -abs(weights[name]))[:count]}


def dampen(probability: float, anchor: float, confidence: float, limits: dict[float, float]) -> float:
    limit = limits[max(level for level in limits if confidence >= level)]
    return min(max(probability, anchor - limit), anchor + limit)


async def solve(question: Question, roles: Roles, global_features: bool = False, weighted: bool = False) -> Answer:
    settings: Hybrid = question.settings["hybrid"]
    assert question.opinion is not None
    score = question.opinion.probability
    trace = question.trace
    confidence = round(abs(score - 0.5) * 2, 9)
    features = top_features(question.opinion, settings.features, global_features)
    trace |= {"score": score, "score_confidence": confidence, "features": features}
    system = question.render("hybrid/clinician")

    def render(step: str) -> str:
        return question.render(f"hybrid/{step}", global_features=global_features, **trace)

    trace |= await roles.local.ask("reading", system, render("reading"), record(reading=TEXT))
    view = await roles.local.ask("assessment", system, render("assessment"), record(**FIELDS, agrees=BOOLEAN))
    trace |= {"assessment": view, "investigation": None}
    estimate = view["probability"] / 100

    difference = round(abs(estimate - score), 9)
    if confidence < settings.investigate_below_confidence or difference > settings.investigate_above_difference:
        relevant = settings.investigate.get(question.kind, settings.investigate["mortality"])  # type: ignore[call-overload]
        trace["further"] = [name for name in relevant if name not in features]
        view = trace["investigation"] = await roles.local.ask(
            "investigation", system, render("investigation"), ASSESSMENT
        )
        estimate = dampen(view["probability"] / 100, score, confidence, settings.max_deviation)

    weight = view["confidence"] / 100
    mean = (score * confidence + estimate * weight) / (confidence + weight) if confidence + weight else None
    trace |= {"estimate": estimate, "estimate_confidence": weight, "weighted_mean": mean}
    if not weighted:
        prompt = render("final")
        trace["shown"] = sorted({*question.chart.shown, *question.chart.shown_as_words})
        return await predict(question, roles.local, prompt)
    if mean is None:
        raise InvalidAnswer("no_confidence")
    return Answer(mean, int(mean > 0.5), view["reasoning"])
