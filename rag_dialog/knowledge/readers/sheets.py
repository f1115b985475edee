"""Turns sheets into sections: the rows of their tables, the fields of their forms, their notes."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rag_dialog.knowledge.readers.common import Ids, warn
from rag_dialog.knowledge.readers.cues import LONGEST_LABEL, is_figure, is_name, is_sentence, share
from rag_dialog.knowledge.readers.forms import is_form, pairs, turned
from rag_dialog.knowledge.readers.grid import Cell, Line, Sheet
from rag_dialog.knowledge.readers.headers import find_header, is_surely_header
from rag_dialog.knowledge.readers.regions import regions
from rag_dialog.knowledge.readers.rows import Table, label, row_sections
from rag_dialog.knowledge.readers.tables import is_note, read_body
from rag_dialog.knowledge.sections import Section, name_in_words

logger = logging.getLogger(__name__)

_LONGEST_TITLE = 150
_LONGEST_NAME = 30
_LONGEST_NOTE = 160
_MOST_NOTE_CHARACTERS = 240
_MOST_LINES_ABOVE = 8
_SHORTEST_LIST = 3
_UNNAMED = re.compile(
    r"(?i)(?:(?:work)?sheet|table|tabelle|feuil(?:le)?|hoja|foglio|blad|planilha|лист|page|data"
    r"|工作表|表格?|シート)?[\W\d_]{0,3}(?: ?\(\d+\))?"
)
_QUALIFIES = re.compile(
    r"(?i)^\W*(?:notes?\W+)?(?:all\b|units?\b|in\b|valid\b|effective\b|as (?:of|at)\b"
    r"|(?:prices|figures|amounts|rates|fees|times|values|costs) (?:are|in|per|do|shown|ex|valid))"
    r"|\b(?:vat|gst|(?:in|ex)clud\w+ tax|in (?:thousands|millions))\b"
    r"|单位[:：]|含税|[均皆][为含不以按]|以上|所有|有效期"
)
_DATED = re.compile(r"(?i)\b(?:updated|revised|printed|issued|prepared)\b|更新|日期|制表")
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
        parts = _parts(lines)
        for at, part in enumerate(parts):
            titles, notes = _titles(part.above)
            if not part.lines:
                beside = at + 1 < len(parts) and parts[at + 1].side
                if beside:
                    shared, inherited = (*shared[:1], *titles), notes
                    yield from self._prose(self._path(shared), notes)
                else:
                    first, *rest = part.above
                    if not at and rest and _is_title(first) and (rest[0].gap or is_note(rest[0])):
                        shared = (label(first.first.text, _LONGEST_TITLE),)
                    yield from self._prose(
                        self._path(shared), rest if shared and not at else part.above
                    )
                continue
            if not at and titles:
                # The first title is the whole sheet's, unless each table has just its own.
                alone = len(titles) == 1 and any(_titles(each.above)[0] for each in parts[1:])
                shared = () if alone and not part.lines[0].gap else titles[:1]
            before = (*shared, *titles) if titles or part.side else before or shared
            yield from self._part(self._path(before), part, notes, inherited * part.side)
        for text in self._sheet.text_boxes:
            yield self._section(self._path(shared), text)
        loss = "rows with more cells than the header are read without it"
        warn(logger, self._document, loss, self._overlong)

    def _path(self, titles: _Path) -> _Path:
        name = self._sheet.name.strip()
        says_more = not _UNNAMED.fullmatch(name) and name.lower() not in " ".join(titles).lower()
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
        rows = next((at for at, line in enumerate(below) if not _is_row(line, lines)), len(below))
        body = read_body(header, [*lines[len(header) :], *below[:rows]], self._sheet.budget)
        below = [*body.notes, *below[rows:]]
        sure = bool(header) and is_surely_header(header[-1], lines[len(header) :])
        for cell in body.unused:
            if sure and len(cell.text) <= _LONGEST_NAME and not is_sentence(cell.text):
                logger.info("%s: the column %s is empty", self._document, cell.text)
            else:
                yield self._section(path, cell.linked)
        nearest = [line for line in part.above[-1:] if line in notes]
        note, told = _note([*inherited, *above], nearest, below) if body.rows else ("", set())
        marked = ((_FOOTNOTE.match(line.first.text), line.first.linked) for line in below)
        footnotes = {mark[0]: text for mark, text in marked if mark and text not in note}
        yield from self._form(path, [line for line in above if id(line) not in told])
        yield from self._rows(Table(path, body.header, body.rows, note, footnotes, bool(upright)))
        for line in body.overlong:
            self._overlong.append(self._sheet.place(line.number))
            cells = [cell.linked for cell in line.own]
            yield from self._rows(Table(path, [""] * len(cells), [cells], note))
        yield from self._form(path, [line for line in below if id(line) not in told])

    def _form(self, path: _Path, lines: list[Line]) -> Iterator[Section]:
        heading: _Path = ()
        run: list[Line] = []
        for line in lines:
            if line.lone:
                run.append(line)
                continue
            if run and _is_title(run[-1]) and (run[-1].first.bold or len(run[-1].cells) > 1):
                heading = (label(run.pop().first.text, _LONGEST_TITLE),)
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
            if not at or (_is_title(line) and (line.gap or (line.first.bold and bold <= 0.5))):
                runs.append([])
            runs[-1].append(line)
        for run in runs:
            head, *rest = run
            listed = len(run) >= _SHORTEST_LIST and share(map(is_note, rest)) < 0.3
            marked = head.first.bold or is_name(head.first) or head.declared
            headed = bool(rest) and _is_title(head) and (marked or not listed)
            if listed and share(len(line.first.text) <= LONGEST_LABEL for line in rest) > 0.7:
                items = [[line.first.linked] for line in run[headed:]]
                yield from self._rows(Table(path, [head.first.linked if headed else ""], items))
                continue
            place = (*path, label(head.first.text, _LONGEST_TITLE)) if headed else path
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
            theirs = _notes_of_last(above, region.lines[start])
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


def _notes_of_last(between: list[Line], header: Line) -> int:
    """How many of the lines between two tables belong to the upper one."""
    gaps = [at for at, line in enumerate([*between, header]) if line.gap]
    first = gaps[0] if gaps else 0
    titles = (at for at in range(first, len(between)) if _is_title(between[at]))
    return next(titles, gaps[-1] if gaps else len(between))


def _is_title(line: Line) -> bool:
    cell = line.first
    if len(cell.text) > _LONGEST_TITLE or cell.address or is_figure(cell):
        return False
    if cell.bold and not is_sentence(cell.text) and not re.match(r"\W*单位", cell.text):
        return True
    return not is_note(line) and not _QUALIFIES.search(cell.text)


def _titles(above: list[Line]) -> tuple[_Path, list[Line]]:
    """The first and last lines that read as titles, and the others."""
    found = [line for line in above if _is_title(line)]
    chosen = found[:1] + [line for line in found[1:] if not _DATED.search(line.first.text)][-1:]
    titles = tuple(label(line.first.text, _LONGEST_TITLE) for line in chosen)
    return titles, [line for line in above if all(line is not each for each in chosen)]


def _is_row(line: Line, table: Sequence[Line]) -> bool:
    plain = not (line.gap or is_note(line) or _QUALIFIES.search(line.first.text))
    longest = max(len(row.text(line.starts[0])) for row in table[-30:])
    return plain and len(line.cells) == 1 and len(line.first.text) <= 1.5 * longest


def _note(above: list[Line], nearest: list[Line], below: list[Line]) -> tuple[str, set[int]]:
    """What is shown with each row, and the lines that need no section of their own for that."""
    cells: list[tuple[Line, Cell]] = []
    for line in (*above, *below):
        if line.lone or any(re.search(r"\D[:：]\s*\S", cell.text) for cell in line.own):
            cells += [(line, cell) for cell in line.own if _QUALIFIES.search(cell.text)]
        elif len(line.starts) == 2 and re.match(
            r"(?i)(?:units?|currency|单位)\W*$", line.first.text
        ):
            cells += [(line, cell) for cell in line.own]
    taken = {id(line) for line, _ in cells}
    # A line straight above a header is about the table, whatever its words.
    cells += [(line, line.first) for line in nearest if id(line) not in taken]
    shown: list[str] = []
    told = set()
    for line, cell in cells:
        room = min(_LONGEST_NOTE, _MOST_NOTE_CHARACTERS - sum(map(len, shown)))
        if len(cell.text) <= room:
            shown.append(" ".join(cell.linked.split()))
            if line.lone and not is_sentence(cell.text) and len(cell.text) < 20:
                told.add(id(line))
    return " ".join(shown), told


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
