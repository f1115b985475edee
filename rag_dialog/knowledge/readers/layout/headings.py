"""Tells headings by their type, their numbers and the document's bookmarks."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from rag_dialog.knowledge.readers.layout.page import CJK, Line, Part
from rag_dialog.knowledge.readers.outline import LARGER, TITLE, Block

_MOST_LINES = 3
_LONGEST = 120
_BELOW_BOOKMARKS = 20
_CLEARLY_LARGER = 1.5  # times the size of a scan's text
_NUMBER = re.compile(
    r"(?P<chapter>第 ?[\d一二三四五六七八九十百零]+ ?(?:[章编篇]|部分)"
    r"|(?i:chapter|part|appendix) \w{1,4}\b)"
    r"|(?P<clause>第 ?[\d一二三四五六七八九十百零]+ ?[节条]|(?i:section|article) [\dIVX]+\b"
    r"|[一二三四五六七八九十]+、|[IVX]+\. )"
    r"|(?P<bracketed>[(（][一二三四五六七八九十]+[)）])"
    r"|(?P<decimal>(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*)(?:[.、] ?| )(?=[^\W\d])"
)
_CALLOUT = re.compile(
    r"(?i)^(?:note|warning|caution|important|tip|danger|注意|警告|提示|小心|重要)(?:[:：]|$)|[!！]$"
    r"|^(?:table|figure|fig\.|example|表|图) ?[A-Z]?[\d.]*\d"
)
_SENTENCE = re.compile(r"[.,;。，；]$|[。；]")
_FORMULA = re.compile("[=\u2200-\u22ff]")

_Style = tuple[float, int, int, bool]


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page: int
    position: float
    """From the top of the page."""


def key(text: str) -> str:
    """A heading and its bookmark may differ in spacing, case, punctuation and numbering."""
    bare = text[found.end() :] if (found := _NUMBER.match(text)) else text
    return re.sub(r"[\W_]", "", bare.casefold()) or re.sub(r"\W", "", text.casefold())


def with_bookmarks(
    pages: Sequence[list[Part]], bookmarks: Sequence[Bookmark]
) -> list[Part | Block]:
    """The parts, with a heading in place of the lines that a bookmark names."""
    by_page = defaultdict(list)
    for bookmark in bookmarks:
        by_page[bookmark.page].append(bookmark)
    found: list[Part | Block] = []
    matched = 0
    for number, parts in enumerate(pages, start=1):
        headings, taken = _place(parts, by_page[number])
        matched += sum(bool(block.size) for blocks in headings.values() for block in blocks)
        for at in range(len(parts) + 1):
            found += headings.get(at, [])
            found += [] if at in taken else parts[at : at + 1]
    # Bookmarks such as "Page 1" or "Scan 003" say nothing of the structure.
    return found if matched * 2 >= len(bookmarks) else [part for page in pages for part in page]


def _place(parts: list[Part], bookmarks: list[Bookmark]) -> tuple[dict[int, list[Block]], set[int]]:
    """The headings that go before each part, and the lines that they replace."""
    spans, texts = defaultdict(list), [p.text if isinstance(p, Line) else "\0" * 9 for p in parts]
    for start in range(len(parts) if bookmarks else 0):
        for stop in range(start + 1, min(start + _MOST_LINES, len(parts)) + 1):
            if all(isinstance(part, Line) for part in parts[start:stop]):
                spans[key(" ".join(texts[start:stop]))].append(range(start, stop))
    reached = list(accumulate((part.bottom for part in parts), max))
    headings, taken = defaultdict(list), set[int]()
    for bookmark in bookmarks:
        heading = Block(bookmark.title, bookmark.level, pages=(bookmark.page,))
        if free := [span for span in spans[key(bookmark.title)] if taken.isdisjoint(span)]:
            span = min(free, key=lambda s: (abs(parts[s[-1]].top - bookmark.position), -len(s)))
            number = None if _NUMBER.match(bookmark.title) else _NUMBER.match(texts[span[0]])
            title = f"{number[0].strip()} {bookmark.title}" if number else bookmark.title
            taken.update(span)
            headings[span[0]].append(replace(heading, text=title, size=parts[span[-1]].size))
        else:
            headings[bisect_left(reached, bookmark.position)].append(heading)
    return headings, taken


def with_headings(blocks: Sequence[tuple[Block, Line | None]], body: Line) -> list[Block]:
    """Each block comes with its first line. `body` is set as most of the text is."""
    marked = any(block.level for block, _ in blocks)
    styles = {at: style for at in range(len(blocks)) if (style := _style(blocks, at, body))}
    if not marked and len(styles) < 2:
        styles |= dict.fromkeys(_numbered_titles([block for block, _ in blocks]), (0, 3, 0, False))
    uses = Counter(styles.values())
    styles = {at: s for at, s in styles.items() if s[0] or s[1] < 9 or s[2] or uses[s] > 1}
    if marked:
        styles = {
            at: s for at, s in styles.items() if -s[0] > 1.15 * body.size or (s[2] and s[1] < 9)
        }
    levels = {at: 1 + _BELOW_BOOKMARKS * marked + n for at, n in _ranks(styles, body).items()}
    top = int(0 not in levels and marked and not blocks[0][0].level)  # under a letterhead
    if top in levels and (
        not marked or blocks[top][0].size > max(b.size for b, _ in blocks if b.level)
    ):
        alone = uses[styles[top]] == 1 and styles[top][1] == 9
        levels[top] = TITLE if marked or alone else levels[top]
    levels |= {at: block.level for at, (block, _) in enumerate(blocks) if block.level}
    # Many of one rank with nothing between them are a list.
    for level, group in groupby(range(len(blocks)), levels.get):
        run = [at for at in group if at in styles]
        for at in run[:-1] if level and len(run) > 3 else ():
            del levels[at]
    # A line with nothing under it would vanish as a heading, so it stays as text.
    for at in sorted(levels, reverse=True):
        empty = at + 1 == len(blocks) or levels.get(at + 1, 10**6) <= levels[at]
        if empty and blocks[at][0].size:
            del levels[at]
    return [
        replace(block, level=levels.get(at), item=block.item and at not in levels)
        for at, (block, _) in enumerate(blocks)
    ]


def _ranks(styles: Mapping[int, _Style], body: Line) -> dict[int, int]:
    """A number outweighs bold type. In a scan, which has no fonts, sizes are only estimates."""
    least = 0 if body.font else _CLEARLY_LARGER * body.size
    keys = {
        at: (size * (-size > least or not at), depth, *(rest if depth == 9 and body.font else ()))
        for at, (size, depth, *rest) in styles.items()
    }
    ranks = sorted(set(keys.values()))
    return {at: ranks.index(each) for at, each in keys.items()}


def _numbered_titles(blocks: Sequence[Block]) -> list[int]:
    """Short numbered lines that each have a paragraph under them, if those are all there are."""
    numbered = [at for at, block in enumerate(blocks[:-1]) if re.match(r"\d+\. ", block.text)]
    titles = [
        at
        for at in numbered
        if len(text := blocks[at].text) < (18 if CJK.search(text) else 45)
        and not (_SENTENCE.search(text) or blocks[at + 1].item)
    ]
    return titles if len(titles) > max(2, 0.6 * len(numbered)) else []


def stands_out(line: Line) -> bool:
    """Whether its words alone make it a heading: "2. BREAKFAST", "第三章 报销", "二、适用范围"."""
    number = _NUMBER.match(line.text)
    words = line.text[number.end() :].strip() if number else line.text
    if line.gapped or _SENTENCE.search(words) or "，" in words or len(words) > 60:
        return False
    if number and not number["decimal"] and CJK.search(number[0]):
        return len(words) <= 20
    return (
        words.isupper()
        and not CJK.search(words)
        and sum(map(str.isalpha, words)) > max(3, 0.7 * len(words))
    )


def _style(blocks: Sequence[tuple[Block, Line | None]], at: int, body: Line) -> _Style | None:
    """What ranks a heading, the highest least. None for any other block."""
    block, line = blocks[at]
    if line is None or "://" in block.text or not any(map(str.isalpha, block.text)):
        return None
    large, number = line.size > body.size * LARGER, _NUMBER.match(block.text)
    if len(block.text) > _LONGEST * (2 if large and (number or block.text[-1] in "?？") else 1):
        return None
    sentence = _SENTENCE.search(block.text) and not (large and number)
    if sentence or "\n" in block.text or "](" in block.text or _CALLOUT.search(block.text):
        return None
    small = line.size < (0.7 if block.text.isupper() and number else 0.85) * body.size
    if (
        block.text[0] in "•●"
        or (line.gapped and not number)
        or (block.item and not number)
        or small
    ):
        return None
    before, (after, under) = blocks[max(at - 1, 0)][0], blocks[min(at + 1, len(blocks) - 1)]
    depth = 9
    if number:
        kinds = {"chapter": 0, "clause": 1, "bracketed": 2, "decimal": 3}
        depth = min(kinds[str(number.lastgroup)] + (number["decimal"] or "").count("."), 8)
    bold, capitals = block.bold and not body.bold, block.text.isupper()
    if not large:
        between_steps = at and before.item and after.item and re.match(r"(?!1\.)\d+\. ", after.text)
        own_font = line.font not in ("", body.font) and len(block.text) < 60 and not line.fixed
        own_font = own_font and under is not None and under.font in ("", body.font)
        own_font = own_font and not _FORMULA.search(block.text)
        titled = number and "." in (number["decimal"] or "") and len(block.text) < 60
        worded = stands_out(line) and not (under and stands_out(under) and not number)
        plain = (titled and not _NUMBER.match(after.text)) or (
            own_font and block.text[-1] not in ":："
        )
        if between_steps or line.fixed or not (bold or worded or plain):
            return None
    return -line.size * large, depth, -bold, not capitals and not large and not number
