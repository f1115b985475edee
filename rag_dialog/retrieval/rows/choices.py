"""Groups the rows that a message does not tell apart. Each group is one choice of answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.rows.matching import NO_MATCH, Match, Message, Places
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.tables import Row, Table, find_tables

_FADE = 0.5  # of a message's say, with each later one


class Placed(NamedTuple):
    entry: Entry
    table: Table
    row: Row


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows of one table that the search has found, in one section or in many."""

    rows: list[Placed]
    message: Message

    @cached_property
    def context(self) -> list[str]:
        entry, table, _ = self.rows[0]
        headings = entry.section.headings[: -1 if entry.section.is_a_row else None]
        return [entry.file_name, *headings, table.caption]

    @cached_property
    def in_context(self) -> Places:
        return _union(map(self.message.match, self.context))

    @cached_property
    def columns(self) -> list[Match]:
        return [self.message.match(name) for name in self.rows[0].table.header]

    @cached_property
    def in_header(self) -> Places:
        return _union(self.columns)

    @cached_property
    def cells(self) -> list[list[Match]]:
        """A column's name within a cell's words is no sign of that row."""
        general = self.in_header | self.in_context
        found = ([self.message.match(cell) for cell in each.row.cells] for each in self.rows)
        return [[NO_MATCH if m.cover < 1 and m.places <= general else m for m in r] for r in found]

    @cached_property
    def in_cells(self) -> Places:
        return _union(match for row in self.cells for match in row)


@dataclass(frozen=True)
class Choice:
    grid: Grid
    rows: tuple[int, ...]
    places: Places
    """The words of the message that its cells have."""
    carried: float = 0
    """How much of the earlier messages they have, if that is what sets it apart."""
    alike: bool = False
    """Whether only its meaning does."""

    @property
    def placed(self) -> list[Placed]:
        return [self.grid.rows[at] for at in self.rows]

    @property
    def unexplained(self) -> Places:
        """The words of the message that neither its cells nor its table have."""
        return self.grid.message.content - self.places - self.grid.in_header - self.grid.in_context


def find_grids(entries: Iterable[Entry], message: Message) -> list[Grid]:
    """An answer that its owner wrote for a question is never cut."""
    tables: dict[object, list[Placed]] = defaultdict(list)
    for entry in sorted((e for e in entries if not e.section.questions), key=lambda e: e.position):
        section = entry.section
        for table in find_tables(section.text):
            key = (section.above, table.header) if section.is_a_row else (entry.key, table.start)
            tables[key] += (Placed(entry, table, row) for row in table.rows)
    return [Grid(rows, message) for rows in tables.values()]


def find_choices(grid: Grid, earlier: Sequence[Message]) -> Iterator[Choice]:
    """`earlier` has the newest first."""
    groups: dict[tuple[Places, Places], list[int]] = defaultdict(list)
    for at, cells in enumerate(grid.cells):
        groups[_union(cells), _union(match for match in cells if match.cover == 1)].append(at)
    for (places, _), rows in _with_lists(groups, grid.message).items():
        yield Choice(grid, tuple(rows), places)
        said = [_carried(grid, at, earlier) for at in rows] if earlier else [0]
        if max(said) > min(said):
            best = tuple(at for at, each in zip(rows, said, strict=True) if each == max(said))
            yield Choice(grid, best, places, max(said))
    whole = tuple(range(len(grid.rows)))
    if grid.in_cells and grid.in_cells <= grid.in_header | grid.in_context and len(groups) > 1:
        yield Choice(grid, whole, frozenset())


def by_meaning(grid: Grid, at: int) -> Choice:
    return Choice(grid, (at,), _union(grid.cells[at]), alike=True)


def _union(matches: Iterable[Match]) -> Places:
    return frozenset(place for match in matches for place in match.places)


def _carried(grid: Grid, at: int, earlier: Sequence[Message]) -> float:
    _, table, row = grid.rows[at]
    total = 0.0
    for age, message in enumerate(earlier):
        general = _union(map(message.match, (*table.header, *grid.context)))
        matches = [
            match for cell in row.cells if not (match := message.match(cell)).places <= general
        ]
        total += _FADE**age * (
            message.weigh(_union(matches)) + max((m.cover for m in matches), default=0)
        )
    return total


def _with_lists(
    groups: dict[tuple[Places, Places], list[int]], message: Message
) -> dict[tuple[Places, Places], list[int]]:
    """In "the saw and the drill", the rows of both are asked for."""
    named = sorted((key for key in groups if key[1]), key=lambda key: min(key[1]))
    merged, last = dict(groups), None
    compares = cue("comparisons.any").search(fold(message.text))
    for key in named[:20]:
        if last and min(key[1]) > max(last[1]):
            between = message.text[
                message.tokens[max(last[1])].end : message.tokens[min(key[1])].start
            ]
            if compares or cue("rows.and").fullmatch(fold(between)):
                rows = sorted({*merged.pop(last), *merged.pop(key)})
                merged[key := (last[0] | key[0], last[1] | key[1])] = rows
        last = key
    return merged
