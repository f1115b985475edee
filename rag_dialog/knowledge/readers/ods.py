"""Reads the sheets of an OpenDocument spreadsheet, which stores each cell's text as it shows."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.cells import (
    DRAWINGS,
    ERRORS,
    LARGE_PICTURE,
    UNCOMPUTED,
    Font,
    Style,
    text_cell,
)
from rag_dialog.knowledge.readers.grid import MOST_COLUMNS, MOST_ROWS, Budget, Cell, Sheet, Span

_TABLE, _OFFICE, _TEXT, _STYLE, _SVG = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "text", "style", "svg-compatible")
)
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72, "pc": 2.54 / 6, "px": 2.54 / 96}
_VALUES = ("string-value", "value", "date-value", "time-value", "boolean-value")
_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)|Err:\d{3}")
_HYPERLINK = re.compile(r'(?i)\w*:?=HYPERLINK\("([^"]+)"[;)]')


def read_ods(package: BytesIO) -> list[Sheet]:
    archive, book = ZipFile(package), _Workbook()
    if b"encryption-data" in b"".join(archive.read(n) for n in archive.namelist() if "META" in n):
        raise RagDialogError("it has a password; save it with none")
    for part in ("styles.xml", "content.xml"):
        if part in archive.namelist():
            with archive.open(part) as source:
                book.read(source)
    return book.sheets


class _Workbook:
    def __init__(self) -> None:
        self.sheets: list[Sheet] = []
        self._budget = Budget()
        self._properties: dict[str | None, dict[str, str]] = {None: {}}
        self._styles: dict[str | None, Style] = {}
        self._column_styles: list[str | None] = []
        self._row = 0
        self._pictured = False

    def read(self, source: Any) -> None:
        names = ("table", "table-column", "table-row", "database-range")
        tags = [f"{_STYLE}style", *(_TABLE + name for name in names)]
        depth = 0
        for event, element in etree.iterparse(
            source, ("start", "end"), tag=tags, resolve_entities=False, remove_comments=True
        ):
            name = element.tag.rpartition("}")[2]
            if name == "table":
                depth += 1 if event == "start" else -1
                if event == "start" and depth == 1:
                    self._start(element)
                elif not depth:
                    self._drawings(element.find(f"{_TABLE}shapes"))
                    if self._pictured and not self.sheets[-1].rows:
                        self.sheets[-1].losses[DRAWINGS].append(self.sheets[-1].name)
            elif event == "start" or depth > 1:
                continue
            elif name == "style":
                self._define(element)
            elif name == "database-range":
                self._declare(element)
            elif depth and name == "table-column":
                self._add_columns(element)
            elif depth:
                self._add_rows(element)
                element.clear()

    def _define(self, element: Any) -> None:
        own = {key.rpartition("}")[2]: value for each in element for key, value in each.items()}
        inherited = self._properties.get(element.get(f"{_STYLE}parent-style-name"), {})
        self._properties[element.get(f"{_STYLE}name")] = inherited | own

    def _start(self, element: Any) -> None:
        look = self._properties.get(element.get(f"{_TABLE}style-name"), {})
        name = element.get(f"{_TABLE}name", "")
        self.sheets.append(Sheet(name, self._budget, look.get("display") == "false"))
        self._column_styles, self._row, self._pictured = [], 0, False

    def _declare(self, element: Any) -> None:
        target = element.get(f"{_TABLE}target-range-address", "")
        found = re.match(r"\$?'?([^:]*?)'?\.\$?[A-Z]+\$?(\d+)", target)
        if found and element.get(f"{_TABLE}display-filter-buttons") == "true":
            for sheet in (each for each in self.sheets if each.name == found[1]):
                sheet.header_rows.add(int(found[2]) - 1)

    def _add_columns(self, element: Any) -> None:
        start = len(self._column_styles)
        count = min(_count(element, "columns-repeated"), MOST_COLUMNS - start)
        self._column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * count
        if element.get(f"{_TABLE}visibility") == "collapse":
            self.sheets[-1].hidden_columns.update(range(start, start + count))

    def _add_rows(self, element: Any) -> None:
        sheet, first, column = self.sheets[-1], self._row, 0
        self._row += _count(element, "rows-repeated")
        if sheet.hidden:
            return
        grouped = element.getparent().tag == f"{_TABLE}table-row-group"
        hidden = element.get(f"{_TABLE}visibility") == "collapse" and not grouped
        if hidden:
            rows = range(first, min(self._row, MOST_ROWS))
            self._budget.spend(len(rows) // 10)
            sheet.hidden_rows.update(rows)
        for each in element:
            start, column = column, column + _count(each, "columns-repeated")
            if each.tag != f"{_TABLE}table-cell" or not (len(each) or len(each.attrib) > 1):
                continue
            cell = self._cell(each, first, start)
            down, across = _count(each, "rows-spanned"), _count(each, "columns-spanned")
            if down * across > 1:
                sheet.merges.append(Span(first, start, first + down - 1, start + across - 1))
            if cell.text:
                self._budget.spend(repeats := (self._row - first) * (column - start))
                self._budget.spend(-repeats)  # a vast repeat is refused before it is made
                for row in range(first, self._row):
                    for at in range(start, column):
                        sheet.put(row, at, cell)

    def _cell(self, element: Any, row: int, column: int) -> Cell:
        sheet, name = self.sheets[-1], element.get(f"{_TABLE}style-name")
        if not name and column < len(self._column_styles):
            name = self._column_styles[column]
        if name not in self._styles:
            fill = self._properties.get(name, {}).get("background-color", "")
            plain = fill in ("transparent", "#ffffff")
            self._styles[name] = Style(font=self._font(name, Font()), fill="" if plain else fill)
        style, formula = self._styles[name], element.get(f"{_TABLE}formula", "")
        runs: list[tuple[str, Font | None]] = []
        address = found[1] if formula and (found := _HYPERLINK.match(formula)) else ""
        for child in element:
            if child.tag in (f"{_TEXT}p", f"{_TEXT}h"):
                runs += [*self._runs(child, style.font), ("\n", Font())]
                for anchor in child.iter(f"{_TEXT}a") if len(child) else ():
                    address = address or anchor.get(_ADDRESS, "")
            elif child.tag == f"{_OFFICE}annotation":
                sheet.lose("comments", row, column)
            else:
                self._drawings(child)
        if not runs:  # libraries may write the value alone
            saved = next(filter(None, (element.get(_OFFICE + key) for key in _VALUES)), "")
            if formula and not saved and not element.get(f"{_OFFICE}value-type"):
                sheet.lose(UNCOMPUTED, row, column)
            runs = [(saved, None)]
        cell = text_cell(runs, style)
        if formula and _ERROR.fullmatch(cell.text):
            sheet.lose(ERRORS, row, column)
            return Cell("")
        number = element.get(f"{_OFFICE}value-type", "string") not in ("string", "boolean")
        text = " ".join(cell.text.split()) if number else cell.text
        return Cell(text, number, cell.bold, cell.fill, address)

    def _runs(self, element: Any, font: Font) -> Iterator[tuple[str, Font]]:
        yield element.text or "", font
        for child in element.iterfind("*") if len(element) else ():
            blank = {"s": " ", "tab": " ", "line-break": "\n"}.get(child.tag.rpartition("}")[2])
            if blank:
                yield blank, font
            else:
                yield from self._runs(child, self._font(child.get(f"{_TEXT}style-name"), font))
            yield child.tail or "", font

    def _font(self, name: str | None, outer: Font) -> Font:
        look = self._properties.get(name, {})
        weight, line = look.get("font-weight"), look.get("text-line-through-style")
        height = outer.height
        if position := look.get("text-position"):
            lowered = position.startswith(("sub", "-"))
            height = None if position[0] == "0" else "subscript" if lowered else "superscript"
        return Font(
            look.get("font-name", outer.name),
            weight in ("bold", "600", "700", "800", "900") if weight else outer.bold,
            line != "none" if line else outer.struck,
            height,
        )

    def _drawings(self, element: Any) -> None:
        sheet = self.sheets[-1]
        if element is None or sheet.hidden:
            return
        lines = ("".join(each.itertext()) for each in element.iter(f"{_TEXT}p"))
        sheet.text_boxes += filter(None, ["\n".join(lines).strip()])
        frames = [each.getparent() for each in element.iter("{*}image")]
        large = any(_side(f, "width") * _side(f, "height") > LARGE_PICTURE for f in frames)
        if large or element.find(".//{*}object") is not None:
            sheet.losses[DRAWINGS].append(sheet.name)
        self._pictured |= bool(frames)


def _side(frame: Any, name: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*)([a-z]+)", frame.get(_SVG + name, ""))
    return float(found[1]) * _CENTIMETRES.get(found[2], 0) if found else 0


def _count(element: Any, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)
