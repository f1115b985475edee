"""Tells a table's titles from its notes, among the lines of one cell around it."""

import re
from collections.abc import Sequence

from rag_dialog.knowledge.readers.cues import is_figure, is_sentence
from rag_dialog.knowledge.readers.grid import Cell, Line
from rag_dialog.knowledge.readers.rows import label
from rag_dialog.knowledge.readers.tables import is_note
from rag_dialog.knowledge.readers.vocabulary import DATED, QUALIFIES, UNIT_LABEL, UNIT_NOTE

LONGEST_TITLE = 150
_LONGEST_NOTE = 160
_MOST_NOTE_CHARACTERS = 240


def is_title(line: Line) -> bool:
    cell = line.first
    if len(cell.text) > LONGEST_TITLE or cell.address or is_figure(cell):
        return False
    if cell.bold and not is_sentence(cell.text) and not UNIT_NOTE.match(cell.text):
        return True
    return not is_note(line) and not QUALIFIES.search(cell.text)


def split_titles(above: list[Line]) -> tuple[tuple[str, ...], list[Line]]:
    """The first and last lines that read as titles, and the others."""
    found = [line for line in above if is_title(line)]
    chosen = found[:1] + [line for line in found[1:] if not DATED.search(line.first.text)][-1:]
    titles = tuple(label(line.first.text, LONGEST_TITLE) for line in chosen)
    return titles, [line for line in above if all(line is not each for each in chosen)]


def notes_of_last(between: list[Line], header: Line) -> int:
    """How many of the lines between two tables belong to the upper one."""
    gaps = [at for at, line in enumerate([*between, header]) if line.gap]
    first = gaps[0] if gaps else 0
    titles = (at for at in range(first, len(between)) if is_title(between[at]))
    return next(titles, gaps[-1] if gaps else len(between))


def is_first_group(title: Line, body: Sequence[Line]) -> bool:
    """Whether a table's title is only the first of the like headings that divide its rows."""

    def look(line: Line) -> tuple[object, ...]:
        return line.first.bold, line.first.fill, list(line.cells)

    later = [line for line in body[:-1] if line.lone and is_title(line)]
    marked = title.first.bold or title.first.fill or len(title.cells) > 1
    return bool(marked and later) and not body[0].lone and look(later[0]) == look(title)


def is_last_row(line: Line, table: Sequence[Line]) -> bool:
    plain = not (line.gap or is_note(line) or QUALIFIES.search(line.first.text))
    longest = max(len(row.text(line.starts[0])) for row in table[-30:])
    return plain and len(line.cells) == 1 and len(line.first.text) <= 1.5 * longest


def row_note(above: list[Line], nearest: list[Line], below: list[Line]) -> tuple[str, set[int]]:
    """What is shown with each row, and the lines that need no section of their own for that."""
    cells: list[tuple[Line, Cell]] = []
    for line in (*above, *below):
        if line.lone or any(re.search(r"\D[:：]\s*\S", cell.text) for cell in line.own):
            cells += [(line, cell) for cell in line.own if QUALIFIES.search(cell.text)]
        elif len(line.starts) == 2 and UNIT_LABEL.match(line.first.text):
            cells += [(line, cell) for cell in line.own]
    taken = {id(line) for line, _ in cells}
    # A line straight above a header is about the table, whatever its words.
    cells += [(line, line.first) for line in nearest if id(line) not in taken]
    shown: list[str] = []
    told = set()
    for line, cell in cells:
        room = min(_LONGEST_NOTE, _MOST_NOTE_CHARACTERS - sum(map(len, shown)))
        if len(cell.text) <= room:
            shown.append(" ".join(cell.linked.split()))
            if line.lone and not is_sentence(cell.text) and len(cell.text) < 20:
                told.add(id(line))
    return " ".join(shown), told
