"""Understands the answer to "which of these do you mean?"."""

import re
from collections.abc import Sequence
from typing import Literal

from rag_dialog.text.language import plain_words
from rag_dialog.text.terms import terms

_PLACES = {
    0: "1|1st|first|former|top|一|前者|前面|前一|上面",
    1: "2|2nd|second|two|middle|二|中间",
    2: "3|3rd|third|three|三",
    -1: "last|latter|bottom|最后一|最后|后者|后面|后一|下面",
}
_PADDING = re.compile(
    r"\b(the|one|option|number|choice|i|id|mean|meant|want|think|about|it|its|is|was|that|please"
    r"|pls|thanks|thank|you|yes|yeah|ok|okay|oh|um|sorry|ill|take|pick|choose|like"
    r"|probably|maybe|no)\b"
    r"|^不是 |可能|大概"
    r"|我|你|想|问|说|的|就|应该|是|选项|选|要|第|那|这|个|种|项|条|号|吧|啊|呀|呢|哦|嗯|谢谢"
)
_NEITHER = re.compile(
    r"(no )?(no|nope|neither|none|not those|something else)( one)?"
    r"( of (them|these|those|the above))?( thanks| thank you| sorry)?"
    r"|(两个|三个|这些)?(都不是|都不对|不是|不对)[啊呀的]?"
)
_NOT = re.compile(r"(?:no )?(?:not |不是(?! ))(.+)")


def understand_choice(message: str, labels: Sequence[str]) -> int | Literal["neither"] | None:
    """The place of the option that is meant, or None if the message says more than that."""
    words = plain_words(message)
    if _NEITHER.fullmatch(words):
        return "neither"
    if exact := [i for i, label in enumerate(labels) if plain_words(label) == words]:
        return exact[0]
    if rejection := _NOT.fullmatch(words):
        if (rejected := _find(rejection[1], labels)) is None:
            return None
        return 1 - rejected if len(labels) == 2 else "neither"
    return _find(words, labels)


def _find(words: str, labels: Sequence[str]) -> int | None:
    core = "1" if words in ("one", "number one") else _PADDING.sub(" ", words).strip()
    for place, names in _PLACES.items():
        if core in names.split("|") and place < len(labels):
            return place % len(labels)
    said = set(terms(core))
    named = [i for i, label in enumerate(labels) if said and said <= set(terms(label))]
    named = [i for i in named if said == set(terms(labels[i]))] or named
    return named[0] if len(named) == 1 else None
