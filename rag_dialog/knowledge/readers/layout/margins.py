"""Drops running headers, footers, and the numbers of pages and lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.page import Line, Page, baselines, joined
from rag_dialog.knowledge.readers.outline import LARGER, body_size

_MARGIN = 0.12
_SHORTEST_PAGE = 500  # points. A shorter one has margins no narrower
_PAGE_NUMBER_MARGIN = 0.2
_MOST_LINES_IN_A_MARGIN = 3
_FEWEST_NUMBERED = 15  # lines
_LEAST_SHARED = 12  # characters
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:page |p\. ?|第 ?)?(?P<number>\d{1,4}|[ivx]{1,5})(?: ?页)?"
    r"(?:[ ,，/]*(?:of|/|共) ?\d{1,4}(?: ?页)?)?[-–— ]*",
    re.IGNORECASE,
)
_PAGE_WORD = re.compile(r"page|页|\d ?/ ?\d", re.IGNORECASE)


def without_margins(pages: Sequence[Page]) -> list[Page]:
    usual = body_size((line.text, line.size) for page in pages for line in page.lines)
    outer = {joined(row): (page, row) for page in pages for row in _set_apart(page, usual)}
    keys = {line: set(_keys(line, row, page, usual)) for line, (page, row) in outer.items()}
    counts = Counter(key for own in keys.values() for key in own)
    often, dropped = max(2, 0.4 * len(pages)), set[Line]()
    for line, (page, row) in outer.items():
        repeats = max(counts[key] for key in keys[line])
        running = repeats >= often or (repeats >= 3 and (line.size < usual or len(pages) > 9))
        labelled = line.baseline > page.height / 2 and any(map(_is_page_label, row))
        if numbered := _PAGE_NUMBER.fullmatch(line.text):
            if repeats > 1 or numbered["number"] == str(line.page) or not line.text.isdecimal():
                dropped.add(line)
        elif (
            (running or labelled) and _depth(line, page) < _MARGIN and not _heads_a_table(row, page)
        ):
            repeated = line.page > 1 and counts[_place(line), line.text] > 1
            paged = any(map(_is_page_label, row))
            if repeated or paged or not _may_be_the_title(line, pages, usual):
                dropped.add(line)
    # A short chapter's header stands where the others' do.
    places: dict[object, list[bool]] = defaultdict(list)
    for line in outer:
        places[_place(line), line.size].append(line in dropped)
    for line in outer:
        fellows = places[_place(line), line.size]
        if sum(fellows) >= max(3, 0.6 * len(fellows)):
            dropped.add(line)
    # A line that the kept text goes on from is no header, though another page begins alike.
    for (line, (page, _)), (below, (other, _)) in pairwise(outer.items()):
        runs_on = page is other and 0 < below.baseline - line.baseline < 1.5 * line.size
        if runs_on and below not in dropped and below.text[0].islower():
            dropped.discard(line)
    gone = {each for line in dropped for each in outer[line][1]}
    return [replace(page, lines=[e for e in page.lines if e not in gone]) for page in pages]


def without_line_numbers(page: Page) -> Page:
    """They count down the margin, beside blank lines too, as a table's numbers would not."""
    numbers = [e for e in page.lines if e.right < _MARGIN * page.width and len(e.text) < 5]
    numbers = sorted((e for e in numbers if e.text.isdecimal()), key=lambda e: e.baseline)
    counts = all(int(b.text) - int(a.text) == b.order - a.order == 1 for a, b in pairwise(numbers))
    if len(numbers) < _FEWEST_NUMBERED or not counts:
        return page
    own = set(numbers)
    alone = sum(own.issuperset(row) for row in baselines(page.lines))
    lines = [line for line in page.lines if line not in own]
    return replace(page, lines=lines) if alone > len(numbers) / 10 else page


def _may_be_the_title(line: Line, pages: Sequence[Page], usual: float) -> bool:
    """Unless the first page has one of its own, in a size that no other page's headings reach."""
    if line.size <= usual * LARGER or line.baseline > pages[0].height / 2:
        return False
    if line.page > 1:
        return True
    inner = [e for page in pages for e in page.lines if e.baseline > line.baseline + 4]
    first, *rest = sorted(inner, key=lambda e: (e.page, e.baseline)) or [line]
    later = [each for each in rest if each.page > 1 or each.top > first.top + 3 * first.size]
    return first.size <= LARGER * max((each.size for each in later), default=first.size)


def _is_page_label(line: Line) -> bool:
    """What stands beside "Page 1 of 1" is a footer, though nothing repeats it."""
    return bool(_PAGE_NUMBER.fullmatch(line.text) and re.search("(?i)page|页", line.text))


def _depth(line: Line, page: Page) -> float:
    """How far it is from the nearer of the top and the bottom, as a share of the page."""
    return min(line.baseline, page.height - line.baseline) / max(page.height, _SHORTEST_PAGE)


def _place(line: Line) -> int:
    return round(line.baseline / 4)


def _heads_a_table(row: Sequence[Line], page: Page) -> bool:
    """A header that each page repeats has its columns under it."""
    below = next((r for r in baselines(page.lines) if r[0].baseline > row[0].baseline + 4), [])
    near = bool(below) and below[0].baseline - row[0].baseline < 3 * row[0].size
    return near and min(len(row), len(below)) > 2


def _set_apart(page: Page, usual: float) -> list[list[Line]]:
    """The outermost rows, where more than a line's spacing parts them from the rest."""
    ordered, apart = baselines(page.lines), dict[Line, list[Line]]()
    for rows in (ordered, ordered[::-1]):
        for at, (line, *_) in enumerate(rows[:_MOST_LINES_IN_A_MARGIN]):
            if _depth(line, page) > _PAGE_NUMBER_MARGIN:
                break
            inner = rows[at + 1][0] if at + 1 < len(rows) else None
            if inner is None or abs(inner.baseline - line.baseline) > 1.7 * min(line.size, usual):
                apart |= {row[0]: row for row in rows[: at + 1]}
    return list(apart.values())


def _keys(
    line: Line, row: Sequence[Line], page: Page, usual: float
) -> Iterator[tuple[object, ...]]:
    """What stays the same from page to page: the text or a part of it, or a page's number."""
    place, text = _place(line), line.text
    yield place, text
    if line.size < usual:
        yield from ((place, part) for part in (text[:_LEAST_SHARED], text[-_LEAST_SHARED:]))
        yield from ((place, each.text) for each in row if len(each.text) > 3 and len(row) < 4)
    heads_the_body = line.baseline < page.height / 2 and line.size >= usual
    if not heads_the_body or _PAGE_WORD.search(text) or _PAGE_NUMBER.fullmatch(text):
        numbers = list(re.finditer(r"\d{1,4}", text))
        for number in numbers[:2] + numbers[-4:]:
            yield place, text[: number.start()], text[number.end() :], int(number[0]) - line.page
    for end in (row[0], row[-1]) if 1 < len(row) < 4 and line.size <= usual * LARGER else ():
        numbered = _PAGE_NUMBER.fullmatch(end.text)
        if numbered:  # whose numbering may start again, as after the front matter
            yield from ((place, e.text) for e in row if len(e.text) > _LEAST_SHARED)
        if numbered and numbered["number"].isdecimal():
            yield place, int(numbered["number"]) - line.page
