"""A pack's model card, for people to read. pack.json has the same for programs."""

from typing import Any

from icubench.config.packs import Manifest
from icubench.config.traits import IN_WORDS
from icubench.core.descriptions import ModelAbout
from icubench.core.schemas import HORIZON
from icubench.report.blocks import METRIC_NAMES, number, share


def _table(heading: list[str], rows: list[list[str]]) -> list[str]:
    lines = [heading, ["---"] * len(heading), *rows]
    return [*(f"| {' | '.join(line)} |" for line in lines), ""] if rows else ["None are known.", ""]


def _scores(scores: list[dict[str, Any]]) -> list[list[str]]:
    rows = []
    for score in scores:
        where = score["dataset"] + (f" at {score[HORIZON]} h" if score.get(HORIZON) else "")
        for name in (name for name in METRIC_NAMES if name in score):
            ends = " to ".join(number(score[name][end]) for end in ("low", "high") if end in score[name])
            rows.append([where, METRIC_NAMES[name], number(score[name]["value"]), ends])
    return rows


def card_text(manifest: Manifest, about: ModelAbout) -> str:
    card = manifest.card
    first, last = manifest.hours
    facts = [
        f"It is a model of kind {about['kind']}, and predicts {IN_WORDS[manifest.type]}: {manifest.task_name}.",
        f"It was trained on {', '.join(manifest.trained_on)}, at the hours {first} to {last} of a stay.",
        *(f"It was then {update}." for update in card.updates),
    ]
    if "threshold" in about:
        facts.append(f"It raises an alarm from a risk of {about['threshold']:.3g}.")
    if manifest.restricted:
        facts.append("It has learnt from restricted data, whose terms apply to it.")
    inputs = [
        [name, share(card.reliance.get(name)), share(each.measured), number(each.mean, 2), number(each.sd, 2)]
        for name, each in sorted(card.inputs.items(), key=lambda pair: -card.reliance.get(pair[0], 0))
    ]
    return "\n".join(
        [
            *(f"# {manifest.model} for {manifest.task_name}", "", manifest.notice, "", " ".join(facts), ""),
            "## The training cohort\n",
            *_table(["", "Count"], [[name.replace("_", " "), count] for name, count in card.cohort.items()]),
            "## Scores on held-out patients\n",
            *_table(["Dataset", "Metric", "Value", "95% interval"], _scores(card.scores)),
            "## Inputs\n",
            *_table(["Variable", "Reliance", "Patients measured", "Mean", "SD"], inputs),
        ]
    )
