"""Reads the content of a web page."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from rag_dialog.knowledge.readers.boilerplate import content_of
from rag_dialog.knowledge.readers.common import one_line, text_of
from rag_dialog.knowledge.readers.html_blocks import blocks_of, too_deep
from rag_dialog.knowledge.readers.html_icons import set_aside, spell_icons
from rag_dialog.knowledge.readers.html_widgets import (
    by_id,
    label_tabs,
    mark_anchors,
    mark_roles,
    place_notes,
)
from rag_dialog.knowledge.readers.outline import TITLE, Block, build_sections, infer_headings, join
from rag_dialog.knowledge.readers.stylesheets import unpack
from rag_dialog.knowledge.readers.visibility import apply_styles
from rag_dialog.knowledge.sections import Section

_CHARSET = re.compile(
    rb"""<(?:meta[^<>]{,200}charset|\?xml[^<>]{,50}encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
_DETECTED_ANYWAY = re.compile("utf.*|gb.*|ascii|iso8859-1|cp1252")
_OF_THE_HEAD = re.compile("title|meta|link|base|style|script|noscript|template|xml|object|.*:.*")
_SHORT_PAGE = 2000  # characters
# Left open, these would take the rest of an XHTML page for their text.
_SELF_CLOSED = re.compile(r"(?i)<(title|script|style|textarea|iframe)((?:\s[^<>]{,2000})?)/>")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    root = visible_page(*unpack(content), encoding)
    if root is None:
        return build_sections([], document)
    title = one_line(root.findtext("head/title") or "")
    if base := next(iter(root.xpath("head/base/@href")), ""):
        for link in root.xpath("//a[@href][not(starts-with(@href, '#'))]"):
            link.set("href", _resolved(base, link.get("href")))
    blocks = content_blocks(root)
    if title and all(block.level is None or block.level > 6 for block in blocks):
        return build_sections([Block(title, TITLE), *infer_headings(blocks)], document)
    return build_sections(_with_subheadings(infer_headings(blocks)), document)


def _with_subheadings(blocks: list[Block]) -> list[Block]:
    """Under a page's only heading, bold lines are headings if they ask, or if the page is long."""
    marked = [at for at, block in enumerate(blocks) if block.level is not None]
    if len(marked) != 1:
        return blocks
    above, body = blocks[: marked[0] + 1], blocks[marked[0] + 1 :]
    questions = sum(block.bold and block.text.endswith(("?", "？")) for block in body)
    if questions < 2 and len(join(body)) <= _SHORT_PAGE:
        return blocks
    top = above[-1].level or 0
    return above + [replace(b, level=top + 1) if b.level else b for b in infer_headings(body)]


def fragment_text(markup: str) -> str:
    """What a piece of a page says."""
    root = parse(markup)
    if root is None:
        return ""
    _show(root, {})
    return join([block for block in content_blocks(root) if block.text])


def visible_page(page: bytes, stylesheets: Mapping[str, str], encoding: str | None) -> Any:
    """Its tree, with only what a visitor can see. A page with no elements has none."""
    root = parse(text_of(page, encoding or _declared_encoding(page)))
    if root is not None:
        _show(root, stylesheets)
    return root


def content_blocks(root: Any) -> list[Block]:
    ids = by_id(root)
    mark_roles(root)
    place_notes(root, lambda address: ids.get(address[1:]) if address.startswith("#") else None)
    mark_anchors(root)
    return blocks_of(content_of(root))


def parse(text: str) -> Any:
    # The parser drops whatever follows these, where a browser shows it.
    text = re.sub(r"(?i)</(?:body|html)\s*>", "", text)
    text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(text.encode(), parser)
    if root is not None and any(e.level == etree.ErrorLevels.FATAL for e in parser.error_log):
        raise too_deep()
    if root is not None:
        _end_head(root)
    return root


def _end_head(root: Any) -> None:
    """Where no tag starts the body, the parser leaves HTML5's elements in the head."""
    strays = [each for each in root.xpath("head/*") if not _OF_THE_HEAD.fullmatch(each.tag)]
    if strays:
        body = root.find("body") if root.xpath("body") else etree.SubElement(root, "body")
        strays[-1].tail, body.text = body.text, None
        body[:0] = strays


def _declared_encoding(content: bytes) -> str | None:
    """Pages often name Latin-1 or GB2312 and use more, or were saved again in another encoding."""
    declared = _CHARSET.search(content[:4096])
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else "ascii"
    except LookupError:
        return None
    return None if _DETECTED_ANYWAY.fullmatch(name) else name


def _show(root: Any, stylesheets: Mapping[str, str]) -> None:
    label_tabs(root)
    icons = spell_icons(root)
    apply_styles(root, stylesheets)
    set_aside(icons)


def _resolved(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        return address
