"""Tells an FAQ from a table that merely has such columns, and finds it on a sheet."""

from collections.abc import Sequence
from dataclasses import replace

from openpyxl.utils import get_column_letter

from rag_dialog.knowledge.readers.columns import Columns
from rag_dialog.knowledge.readers.cues import SAMPLE, is_figure, is_name, share
from rag_dialog.knowledge.readers.faq import Faq, Row, find_header
from rag_dialog.knowledge.readers.forms import transposed
from rag_dialog.knowledge.readers.grid import Cell, Line, Sheet
from rag_dialog.knowledge.readers.vocabulary import ANSWER_COLUMN, ASKS, ID_COLUMN, QUESTION_COLUMN

_MOST_SIDEWAYS = 12


def is_faq(columns: Columns, rows: Sequence[Row]) -> bool:
    """Only an FAQ's answer is quoted, so a log of cases or a table of figures must not pass."""
    asks, answers = columns.pairs[0]
    question, answer = columns.names[asks], columns.names[answers]
    if ANSWER_COLUMN.search(answer) and (QUESTION_COLUMN.search(question) or not answer.isascii()):
        return True
    texts = [text for row in rows[:SAMPLE] if (text := row.text(asks))]
    used = {columns.category, *columns.similar, *(at for pair in columns.pairs for at in pair)}
    others = [n for at, n in enumerate(columns.names) if n and at not in used]
    data = sum(not ID_COLUMN.search(name) for name in others)
    if share(map(ASKS.search, texts)) >= 0.5:
        return data <= 3 or bool(columns.similar) or bool(ANSWER_COLUMN.search(answer))
    if share(is_figure(Cell(text)) or len(text) == 1 for text in texts) > 0.5:
        return False
    return bool(columns.similar) or data <= (0 if len(question) == 1 else 2)


def take_faq(sheet: Sheet, lines: list[Line], faq: Faq) -> list[Line]:
    """Gives an FAQ's rows to `faq`, and returns the lines that are no part of it."""
    columns, count = find_header(_row(sheet, lines, at) for at in range(len(lines)))
    if not columns:
        return take_sideways(sheet, lines, faq)
    end = next((at for at in range(count, len(lines)) if _heads_a_table(lines, at)), len(lines))
    while (
        end > count
        and (last := lines[end - 1]).lone
        and last.gap
        and not ASKS.search(last.first.text)
    ):
        end -= 1  # a note below it, or the next table's title
    answers = {answer for _, answer in columns.pairs}
    rows = [_row(sheet, lines, at, answers) for at in range(count, end)]
    if not is_faq(columns, rows):
        return lines
    for row in rows:
        faq.add(row, columns)
    above = lines[: count - 1]
    # Titles and instructions above an FAQ say how to fill it in.
    rest = above if sum(not line.lone for line in above) > 1 else []
    return rest + [replace(line, gap=True) for line in lines[end : end + 1]] + lines[end + 1 :]


def take_sideways(sheet: Sheet, lines: list[Line], faq: Faq) -> list[Line]:
    """An FAQ on its side has a row of questions and a row of answers."""
    full = [line for line in lines if not line.lone]
    if not 2 <= len(full) <= _MOST_SIDEWAYS:
        return lines
    head, *records = transposed(full)
    columns, _ = find_header([Row("", {at: cell.text for at, cell in head.cells.items()})])
    if not columns:
        return lines
    answers = {answer for _, answer in columns.pairs}
    rows = [
        Row(
            f"{sheet.name} column {get_column_letter(line.number + 1)}".strip(),
            {at: cell.linked if at in answers else cell.text for at, cell in line.cells.items()},
        )
        for line in records
    ]
    if not is_faq(columns, rows):
        return lines
    for row in rows:
        faq.add(row, columns)
    return [line for line in lines if line.lone and line.number > full[0].number]


def _heads_a_table(lines: list[Line], at: int) -> bool:
    line = lines[at]
    if line.lone or not (line.gap or (lines[at - 1].lone and lines[at - 1].gap)):
        return False
    cells = line.own
    named = all(map(is_name, cells)) or all(cell.bold for cell in cells) or line.declared
    if not named or any(ASKS.search(cell.text) for cell in cells):
        return False
    return not find_header([Row("", {at: c.text for at, c in line.cells.items()})])[0]


def _row(sheet: Sheet, lines: list[Line], at: int, linked: set[int] | None = None) -> Row:
    line, above = lines[at], lines[at - 1].cells if at else {}
    cells = {column: line.cells[column] for column in line.starts}
    texts = {c: cell.linked if c in (linked or ()) else cell.text for c, cell in cells.items()}
    merged = [column for column, cell in cells.items() if cell.merge and above.get(column) == cell]
    return Row(sheet.place(line.number), texts, merged)
