"""Paints chosen objects of a PDF page, to see what lies over or under its text."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

Boxes = NDArray[np.float64]
"""Left, bottom, right and top along the last axis, in the page's points."""
Pixels = NDArray[np.uint8]

_PIXELS_A_POINT = 1.5
_MOST_CORNERS = 20
_LONGEST_SIDE = 2000  # pixels


class Drawn(NamedTuple):
    handle: Any
    kind: int
    box: tuple[float, float, float, float]
    clipped: bool
    """Whether it is text that lies wholly outside its clipping path."""
    matrix: Any
    opacity: float
    """Both are those of the forms that it is in."""


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


class Canvas:
    """It changes the page in memory, so the page's text must have been taken first."""

    def __init__(self, page: Any) -> None:
        page.set_rotation(0)
        self._page, self.box = page, page.get_bbox()
        left, bottom, right, top = self.box
        self._scale = min(_PIXELS_A_POINT, _LONGEST_SIDE / max(right - left, top - bottom, 1))
        self._size = [
            max(math.ceil(side * self._scale), 1) for side in (right - left, top - bottom)
        ]
        count = raw.FPDFPage_CountObjects(page)
        handles = (raw.FPDFPage_GetObject(page, at) for at in range(count))
        self.objects = list(_drawn(handles, pypdfium2.PdfMatrix()))
        """In the order of painting."""
        self._active = set(range(len(self.objects)))

    def paint(
        self, chosen: Iterable[int], paper: int, notes: bool = False, within: Boxes | None = None
    ) -> "Picture":
        """On paper of this ARGB colour, and with the annotations if `notes` is set."""
        wanted = set(map(int, chosen))
        for at in wanted ^ self._active:
            raw.FPDFPageObj_SetIsActive(self.objects[at].handle, at in wanted)
        self._active = wanted
        x, y, right, bottom = self.place(np.array(self.box) if within is None else within).tolist()
        width, height = right - x, bottom - y
        with closing(pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRA)) as bitmap:
            raw.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, paper)
            flags = raw.FPDF_ANNOT if notes else 0
            raw.FPDF_RenderPageBitmap(bitmap, self._page, -x, -y, *self._size, 0, flags)
            return Picture(self, bitmap.to_numpy().copy(), x, y)

    def place(self, boxes: Boxes) -> NDArray[np.int64]:
        """The left, top, right and bottom pixel of each. It spans at least one on the page."""
        origin = np.array([self.box[0], self.box[3]] * 2)
        edges = (np.nan_to_num(boxes)[..., [0, 3, 2, 1]] - origin) * self._scale * [1, -1, 1, -1]
        first = np.clip(np.rint(edges[..., :2]), 0, np.array(self._size) - 1)
        last = np.clip(np.rint(edges[..., 2:]), first + 1, self._size)
        return np.concatenate([first, last], axis=-1).astype(np.int64)


class Picture(NamedTuple):
    canvas: Canvas
    pixels: Pixels
    """Rows of blue, green, red and alpha."""
    x: int
    y: int

    def share(self, marked: NDArray[np.bool_], boxes: Boxes) -> NDArray[np.float64]:
        """How much of each box the marked pixels of this picture fill."""
        places = self.canvas.place(boxes) - [self.x, self.y] * 2
        area = np.prod(places[:, 2:] - places[:, :2], axis=1)
        left, top, right, bottom = np.clip(places, 0, marked.shape[::-1] * 2).T
        sums = np.pad(marked.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32), ((1, 0), (1, 0)))
        filled = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(filled / area)

    def patch(self, box: Boxes) -> Pixels:
        left, top, right, bottom = self.canvas.place(box) - [self.x, self.y] * 2
        return self.pixels[top:bottom, left:right]


def _drawn(handles: Iterable[Any], matrix: Any, opacity: float = 1) -> Iterator[Drawn]:
    edges, own = [ctypes.c_float() for _ in range(4)], raw.FS_MATRIX()
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(handle, own)
            count = raw.FPDFFormObj_CountObjects(handle)
            inside = (raw.FPDFFormObj_GetObject(handle, at) for at in range(count))
            raw.FPDFPageObj_GetFillColor(handle, *(colour := [ctypes.c_uint(255) for _ in "rgba"]))
            within = pypdfium2.PdfMatrix.from_raw(own).multiply(matrix)
            yield from _drawn(inside, within, opacity * colour[3].value / 255)
        elif raw.FPDFPageObj_GetBounds(handle, *edges):
            box = [edge.value for edge in edges]
            clipped = kind == raw.FPDF_PAGEOBJ_TEXT and _is_clipped(handle, *box)
            yield Drawn(handle, kind, matrix.on_rect(*box), clipped, matrix, opacity)


def _is_clipped(handle: Any, left: float, bottom: float, right: float, top: float) -> bool:
    clip, x, y = raw.FPDFPageObj_GetClipPath(handle), ctypes.c_float(), ctypes.c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        count, xs, ys = raw.FPDFClipPath_CountPathSegments(clip, path), [], []
        for at in range(count if count <= _MOST_CORNERS else 0):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, at), x, y)
            xs.append(x.value)
            ys.append(y.value)
        if xs and (max(xs) < left or min(xs) > right or max(ys) < bottom or min(ys) > top):
            return True
    return False
