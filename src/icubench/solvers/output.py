"""The predictions and transcripts of one entry of an LLM job."""

import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from icubench.core.files import atomic
from icubench.core.schemas import HORIZON, NUMBER_PREDICTIONS, PREDICTIONS
from icubench.llm import sent, served, transcripts
from icubench.llm.client import Client
from icubench.llm.journal import make_private
from icubench.llm.messages import SERVER_ERROR
from icubench.predictions import never_falling, write_predictions
from icubench.solvers import checker
from icubench.solvers.work import Outcome, Work

log = logging.getLogger(__name__)


def total_if_known(amounts: list[Any]) -> Any:
    return None if None in amounts else sum(amounts)


def prediction_row(outcome: Outcome) -> dict[str, Any]:
    """Usage is that of the original calls, so it does not change when they come from the cache."""
    replies = [reply for call in outcome.calls for reply in call.replies]
    claims = checker.check(outcome.answer.explanation, outcome.question.chart) if outcome.answer.explanation else None
    if claims is not None:
        outcome.question.trace["claims"] = [asdict(claim) for claim in claims]
    return {
        **asdict(outcome.answer),
        "status": outcome.status,
        "calls": len(replies),
        "tokens_in": total_if_known([reply.tokens_in for reply in replies]),
        "tokens_out": total_if_known([reply.tokens_out for reply in replies]),
        "cost": total_if_known([cost for call in outcome.calls for cost in call.costs]),
        "seconds": sum(reply.seconds for reply in replies),
        "claims": None if claims is None else len(claims),
        "unsupported_claims": None if claims is None else sum(not claim.supported for claim in claims),
    }


class Output:
    """The two files of one entry, completed when its last sample arrives."""

    def __init__(self, work: Work, keys: pl.DataFrame, clients: dict[str, Client], files: ExitStack) -> None:
        self.work = work
        self.keys = keys
        self.clients = clients
        self.stem = work.entry.stem
        self._rows: dict[int, tuple[Any, ...]] = {}
        self._columns = {name: kind for name, kind in PREDICTIONS.items() if name != "hour"}
        if work.entry.cohort.type == "number":
            self._columns |= NUMBER_PREDICTIONS
        self._sent: dict[str, dict[str, Any]] = {}
        self._remote_questions: set[str] = set()
        self._answered_by: set[str] = set()
        # Both hold patient data: an explanation quotes values.
        self._predictions = Path(f"results/predictions/{self.stem}.parquet")
        for folder in ("results/transcripts", f"results/predictions/{self.stem.partition('/')[0]}"):
            make_private(Path(folder))
        self._files = files.enter_context(ExitStack())
        path = self._files.enter_context(atomic(Path(f"results/transcripts/{self.stem}.parquet")))
        self._transcripts = transcripts.TranscriptWriter(path, keys)
        self._files.callback(self._transcripts.close)
        make_private(path)
        self._finish_if_complete()

    def add(self, index: int, outcome: Outcome) -> None:
        row = prediction_row(outcome)
        self._rows[index] = tuple(row.get(name) for name in self._columns)
        for call in outcome.calls:
            if call.role not in self._sent:
                spec = self.clients[call.model].spec
                parameters = sent.parameters(spec, call.request)
                structured = parameters.pop("response_format", None) is not None
                identity = {**spec.identity, "model": f"{spec.provider}/{served.public(spec.weights)}"}
                self._sent[call.role] = {**identity, "sent": parameters, "structured_output": structured}
            self._answered_by |= {reply.model for reply in call.replies if reply.model}
            if call.role == "remote":
                self._remote_questions.add(call.request.key({}, 0))
        calls = [transcripts.describe(call) for call in outcome.calls]
        self._transcripts.add(index, {"calls": calls, "trace": outcome.question.trace})
        self._finish_if_complete()

    def _finish_if_complete(self) -> None:
        if len(self._rows) < len(self.keys):
            return
        rows = [self._rows.pop(index) for index in range(len(self.keys))]
        table = self.keys.hstack(pl.DataFrame(rows, schema=self._columns, orient="row"))
        if HORIZON in table.columns:
            table = never_falling(table)
        counts = Counter(table["status"])
        if 2 * counts[SERVER_ERROR] > len(table):
            client = next(client for client in self.clients.values() if client.last_fault)
            raise client.outage(f"most samples of {self.stem} got no answer; the last fault was: {client.last_fault}")
        self._files.close()
        write_predictions(self._predictions, table, self._about())
        make_private(self._predictions)
        statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "no test samples"
        remote = f"; {len(self._remote_questions)} distinct remote requests" if self._remote_questions else ""
        log.info("%s: %s%s", self.stem, statuses, remote)

    def _about(self) -> dict[str, Any]:
        entry = self.work.entry
        backends = {self.clients[name].spec.backend for names in entry.roles.values() for name in names}
        packages = ["transformers", "torch", "llguidance"] if "transformers" in backends else []
        packages += ["litellm"] if backends - {"transformers"} else []
        settings = {"roles": self._sent, **self.work.method.options}
        if "remote" in entry.roles:
            settings["distinct_remote_requests"] = len(self._remote_questions)
        versions = {name: version(name) for name in packages}
        answered_by = "; ".join(sorted({served.public(name) for name in self._answered_by})) or None
        return {
            "key": entry.key,
            "answered_by": answered_by,
            "settings": settings,
            "seed": self.work.seed,
            "packages": versions,
        }
