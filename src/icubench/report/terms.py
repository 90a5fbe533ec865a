"""The site's glossary."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from icubench.config.reading import read_yaml
from icubench.report.blocks import Card, Figure, Section, Table

TERMS = Path(__file__).parent / "assets" / "terms.yaml"


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    terms = sorted(read_yaml(TERMS).items(), key=lambda each: each[0].lower())
    return [(term, meaning, re.compile(rf"\b{re.escape(term)}s?\b", re.IGNORECASE)) for term, meaning in terms]


def used_in(texts: Iterable[str]) -> dict[str, str]:
    text = "\n".join(set(texts))
    return {term: meaning for term, meaning, pattern in _patterns() if pattern.search(text)}


@cache
def explained(text: str) -> str:
    return " ".join(f"{term}: {meaning}" for term, meaning in used_in([text]).items())


def of_page(sections: list[Section]) -> dict[str, str]:
    texts = []
    for section in (section for section in sections if section.filled):
        texts += [section.title, section.text]
        for block in section.filled:
            texts += [block.title, *(block.marks if isinstance(block, Card | Figure) else [])]
            if isinstance(block, Figure):
                texts.append(block.caption)
            if isinstance(block, Table):
                texts += [*block.rows[0], *(text for row in block.rows for text in row.values())]
    return used_in(texts)
