"""Reads .docx files as they look with every tracked change accepted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml

from rag_dialog.knowledge.archives import office_package
from rag_dialog.knowledge.readers.glyphs import REDACTED, in_font
from rag_dialog.knowledge.readers.outline import (
    INDENT,
    Block,
    body_size,
    build_sections,
    infer_headings,
    table,
)
from rag_dialog.knowledge.readers.word_runs import (
    Look,
    Run,
    RunFormatting,
    blends_in,
    is_hidden,
    is_struck,
    join_runs,
    shade_of,
    spell,
)
from rag_dialog.knowledge.readers.word_styles import Element, Numbering, Styles, W, is_on, setting
from rag_dialog.knowledge.readers.word_tables import Cell, is_shown, lay_out, regions
from rag_dialog.knowledge.sections import Section

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_MATH_FORMS = {
    "f": " {text}",
    "num": "{operand}/",
    "den": "{operand}",
    "sup": "^{operand}",
    "sub": "_{operand}",
    "deg": "[{text}]",
    "rad": "√{operand}",
    "d": "({text})",
}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNSEEN = {_FALLBACK, *(W + tag for tag in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"))}
_CHARACTERS = {
    W + "tab": " ",
    W + "ptab": " ",
    W + "br": "\n",
    W + "cr": "\n",
    W + "noBreakHyphen": "-",
}
_IN_A_RUN = (*_CHARACTERS, *(W + t for t in ("t", "sym", "fldChar", "instrText", "txbxContent")))
_NOTES = {"footnote": RELATIONSHIP_TYPE.FOOTNOTES, "endnote": RELATIONSHIP_TYPE.ENDNOTES}
_CONTENTS_FIELD = re.compile(r"\s*TOC\b")
_FLOATING = ("{*}anchor", W + "pict", W + "background")
_PAPER = "FFFFFF"


class _Setting(NamedTuple):
    """What a paragraph takes from the cell or the page that it is in."""

    look: Look
    backdrop: str | None
    """The colour behind it, if that is known."""


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    opened = docx.Document(office_package(content, ".docx"))
    styles = Styles(opened.styles.element)
    numbering = Numbering(_part(opened, RELATIONSHIP_TYPE.NUMBERING), styles)
    notes = {
        (f"{W}{kind}Reference", note.get(W + "id")): note
        for kind, relation in _NOTES.items()
        if (part := _part(opened, relation)) is not None
        for note in part
    }
    # White type may stand on a shape or a picture.
    plain = next(opened.element.iter(*_FLOATING), None) is None
    walker = _Walker(styles, RunFormatting(styles), numbering, notes)
    blocks = list(walker.blocks(opened.element.body, _Setting({}, _PAPER if plain else None)))
    return build_sections(infer_headings(blocks), document)


def _part(opened: Element, relation: str) -> Element:
    try:
        return parse_xml(opened.part.part_related_by(relation).blob)
    except KeyError:
        return None


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through links, insertions and content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN and not _is_generated(child):
            yield from _find(child, *tags)


def _math(element: Element, look_of: Callable[[Element], Look]) -> str:
    """An equation on one line. Run together, a half would read as twelve."""
    if element.tag == _MATH + "t":
        return element.text or ""
    if element.tag == _MATH + "r" and (is_hidden(look := look_of(element)) or is_struck(look)):
        return ""
    text = "".join(_math(child, look_of) for child in element if child.tag not in _UNSEEN)
    operand = text if text.isalnum() or not text else f"({text})"
    form = _MATH_FORMS.get(str(element.tag).removeprefix(_MATH))
    return form.format(text=text, operand=operand) if form and text else text


def _is_generated(element: Element) -> bool:
    """Whether it is a table of contents, or the prompt in a control that nobody filled in."""
    if element.tag != W + "sdt":
        return False
    gallery = setting(element, "sdtPr", "docPartObj", "docPartGallery")
    return gallery == "Table of Contents" or is_on(setting(element, "sdtPr", "showingPlcHdr"))


@dataclass
class _Walker:
    styles: Styles
    looks: RunFormatting
    numbering: Numbering
    notes: dict[tuple[str, str], Element]
    fields: list[bool] = field(default_factory=list)
    """For each open field, whether it is or lies in a table of contents."""

    def blocks(self, parent: Element, around: _Setting) -> Iterator[Block]:
        joined: list[Element] = []
        for element in _find(parent, W + "p", W + "tbl"):
            if element.tag == W + "p":
                joined.append(element)
                if any(setting(element, "pPr", "rPr", gone) for gone in ("del", "moveFrom")):
                    continue  # its mark is deleted, so it runs on into the next
            if joined:
                yield from self._paragraph(joined, around)
                joined = []
            if element.tag == W + "tbl":
                yield from self._table(element)
        if joined:
            yield from self._paragraph(joined, around)

    def _paragraph(self, pieces: list[Element], around: _Setting) -> Iterator[Block]:
        if any(map(self.styles.level, pieces)):
            self.fields.clear()  # a table of contents that is never closed must not hide the rest
        attached: list[Element] = []
        read = [(piece, list(self._runs(piece, around, attached))) for piece in pieces]
        paragraph = next((piece for piece, runs in read if runs), pieces[-1])
        seen = [run for _, runs in read for run in runs]
        runs = [run for run in seen if not is_struck(run.look)]
        text = "\n".join(filter(None, map(str.strip, join_runs(runs).split("\n"))))
        if any(run.text.strip() for run in seen) and not self.styles.is_contents(paragraph):
            marker = self.numbering.marker(paragraph)  # a struck item still takes its number
            if text:
                yield _block(text, self.styles.level(paragraph), marker, runs)
        for element in attached:
            yield from self.blocks(element, _Setting({}, None))

    def _runs(self, paragraph: Element, around: _Setting, attached: list[Element]) -> Iterator[Run]:
        """Those that show, struck or not."""

        def look_of(run: Element) -> Look:
            return self.looks.of_run(run, paragraph, around.look)

        for run in _find(paragraph, W + "r", _MATH + "oMath"):
            if run.tag != W + "r":
                yield Run(_math(run, look_of).strip(), {})
                continue
            look, anchored = look_of(run), list[Element]()
            text = "".join(self._characters(run, look, anchored))
            if is_hidden(look):
                continue
            attached += () if is_struck(look) else anchored
            coloured = "color" in look or "highlight" in look
            if coloured and text.strip():
                colour = blends_in(look, self.looks.fill(paragraph) or around.backdrop)
                text = text if colour is None else " " if colour == _PAPER else REDACTED
            if text:
                yield Run(text, look)

    def _characters(self, run: Element, look: Look, anchored: list[Element]) -> Iterator[str]:
        for child in _find(run, *_IN_A_RUN, *(f"{W}{k}Reference" for k in _NOTES)):
            if child.tag in (W + "fldChar", W + "instrText"):
                self._note_field(child)
            elif self.fields and self.fields[-1]:
                continue
            elif child.tag == W + "txbxContent":
                anchored.append(child)
            elif child.tag.endswith("Reference"):
                if (note := self.notes.pop((child.tag, child.get(W + "id")), None)) is not None:
                    anchored.append(note)
            elif child.tag == W + "sym":
                sign = chr(int(child.get(W + "char", "20"), 16)).encode(errors="replace").decode()
                yield in_font(sign, child.get(W + "font", ""))
            else:
                yield _CHARACTERS.get(child.tag) or spell(child.text or "", look)

    def _note_field(self, mark: Element) -> None:
        kind = mark.get(W + "fldCharType")
        if kind == "begin":
            self.fields.append(any(self.fields[-1:]))
        elif self.fields and kind == "end":
            self.fields.pop()
        elif self.fields and _CONTENTS_FIELD.match(mark.text or ""):
            self.fields[-1] = True

    def _table(self, element: Element) -> list[Block]:
        style = setting(element, "tblPr", "tblStyle")
        shown = list(filter(is_shown, _find(element, W + "tr")))
        looks: dict[tuple[str, ...], Look] = {}
        rows, inside = [], []
        for number, row in enumerate(shown):
            cells, placed = list(filter(is_shown, _find(row, W + "tc"))), []
            for column, cell in enumerate(cells):
                where = tuple(regions(element, number, len(shown), column, len(cells)))
                if where not in looks:
                    looks[where] = self.looks.of_cell(style, where)
                fill = shade_of(cell.find(f"{W}tcPr/{W}shd"))
                blocks = list(self.blocks(cell, _Setting(looks[where], fill or None)))
                placed.append(Cell(cell, " ".join(block.text for block in blocks)))
                inside += blocks
            rows.append((row, placed))
        if all(len(cells) < 2 for _, cells in rows) or any(b.level is not None for b in inside):
            return inside  # a frame around ordinary text
        return table(lay_out(rows))


def _block(text: str, level: int | None, marker: str | None, runs: list[Run]) -> Block:
    if level is not None:  # without its number, which edits elsewhere would change
        return Block(text, level)
    if marker:
        return Block(marker + text.replace("\n", "\n" + INDENT), item=True)
    inked = [run for run in runs if run.text.strip()]
    sizes = ((run.text, run.look.get("sz", "")) for run in inked)
    size = body_size((each, float(size) if size.isdecimal() else 20) for each, size in sizes)
    return Block(text, bold=all(is_on(run.look.get("b")) for run in inked), size=size)
