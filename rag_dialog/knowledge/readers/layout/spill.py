"""Puts the columns of a printed sheet that spill onto later pages back beside their rows.

A spreadsheet prints all the rows of the columns that fit, and then the same rows of the next
columns, each at the height that it had before.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from rag_dialog.knowledge.readers.layout.page import Line, Page, Rule, baselines, covered
from rag_dialog.knowledge.readers.layout.rows import NUMBER
from rag_dialog.knowledge.readers.layout.ruled import SLACK, merged

_FULL = 0.85  # of a page's height. A table that ends above this does not go on below
_LONGEST_CELL = 15  # in multiples of the type size. Longer lines are prose


def with_spills_joined(pages: Sequence[Page]) -> tuple[list[Page], list[int]]:
    """Also gives the numbers of the pages that may as well be a spill as another sheet."""
    found, doubtful, start = list(pages), list[int](), 0
    while start < len(pages):
        stop = start + 1
        while stop < len(pages) and _goes_on(pages[start], pages[stop - 1], pages[stop]):
            stop += 1
        count, after = stop - start, stop
        while len(right := pages[after : after + count]) == count:
            last = found[start:stop]
            if not _may_spill(last[0], pages[after - count], right[0]):
                break
            if not all(map(_is_level, last, right)):
                break
            if not _ends_level(last[-1], right[-1]):
                doubtful += [right[0].number] * (not _stands_alone(right[0]))
                break
            doubtful += [right[0].number] * _stands_alone(right[0])
            found[start:stop] = map(_pasted, last, right)
            found[after : after + count] = (Page(e.number, e.width, e.height) for e in right)
            after += count
        start = after
    return found, doubtful


def _end(page: Page) -> float:
    return max((line.baseline for line in page.lines), default=0)


def _goes_on(first: Page, before: Page, page: Page) -> bool:
    """Whether it has further rows: it follows a full page, and has no header of its own."""
    if _end(before) < _FULL * before.height or not page.lines or not _is_a_sheet(before):
        return False
    top, *rest = baselines(page.lines)
    if {line.text for line in top} <= {line.text for line in first.lines}:
        return True
    figures = [any(each.isdigit() for line in row for each in line.text) for row in (top, *rest)]
    return not all(line.bold for line in top) and (figures[0] or not all(figures[1:] or [False]))


def _is_a_sheet(page: Page) -> bool:
    rows = baselines(page.lines)
    wide = sum(len(row) > 2 for row in rows)
    return wide >= max(3, len(rows) / 3) and median(e.ems for e in page.lines) < _LONGEST_CELL


def _may_spill(sheet: Page, before: Page, page: Page) -> bool:
    """Whether it begins with other labels, level with a row, and had no room on the page before."""
    if not page.lines or not before.lines or not _is_a_sheet(sheet):
        return False
    (top, *rest), rows = baselines(page.lines), baselines(sheet.lines)
    header = next((row for row in rows if abs(row[0].baseline - top[0].baseline) < 1), [])
    if len(header) < 3 or header[-1].bold != top[0].bold:
        return False
    if not rest or len(top) < max(map(len, rest)) / 2 + 0.5:  # a title
        return False
    keys = {row[0].text for row in rows}
    if {e.text for e in top} & {e.text for e in header} or all(r[0].text in keys for r in rest):
        return False
    margin = min(line.left for line in before.lines)
    needed = top[1].left - margin if len(top) > 1 else max(e.right for e in page.lines) - margin
    # The last column is wider than its text.
    room = page.width - margin - max(line.right for line in before.lines)
    return room < needed + max(header[-1].left - header[-2].left, 4 * top[0].size)


def _is_level(left: Page, right: Page) -> bool:
    heights = [row[0].baseline for row in baselines(left.lines)]
    own = [row[0].baseline for row in baselines(right.lines)]
    if not heights or _end(right) > _end(left) + 3 * left.lines[0].size:
        return False
    near = (heights[min(bisect_left(heights, each - 1), len(heights) - 1)] - each for each in own)
    return sum(abs(offset) < 1 for offset in near) >= 0.9 * min(len(heights), len(own))


def _ends_level(left: Page, right: Page) -> bool:
    """A lone column with gaps in it, as of notes, may end early."""
    floors = [max((rule.at for rule in page.across), default=0) for page in (left, right)]
    if abs(_end(left) - _end(right)) < 1 or (floors[0] > _end(left) and floors[0] == floors[1]):
        return True
    own = baselines(right.lines)
    if not own:
        return True
    beside = baselines(e for e in left.lines if own[0][0].top < e.baseline < _end(right) + 1)
    return all(len(row) == 1 for row in own) and len(own) < len(beside)


def _stands_alone(page: Page) -> bool:
    """Whether its first column could name its rows."""
    top, *rest = baselines(page.lines)
    if len(top) < 2:
        return False
    keys = [row[0].text for row in rest if row[0].left < top[1].left - top[1].size]
    serial = keys == sorted(keys, key=lambda key: (len(key), key))
    return len(set(keys)) == len(rest) and (serial or not all(map(NUMBER.fullmatch, keys)))


def _pasted(left: Page, right: Page) -> Page:
    """Its lines are drawn with the rows that they join."""
    if not right.lines:
        return left
    size = left.lines[0].size
    spans = [
        covered([(e.left, e.right) for e in page.lines] + [rule[1:] for rule in page.across], 0)
        for page in (left, right)
    ]
    shift = spans[0][-1][1] - spans[1][0][0] + (0 if left.down and right.down else 2 * size)
    rows = baselines(left.lines)
    heights = [row[0].baseline for row in rows]

    def moved(line: Line) -> Line:
        row = rows[min(bisect_left(heights, line.baseline - SLACK), len(rows) - 1)]
        line = replace(line, left=line.left + shift, right=line.right + shift)
        return replace(line, page=left.number, order=max(each.order for each in row))

    across = [Rule(at, start + shift, end + shift) for at, start, end in right.across]
    down = [rule._replace(at=rule.at + shift) for rule in right.down]
    return replace(
        left,
        width=right.width + shift,
        lines=[*left.lines, *map(moved, right.lines)],
        across=merged(left.across + across),
        down=merged(left.down + down),
    )
