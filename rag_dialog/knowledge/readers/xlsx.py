"""Reads the sheets of an .xlsx or .xlsm workbook, in the transitional or the strict form.

openpyxl opens no strict workbook, and stops at any style or filter that breaks the schema.
"""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.cells import (
    DRAWINGS,
    ERRORS,
    LARGE_PICTURE,
    NO_CELLS,
    Style,
    failure,
    text_cell,
    value_cell,
)
from rag_dialog.knowledge.readers.formulas import Place, compute
from rag_dialog.knowledge.readers.grid import MOST_COLUMNS, MOST_ROWS, Budget, Cell, Sheet, Span
from rag_dialog.knowledge.readers.xlsx_styles import read_string, read_styles

_TRUE = ("1", "true")
_HYPERLINK = re.compile(r'(?i)HYPERLINK\(\s*"([^"]+)"\s*[,;)]')
_CENTIMETRE = 360_000  # EMUs

_Relations = dict[str, tuple[str, str]]


def read_xlsx(package: BytesIO) -> list[Sheet]:
    return _Workbook(package).sheets()


class _Workbook:
    def __init__(self, package: BytesIO) -> None:
        self._package, self._zip = package, ZipFile(package)
        self._names = {name.lower(): name for name in self._zip.namelist()}
        main = next(_targets(self._relations(""), "officeDocument"), "xl/workbook.xml")
        if main.endswith(".bin"):
            raise RagDialogError("it is a binary workbook; save it as .xlsx")
        self._root, self._parts = self._tree(main), self._relations(main)
        if not self._root.tag.endswith("workbook"):
            raise RagDialogError("it is not a workbook; give it the suffix of its type")
        mac = any(each.get("date1904") in _TRUE for each in self._root.iterfind("{*}workbookPr"))
        self._epoch: datetime = MAC_EPOCH if mac else WINDOWS_EPOCH
        self._styles = {
            str(at): style
            for part in self._present(self._parts, "styles")
            for at, style in enumerate(read_styles(self._tree(part)))
        }
        self._strings = [
            read_string(each)
            for part in self._present(self._parts, "sharedStrings")
            for each in self._stream(part, "{*}si")
        ]
        self._unsaved: dict[Place, tuple[Style, str]] = {}
        self._zeros: dict[Place, tuple[Style, str]] = {}
        self._calculated = False

    def sheets(self) -> list[Sheet]:
        budget, sheets = Budget(), {}
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            hidden = entry.get("state", "visible") != "visible"
            sheet = sheets[entry.get("name")] = Sheet(entry.get("name"), budget, hidden)
            kind, part = self._parts.get(_relation(entry), ("", ""))
            if hidden:
                continue
            if kind == "worksheet" and part.lower() in self._names:
                self._read(sheet, part)
            else:
                sheet.losses[NO_CELLS].append(sheet.name)
        # Some libraries save 0 for every formula, and leave the sums to the spreadsheet.
        wanted = self._unsaved | ({} if self._calculated else self._zeros)
        values = compute(self._package.getvalue(), list(wanted)) if wanted else {}
        for (name, row, column), (style, address) in wanted.items():
            sheet, value = sheets[name], values.get((name, row, column))
            sheet.rows.get(row, {}).pop(column, None)
            if value is None or failure(value):
                sheet.lose(failure(value), row, column)
            else:
                sheet.put(row, column, self._shown(value, style)._replace(address=address))
        return list(sheets.values())

    def _read(self, sheet: Sheet, part: str) -> None:
        relations, row, filtered = self._relations(part), -1, False
        tags = ("row", "col", "mergeCell", "hyperlink", "autoFilter", "pane")
        for element in self._stream(part, *(f"{{*}}{tag}" for tag in tags)):
            tag = element.tag.rpartition("}")[2]
            if tag == "row":
                row = int(float(element.get("r", row + 2))) - 1
                # A folded group hides rows too, but only as a way of looking at the sheet.
                if _is_hidden(element, "ht") and element.get("outlineLevel", "0") == "0":
                    sheet.hidden_rows.add(row)
                self._read_row(sheet, row, element)
            elif tag == "col" and _is_hidden(element, "width"):
                last = min(int(element.get("max", element.get("min"))), MOST_COLUMNS)
                sheet.hidden_columns.update(range(int(element.get("min")) - 1, last))
            elif tag == "pane" and element.get("state", "").startswith("frozen"):
                sheet.frozen = sheet.frozen or int(float(element.get("ySplit", 0)))
            elif tag == "mergeCell":
                sheet.merges.append(_span(element))
            elif tag == "hyperlink" and _relation(element) in relations:
                span, place = _span(element), element.get("location")
                address = relations[_relation(element)][1] + (f"#{place}" if place else "")
                if cell := sheet.rows.get(span.top, {}).get(span.left):
                    sheet.rows[span.top][span.left] = cell._replace(address=address)
            elif tag == "autoFilter" and element.get("ref"):
                filtered |= element.find("{*}filterColumn") is not None
                sheet.header_rows.add(_span(element).top)
        for table in map(self._tree, self._present(relations, "table")):
            filtered = True
            if table.get("headerRowCount") != "0":
                sheet.header_rows.add(_span(table).top)
        if filtered:
            sheet.hidden_rows.clear()
        for drawing in map(self._tree, self._present(relations, "drawing")):
            _read_drawing(sheet, drawing)
        for comments in map(self._tree, self._present(relations, "comments")):
            for span in map(_span, comments.iter("{*}comment")):
                sheet.lose("comments", span.top, span.left)

    def _read_row(self, sheet: Sheet, row: int, element: Any) -> None:
        column = -1
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else column + 1
            kind, formula, saved = cell.get("t"), None, None
            style = self._styles.get(cell.get("s", "0")) or Style()
            for child in cell:
                if child.tag.endswith("}v"):
                    saved = child.text or ""
                elif child.tag.endswith("}f"):
                    formula = child.text or ""
                elif child.tag.endswith("}is"):
                    sheet.put(row, column, text_cell(read_string(child), style))
                    kind = "inline"
            address = found[1] if formula and (found := _HYPERLINK.match(formula)) else ""
            if kind == "inline":
                continue
            if formula is not None:
                if saved is None or (not saved and kind != "str"):
                    self._unsaved[sheet.name, row, column] = style, address
                elif saved == "0":
                    self._zeros[sheet.name, row, column] = style, address
                else:
                    self._calculated = True
            if kind == "e" and saved:
                sheet.lose(ERRORS, row, column)
            elif saved:
                shown = self._saved(saved, kind, style)
                sheet.put(row, column, shown._replace(address=address) if address else shown)

    def _saved(self, saved: str, kind: str | None, style: Style) -> Cell:
        if kind == "s":
            return text_cell(self._strings[int(saved)], style)
        if kind == "d":
            dated = style._replace(code="yyyy-mm-dd") if style.code == "General" else style
            return self._shown(to_excel(from_ISO8601(saved), self._epoch), dated)
        if kind == "b":
            return self._shown(saved in _TRUE, style)
        numeric = kind in (None, "n") and re.fullmatch(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", saved)
        return self._shown(float(saved) if numeric else saved, style)

    def _shown(self, value: str | float, style: Style) -> Cell:
        return value_cell(value, style, self._epoch)

    def _present(self, relations: _Relations, kind: str) -> list[str]:
        return [part for part in _targets(relations, kind) if part.lower() in self._names]

    def _relations(self, part: str) -> _Relations:
        """The kind and the target of each, by its id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        relations = {}
        for each in self._tree(listing).iterfind("*") if listing.lower() in self._names else ():
            kind, target = each.get("Type", "").rpartition("/")[2], each.get("Target", "")
            if kind != "hyperlink":
                path = posixpath.join("/", folder, unquote(target).replace("\\", "/"))
                target = posixpath.normpath(path).lstrip("/")
            relations[each.get("Id")] = kind, target
        return relations

    def _tree(self, part: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
        return etree.fromstring(self._zip.read(self._names[part.lower()]), parser)

    def _stream(self, part: str, *tags: str) -> Iterator[Any]:
        with self._zip.open(self._names[part.lower()]) as source:
            for _, element in etree.iterparse(
                source, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
            ):
                yield element
                element.clear()


def _read_drawing(sheet: Sheet, drawing: Any) -> None:
    for shape in drawing.iter("{*}sp"):
        lines = ("".join(run.text or "" for run in p.iter("{*}t")) for p in shape.iter("{*}p"))
        shown = shape.find("{*}nvSpPr/{*}cNvPr[@hidden='1']") is None
        if shown and not shape.getparent().tag.endswith("Fallback"):
            sheet.text_boxes += filter(None, ["\n".join(lines).strip()])
    paths = ".//{*}pic/{*}spPr/{*}xfrm/{*}ext", "*/{*}pic/../{*}ext"
    sizes = (each for path in paths for each in drawing.iterfind(path))
    areas = (int(each.get("cx")) * int(each.get("cy")) / _CENTIMETRE**2 for each in sizes)
    large = any(area > LARGE_PICTURE for area in areas)
    has = {tag: drawing.find(f".//{{*}}{tag}") is not None for tag in ("graphicFrame", "pic")}
    if large or has["graphicFrame"] or (has["pic"] and not sheet.rows):
        sheet.losses[DRAWINGS].append(sheet.name)


def _targets(relations: _Relations, kind: str) -> Iterator[str]:
    return (target for each, target in relations.values() if each == kind)


def _relation(element: Any) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def _span(element: Any) -> Span:
    left, top, right, bottom = range_boundaries(element.get("ref"))
    return Span(
        (top or 1) - 1, (left or 1) - 1, (bottom or MOST_ROWS) - 1, (right or MOST_COLUMNS) - 1
    )


def _is_hidden(element: Any, size: str) -> bool:
    return element.get("hidden") in _TRUE or float(element.get(size) or 1) == 0
