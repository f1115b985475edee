"""Works out the numbers of a Word document's paragraphs, which the file does not store."""

import re
from typing import NamedTuple

from rag_dialog.knowledge.readers.numerals import numeral
from rag_dialog.knowledge.readers.office import Element
from rag_dialog.knowledge.readers.word_styles import Styles, W, is_on, setting

BULLET = "-"

_LEVELS = 9
_LONGEST_PATTERN = 100
_PLACEHOLDER = re.compile(r"%([1-9])")
_PADDED = re.compile(r"0+1")


class Number(NamedTuple):
    label: str
    """As Word shows it. It is empty for a further paragraph of the item above."""
    depth: int


class _Level(NamedTuple):
    start: int
    overridden: bool
    """Whether its list begins anew, and does not go on from others of its scheme."""
    form: str
    width: int
    pattern: str
    legal: bool
    restarted_by: int
    """How many of the top levels restart it."""
    style: str | None


class Numbering:
    """Paragraphs must be given in the document's order. The lists of a scheme count together."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by(root, "num", "numId")
        self._schemes = _by(root, "abstractNum", "abstractNumId")
        self._levels: dict[str, list[_Level]] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def take(self, paragraph: Element) -> Number | None:
        list_id = self._styles.of_paragraph(paragraph, "numPr", "numId")
        if list_id is None or list_id == "0" or list_id not in self._lists:
            return None
        if list_id not in self._levels:
            self._levels[list_id] = [self._level(list_id, depth) for depth in range(_LEVELS)]
        levels = self._levels[list_id]
        depth = self._depth(paragraph, levels)
        counts, level = self._count(list_id, depth), levels[depth]
        if level.form == "bullet":
            return Number("" if level.pattern == " " else BULLET, depth)

        def counter(placeholder: re.Match[str]) -> str:
            if (at := int(placeholder[1]) - 1) > depth or levels[at].form == "bullet":
                return ""
            form = levels[at].form
            plain = level.legal and form not in ("decimalZero", "none")
            return numeral(counts[at], "decimal" if plain else form).zfill(levels[at].width)

        label = " ".join(_PLACEHOLDER.sub(counter, level.pattern).split())
        return Number(label, depth) if label else None

    def _count(self, list_id: str, depth: int) -> dict[int, int]:
        levels, counts = self._levels[list_id], self._counts.setdefault(self._scheme(list_id), {})
        for at in range(depth):  # a level that was skipped has used its first number
            if at not in counts:
                counts[at] = levels[at].start
                self._begun.add((list_id, at))
        anew = levels[depth].overridden and (list_id, depth) not in self._begun
        counts[depth] = levels[depth].start if anew or depth not in counts else counts[depth] + 1
        self._begun.add((list_id, depth))
        for at in range(depth + 1, _LEVELS):
            if depth < levels[at].restarted_by:
                counts.pop(at, None)
        return counts

    def _depth(self, paragraph: Element, levels: list[_Level]) -> int:
        """A level may name its style, which then need not name the level."""
        given = setting(paragraph, "pPr", "numPr", "ilvl")
        linked = {level.style: at for at, level in enumerate(levels) if level.style}
        for style in self._styles.ancestry(self._styles.style_of(paragraph))[::-1]:
            if given is None and style.get(W + "styleId") in linked:
                return linked[style.get(W + "styleId")]
            given = given or setting(style, "pPr", "numPr", "ilvl")
        return min(max(int(given or 0), 0), _LEVELS - 1)

    def _level(self, list_id: str, depth: int) -> _Level:
        override = _by(self._lists[list_id], "lvlOverride", "ilvl").get(str(depth))
        own = None if override is None else override.find(W + "lvl")
        shared = _by(self._schemes.get(self._scheme(list_id)), "lvl", "ilvl").get(str(depth))

        def rule(name: str) -> str | None:
            return next((v for e in (own, shared) if (v := setting(e, name)) is not None), None)

        # A custom format stands in a wrapper, ahead of a plain one for older programs.
        forms = [f for each in (own, shared) if each is not None for f in each.iter(W + "numFmt")]
        padded = _PADDED.match(forms[0].get(W + "format", "")) if forms else None
        restart, pattern = setting(override, "startOverride"), rule("lvlText")
        undefined = own is None and shared is None
        return _Level(
            start=int(restart or rule("start") or undefined),
            overridden=restart is not None,
            form=forms[0].get(W + "val", "decimal") if forms else "decimal",
            width=len(padded[0][:_LEVELS]) if padded else 0,
            pattern=f"%{depth + 1}." if pattern is None else pattern[:_LONGEST_PATTERN],
            legal=is_on(rule("isLgl")),
            restarted_by=int(rule("lvlRestart") or depth),
            style=rule("pStyle"),
        )

    def _scheme(self, list_id: str) -> str | None:
        scheme = setting(self._lists[list_id], "abstractNumId")
        link = setting(self._schemes.get(scheme), "numStyleLink")
        linked = self._lists.get(self._styles.inherited(link, "pPr", "numPr", "numId"))
        return setting(linked, "abstractNumId") or scheme


def _by(parent: Element, tag: str, key: str) -> dict[str | None, Element]:
    return {} if parent is None else {c.get(W + key): c for c in parent.iterchildren(W + tag)}
