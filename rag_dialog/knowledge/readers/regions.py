"""Divides a sheet among the tables that are stacked on it or stand side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rag_dialog.knowledge.readers.cues import (
    SAMPLE,
    figure_columns,
    has_colon,
    is_figure,
    is_name,
    is_total,
    is_word,
    shape,
    share,
    stands_out,
)
from rag_dialog.knowledge.readers.grid import Line, columns_of, within
from rag_dialog.knowledge.readers.headers import could_head, find_header, is_surely_header

_DEEPEST = 3
_MOST_SIDE_BY_SIDE = 30
_LOOKAHEAD = 12


@dataclass(frozen=True, slots=True)
class Region:
    lines: list[Line]
    """A table or a form, with the lines of one cell above it, and for the last also below."""
    side: bool = False
    """Whether it is beside another."""


def regions(lines: list[Line], depth: int = 0) -> Iterator[Region]:
    """From the top down and from left to right."""
    if depth < _DEEPEST and (cuts := _cuts(lines)):
        top = next(at for at, line in enumerate(lines) if not line.lone)
        if top:
            yield Region(lines[:top])
        for left, right in pairwise([0, *cuts, max(max(line.cells) for line in lines) + 1]):
            for region in regions(list(within(lines[top:], left, right)), depth + 1):
                yield Region(region.lines, side=True)
        return
    stack = list(_stacked(lines))
    for each in stack:
        yield from regions(each, depth + 1) if stack[1:] and depth < _DEEPEST else [Region(each)]


def _cuts(lines: list[Line]) -> list[int]:
    """The columns at which another table starts."""
    rows = [line for line in lines if not line.lone]
    if len(rows) < 2:
        return []
    used = sorted({column for line in rows for column in line.cells})
    edges = [used[0], *(b for a, b in pairwise(used) if b > a + 1), used[-1] + 1]
    if not 2 < len(edges) <= _MOST_SIDE_BY_SIDE + 1:
        return _repeats(rows)
    parts = [list(within(rows, left, right)) for left, right in pairwise(edges)]
    cuts: list[int] = []
    left = parts[0]
    for edge, right in zip(edges[1:], parts[1:], strict=False):
        if _stand_apart(left, right):
            cuts.append(edge)
        left = list(
            within(rows[: SAMPLE * 10], cuts[-1] if cuts else 0, max(columns_of(right)) + 1)
        )
    return cuts


def _stand_apart(left: list[Line], right: list[Line]) -> bool:
    """An empty column may also be mere spacing. Then the rows on its right have no labels."""
    ours, theirs = ([line for line in side if not line.lone] for side in (left, right))
    if not ours or not theirs:
        return False
    if len(theirs) > 1 and _texts(ours[0]) == _texts(theirs[0]):
        return True
    column = columns_of(theirs)[0]
    labels = [line.cells[column] for line in theirs[1:SAMPLE] if column in line.cells]
    worded = share(map(is_word, labels or [theirs[0].first])) > 0.7
    distinct = len({cell.text for cell in labels}) >= 0.8 * len(labels)
    numbers = {line.number for line in left}
    beyond = any(line.number not in numbers for line in theirs[2:])
    return beyond or (worded and (distinct or len(theirs) != len(ours)))


def _repeats(rows: list[Line]) -> list[int]:
    """A long list may be folded to fit the page, as in Name | Phone | Name | Phone."""
    names, starts = _texts(rows[0]), rows[0].starts
    period = names.index(names[0], 1) if names[0] in names[1:] else 0
    if not 1 < period >= len(names) / _MOST_SIDE_BY_SIDE or len(set(names)) != period:
        return []
    folded = names == names[:period] * (len(names) // period) and could_head(rows[0], rows[1:])
    return list(starts[period::period]) if folded and starts[0] <= rows[1].starts[0] else []


def _texts(line: Line) -> list[str]:
    return [cell.text for cell in line.own]


def _stacked(lines: list[Line]) -> Iterator[list[Line]]:
    start = 0
    while start < len(lines):
        first = next((at for at in range(start, len(lines)) if not lines[at].lone), None)
        if first is None:
            yield lines[start:]
            return
        top, body = find_header(_band(lines, first, over_gaps=True))
        if any(line.gap for line in lines[first + 1 : first + top + 1]):
            top, body = find_header(_band(lines, first))
        end = _end(lines, first + top, first + body)
        yield lines[start:end]
        start = end


def _band(lines: list[Line], start: int, over_gaps: bool = False) -> list[Line]:
    """The rows down to the next blank one. A header may have one straight below it."""
    band = lines[start : start + SAMPLE]
    for at, line in enumerate(band):
        if at and line.gap and sum(not each.lone for each in band[:at]) > (2 if over_gaps else 0):
            return band[:at]
    return band


def _end(lines: list[Line], top: int, body: int) -> int:
    """Just after the last row of the table whose header is from `top` to `body`."""
    header = lines[top] if body > top else None
    rows: list[Line] = []
    last, grouped = max(body - 1, top), False
    for at in range(body, len(lines)):
        line = lines[at]
        if line.lone:
            continue
        apart = line.gap or at > last + 1
        titled = at > last + 1 and lines[last + 1].gap
        # Groups would have begun with the first row, so a later title heads another table.
        if rows and titled and not grouped and _is_new_table(lines, at, header, rows):
            return last + 1
        grouped = grouped or (not rows and at > body)
        if rows and _starts_another(lines, at, header, rows, apart):
            return last + 1
        if not rows and header and apart and _replaces(header, lines, at):
            return last + 1
        if len(rows) < SAMPLE:
            rows.append(line)
        last = at
    return len(lines)


def _is_new_table(lines: list[Line], at: int, header: Line | None, rows: list[Line]) -> bool:
    """Whether the rows under a title have their own header, or no use for the one above."""
    first, *below = band = _band(lines, at)
    if could_head(first, below):
        return True
    if not header:
        return len(first.starts) <= 2
    # A header that has a title for its corner, as in Cakes | Slice | Whole, is that part's alone.
    unused = set(header.starts).intersection(*(row.cells for row in rows)) - set(columns_of(band))
    return bool(unused) and not any(map(is_name, header.own))


def _replaces(header: Line, lines: list[Line], at: int) -> bool:
    """Whether what was taken for a header was only a line above the table."""
    band = _band(lines, at)
    grouped = not (lines[at].gap or lines[at - 1].gap) and any(line.lone for line in band[1:-1])
    if grouped and lines[at].starts == header.starts and not lines[at].own[-1].bold:
        return False
    return len(lines[at].starts) >= len(header.starts) and is_surely_header(band[0], band[1:])


def _starts_another(
    lines: list[Line], at: int, header: Line | None, rows: list[Line], apart: bool
) -> bool:
    line = lines[at]
    if line.declared:
        return True
    echoes = sum(line.text(c) == header.text(c) for c in line.starts) if header else 0
    if header and echoes == len(line.starts) == len(header.starts):
        return True
    last, above = line.cells[line.starts[-1]], rows[-1].cells[rows[-1].starts[-1]]
    restyled = last.bold > above.bold or (last.fill not in ("", above.fill))
    if not (apart or echoes or restyled) or (is_total(line) and not echoes):
        return False
    if not echoes and last.bold <= above.bold and _is_like(line, rows[-1]):
        return False
    figures = figure_columns(rows)
    under = [line.cells[column] for column in line.starts if column in figures]
    fits = share(map(is_figure, under)) >= 0.5
    if not apart and fits and not echoes:
        return False
    band = _band(lines, at)[:_LOOKAHEAD]
    below = band[1:] or lines[at + 1 : at + _LOOKAHEAD]
    marked = stands_out(line.own[1:], [cell for row in rows for cell in row.own[1:]])
    named = share(map(is_name, line.own)) >= 0.5
    if is_surely_header(line, below):
        # "Free" or "on request" in a column of prices is no header.
        unlike = sum(map(is_word, under)) > 1 or figure_columns(below) != figures
        if marked or echoes or named or (apart and unlike):
            return True
    if not apart:
        return False
    if len(band) > 2 and not lines[at + 1].lone and _has_two_tiers(band):
        return True
    return not _continues(band, [*([header] if header else []), *rows], figures)


def _is_like(line: Line, row: Line) -> bool:
    """A quick test, as every row of a long table may be striped or follow a blank one."""
    shapes = [shape(cell) for cell in line.own]
    if line.starts != row.starts or shapes != [shape(cell) for cell in row.own]:
        return False
    if set(shapes) == {"word"}:
        return not line.gap and not any(map(is_name, line.own)) and not line.first.bold
    return not is_name(line.first)


def _has_two_tiers(band: Sequence[Line]) -> bool:
    top, body = find_header(band)
    return top == 0 and body > 1


def _continues(band: list[Line], above: list[Line], figures: set[int]) -> bool:
    """Whether rows after a break fit the columns of the table above."""
    rows = [line for line in band if not line.lone and not is_total(line)]
    known, used = {at for line in above for at in line.cells}, set(columns_of(rows))
    if not rows:
        return True
    if len(used - known) > (len(used) > 3) or has_colon(rows[0].first) > has_colon(above[-1].first):
        return False
    under = [row.cells[at] for row in rows for at in row.starts if at in figures]
    if sum(map(is_word, under)) > max(sum(map(is_figure, under)), len(rows) == 1 and used == known):
        return False
    if figure_columns(rows) - figures and len(above) > 2:
        worded = {at for line in above[1:] for at in line.starts if is_word(line.cells[at])}
        if figure_columns(rows) & worded - figures - _mixed(above):
            return False
    if under and all(map(is_figure, under)) and not any(is_name(row.first) for row in rows):
        return True
    narrowest = min(len(line.starts) for line in above)
    return len(used) >= narrowest or (len(used) > 2 and len(used) * 2 > narrowest)


def _mixed(lines: list[Line]) -> set[int]:
    return {at for line in lines for at in line.starts if is_figure(line.cells[at])}
