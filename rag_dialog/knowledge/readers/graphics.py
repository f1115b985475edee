"""Reads the charts, SmartArt and pictures of a Word or PowerPoint file, or says that it did not."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.common import one_line, warn
from rag_dialog.knowledge.readers.number_formats import show_number
from rag_dialog.knowledge.readers.office import A, Element, Part, R, name_of, root_of
from rag_dialog.knowledge.readers.outline import INDENT, Block, table

PICTURES = "pictures were not read"
OBJECTS = "embedded objects were not read"

_logger = logging.getLogger(__name__)

_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_D = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_EPOCHS = datetime(1899, 12, 30), datetime(1904, 1, 1)
_SYSTEM_DATE = "m/d/yyyy"  # which each computer shows in its own order
_DEEPEST_INDENT = 8


class Graphics:
    """Those of one document. A `place` says where one stands, in a report."""

    def __init__(self) -> None:
        self._losses: defaultdict[str, dict[object, None]] = defaultdict(dict)
        self._scanned: set[str] = set()
        self._ocr_missing = ""

    def read(self, data: Element, part: Part, place: object) -> list[Block]:
        """What an `a:graphicData` element holds, other than a table, a shape or a picture."""
        for child in data:
            if name_of(child) == "relIds":
                diagram = root_of(part.part(child.get(R + "dm")))
                if diagram is not None:
                    return _diagram(diagram)
                self.lose("SmartArt is missing from the file", place)
            elif name_of(child) == "chart":
                if blocks := _chart(root_of(part.part(child.get(R + "id")))):
                    return blocks
                self.lose("the data of charts was not read", place)
        return []

    def scan(self, picture: Part | None, place: object) -> list[Block]:
        """The text of a picture that stands in for a page."""
        from rag_dialog.knowledge.readers.ocr import EXTRA, OcrMissingError
        from rag_dialog.knowledge.readers.pictures import picture_blocks

        try:
            if picture is None:
                self.lose(PICTURES, place)
            elif picture.name not in self._scanned:
                blocks = picture_blocks(picture.read())
                self._scanned.add(picture.name)
                return [replace(b, level=None, pages=(), size=0, bold=False) for b in blocks]
        except OcrMissingError as error:
            self._ocr_missing = str(error)
            self.lose(f"pictures need {EXTRA} to be read", place)
        except (RagDialogError, OSError, ValueError):  # such as a drawing in EMF
            self.lose(PICTURES, place)
        return []

    def lose(self, loss: str, place: object) -> None:
        self._losses[loss][place] = None

    def report(self, document: str, has_text: bool) -> None:
        if self._ocr_missing and not has_text:
            raise RagDialogError(self._ocr_missing)
        for loss, places in self._losses.items():
            warn(_logger, document, loss, list(places))


def _diagram(root: Element) -> list[Block]:
    """SmartArt as its text pane shows it."""
    points = {point.get("modelId"): point for point in root.iter(_D + "pt")}
    children: defaultdict[str, list[str]] = defaultdict(list)
    for tie in sorted(root.iter(_D + "cxn"), key=lambda tie: int(tie.get("srcOrd", 0))):
        if tie.get("type", "parOf") == "parOf":
            children[tie.get("srcId")] += tie.get("parTransId"), tie.get("destId")
            children[tie.get("srcId")].append(tie.get("sibTransId"))

    def lines(key: str, depth: int) -> Iterator[Block]:
        if (point := points.pop(key, None)) is not None:
            if text := _text(point):
                yield Block(f"{INDENT * min(depth, _DEEPEST_INDENT)}- {text}", item=True)
            for child in children[key]:
                yield from lines(child, depth + bool(text))

    tops = [key for key, point in points.items() if point.get("type") == "doc"]
    return [line for key in (*tops, *points) for line in lines(key, 0)]


def _chart(root: Element) -> list[Block]:
    """Its title, and a table with a row for each category and a column for each series."""
    series = [] if root is None else list(root.iter(_C + "ser"))
    if not series:
        return []
    epoch = _EPOCHS[root.find(f"{_C}date1904[@val='1']") is not None]
    across, *up = [_title(axis) for axis in _axes(root)] or [""]
    rows: dict[tuple[str, int], dict[int, str]] = {}
    header = [across]
    for column, each in enumerate(series):
        header.append(" ".join(_values(each.find(_C + "tx"), epoch).values()))
        names = _values(_either(each, "cat", "xVal"), epoch)
        if not names and not column:
            header[0] = across or "#"
        seen: defaultdict[str, int] = defaultdict(int)
        for at, value in _values(_either(each, "val", "yVal"), epoch).items():
            name = names.get(at, str(at + 1))
            seen[name] += 1
            rows.setdefault((name, seen[name]), {})[column] = value
    if not rows:
        return []
    columns = range(len(series))
    body = ([name, *(row.get(at, "") for at in columns)] for (name, _), row in rows.items())
    title, units = _title(root.find(_C + "chart")), ", ".join(filter(None, up))
    caption = f"{title} ({units})" if title and units else title or units
    if not any(header[1:]):  # the first row would pass for the header
        header[1:] = [units or title or "#"] if not series[1:] else [f"#{n + 1}" for n in columns]
    return [Block(caption)] * bool(caption) + table([header, *body], header_rows=1)


def _axes(root: Element) -> list[Element]:
    """That of the categories first."""
    return sorted(root.iter(*(_C + k for k in ("catAx", "dateAx", "valAx"))), key=name_of)


def _either(parent: Element, *tags: str) -> Element:
    return next(parent.iterchildren(*(_C + tag for tag in tags)), None)


def _title(holder: Element) -> str:
    if holder is None or (title := holder.find(f"{_C}title/{_C}tx")) is None:
        return ""
    return _text(title) or " ".join(_values(title, _EPOCHS[0]).values())


def _values(source: Element, epoch: datetime) -> dict[int, str]:
    """As they were last saved, by their places. A category is led by the groups that it is in."""
    if source is None:
        return {}
    if (typed := source.findtext(_C + "v")) is not None:
        return {0: typed}
    code = source.findtext(f".//{_C}formatCode")
    found, *groups = [
        {
            int(point.get("idx", 0)): _shown(
                point.findtext(_C + "v", ""), point.get("formatCode", code), epoch
            )
            for point in level.iter(_C + "pt")
        }
        for level in source.findall(f".//{_C}lvl") or [source]
    ]
    for group in groups:
        name = ""
        for at in sorted(found):
            name = group.get(at, name)
            found[at] = f"{name} {found[at]}".strip()
    return dict(sorted(found.items()))


def _shown(value: str, code: str | None, epoch: datetime) -> str:
    try:
        number = float(value)
    except ValueError:
        return value
    if not code or not math.isfinite(number):
        return value
    return show_number(number, "yyyy-mm-dd" if code == _SYSTEM_DATE else code, epoch)


def _text(holder: Element) -> str:
    def shown(child: Element) -> str:
        struck = any(e.get("strike", "noStrike") != "noStrike" for e in child.iter(A + "rPr"))
        return " " if child.tag == A + "br" else "" if struck else child.findtext(A + "t", "")

    return one_line(" ".join("".join(map(shown, each)) for each in holder.iter(A + "p")))
