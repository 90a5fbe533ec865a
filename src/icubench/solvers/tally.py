"""What a job could not use, counted over all of its entries and said once at its end."""

import logging
from collections import Counter, defaultdict

from icubench.llm import served
from icubench.llm.client import Client
from icubench.llm.messages import SERVER_ERROR
from icubench.solvers.work import Outcome

log = logging.getLogger(__name__)
_ASK_AGAIN = "Raising 'ask_again' in the model file asks only for these again."
_REMEDIES = {
    SERVER_ERROR: "The next run asks only for these again.",
    "prompt_too_long": "The prompt was refused, or cut by the server. Raise 'context_tokens', lower 'max_tokens' or "
    "use a shorter method. Or raise the server's own context (Ollama: OLLAMA_CONTEXT_LENGTH) and add "
    "'--forcerun llm_{name}'.",
    "truncated": "Raise 'params.max_tokens'.",
    "no_logprobs": "This model gives no log-probabilities: remove 'likelihood' from its 'methods'.",
    "no_examples": "The training split lacks cases of one class, or has too few patients. Lower 'examples'.",
    "no_fitted_model": "The hybrid's XGBoost could not be fitted.",
    "no_confidence": "Neither XGBoost nor the model had any confidence.",
}


class Tally:
    def __init__(self, name: str, clients: dict[str, Client]) -> None:
        self.name = name
        self.clients = clients
        self.statuses: Counter[str] = Counter()
        self.lost_steps: Counter[str] = Counter()  # of samples that are valid all the same
        self.passed_over = 0
        self.answered_by: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, outcome: Outcome) -> None:
        self.statuses[outcome.status] += 1
        for call in outcome.calls:
            self.answered_by[call.model] |= {reply.model for reply in call.replies if reply.model}
            self.passed_over += call.passed_over
            if outcome.status == "ok" and call.status != "ok" and not call.asked_again:
                self.lost_steps[call.status] += 1

    def warn(self) -> None:
        name = self.name
        total = self.statuses.total()
        for status, count in self.statuses.most_common():
            if status != "ok":
                remedy = _REMEDIES.get(status, _ASK_AGAIN).format(name=name)
                log.warning("%s: %d of %d samples are invalid as %s. %s", name, count, total, status, remedy)
        if self.lost_steps:
            steps = ", ".join(f"{count} {status}" for status, count in self.lost_steps.most_common())
            log.warning("%s: valid samples went on without some of their steps: %s. %s", name, steps, _ASK_AGAIN)
        if self.passed_over:
            log.warning("%s: %d tests or facts that it asked for were not on offer.", name, self.passed_over)
        for model, client in self.clients.items():
            names = sorted(self.answered_by[model])
            if len(names) > 1 or any(served.is_another(client.spec, each) for each in names):
                log.warning(
                    "%s: %s was asked for, and %s answered. The leaderboard's 'answered_by' says so. To ask again, "
                    "name an exact version in 'model', or change 'revision'.",
                    *(model, served.public(client.spec.weights), " and ".join(map(served.public, names))),
                )
            if client.last_fault:
                log.warning("%s: the server's last fault: %s", model, client.last_fault)
            if client.overrun_tokens:
                log.warning(
                    "%s: a reply was billed for %d tokens, beyond 'max_tokens'. A budget can be passed by what the "
                    "calls in flight overrun.",
                    *(model, client.overrun_tokens),
                )
