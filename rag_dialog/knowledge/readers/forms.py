"""Recognises labels that stand beside their values: forms, and sheets on their side."""

import re
from collections.abc import Iterator, Sequence

from rag_dialog.knowledge.readers.cues import (
    LONGEST_LABEL,
    SAMPLE,
    has_colon,
    has_field,
    is_figure,
    is_name,
    is_word,
    shape,
    share,
    stands_out,
)
from rag_dialog.knowledge.readers.grid import Cell, Line, columns_of
from rag_dialog.knowledge.readers.vocabulary import LABELS_BELOW, VALUE_COLUMN

_MOST_FIELDS = 60


def is_form(lines: Sequence[Line], headed: bool) -> bool:
    """`headed` says whether the first row could be a header."""
    rows = [line for line in lines if not line.lone][:_MOST_FIELDS]
    if not rows or rows[0].declared:
        return False
    if len(columns_of(rows)) == 2 or all(len(row.starts) == 2 for row in rows) > headed:
        return not headed or _is_list_of_fields(rows)
    paired = [row.own for row in rows if len(row.starts) % 2 == 0]
    labels, values = ([cell for own in paired for cell in own[at::2]] for at in (0, 1))
    if share(has_colon(row.first) for row in rows) > 0.6 and not any(map(has_colon, values)):
        return share(map(has_colon, labels)) > 0.6
    if share(has_field(row) and not has_colon(row.first) for row in rows) > 0.6:
        return True  # the fields of a letterhead, beside its address
    if len(paired) < 0.6 * len(rows) or any(map(is_figure, labels)):
        return False
    first = rows[0].own[1::2]
    if stands_out(first, values[len(first) :]) or share(map(is_name, first)) > 0.5:
        return False
    marked = stands_out(labels, values) and stands_out(labels[1::2] or labels, values)
    return marked or (share(map(is_name, labels)) > 0.6 and share(map(is_name, values)) < 0.3)


def pairs(line: Line) -> Iterator[tuple[Cell | None, Cell]]:
    """Each value with its label, if it has one."""
    cells = line.own
    regular = len(cells) % 2 == 0
    while cells:
        label, *cells = cells
        value = cells[0] if cells else None
        if (
            value
            and len(label.text) <= 2 * LONGEST_LABEL
            and not has_colon(value)
            and not re.search(r"\D[:：]\s*\S", label.text)
            and (regular or has_colon(label) or label.bold > value.bold or is_name(label))
            and not (len(line.starts) > 2 and _are_both_labels(label, value))
        ):
            yield label, cells.pop(0)
        else:
            regular = False
            yield None, label


def turned(lines: Sequence[Line]) -> list[Line] | None:
    """A sheet on its side with each record made a row, and the labels first. Else None."""
    if not 2 <= len(lines) <= _MOST_FIELDS or lines[0].declared:
        return None
    first, *others = columns_of(lines)
    below = lines[1:]
    if len(others) < 2 or any(line.lone or line.starts[0] != first for line in below):
        return None
    labels, top = [line.first for line in below], [lines[0].cells.get(at) for at in others]
    names = [cell for cell in top if cell]
    if (
        len(names) < len(top)
        or LABELS_BELOW.fullmatch(lines[0].text(first))
        or not all(map(is_word, labels))
        or len({cell.text for cell in labels}) < len(labels)
        or share(map(is_name, names)) > 0.5
        or (len(lines[0].starts) < len(lines[0].cells))
    ):
        return None
    values = [line.own[1:] for line in below]
    kinds = [{shape(cell) for cell in row} for row in values]
    even = [kind.pop() for kind in kinds if len(kind) == 1]
    known = share(map(is_name, labels))
    ragged = all(len(set(map(shape, column))) > 1 for column in zip(*values, strict=False))
    if (len(even) < 0.7 * len(below) and not (ragged and known > 0.6)) or any(
        map(is_figure, names)
    ):
        return None  # its columns, not its rows, are each of one kind
    flat = [cell for row in values for cell in row]
    marked = stands_out(labels, flat) and not stands_out(names, flat) and first in lines[0].cells
    words = even.count("word")
    mixed = 0 < words < len(even) and (known > 0.2 or min(words, len(even) - words) > 1)
    # Bold labels beside values all of one kind are those of a timetable or a cross-table.
    varied = len(set(even))
    if not (known > 0.5 or mixed or varied > 2 or (marked and varied > 1)):
        return None
    return transposed(lines)


def transposed(lines: Sequence[Line]) -> list[Line]:
    return [
        Line(column, {at: _single(ln, column) for at, ln in enumerate(lines) if column in ln.cells})
        for column in columns_of(lines)
    ]


def _single(line: Line, column: int) -> Cell:
    return line.cells[column]._replace(merge=0)


def _are_both_labels(label: Cell, value: Cell) -> bool:
    """As when the field between them was left blank."""
    return (label.bold and value.bold) or (bool(label.fill) and label.fill == value.fill)


def _is_list_of_fields(rows: Sequence[Line]) -> bool:
    """Whether the first of these rows of two cells is a label and a value like the rest."""
    head, labels = rows[0].own[-1], [row.first for row in rows]
    values = [row.own[-1] for row in rows[1:SAMPLE]]
    if not values:
        return not is_name(head)
    if stands_out([head], values):
        return False
    if share(map(has_colon, labels)) > 0.6 or stands_out(labels, [head, *values]):
        return not has_colon(head)
    if VALUE_COLUMN.fullmatch(head.text) or not all(map(is_word, labels)):
        return False
    if share(map(is_name, labels[1:])) > 0.4:
        return not is_name(head) or (head.text.count(" ") > 0 and share(map(is_name, labels)) > 0.6)
    if is_name(head) or len(rows) >= _MOST_FIELDS:
        return False
    if all(map(is_figure, values)):
        return len(set(map(shape, values))) > 1
    # A table read as fields only loses its header, where fields read as a table are wrong.
    phrase = head.text.count(" ") > 1 or (not head.text.isascii() and len(head.text) > 6)
    return phrase or any(re.search(r"\d", cell.text) for cell in (head, *values))
