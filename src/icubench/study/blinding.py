"""Taking the names of models out of an explanation, and leaving its medicine and its ordinary words in."""

import re

_FAMILIES = (
    r"chat-?gpt|claude|gemini|grok|llama|\w*mi[sx]tral|\w*gemma|deepseek|qwen|qwq|smollm|llada|o3|o4-mini|kimi|olmo"
    r"|nemotron|meditron|med-?palm|(?:phi|glm|falcon|granite|yi)(?=-\d)|phi(?= ?[1-9]\b(?!\.\d\d))"
)
# GPT is also the old name of ALT, so it counts only with a version, or where it plainly is a model.
_GPT = r"gpt(?:[- ]?[3-9](?:\.\d)?o?(?!\d|\.\d| ?(?:i?u|%))|-oss|(?= model))|(?<=\bas )gpt(?=,)|(?<=\bam )gpt"
_JOINED = r"(?:\d\w*)?(?:(?:[-_]|[.:](?=\d))(?!(?:based|derived|generated|like)\b)\w+)*"  # Qwen2.5, Llama-3.1-8B
_SPACED = r"(?: (?:\d(?:\.\d)?(?![\w%]|\.\d| %)|\d+(?:\.\d+)?b\b|(?:pro|flash|sonnet|opus|haiku|instruct|mini|r1)\b))*"
# A number after one of these is its score.
_UNVERSIONED = (
    r"xgb(?:oost|classifier)?|xg[- ]boost|lightgbm|openai|anthropic|alibaba(?: cloud)?|deepmind|meta ai|microsoft"
)
_INTRODUCED = r"(?<=\bas )[a-z]+-?\d[\w.-]*(?=, I\b)"  # of any family: "As Orca-2, I"


def _as_a_name(name: str) -> str:
    """A name of letters alone may be an ordinary word, such as "remote". It counts where it is used as a name."""
    word = re.escape(name)
    if not name.isalpha():
        return word
    capitalised = f"(?-i:{re.escape(name[0].upper())}){re.escape(name[1:])}"
    uses = [
        rf"{word}(?=[-_]?\d| model\b)",
        rf"(?<=\bas ){word}(?=,)",
        rf"(?<=\bam ){word}",
        rf"(?<=[\w,] ){capitalised}",
        rf"{capitalised}(?= (?:\w+(?:s|ed)|would|can|gave|found)\b)",
    ]
    return "|".join(uses)


def blind(explanation: str, names: list[str]) -> str:
    """`names` are those of the models at hand, which may be of no known family."""
    own = [_as_a_name(name) for name in sorted(filter(None, names), key=len, reverse=True)]
    versioned = "|".join([*own, _FAMILIES, _GPT, _INTRODUCED])
    pattern = rf"\b(?:the |an? )?(?:(?:meta-)?(?:{versioned}){_JOINED}{_SPACED}|{_UNVERSIONED})\b(?: model\b)?"

    def hidden(match: re.Match[str]) -> str:
        begins_sentence = explanation[: match.start()].rstrip()[-1:] in ("", ".", "!", "?")
        return "The model" if begins_sentence else "the model"

    return re.sub(pattern, hidden, explanation, flags=re.IGNORECASE)
