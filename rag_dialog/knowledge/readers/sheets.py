"""Turns sheets into sections: the rows of their tables, the fields of their forms, their notes."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from rag_dialog.knowledge.readers.common import Ids, warn
from rag_dialog.knowledge.readers.cues import LONGEST_LABEL, is_name, is_sentence, share
from rag_dialog.knowledge.readers.forms import is_form, pairs, turned
from rag_dialog.knowledge.readers.grid import Line, Sheet
from rag_dialog.knowledge.readers.headers import find_header, is_surely_header
from rag_dialog.knowledge.readers.regions import regions
from rag_dialog.knowledge.readers.rows import Table, label, row_sections
from rag_dialog.knowledge.readers.scales import declare_scales
from rag_dialog.knowledge.readers.sheet_notes import (
    LONGEST_TITLE,
    is_first_group,
    is_last_row,
    is_title,
    notes_of_last,
    row_note,
    split_titles,
)
from rag_dialog.knowledge.readers.tables import is_note, read_body
from rag_dialog.knowledge.readers.vocabulary import UNNAMED_SHEET
from rag_dialog.knowledge.sections import Section, name_in_words

logger = logging.getLogger(__name__)

_LONGEST_NAME = 30
_MOST_LINES_ABOVE = 8
_SHORTEST_LIST = 3
_DOUBTFUL = "rows of figures are read under the header above (make them bold if they head a table)"
_FOOTNOTE = re.compile(r"[*†‡※]+")

_Path = tuple[str, ...]


@dataclass
class _Part:
    """A table or a form, with the lines of one cell around it."""

    above: list[Line]
    lines: list[Line]
    below: list[Line] = field(default_factory=list)
    side: bool = False


def sheet_sections(sheet: Sheet, lines: list[Line], document: str, ids: Ids) -> list[Section]:
    return list(_Reader(sheet, document, ids).read(lines))


class _Reader:
    def __init__(self, sheet: Sheet, document: str, ids: Ids) -> None:
        self._sheet, self._document, self._ids = sheet, document, ids
        self._overlong: list[str] = []

    def read(self, lines: list[Line]) -> Iterator[Section]:
        shared: _Path = ()
        before: _Path = ()
        inherited: list[Line] = []
        doubtful = [self._sheet.place(line.number) for line in declare_scales(lines)]
        warn(logger, self._document, _DOUBTFUL, doubtful)
        parts = _parts(lines)
        for at, part in enumerate(parts):
            titles, notes = split_titles(part.above)
            if not part.lines:
                beside = at + 1 < len(parts) and parts[at + 1].side
                if beside:
                    shared, inherited = (*shared[:1], *titles), notes
                    yield from self._prose(self._path(shared), notes)
                else:
                    first, *rest = part.above
                    if not at and rest and is_title(first) and (rest[0].gap or is_note(rest[0])):
                        shared = (label(first.first.text, LONGEST_TITLE),)
                    yield from self._prose(
                        self._path(shared), rest if shared and not at else part.above
                    )
                continue
            if not at and titles:
                # The first title is the whole sheet's, unless each table has just its own.
                alone = len(titles) == 1 and any(split_titles(each.above)[0] for each in parts[1:])
                shared = () if alone and not part.lines[0].gap else titles[:1]
            before = (*shared, *titles) if titles or part.side else before or shared
            yield from self._part(self._path(before), part, notes, inherited * part.side)
        for text in self._sheet.text_boxes:
            yield self._section(self._path(shared), text)
        loss = "rows with more cells than the header are read without it"
        warn(logger, self._document, loss, self._overlong)

    def _path(self, titles: _Path) -> _Path:
        name = self._sheet.name.strip()
        says_more = (
            not UNNAMED_SHEET.fullmatch(name) and name.lower() not in " ".join(titles).lower()
        )
        path = tuple(dict.fromkeys((name, *titles) if says_more else titles))
        return path or (name_in_words(self._document),)

    def _part(
        self, path: _Path, part: _Part, notes: list[Line], inherited: list[Line]
    ) -> Iterator[Section]:
        top, start = find_header(part.lines)
        above, lines = [*notes, *part.lines[:top]], part.lines[top:]
        header, below = lines[: start - top], part.below
        if len(header) < 2 and is_form(lines, headed=bool(header)):
            yield from self._form(path, [*above, *lines])
            yield from self._prose(path, below)
            return
        upright = turned(lines) if len(header) < 2 else None
        if upright:
            header, lines = upright[:1], upright
        # A last row may have just its first cell filled in.
        rows = next(
            (at for at, line in enumerate(below) if not is_last_row(line, lines)), len(below)
        )
        entries = [*lines[len(header) :], *below[:rows]]
        title = part.above[-1] if part.above and path[1:] and not top else None
        if title and path[-1] == title.first.text and is_first_group(title, entries):
            path, entries = path[:-1], [title, *entries]
        body = read_body(header, entries, self._sheet.budget)
        below = [*body.notes, *below[rows:]]
        sure = bool(header) and is_surely_header(header[-1], lines[len(header) :])
        for cell in body.unused:
            if sure and len(cell.text) <= _LONGEST_NAME and not is_sentence(cell.text):
                logger.info("%s: the column %s is empty", self._document, cell.text)
            else:
                yield self._section(path, cell.linked)
        nearest = [line for line in part.above[-1:] if line in notes]
        note, told = row_note([*inherited, *above], nearest, below) if body.rows else ("", set())
        marked = ((_FOOTNOTE.match(line.first.text), line.first.linked) for line in below)
        footnotes = {mark[0]: text for mark, text in marked if mark and text not in note}
        yield from self._form(path, [line for line in above if id(line) not in told])
        yield from self._rows(Table(path, body.header, body.rows, note, footnotes, bool(upright)))
        for line in body.overlong:
            self._overlong.append(self._sheet.place(line.number))
            cells = [cell.linked for cell in line.own]
            yield from self._rows(Table(path, [""] * len(cells), [cells], note))
        # A note among the rows heads none that is further down.
        numbers = [line.number for line in entries if not line.lone]
        untold = (line for line in below if id(line) not in told)
        for _, run in groupby(untold, lambda line: bisect_right(numbers, line.number)):
            yield from self._form(path, list(run))

    def _form(self, path: _Path, lines: list[Line]) -> Iterator[Section]:
        heading: _Path = ()
        run: list[Line] = []
        for line in lines:
            if line.lone:
                run.append(line)
                continue
            if run and is_title(run[-1]) and (run[-1].first.bold or len(run[-1].cells) > 1):
                heading = (label(run.pop().first.text, LONGEST_TITLE),)
            yield from self._prose(path, run)
            run = []
            for name, value in pairs(line):
                if name:
                    words = name.linked.rstrip(":： ")
                    place = (*path, *heading, label(words))
                    yield self._section(place, f"{words}: {value.linked}")
                else:
                    yield self._section((*path, *heading), value.linked)
        yield from self._prose(path, run)

    def _prose(self, path: _Path, lines: list[Line]) -> Iterator[Section]:
        """Paragraphs and lists, under any headings among them."""
        bold = share(line.first.bold for line in lines)
        runs: list[list[Line]] = []
        for at, line in enumerate(lines):
            if not at or (is_title(line) and (line.gap or (line.first.bold and bold <= 0.5))):
                runs.append([])
            runs[-1].append(line)
        for run in runs:
            head, *rest = run
            listed = len(run) >= _SHORTEST_LIST and share(map(is_note, rest)) < 0.3
            marked = head.first.bold or is_name(head.first) or head.declared
            headed = bool(rest) and is_title(head) and (marked or not listed)
            if listed and share(len(line.first.text) <= LONGEST_LABEL for line in rest) > 0.7:
                items = [[line.first.linked] for line in run[headed:]]
                yield from self._rows(Table(path, [head.first.linked if headed else ""], items))
                continue
            place = (*path, label(head.first.text, LONGEST_TITLE)) if headed else path
            for text in _paragraphs(run[headed:]):
                yield self._section(place, text)

    def _rows(self, table: Table) -> Iterator[Section]:
        return row_sections(table, self._document, self._ids)

    def _section(self, headings: _Path, text: str) -> Section:
        headings = tuple(dict.fromkeys(headings))
        return Section(self._ids.take(headings), self._document, headings, text)


def _parts(lines: list[Line]) -> list[_Part]:
    parts: list[_Part] = []
    for region in regions(lines):
        full = [at for at, line in enumerate(region.lines) if not line.lone]
        if not full:
            parts.append(_Part(region.lines, [], side=region.side))
            continue
        start, end = full[0], full[-1] + 1
        while start and _is_tier(region.lines, start - 1):
            start -= 1
        above = region.lines[:start]
        if above and parts and parts[-1].lines and parts[-1].lines[-1].number < above[0].number:
            theirs = notes_of_last(above, region.lines[start])
            parts[-1].below += above[:theirs]
            above = above[theirs:]
        if len(above) > _MOST_LINES_ABOVE:
            own = max((at for at, line in enumerate(above) if line.gap), default=0)
            own = own if len(above) - own <= _MOST_LINES_ABOVE else len(above)
            parts.append(_Part(above[:own], []))
            above = above[own:]
        parts.append(_Part(above, region.lines[start:end], region.lines[end:], region.side))
    return parts


def _is_tier(lines: list[Line], at: int) -> bool:
    return len(lines[at].cells) > 1 and find_header(lines[at : at + 30])[0] == 0


def _paragraphs(lines: list[Line]) -> Iterator[str]:
    """A sentence may run on into the next row, and the items of a list stay with their lead."""
    texts: list[str] = []
    for line in lines:
        text = line.first.linked
        runs_on = text[0].islower() or re.match(r"[-•·]|\d{1,2}[.)、）]", text)
        if texts and (line.gap or len(texts) > 50 or not (runs_on or texts[-1][-1] in ":：,，")):
            yield "\n".join(texts)
            texts = []
        texts.append(text)
    if texts:
        yield "\n".join(texts)
