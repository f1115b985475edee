"""Finds the shapes that show on a slide, with their places and what they hold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.common import link
from rag_dialog.knowledge.readers.graphics import OBJECTS, Graphics
from rag_dialog.knowledge.readers.office import A, Element, P, Part, R, name_of, root_of
from rag_dialog.knowledge.readers.outline import Block, join
from rag_dialog.knowledge.readers.slides_hidden import Layer, Layers
from rag_dialog.knowledge.readers.slides_order import Box, Shape, in_order
from rag_dialog.knowledge.readers.slides_text import is_set, table_blocks, text_blocks

TITLES = ("title", "ctrTitle")
MOST_SHAPES = 2000
"""With text, on one slide."""

_FURNITURE = ("dt", "ftr", "hdr", "sldNum", "sldImg")
_BARRED = "left out text that a black bar covers in part"
_WHOLE = Box(0, 0, 1, 1)
_QUARTER_TURN = 5_400_000


class Picture(NamedTuple):
    box: Box
    part: Part | None


class Frame(NamedTuple):
    """Takes the coordinates of a slide or a group to shares of the slide."""

    across: float
    down: float
    left: float = 0
    top: float = 0


class Slide:
    def __init__(self, part: Part, number: int, frame: Frame, graphics: Graphics) -> None:
        self._part, self.number, self._graphics = part, number, graphics
        layout = part.related("slideLayout")
        master = layout and layout.related("slideMaster")
        self._layout, self._master = root_of(layout), root_of(master)
        self.kind = "" if self._layout is None else str(self._layout.get("type", ""))
        self.pictures = list(self._pictures(part.root.find(f"{P}cSld/{P}bg"), _WHOLE))
        self._count = 0
        parts = [each for each in (part, layout, master) if each]
        tree, *models = (each.root.find(f"{P}cSld/{P}spTree") for each in parts)
        drawn = (layer for model in reversed(models) for layer in self._flat(model, frame))
        template = [(shape, box) for shape, box in drawn if not _role(shape)]
        self._layers = Layers(parts, template, list(self._flat(tree, frame)))
        self.shapes = list(self._shapes(tree, frame))

    def notes(self) -> list[Block]:
        if (part := self._part.related("notesSlide")) is None:
            return []
        shapes = (s for s in part.root.iter(P + "sp") if _role(s) not in _FURNITURE)
        return [block for s in shapes for block in text_blocks(s.find(P + "txBody"), part)]

    def _flat(self, parent: Element, frame: Frame) -> Iterator[Layer]:
        for element in _shown(parent):
            if name_of(element) == "grpSp":
                yield from self._flat(element, _inner(element, frame))
            else:
                yield element, _box([element, *self._models(element)], frame)

    def _shapes(self, parent: Element, frame: Frame) -> Iterator[Shape]:
        for element in _shown(parent):
            name, role = name_of(element), _role(element)
            if name == "grpSp":
                yield from _grouped(list(self._shapes(element, _inner(element, frame))))
            else:
                models = self._models(element)
                box = _box([element, *models], frame)
                if box.right < 0 or box.bottom < 0 or box.left >= 1 or box.top >= 1:
                    continue
                if name == "graphicFrame" or "".join(element.itertext()).strip():
                    self._note_one_more()
                    if self._layers.erase_hidden(element):
                        self._graphics.lose(_BARRED, f"slide {self.number}")
                if name == "graphicFrame":
                    blocks, role = self._graphic(element.find(f"{A}graphic/{A}graphicData")), ""
                else:
                    self.pictures += self._pictures(element, box)
                    blocks, role = self._text(element, role, models), role or "text"
                if blocks:
                    yield _shape(box, blocks, role)

    def _note_one_more(self) -> None:
        self._count += 1
        if self._count > MOST_SHAPES:
            raise RagDialogError(
                f"slide {self.number} has more than the limit of {MOST_SHAPES:,} shapes; split it"
            )

    def _text(self, shape: Element, role: str, models: list[Element]) -> list[Block]:
        if (body := shape.find(P + "txBody")) is None or _is_page_number(body):
            return []
        lists = [model.find(f"{P}txBody/{A}lstStyle") for model in models]
        if role and self._master is not None:
            style = "titleStyle" if role in TITLES else "bodyStyle"
            lists.append(self._master.find(f"{P}txStyles/{P}{style}"))
        blocks = text_blocks(body, self._part, lists, links=role not in TITLES)
        click = shape.find(f"*/{P}cNvPr/{A}hlinkClick")
        if click is not None and blocks and not blocks[-1].item and "](" not in blocks[-1].text:
            address = self._part.address(click.get(R + "id")) * (role not in TITLES)
            blocks[-1] = replace(blocks[-1], text=link(blocks[-1].text, address))
        return blocks

    def _graphic(self, data: Element) -> list[Block]:
        if data is None:
            return []
        if (table := data.find(A + "tbl")) is not None:
            return table_blocks(table, self._part)
        if data.get("uri", "").endswith("/ole"):
            self._graphics.lose(OBJECTS, f"slide {self.number}")
        return self._graphics.read(data, self._part, f"slide {self.number}")

    def _pictures(self, holder: Element, box: Box) -> Iterator[Picture]:
        if holder is None:
            return
        if next(holder.iter(A + "videoFile", A + "audioFile"), None) is not None:
            self._graphics.lose("video and sound were not read", f"slide {self.number}")
        elif (blip := holder.find(".//{*}blipFill/" + A + "blip")) is not None:
            yield Picture(box, self._part.part(blip.get(R + "embed")))

    def _models(self, shape: Element) -> list[Element]:
        """The placeholders of the layout and the master that it takes after."""
        if (own := _placeholder(shape)) is None:
            return []
        family = "title" if _role(shape) in TITLES else "body"
        offered = [each for each in _placeholders(self._layout) if _role(each) not in _FURNITURE]
        alike = [each for each in offered if (_role(each) in TITLES) == (family == "title")]
        same = [each for each in alike if _placeholder(each).get("idx") == own.get("idx")]
        same += [each for each in alike if _role(each) == _role(shape)]
        return (
            same[:1] + [each for each in _placeholders(self._master) if _role(each) == family][:1]
        )


def _shown(parent: Element) -> Iterator[Element]:
    for element in () if parent is None else parent:
        name = name_of(element)
        if is_set(element.find(f"*/{P}cNvPr"), "hidden") or _role(element) in _FURNITURE:
            continue
        if name in ("AlternateContent", "Choice"):
            yield from _shown(element[:1] if name != "Choice" else element)
        elif name in ("grpSp", "sp", "pic", "graphicFrame"):
            yield element


def _placeholder(shape: Element) -> Element:
    return shape.find(f"*/{P}nvPr/{P}ph")


def _placeholders(root: Element) -> list[Element]:
    return [] if root is None else root.findall(f".//{P}ph/../../..")


def _role(shape: Element) -> str:
    return "" if (own := _placeholder(shape)) is None else str(own.get("type", "obj"))


def _is_page_number(body: Element) -> bool:
    """Or a date that keeps itself current, in a text box of its own."""
    fields = [each.get("type", "") for each in body.iter(A + "fld")]
    typed = "".join(run.findtext(A + "t", "") for run in body.iter(A + "r"))
    running = any(kind.startswith(("slidenum", "datetime")) for kind in fields)
    return running and len(typed.split()) <= 3 and len(typed) <= 16


def _shape(box: Box, blocks: list[Block], role: str) -> Shape:
    """A first paragraph that stands out is kept apart, as it may be the slide's title."""
    first, *rest = blocks
    leads = not first.item and all((first.size, first.bold) > (b.size, b.bold) for b in rest)
    parts = filter(None, [[first], rest] if leads else [blocks])
    return Shape(box, [replace(part[0], text=join(part), item=False) for part in parts], role)


def _grouped(shapes: list[Shape]) -> list[Shape]:
    """A group is read as a whole."""
    if len(shapes) < 2:
        return shapes
    lefts, tops, rights, bottoms = zip(*(shape.box for shape in shapes), strict=True)
    return [Shape(Box(min(lefts), min(tops), max(rights), max(bottoms)), in_order(shapes))]


def _pair(transform: Element, tag: str) -> tuple[float, float]:
    found = None if transform is None else transform.find(A + tag)
    names = ("x", "y") if tag.lower().endswith("off") else ("cx", "cy")
    first, second = (0.0 if found is None else float(found.get(name, 0)) for name in names)
    return first, second


def _box(holders: list[Element], frame: Frame) -> Box:
    paths = f"{P}spPr/{A}xfrm", P + "xfrm"
    found = (each for holder in holders for path in paths for each in holder.iterfind(path))
    if (transform := next(found, None)) is None:
        return _WHOLE
    (x, y), (width, height) = _pair(transform, "off"), _pair(transform, "ext")
    if round(float(transform.get("rot", 0)) / _QUARTER_TURN) % 2:  # about its centre
        x, y, width, height = x + (width - height) / 2, y + (height - width) / 2, height, width
    left, top = frame.left + x * frame.across, frame.top + y * frame.down
    return Box(left, top, left + width * frame.across, top + height * frame.down)


def _inner(group: Element, frame: Frame) -> Frame:
    transform = group.find(f"{P}grpSpPr/{A}xfrm")
    (x, y), (width, height) = _pair(transform, "off"), _pair(transform, "ext")
    (own_x, own_y), (own_width, own_height) = _pair(transform, "chOff"), _pair(transform, "chExt")
    if not (own_width or own_height):
        return frame
    across = frame.across * (width / own_width if own_width else 1)
    down = frame.down * (height / own_height if own_height else 1)
    left, top = frame.left + x * frame.across, frame.top + y * frame.down
    return Frame(across, down, left - own_x * across, top - own_y * down)
