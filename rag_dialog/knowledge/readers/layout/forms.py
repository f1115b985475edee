"""Tells a form, whose labels stand beside their values, from a table with a header."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.page import Line, Page, Table, baselines
from rag_dialog.knowledge.readers.table_forms import reads_as_a_form

_COLON = re.compile(r":(?: +|$)|： *")
_Rows = Sequence[Sequence[str]]


def with_colons_joined(page: Page) -> Page:
    """Colons that are lined up under each other, away from their labels, go back to them."""
    pairs = (pair for row in baselines(page.lines) for pair in pairwise(row))
    found = [(a, b) for a, b in pairs if _COLON.match(b.text) and not (a.fixed and b.fixed)]
    places = Counter(round(colon.left / 3) for _, colon in found)
    texts: dict[Line, str] = {}
    for label, colon in found:
        if places[round(colon.left / 3)] > 1:
            texts[label] = texts.get(label, label.text) + colon.text[0]
            texts[colon] = colon.text[1:].lstrip()
    lines = (replace(e, text=texts[e]) if e in texts else e for e in page.lines)
    return replace(page, lines=[line for line in lines if line.text])


def is_a_form(found: Table, top: Sequence[Line]) -> bool:
    """`top` has the lines of its first row."""
    ends = [end for _, end in found.columns]
    if len(ends) % 2 or all(line.bold for line in top):
        return False
    column = {line: bisect_right(ends, line.left + 1) for line in found.lines}
    if all(line.bold != at % 2 for line, at in column.items()):
        return True
    first = set(top)
    below = {(at, line.font, line.bold) for line, at in column.items() if line not in first}
    plain = all((column[line], line.font, line.bold) in below for line in top)
    # In a scan the type is not known, so a header may be marked after all.
    known = len(ends) > 2 or any(line.font for line in found.lines)
    return plain and known and not found.headed and reads_as_a_form(found.rows)


def fields(rows: _Rows) -> list[list[str]]:
    """Each label with its value, which is repeated if it spans several columns."""
    return [
        list(row[at : at + 2])
        for row in rows
        for at in range(0, len(row), 2)
        if not at or len(set(row[at - 1 : at + 2])) > 1
    ]
