"""Turns a page's elements into headings, paragraphs, lists, code and tables."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.boilerplate import HEADINGS, classes, words_of
from rag_dialog.knowledge.readers.callouts import in_tab
from rag_dialog.knowledge.readers.common import link
from rag_dialog.knowledge.readers.glyphs import lowered, raised
from rag_dialog.knowledge.readers.html_tables import data_table, number
from rag_dialog.knowledge.readers.html_widgets import TAB, code_of, is_long_tab, label
from rag_dialog.knowledge.readers.outline import INDENT, TITLE, Block
from rag_dialog.knowledge.readers.paragraphs import fenced

DEEPEST_ELEMENT = 256

_DEFINITION = 7  # the level of a function or class in a reference, below h6
_TAB = 10
_QUESTION = 11  # below every other heading
_BLOCKS = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|div|fieldset|figcaption|figure"
    "|footer|form|h[1-6r]|header|legend|li|main|[ou]l|p|pre|section|summary|t[dhr]|table"
)
_UNLINKED = (*HEADINGS, "code", "summary")
_CALLOUTS = {"note", "tip", "warning", "caution", "important", "danger", "admonition"}
_CJK_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n[ \t]*(?=[\u3000-\u9fff])")


def blocks_of(element: Any, depth: int = 0, *, linking: bool = True) -> list[Block]:
    page = _Page(linking=linking)
    page.walk_inside(element, depth, bold=False)
    page.end_term()
    return page.blocks


def too_deep() -> RagDialogError:
    return RagDialogError(
        f"its elements are nested past the limit of {DEEPEST_ELEMENT} deep; close its open tags"
    )


@dataclass
class _Page:
    linking: bool
    blocks: list[Block] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    all_bold: bool = True
    lists: list[int | None] = field(default_factory=list)
    """The next number of each open list, or none for bullets."""
    marker: str = ""
    term: str = ""
    """What the next paragraph defines."""
    tabs: list[str] = field(default_factory=list)
    address: str = ""
    """Of the open link, whose text begins at the part `linked_from`."""
    linked_from: int = 0

    def walk_inside(self, element: Any, depth: int, bold: bool) -> None:
        if depth > DEEPEST_ELEMENT:
            raise too_deep()
        self._write(element.text, bold)
        for child in element:
            if isinstance(child.tag, str):
                self._walk(child, depth + 1, bold or child.tag in ("b", "strong"))
            self._write(child.tail, bold)

    def end_block(self) -> None:
        self._end_link()
        lines = (re.sub(r"[ \xa0]+", " ", line).strip() for line in "".join(self.parts).split("\n"))
        for text in filter(None, re.split(r"\n\n+", "\n".join(lines).strip())):
            text = self.term + text
            if (
                self.tabs
                and self.blocks
                and not self.blocks[-1].text.endswith(label(self.tabs[-1]))
            ):
                text = in_tab(text, self.tabs)
            self._add(text, bold=self.all_bold and not self.term)
            self.term = ""
        self.parts, self.all_bold, self.linked_from = [], True, 0

    def end_term(self) -> None:
        """Ends the block, and writes a term that no paragraph has come to define."""
        self.end_block()
        if self.term:
            self._add(self.term.strip())
            self.term = ""

    def _add(self, text: str, bold: bool = False) -> None:
        if self.marker or self.lists:
            indent = INDENT * max(len(self.lists), 1)
            lead = indent[len(INDENT) :] + self.marker if self.marker else indent
            self.blocks.append(Block(lead + text.replace("\n", f"\n{indent}"), item=True))
        else:
            self.blocks.append(Block(text, bold=bold))
        self.marker = ""

    def _end_link(self) -> None:
        if self.address and (words := "".join(self.parts[self.linked_from :])).strip():
            self.parts[self.linked_from :] = [link(words, self.address)]
            self.address, self.all_bold = "", False

    def _write(self, text: str | None, bold: bool) -> None:
        if text:
            text = _CJK_LINE_BREAK.sub("", re.sub("[\u200b\xad]", "", text))
            self.parts.append(re.sub(r"[ \t\r\n\f]+", " ", text))
            self.all_bold &= bold or text.isspace()

    def _walk(self, element: Any, depth: int, bold: bool) -> None:
        if element.tag == "br":
            self.parts.append("\n")
        elif element.tag in ("sup", "sub"):
            spell = raised if element.tag == "sup" else lowered
            self._write(spell("".join(element.itertext())), bold)
        elif "mso-list:ignore" in "".join(element.get("style", "").lower().split()):
            # Word writes a list as paragraphs, each of which spells its own marker.
            sign = re.search(r"(\d+)\D*$|\b([a-zA-Z])[.)]", words_of(element))
            self.marker = f"{sign[1] or sign[2]}. " if sign else "- "
        elif element.tag == "a" and element.get("href") and self._links(element):
            self._end_link()
            self.address, self.linked_from = element.get("href"), len(self.parts)
            self.walk_inside(element, depth, bold)
            self._end_link()
            self.address = ""
        elif _BLOCKS.fullmatch(element.tag) or TAB in element.attrib:
            self._walk_block(element, depth, bold)
        else:
            self.walk_inside(element, depth, bold)

    def _links(self, element: Any) -> bool:
        return self.linking and next(element.iterancestors(*_UNLINKED), None) is None

    def _walk_block(self, element: Any, depth: int, bold: bool) -> None:
        self.end_block()
        if tab := element.get(TAB):
            self.end_term()
            self.tabs.append(tab)
            self.blocks += [Block(tab, _TAB)] if is_long_tab(element) else []
            self._add(label(tab))
        if element.tag == "dt" or _is_label(element):
            self._name(element, depth)
        elif (whole := self._whole(element, depth)) is not None:
            self._place(whole)
        else:
            self._open(element)
            self.walk_inside(element, depth, bold)
            self.end_block()
            self._close(element)
        if tab:
            self.tabs.pop()
            self._end_headings_of(element)

    def _name(self, element: Any, depth: int) -> None:
        """A term leads its definition's first paragraph, and a callout's title stands above it."""
        signature = element.tag == "dt" and "sig" in classes(element)
        blocks = blocks_of(element, depth, linking=self.linking and not signature)
        if element.tag == "dt" and any(block.level is not None for block in blocks):
            self._place(blocks)
            return
        if signature and element.get("id") and "py" in classes(element):
            self._place([Block(element.get("id"), _level_of(element), anchor=element.get("id"))])
        if not (text := " ".join(block.text for block in blocks)):
            return
        if element.tag != "dt" or signature:
            self.end_term()
            self._add(text if signature else label(text))
        elif (before := element.getprevious()) is not None and before.tag == "dt" and self.term:
            self.term = f"{self.term.rstrip(': ')}, {label(text)} "
        else:
            self.end_term()
            self.term = f"{label(text)} "

    def _place(self, blocks: list[Block]) -> None:
        self.end_term()
        if blocks and blocks[0].level is not None and self.tabs:
            while self.blocks and label(self.blocks[-1].text) == label(self.tabs[-1]):
                self.blocks.pop()
            blocks[0] = replace(blocks[0], text=f"{blocks[0].text} ({', '.join(self.tabs)})")
        if blocks and blocks[0].level is None and self.marker[:1].isdigit():
            self.blocks.append(Block(self.marker.strip(), item=True))  # a step that is only code
        if blocks:
            self.marker = ""
        self.blocks += blocks

    def _end_headings_of(self, element: Any) -> None:
        """What follows a tab is not under the headings inside it."""
        levels = [int(heading.tag[1]) for heading in element.iter(*HEADINGS)]
        if levels := levels + [_TAB] * is_long_tab(element):
            self.blocks.append(Block("", min(levels)))

    def _open(self, element: Any) -> None:
        if element.tag in ("ol", "ul"):
            self.end_term()
            self.lists.append(number(element, "start", 1) if element.tag == "ol" else None)
        elif element.tag == "li" and self.lists and self.lists[-1] is not None:
            place = number(element, "value", self.lists[-1])
            self.marker, self.lists[-1] = f"{_numeral(place, element.getparent())}. ", place + 1
        elif element.tag == "li":
            self.marker = "- "

    def _close(self, element: Any) -> None:
        if element.tag in ("ol", "ul"):
            self.lists.pop()
        elif element.tag == "li":
            self.marker = ""
        elif element.tag == "details" and _level(element.find("summary")):
            self.blocks.append(Block("", _QUESTION))  # what follows is not part of the answer
        elif element.tag in ("dd", "dl"):
            self.end_term()
            if element.tag == "dl" and "py" in classes(element) and element.xpath("dt[@id]"):
                self.blocks.append(Block("", _level_of(element.find("dt"))))

    def _whole(self, element: Any, depth: int) -> list[Block] | None:
        """The blocks of a heading, preformatted text or a table of data."""
        if (level := _level(element)) is not None:
            # There are more if it was left unclosed.
            first, *rest = blocks_of(element, depth, linking=False) or [Block("")]
            text = first.text.split(" ", 1)[-1] if first.item else first.text
            heading = Block(text, level, bold=first.bold, anchor=element.get("id", ""))
            return [heading, *rest] if text else rest
        if element.tag == "pre":
            return [Block(fenced(code))] if (code := code_of(element)) else []
        if element.tag == "table" and not _CALLOUTS & classes(element.getparent()):
            return data_table(element, lambda cell: blocks_of(cell, depth, linking=self.linking))
        return None


def _level(element: Any) -> int | None:
    if element is None:
        return None
    if element.tag in HEADINGS:
        return int(element.tag[1])
    if element.tag == "summary" and words_of(element).endswith(("?", "？")):
        return _QUESTION
    return TITLE if element.get("class") == "MsoTitle" else None


def _level_of(signature: Any) -> int:
    return _DEFINITION + min(sum(1 for _ in signature.iterancestors("dd")), 2)


def _is_label(element: Any) -> bool:
    """Whether it is the title of a callout, which DocBook writes as a heading, or of a fold."""
    if element.tag == "summary":
        return _level(element) is None and next(element.iter(*HEADINGS), None) is None
    titles = element.tag in HEADINGS and "title" in classes(element)
    return element.get("role") == "term" or bool(
        titles and _CALLOUTS & classes(element.getparent())
    )


def _numeral(place: int, parent: Any) -> str:
    kind = parent.get("type")
    return chr(ord(kind) + place - 1) if kind in ("a", "A") and 0 < place <= 26 else str(place)
