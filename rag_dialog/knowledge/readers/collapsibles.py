"""Tells the folded parts of a page, which a visitor can open, from those that stay hidden."""

import re
from typing import Any

from rag_dialog.knowledge.readers.boilerplate import HEADINGS

_PANEL = re.compile(r"accordion|collaps|tab-?pane|until-found")
# Scripts show these when they have loaded, or as the page is scrolled.
_ENTRANCE = re.compile(r"\b(?:v|ng)-cloak|\bwow\b|elementor-invisible|data-aos|fade-?in|on-scroll")
_ANSWER = re.compile(r"answer|faq|panel|region|\btab")
_CONTROL = re.compile(r"question|toggle|trigger|accordion|collaps|\bbutton\b|\btab\b")
_WORD = re.compile(r"[\w-]+")
_SELECTOR = re.compile(r"""["'\s(,>][.#]([\w-]+)|By(?:Id|ClassName)\(\s*["']([\w-]+)""")
_POINTERS = re.compile("aria-controls|onclick|data-(?:.*-)?(?:target|tab|toggle|panel)")
_LONGEST_CONTROL = 30  # elements


class Collapsibles:
    def __init__(self, root: Any) -> None:
        self._targets = {
            word
            for element in root.iter("*")
            for name, value in element.items()
            if _POINTERS.fullmatch(name) or (name == "href" and value.startswith(("#", "javas")))
            for word in _WORD.findall(value)
        }
        self._has_scripts = root.find(".//script") is not None
        scripts = " ".join(script.text or "" for script in root.iter("script"))
        self._scripted = {name for names in _SELECTOR.findall(scripts) for name in names if name}

    def opens(self, element: Any) -> bool:
        """Either something names it as a panel, or two weaker signs agree."""
        names = _names(element)
        if element.get("id") in self._targets or _PANEL.search(names):
            return True
        if _ENTRANCE.search(" ".join([names, *element.keys()])):
            return True
        before = next(element.itersiblings("*", preceding=True), None)
        inside = [] if before is None else list(before.iter("*"))
        control = inside if len(inside) <= _LONGEST_CONTROL else []
        if any("aria-expanded" in e.attrib and "aria-controls" not in e.attrib for e in control):
            return True
        asks = control and re.search(r"[?？]\W*$", "".join(control[0].itertext())[-200:])
        bare = control and _is_all_under(control[0], element)
        signs = (
            _ANSWER.search(names),
            self._scripted.intersection([element.get("id"), *element.get("class", "").split()]),
            any(map(_is_clickable, control)),
            bare and (asks or control[0].tag in (*HEADINGS, "dt")),
            bare and asks and self._has_scripts,
        )
        return sum(map(bool, signs)) >= 2


def _names(element: Any) -> str:
    return " ".join(element.get(name, "") for name in ("id", "class", "role", "hidden")).lower()


def _is_all_under(title: Any, element: Any) -> bool:
    """Whether the title would have nothing under it without the element."""
    after = next(element.itersiblings("*"), None)
    if after is None or after.tag in (*HEADINGS, "dt", "hr", "script"):
        return True
    alike = (after.tag, after.get("class")) == (title.tag, title.get("class"))
    return alike and (title.tag != "p" or "class" in title.attrib)


def _is_clickable(element: Any) -> bool:
    leads_nowhere = element.get("href") == "#" or element.get("href", "").startswith("javascript")
    handled = element.tag in ("button", "label") or "onclick" in element.attrib
    return bool(leads_nowhere or handled or _CONTROL.search(_names(element)))
