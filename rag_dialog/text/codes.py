"""Finds error codes and model numbers, however they are spaced: E24, e-24, DW 600, "error 404"."""

import re
from typing import NamedTuple

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set

_CODE = re.compile(r"(?<![a-z\d])([a-z]{1,12})([- ]?)(\d{1,6}[a-z]{0,2})(?![a-z\d]|[.,:]\d)")
_BEYOND = 10**6


class Code(NamedTuple):
    start: int
    end: int
    series: str
    """Its letters, or "#" for a bare number that is called a code."""
    number: str
    sure: bool
    """Unless it is, it may be any word before any number."""
    reach: range | None = None
    """The numbers that "E01 to E09" or "version 10 or later" stands for."""

    def covers(self, other: "Code") -> bool:
        within = self.reach and other.number.isdigit() and int(other.number) in self.reach
        same = self.number.lstrip("0") == other.number.lstrip("0")
        return self.series == other.series and (same or bool(within))


def find_codes(text: str) -> list[Code]:
    text, grammar = fold(text), word_set("terms.function_words")
    called = [Code(*e.span(1), "#", e[1], True) for e in cue("codes.called").finditer(text)]
    ends = {code.end for code in called}
    spelled = [
        Code(*each.span(), each[1], each[3], each[2] != " ")
        for each in _CODE.finditer(text)
        if (each[2] != " " or each[1] not in grammar) and each.end() not in ends
    ]
    return [code._replace(reach=_reach(text, code)) for code in sorted(called + spelled)]


def _reach(text: str, code: Code) -> range | None:
    if not (code.number.isdigit() and (found := cue("codes.range").match(text, code.end))):
        return None
    last, onwards, _ = found.groups()
    own = int(code.number)
    return range(own, int(last) + 1) if last else range(own, _BEYOND) if onwards else range(own + 1)
