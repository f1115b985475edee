"""Reads .docx files as they look with every tracked change accepted."""

from collections.abc import Iterator
from typing import NamedTuple

from rag_dialog.knowledge.readers.equations import MATH, equation
from rag_dialog.knowledge.readers.glyphs import REDACTED, in_font
from rag_dialog.knowledge.readers.graphics import Graphics
from rag_dialog.knowledge.readers.office import FALLBACK, A, Element, Part, R, main_part, root_of
from rag_dialog.knowledge.readers.outline import Block, build_sections, table
from rag_dialog.knowledge.readers.table_forms import CellLook
from rag_dialog.knowledge.readers.word_drawings import DRAWN, Drawings
from rag_dialog.knowledge.readers.word_fields import Fields, address_in, with_anchor
from rag_dialog.knowledge.readers.word_headings import paragraph_block, settle_headings
from rag_dialog.knowledge.readers.word_numbering import Numbering
from rag_dialog.knowledge.readers.word_runs import (
    Look,
    Run,
    RunFormatting,
    blends_in,
    is_hidden,
    is_struck,
    shade_of,
    spell,
)
from rag_dialog.knowledge.readers.word_styles import Styles, W, is_on, setting
from rag_dialog.knowledge.readers.word_tables import (
    Cell,
    cell_lines,
    count_headers,
    is_shown,
    is_table,
    lay_out,
    regions,
)
from rag_dialog.knowledge.sections import Section

_UNSEEN = {FALLBACK, *(W + tag for tag in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"))}
_CHARACTERS = {
    W + "tab": " ",
    W + "ptab": " ",
    W + "br": "\n",
    W + "cr": "\n",
    W + "noBreakHyphen": "-",
}
_NOTES = {f"{W}{kind}Reference": f"{kind}s" for kind in ("footnote", "endnote")}
_MARKS = W + "fldChar", W + "instrText"
_IN_A_RUN = (*_CHARACTERS, *_NOTES, *_MARKS, *DRAWN, W + "t", W + "sym", W + "txbxContent")
_FLOATING = ("{*}anchor", W + "pict", W + "background")
_PAPER = "FFFFFF"


class _Setting(NamedTuple):
    """What a paragraph takes from the cell or the page that it is in."""

    part: Part
    look: Look
    backdrop: str | None = None
    """The colour behind it, if that is known."""
    in_cell: bool = False


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    main, graphics = main_part(content, ".docx"), Graphics()
    # White type may stand on a shape or a picture.
    plain = next(main.root.iter(*_FLOATING), None) is None
    walker = _Walker(main, graphics, Drawings(document, main.root, graphics))
    blocks = list(walker.blocks(main.root, _Setting(main, {}, _PAPER if plain else None)))
    graphics.report(document, has_text=any(block.level is None for block in blocks))
    return build_sections(settle_headings(blocks), document)


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through links, insertions and content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        inside = child.tag == A + "graphicData" or child.tag not in tags  # it may hold a text box
        if inside and child.tag not in _UNSEEN and not _is_left_out(child):
            yield from _find(child, *tags)


def _is_left_out(element: Element) -> bool:
    """A table of contents, the prompt in a control that nobody filled in, or a hidden shape."""
    if element.tag == W + "drawing":
        return element.find("*/{*}docPr[@hidden='1']") is not None
    if element.tag != W + "sdt":
        return False
    gallery = setting(element, "sdtPr", "docPartObj", "docPartGallery")
    return gallery == "Table of Contents" or is_on(setting(element, "sdtPr", "showingPlcHdr"))


def _address(run: Element, part: Part) -> str:
    for holder in run.iterancestors(W + "hyperlink", W + "fldSimple", W + "p"):
        if holder.tag == W + "p":
            break
        target = with_anchor(part.address(holder.get(R + "id")), holder.get(W + "anchor"))
        if address := target or address_in(holder.get(W + "instr", "")):
            return address
    return ""


class _Walker:
    def __init__(self, main: Part, graphics: Graphics, drawings: Drawings) -> None:
        self._graphics, self._drawings, self._fields = graphics, drawings, Fields()
        self._styles = Styles(root_of(main.related("styles")))
        self._looks = RunFormatting(self._styles)
        self._numbering = Numbering(root_of(main.related("numbering")), self._styles)
        self._notes = {
            (tag, note.get(W + "id")): (note, part)
            for tag, kind in _NOTES.items()
            if (part := main.related(kind))
            for note in part.root
        }
        self._place = "at the top"

    def blocks(self, parent: Element, around: _Setting) -> Iterator[Block]:
        joined: list[Element] = []
        for element in _find(parent, W + "p", W + "tbl", W + "altChunk"):
            if element.tag == W + "p":
                joined.append(element)
                if any(setting(element, "pPr", "rPr", gone) for gone in ("del", "moveFrom")):
                    continue  # its mark is deleted, so it runs on into the next
            if joined:
                yield from self._paragraph(joined, around)
                joined = []
            if element.tag == W + "tbl":
                yield from self._table(element, around.part)
            elif element.tag == W + "altChunk":
                yield from self._drawings.blocks(element, around.part, self._place)
        if joined:
            yield from self._paragraph(joined, around)

    def _paragraph(self, pieces: list[Element], around: _Setting) -> Iterator[Block]:
        if any(map(self._styles.level, pieces)):
            self._fields.close_all()  # an unclosed table of contents must not hide the rest
        attached: list[Element] = []
        read = [(piece, list(self._runs(piece, around, attached))) for piece in pieces]
        paragraph = next((piece for piece, runs in read if runs), pieces[-1])
        seen = [run for _, runs in read for run in runs]
        runs = [run for run in seen if not is_struck(run.look)]
        if not self._styles.is_contents(paragraph) and (seen or self._is_blank(paragraph, around)):
            number = self._numbering.take(paragraph)  # a struck item still takes its number
            alone = around.in_cell and not seen  # as in a column of serial numbers
            if block := paragraph_block(runs, self._styles.level(paragraph), number, alone):
                if block.level is not None or not self._place.startswith("under"):
                    where = "after" if block.level is None else "under"
                    self._place = f'{where} "{block.text[:40]}"'
                yield block
        if self._fields.end_paragraph():
            self._graphics.lose("numbers that fields compute were not read", self._place)
        for element in attached:
            if element.tag == W + "txbxContent":
                yield from self.blocks(element, _Setting(around.part, {}))
            elif element.tag not in _NOTES:
                yield from self._drawings.blocks(element, around.part, self._place)
            elif note := self._notes.pop((element.tag, element.get(W + "id")), None):
                yield from self.blocks(note[0], _Setting(note[1], {}))

    def _is_blank(self, paragraph: Element, around: _Setting) -> bool:
        """Whether it is an empty line that shows, and so takes a number."""
        gone = any(setting(paragraph, "pPr", *path) for path in (("sectPr",), ("rPr", "del")))
        if gone or is_hidden(self._looks.of_mark(paragraph, around.look)):
            return False
        return not any(each.text for each in paragraph.iterfind(f"{W}r/{W}t"))

    def _runs(self, paragraph: Element, around: _Setting, attached: list[Element]) -> Iterator[Run]:
        """Those that show, struck or not."""

        def shows(element: Element) -> bool:
            if element.tag != MATH + "r":
                return element.tag not in _UNSEEN
            look = self._looks.of_run(element, paragraph, around.look)
            return not (is_hidden(look) or is_struck(look))

        for run in _find(paragraph, W + "r", MATH + "oMath"):
            if run.tag != W + "r":
                yield Run(equation(run, shows).strip(), {})
                continue
            look, anchored = self._looks.of_run(run, paragraph, around.look), list[Element]()
            pieces = list(self._characters(run, look, anchored))
            if is_hidden(look):
                continue
            attached += () if is_struck(look) else anchored
            for text, address in pieces:
                if ("color" in look or "highlight" in look) and text.strip():
                    colour = blends_in(look, self._looks.fill(paragraph) or around.backdrop)
                    text = text if colour is None else " " if colour == _PAPER else REDACTED
                if text:
                    yield Run(text, look, address or _address(run, around.part))

    def _characters(
        self, run: Element, look: Look, anchored: list[Element]
    ) -> Iterator[tuple[str, str]]:
        """Each piece of text, with the address of the field that it is in."""
        for child in _find(run, *_IN_A_RUN):
            if child.tag in _MARKS:
                yield self._fields.note(child), ""
            elif not self._fields.shows_text():
                continue
            elif child.tag == W + "sym":
                sign = chr(int(child.get(W + "char", "20"), 16)).encode(errors="replace").decode()
                yield in_font(sign, child.get(W + "font", "")), self._fields.address
            elif child.tag == W + "t" or child.tag in _CHARACTERS:
                text = _CHARACTERS.get(child.tag) or spell(child.text or "", look)
                yield text, self._fields.address
            else:
                anchored.append(child)

    def _table(self, element: Element, part: Part) -> list[Block]:
        style = setting(element, "tblPr", "tblStyle")
        shown = list(filter(is_shown, _find(element, W + "tr")))
        looks: dict[tuple[str, ...], Look] = {}
        rows, inside, styled = [], [], list[list[CellLook]]()
        for number, row in enumerate(shown):
            cells, placed = list(filter(is_shown, _find(row, W + "tc"))), []
            styled.append([])
            for column, cell in enumerate(cells):
                where = tuple(regions(element, number, len(shown), column, len(cells)))
                if where not in looks:
                    looks[where] = self._looks.of_cell(style, where)
                fill = shade_of(cell.find(f"{W}tcPr/{W}shd"))
                covered = setting(cell, "tcPr", "vMerge") not in (None, "restart")
                around = _Setting(part, looks[where], fill or None, in_cell=True)
                empty = covered and cell.find(f".//{W}t") is None
                blocks = [] if empty else list(self.blocks(cell, around))
                placed.append(Cell(cell, cell_lines(blocks)))
                inside += blocks
                if blocks:
                    rest = fill, blocks[0].size, tuple(looks[where].items())
                    styled[-1].append(CellLook(column, all(b.bold for b in blocks), rest))
            rows.append((row, placed))
        framed = all(sum(bool(cell.lines) for cell in cells) < 2 for _, cells in rows)
        framed = framed or (len(rows) == 1 and any(map(is_table, inside)))
        if framed or any(block.level is not None for block in inside):
            return inside  # it only lays out ordinary text
        return table(lay_out(rows), count_headers(shown), styled)
