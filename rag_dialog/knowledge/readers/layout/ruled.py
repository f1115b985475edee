"""Finds the tables whose cells are drawn."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rag_dialog.knowledge.readers.layout.page import (
    Line,
    Page,
    Rule,
    Table,
    baselines,
    cell_text,
    covered,
)
from rag_dialog.knowledge.readers.layout.rows import NUMBER, logical_rows

SLACK = 3.0  # points, within which two rules meet

_MOST_RULES = 1500  # in each direction. More are a drawing
_LONGEST_CELL = 40  # lines. A longer one is a column of the page
_LEAST_FILLED = 0.15  # of the cells. Fewer are a chart's grid
_LABEL = re.compile(r"\D{2,40}[:：] ?\S")


def merged(rules: Iterable[Rule]) -> list[Rule]:
    """Programs draw one rule in pieces, a cell at a time."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > SLACK:
            levels.append([])
        levels[-1].append(rule)
    spans = ((each[0].at, covered((rule[1:] for rule in each), SLACK)) for each in levels)
    whole = [Rule(at, *span) for at, found in spans for span in found if span[1] - span[0] > 6]
    return whole if len(whole) <= _MOST_RULES else []


def ruled_tables(page: Page) -> tuple[list[Table], list[Line], list[Line]]:
    """Also gives the lines, level and turned, that are in none of them."""
    tables, rest = [], [*page.lines, *page.turned]
    for across, down in _grids(page.across, page.down):
        if table := _table(across, down, rest):
            tables.append(table)
            taken = set(table.lines)
            rest = [line for line in rest if line not in taken]
    turned = set(page.turned)
    return tables, [e for e in rest if e not in turned], [e for e in rest if e in turned]


def _grids(across: list[Rule], down: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The sets of rules that meet, the outer before any inside its cells."""
    if not across or not down:
        return []
    (y, left, right), (x, top, bottom) = np.array(across).T[..., np.newaxis], np.array(down).T
    meets = (left - SLACK <= x) & (x <= right + SLACK) & (top - SLACK <= y) & (y <= bottom + SLACK)
    first, second = np.nonzero(meets)
    count = len(across) + len(down)
    links = coo_array((np.ones(len(first)), (first, second + len(across))), shape=(count, count))
    grids: dict[int, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for at, label in enumerate(connected_components(links, directed=False)[1]):
        grids[label][at >= len(across)].append(
            across[at] if at < len(across) else down[at - len(across)]
        )
    return [grid for grid in grids.values() if all(grid)]


def _edges(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    """A table need have no frame."""
    places = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return (
        [start] * (start < places[0] - 2 * SLACK) + places + [end] * (end > places[-1] + 2 * SLACK)
    )


def _table(across: list[Rule], down: list[Rule], lines: Sequence[Line]) -> Table | None:
    xs, ys = _edges(down, across), _edges(across, down)
    if len(xs) < 3 or len(ys) < 3:
        return None
    placed: dict[int, dict[Line, int]] = defaultdict(dict)
    for line in lines:
        x, y = (
            min(line.left + line.size / 2, (line.left + line.right) / 2),
            line.top / 2 + line.bottom / 2,
        )
        if xs[0] < x < xs[-1] and ys[0] < y < ys[-1]:
            placed[bisect_right(ys, y) - 1][line] = bisect_right(xs, x) - 1
    divided = {row for row, own in placed.items() if _is_divided(own, xs, down)}
    owners = _merged_cells(xs, ys, across, down, divided)
    cells: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for row, column_of in placed.items():
        for line, column in column_of.items():
            cells[owners[row][column]].append(line)
    rows, columns = sorted({row for row, _ in cells}), sorted({column for _, column in cells})
    distinct = len({owner for row in owners for owner in row})
    if min(len(rows), len(columns)) < 2 or len(cells) < max(3, _LEAST_FILLED * distinct):
        return None
    grouped = sum(len(cell) for cell in cells.values() if _has_columns(cell))
    if grouped > (0 if len(rows) <= 4 else sum(map(len, cells.values())) / 3):
        return None
    inside = sorted((line for cell in cells.values() for line in cell), key=lambda e: e.top)
    frame = xs[0], xs[-1], ys[0], ys[-1]
    if _is_a_boxed_form(cells, [owners[row] for row in rows]):
        boxes = [[cell_text(cells[place])] for place in sorted(cells)]
        return Table(boxes, [frame[:2]], inside, *frame, ruled=True, boxed=True)
    grid = []
    for row in rows:
        own = [cells.get(owners[row][column], []) for column in columns]
        if len(rows) <= 3 and (inner := _unruled_rows(own)):
            grid += inner
        elif max(len(baselines(cell)) for cell in own) > _LONGEST_CELL:
            return None
        elif len({owners[row][column] for column in columns}) == 1:  # a title, or a note
            grid.append([cell_text(own[0])] + [""] * (len(own) - 1))
        else:
            grid.append([cell_text(cell) for cell in own])
    spans = list(pairwise([*(xs[column] for column in columns), xs[-1]]))
    return Table(grid, spans, inside, *frame, ruled=True)


def _is_a_boxed_form(
    cells: Mapping[tuple[int, int], list[Line]], owners: Sequence[list[tuple[int, int]]]
) -> bool:
    """Whether its rows are divided in many ways, and most of its boxes have a label in them."""
    divisions = Counter(tuple(column for _, column in row) for row in owners)
    if len(divisions) < 3 or divisions[tuple(range(len(owners[0])))] > len(owners) / 2:
        return False
    labelled = sum(
        len({(line.font, line.size) for line in cell}) > 1 or bool(_LABEL.match(cell_text(cell)))
        for cell in cells.values()
    )
    return labelled > 0.6 * len(cells)


def _is_divided(column_of: dict[Line, int], xs: Sequence[float], down: Sequence[Rule]) -> bool:
    """Whether a row's texts keep within their columns. Shading, or a style, may hide its rules."""
    within = all(line.right < xs[column + 1] + SLACK for line, column in column_of.items())
    if not within or len(column_of) < 2:
        return False
    first = baselines(column_of)[0]
    unruled = not any(xs[0] < r.at < xs[-1] and r.start < first[0].top < r.end for r in down)
    apart = len({column_of[line] for line in first}) > 1
    return len({0, *column_of.values()}) == len(xs) - 1 or (unruled and apart)


def _has_columns(cell: Sequence[Line]) -> bool:
    """Rules may part only groups of columns."""
    rows = baselines(cell)
    apart = covered(((line.left, line.right) for line in cell), 0.3 * cell[0].size)
    return len(apart) > 1 and sum(len(row) > 1 for row in rows) >= max(3, len(rows) / 2)


def _unruled_rows(cells: Sequence[list[Line]]) -> list[list[str]]:
    """Those of a body that has rules between its columns only."""
    if sum(len(baselines(cell)) > 2 for cell in cells) < 2 or len(baselines(cells[0])) < 3:
        return []
    column_of = {line: at for at, cell in enumerate(cells) for line in cell}
    rows = [
        [cell_text(line for line in row if column_of[line] == at) for at in range(len(cells))]
        for row in logical_rows(column_of, [])
    ]
    figures = any(all(map(NUMBER.fullmatch, column)) for column in zip(*rows, strict=True))
    return rows if len(rows) > 2 - figures else []


def _merged_cells(
    xs: list[float], ys: list[float], across: list[Rule], down: list[Rule], divided: set[int]
) -> list[list[tuple[int, int]]]:
    """For each place in the grid, the row and column at which its cell begins."""
    drawn: dict[tuple[bool, float], list[Rule]] = defaultdict(list)
    for upright, rules in ((False, across), (True, down)):
        for rule in rules:
            drawn[upright, rule.at].append(rule)

    def parted(upright: bool, at: float, start: float, end: float) -> bool:
        return any(rule.start < (start + end) / 2 < rule.end for rule in drawn[upright, at])

    owners: list[list[tuple[int, int]]] = []
    for row, (top, bottom) in enumerate(pairwise(ys)):
        owners.append([])
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and row not in divided and not parted(True, left, top, bottom):
                owners[row].append(owners[row][-1])
            elif row and not parted(False, top, left, right):
                owners[row].append(owners[row - 1][column])
            else:
                owners[row].append((row, column))
    return owners
