"""Finds the words of a PDF page, with where and how each is set."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from rag_dialog.knowledge.readers.layout.page import CJK
from rag_dialog.knowledge.readers.pdf_canvas import Canvas, address
from rag_dialog.knowledge.readers.pdf_characters import font_of

_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|sfbx|-medi$|hei$|heiti|-bd", re.IGNORECASE)
_FIXED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|(?:cm|sf)\w?tt|nimbusmon|t1xtt", re.I
)
_DOWNWARDS = 270


class Style(NamedTuple):
    size: float
    angle: int
    """In degrees, anticlockwise."""
    bold: bool
    fixed: bool
    font: str
    lightness: float
    """On white paper, from 0 to 1."""


@dataclass(slots=True)
class Word:
    """Lengths are in points, along and down its own direction from the page's origin."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    spaced: bool
    """Whether a space stands before it, if only by the library's guess."""
    typed: bool = False
    """Whether that space is in the file."""
    opens: bool = False
    """Whether it begins one of the file's text objects."""


def turn(x: float, y: float, angle: int) -> tuple[float, float]:
    """A point of the page, along and down a direction."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def find_words(text: Any, characters: str, canvas: Canvas) -> list[Word]:
    """In the order of drawing. A word also ends where the type or its height changes."""
    words: list[Word] = []
    styles: dict[int, Style] = {}
    veiled = {address(each.handle): each.opacity for each in canvas.objects if each.opacity < 1}
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    vertical, previous = _is_vertical(text, characters), (-2, 0)
    for at in (at for at, each in enumerate(characters) if not each.isspace()):
        handle = raw.FPDFText_GetTextObject(text, at)
        if (style := styles.get(owner := address(handle))) is None:
            style = styles[owner] = _style(text, at, handle, vertical, veiled.get(owner, 1))
        raw.FPDFText_GetLooseCharBox(text, at, box)
        left, right, middle = box.left, box.right, 0.0
        if style.angle:
            ends = turn(box.left, box.top, style.angle), turn(box.right, box.bottom, style.angle)
            (left, right), middle = sorted(e[0] for e in ends), (ends[0][1] + ends[1][1]) / 2
        near = words and -style.size < left - words[-1].right < 0.25 * style.size
        if previous == (at - 1, owner) and near:
            words[-1].text += characters[at]
            words[-1].right = max(right, words[-1].right)
        else:
            raw.FPDFText_GetCharOrigin(text, at, x, y)
            baseline = turn(x.value, y.value, style.angle)[1]
            if vertical and style.angle == _DOWNWARDS:
                baseline = middle + 0.3 * style.size
            spaced = characters[at - 1 : at] == " "
            if spaced and not style.angle and _is_kerning(text, at - 1, x.value, style.size):
                spaced = False
            typed = spaced and not raw.FPDFText_IsGenerated(text, at - 1)
            opens = owner != previous[1]
            words.append(Word(characters[at], left, right, baseline, style, spaced, typed, opens))
        previous = at, owner
    return words


def _is_kerning(text: Any, at: int, end: float, size: float) -> bool:
    """Whether it is a space of no width, with which Ghostscript moves a letter."""
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, at, x, y)
    return not raw.FPDFText_IsGenerated(text, at) and abs(end - x.value) < 0.08 * size


def _is_vertical(text: Any, characters: str) -> bool:
    """Whether Chinese is set upright in lines that run down the page."""

    def steps() -> Iterator[bool]:
        places = [found.start() for found in CJK.finditer(characters[:1000])]
        matrix, boxes = raw.FS_MATRIX(), (raw.FS_RECTF(), raw.FS_RECTF())
        for pair in pairwise(places):
            for at, box in zip(pair, boxes, strict=True):
                raw.FPDFText_GetLooseCharBox(text, at, box)
            raw.FPDFText_GetMatrix(text, pair[0], matrix)
            one, other = boxes
            level = abs(matrix.b) < 0.1 * abs(matrix.a)
            yield level and abs(one.left - other.left) < 0.3 * (one.top - other.top)

    found = list(steps())
    return sum(found) > max(0.7 * len(found), 5)


def _style(text: Any, at: int, handle: Any, vertical: bool, opacity: float) -> Style:
    matrix, name = raw.FS_MATRIX(), font_of(text, at)
    raw.FPDFText_GetMatrix(text, at, matrix)
    nominal = raw.FPDFText_GetFontSize(text, at)
    width = math.hypot(matrix.a, matrix.b) or 1
    size = abs(nominal * (matrix.a * matrix.d - matrix.b * matrix.c)) / width  # without any slant
    if not name:  # a Type 3 font has a scale of its own
        size = _measured_size(text, at, size)
    angle = round(math.degrees(math.atan2(matrix.b, matrix.a))) + 180 * (nominal < 0)
    square = round(angle / 90) * 90
    angle = (square if abs(angle - square) <= 4 else angle) % 360
    parts = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFText_GetFillColor(text, at, *parts)
    red, green, blue, alpha = (part.value / 255 for part in parts)
    # Chinese fonts seldom have a bold face, so their outlines are stroked instead.
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    weight = raw.FPDFFont_GetWeight(raw.FPDFTextObj_GetFont(handle)) if not name else 0
    unseen = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE  # a scan's OCR layer
    return Style(
        round(size * 2) / 2 or 1,
        _DOWNWARDS if vertical and not angle else angle,
        bool(_BOLD.search(name)) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE or weight > 600,
        bool(_FIXED.search(name)) and not unseen,
        "" if unseen else f"{name} {red:.1f} {green:.1f} {blue:.1f}",
        0 if unseen else 1 - opacity * alpha * (1 - 0.3 * red - 0.59 * green - 0.11 * blue),
    )


def _measured_size(text: Any, at: int, stated: float) -> float:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text, at, box)
    longest = max(box.top - box.bottom, box.right - box.left)
    return stated if longest < 3 * stated else float(longest)
