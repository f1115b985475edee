"""Finds error codes and model numbers, however they are spaced: E24, e-24, DW 600, "error 404"."""

import re
from typing import NamedTuple

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set

_CODE = re.compile(r"(?<![a-z\d])([a-z]{1,12})([- ]?)(\d{1,6}[a-z]{0,2})(?![a-z\d]|[.,:]\d)")


class Code(NamedTuple):
    start: int
    end: int
    series: str
    """Its letters, or "#" for a bare number that is called a code."""
    number: str
    sure: bool
    """Unless it is, it may be any word before any number."""


def find_codes(text: str) -> list[Code]:
    text, grammar = fold(text), word_set("terms.function_words")
    called = [Code(*e.span(1), "#", e[1], True) for e in cue("codes.called").finditer(text)]
    spelled = [
        Code(*each.span(), each[1], each[3], each[2] != " ")
        for each in _CODE.finditer(text)
        if each[2] != " " or each[1] not in grammar
        if not any(each.end() == code.end for code in called)
    ]
    return sorted(called + spelled)
