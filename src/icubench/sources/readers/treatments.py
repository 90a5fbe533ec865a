"""Whether a row of a user's data says that a treatment was given."""

import re

from icubench.config.mapping import Mapping, plain
from icubench.sources.readers.parsing import listed


def was_given(text: str, mapping: Mapping) -> bool | None:
    """None for a word that is not known."""
    word = plain(text)
    words = listed("words")
    own = {
        plain(each): verdict for verdict, words in ((True, mapping.given), (False, mapping.not_given)) for each in words
    }
    if word in own:
        return own[word]
    if amount := re.fullmatch(words["amount"], word):
        return not word.startswith("-") and bool(re.search("[1-9]", amount[1]))
    if re.search("|".join(words["not_given"]), word):
        return False
    return True if re.fullmatch("|".join(words["given"]), word) else own.get("*")
