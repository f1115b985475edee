"""Finds the rows that head a table, and names its columns."""

import re
from collections import Counter
from collections.abc import Sequence

from rag_dialog.knowledge.readers.common import one_line
from rag_dialog.knowledge.readers.cues import (
    SAMPLE,
    figure_columns,
    has_colon,
    has_field,
    is_datum,
    is_figure,
    is_name,
    is_sentence,
    is_total,
    is_word,
    shape,
    share,
    stands_out,
)
from rag_dialog.knowledge.readers.grid import Line, columns_of
from rag_dialog.knowledge.readers.vocabulary import UNIT

_MOST_TIERS = 5
_LONGEST_LETTERHEAD = 10  # rows
_STATEMENT = re.compile(r"\D[:：]")


def find_header(lines: Sequence[Line]) -> tuple[int, int]:
    """Where it starts and ends. What is above is no part of the table. It may have no rows."""
    top = lines[:SAMPLE]
    width = max(len(line.starts) for line in top)
    start = 0
    while start + 1 < len(top) and _is_above_table(top[start], top[start + 1 :], width):
        start += 1
    ceiling = _after_letterhead(top, start, width)
    start = max(start, ceiling)
    end = start + 1
    stacked = end < len(top) and _is_stacked(top[start], top[end], top[end + 1 :])
    if not stacked and not could_head(top[start], top[end:]):
        return start, start
    while end - start < _MOST_TIERS and end < len(top):
        if not _is_stacked(top[end - 1], top[end], top[end + 1 :]):
            break
        end += 1
    while start > ceiling and not top[start].gap and _is_upper_tier(top[start - 1], top[start]):
        start -= 1
    return start, end


def column_names(header: Sequence[Line], columns: Sequence[int]) -> list[str]:
    """The tiers are joined from the top down, as in "Weekend Adult"."""
    tiers = [_spread(line, header[at + 1 :]) for at, line in enumerate(header)]
    names = (dict.fromkeys(tier[at] for tier in tiers if at in tier) for at in columns)
    return [one_line(" ".join(name)) for name in names]


def is_surely_header(line: Line, below: Sequence[Line]) -> bool:
    """Whether the file, the row's looks or its words say that it heads these rows."""
    rows = [each for each in below[:SAMPLE] if not each.lone]
    if not rows or line.lone:
        return False
    if line.declared:
        return True
    figures = figure_columns(rows)
    over = [line.cells[at] for at in line.starts if at in figures]
    alike = sum(_has_shape_of(line, at, rows) for at in line.starts if at in figures)
    if _is_marked(line, rows):
        return not is_total(line) and (not alike or alike < len(over) or _is_scale(line))
    words = sum(map(is_word, over))
    if words > alike or (not alike and share(map(is_name, line.own)) > 0.5):
        return True
    return _is_scale(line) and (alike * 2 < len(over) or not over or _lacks_corner(line, rows))


def could_head(line: Line, below: Sequence[Line]) -> bool:
    """A first row is a header unless it is like the rows below."""
    rows = [each for each in below[:SAMPLE] if not each.lone]
    if not rows or line.lone:
        return False
    if is_surely_header(line, rows) or _is_marked(line, rows):
        return True
    if _is_scale(line) and (is_name(line.first) or re.search(r"\w ?[\\/] ?\w", line.first.text)):
        return True
    data = [at for at in line.starts if is_datum(line.cells[at]) or _is_code(line.text(at))]
    if any(_has_shape_of(line, at, rows) and _has_digits_like(line, at, rows) for at in data):
        return False
    recurs = any(line.text(at) == row.text(at) for row in rows for at in line.starts)
    wordy = any(is_sentence(cell.text) and not cell.text.endswith(("?", "？")) for cell in line.own)
    return any(map(is_name, line.own)) or not (recurs or wordy)


def _is_code(text: str) -> bool:
    return bool(re.search(r"\d{3}", text))


def _has_digits_like(line: Line, column: int, rows: Sequence[Line]) -> bool:
    return is_datum(line.cells[column]) or share(_is_code(row.text(column)) for row in rows) > 0.5


def _is_marked(line: Line, rows: Sequence[Line]) -> bool:
    """The first column is passed over, since it is often bold all the way down."""
    columns = line.starts[1:]
    below = [row.cells[at] for row in rows for at in columns if at in row.cells]
    return stands_out([line.cells[at] for at in columns], below)


def _has_shape_of(line: Line, column: int, rows: Sequence[Line]) -> bool:
    mine = shape(line.cells[column])
    return share(shape(row.cells[column]) == mine for row in rows if column in row.cells) > 0.3


def _lacks_corner(line: Line, rows: Sequence[Line]) -> bool:
    return all(row.starts[0] < line.starts[0] for row in rows[:3])


def _is_scale(line: Line) -> bool:
    """Whether it counts up or down, as years, sizes and dates do across a header."""
    figures = [cell for cell in line.own if is_figure(cell)]
    if len(figures) < max(2, len(line.starts) / 2) or len(set(map(shape, figures))) > 2:
        return False
    keys = [[int(run) for run in re.findall(r"\d{1,9}", cell.text)] for cell in figures]
    dated = all(re.search(r"\d[-/:月]|(?i:[a-z]{3})", cell.text) for cell in figures)
    ordered = dated or keys in (sorted(keys), sorted(keys, reverse=True))
    return ordered and len({cell.text for cell in figures}) == len(figures)


def _is_above_table(line: Line, below: Sequence[Line], width: int) -> bool:
    """Whether it is a title, or a line such as "Date: | 1 May", above a fuller row."""
    if line.lone:
        return any(not each.lone for each in below)
    if line.declared:
        return False
    wide = (at for at, each in enumerate(below) if len(each.starts) > width * 0.6)
    fuller = next((at for at in wide if not _is_fields(below[at])), None)
    if fuller is None or not could_head(below[fuller], below[fuller + 1 :]):
        return False
    if _is_fields(line):
        return (
            is_surely_header(below[fuller], below[fuller + 1 :])
            or not has_colon(line.first)
            or len(line.starts) < len(below[fuller].starts)
        )
    if len(line.cells) > width * 0.6 or _is_stacked(line, below[0], below[1:]):
        return False
    return is_surely_header(below[fuller], below[fuller + 1 :]) or not could_head(line, below)


def _after_letterhead(lines: Sequence[Line], start: int, width: int) -> int:
    """The first full row, if it plainly names columns and only scattered remarks are above it."""
    at = next(at for at, line in enumerate(lines) if len(line.starts) == width)
    above, line, below = lines[start:at], lines[at], lines[at + 1 :]
    if not 1 < len(above) <= _LONGEST_LETTERHEAD or any(each.declared for each in above):
        return 0
    # The tiers of one header share a corner, or repeat their names under each heading.
    tied = any(_reaches_down(above[-1], line, column) for column in line.starts)
    tabular = sum(any(map(is_figure, each.own)) for each in above) > 2
    named = any(map(is_name, line.own)) and all(map(is_word, line.own))
    tied |= above[-1].starts[0] > line.starts[0] or bool(_repeated(line))
    return at if named and figure_columns(below) and not (tied or tabular) else 0


def _is_fields(line: Line) -> bool:
    """Such as "Date: | 1 May". A header whose every name has a colon is not."""
    cells = line.own
    return share(_STATEMENT.search(c.text) for c in cells) >= 0.5 and not all(map(has_colon, cells))


def _repeated(line: Line) -> set[str]:
    return {text for text, count in Counter(cell.text for cell in line.own).items() if count > 1}


def _is_stacked(upper: Line, lower: Line, rest: Sequence[Line]) -> bool:
    """Whether the lower row goes on with the header that the upper one belongs to."""
    rows = [line for line in rest if not line.lone]
    fresh = [at for at in lower.starts if not _reaches_down(upper, lower, at)]
    if not rows or not fresh or (lower.lone and lower.starts[0] <= rows[0].starts[0]):
        return False
    if has_field(lower):
        return False
    cells, figures = [lower.cells[at] for at in fresh], figure_columns(rows)
    if any(is_datum(lower.cells[at]) and _has_shape_of(lower, at, rows) for at in fresh):
        counted = _is_scale(lower) or bool(_repeated(lower))
        joined = len(fresh) < len(lower.starts) or _is_marked(lower, rows)
        return counted and joined and len(upper.starts) < len(upper.cells)
    over_figures = [lower.cells[at] for at in fresh if at in figures]
    named = share(is_word(c) or is_figure(c) or UNIT.fullmatch(c.text) for c in over_figures) > 0.7
    indented = fresh[0] > min(upper.starts[0], rows[0].starts[0])
    # A heading covers several columns if it is merged over them, or if blanks follow it.
    divides = any(at not in upper.starts for at in fresh if at > upper.starts[0])
    divides |= bool(_repeated(upper))
    if divides and not lower.lone:
        recurs = share(any(lower.text(at) == row.text(at) for row in rows) for at in fresh) > 0.3
        twice = len(_repeated(lower) & _subheadings(upper, lower)) > 1 and not recurs
        return named or twice or _is_marked(lower, rows) or (indented and not recurs)
    units = [cell.text for cell in cells[not indented :] if cell.text.strip("-–—/")]
    if share(map(UNIT.fullmatch, units)) > 0.6:
        return bool(over_figures)
    translated = all(upper.text(at).isascii() != lower.text(at).isascii() for at in fresh)
    translated &= not any(map(is_datum, cells))
    return (named and (indented or translated or _is_marked(lower, rows))) and not lower.gap


def _subheadings(upper: Line, lower: Line) -> set[str]:
    """The lower row's texts that share the heading above them with another."""
    names = _spread(upper, [lower])
    shared = Counter(names.get(at) for at in lower.starts)
    return {lower.text(at) for at in lower.starts if shared[names.get(at)] > 1}


def _reaches_down(upper: Line, lower: Line, column: int) -> bool:
    merge = lower.cells[column].merge
    return bool(merge) and column in upper.cells and upper.cells[column].merge == merge


def _is_upper_tier(upper: Line, lower: Line) -> bool:
    """Whether a row of few cells heads groups of the columns that the lower one names."""
    if any(_STATEMENT.search(cell.text) or is_sentence(cell.text) for cell in upper.own):
        return False
    if upper.lone:
        merged = sum(at in upper.cells for at in lower.starts) > 1
        return merged and upper.starts[0] > lower.starts[0]
    merged = len(upper.starts) < len(upper.cells)
    return merged or bool(_repeated(lower)) or upper.starts[0] > lower.starts[0]


def _spread(line: Line, below: Sequence[Line]) -> dict[int, str]:
    """Where merges were lost, as in a CSV, a heading also covers the blanks after it."""
    names = {at: cell.text for at, cell in line.cells.items()}
    if not below or len(line.starts) < len(line.cells):
        return names
    lower, repeated, last = below[0], _repeated(below[0]), ""
    for column in columns_of([line, *below]):
        under = lower.text(column)
        if column in names:
            last = names[column] if under else ""
        elif under and last and (under in repeated or not repeated):
            names[column] = last
        elif under:
            last = ""
    return names
