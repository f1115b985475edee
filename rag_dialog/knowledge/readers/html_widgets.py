"""Spells out what a page shows by layout or script: tabs, callouts, footnotes and anchors."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice
from textwrap import dedent
from typing import Any
from urllib.parse import unquote

from lxml import etree

from rag_dialog.knowledge.readers.boilerplate import HEADINGS, classes, words_of
from rag_dialog.knowledge.readers.callouts import LONGEST_INLINE_TABS
from rag_dialog.knowledge.readers.common import one_line

TAB = "data-rag-dialog-tab"
"""The attribute that holds a panel's label."""

_TAB_LISTS = {"tabbed-labels", "nav-tabs", "nav-pills", "tabs", "tab-buttons", "tab-nav"}
_TAB_SETS = {"tabbed-set", "sd-tab-set", "tab-set"}
_TITLES = re.compile(r"(?i)admonition-?(?:title|heading).*|(?:custom-block|markdown-alert)-title")
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_NOTE_REFERENCE = re.compile(r"noteref|footnote-?ref|footnote-link")
_MARK = re.compile(r"[\[(（〔]?(\d{1,3}|[*†‡§a-z①-⑳]|注\d*)[\])）〕]?")
_HOLDERS = ("p", "li", "dd", "div", "aside", "tr", "table")
_MOST_TABS = 20
_LONGEST_NOTE = 3000


def label(text: str) -> str:
    """As a line that introduces what follows."""
    text = one_line(text)
    return text if not text or text[-1] in ":：?？.。!！" else f"{text}:"


def by_id(root: Any) -> dict[str, Any]:
    named = {each.get("name"): each for each in root.iter("a") if each.get("name")}
    return named | {each.get("id"): each for each in root.iter("*") if each.get("id")}


def label_tabs(root: Any) -> None:
    """Gives each panel its label, since a row of labels above all the panels would mislead."""
    ids = by_id(root)
    for element in list(root.iter("*")):
        names = classes(element)
        pairs = []
        if element.get("role") == "tablist" or names & _TAB_LISTS:
            pairs = _tabs(element, ids)
        if not pairs and names & _TAB_SETS:
            pairs = [(each, each.getnext()) for each in element.iterchildren("label")]
        for control, panel in pairs:
            if panel is not None and panel.tag not in HEADINGS:
                panel.attrib.update({TAB: words_of(control), "role": "tabpanel"})
                control.set("role", "navigation")


def is_long_tab(panel: Any) -> bool:
    """Whether it is in a long set, which is in no list, table or other tab."""
    if panel.xpath(f"ancestor::*[self::li or self::td or @{TAB}]"):
        return False
    near = (islice(panel.itersiblings("*", preceding=way), _MOST_TABS) for way in (True, False))
    panels = [panel, *(each for side in near for each in side if TAB in each.attrib)]
    prose = (text for each in panels for text in each.xpath(".//text()[not(ancestor::pre)]"))
    return sum(len(text.strip()) for text in prose) > LONGEST_INLINE_TABS


def mark_roles(root: Any) -> None:
    """Says what the elements are that generators tell only by their classes."""
    for element in root.xpath("//*[@class]"):
        names = classes(element)
        if any(map(_TITLES.fullmatch, names)):
            element.set("role", "term")
        elif "headertitle" in names:  # this and the rest are Doxygen's
            element.tag = "h1"
            for links in element.xpath("preceding-sibling::div[@class='summary']"):
                links.set("role", "navigation")
        elif "fragment" in names and element.xpath("div[@class='line']"):
            element.tag = "pre"
        elif "memtitle" in names and element.tag == "h2":
            element.tag = "h3"
        elif element.tag == "table" and names & {"memname", "memberdecls"}:
            element.set("role", "presentation")
            for part in list(
                element.iter("td", "tr") if "memname" in names else element.iter("td")
            ):
                part.tag, part.tail = "span", " "


def _tabs(row: Any, ids: dict[str, Any]) -> list[tuple[Any, Any]]:
    controls = row.xpath("*[@role='tab'] | */*[@role='tab'] | */*/*[@role='tab']")
    controls = controls or row.xpath("label | button | a | li/a | li/button")
    if any(
        control.xpath("ancestor::*[position() < 3][self::h2 or self::h3]") for control in controls
    ):
        return []  # an accordion, whose labels are headings
    named = [
        next(filter(ids.__contains__, (each.get(name, "").lstrip("#") for name in _POINTERS)), "")
        for each in controls
    ]
    if all(named):
        pairs = [(control, ids[name]) for control, name in zip(controls, named, strict=True)]
        return pairs if len(set(named)) == len(named) else []  # they filter one panel
    if any(each.get("href", "#").partition("#")[0] for each in controls):
        return []  # links to other pages
    for holder in (row, *islice(row.iterancestors(), 2)):
        after = list(islice(holder.itersiblings("*"), len(controls) + 1))
        for panels in (after[0].findall("*") if after else [], after):
            if len(panels) == len(controls) and all(each.tag != "p" for each in panels):
                return list(zip(controls, panels, strict=True))
    return []


def code_of(pre: Any) -> str:
    for each in pre.iterdescendants("br", "div"):
        if each.tag == "br":
            each.text = "\n"
        elif not (each.tail or "").startswith("\n") and each.find(".//br") is None:
            each.tail = f"\n{each.tail or ''}"  # highlighters give each line an element
    return dedent("".join(pre.itertext()).replace("\xa0", " ")).strip("\n").rstrip()


def mark_anchors(root: Any) -> None:
    """Gives each heading the id that leads to it, before permalinks are taken out."""
    for heading in root.iter(*HEADINGS):
        if not heading.get("id") and (found := next(filter(None, _anchors(heading)), "")):
            heading.set("id", found)


def _anchors(heading: Any) -> Iterator[str | None]:
    yield from (each.get("id") or each.get("name") for each in heading.iter("a", "span"))
    around, element = [], heading
    while (parent := element.getparent()) is not None:
        before = list(islice(element.itersiblings("*", preceding=True), 5))
        empty = [each for each in before[:1] if not len(each) and not (each.text or "").strip()]
        leads = not (parent.text or "").strip() and not any(
            (each.text or "").strip() or len(each) for each in before
        )
        if leads and (parent.tag == "section" or "section" in classes(parent)):
            yield parent.get("id")
        yield from (e.get("id") or e.get("name") for e in empty if e.tag in ("a", "span"))
        if not leads or parent.tag == "body":
            break
        around.append(parent.get("id"))
        element = parent
    yield from around


def place_notes(root: Any, find: Callable[[str], Any]) -> None:
    """Moves each footnote to the paragraph that cites it. `find` gives an address's element."""
    last: dict[Any, Any] = {}
    for reference in list(root.iter("a")):
        mark, parent = _MARK.fullmatch(words_of(reference)), reference.getparent()
        declared = _NOTE_REFERENCE.search(_kinds(reference) + _kinds(parent))
        if not declared and not (
            mark and (parent.tag == "sup" or reference.find("sup") is not None)
        ):
            continue
        target = find(unquote(reference.get("href", "")))
        holder = next(reference.iterancestors(*_HOLDERS, *HEADINGS), None)
        note = None if target is None else _note_at(target)
        if note is None or holder is None or note in reference.iterancestors():
            continue
        sign = f"[{mark[1] if mark else words_of(reference) or '*'}]"
        reference.clear(keep_tail=True)
        reference.text = sign
        if parent.tag == "sup":
            parent.tag = "span"
        holder = next(holder.iterancestors("table"), holder) if holder.tag == "tr" else holder
        copy = _copy_of(note, sign)
        if holder.tag in ("li", "dd", "div", "aside"):
            holder.append(copy)
        else:
            last.get(holder, holder).addnext(copy)
            last[holder] = copy
        for moved in (note, target):
            moved.set("role", "navigation")  # which takes it out of its old place


def _kinds(element: Any) -> str:
    return " ".join(element.get(name, "") for name in ("class", "role", "epub:type"))


def _note_at(target: Any) -> Any:
    if target.tag == "dt":  # older Sphinx lists the notes as terms
        return target.getnext() if "label" in classes(target) else None
    note = target if target.tag in _HOLDERS else next(target.iterancestors(*_HOLDERS), None)
    if note is None or _NOTE_REFERENCE.search(_kinds(target)):
        return None
    if note is not target and not words_of(note).startswith(words_of(target)):
        return None  # a link back, from the note to the text
    if next(note.iter(*HEADINGS), None) is not None or len(words_of(note)) > _LONGEST_NOTE:
        return None
    return note


def _copy_of(note: Any, sign: str) -> Any:
    copy = deepcopy(note)
    for each in list(copy.iter("*")):
        back = each.tag == "a" and "#" in each.get("href", "") and len(words_of(each)) < 6
        if each is not copy and (back or classes(each) & {"label", "backrefs"}):
            each.clear(keep_tail=True)
        elif each.tag in (*_HOLDERS, "td", "tbody"):
            each.tag, each.tail = "span", f" {each.tail or ''}"
    copy.attrib.clear()
    for each in copy.xpath(".//*[@role='navigation']"):
        del each.attrib["role"]  # an earlier citation of the same note set it
    copy.tail = None
    paragraph = etree.Element("p")
    paragraph.text = f"{sign} "
    paragraph.append(copy)
    return paragraph
