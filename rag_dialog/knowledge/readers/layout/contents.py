"""Drops a table of contents, whose lines would pass for prices or for the sections themselves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from rag_dialog.knowledge.readers.layout.headings import key
from rag_dialog.knowledge.readers.layout.page import Line, Page, baselines, joined

_LEADER = re.compile(r"(?:[.…·] ?){5,}+")
_SUBSECTION = re.compile(r"\d{1,2}\.\d{1,2}\b")
_TITLE = re.compile(r"(?i)(?:table of )?contents:?|目\s*[录錄次]")
_FEWEST = 3
_LATEST_START = 5  # page

_Places = Mapping[str, Sequence[Line]]


def without_contents(pages: Sequence[Page]) -> Iterator[Page]:
    """Its entries stand alone elsewhere, as the items of a price list do not."""
    rows = [baselines(page.lines) for page in pages]
    places = defaultdict(list)
    for row in (row for own in rows for row in own):
        for line in {*row, joined(row)}:
            if not _LEADER.search(line.text):
                places[key(line.text)].append(line)
    for page, own in zip(pages, rows, strict=True):
        gone = {*_led(own, places), *_paged(own, places), *_unpaged(own, places)}
        gone |= {row[0] for row in own if gone and len(row) == 1 and _TITLE.fullmatch(row[0].text)}
        kept = (line for line in page.lines if line not in gone)
        yield replace(
            page, lines=[replace(e, text=_LEADER.sub(" … ", e.text).strip()) for e in kept]
        )


def _is_named(rows: Sequence[list[Line]]) -> bool:
    return any(_TITLE.fullmatch(joined(row).text) for row in rows)


def _rise(rows: Sequence[list[Line]]) -> bool:
    """Whether they end in numbers that go up from near the start, as pages do."""
    ends = [row[-1].text.rpartition(" ")[2].lstrip(".") for row in rows]
    numbers = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    rising = all(a <= b for a, b in pairwise(numbers)) and len(set(numbers)) >= _FEWEST
    return rising and numbers[0] <= _LATEST_START and len(numbers) > len(ends) / 2


def _led(rows: Sequence[list[Line]], places: _Places) -> list[Line]:
    """Rows with dots that lead to a number."""
    led = {line for row in rows for line in row if _LEADER.search(line.text)}
    titles = [key(_LEADER.split(line.text)[0].strip()) for line in led]
    known = sum(not title or title in places for title in titles) > len(led) / 3
    listed = known or (_is_named(rows) and _rise([r for r in rows if not led.isdisjoint(r)]))
    levels = {round(line.baseline) for line in led if listed}
    return [line for row in rows for line in row if round(line.baseline) in levels]


def _paged(rows: Sequence[list[Line]], places: _Places) -> list[Line]:
    """Rows that end in the number of the page on which their words stand."""
    entries: dict[int, list[list[Line]]] = defaultdict(list)
    numbered = [r for r in rows if len(r) > 1 and r[-1].text.isdecimal() and len(r[-1].text) < 5]
    if len(numbered) > 3 * _FEWEST and _is_named(rows) and _rise(numbered):
        return [line for row in numbered for line in row]
    for row in numbered:
        later = {e.page for e in places.get(key(joined(row[:-1]).text), ())[:20]} - {row[0].page}
        for page in later:
            entries[page - int(row[-1].text)].append(row)  # front matter shifts them all alike
    found = max(entries.values(), key=len, default=[])
    fewest = max(_FEWEST if _is_named(rows) else 2 * _FEWEST, len(numbered) / 2)
    if len(found) < fewest or found[0][-1].text == found[-1][-1].text:
        return []
    top, bottom = found[0][0].baseline, found[-1][0].baseline
    return [line for row in numbered if top <= row[0].baseline <= bottom for line in row]


def _unpaged(rows: Sequence[list[Line]], places: _Places) -> Iterator[Line]:
    """Numbered titles, one under another, that come again in larger type."""

    def comes_again(row: list[Line]) -> bool:
        line = joined(row)
        return any(e.page > line.page and e.size > line.size for e in places[key(line.text)][:20])

    for again, group in groupby(rows, comes_again):
        run = list(group)
        if again and sum(bool(_SUBSECTION.match(row[0].text)) for row in run) >= _FEWEST:
            yield from (line for row in run for line in row)
