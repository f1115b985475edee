"""A sheet's cells, whatever its file's format, and the lines of them that a person sees."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.common import link

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CELLS = 5_000_000
"""Filled ones in a file, with those that a merge or a repeat fills."""


class Cell(NamedTuple):
    text: str
    number: bool = False
    """Whether the file stores a number or a date."""
    bold: bool = False
    fill: str = ""
    """Its background, unless that is white."""
    address: str = ""
    merge: int = 0
    """The same, and not 0, in all the places that a merged cell covers."""

    @property
    def linked(self) -> str:
        return link(self.text, self.address) if self.address else self.text


class Span(NamedTuple):
    """Counted from 0, with both ends."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Budget:
    cells: int = 0

    def spend(self, cells: int) -> None:
        self.cells += cells
        if self.cells > MOST_CELLS:
            raise RagDialogError(f"it has more than the limit of {MOST_CELLS:,} cells; split it")


@dataclass
class Sheet:
    name: str
    budget: Budget = field(default_factory=Budget)
    hidden: bool = False
    rows: dict[int, dict[int, Cell]] = field(default_factory=dict)
    merges: list[Span] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    header_rows: set[int] = field(default_factory=set)
    """Those that start a defined table or a filter."""
    frozen: int = 0
    """How many rows stay in view as it is scrolled."""
    fields: dict[int, int] = field(default_factory=dict)
    """How many each row of a CSV has, the empty ones included."""
    text_boxes: list[str] = field(default_factory=list)
    losses: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def put(self, row: int, column: int, cell: Cell) -> None:
        if not cell.text:
            return
        if row >= MOST_ROWS or column >= MOST_COLUMNS:
            raise RagDialogError(
                f"it has more than the limit of {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns; "
                "split it"
            )
        self.budget.spend(1)
        self.rows.setdefault(row, {})[column] = cell

    def lose(self, what: str, row: int, column: int) -> None:
        if row not in self.hidden_rows and column not in self.hidden_columns:
            place = f"{self.name} {get_column_letter(column + 1)}{row + 1}"
            self.losses[f"left out {what}"].append(place)

    def place(self, row: int) -> str:
        return f"{self.name} row {row + 1}" if self.name else f"line {row + 1}"


@dataclass(slots=True)
class Line:
    """A row that holds something."""

    number: int
    cells: dict[int, Cell]
    """From left to right. A merged cell is in each column that it covers."""
    gap: bool = False
    """Whether a blank row is above it."""
    declared: bool = False
    """Whether the file says that it is a header."""
    fields: int = 0
    starts: Sequence[int] = field(init=False)
    """The columns in which a cell starts."""

    def __post_init__(self) -> None:
        starts, before = [], 0
        for column, cell in self.cells.items():
            if not cell.merge or cell.merge != before:
                starts.append(column)
            before = cell.merge
        self.starts = starts

    @property
    def own(self) -> list[Cell]:
        return [self.cells[column] for column in self.starts]

    @property
    def first(self) -> Cell:
        return self.cells[self.starts[0]]

    @property
    def lone(self) -> bool:
        return len(self.starts) == 1

    def text(self, column: int) -> str:
        return cell.text if (cell := self.cells.get(column)) else ""


def visible_lines(sheet: Sheet) -> list[Line]:
    """Hidden rows and columns are noted among the sheet's losses."""
    used = {column for cells in sheet.rows.values() for column in cells}
    hidden = [sheet.place(row) for row in sorted(sheet.hidden_rows.intersection(sheet.rows))]
    for column in sorted(used & sheet.hidden_columns):
        hidden.append(f"{sheet.name} column {get_column_letter(column + 1)}")
    sheet.losses["left out hidden rows and columns"] += hidden

    numbers = sorted(sheet.rows.keys() - sheet.hidden_rows)
    covered = _fill_merges(sheet, numbers, max(used, default=0))
    # Hidden columns are closed up, or they would pass for the space between two tables.
    closed = sorted(sheet.hidden_columns)
    shifted = {at: at - bisect_left(closed, at) for at in range(max(used, default=0) + 1)}
    skipped = sorted(sheet.hidden_rows)
    lines: list[Line] = []
    for number in numbers:
        row = sheet.rows.pop(number)
        if cells := {shifted[at]: row[at] for at in sorted(row) if at not in sheet.hidden_columns}:
            above = lines[-1].number if lines else number - 1
            unseen = bisect_left(skipped, number) - bisect_right(skipped, above)
            gap = number - max(above, covered.get(above, 0)) - 1 > unseen
            declared, fields = number in sheet.header_rows, sheet.fields.get(number, 0)
            declared |= number + 1 == sheet.frozen and all(line.lone for line in lines)
            lines.append(Line(number, cells, gap, declared, fields))
    return lines


def within(lines: Sequence[Line], left: int, right: int) -> Iterator[Line]:
    """The lines as they are from one column up to, but without, another."""
    gap = False
    for line in lines:
        gap |= line.gap
        cells = {at: cell for at, cell in line.cells.items() if left <= at < right}
        if cells:
            yield Line(line.number, cells, gap, line.declared)
        gap = not cells


def columns_of(lines: Sequence[Line]) -> list[int]:
    """Those in which a cell starts."""
    return sorted({column for line in lines for column in line.starts})


def _fill_merges(sheet: Sheet, numbers: list[int], last: int) -> dict[int, int]:
    """Repeats each merged cell. Says how far down the merged cells of each row reach."""
    reach: dict[int, int] = {}
    for merge, span in enumerate(sheet.merges, start=1):
        cell = sheet.rows.get(span.top, {}).get(span.left)
        if not cell or cell.merge:  # ranges overlap only in a faulty file
            continue
        rows = numbers[bisect_left(numbers, span.top) : bisect_right(numbers, span.bottom)]
        columns = range(span.left, min(span.right, last) + 1)
        sheet.budget.spend(len(rows) * len(columns))
        for row in rows:
            sheet.rows[row].update(dict.fromkeys(columns, cell._replace(merge=merge)))
            reach[row] = max(reach.get(row, 0), span.bottom)
    return reach
