"""Tells blocks of short lines that stand side by side, as an invoice's addresses do, from rows."""

from collections.abc import Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.page import Line, covered, strips

_MOST_LINES = 9
_WIDEST_LEADING = 1.5  # in multiples of the type size


def side_by_side(lines: Sequence[Line]) -> list[list[Line]]:
    """From the left, if each has several lines and is drawn before the next."""
    blocks = [[e for e in lines if start <= e.left <= end] for start, end in _spans(lines)]
    in_turn = all(max(e.order for e in a) < min(e.order for e in b) for a, b in pairwise(blocks))
    return blocks if blocks[1:] and in_turn and all(strips(each)[1:] for each in blocks) else []


def are_addresses(lines: Sequence[Line], below: Sequence[Line] = ()) -> bool:
    """Each mixes names with numbers, as a column does not, and no such row follows."""
    blocks = side_by_side(lines)
    if not blocks or (below and len(_spans(below)) == len(blocks)):
        return False
    return all(
        len(block) <= _MOST_LINES
        and len({any(map(str.isdigit, line.text)) for line in block[1:]}) > 1
        and all(b.baseline - a.baseline < _WIDEST_LEADING * b.size for a, b in pairwise(block[1:]))
        for block in blocks
    )


def _spans(lines: Sequence[Line]) -> list[tuple[float, float]]:
    return covered(((line.left, line.right) for line in lines), 0.1 * lines[0].size)
