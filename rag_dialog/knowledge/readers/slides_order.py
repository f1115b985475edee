"""Puts a slide's shapes in reading order. The file has them in the order in which they overlap."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rag_dialog.knowledge.readers.common import one_line
from rag_dialog.knowledge.readers.outline import Block, table
from rag_dialog.text.language import count_words

_MARGIN = 0.08  # of a box, which its neighbour may overlap
_LONGEST_LABEL = 8  # words
_NARROWER = 0.7
_DEEPEST_CUT = 12


class Box(NamedTuple):
    """In shares of the slide's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass(frozen=True, eq=False)
class Shape:
    box: Box
    blocks: Sequence[Block]
    role: str = ""
    """The type of its placeholder, or "text" for any other shape that only has text."""

    @property
    def look(self) -> tuple[float, bool]:
        return self.blocks[0].size, self.blocks[0].bold

    @property
    def text(self) -> str:
        return one_line(" ".join(block.text for block in self.blocks))


def in_order(shapes: Sequence[Shape], depth: int = 0) -> list[Block]:
    """Columns from left to right, and what spans them from top to bottom."""
    columns, rows = _columns(shapes), _rows(shapes)
    if (
        lines := _as_grid(rows, columns)
        or _as_labelled_list(columns)
        or _as_timeline(rows, columns)
    ):
        return lines
    parts = columns if columns[1:] else _bands(rows)
    if len(parts) < 2 or depth > _DEEPEST_CUT:
        ordered = sorted(shapes, key=lambda shape: (round(shape.box.top, 2), shape.box.left))
        return [block for shape in ordered for block in shape.blocks]
    return [block for part in parts for block in in_order(part, depth + 1)]


def _as_grid(rows: list[list[Shape]], columns: list[list[Shape]]) -> list[Block]:
    """Boxes that are set out as a table is, or as labels beside their values, are read across."""
    if len(rows) < 2 or len(columns) < 2 or any(len(row) != len(columns) for row in rows):
        return []
    grid = [sorted(row, key=lambda shape: shape.box.left) for row in rows]
    if any(len(each) != len(rows) for each in columns):
        return []
    if any(s.role != "text" for row in grid for s in row):
        return []
    if any(count_words(row[0].text) > _LONGEST_LABEL for row in grid):
        return []
    looks = [[shape.look for shape in row] for row in grid]
    widths = [shape.box.right - shape.box.left for shape in grid[0]]
    labelled = looks[1][0] != looks[1][1] or widths[0] < _NARROWER * widths[1]
    if any(each != looks[1] for each in looks[2:]) or not (labelled or grid[2:]):
        return []
    if len(columns) == 2 and looks[0] == looks[1]:
        return [Block(f"{name.text.rstrip(':：')}: {value.text}") for name, value in grid]
    return table([shape.text for shape in row] for row in grid) if grid[2:] else []


def _as_labelled_list(columns: list[list[Shape]]) -> list[Block]:
    """A box beside each item of a list is that item's label."""
    if len(columns) != 2 or columns[1][1:] or columns[1][0].blocks[1:]:
        return []
    [listed], left = columns[1], sorted(columns[0], key=lambda shape: shape.box.top)
    items = re.split(r"\n+(?=\S)", listed.blocks[0].text)
    labels, below = left[: len(items)], left[len(items) :]
    beside = [s for s in left if s.box.bottom > listed.box.top and s.box.top < listed.box.bottom]
    short = all(s.look == left[0].look and count_words(s.text) <= _LONGEST_LABEL for s in labels)
    if len(items) < 3 or beside[: len(items)] != labels or len(labels) < len(items) or not short:
        return []
    if any(shape.look == left[0].look for shape in below):
        return []
    pairs = zip(labels, items, strict=True)
    lines = (Block(f"- {s.text}: {item.removeprefix('- ')}", item=True) for s, item in pairs)
    return [*lines, *(block for shape in below for block in shape.blocks)]


def _as_timeline(rows: list[list[Shape]], columns: list[list[Shape]]) -> list[Block]:
    """Labels along an axis lead their texts, which stand above and below it by turns."""
    for axis, across in ((rows, columns), (columns, rows)):
        if len(axis) != 3 or len(across) < 3 or any(len(stop) != 2 for stop in across):
            continue
        labels = axis[1]
        stops = [sorted(stop, key=lambda shape: shape not in labels) for stop in across]
        short = all(count_words(label.text) <= _LONGEST_LABEL for label in labels)
        if short and all(a in labels and b not in labels for a, b in stops):
            return [Block(f"{label.text.rstrip(':：')}: {text.text}") for label, text in stops]
    return []


def _bands(rows: list[list[Shape]]) -> list[list[Shape]]:
    """Rows that share their columns stay together, as two titles do with the text under each."""
    bands = rows[:1]
    for row in rows[1:]:
        if _columns(bands[-1])[1:] and _columns(bands[-1] + row)[1:]:
            bands[-1] = bands[-1] + row
        else:
            bands.append(row)
    return bands


def _columns(shapes: Sequence[Shape]) -> list[list[Shape]]:
    return _split(shapes, lambda box: (box.left, box.right))


def _rows(shapes: Sequence[Shape]) -> list[list[Shape]]:
    return _split(shapes, lambda box: (box.top, box.bottom))


def _split(
    shapes: Sequence[Shape], extent: Callable[[Box], tuple[float, float]]
) -> list[list[Shape]]:
    """At every gap that no shape crosses."""

    def core(shape: Shape) -> tuple[float, float]:
        start, end = extent(shape.box)
        return start + _MARGIN * (end - start), end - _MARGIN * (end - start)

    parts: list[list[Shape]] = []
    reach = 0.0
    for shape in sorted(shapes, key=core):
        start, end = core(shape)
        if not parts or start > reach:
            parts.append([])
            reach = end
        parts[-1].append(shape)
        reach = max(reach, end)
    return parts
