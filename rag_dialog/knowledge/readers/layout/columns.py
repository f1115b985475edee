"""Puts a page's lines in reading order, down each of its columns."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from rag_dialog.knowledge.readers.layout.page import (
    CJK,
    Line,
    Page,
    Part,
    baselines,
    covered,
    drawn_together,
    joined,
    strips,
)
from rag_dialog.knowledge.readers.layout.ruled import ruled_tables
from rag_dialog.knowledge.readers.layout.unruled import with_tables

# These are in multiples of the type size.
_NARROWEST_GUTTER = 0.7
_LONG_LINE = 8

_DEEPEST = 12
_MOST_GUTTERS = 200
_STOPS = ".!?。！？"
_ENDED = re.compile(r"[.!?:;。！？：；)）\d]$")


class _Gutter(NamedTuple):
    left: float
    right: float
    first: int
    stop: int
    """The strips that it runs through."""


def in_reading_order(page: Page) -> list[Part]:
    tables, lines, turned = ruled_tables(page)
    inside = [each for each in turned if 0.1 < each.left / page.width < 0.9]  # no margin's stamp
    return [*_arranged([*tables, *lines], page, 0), *inside]


def _arranged(parts: Sequence[Part], page: Page, depth: int) -> list[Part]:
    rows = strips(parts)
    for gutter in _gutters(rows) if depth < _DEEPEST else ():
        if beside := _side_by_side(rows[gutter.first : gutter.stop], gutter):
            top, taken = min(part.top for part in beside), set(beside)
            above = [part for part in parts if part not in taken and part.top < top]
            below = [part for part in parts if part not in taken and part.top >= top]
            left, right = (list(_column(side, page, depth + 1)) for side in _sides(beside, gutter))
            before, after = _arranged(above, page, depth + 1), _arranged(below, page, depth + 1)
            if _wraps(before, right, right, left):
                return [*before, *_with_box([*right, *after], len(right) - 1, left)]
            if _wraps(left, after, left, right):
                return [*before, *_with_box([*left, *after], len(left), right)]
            return [*before, *left, *right, *after]
    arranged: list[Part] = []
    for is_line, run in groupby(sorted(parts, key=lambda p: p.top), lambda p: isinstance(p, Line)):
        found = list(run)
        lines = [each for each in found if isinstance(each, Line)]
        for piece in with_tables(lines, page) if is_line else found:
            arranged += map(joined, baselines(piece)) if isinstance(piece, list) else [piece]
    return arranged


def _wraps(upper: list[Part], lower: list[Part], text: list[Part], box: list[Part]) -> bool:
    """Whether a sentence goes from one to the other, around a box beside the text."""
    if not (upper and lower and box):
        return False
    last, first = upper[-1], lower[0]
    if not isinstance(last, Line) or not isinstance(first, Line) or last.text[-1] in _STOPS:
        return False
    wide, narrow = (max(p.right for p in e) - min(p.left for p in e) for e in (text, box))
    near = 0 < first.baseline - last.baseline < 2 * last.size and last.size == first.size
    runs_on = first.text[0].islower() or CJK.match(first.text)
    return near and narrow < 0.8 * wide and last.ems > _LONG_LINE and bool(runs_on)


def _with_box(text: list[Part], start: int, box: list[Part]) -> list[Part]:
    """It waits for a line that ends a sentence."""
    ends = (
        at + 1
        for at, part in enumerate(text[start:], start)
        if not isinstance(part, Line) or part.text[-1] in _STOPS
    )
    stop = next(ends, len(text))
    return [*text[:stop], *box, *text[stop:]]


def _column(parts: Sequence[Part], page: Page, depth: int) -> Iterator[Part]:
    edge = max(part.right for part in parts)
    for part in _arranged(parts, page, depth):
        yield replace(part, edge=edge) if isinstance(part, Line) and not part.edge else part


def _gutters(rows: Sequence[list[Part]]) -> list[_Gutter]:
    """The white channels that run down through two strips or more, the tallest first."""
    if not rows:
        return []
    least = _NARROWEST_GUTTER * median(part.size for row in rows for part in row)
    start, end = min(p.left for r in rows for p in r), max(p.right for r in rows for p in r)
    found, running = list[_Gutter](), dict[tuple[float, float], int]()
    for at, row in enumerate([*rows, None]):
        inked = covered(((p.left, p.right) for p in row), least) if row else [(start, end)]
        edges = [start, *(edge for span in inked for edge in span), end]
        gaps = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= least]
        going = dict.fromkeys(gaps, at)
        for (left, right), first in list(running.items())[:_MOST_GUTTERS]:
            narrowed = [(max(left, a), min(right, b)) for a, b in gaps]
            narrowed = [(a, b) for a, b in narrowed if b - a >= least]
            going |= {each: min(first, going.get(each, at)) for each in narrowed}
            if not narrowed and start < left and right < end:
                found.append(_Gutter(left, right, first, at))
        running = going

    def tallness(gutter: _Gutter) -> float:
        return max(part.bottom for part in rows[gutter.stop - 1]) - rows[gutter.first][0].top

    return sorted(found, key=tallness, reverse=True)[:_MOST_GUTTERS]


def _sides(parts: Sequence[Part], gutter: _Gutter) -> tuple[list[Part], list[Part]]:
    return [p for p in parts if p.left < gutter.left], [p for p in parts if p.left > gutter.left]


def _side_by_side(rows: Sequence[list[Part]], gutter: _Gutter) -> list[Part]:
    """The parts that stand in columns on its two sides. A gap between cells has none."""
    # A scan, and some programs, give the lines across the page, whatever columns they are in.
    beside = [part for row in _trimmed(rows, gutter) for part in row]
    left, right = _sides(beside, gutter)
    by_line = _crossings(beside, gutter) > min(len(strips(left)), len(strips(right)))
    if by_line and _flows(left, gutter.left) and _flows(right, gutter.right):
        return beside
    groups = [each for each in drawn_together(rows) if all(_sides(each, gutter))]
    left, right = _sides(largest := max(groups, key=len, default=[]), gutter)
    fewer = min(len(strips(left)), len(strips(right)))
    apart = fewer and _crossings(largest, gutter) < 3 + fewer / 3
    return (
        largest if apart and (len(groups) < 3 or fewer > 12) and _are_columns(left, right) else []
    )


def _crossings(parts: Sequence[Part], gutter: _Gutter) -> int:
    """How often the drawing goes from one side to the other."""
    sides = (part.left < gutter.left for part in sorted(parts, key=lambda part: part.order))
    return sum(one != other for one, other in pairwise(sides))


def _are_columns(left: Sequence[Part], right: Sequence[Part]) -> bool:
    """Of two sides that are drawn one after the other."""
    if not all(isinstance(part, Line) for part in (*left, *right)):
        return True
    depths = sorted(len(strips(side)) for side in (left, right))
    if depths[1] < 3:
        return depths[0] == 2 and _is_wide(left) and _is_wide(right)
    if _is_wide(left) and _is_wide(right):
        return True
    # Otherwise they may be a table that is drawn a column at a time.
    by_rows = any(_is_drawn_by_rows(side) for side in (left, right))
    return depths[0] > 4 and (by_rows or not _level(left, right))


def _is_wide(side: Sequence[Part]) -> bool:
    start = min(part.left for part in side)
    long = sum(p.right - p.left > _LONG_LINE * p.size and p.left < start + 4 * p.size for p in side)
    return long >= 0.3 * len(strips(side))


def _is_drawn_by_rows(side: Sequence[Part]) -> bool:
    steps = pairwise(sorted(side, key=lambda part: part.order))
    return sum(b.left > a.right and abs(a.top - b.top) < a.size for a, b in steps) > len(side) / 4


def _level(left: Sequence[Part], right: Sequence[Part]) -> bool:
    """Whether nearly every line of the side with fewer has one level with it on the other."""
    few, many = sorted((sorted(part.bottom for part in side) for side in (left, right)), key=len)
    slack = 0.2 * left[0].size if left else 0
    near = (many[min(bisect_left(many, each - slack), len(many) - 1)] - each for each in few)
    return sum(abs(offset) <= slack for offset in near) >= 0.85 * len(few)


def _trimmed(rows: Sequence[list[Part]], gutter: _Gutter) -> Sequence[list[Part]]:
    """Without a title above the columns, or the heading of what follows them."""
    both = [at for at, row in enumerate(rows) if _sides(row, gutter)[1]]
    if not both:
        return []
    usual, last = median(part.size for row in rows for part in row), rows[-1][0]
    heads = isinstance(last, Line) and (last.bold or last.size > 1.1 * usual)
    return rows[both[0] : len(rows) - (heads and both[-1] < len(rows) - 1)]


def _flows(side: Sequence[Part], gutter: float) -> bool:
    """Whether the text that is nearest the gutter runs on from line to line."""
    lines = [part for part in side if isinstance(part, Line)]
    if not lines:
        return bool(side)
    columns = covered(((e.left, e.right) for e in lines), _NARROWEST_GUTTER * lines[0].size)
    start, end = min(columns, key=lambda span: min(abs(edge - gutter) for edge in span))
    rows = [joined(row) for row in baselines(e for e in lines if start <= e.left <= end)]
    wrapped = sum(
        line.ems > _LONG_LINE
        and not line.gapped
        and below.baseline - line.baseline < 2.2 * line.size
        and not _ENDED.search(line.text)
        and line.right > end - (2 * line.size if CJK.match(below.text) else 0.3 * (end - start))
        and bool(below.text[0].islower() or CJK.match(below.text))
        for line, below in pairwise(rows)
    )
    return wrapped >= max(2, 0.25 * len(rows))
