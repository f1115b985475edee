"""Tells a form, whose labels stand beside their values, from a table with a header."""

from collections.abc import Hashable, Sequence
from statistics import median
from typing import NamedTuple

from rag_dialog.knowledge.readers.table_headers import Row, fields
from rag_dialog.knowledge.readers.vocabulary import COLUMN_NAME, ORGANISATION, is_column_name

_LONGEST_LABEL = 40


class CellLook(NamedTuple):
    column: int
    bold: bool
    rest: Hashable
    """Whatever else may set a header apart, such as its font or its fill."""


Looks = Sequence[Sequence[CellLook]]
"""Those of each row's filled cells."""


def is_unmarked(looks: Looks) -> bool:
    """Whether the first row is set as rows below it are."""
    below = {look for row in looks[1:] for look in row}
    return bool(below) and below.issuperset(looks[0]) and not all(e.bold for e in looks[0])


def is_a_form(rows: Sequence[Row], looks: Looks) -> bool:
    if len(rows[0]) % 2 or not looks or all(look.bold for look in looks[0]):
        return False
    if all(look.bold != look.column % 2 for row in looks for look in row):
        return True
    return is_unmarked(looks) and reads_as_a_form(rows)


def reads_as_a_form(rows: Sequence[Row]) -> bool:
    """By its words, where nothing marks the first row."""
    if any(map(_is_a_name, rows[0][1::2])):
        return False
    return _takes_turns(rows) if len(rows[0]) > 2 else not _names_its_columns(rows)


def _is_a_name(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(is_column_name(cell) or COLUMN_NAME.fullmatch(cell))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _takes_turns(rows: Sequence[Row]) -> bool:
    """Whether every other column holds labels, all the way down."""
    labels = [label for row in rows for label, _ in fields(row) if label]
    worded = all(len(label) <= _LONGEST_LABEL and not _has_digit(label) for label in labels)
    parties = all(map(ORGANISATION.search, rows[0][1::2]))
    parties &= not any(map(ORGANISATION.search, labels))
    named = sum(map(_is_a_name, labels)) >= max(3, len(labels) / 3)
    named &= any(_is_a_name(row[0]) for row in rows[1:])
    return all(rows[0][::2]) and worded and (named or parties)


def _names_its_columns(rows: Sequence[Row]) -> bool:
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
