"""Turns a document's pages into headings, paragraphs and tables."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

from rag_dialog.knowledge.readers.common import warn
from rag_dialog.knowledge.readers.layout.check_boxes import with_check_boxes
from rag_dialog.knowledge.readers.layout.columns import in_reading_order
from rag_dialog.knowledge.readers.layout.contents import without_contents
from rag_dialog.knowledge.readers.layout.forms import fields, is_a_form, with_colons_joined
from rag_dialog.knowledge.readers.layout.headings import (
    Bookmark,
    with_bookmarks,
    with_headings,
)
from rag_dialog.knowledge.readers.layout.interrupted import with_interruptions_joined
from rag_dialog.knowledge.readers.layout.margins import without_line_numbers, without_margins
from rag_dialog.knowledge.readers.layout.page import CJK, Line, Page, Part, Table, seam, strips
from rag_dialog.knowledge.readers.layout.paragraphs import Paragraphs, is_unfinished
from rag_dialog.knowledge.readers.layout.rows import NUMBER
from rag_dialog.knowledge.readers.layout.spill import with_spills_joined
from rag_dialog.knowledge.readers.outline import Block, table
from rag_dialog.knowledge.readers.table_headers import count_header_rows

logger = logging.getLogger(__name__)

_MOST_LINES_OF_NOTES = 40
_SHORTEST_WRAPPED = 12  # characters


def read_pages(
    pages: Sequence[Page], bookmarks: Sequence[Bookmark] = (), document: str = "a picture"
) -> list[Block]:
    trimmed = without_margins([without_line_numbers(page) for page in pages])
    if any(page.lines for page in trimmed):  # or else it only looked like a running header
        pages = trimmed
    pages, doubtful = with_spills_joined(pages)
    doubt = "could not tell whether columns belong beside an earlier page's rows, on pages"
    warn(logger, document, doubt, doubtful)
    if not (lines := [line for page in pages for line in (*page.lines, *page.turned)]):
        return []
    if (body := _commonest(lines)).fixed:  # typewritten
        pages = [replace(p, lines=[replace(e, fixed=False) for e in p.lines]) for p in pages]
    tidy = (with_colons_joined(with_check_boxes(page)) for page in without_contents(pages))
    arranged = [list(with_interruptions_joined(in_reading_order(page))) for page in tidy]
    parts = _with_tables_joined(_notes_later(with_bookmarks(arranged, bookmarks), body))
    lines = [part for part in parts if isinstance(part, Line)]
    paragraphs = Paragraphs(lines, body, median(page.width for page in pages))
    blocks: list[tuple[Block, Line | None]] = []
    for _, run in groupby(parts, lambda part: isinstance(part, Line)):
        found = list(run)
        blocks += paragraphs.blocks([part for part in found if isinstance(part, Line)])
        blocks += ((b, None) for part in found if not isinstance(part, Line) for b in _blocks(part))
    return with_headings(blocks, body)


def _commonest(lines: Sequence[Line]) -> Line:
    """One that is set as most of the text is."""
    sizes, fonts = Counter[float](), Counter[tuple[str, bool, bool]]()
    for line in lines:
        sizes[line.size] += len(line.text) * (1 if line.fixed or line.ems < 15 else 4)
        fonts[line.font, line.bold, line.fixed] += len(line.text) * (1 if line.fixed else 9)
    font, bold, fixed = max(fonts, key=lambda each: fonts[each] * (1 if each[0] else 0.01))
    return replace(lines[0], size=sizes.most_common(1)[0][0], font=font, bold=bold, fixed=fixed)


def _is_small(part: Part | Block, body: Line) -> bool:
    return isinstance(part, Line) and part.size < 0.93 * body.size


def _notes_later(parts: Sequence[Part | Block], body: Line) -> Iterator[Part | Block]:
    """Footnotes wait for the end of a sentence that goes over the page."""
    waiting: list[Part | Block] = []
    last: Part | Block | None = None
    for part in parts:
        unfinished = isinstance(last, Line) and is_unfinished(last)
        if unfinished and _is_small(part, body) and len(waiting) < _MOST_LINES_OF_NOTES:
            waiting.append(part)
            continue
        turns = isinstance(last, Line) and isinstance(part, Line) and part.top < last.top
        begun = waiting and isinstance(last, Line) and last.page > getattr(waiting[0], "page", 0)
        if not (unfinished and (turns or begun)):
            yield from waiting
            waiting = []
        yield part
        last = None if _is_small(part, body) else part
    yield from waiting


def _with_tables_joined(parts: Iterator[Part | Block]) -> list[Part | Block]:
    """A table may go on in the next column or page, with or without its header."""
    found: list[Part | Block] = []
    for part in parts:
        pair = [*found[-1:], part]
        if _moved(pair[0], part) and any(isinstance(each, Table) for each in pair):
            # The break of a page may leave a table's header, or its last row, alone.
            pair = [
                each.as_a_row()
                if isinstance(each, Line) and each.pieces[2 - each.gapped :]
                else each
                for each in pair
            ]
        last, new = pair[0], pair[-1]
        if (
            found
            and isinstance(last, Table)
            and isinstance(new, Table)
            and (rows := _sequel(last, new))
        ):
            columns = new.columns if len(new.columns) == len(last.columns) else last.columns
            headed = last.headed or new.rows[0] == last.rows[0]
            if _is_cut(last.rows[-1], rows[0]):
                halves = zip(last.rows[-1], rows.pop(0), strict=True)
                last.rows[-1] = [a + seam(a, b) + b if b else a for a, b in halves]
            last.rows.extend(rows)  # in place, as there may be thousands of pages
            last.lines.extend(new.lines)
            found[-1] = replace(
                new, rows=last.rows, lines=last.lines, columns=columns, headed=headed
            )
        else:
            found.append(part)
    return found


def _moved(first: Part | Block, second: Part | Block) -> bool:
    """Whether the second is in a later column or page."""
    if isinstance(first, Block) or isinstance(second, Block):
        return False
    end = first.lines[-1] if isinstance(first, Table) else first
    return second.page > end.page or second.top < first.top


def _sequel(first: Table, second: Table) -> list[list[str]]:
    """The rows that the second adds, if it is the same table."""
    if first.boxed or second.boxed:
        return []
    same = next((at for at, row in enumerate(second.rows) if first.rows[at : at + 1] != [row]), 0)
    if same:
        return second.rows[same:]
    headed = (first.lines[0].bold and second.lines[0].bold) or _names_figures(first, second)
    top = strips(second.lines)[0]
    headed |= len(top) > 1 and all(line.bold for line in top) and not first.lines[-1].bold
    if (headed or not _moved(first, second)) and not any(map(NUMBER.fullmatch, second.rows[0])):
        return []
    if len(first.columns) == len(second.columns):
        return second.rows
    # A column may be empty all through the second.
    places = [
        [at for at, (start, end) in enumerate(first.columns) if left < end and start < right]
        for left, right in second.columns
    ]
    if any(len(each) != 1 for each in places) or len({each[0] for each in places}) < len(places):
        return []
    cells = [dict(zip((each[0] for each in places), row, strict=True)) for row in second.rows]
    return [[row.get(at, "") for at in range(len(first.columns))] for row in cells]


def _is_cut(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a page's break fell within the row, in the middle of its sentences."""
    halves = [(a, b) for a, b in zip(row, below, strict=False) if b]
    return (
        len(row) == len(below)
        and not below[0]
        and not any(a.endswith((".", "。")) for a, _ in halves)
        and all(len(a) > _SHORTEST_WRAPPED and (b[0].islower() or CJK.match(b)) for a, b in halves)
    )


def _names_figures(first: Table, second: Table) -> bool:
    """Whether the second begins with a name over figures, and not with a value like "closed"."""
    return len(second.rows) > 2 and any(
        any(map(str.isalpha, name))
        and all(map(NUMBER.fullmatch, filter(None, rest)))
        and sum(map(bool, rest)) > 1
        and not any(map(str.isdigit, "".join(second.rows[0])))
        and not any(name in row for row in first.rows[-200:] if row is not first.rows[0])
        for name, *rest in zip(*second.rows, strict=True)
    )


def _blocks(part: Table | Block) -> list[Block]:
    if isinstance(part, Block):
        return [part]
    pages = tuple(dict.fromkeys(line.page for line in part.lines))
    if part.boxed:
        return [Block(f"- {row[0]}", item=True, pages=pages) for row in part.rows]
    top, *rest = strips(line for line in part.lines if line.page == pages[0])
    headed = all(e.bold for e in top) and len(top) > 1 and not all(e.bold for r in rest for e in r)
    count = max(count_header_rows(part.rows[:8]), 1) if headed else None
    rows = [[cell.removesuffix(" …").removeprefix("… ") for cell in row] for row in part.rows]
    if any(row == own for row, own in zip(rows[1:], part.rows[1:], strict=True)):
        rows = part.rows  # dot leaders run through every row, so these dots are text
    if is_a_form(part, top):
        rows, count = fields(rows), 0
    return [replace(block, pages=pages) for block in table(rows, count)]
