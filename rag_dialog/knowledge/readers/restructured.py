"""Reads reStructuredText, by way of the web page that it would become."""

import logging
import re
from typing import Any

from docutils import nodes
from lxml import etree

from rag_dialog.knowledge.readers.common import text_of, warn
from rag_dialog.knowledge.readers.html import content_blocks, parse
from rag_dialog.knowledge.readers.html_widgets import TAB
from rag_dialog.knowledge.readers.outline import Block, build_sections
from rag_dialog.knowledge.readers.restructured_parser import parse as parse_source
from rag_dialog.knowledge.readers.visibility import apply_styles
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

_TAGS = {
    **dict.fromkeys(("literal_block", "doctest_block"), "pre"),
    **dict.fromkeys(("definition_list", "field_list", "option_list"), "dl"),
    **dict.fromkeys(("term", "field_name", "option_group"), "dt"),
    **dict.fromkeys(("definition", "field_body", "description"), "dd"),
    **dict.fromkeys(("paragraph", "rubric", "line_block"), "p"),
    **{"bullet_list": "ul", "enumerated_list": "ol", "list_item": "li", "title": "caption"},
    **{"table": "table", "thead": "thead", "tbody": "tbody", "row": "tr", "entry": "td"},
    **{"superscript": "sup", "subscript": "sub", "reference": "a", "footnote_reference": "a"},
}
_TRANSPARENT = ("tgroup", "definition_list_item", "field", "option_list_item")
_UNSEEN = ("comment", "substitution_definition", "colspec", "pending")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_TITLE = re.compile(r"(?:(\W)\1+\n)?(.*\w.*)\n(\W)\3+")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    blocks, missing = source_blocks(text_of(content, encoding))
    warn(logger, document, "left out what it includes from elsewhere", missing)
    return build_sections(blocks, document) if any(b.level is None for b in blocks) else []


def source_blocks(text: str) -> tuple[list[Block], list[str]]:
    """With the names of the files and objects that it includes."""
    tree = parse_source(_CONTROL.sub(" ", text))
    first = next((node for node in tree.children if not isinstance(node, nodes.Invisible)), None)
    if isinstance(first, nodes.field_list) and all(
        not field.children[1].children for field in first
    ):
        tree.remove(first)  # switches for Sphinx, such as :orphan:
    root = etree.Element("main")
    _convert(tree, root, 0)
    return content_blocks(root), [node.details["missing"] for node in tree.findall(nodes.pending)]


def _convert(node: Any, parent: Any, level: int) -> None:
    if isinstance(node, nodes.Text):
        _write(parent, node.astext())
    elif node.tagname == "system_message":
        _salvage(node, parent, level)
    elif node.tagname == "problematic":
        _write(parent, re.sub(r"^`(.*)`_+$|^(\w+)_+$", r"\1\2", node.astext(), flags=re.DOTALL))
    elif node.tagname == "image":
        if node.parent.tagname != "reference" and isinstance(node.parent, nodes.TextElement):
            _write(parent, node.get("alt", ""))
    elif node.tagname == "raw":
        if (page := parse(node.astext())) is not None:
            apply_styles(page, {})
            parent.extend(page.findall("body"))
    elif node.tagname not in _UNSEEN:
        element = parent if node.tagname in _TRANSPARENT else _element(node, parent, level)
        for child in node.children:
            _convert(child, element, level + (node.tagname == "section"))


def _element(node: Any, parent: Any, level: int) -> Any:
    kind = node.tagname
    inline = isinstance(node, nodes.Inline | nodes.Part) and kind not in ("attribution", "legend")
    element = etree.SubElement(parent, _TAGS.get(kind, "span" if inline else "div"))
    if kind == "title" and node.parent.tagname == "section":
        element.tag = f"h{min(level, 6)}"
        element.set("id", next(iter(node.parent["ids"]), ""))
    elif kind == "reference":
        element.set("href", node.get("refuri", ""))
    elif kind == "footnote_reference":
        element.attrib.update({"href": f"#{node.get('refid')}", "role": "doc-noteref"})
    elif kind == "footnote":
        element.set("id", next(iter(node["ids"]), ""))
    elif kind == "entry":
        spans = {"colspan": node.get("morecols", 0), "rowspan": node.get("morerows", 0)}
        element.attrib.update({name: str(more + 1) for name, more in spans.items()})
    elif kind == "enumerated_list":
        element.set("start", str(node.get("start", 1)))
        element.set("type", {"loweralpha": "a", "upperalpha": "A"}.get(node["enumtype"], "1"))
    elif kind == "line":
        etree.SubElement(parent, "br")
    elif kind == "classifier":
        parent[-2].append(element)
        element.text = " : "
    elif kind in ("option", "option_argument") and node.parent.index(node):
        element.text = node.get("delimiter", ", ")
    elif kind == "rubric":
        element.set("role", "term")
    elif kind == "label":
        element.set("class", "label")
    elif node.get("tab"):
        element.set(TAB, node["tab"])
    elif signature := node.get("signature"):
        element.tag = "dl"
        term = etree.SubElement(element, "dt", {"class": "sig py"})
        term.text = signature
        term.set("id", signature.partition("(")[0].strip())
        element.set("class", "py")
        return etree.SubElement(element, "dd")
    return element


def _salvage(message: Any, parent: Any, level: int) -> None:
    """Docutils puts what it cannot parse, such as a ragged table, into its error."""
    for source in message.findall(nodes.literal_block) if message["level"] > 2 else ():
        title = _TITLE.fullmatch(source.astext().strip())
        element = etree.SubElement(parent, f"h{min(level + 1, 6)}" if title else "pre")
        element.text = title[2] if title else source.astext()


def _write(parent: Any, text: str) -> None:
    text = _CONTROL.sub("", text)
    if next(iter(parent), None) is None:
        parent.text = (parent.text or "") + text
    else:
        parent[-1].tail = (parent[-1].tail or "") + text
