"""What stands on a page. Lengths are along and down its text, so rotation is no matter."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from rag_dialog.knowledge.readers.layout.hyphens import is_compound

CJK = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_TIED = re.compile(r"https?:(?://)?$|\w@$|://\S*[/_]$|://(?:www\.)?[\w-]+\.$")

Interval = tuple[float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """Words on one baseline, with no gap as wide as those between columns."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    order: int = 0
    """Its place among the page's lines as they are drawn."""
    bold: bool = False
    font: str = ""
    """With its colour. Empty if the line has several, or if that is not known."""
    fixed: bool = False
    """Whether its letters are all equally wide, as in code."""
    gapped: bool = False
    """Whether it was joined from lines that stood far apart."""
    pieces: tuple["Line", ...] = ()
    edge: float = 0
    """The right edge of its column, if the page has several."""

    @property
    def top(self) -> float:
        return self.baseline - 0.7 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.1 * self.size

    @property
    def ems(self) -> float:
        return (self.right - self.left) / self.size

    def as_a_row(self) -> "Table":
        lines = [*self.pieces] or [self]
        cells, columns = [each.text for each in lines], [(e.left, e.right) for e in lines]
        return Table([cells], columns, lines, self.left, self.right, self.top, self.bottom)


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    rows: list[list[str]]
    columns: list[Interval]
    lines: list[Line]
    left: float
    right: float
    top: float
    bottom: float
    headed: bool = False
    """Whether a lone rule marks its header, or a later page repeats it."""
    ruled: bool = False
    boxed: bool = False
    """Whether it is a form whose boxes each hold a label and its value. Each is then a row."""

    @property
    def order(self) -> int:
        return self.lines[len(self.lines) // 2].order

    @property
    def page(self) -> int:
        return self.lines[0].page

    @property
    def size(self) -> float:
        return self.lines[-1].size


Part = Line | Table
T = TypeVar("T", bound=Part)


class Rule(NamedTuple):
    """A drawn line, or the edge of a shaded box."""

    at: float
    start: float
    end: float


@dataclass
class Page:
    number: int
    width: float
    height: float
    lines: list[Line] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    turned: list[Line] = field(default_factory=list)
    """Lines at a right angle to the rest, each placed at its middle."""


def strips(parts: Iterable[T]) -> list[list[T]]:
    """From the top, with white space all the way across between each and the next."""
    found: list[list[T]] = []
    bottom = 0.0
    for part in sorted(parts, key=lambda each: each.top):
        if not found or part.top >= bottom:
            found.append([])
            bottom = part.bottom
        found[-1].append(part)
        bottom = max(bottom, part.bottom)
    return found


def baselines(lines: Iterable[Line]) -> list[list[Line]]:
    """From the top, and each from the left."""
    found: list[list[Line]] = []
    for line in sorted(lines, key=lambda each: each.baseline):
        first = found[-1][0] if found else None
        if first is None or not _is_level(first, line):
            found.append([])
        found[-1].append(line)
    return [sorted(each, key=lambda line: line.left) for each in found]


def _is_level(first: Line, line: Line) -> bool:
    """Small type may stand close under a large title."""
    small, large = sorted((first.size, line.size))
    stacked = (
        large > 2 * small and min(first.right, line.right) - max(first.left, line.left) > large
    )
    return line.baseline - first.baseline <= 0.45 * (small if stacked else large)


def drawn_together(rows: Sequence[list[T]]) -> list[list[T]]:
    """Joins the strips whose drawing is interleaved, as of a table's row or of two columns."""
    groups: list[tuple[int, list[T]]] = []
    for row in rows:
        first, last, parts = min(p.order for p in row), max(p.order for p in row), list(row)
        while groups and groups[-1][0] > first:
            end, above = groups.pop()
            above += parts
            last, parts = max(last, end), above
        groups.append((last, parts))
    return [parts for _, parts in groups]


def covered(spans: Iterable[Interval], least_gap: float) -> list[Interval]:
    """Their union, from the left."""
    merged: list[Interval] = []
    for start, end in sorted(spans):
        if merged and start - merged[-1][1] < least_gap:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def joined(row: Sequence[Line]) -> Line:
    """Of lines on one baseline. Code keeps its spacing."""
    if len(row) == 1:
        return row[0]
    main, fixed = max(row, key=lambda each: len(each.text)), all(each.fixed for each in row)
    text, gaps = row[0].text, [after.left - before.right for before, after in pairwise(row)]
    for line, gap in zip(row[1:], gaps, strict=True):
        chinese = CJK.match(text[-1]) and CJK.match(line.text)
        spaces = round(gap / main.size / main.ems * len(main.text)) if fixed and main.ems else 1
        text += " " * (gap > main.size * (0.5 if chinese else 0.15)) * max(spaces, 1) + line.text
    return replace(
        main,
        text=text,
        left=row[0].left,
        right=max(each.right for each in row),
        bold=all(each.bold for each in row),
        font=main.font
        if all(each.font == main.font for each in row[len(row[0].text) < 9 :])
        else "",
        fixed=fixed,
        pieces=tuple(row),
        gapped=max(gaps[len(row[0].text) < 9 :], default=0) > 2 * main.size,
    )


def seam(line: str, following: str) -> str:
    """What stood where a line was wrapped."""
    tied = _TIED.search(line[-200:]) and not following[0].isupper()
    unspaced = not line or CJK.match(line[-1]) or CJK.match(following) or tied
    return "" if unspaced or re.search(r"\w[-\xad]$|[\dA-Z]–$", line[-2:]) else " "


def cell_text(lines: Iterable[Line]) -> str:
    text = ""
    for row in baselines(lines):
        more = " ".join(joined(row).text.split())
        if re.search("[a-z]{2}\xad$", text) and more[:1].islower() and not is_compound(text, more):
            text = text[:-1] + more
        else:
            text += seam(text, more) + more
    return text.replace("\xad", "-")
