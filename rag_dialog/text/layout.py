"""Tells the sentences of prose from those of lists, tables and code."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from rag_dialog.text.spans import Span

Kind = Literal["prose", "step", "item", "row", "code"]

_MARKS: dict[Kind, re.Pattern[str]] = {
    "row": re.compile(r"\|"),
    "item": re.compile(r"[-*+•]\s|\d{1,3}(?:\.\d{1,3}){1,5}\.?\s+[^\sa-z\d]"),  # or clause 4.2
    "step": re.compile(r"\d{1,3}[.)）、]"),
    "code": re.compile(r"```|~~~|[$#>]+ |    "),
}
_INSTRUCTION = re.compile(r"^(?:2[.)）、]|\$ |>>> |@\w|[\w.]+ ?= ?\S)|`| --\w", re.MULTILINE)
_BEGINNING = 2000  # characters
_ENDS_AS_PROSE = re.compile(r"""[.!?:;。！？：；]["'”’）)」*]*\s*$""")


@lru_cache(1024)
def has_instructions(text: str) -> bool:
    """Whether it begins with anything like steps, commands or code."""
    return bool(_INSTRUCTION.search(text, 0, _BEGINNING))


def find_kinds(text: str, sentences: Sequence[Span]) -> list[Kind]:
    """A sentence within a line is of the line's kind. HTML's code comes with no fence."""
    kinds: list[Kind] = []
    for place, (start, _, said) in enumerate(sentences):
        gap = text[sentences[place - 1].end : start] if place else "\n\n"
        marked = next((kind for kind, mark in _MARKS.items() if mark.match(said)), None)
        listed = kinds and kinds[-1] in ("step", "item") and not gap.endswith("\n\n")
        if "\n" not in gap or (listed and not marked):
            kinds.append(kinds[-1])
        else:
            prose = _ENDS_AS_PROSE.search(said) or not re.search(r"[=(){}<>/_\[\]]|--|\w\.\w", said)
            kinds.append(marked or ("prose" if prose else "code"))
    return kinds
