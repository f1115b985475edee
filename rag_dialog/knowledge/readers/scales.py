"""Finds headers of figures that no type sets apart, such as sizes or years: UK | 6 | 7 | 8."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.cues import SAMPLE, is_figure, is_total, is_word, shape
from rag_dialog.knowledge.readers.grid import Line
from rag_dialog.knowledge.readers.vocabulary import SCALE_NAME

_FEWEST_FIGURES = 3
_WIDEST_STEP = 2  # between two sizes
_NUMBER = re.compile(r"(\d{1,4}(?:\.5)?)[年码]?")


def declare_scales(lines: Sequence[Line]) -> list[Line]:
    """Marks those that begin a table. Returns those that may as well go on with the one above."""
    doubtful, start = [], 0
    for at, (line, below) in enumerate(pairwise(lines)):
        start = at if line.declared or lines[start].lone else start
        titled = at > 0 and lines[at - 1].lone and lines[at - 1].gap
        begins = at == start or line.gap or titled
        if not begins or line.declared or below.gap or below.lone or is_total(line):
            continue
        labelled = is_word(line.first) or line.starts[0] > below.starts[0]
        if not labelled or not (scale := _rising(line)) or below.own[-1].bold:
            continue
        above = lines[start : min(at - titled, start + SAMPLE)]
        # Groups would have begun with the first row, so a later title heads another table.
        verdict = _heads(line, scale, above, titled and not any(e.lone for e in above))
        if verdict:
            line.declared, start = True, at
        elif verdict is None and not line.own[-1].bold:
            doubtful.append(line)
    return doubtful


def _rising(line: Line) -> list[float]:
    """Its plain numbers, if it has only those after its label, and each is larger than the last."""
    found = [_NUMBER.fullmatch(cell.text) for cell in line.own[is_word(line.first) :]]
    numbers = [float(each[1]) for each in found if each]
    rises = all(a < b for a, b in pairwise(numbers))
    return numbers if rises and len(numbers) == len(found) >= _FEWEST_FIGURES else []


def _heads(line: Line, scale: list[float], above: Sequence[Line], titled: bool) -> bool | None:
    """None if there is no telling."""
    steps = {b - a for a, b in pairwise(scale)}
    close, named = max(steps) <= _WIDEST_STEP, bool(SCALE_NAME.fullmatch(line.first.text))
    even = close and len(steps) == 1
    full = [each for each in above if not each.lone]
    if len(full) < 2:
        return not full and even and named
    header, *rows = full
    columns = line.starts[-len(scale) :]
    cells = [row.cells[at] for row in rows for at in columns if at in row.cells]
    known = [float(found[1]) for cell in cells if (found := _NUMBER.fullmatch(cell.text))]
    cornerless = is_figure(line.first)
    if known and min(known) <= scale[-1] and scale[0] <= max(known) and not (named or cornerless):
        return False  # figures like those above
    years = even and shape(line.own[-1]) == "year"
    misfit = columns[-1] > max(header.cells)
    if years or (named and (close or titled)) or (even and (titled or cornerless or misfit)):
        return True
    return None if named or even else False
