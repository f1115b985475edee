"""Reads the content of a web page."""

import codecs
import re
from dataclasses import dataclass, field, replace
from typing import Any

from lxml import etree

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.boilerplate import HEADINGS, content_of
from rag_dialog.knowledge.readers.common import one_line, text_of
from rag_dialog.knowledge.readers.glyphs import lowered, raised
from rag_dialog.knowledge.readers.outline import (
    INDENT,
    TITLE,
    Block,
    build_sections,
    infer_headings,
    join,
    table,
)
from rag_dialog.knowledge.readers.stylesheets import unpack
from rag_dialog.knowledge.readers.visibility import apply_styles
from rag_dialog.knowledge.sections import Section

DEEPEST_ELEMENT = 256

_QUESTION = 10  # below every other heading
_WIDEST_SPAN = 50
_BLOCKS = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|div|fieldset|figcaption|figure"
    "|footer|form|h[1-6r]|header|legend|li|main|[ou]l|p|pre|section|summary|t[dhr]|table"
)
_CHARSET = re.compile(rb"""<meta[^<>]{,200}charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_DETECTED_ANYWAY = re.compile("utf.*|gb.*|ascii|iso8859-1|cp1252")
_CJK_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n[ \t]*(?=[\u3000-\u9fff])")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    page, stylesheets = unpack(content)
    root = parse(text_of(page, encoding or _declared_encoding(page)))
    if root is None:
        return build_sections([], document)
    title = one_line(root.findtext("head/title") or "")
    apply_styles(root, stylesheets)
    blocks = _blocks(content_of(root), 0)
    if title and all(block.level in (None, _QUESTION) for block in blocks):
        return build_sections([Block(title, TITLE), *infer_headings(blocks)], document)
    return build_sections(infer_headings(blocks), document)


def fragment_text(markup: str) -> str:
    """What a piece of a page says. A link keeps its address, as there is no page to cite for it."""
    root = parse(markup)
    apply_styles(root, {})
    content = content_of(root)
    for link in content.iter("a"):
        address = link.get("href", "").strip()
        label = "".join(link.itertext())
        if address.startswith(("http://", "https://")) and label.strip() and address not in label:
            link.tail = f" ({address}){link.tail or ''}"
    return join(_blocks(content, 0))


def parse(text: str) -> Any:
    # The parser drops whatever follows these, where a browser shows it.
    text = re.sub(r"(?i)</(?:body|html)\s*>", "", text)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(text.encode(), parser)
    if root is not None and any(e.level == etree.ErrorLevels.FATAL for e in parser.error_log):
        raise _too_deep()
    return root


def _declared_encoding(content: bytes) -> str | None:
    """Pages often name Latin-1 or GB2312 and use more, or were saved again in another encoding."""
    declared = _CHARSET.search(content[:4096])
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else "ascii"
    except LookupError:
        return None
    return None if _DETECTED_ANYWAY.fullmatch(name) else name


def _too_deep() -> RagDialogError:
    return RagDialogError(
        f"its elements are nested past the limit of {DEEPEST_ELEMENT} deep; close its open tags"
    )


def _blocks(element: Any, depth: int) -> list[Block]:
    page = _Page()
    page.walk_inside(element, depth, bold=False)
    page.end_block()
    return page.blocks


def _number(element: Any, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default


@dataclass
class _Page:
    blocks: list[Block] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    all_bold: bool = True
    lists: list[int | None] = field(default_factory=list)
    """The next number of each open list, or none for bullets."""
    marker: str = ""

    def walk_inside(self, element: Any, depth: int, bold: bool) -> None:
        if depth > DEEPEST_ELEMENT:
            raise _too_deep()
        self._write(element.text, bold)
        for child in element:
            if isinstance(child.tag, str):
                self._walk(child, depth + 1, bold or child.tag in ("b", "strong"))
            self._write(child.tail, bold)

    def end_block(self) -> None:
        lines = (re.sub(r"[ \xa0]+", " ", line).strip() for line in "".join(self.parts).split("\n"))
        for text in filter(None, re.split(r"\n\n+", "\n".join(lines).strip())):
            if self.marker or self.lists:
                indent = INDENT * max(len(self.lists), 1)
                lead = indent[len(INDENT) :] + self.marker if self.marker else indent
                self.blocks.append(Block(lead + text.replace("\n", f"\n{indent}"), item=True))
            else:
                self.blocks.append(Block(text, bold=self.all_bold))
            self.marker = ""
        self.parts, self.all_bold = [], True

    def _write(self, text: str | None, bold: bool) -> None:
        if text:
            self.parts.append(re.sub(r"[ \t\r\n\f]+", " ", _CJK_LINE_BREAK.sub("", text)))
            self.all_bold &= bold or text.isspace()

    def _walk(self, element: Any, depth: int, bold: bool) -> None:
        if element.tag == "br":
            self.parts.append("\n")
        elif element.tag in ("sup", "sub"):
            spell = raised if element.tag == "sup" else lowered
            self._write(spell("".join(element.itertext())), bold)
        elif "mso-list:ignore" in "".join(element.get("style", "").lower().split()):
            # Word writes a list as paragraphs, each of which spells its own marker.
            label = re.search(r"(\d+)\D*$|\b([a-zA-Z])[.)]", one_line("".join(element.itertext())))
            self.marker = f"{label[1] or label[2]}. " if label else "- "
        elif not _BLOCKS.fullmatch(element.tag):
            self.walk_inside(element, depth, bold)
        else:
            self.end_block()
            if (whole := self._whole(element, depth)) is not None:
                self.blocks += whole
                return
            self._open(element)
            self.walk_inside(element, depth, bold)
            self.end_block()
            self._close(element)

    def _open(self, element: Any) -> None:
        if element.tag in ("ol", "ul"):
            self.lists.append(_number(element, "start", 1) if element.tag == "ol" else None)
        elif element.tag == "li" and self.lists and self.lists[-1] is not None:
            number = _number(element, "value", self.lists[-1])
            self.marker, self.lists[-1] = f"{number}. ", number + 1
        elif element.tag == "li":
            self.marker = "- "

    def _close(self, element: Any) -> None:
        if element.tag in ("ol", "ul"):
            self.lists.pop()
        elif element.tag == "li":
            self.marker = ""
        elif element.tag == "details" and _level(element.find("summary")):
            self.blocks.append(Block("", _QUESTION))  # what follows is not part of the answer

    def _whole(self, element: Any, depth: int) -> list[Block] | None:
        """The blocks of a heading, preformatted text or a table of data."""
        if (level := _level(element)) is not None:
            self.marker = ""
            first, *rest = _blocks(element, depth) or [Block("")]  # more, if it was left unclosed
            text = first.text.split(" ", 1)[-1] if first.item else first.text
            return [replace(first, text=text, level=level, item=False), *rest] if text else rest
        if element.tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            text = "".join(element.itertext()).strip("\n").rstrip()
            return [Block(text)] if text else []
        if (
            element.tag == "table"
            and next(element.iterdescendants("table", *HEADINGS), None) is None
        ):
            rows = [list(row.iterchildren("td", "th")) for row in element.iter("tr")]
            if len(rows) > 1 and any(len(row) > 1 for row in rows):
                captions = [b for c in element.iter("caption") for b in _blocks(c, depth)]
                return captions + table(_grid(rows, depth))
        return None


def _level(element: Any) -> int | None:
    if element is None:
        return None
    if element.tag in HEADINGS:
        return int(element.tag[1])
    if element.tag == "summary" and "".join(element.itertext()).strip().endswith(("?", "？")):
        return _QUESTION
    return TITLE if element.get("class") == "MsoTitle" else None


def _grid(rows: list[list[Any]], depth: int) -> list[list[str]]:
    """A cell is repeated in each row and column that it spans, unless it is a row by itself."""
    grid = []
    spanning: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell in (*row, None):
            while spanning.get(len(texts), (0, ""))[0] > number:
                texts.append(spanning[len(texts)][1])
            if cell is None:
                break
            own = " ".join(block.text for block in _blocks(cell, depth))
            more = min(_number(cell, "colspan", 1), _WIDEST_SPAN) - 1
            for text in (own, *[own if texts or len(row) > 1 else ""] * more):
                if len(texts) < _WIDEST_SPAN:
                    height = min(_number(cell, "rowspan", 1), _WIDEST_SPAN)
                    spanning[len(texts)] = (number + height, text)
                texts.append(text)
        grid.append(texts)
    return grid
