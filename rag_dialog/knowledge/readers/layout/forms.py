"""Tells a form, whose labels stand beside their values, from a table with a header."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from rag_dialog.knowledge.readers.layout.page import Line, Page, Table, baselines
from rag_dialog.knowledge.readers.vocabulary import COLUMN_NAME, is_column_name

_LONGEST_LABEL = 40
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
    if found.headed or not plain or any(map(_is_a_name, found.rows[0][1::2])):
        return False
    if len(ends) > 2:
        return _takes_turns(found.rows)
    # In a scan the type is not known, so a header may be marked after all.
    return any(line.font for line in found.lines) and not _names_its_columns(found.rows)


def fields(rows: _Rows) -> list[list[str]]:
    """Each label with its value, which is repeated if it spans several columns."""
    return [
        list(row[at : at + 2])
        for row in rows
        for at in range(0, len(row), 2)
        if not at or len(set(row[at - 1 : at + 2])) > 1
    ]


def _is_a_name(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(is_column_name(cell) or COLUMN_NAME.fullmatch(cell))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _takes_turns(rows: _Rows) -> bool:
    """Whether every other column holds labels, all the way down."""
    labels = [pair[0] for pair in fields(rows) if pair[0]]
    worded = all(len(label) <= _LONGEST_LABEL and not _has_digit(label) for label in labels)
    named = sum(map(_is_a_name, labels)) >= max(3, len(labels) / 3)
    return all(rows[0][::2]) and worded and named and any(_is_a_name(row[0]) for row in rows[1:])


def _names_its_columns(rows: _Rows) -> bool:
    """Of two columns. A header that is taken for a field loses less than the reverse."""
    (label, value), rest = rows[0], rows[1:]
    values = [row[1] for row in rest if row[1]]
    if not label or not value or not values:
        return True
    if _has_digit(value):
        return False
    instances = _is_a_name(label) and not any(_is_a_name(row[0]) for row in rest)
    instances &= not (" " in value and value.istitle())  # a proper name
    return instances or all(map(_has_digit, values)) or median(map(len, values)) > 3 * len(value)
