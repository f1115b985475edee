"""Takes what stands on a page out of a PDF."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from pypdfium2 import raw

from rag_dialog.knowledge.readers.layout.page import Line, Page, Rule
from rag_dialog.knowledge.readers.layout.ruled import merged
from rag_dialog.knowledge.readers.pdf_canvas import Canvas
from rag_dialog.knowledge.readers.pdf_characters import characters_of, is_garbled
from rag_dialog.knowledge.readers.pdf_hidden import mask_hidden
from rag_dialog.knowledge.readers.pdf_lines import find_lines, without_watermarks
from rag_dialog.knowledge.readers.pdf_marks import (
    Box,
    find_covers,
    find_links,
    find_pictures,
    find_rules,
    find_typed,
)
from rag_dialog.knowledge.readers.pdf_words import Word, find_words, turn

_LEAST_PICTURE = 0.12  # of the page. A smaller one is a logo or an icon
_LEAST_SHAPES = 100  # of a page whose letters are drawn as curves
_FEW_CHARACTERS = 100


@dataclass(frozen=True)
class Extracted:
    page: Page
    angle: int
    """Of its text, in degrees anticlockwise."""
    unread: list[Box]
    """The left, top, right and bottom of each part that may picture text."""
    covers: list[Box]
    """Likewise of each part that OCR must not read."""
    scanned: bool
    """Whether most of the page is unread."""
    written: str
    shown: str
    """Its text with and without what is hidden, and with no spaces, if the two differ."""


class _Frame:
    """Measures from the page's top left corner, as it is held to be read."""

    def __init__(self, page: Box, angle: int) -> None:
        self._angle, self.x, self.y = angle, 0.0, 0.0
        self.x, self.y, right, bottom = self.place(page)
        self.width, self.height = right - self.x, bottom - self.y

    def place(self, box: Box) -> Box:
        (x0, y0), (x1, y1) = turn(*box[:2], self._angle), turn(*box[2:], self._angle)
        left, right, top, bottom = *sorted((x0, x1)), *sorted((y0, y1))
        return left - self.x, top - self.y, right - self.x, bottom - self.y


def extract(pdf: Any, number: int) -> Extracted:
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
        rotation, written = page.get_rotation(), characters_of(text.raw)
        links, typed = list(find_links(pdf, page)), list(find_typed(pdf, page))
        canvas = Canvas(page)
        shown = mask_hidden(page, canvas, text.raw, written)
        garbled = is_garbled(text.raw, shown)
        words = [] if garbled else without_watermarks(find_words(text.raw, shown, canvas))
        directions = Counter[int]()
        for word in words:
            directions[word.style.angle] += len(word.text)
        angle = max(directions, key=directions.__getitem__, default=rotation)
        frame = _Frame(canvas.box, angle)
        rules = [frame.place(box) for box in find_rules(canvas)]
        pictures = [frame.place(box) for box in find_pictures(canvas)]
        covers = [frame.place(box) for box in find_covers(page)]
        shapes = sum(each.kind != raw.FPDF_PAGEOBJ_TEXT for each in canvas.objects)
        drawn = shapes - len(rules) > _LEAST_SHAPES or (shapes and not words)
    across = merged(Rule(y0, x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0)
    down = merged(Rule(x0, y0, y1) for x0, y0, x1, y1 in rules if x1 - x0 < y1 - y0)
    level = [_moved(word, frame) for word in words if word.style.angle == angle]
    lines = find_lines(
        list(_with_underscores(level, rules)),
        number,
        down,
        [(frame.place(box), to) for box, to in links],
    )
    lines = [_with_underline(line, across) for line in lines]
    lines += [_typed_line(frame.place(box), value, lines, number) for box, value in typed]
    turned = [
        e for other in directions.keys() - {angle} for e in _turned(words, other, frame, number)
    ]
    found = Page(number, frame.width, frame.height, lines, across, down, turned)

    whole: Box = 0, 0, frame.width, frame.height
    sparse = directions.total() < _FEW_CHARACTERS
    unread = [box for box in pictures if _area(box) > _LEAST_PICTURE * _area(whole)]
    unread = [
        box for box in unread if _characters_in(box, lines) < _FEW_CHARACTERS / 4 + 75 * sparse
    ]
    scanned = garbled or (sparse and (bool(drawn) or sum(map(_area, pictures)) > _area(whole) / 2))
    texts = ["".join(each.split()) if written != shown else "" for each in (written, shown)]
    return Extracted(found, angle, [whole] if scanned else unread, covers, scanned, *texts)


def _moved(word: Word, frame: _Frame) -> Word:
    left, right = word.left - frame.x, word.right - frame.x
    return replace(word, left=left, right=right, baseline=word.baseline - frame.y)


def _with_underscores(words: Sequence[Word], rules: Sequence[Box]) -> Iterator[Word]:
    """TeX draws them as rules."""
    short: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for x0, y0, x1, y1 in rules:
        short[round(y0)] += [(x0, x1)] * (y0 == y1 and 2 < x1 - x0 < 7)
    for word in words:
        yield word
        for start, end in (each for n in (0, 1) for each in short.get(int(word.baseline) + n, ())):
            if -0.5 < start - word.right < 0.12 * word.style.size:
                yield replace(word, text="_", left=word.right, right=end, spaced=False, typed=False)


def _with_underline(line: Line, across: Sequence[Rule]) -> Line:
    """Under a whole line it is as good as another font, and may be all that marks a heading."""
    start, stop = (bisect_left(across, (line.baseline + drop * line.size,)) for drop in (0, 0.25))
    whole = any(abs(r.start - line.left) + abs(r.end - line.right) < 3 for r in across[start:stop])
    return replace(line, font=f"{line.font} underlined") if whole and line.font else line


def _turned(words: Sequence[Word], angle: int, frame: _Frame, number: int) -> list[Line]:
    placed = []
    for line in find_lines([word for word in words if word.style.angle == angle], number):
        x, y = turn((line.left + line.right) / 2, line.baseline - line.size / 3, angle)  # and back
        x, y, _, _ = frame.place((x, y, x, y))
        placed.append(replace(line, left=x - 1, right=x + 1, baseline=y + line.size / 3))
    return placed


def _typed_line(box: Box, text: str, lines: Sequence[Line], number: int) -> Line:
    """It is set as its label is."""
    left, top, right, bottom = box
    beside = [line for line in lines if top < line.baseline < bottom + 2]
    label = min(beside, key=lambda line: abs(line.right - left), default=None)
    size, baseline = (label.size, label.baseline) if label else (10, min(top + 12, bottom))
    order = label.order if label else max((e.order for e in lines if e.baseline < top), default=0)
    return Line(text, number, left, min(right, left + len(text) * size / 2), baseline, size, order)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _characters_in(box: Box, lines: Sequence[Line]) -> int:
    left, top, right, bottom = box
    return sum(len(e.text) for e in lines if left < e.left < right and top < e.baseline < bottom)
