"""Rejoins a table without upright rules that has lines right across it between its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from rag_dialog.knowledge.readers.layout.page import Line, Part, Table, cell_text

_MOST_LINES = 6  # between two rows
_WIDEST_STEP = 1.8  # in multiples of the type size


def with_interruptions_joined(parts: Sequence[Part]) -> Iterator[Part]:
    """Text under every row describes it, and is its last cell. Any other is a row of its own."""
    at = 0
    while at < len(parts):
        table, at = parts[at], at + 1
        if not isinstance(table, Table) or len(table.columns) < 3 or table.ruled:
            yield table
            continue
        pieces, notes = [table], list[list[Line]]()
        while between := _lines_under(pieces[-1], parts[at : at + _MOST_LINES]):
            after = parts[at + len(between) : at + len(between) + 1]
            if not after or not (more := _rows_of(after[0], table, between[-1])):
                break
            pieces.append(more)
            notes.append(between)
            at += len(between) + 1
        plain = not any(line.bold for note in notes for line in note)
        if notes and plain and sum(len(piece.rows) for piece in pieces) == len(pieces) + 1:
            notes.append(last := _paragraph(between))
            at += len(last)
            rows = [[*table.rows[0], ""]]
            rows += ([*e.rows[-1], cell_text(note)] for e, note in zip(pieces, notes, strict=True))
            table = replace(table, columns=[*table.columns, (table.right, table.right)])
        else:
            rows, blanks = list(table.rows), [""] * (len(table.columns) - 1)
            for note, piece in zip(notes, pieces[1:], strict=True):
                rows += [[cell_text(note), *blanks], *piece.rows]
        lines = [line for piece in pieces for line in piece.lines]
        yield replace(table, rows=rows, lines=lines, bottom=pieces[-1].bottom)


def _lines_under(table: Table, parts: Sequence[Part]) -> list[Line]:
    found: list[Line] = []
    for part in parts:
        if not isinstance(part, Line) or part.gapped or part.size > 1.1 * table.size:
            break
        if not _is_under(part, found[-1] if found else table):
            break
        found.append(part)
    return found


def _is_under(part: Part, above: Part) -> bool:
    return 0 <= part.top - above.bottom < _WIDEST_STEP * part.size


def _paragraph(lines: Sequence[Line]) -> list[Line]:
    close = takewhile(lambda e: e[1].top - e[0].bottom < 0.7 * e[0].size, pairwise(lines))
    return [*lines[:1], *(lower for _, lower in close)]


def _rows_of(part: Part, table: Table, above: Line) -> Table | None:
    """If it keeps to the table's columns, and begins with a record and not with a header."""
    if isinstance(part, Line):
        part = part.as_a_row()
    places = [
        [at for at, (start, end) in enumerate(table.columns) if left < end and start < right]
        for left, right in part.columns
    ]
    own = [each[0] for each in places if len(each) == 1]
    if not _is_under(part, above) or len(set(own)) < max(len(places), 3) or part.ruled:
        return None
    cells = [dict(zip(own, row, strict=True)) for row in part.rows]
    rows = [[row.get(at, "") for at in range(len(table.columns))] for row in cells]
    figures = [[any(map(str.isdigit, cell)) for cell in row] for row in (table.rows[-1], rows[0])]
    if part.lines[0].bold > table.lines[-1].bold or rows[0] == table.rows[0]:
        return None
    return replace(part, rows=rows) if any(map(all, zip(*figures, strict=True))) else None
