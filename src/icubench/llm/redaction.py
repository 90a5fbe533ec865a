"""A server's error text, made fit for a log: people paste logs into bug reports."""

import os
import re

from icubench.llm.messages import Request

MAX_CHARS = 500
QUOTED_WORDS = 4  # so many of the prompt's words in a row are a quotation
_WORD = re.compile(r"\\+(?:u[0-9a-f]{4}|.)|([A-Za-z0-9]+)")  # quoting adds escapes, which are no words


def _words(text: str) -> list[re.Match[str]]:
    return [match for match in _WORD.finditer(text) if match[1]]


def _runs(words: list[re.Match[str]]) -> list[tuple[str, ...]]:
    return [tuple(word[1] for word in words[at : at + QUOTED_WORDS]) for at in range(len(words) - QUOTED_WORDS + 1)]


def redact(text: str, request: Request, key: str | None) -> str:
    """One line without secrets, which ends where it begins to quote the request."""
    secrets = [value for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", name)]
    for secret in [key or "", *secrets]:
        if len(secret) >= 6:
            text = text.replace(secret, "[hidden]")
    text = " ".join(text[: 10 * MAX_CHARS].split())
    sent = {run for message in request.messages for run in _runs(_words(message["content"]))}
    words = _words(text)
    for word, run in zip(words, _runs(words), strict=False):
        if run in sent and word.start() < MAX_CHARS:
            return f"{text[: word.start()]}[the prompt]"
    return text[:MAX_CHARS]
