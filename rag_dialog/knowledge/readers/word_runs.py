"""Works out how a run of Word text looks, from its own formatting and every style above it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rag_dialog.knowledge.readers.common import link
from rag_dialog.knowledge.readers.glyphs import REDACTED, at_height, in_font, is_symbol_font
from rag_dialog.knowledge.readers.office import Element
from rag_dialog.knowledge.readers.word_styles import Styles, W, is_on, setting

Look = Mapping[str, str]
"""Run properties by name. Each slot of `rFonts` is one, and `shd` is a colour."""

_TOGGLES = ("b", "strike", "vanish")
_FONT_SLOTS = ("hAnsi", "ascii", "eastAsia", "cs")
_BLACK, _WHITE = "000000", "FFFFFF"
_HIGHLIGHTS = {"black": _BLACK, "white": _WHITE}
_LEAST_RISE = 4  # half-points
_NUMBER = re.compile(r"[-+−]?\d+")
# Word draws this character as a hyphen. Within a word, it is left over from a line break.
_SOFT_HYPHEN = re.compile(r"(?<=[^\W\d])\xad(?=[^\W\d])")


class Run(NamedTuple):
    text: str
    look: Look
    address: str = ""
    """Of the link that it is in."""


class RunFormatting:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._defaults = _properties(styles.defaults)
        self._of_style: dict[str | None, Look] = {}

    def of_run(self, run: Element, paragraph: Element, table: Look) -> Look:
        """As ECMA-376 17.7.3 has it: styles of two kinds that set one toggle cancel out."""
        own = self._style(setting(run, "rPr", "rStyle"))
        layers = (table, self._style(self._styles.style_of(paragraph)), own)
        look = {**self._defaults, **layers[0], **layers[1], **layers[2]}
        for name in (name for name in _TOGGLES if name in look):
            odd = sum(is_on(layer.get(name)) for layer in layers) % 2
            look[name] = "1" if odd or is_on(self._defaults.get(name)) else "0"
        return look | _properties(run)

    def of_mark(self, paragraph: Element, table: Look) -> Look:
        """Of the paragraph's mark, whose look its number has."""
        return self.of_run(paragraph.find(W + "pPr"), paragraph, table)

    def of_cell(self, style_id: str | None, regions: Sequence[str]) -> Look:
        """What a table's style gives a cell in these regions, the weakest of which is first."""
        chain = self._styles.ancestry(style_id)
        parts = [part for style in chain for part in style.iterchildren(W + "tblStylePr")]
        special = (part for region in regions for part in parts if part.get(W + "type") == region)
        return _merged([*chain, *special])

    def fill(self, paragraph: Element) -> str | None:
        """The colour with which a paragraph is shaded."""
        holders = (paragraph, *reversed(self._styles.ancestry(self._styles.style_of(paragraph))))
        shades = (holder.find(f"{W}pPr/{W}shd") for holder in holders)
        return next((shade_of(shade) for shade in shades if shade is not None), None)

    def _style(self, style_id: str | None) -> Look:
        if style_id not in self._of_style:
            self._of_style[style_id] = _merged(self._styles.ancestry(style_id))
        return self._of_style[style_id]


def shade_of(shade: Element) -> str:
    """Its colour, "pattern", or nothing if it is clear."""
    kind = "nil" if shade is None else shade.get(W + "val", "clear")
    if kind == "solid":
        return str(shade.get(W + "color", "auto").replace("auto", _BLACK).upper())
    if kind == "clear":
        return str(shade.get(W + "fill", "auto").replace("auto", "").upper())
    return "" if kind == "nil" else "pattern"


def is_struck(look: Look) -> bool:
    return is_on(look.get("strike")) or is_on(look.get("dstrike"))


def is_hidden(look: Look) -> bool:
    return is_on(look.get("vanish"))


def blends_in(look: Look, backdrop: str | None) -> str | None:
    """The colour, if text and ground have the same. Automatic type turns white on dark shading."""
    colour = look.get("color", "auto").upper()
    if (marker := look.get("highlight", "none")) != "none":
        colour, ground = colour.replace("AUTO", _BLACK), _HIGHLIGHTS.get(marker)
    else:
        ground = look.get("shd") or backdrop
    return colour if colour == ground else None


def spell(text: str, look: Look) -> str:
    """Word picks one of a run's fonts for each character, by its code."""
    fonts = [look.get(slot, "") for slot in _FONT_SLOTS]
    if text.isascii():
        return in_font(text, fonts[1])
    private = next(filter(is_symbol_font, fonts), "")
    return "".join(
        in_font("".join(run), fonts[1] if kind == 0 else fonts[0] if kind == 1 else private)
        for kind, run in groupby(text, lambda each: (each > "\x7f") + (each > "\xff"))
    )


def join_runs(runs: Sequence[Run]) -> str:
    level = any(_rise(run.look) == 0 for run in runs)  # a whole line may be moved up
    links = groupby(runs, lambda run: run.address)
    return "".join(link(_joined(group, level), address) for address, group in links)


def _joined(runs: Iterable[Run], level: bool) -> str:
    groups = groupby(runs, lambda run: _height(run, level))
    parts = (at_height("".join(run.text for run in group), height) for height, group in groups)
    text = re.sub(f"(?:{REDACTED})+", REDACTED, _SOFT_HYPHEN.sub("", "".join(parts)))
    return text.translate({0xA0: " ", 0xAD: "-", 0x2011: "-"})


def _height(run: Run, level: bool) -> str:
    if level and _rise(run.look) >= _LEAST_RISE and _NUMBER.fullmatch(run.text.strip()):
        return "superscript"
    return run.look.get("vertAlign", "baseline")


def _rise(look: Look) -> int:
    position = look.get("position", "0")
    return int(position) if position.isdecimal() else 0


def _merged(holders: Iterable[Element]) -> Look:
    return {name: value for holder in holders for name, value in _properties(holder).items()}


def _properties(holder: Element) -> dict[str, str]:
    found: dict[str, str] = {}
    own = None if holder is None else next(holder.iterchildren(W + "rPr"), None)
    for child in () if own is None else own.iterchildren(W + "*"):
        name = child.tag.removeprefix(W)
        if name == "rFonts":
            fonts = {s: child.get(f"{W}{s}Theme") or child.get(W + s) for s in _FONT_SLOTS}
            found |= {slot: font for slot, font in fonts.items() if font}
        elif name != "cs":  # a switch that shares its name with a slot
            found[name] = shade_of(child) if name == "shd" else child.get(W + "val", "1")
    return found
