"""Finds the tables whose columns only white space parts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.addresses import are_addresses, side_by_side
from rag_dialog.knowledge.readers.layout.page import (
    CJK,
    Interval,
    Line,
    Page,
    Table,
    cell_text,
    covered,
    drawn_together,
    strips,
)
from rag_dialog.knowledge.readers.layout.rows import NUMBER, logical_rows
from rag_dialog.knowledge.readers.outline import LARGER

# These are in multiples of the type size.
_NARROWEST_GAP = 0.1
_WIDEST_STEP = 3.5

_MOST_HEADER_ROWS = 2
_MOST_ROWS_COMPARED = 10
_MARKER = re.compile(
    r"\W{1,2}|[(\[（]?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)\]）、]|\d+(?:\.\d+)+\.?|第.+[章节条]"
)
_CODE = re.compile(r"[{}<>;=#\\|*]|^[-/$]|\w[(_]")
_SECTION = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*\.?|第.{1,6}[章节]")
_Strip = list[Line]


def with_tables(lines: Sequence[Line], page: Page) -> Iterator[Table | list[Line]]:
    """The tables, and the lines that stand between them."""
    groups = ((group, strips(group)) for group in drawn_together(strips(lines)))
    rows = [row for group, own in groups for row in ([group] if _is_a_row(own) else own)]
    at = done = 0
    while at < len(rows):
        opens = len(_columns(rows[at])) > 1 and not _is_a_heading(rows[at], rows[at + 1 : at + 4])
        stop = _end(rows, at) if opens and not are_addresses(*rows[at : at + 2]) else at
        above = rows[max(done, at - _MOST_HEADER_ROWS) : at]
        if stop > at and (found := _table(above, rows[at:stop], page)):
            yield from _passages(rows[done : at - found[1]])
            yield found[0]
            at = done = stop
        else:
            at += 1 + (stop - at) // 30  # trying from each line of a long list is quadratic
    yield from _passages(rows[done:])


def _passages(rows: Sequence[_Strip]) -> Iterator[list[Line]]:
    run: list[Line] = []
    for row in rows:
        if blocks := side_by_side(row):
            yield from (run, *blocks)
            run = []
        else:
            run += row
    yield run


def _is_a_row(rows: Sequence[_Strip]) -> bool:
    """Of strips that are drawn together, as they may also be for one stray line."""
    close = all(_step(upper, lower) < 1.5 for upper, lower in pairwise(rows))
    return close and len(_columns([line for row in rows for line in row])) > 1


def _is_a_heading(strip: _Strip, below: Sequence[_Strip]) -> bool:
    """A section's number stands apart from its title, as a cell would."""
    number, *title = sorted(strip, key=lambda line: line.left)
    if len(title) != 1 or not _SECTION.fullmatch(number.text):
        return False
    large = any(title[0].size > LARGER * max(line.size for line in row) for row in below)
    near = title[0].left - number.right < 3 * number.size
    return near and (large or (number.bold and title[0].bold))


def _columns(lines: Sequence[Line]) -> list[Interval]:
    return covered(((e.left, e.right) for e in lines), _NARROWEST_GAP * lines[0].size)


def _under(line: Line, columns: Sequence[Interval]) -> list[int]:
    return [at for at, (start, end) in enumerate(columns) if line.left < end and start < line.right]


def _step(upper: _Strip, lower: _Strip) -> float:
    return (min(e.top for e in lower) - max(e.bottom for e in upper)) / lower[0].size


def _end(rows: Sequence[_Strip], first: int) -> int:
    """Where the strips that keep to the same columns stop."""
    columns, stop, widest = _columns(rows[first]), first + 1, 0.0
    for at in range(first + 1, len(rows)):
        row, step, before = rows[at], _step(rows[at - 1], rows[at]), rows[at - 1][0]
        own, size = _columns(row), min(line.size for line in row)
        wider = covered([*columns, *own], _NARROWEST_GAP * size)
        kept = {next(i for i, (_, end) in enumerate(wider) if start < end) for start, _ in columns}
        parted = any(sum(a < end and start < b for a, b in own) > 1 for start, end in columns)
        larger = size > (1.4 if at == first + 1 and len(own) > 2 else 1.15) * before.size
        if step > _WIDEST_STEP or len(kept) < len(columns) or larger:
            break
        if parted and at - first <= _MOST_HEADER_ROWS:
            return first  # those above span these columns, and may be their header
        heads = all(line.bold for line in row) and not before.bold
        if at - first > 1 and step > widest + (0.3 if heads or len(own) == 1 else 1.2):
            break
        if len(own) > 1:
            stop, widest = at + 1, max(widest, step)
        elif own[0][0] > columns[0][1] and step <= max(widest, 0.9) + 0.1 and stop == at:
            stop = at + 1  # the rest of a cell
        elif stop == at and step < widest - 0.2 and _is_set_as(row, rows[first:at]):
            stop = at + 1  # a line under its item, as under those before
        elif _is_a_last_row(rows[first:at], row, columns, widest) and stop == at:
            stop = at + 1
        elif at - stop > 2:
            break
        columns = wider
    if stop > first + 1 and len(_columns(rows[first])) < len(_columns(rows[first + 1])):
        below = _columns([line for row in rows[first + 1 : stop] for line in row])
        named = _with_labels_joined(columns, rows[first:stop])
        spans = any(all(not _under(line, [each]) for line in rows[first]) for each in named[1:])
        if spans and not all(_under(line, below) for line in rows[first]):
            return first  # its labels stand between the columns that they span
    return stop


def _is_set_as(row: _Strip, above: Sequence[_Strip]) -> bool:
    def setting(strip: _Strip) -> list[tuple[str, float, int]]:
        return [(line.font, line.size, round(line.left / line.size)) for line in strip]

    return setting(row) in map(setting, above[-_MOST_ROWS_COMPARED:])


def _is_a_last_row(
    above: Sequence[_Strip], row: _Strip, columns: Sequence[Interval], widest: float
) -> bool:
    """With only its first cell filled, and set as the others are."""
    last = min(above[-1], key=lambda line: line.left)
    alike = all((line.size, line.bold) == (last.size, last.bold) for line in row)
    within = max(line.right for line in row) < columns[0][1] + 2 * last.size
    level = abs(row[0].left - columns[0][0]) < 0.2 * last.size
    return len(above) > 2 and alike and within and level and _step(above[-1], row) < widest + 0.1


def _table(above: list[_Strip], body: Sequence[_Strip], page: Page) -> tuple[Table, int] | None:
    """Also gives the number of strips above that are part of its header."""
    lines = [line for row in body for line in row]
    columns = _columns(lines)
    left, right = columns[0][0], columns[-1][1]
    if not any(_step(strip, body[0]) < 1.6 and len(_columns(strip)) > 1 for strip in above[-1:]):
        columns = _with_labels_joined(columns, body)
    column_of = {line: _under(line, columns)[0] for line in lines if line.right > line.left}
    rules = [
        r.at for r in page.across if min(r.end, right) - max(r.start, left) > (right - left) / 2
    ]
    rows = logical_rows(column_of, rules)
    grid = [
        [cell_text(e for e in r if column_of[e] == at) for at in range(len(columns))] for r in rows
    ]
    if not _is_a_table(grid, lines, rules):
        return None
    taken = 0
    for strip in reversed(above):
        lower = above[-taken] if taken else body[0]
        if not (head := _header(strip, lower, columns, rules, page)):
            break
        grid.insert(0, head)
        lines, taken = strip + lines, taken + 1
    top, bottom = min(line.top for line in lines), max(line.bottom for line in lines)
    headed = sum(top < at < bottom for at in rules) == 1 and len(grid) > 2
    return Table(grid, columns, lines, left, right, top, bottom, headed), taken


def _with_labels_joined(columns: Sequence[Interval], body: Sequence[_Strip]) -> list[Interval]:
    """In a spreadsheet, figures may stand to the right of their label, and words to its left."""
    held: list[dict[int, str]] = [{} for _ in columns]
    for row, strip in enumerate(body):
        for line in strip:
            for at in _under(line, columns):
                held[at][row] = line.text
    ties = {
        at
        for at, (left, right) in enumerate(pairwise(held), start=1)
        if 0 in left
        and not any(map(NUMBER.fullmatch, left.values()))
        and all(any(map(str.isdigit, text)) for text in right.values())
        and left.keys().isdisjoint(right)
    }
    for at, (left, right) in enumerate(pairwise(held), start=1):
        if 0 not in left and list(right) == [0] and ties.isdisjoint((at - 1, at + 1)):
            ties.add(at)
    starts = [at for at in range(len(columns) + 1) if at not in ties]
    return [(columns[first][0], columns[stop - 1][1]) for first, stop in pairwise(starts)]


def _header(
    strip: _Strip, lower: _Strip, columns: Sequence[Interval], rules: Sequence[float], page: Page
) -> list[str]:
    """Its labels, each over all the columns that it spans. Nothing if it is no header."""
    size, beside = lower[0].size, [line for line in strip if line.left > columns[0][1]]
    closed = any(strip[0].bottom < at < lower[0].top for at in rules) and len(strip) == 1
    wide = sum(line.right - line.left for line in strip) > 0.9 * (columns[-1][1] - columns[0][0])
    alike = all(abs(line.size - size) < 0.15 * size for line in strip)
    if not beside or closed or wide or not alike or _step(strip, lower) > 1.6:
        return []
    if len(drawn_together([strip, lower])) > 1 and all(line.ems > 15 for line in beside):
        return []
    labels: list[list[Line]] = [[] for _ in columns]
    for line in strip:
        for at in _spanned(line, strip, lower, columns, page):
            labels[at].append(line)
    return [cell_text(each) for each in labels]


def _spanned(
    label: Line, strip: _Strip, lower: _Strip, columns: Sequence[Interval], page: Page
) -> Sequence[int]:
    """A rule under it says how far it reaches. Otherwise it is centred on its columns."""
    middle, own = (label.left + label.right) / 2, _under(label, columns)
    for rule in (r for r in page.across if label.baseline < r.at < lower[0].top):
        reach = _under(replace(label, left=rule.start, right=rule.end), columns)
        over = [line for line in strip if rule.start < (line.left + line.right) / 2 < rule.end]
        if over == [label] and 0 < len(reach) < len(columns):
            return reach
    others = {at for line in strip if line is not label for at in _under(line, columns)}
    free = [at for at in range(len(columns)) if at not in others and (at or at in own)]
    spans = [range(a, b + 1) for a in free for b in free if a <= b]
    spans = [s for s in spans if set(own) <= set(s) <= set(free)]
    centred = [
        s for s in spans if abs(columns[s[0]][0] + columns[s[-1]][1] - 2 * middle) < 3 * label.size
    ]
    if len(own) == 1 and len(strip) > len(columns) / 2:  # the first line of a wrapped label
        return own
    fair = [s for s in centred if len(s) <= -(-len(columns) // len(strip))]
    if fair and (len(own) != 1 or abs(label.left - columns[own[0]][0]) > 1):
        return max(fair, key=len)
    own = own or [min(range(len(columns)), key=lambda at: abs(sum(columns[at]) / 2 - middle))]
    return max((s for s in spans if s[0] == own[0]), key=len, default=own)


def _is_a_table(grid: Sequence[list[str]], lines: Sequence[Line], rules: Sequence[float]) -> bool:
    """Not a numbered list, code, or two lines of justified text whose gaps chance to meet."""
    full = [row for row in grid if sum(map(bool, row)) > 1]
    listing = len(grid[0]) < 3 or len(full) < 3 or any(_CODE.search(line.text) for line in lines)
    if len(full) < 2 or (listing and all(line.fixed for line in lines)):
        return False
    if len(grid[0]) == 2 and sum(bool(_MARKER.fullmatch(row[0])) for row in full) > 0.7 * len(full):
        return False
    if all(row[0].startswith("• ") for row in full):
        return False
    first, last = min(lines, key=lambda e: e.top), max(lines, key=lambda e: e.top)
    ruled = any(first.bottom < at < last.top for at in rules)
    figures = any(NUMBER.fullmatch(cell) for row in full for cell in row[1:])
    named = not any(row[0][:1].islower() for row in full) and not CJK.search(full[0][0])
    return len(full) > 2 or ruled or first.bold or figures or (named and len(grid) == len(full))
