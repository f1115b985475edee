"""What a cell's words and looks say about its part in a table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.grid import Cell, Line
from rag_dialog.knowledge.readers.vocabulary import NO_VALUE, TOTAL, is_column_name

SAMPLE = 30
"""Rows that are looked at to tell what a column holds."""
LONGEST_LABEL = 60

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_FIGURE = re.compile(
    rf"(?i)(?:[^\w]{{0,4}}|(?:usd|eur|gbp|rmb|cny|chf|(?:hk|us|a|c)\$)\W{{0,2}}|{_MONTH}\W)"
    rf"\d(?:[\d\W年月日时分]|{_MONTH}|(?<=\d)[et](?=[-+\d]))*+[^\W\d]{{0,3}}\W{{0,2}}"
)
_ADDRESS = re.compile(r"\w@\w|://")
_YEAR = re.compile(r"(?:19|20)\d\d(?:年|[-/–]\d{2,4})?\W?")
_SENTENCE = re.compile(r"[。！？；]|[.!?]$")


def is_figure(cell: Cell) -> bool:
    """A number, amount, date or time."""
    return cell.number or (len(cell.text) <= 40 and bool(_FIGURE.fullmatch(cell.text)))


def is_word(cell: Cell) -> bool:
    """Neither a figure nor a mark for a missing one."""
    return not is_figure(cell) and not NO_VALUE.fullmatch(cell.text)


def is_datum(cell: Cell) -> bool:
    """Of a sort that seldom heads a column."""
    return is_figure(cell) or len(cell.text) > 200 or bool(_ADDRESS.search(cell.text))


def is_name(cell: Cell) -> bool:
    return len(cell.text) <= LONGEST_LABEL and is_column_name(cell.text)


def is_total(line: Line) -> bool:
    return any(TOTAL.match(line.cells[column].text) for column in line.starts[:2])


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text)) and (text.count(" ") > 3 or not text.isascii())


def has_colon(cell: Cell) -> bool:
    return cell.text.endswith((":", "："))


def has_field(line: Line) -> bool:
    """Whether a label with a colon stands beside its value."""
    return any(has_colon(a) and not has_colon(b) for a, b in pairwise(line.own))


def shape(cell: Cell) -> str:
    """Cells of one column tend to have one shape."""
    if _YEAR.fullmatch(cell.text):
        return "year"
    if is_figure(cell):
        return re.sub(r"[\d.,\s()]|^-", "", re.sub(r"(?i)[a-z]+", "a", cell.text)) or "number"
    return "address" if _ADDRESS.search(cell.text) else "word"


def stands_out(cells: Sequence[Cell], others: Sequence[Cell]) -> bool:
    """Whether these are bold, or have a fill, as most of the others are not."""
    if not cells or not others:
        return False
    if share(cell.bold for cell in cells) > 0.7 and share(cell.bold for cell in others) <= 0.5:
        return True
    fills = {cell.fill for cell in cells}
    return "" not in fills and share(cell.fill in fills for cell in others) < 0.25


def figure_columns(lines: Sequence[Line]) -> set[int]:
    votes: Counter[int] = Counter()
    for line in lines[:SAMPLE]:
        for column in () if line.lone else line.starts:
            votes[column] += is_figure(line.cells[column]) - is_word(line.cells[column])
    return {column for column, vote in votes.items() if vote > 0}


def share(tests: Iterable[object]) -> float:
    results = list(map(bool, tests))
    return sum(results) / len(results) if results else 0
