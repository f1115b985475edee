"""Tells which lines of a table begin a row, and which carry on a cell that is wrapped."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.page import CJK, Line, drawn_together, strips

NUMBER = re.compile(r"[^\w\s]{0,3} ?\d[\d\W]*[^\W\d]{0,3}")


def logical_rows(column_of: Mapping[Line, int], rules: Sequence[float]) -> list[list[Line]]:
    """`rules` has the heights of those that cross the table."""
    groups = drawn_together(strips(column_of))
    rows = [r for g in groups for r in (strips(g) if _is_several(g, column_of, groups) else [g])]
    edges: dict[int, float] = {}
    for line, column in column_of.items():
        edges[column] = max(edges.get(column, 0), line.right - line.left)
    spans = [(max(e.bottom for e in a), min(e.top for e in b)) for a, b in pairwise(rows)]
    ruled = [any(start <= at <= end for at in rules) for start, end in spans]
    starts = [any(column_of[line] == 0 for line in row) for row in rows[1:]]
    keyed = sorted(end - start for (start, end), has in zip(spans, starts, strict=True) if has)
    usual = keyed[len(keyed) * 2 // 3] if keyed else 0
    all_ruled = sum(ruled) > 1 and sum(ruled) >= 0.6 * sum(starts)

    found = [list(rows[0])]
    for row, (start, end), has_rule, has_key in zip(rows[1:], spans, ruled, starts, strict=True):
        above = {column_of[line]: line for line in sorted(found[-1], key=lambda e: e.baseline)}
        pairs = [(above.get(column_of[line]), line) for line in row]
        gap, size = end - start, row[0].size
        close = gap < usual - 0.2 * size
        labelled = has_key and len(row) > 1 and 0 in above and above[0].text[-1] in ":："
        if has_rule or labelled or any(a and _is_number(a) and _is_number(b) for a, b in pairs):
            goes_on = False
        elif all_ruled or (close and (len(found) > 1 or (has_key and _describes(pairs)))):
            goes_on = True
        else:
            wrapped = all(a and _is_full(a, b, edges[column_of[b]]) for a, b in pairs)
            lower = not has_key or (len(row) < len(above) and _runs_on(pairs))
            goes_on = wrapped and lower and gap < usual + 0.3 * size
            # A name may be wrapped, with its values beside its last line.
            goes_on |= list(above) == [0] and has_key and _runs_on(pairs)
        if goes_on:
            found[-1] += row
        else:
            found.append(list(row))
    return found


def _is_several(group: list[Line], column_of: Mapping[Line, int], groups: Sequence[object]) -> bool:
    """Whether it is rows that were drawn a column at a time."""
    numbers = Counter(column_of[line] for line in group if _is_number(line))
    keys = sum(column_of[line] == 0 for line in group)
    first, *rest = strips(group)
    body = len(groups) < 3 and keys >= max(3, 0.6 * (1 + len(rest)))
    body &= not numbers or numbers.total() > sum(map(_is_number, first))
    apart = any(b[0].top - a[0].bottom > 2 * b[0].size for a, b in pairwise([first, *rest]))
    if apart and len(rest) == 1 and min(len(first), len(rest[0])) > 2:
        return True
    return body or (keys > 1 and max(numbers.values(), default=0) > 1)


def _describes(pairs: Sequence[tuple[Line | None, Line]]) -> bool:
    """Whether it is one line, in lighter or smaller type than the name above it."""
    (name, line), *rest = pairs
    return bool(name and not rest and (name.bold > line.bold or line.size < 0.95 * name.size))


def _is_number(line: Line) -> bool:
    return bool(NUMBER.fullmatch(line.text))


def _is_full(line: Line, below: Line, width: float) -> bool:
    """Whether the first word below would not have fitted after it, or goes on with it anyway."""
    word = 1 if CJK.match(below.text) else len(below.text.split(" ")[0]) + 1
    needed = (below.right - below.left) * word / len(below.text)
    tight = line.right - line.left + needed > width - line.size
    return not _is_number(line) and (tight or below.text[0].islower() or below.text[0] in "(（")


def _runs_on(pairs: Sequence[tuple[Line | None, Line]]) -> bool:
    """A first cell that begins in lower case, under one that does not."""
    above, first = min(pairs, key=lambda pair: pair[1].left)
    return bool(above and first.text[0].islower() and not above.text[0].islower())
