"""Some servers, Ollama among them, cut a long prompt and answer the rest. Only their count of tokens shows it."""

import re

from icubench.llm.messages import Reply, Request

MAX_CHARS_PER_TOKEN = 7  # prose has under 5, and a table of numbers under 3
SMALL_COUNT = 1024  # a count below this may merely leave out a prefix that the server had cached
_CONTEXTS = [2**power for power in range(8, 21)]
# Words, groups of digits and signs that stand alone: each takes a token at the least.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+(?![^\W\d_])")


def was_cut(request: Request, reply: Reply) -> bool:
    tokens = reply.tokens_in or 0
    text = request.text
    context = next((size for size in _CONTEXTS if abs(tokens - size) <= 4), 0)
    if context > SMALL_COUNT and tokens < len(_PIECE.findall(text)):
        return True
    return bool(context or tokens >= SMALL_COUNT) and len(text) > MAX_CHARS_PER_TOKEN * tokens
