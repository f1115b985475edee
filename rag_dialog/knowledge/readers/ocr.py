"""Reads the lines and rules in a picture of a page, with RapidOCR."""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.layout.page import CJK, Line, Page, Rule, baselines
from rag_dialog.knowledge.readers.layout.ruled import merged

EXTRA = "OCR (pip install 'rag-dialog[ocr]')"
PIXELS_A_POINT = 2.4
LONGEST_SIDE = 2400  # pixels

Pixels = NDArray[np.uint8]
"""Rows of blue, green and red."""

_ENGINE = threading.Lock()  # a call changes its settings
_LEAST_SKEW = 0.2  # degrees
_SURE = 0.8


class OcrMissingError(RagDialogError):
    def __init__(self, what: str = "a picture") -> None:
        super().__init__(f"it is {what}, and reading it needs {EXTRA}")


def is_available() -> bool:
    return find_spec("rapidocr") is not None


def read_page(pixels: Pixels, number: int, scale: float, upright: bool = False) -> Page:
    """`scale` is in pixels a point. Unless it is known to be `upright`, it is turned so."""
    with _ENGINE:
        pixels = pixels if upright or not pixels.size else _righted(pixels)
        seen = (
            _engine()(pixels, use_cls=False, use_rec=True, return_word_box=True)
            if pixels.size
            else None
        )
    page = Page(number, pixels.shape[1] / scale, pixels.shape[0] / scale)
    if seen is None or not seen.txts:
        return page
    height = median(float(np.ptp(box[:, 1])) for box in seen.boxes)
    page.across, page.down = (merged(_rules(pixels, height, scale, axis)) for axis in (1, 0))
    lines = [
        line
        for box, text, score, words in zip(
            seen.boxes, seen.txts, seen.scores, seen.word_results, strict=False
        )
        if score > _SURE or len(text) > 3
        for line in _lines(box / scale, text, [(w, np.array(b) / scale) for w, _, b in words], page)
    ]
    if not lines:
        return page
    ordered = (line for row in baselines(_evened(lines, pixels, scale)) for line in row)
    page.lines = [replace(line, order=order) for order, line in enumerate(ordered)]
    return page


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "error", "Global.max_side_len": 4 * LONGEST_SIDE}
    return RapidOCR(params=settings | {"Det.limit_side_len": 320})


def _righted(pixels: Pixels) -> Pixels:
    """Scanners and phones give pages on their side, upside down and askew."""
    import cv2

    shrink = min(1, 1200 / min(pixels.shape[:2]) / 1.5)
    small = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    boxes = _engine()(small, use_cls=False, use_rec=False).boxes
    if boxes is None:
        return pixels
    sides = [max((box[1] - box[0], box[3] - box[0]), key=np.linalg.norm) for box in boxes]
    longest = sorted(range(len(sides)), key=lambda at: -np.linalg.norm(sides[at]))[:12]
    slopes = [math.degrees(math.atan2(sides[at][1], sides[at][0])) for at in longest]
    quarters = int(sum(45 < abs(slope) < 135 for slope in slopes) > len(slopes) / 2)
    skew = median((slope + 45) % 90 - 45 for slope in slopes)
    crops = []
    for at in longest[:4]:
        (left, top), (right, bottom) = (
            boxes[at].min(axis=0) / shrink,
            boxes[at].max(axis=0) / shrink,
        )
        crop = _turned(
            pixels[int(top) : int(bottom) + 1, int(left) : int(right) + 1], quarters, skew
        )
        thick = int(min(np.linalg.norm(boxes[at][[1, 3]] - boxes[at][0], axis=1)) / shrink) + 1
        start = max((len(crop) - thick) // 2, 0)
        crops.append(np.ascontiguousarray(crop[start : start + thick, : 20 * thick]))
    sure = [sum(_engine().recognize_txt([np.rot90(c, k) for c in crops]).scores) for k in (0, 2)]
    return _turned(pixels, quarters + 2 * (sure[1] > sure[0] + 0.1), skew)


def _turned(pixels: Pixels, quarters: int, skew: float) -> Pixels:
    import cv2

    pixels = np.ascontiguousarray(np.rot90(pixels, quarters))
    if abs(skew) < _LEAST_SKEW:
        return pixels
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), skew, 1)
    return np.asarray(
        cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    )


def _rules(pixels: Pixels, height: float, scale: float, axis: int) -> Iterator[Rule]:
    """Strokes along the axis that are longer than any letter's. `height` is that of a line."""
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    # A rule is darker than both of its sides, which the edge of a shaded cell is not.
    across = np.ones((int(height / 6) * 2 + 3, 1), np.uint8)
    darker = cv2.morphologyEx(grey if axis else grey.T.copy(), cv2.MORPH_BLACKHAT, across)
    ink = cv2.dilate((darker > 20).astype(np.uint8), np.ones((2, 1), np.uint8))
    long = cv2.morphologyEx(
        ink, cv2.MORPH_OPEN, np.ones((1, int(height * (1.3 + 2 * axis))), np.uint8)
    )
    for start, at, length, thickness, area in cv2.connectedComponentsWithStats(long)[2][
        1:
    ].tolist():
        if area / length < height / 3:
            yield Rule((at + thickness / 2) / scale, start / scale, (start + length) / scale)


def _lines(box: Any, text: str, words: list[tuple[str, Any]], page: Page) -> Iterator[Line]:
    """One for each cell, since the detector may run over a rule."""
    (left, top), (right, bottom) = box.min(axis=0).tolist(), box.max(axis=0).tolist()
    height = float(np.linalg.norm(box[3] - box[0]))
    size, middle = height / (1.25 if CJK.search(text) else 1.3), (top + bottom) / 2
    walls = [
        r.at
        for r in page.down
        if left + size < r.at < right - size and r.start < top + 1 < bottom - 1 < r.end
    ]
    start, taken = left + 0.15 * size, 0
    for end in (*sorted(walls), right - 0.15 * size):
        stop = taken
        for word, place in words if end in walls else ():
            if start <= place[:, 0].mean() < end:
                stop = text.find(word, stop) + len(word)
        if own := text[taken : stop if end in walls else None].strip():
            yield Line(own, page.number, start, max(end - 1, start + 1), middle + 0.3 * size, size)
        start, taken = end + 1, stop


def _evened(lines: list[Line], pixels: Pixels, scale: float) -> Iterator[Line]:
    """A box's height depends on its letters, so large type must also be wide for their number."""
    measures = np.array([(e.size, _width(e), _stroke(e, pixels, scale)) for e in lines]).reshape(
        -1, 3
    )
    usual = np.median(measures.repeat([len(line.text) for line in lines], axis=0), axis=0)
    for line, (height, width, stroke) in zip(lines, measures / usual, strict=True):
        growth = 1.3 ** max(round(math.log(min(height, width), 1.3) - 0.15), 0)
        size = round(usual[0] * growth * 2) / 2 or 1
        yield replace(line, size=size, bold=bool(stroke > 1.25 * growth))


def _width(line: Line) -> float:
    """Of a letter that is as wide as it is high."""
    shares = (
        1 if CJK.match(e) else 0.28 if e in " .,:;'!ijlftrI" else 0.7 if e.isupper() else 0.56
        for e in line.text
    )
    return (line.right - line.left) / sum(shares)


def _stroke(line: Line, pixels: Pixels, scale: float) -> float:
    """The thickness of its strokes: their area, over the length of their edges."""
    box = np.array([line.top, line.bottom, line.left, line.right]) * scale
    top, bottom, left, right = box.clip(0).astype(int)
    grey = pixels[top : bottom + 2, left : right + 2, 1].astype(np.float32)
    ink = abs(grey - np.median(grey)) if grey.size else np.zeros((2, 2))
    edges = abs(np.diff(ink, axis=0)).sum() + abs(np.diff(ink, axis=1)).sum()
    return float((ink.sum() + 1) / (edges + 1))
