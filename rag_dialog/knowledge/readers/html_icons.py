"""Spells out the icons in a table's cells, since a tick may be all that a cell says."""

import posixpath
import re
from typing import Any

from rag_dialog.knowledge.readers.boilerplate import classes, words_of
from rag_dialog.knowledge.readers.callouts import icon
from rag_dialog.knowledge.readers.common import one_line

_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "screen-reader-text"}
_WORDS = "data-rag-dialog-icon"
_DRAWN = ".//svg | .//img | .//i[not(node())] | .//span[not(node())]"
# A size, an axis or part of a hash, as in "logo@2x.png" and "translate-x-1".
_NO_CROSS = re.compile(r"(?<=\d)x|x(?=-?\d)|(?<![-#\s])X")
_VERDICT = re.compile(r"(?i)[✓✔✅√✗✘❌×是否]|yes|no|(?:not )?included|不?支持")
_MOST_ELEMENTS = 40  # in a cell that is only an icon


def spell_icons(root: Any) -> list[Any]:
    """Gives each icon its words as its text, so that styles which hide the one hide the other."""
    spelled = []
    for cell in root.xpath("//td[*][not(.//td)] | //th[*][not(.//td)]"):
        drawn = cell.xpath(_DRAWN)
        if not drawn or cell.xpath("count(.//*)") > _MOST_ELEMENTS:
            continue
        spoken = [each for each in cell.iterdescendants("*") if classes(each) & _FOR_SCREEN_READERS]
        texts = cell.xpath(".//text()[normalize-space()][not(ancestor::svg)]")
        alone = all(text.is_text and text.getparent() in spoken for text in texts)
        for each in drawn:
            if not alone:
                # Beside words it is decoration, unless it affirms or denies them.
                words = _mark(each) if each.tag in ("i", "svg") else each.get("alt", "")
                words = words if _VERDICT.fullmatch(words) else ""
            elif not (words := _description(each) or " ".join(map(words_of, spoken))):
                words = _mark(each)
            if words:
                each[:] = []
                each.text = f" {''.join(filter(str.isprintable, words))} "
                spelled.append(each)
                for said in spoken if alone else ():
                    said.text = None
    return spelled


def set_aside(icons: list[Any]) -> None:
    """Once styles are applied. In a table that only lays the page out, they stay unsaid."""
    for each in icons:
        each.set(_WORDS, each.text or "")
        each.tag, each.text = "span", None


def restore_icons(cell: Any) -> None:
    for each in cell.iterfind(f".//span[@{_WORDS}]"):
        each.text = each.get(_WORDS)


def _description(element: Any) -> str:
    """Its own, or that of what holds it."""
    given = element.xpath("@alt | @aria-label | @title | title/text()")
    given += element.getparent().xpath("@aria-label | @title")
    return next(filter(None, map(one_line, given)), "")


def _mark(element: Any) -> str:
    """A tick or a cross, if its class or its file is named for one."""
    places = element.xpath("@src | use/@*[contains(name(), 'href')]")
    files = [posixpath.basename(each) for each in places if not each.startswith("data:")]
    names = [*element.get("class", "").split(), element.get("data-icon", ""), *files]
    return icon(_NO_CROSS.sub("", " ".join(names)))
