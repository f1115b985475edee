"""Leaves in a page the text that a visitor can see, as its styles show it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from lxml import etree
from tinycss2.color3 import parse_color

from rag_dialog.knowledge.readers.collapsibles import Collapsibles
from rag_dialog.knowledge.readers.css import Cascade, Node, Style
from rag_dialog.knowledge.readers.glyphs import REDACTED, in_font, is_symbol_font

_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS = ("left", "top", "right", "margin-left", "margin-top")
_PROPERTIES = {
    *_SIZES,
    *_OFFSETS,
    *("display", "visibility", "content-visibility", "opacity", "overflow", "position"),
    *("clip", "clip-path", "transform", "text-indent", "text-decoration", "vertical-align"),
    *("color", "background", "background-image", "font", "font-size", "font-family"),
    *("animation", "animation-name", "transition", "transition-property", "padding-bottom"),
}
_STRUCK_TAGS = ("del", "s", "strike")
_HEIGHTS = {"super": "sup", "sub": "sub"}
_CODE_TAGS = ("script", "style")
_SPECK = re.compile(r"(?:0+\.?0*|\.0+)[a-z%]*|(?:1|0?\.\d+)p[xt]")
_FAR_AWAY = re.compile(r"-(?:(?:999|\d{4,})(?:px|pt)|\d{3,}(?:r?em|v[wh]))")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_SHRUNK = re.compile(r"scale[xy]?\(0[,)]")
_ABSOLUTE_SIZE = re.compile(r"\d(?:px|pt|rem|v[wh])|small|medium|large|calc|var|clamp")
_GONE = "rag-dialog-hidden"

_Colour = tuple[float, ...] | None
"""None if it is not known."""
_BLACK, _WHITE = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0)


class _Look(NamedTuple):
    """What an element hands down to those inside it."""

    colour: _Colour = None
    ground: _Colour = None
    font: str = ""
    struck: bool = False
    erased: bool = False
    """Out of sight, whatever those inside declare, but still in its place in a table or list."""
    invisible: bool = False
    tiny: bool = False

    def show(self, text: str | None) -> str | None:
        if not text or text.isspace():
            return text
        if self.struck:
            return ""
        clear = self.colour and self.ground and self.colour[3] == 0
        if self.erased or self.invisible or self.tiny or clear:
            return " "
        if self.colour and self.colour == self.ground:
            return REDACTED if self.colour == _BLACK else " "
        return in_font(text, self.font) if self.font else text


def apply_styles(root: Any, linked: Mapping[str, str]) -> None:
    """Takes out what is hidden or struck. What a visitor can unfold stays."""
    cascade, folds = Cascade(root, linked, frozenset(_PROPERTIES)), Collapsibles(root)
    # Pages hide these until their scripts have loaded.
    whole = {root, *root.xpath("body | (//main | //*[@role='main'])[1]/ancestor-or-self::*")}

    @cache  # a page has few styles, and many elements in each
    def effect(above: _Look, *declared: tuple[str, str]) -> tuple[_Look, bool]:
        return _inherit(above, dict(declared), cascade.is_complete), _hides(dict(declared))

    looks, renamed = {}, {}
    pending = [
        (Node.from_html_root(root), _Look(_BLACK, _WHITE) if cascade.is_complete else _Look())
    ]
    while pending:
        node, above = pending.pop()
        element = node.etree_element
        style = {**_implied(element), **cascade.style(node)}
        look, hidden = effect(above, *style.items())
        if hidden:
            opened = {**_implied(element), **cascade.style(node, opened=True)}
            if element in whole or not _hides(opened) or folds.opens(element):
                look = look._replace(
                    erased=above.erased, invisible=above.invisible, tiny=above.tiny
                )
            elif style.get("display") == "none":
                renamed[element] = _GONE
                continue
        looks[element] = look
        if element.tag == "span" and style.get("vertical-align") in _HEIGHTS:
            renamed[element] = _HEIGHTS[style["vertical-align"]]
        pending += ((child, look) for child in node.iter_children())

    # Only now, since selectors and folds go by the page as it was written.
    for element, look in looks.items():
        if element.tag not in _CODE_TAGS:
            _rewrite(element, "text", look)
        for child in element:
            _rewrite(child, "tail", look)
    for element, tag in renamed.items():
        element.tag = tag
    etree.strip_elements(root, _GONE, with_tail=False)


def _rewrite(element: Any, side: str, look: _Look) -> None:
    text = getattr(element, side)
    if (shown := look.show(text)) != text:  # lxml reads control characters, but sets none
        setattr(element, side, re.sub("[\x00-\x08\x0b-\x1f]", " ", shown or ""))


def _implied(element: Any) -> Style:
    """What its tag and its attributes say, which any style overrides."""
    implied = {
        "display": "none" if "hidden" in element.attrib else "",
        "text-decoration": "line-through" if element.tag in _STRUCK_TAGS else "",
        "color": {"a": "linktext", "font": element.get("color"), "body": element.get("text")}.get(
            element.tag
        ),
        "background": "canvas" if element.tag in ("mark", "button") else element.get("bgcolor", ""),
        "background-image": element.get("background", ""),
        "font-family": element.get("face", ""),
    }
    return {name: value.lower() for name, value in implied.items() if value}


def _inherit(above: _Look, style: Style, complete: bool) -> _Look:
    if not style:
        return above if complete else above._replace(colour=None, ground=None)
    colour, ground = (above.colour, above.ground) if complete else (None, None)
    if style.get("color", "inherit") not in ("inherit", "currentcolor", "unset"):
        colour = _colour(style["color"])
    if style.get("position", "static") != "static":
        ground = None  # it may lie over anything
    if style.get("background", "none") not in ("none", "transparent", "inherit"):
        ground = _colour(style["background"])
    if style.get("background-image", "none") != "none":
        ground = None
    font = style.get("font-family", above.font).split(",")[0]
    size = _font_size(style)
    return _Look(
        colour,
        ground,
        font if font and is_symbol_font(font) else "",
        above.struck or "line-through" in style.get("text-decoration", ""),
        above.erased or _is_erased(style),
        {"hidden": True, "collapse": True, "visible": False}.get(
            style.get("visibility", ""), above.invisible
        ),
        bool(_SPECK.fullmatch(size)) or (above.tiny and not _ABSOLUTE_SIZE.search(size)),
    )


def _hides(style: Style) -> bool:
    look = _inherit(_Look(), style, complete=False)
    return style.get("display") == "none" or look.erased or look.invisible or look.tiny


def _is_erased(style: Style) -> bool:
    def has(pattern: re.Pattern[str], *names: str) -> bool:
        return any(pattern.fullmatch(style.get(name, "")) for name in names)

    moving = any(name.startswith(("animation", "transition")) for name in style)  # it fades in
    # Padding gives room to a box of no height, as around a video.
    cropped = style.get("overflow") in ("hidden", "clip") and "padding-bottom" not in style
    placed = style.get("position", "static") != "static"
    return bool(
        style.get("content-visibility") == "hidden"
        or (not moving and (has(_SPECK, "opacity") or _SHRUNK.search(style.get("transform", ""))))
        or (cropped and has(_SPECK, *_SIZES))
        or (placed and has(_FAR_AWAY, *_OFFSETS))
        or has(_FAR_AWAY, "text-indent", "margin-left")
        or has(_CLIPPED, "clip", "clip-path")
    )


def _font_size(style: Style) -> str:
    return style.get("font-size") or re.split("[/ ]", style.get("font", ""))[0]


def _colour(value: str) -> _Colour:
    parsed = parse_color(value)
    return tuple(parsed) if isinstance(parsed, tuple) else None
