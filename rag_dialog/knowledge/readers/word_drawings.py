"""Reads what a Word document holds beside its text: charts, scans and files of other types."""

import re
from contextlib import suppress

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.graphics import OBJECTS, PICTURES, Graphics
from rag_dialog.knowledge.readers.office import A, Element, Part, R
from rag_dialog.knowledge.readers.outline import Block
from rag_dialog.knowledge.readers.word_imports import imported_blocks
from rag_dialog.knowledge.readers.word_styles import W

_VML_PICTURE = "{urn:schemas-microsoft-com:vml}imagedata"
DRAWN = (A + "graphicData", A + "blip", _VML_PICTURE, W + "object", W + "altChunk", W + "subDoc")

# In square centimetres. What is smaller than a figure is a logo or an icon.
_FIGURE, _PAGE = 50, 200
_EMU_A_CENTIMETRE = 360_000
_CENTIMETRES = {"pt": 2.54 / 72, "in": 2.54, "cm": 1, "mm": 0.1, "px": 2.54 / 96}
_LENGTH = re.compile(r"(?:^|;) ?(?:width|height): ?(\d{1,6}(?:\.\d{1,9})?)(pt|in|cm|mm|px)")
_FEW_CHARACTERS = 100  # a title and a caption
_CHUNK = "imported parts were not read"


class Drawings:
    def __init__(self, document: str, body: Element, graphics: Graphics) -> None:
        self._document, self._graphics = document, graphics
        written = sum(len(each.text or "") for each in body.iter(W + "t"))
        self._least_scan = _PAGE if written > _FEW_CHARACTERS else _FIGURE if written else 0
        self._read: set[Part] = set()

    def blocks(self, element: Element, part: Part, place: str) -> list[Block]:
        if element.tag == A + "graphicData":
            return self._graphics.read(element, part, place)
        if element.tag == W + "object":
            self._graphics.lose(OBJECTS, place)
        elif element.tag in (W + "altChunk", W + "subDoc"):
            return self._imported(part.part(element.get(R + "id")), place)
        elif (area := _area(element)) >= self._least_scan:
            picture = part.part(element.get(R + "embed") or element.get(R + "id"))
            return self._graphics.scan(picture, place)
        elif area >= _FIGURE:
            self._graphics.lose(PICTURES, place)
        return []

    def _imported(self, chunk: Part | None, place: str) -> list[Block]:
        if chunk and chunk not in self._read:
            self._read.add(chunk)
            with suppress(RagDialogError):
                return imported_blocks(chunk, self._document)
        self._graphics.lose(_CHUNK, place)
        return []


def _area(picture: Element) -> float:
    if picture.tag == _VML_PICTURE:
        lengths = _LENGTH.findall(picture.getparent().get("style", ""))
        sides = [float(length) * _CENTIMETRES[unit] for length, unit in lengths]
        return sides[0] * sides[1] if len(sides) == 2 else 0
    frame = next(picture.iterancestors("{*}inline", "{*}anchor"), None)
    if frame is None or (extent := frame.find("{*}extent")) is None:
        return 0
    return float(extent.get("cx", 0)) * float(extent.get("cy", 0)) / _EMU_A_CENTIMETRE**2
