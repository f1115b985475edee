"""Erases the text of a slide that is covered, or has the colour of what lies behind it."""

from collections.abc import Sequence

import numpy as np

from rag_dialog.knowledge.readers.office import A, Element, P, Part, R, name_of, root_of
from rag_dialog.knowledge.readers.slides_order import Box

Layer = tuple[Element, Box]

_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_BLACK, _WHITE = "000000", "FFFFFF"
_PRESETS = {"black": _BLACK, "white": _WHITE}
_USUAL_ROLES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_FIRST_BACKGROUND = "1001"
_WITHIN, _MOSTLY = 0.95, 0.8  # of a box's area
_THINNEST_BAR = 0.02  # of the slide's height; a rule is thinner


class Layers:
    """A colour is "" where it is not known, and None where there is no fill."""

    def __init__(
        self, parts: Sequence[Part], template: Sequence[Layer], own: Sequence[Layer]
    ) -> None:
        """`parts` are the slide, its layout and its master. Layers go from back to front."""
        self._parts = parts
        self._theme = root_of(parts[-1].related("theme"))
        tags = A + "overrideClrMapping", P + "clrMap"
        self._roles = next((m for part in parts for m in part.root.iter(*tags)), _USUAL_ROLES)
        self._animated = {each.get("spid") for each in parts[0].root.iter(P + "spTgt")}
        layers = [*template, *own]
        self._shapes = [shape for shape, _ in layers]
        self._places = {shape: at for at, shape in enumerate(self._shapes)}
        self._boxes = np.array([box for _, box in layers], float).reshape(-1, 4)
        self._areas = np.array([box.area for _, box in layers], float)
        self._fills = [self._fill(shape) for shape in self._shapes]
        self._painted = np.array([fill is not None for fill in self._fills], bool)
        self._opaque = np.array(list(map(self._is_opaque, self._shapes, self._fills)), bool)
        self._bars = self._opaque & np.array(list(map(_is_bar, layers, self._fills)), bool)

    def erase_hidden(self, shape: Element) -> bool:
        """Says whether a black bar was the cause. Which words lie under it cannot be told."""
        at, runs = self._places[shape], list(shape.iter(A + "r"))
        if not runs or not self._stays(shape):
            return False
        box, after = self._boxes[at], slice(at + 1, None)
        sides = np.minimum(self._boxes[:, 2:], box[2:]) - np.maximum(self._boxes[:, :2], box[:2])
        shared = sides.clip(0).prod(axis=1)
        around = shared > _WITHIN * self._areas[at]
        covered = (self._opaque & around)[after].any()
        barred = (self._bars & (shared > _MOSTLY * self._areas))[after].any()
        ground = self._fills[at]
        if ground is None:
            behind = np.flatnonzero((self._painted & (sides >= 0).all(axis=1))[:at])
            if not behind.size:
                ground = self._background()
            elif around[behind[-1]] and self._opaque[behind[-1]]:
                ground = self._fills[behind[-1]]
        for run in runs:
            if covered or barred or self._blends_in(run, ground):
                for text in run.iter(A + "t"):
                    text.text = " "  # an item keeps its number
        return bool(barred and not covered)

    def _blends_in(self, run: Element, ground: str | None) -> bool:
        found = run.find(A + "rPr"), run.getparent().find(f"{A}pPr/{A}defRPr")
        looks = [each for each in found if each is not None]
        # An outline or a shadow shows the letters, and a link has a colour of its own.
        shown = f"{A}ln/{A}solidFill", f"{A}effectLst/*", A + "hlinkClick"
        if any(look.find(path) is not None for look in looks for path in shown):
            return False
        colour = next((fill for look in looks if (fill := self._paint(look)) is not None), None)
        if (marker := run.find(f"{A}rPr/{A}highlight")) is not None:
            colour, ground = colour or self._named("tx1"), self._colour(marker)
        elif (cell := next(run.iterancestors(A + "tc"), None)) is not None:
            ground = self._paint(cell.find(A + "tcPr"))
        return bool(colour) and colour == ground

    def _stays(self, shape: Element) -> bool:
        """Whether it is always where its box says. What an animation covers shows for a time."""
        groups = list(shape.iterancestors(P + "grpSp"))
        names = (each.find(f"*/{P}cNvPr") for each in (shape, *groups))
        turns = (each for group in groups for each in group.iterfind(f"{P}grpSpPr/{A}xfrm"))
        return not (
            any(name is not None and name.get("id") in self._animated for name in names)
            or any(value not in ("0", "false") for each in turns for value in each.values())
        )

    def _is_opaque(self, shape: Element, fill: str | None) -> bool:
        place, form = (shape.find(f"{P}spPr/{A}{tag}") for tag in ("xfrm", "prstGeom"))
        if place is None or form is None or place.get("rot", "0") != "0":
            return False
        if form.get("prst") not in ("rect", "roundRect") or not self._stays(shape):
            return False
        if (blip := shape.find(f"{P}blipFill/{A}blip")) is None:
            return bool(fill)
        plain = all(name_of(effect) == "extLst" for effect in blip)
        own = shape.getroottree().getroot() is self._parts[0].root
        picture = self._parts[0].part(blip.get(R + "embed")) if plain and own else None
        return picture is not None and picture.name.endswith((".jpg", ".jpeg"))  # never clear

    def _fill(self, shape: Element) -> str | None:
        if name_of(shape) != "sp":
            return ""
        own = shape.find(P + "spPr")
        if _fill_of(own) is not None:
            return self._paint(own)
        if (style := shape.find(f"{P}style/{A}fillRef")) is not None:
            return None if style.get("idx") == "0" else self._themed(style)
        if (role := shape.find(f"*/{P}nvPr/{P}ph")) is None:
            return "" if shape.get("useBgFill") else None
        # A placeholder may take a fill from the layout's or the master's.
        models = (each for part in self._parts[1:] for each in part.root.iter(P + "ph"))
        titled = "itle" in role.get("type", "")
        alike = (each for each in models if ("itle" in each.get("type", "")) == titled)
        fills = (self._paint(each.find(f"../../../{P}spPr")) for each in alike)
        return "" if any(fill is not None for fill in fills) else None

    def _themed(self, reference: Element) -> str:
        """A theme's fill may shade the colour, so it is marked to equal no text's."""
        return (colour := self._colour(reference)) and f"{colour} shaded"

    def _background(self) -> str | None:
        found = (each for part in self._parts for each in part.root.iterfind(f"{P}cSld/{P}bg/*"))
        if (ground := next(found, None)) is None:
            return _WHITE
        if name_of(ground) == "bgPr":
            return self._paint(ground)
        first = None if self._theme is None else self._theme.find(f".//{A}bgFillStyleLst/*")
        plain = first is not None and name_of(first) == "solidFill" and first.find("*/*") is None
        return self._colour(ground) if plain and ground.get("idx") == _FIRST_BACKGROUND else ""

    def _paint(self, holder: Element) -> str | None:
        if (fill := _fill_of(holder)) is None or name_of(fill) == "noFill":
            return None
        return self._colour(fill) if name_of(fill) == "solidFill" else ""

    def _colour(self, holder: Element) -> str:
        """With its changes, such as a tint. One that lets light through is not known."""
        if (colour := holder.find("*")) is None or colour.find(A + "alpha") is not None:
            return ""
        value = colour.get("val", "")
        base: str = {
            "srgbClr": value.upper(),
            "sysClr": colour.get("lastClr", "").upper(),
            "prstClr": _PRESETS.get(value, value),
            "schemeClr": self._named(value) if holder.getparent().tag != A + "clrScheme" else "",
        }.get(name_of(colour), "")
        return base and base + "".join(f" {name_of(each)}={each.get('val')}" for each in colour)

    def _named(self, role: str) -> str:
        name = self._roles.get(role, role)
        scheme = () if self._theme is None else self._theme.iterfind(f"*/{A}clrScheme/*")
        return next((self._colour(each) for each in scheme if name_of(each) == name), "")


def _fill_of(holder: Element) -> Element:
    return next(
        (each for each in (() if holder is None else holder) if name_of(each) in _FILLS), None
    )


def _is_bar(layer: Layer, fill: str | None) -> bool:
    shape, box = layer
    height, width = box.bottom - box.top, box.right - box.left
    return fill == _BLACK and _THINNEST_BAR <= height < width and not any(shape.itertext(A + "t"))
