"""Finds the characters of a PDF page that are covered, struck or invisible."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

from rag_dialog.knowledge.readers.glyphs import REDACTED
from rag_dialog.knowledge.readers.pdf_canvas import Boxes, Canvas, Picture, address

DROPPED = "\u200b"
"""Holds the place of a struck character."""

_Mask = NDArray[np.bool_]

_WHITE, _BLACK, _CLEAR = 0xFFFFFFFF, 0xFF000000, 0
_ALIKE, _DARK, _INK = 14, 70, 60  # levels of 255
_MOSTLY, _SOLID = 0.7, 0.97
_SMALLEST = 1.5  # points
_MARGIN = (-1.5, -1.5, 1.5, 1.5)  # a dot or a dash may fall between pixels
_THICKEST_RULE = 2.5
_ICONS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_FILEATTACHMENT)
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def mask_hidden(page: Any, canvas: Canvas, text: Any, characters: str) -> str:
    """The characters, with a block or a blank in place of each that a reader would not see."""
    places = [at for at, each in enumerate(characters) if not each.isspace()]
    if not places:
        return characters
    seen = _Page(page, canvas, text, places, characters)
    hidden, blacked = seen.hidden()
    masked = list(characters)
    for mask, stand_in in ((seen.struck(), DROPPED), (hidden, " "), (blacked, REDACTED[0])):
        for at in np.flatnonzero(mask):
            masked[places[at]] = stand_in
    return "".join(masked)


class _Page:
    """Its arrays have a row for each character."""

    def __init__(
        self, page: Any, canvas: Canvas, text: Any, places: list[int], characters: str
    ) -> None:
        self._places, self._characters = places, characters
        self._notes = list(annotations(page))
        self._canvas = canvas
        order = {address(each.handle): at for at, each in enumerate(canvas.objects)}
        owners = (address(raw.FPDFText_GetTextObject(text, at)) for at in places)
        self._owners = np.array([order.get(owner, -1) for owner in owners])
        self._boxes = np.array(list(_character_boxes(text, places)))
        self._centres = (self._boxes[:, :2] + self._boxes[:, 2:]) / 2
        self._sizes = self._boxes[:, 2:] - self._boxes[:, :2]
        self._cores = np.hstack([self._centres - self._sizes / 4, self._centres + self._sizes / 4])
        kinds = [each.kind for each in canvas.objects]
        self._shapes = [at for at, kind in enumerate(kinds) if kind != raw.FPDF_PAGEOBJ_TEXT]
        self._images = {at for at, kind in enumerate(kinds) if kind == raw.FPDF_PAGEOBJ_IMAGE}
        self._members: dict[int, list[int]] = {}
        for at, owner in enumerate(self._owners.tolist()):
            self._members.setdefault(owner, []).append(at)
        self._members.pop(-1, None)

    def hidden(self) -> tuple[_Mask, _Mask]:
        """Those that are not seen, and those of them that are blacked out."""
        colours = np.zeros((len(self._places), 4), dtype=int)
        for owner, members in self._members.items():
            colours[members] = _colour(self._canvas.objects[owner].handle)
        unpainted = (colours[:, 3] == 0) & (self._owners >= 0)
        shaded, pictured, covered, under_picture = self._overlaps()
        marked = self._annotated(raw.FPDF_ANNOT_REDACT)

        # OCR lays its text unpainted over the scan, or under it.
        layer = pictured & (unpainted | under_picture)
        is_scan = layer.mean() > 0.5 and (unpainted.any() or self._is_filled_with_pictures())
        layer &= unpainted | is_scan
        hidden = covered | marked | self._unprinted(unpainted)
        hidden |= (unpainted | under_picture) & ~layer
        doubtful = shaded | covered | (colours[:, :3].min(axis=1) > 255 - _ALIKE)
        if not doubtful.any():
            return hidden, marked

        ground = self._canvas.paint(self._shapes, _WHITE, notes=True)
        hidden |= self._blending(ground, colours[:, :3], doubtful & ~hidden & ~layer)
        blue, green, red = (ground.pixels[..., channel] for channel in range(3))
        dark = (blue < _DARK) & (green < _DARK) & (red < _DARK)
        if layer.any():  # a bar that is part of the scan is wider than any stroke of a letter
            wide = self._cores + self._sizes[:, 1:] * [-0.3, 0, 0.3, 0]
            hidden |= layer & (ground.share(dark, wide) > _SOLID)
        for box, members in () if is_scan else self._runs(layer):
            hidden[members] |= np.ptp(ground.patch(box)[..., 1]) < _INK  # no words are pictured
        if hidden.any():
            # What is left of a half-covered number must not pass for the whole.
            words = np.cumsum(np.diff(self._places, prepend=-1) > 1)
            digits = np.array([self._characters[at].isdigit() for at in self._places])
            marked |= hidden & (covered | under_picture) & np.isin(words, words[digits & ~hidden])
            marked |= hidden & (ground.share(dark, self._cores) > _MOSTLY)
        return hidden, marked

    def struck(self) -> _Mask:
        """A rule that runs through the middle of some text, and ends where that does."""
        struck = self._annotated(raw.FPDF_ANNOT_STRIKEOUT)
        left, bottom, right, _ = self._boxes.T
        height = self._sizes[:, 1]
        for at in self._shapes:
            _, kind, (x0, y0, x1, y1), *_ = self._canvas.objects[at]
            if kind != raw.FPDF_PAGEOBJ_PATH or x1 - x0 < 2 * (y1 - y0):
                continue
            level = abs((y0 + y1) / 2 - bottom - 0.47 * height) < 0.17 * height
            level &= y1 - y0 < 0.35 * height
            crossed = level & (x0 < self._centres[:, 0]) & (self._centres[:, 0] < x1)
            if crossed.any():
                spare = max(left[crossed].min() - x0, x1 - right[crossed].max())
                filled = self._sizes[crossed, 0].sum() / (x1 - x0)
                struck |= crossed & (spare < height[crossed].max() / 2 and filled > 0.5)
        return struck

    def _overlaps(self) -> tuple[_Mask, _Mask, _Mask, _Mask]:
        """Those within any shape, and within a picture; those under a shape, and a picture."""
        shaded, pictured, covered, under_picture = (self._none() for _ in range(4))
        for at in self._shapes:
            left, bottom, right, top = box = self._canvas.objects[at].box
            if at not in self._images and min(right - left, top - bottom) < _THICKEST_RULE:
                continue
            within = self._within(np.array(box))
            shaded |= within
            pictured |= within & (at in self._images)
            if (below := within & (self._owners < at)).any():
                (under_picture if at in self._images else covered)[below] |= self._opaque(
                    [at], below
                )
        if any(kind != raw.FPDF_ANNOT_LINK for kind, _ in self._notes):
            covered |= self._opaque([], ~self._none(), notes=True)
        return shaded, pictured, covered, under_picture

    def _blending(self, ground: Picture, colours: NDArray[np.int64], chosen: _Mask) -> _Mask:
        """Those that have the colour of their ground."""
        blending = self._none()
        for box, members in self._runs(chosen):
            colour = colours[members[0]]
            if (abs(ground.patch(box)[..., :3] - colour).max(axis=2) < _ALIKE).any():
                for at in members:
                    blending[at] = (
                        abs(ground.patch(self._cores[at])[..., :3] - colour).max() < _ALIKE
                    )
        return blending & chosen

    def _runs(self, chosen: _Mask) -> Iterator[tuple[Boxes, list[int]]]:
        """The box and the characters of each text object that has one of these."""
        for owner in np.unique(self._owners[chosen & (self._owners >= 0)]).tolist():
            yield np.array(self._canvas.objects[owner].box), self._members[owner]

    def _none(self) -> _Mask:
        return np.zeros(len(self._places), dtype=bool)

    def _within(self, box: Boxes) -> _Mask:
        x, y = self._centres.T
        return np.asarray((box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3]))

    def _opaque(self, objects: list[int], chosen: _Mask, notes: bool = False) -> _Mask:
        """Whatever looks the same on black paper as on white lets nothing through."""
        cores = self._cores[chosen]
        around = np.concatenate([cores[:, :2].min(axis=0), cores[:, 2:].max(axis=0)])
        light, dark = (self._canvas.paint(objects, p, notes, around) for p in (_WHITE, _BLACK))
        gap = np.abs(light.pixels.astype(np.int16) - dark.pixels)
        same = (gap[..., 0] < _ALIKE) & (gap[..., 1] < _ALIKE) & (gap[..., 2] < _ALIKE)
        return light.share(same, cores) > _MOSTLY

    def _unprinted(self, unpainted: _Mask) -> _Mask:
        """Too small, off the page, clipped away, or in a layer that is switched off."""
        unprinted = self._none()
        on_page = self._within(np.array(self._canvas.box))
        ink = self._canvas.paint(self._members, _CLEAR)
        for owner, members in self._members.items():
            handle, _, box, clipped, *_ = self._canvas.objects[owner]
            tiny = 0 < self._sizes[members].max() < _SMALLEST  # a decimal point is, at any size
            tiny = tiny and any(self._characters[self._places[at]].isalnum() for at in members)
            if clipped or tiny or not on_page[members].any():
                unprinted[members] = True
            elif not unpainted[members[0]] and not ink.patch(np.add(box, _MARGIN))[..., 3].any():
                # A font that is neither embedded nor installed leaves no ink either.
                code, font = (
                    ord(self._characters[self._places[members[0]]]),
                    raw.FPDFTextObj_GetFont(handle),
                )
                unprinted[members] = code < 0x7F and bool(raw.FPDFFont_GetGlyphPath(font, code, 10))
        return unprinted

    def _annotated(self, kind: int) -> _Mask:
        found = self._none()
        for each, boxes in self._notes:
            for box in boxes if each == kind else ():
                found |= self._within(box)
        return found

    def _is_filled_with_pictures(self) -> bool:
        boxes = np.array([self._canvas.box, *(self._canvas.objects[at].box for at in self._images)])
        page, *pictures = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
        return bool(sum(pictures) > page / 2)


def _character_boxes(text: Any, places: list[int]) -> Iterator[tuple[float, ...]]:
    box = raw.FS_RECTF()
    for at in places:
        raw.FPDFText_GetLooseCharBox(text, at, box)
        yield box.left, box.bottom, box.right, box.top


def _colour(handle: Any) -> tuple[int, ...]:
    """Blue, green, red and alpha. An outline may show where its filling does not."""
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    red, green, blue, alpha = parts = [ctypes.c_uint(255) for _ in range(4)]
    if mode in _UNPAINTED:
        return 0, 0, 0, 0
    filled = mode in (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_FILL_CLIP)
    if not (raw.FPDFPageObj_GetFillColor if filled else raw.FPDFPageObj_GetStrokeColor)(
        handle, *parts
    ):
        return -255, -255, -255, 255  # like no ground
    return blue.value, green.value, red.value, alpha.value


def annotations(page: Any) -> Iterator[tuple[int, list[Boxes]]]:
    """Each one's kind, and the boxes that it marks. Icons and pop-ups are put out of the way."""
    quad, whole = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind, corners = raw.FPDFAnnot_GetSubtype(annotation), []
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
            corners.append(np.array([getattr(quad, name) for name, _ in quad._fields_]))
        if not corners and raw.FPDFAnnot_GetRect(annotation, whole):
            corners.append(np.array([whole.left, whole.bottom, whole.right, whole.top]))
        if kind in _ICONS:
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(annotation)
        points = (each.reshape(-1, 2) for each in corners)
        yield kind, [np.concatenate([each.min(axis=0), each.max(axis=0)]) for each in points]
