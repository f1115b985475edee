"""Reads the sheets of an .xls workbook, as Excel wrote them until 2003."""

from io import BytesIO, StringIO
from itertools import pairwise
from typing import Any

import openpyxl
import xlrd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.cells import (
    DRAWINGS,
    ERRORS,
    LARGE_PICTURE,
    NO_CELLS,
    Font,
    Runs,
    Style,
    failure,
    format_code,
    number_cell,
    text_cell,
    value_cell,
)
from rag_dialog.knowledge.readers.formulas import Place, compute
from rag_dialog.knowledge.readers.grid import Budget, Sheet, Span
from rag_dialog.knowledge.readers.xls_records import Extras, formula_text, read_extras

_HEIGHTS = {1: "superscript", 2: "subscript"}
_WHITE = (None, (255, 255, 255))
_FIRST_OWN_FORMAT = 164
_WIDTH_UNIT, _TWIP, _USUAL_ROW = 0.185 / 256, 2.54 / 1440, 0.45  # centimetres


def read_xls(content: bytes, encoding: str | None) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,  # or its bytes are let go
            logfile=StringIO(),
            encoding_override=encoding,
            ignore_workbook_corruption=True,  # many exporters chain their sectors wrongly
        )
    except xlrd.XLRDError as error:
        raise RagDialogError(
            "it has a password, is damaged or is not a workbook; save it as .xlsx with no password"
        ) from error
    fonts = [
        Font(each.name, each.weight >= 600, bool(each.struck_out), _HEIGHTS.get(each.escapement))
        for each in book.font_list
    ]
    styles = dict(enumerate(_style(book, each, fonts) for each in book.xf_list))
    budget = Budget()
    sheets = [Sheet(each.name, budget, bool(each.visibility)) for each in book.sheets()]
    extras, charts = read_extras(book)
    for at, sheet in enumerate(sheets):
        if not sheet.hidden:
            _lay_out(sheet, book, at)
            _fill(sheet, book.sheet_by_index(at), styles, fonts)
            _draw(sheet, book.sheet_by_index(at), extras[at])
    # Libraries save an empty text for every formula, and leave the sums to the spreadsheet.
    if any(each.blank_formulas for each in extras) and not any(e.calculated for e in extras):
        _calculate(sheets, book, extras, styles)
    for name in charts:
        sheets.append(Sheet(name))
        sheets[-1].losses[NO_CELLS].append(name)
    return sheets


def _style(book: Any, xf: Any, fonts: list[Font]) -> Style:
    stated = book.format_map.get(xf.format_key)
    # xlrd supplies codes of its own for the built-in formats, and old files number theirs freely.
    code = stated.format_str if stated else None
    built_in = book.biff_version >= 50 and xf.format_key < _FIRST_OWN_FORMAT
    if built_in and code == xlrd.formatting.std_format_strings.get(xf.format_key):
        code = None
    colour = book.colour_map.get(xf.background.pattern_colour_index)
    return Style(
        format_code(xf.format_key if built_in else _FIRST_OWN_FORMAT, code),
        fonts[xf.font_index] if xf.font_index < len(fonts) else Font(),
        str(colour) if xf.background.fill_pattern == 1 and colour not in _WHITE else "",
    )


def _lay_out(sheet: Sheet, book: Any, index: int) -> None:
    source = book.sheet_by_index(index)
    sheet.merges = [
        Span(top, left, end - 1, stop - 1) for top, end, left, stop in source.merged_cells
    ]
    sheet.hidden_columns = {at for at, each in source.colinfo_map.items() if each.hidden}
    sheet.frozen = source.horz_split_pos if source.panes_are_frozen else 0
    filters = [each for each in book.name_map.get("_filterdatabase", ()) if each.scope == index]
    if not filters:
        rows = source.rowinfo_map.items()
        sheet.hidden_rows = {at for at, each in rows if each.hidden and not each.outline_level}
    for row, column in source.cell_note_map:
        sheet.lose("comments", row, column)


def _fill(sheet: Sheet, source: Any, styles: dict[int, Style], fonts: list[Font]) -> None:
    epoch = MAC_EPOCH if source.book.datemode else WINDOWS_EPOCH
    for row in range(source.nrows):
        cells = zip(source.row_types(row), source.row_values(row), strict=True)
        for column, (kind, value) in enumerate(cells):
            if value == "":
                continue
            if kind == xlrd.XL_CELL_ERROR or (isinstance(value, float) and failure(value)):
                sheet.lose(ERRORS, row, column)
                continue
            style = styles.get(source.cell_xf_index(row, column), Style())
            if kind == xlrd.XL_CELL_TEXT:
                changes = source.rich_text_runlist_map.get((row, column))
                cell = text_cell(_runs(value, changes, fonts) if changes else value, style)
            elif kind == xlrd.XL_CELL_BOOLEAN:
                cell = text_cell("TRUE" if value else "FALSE", style)
            else:
                cell = number_cell(value, style, epoch)
            if (target := source.hyperlink_map.get((row, column))) and target.type == "url":
                place = f"#{target.textmark}" if target.textmark else ""
                cell = cell._replace(address=target.url_or_path + place)
            sheet.put(row, column, cell)


def _draw(sheet: Sheet, source: Any, extras: Extras) -> None:
    def area(span: Span) -> float:
        width = sum(map(source.computed_column_width, range(span.left, min(span.right, 256))))
        rows = map(source.rowinfo_map.get, range(span.top, min(span.bottom, span.top + 100)))
        height = sum(row.height * _TWIP if row else _USUAL_ROW for row in rows)
        return float(width * _WIDTH_UNIT * height)

    sheet.text_boxes += filter(None, map(str.strip, extras.text_boxes))
    if extras.charts or any(area(s) > LARGE_PICTURE or not sheet.rows for s in extras.pictures):
        sheet.losses[DRAWINGS].append(sheet.name)


def _calculate(
    sheets: list[Sheet], book: Any, extras: list[Extras], styles: dict[int, Style]
) -> None:
    wanted: dict[Place, int] = {
        (sheet.name, *place): at
        for at, sheet in enumerate(sheets)
        for place in (() if sheet.hidden else extras[at].blank_formulas)
    }
    try:
        values = compute(_as_xlsx(book, extras), list(wanted))
    except Exception:  # xlrd fails in many ways on a formula that it cannot spell
        values = {}
    for (name, row, column), at in wanted.items():
        value = values.get((name, row, column))
        if value is None or failure(value):
            sheets[at].lose(failure(value), row, column)
        else:
            style = styles.get(book.sheet_by_index(at).cell_xf_index(row, column), Style())
            epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
            sheets[at].put(row, column, value_cell(value, style, epoch))


def _as_xlsx(book: Any, extras: list[Extras]) -> bytes:
    """Its values and formulas, in the only format that the engine opens."""
    copy, stream = openpyxl.Workbook(), BytesIO()
    copy.remove(copy.worksheets[0])
    for source, extra in zip(book.sheets(), extras, strict=True):
        sheet = copy.create_sheet(source.name)
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                if code := extra.blank_formulas.get((row, column)):
                    sheet.cell(row + 1, column + 1, formula_text(book, code, row, column))
                elif cell.ctype == xlrd.XL_CELL_TEXT:
                    text = ILLEGAL_CHARACTERS_RE.sub("", cell.value)
                    sheet.cell(row + 1, column + 1, text).data_type = "s"
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    sheet.cell(row + 1, column + 1, bool(cell.value))
                elif cell.value != "":
                    failed = cell.ctype == xlrd.XL_CELL_ERROR
                    sheet.cell(row + 1, column + 1, "#N/A" if failed else cell.value)
    copy.save(stream)
    return stream.getvalue()


def _runs(text: str, changes: list[tuple[int, int]], fonts: list[Font]) -> Runs:
    starts = [(0, len(fonts)), *changes, (len(text), 0)]
    return [
        (text[start:end], fonts[font] if font < len(fonts) else None)
        for (start, font), (end, _) in pairwise(starts)
    ]
