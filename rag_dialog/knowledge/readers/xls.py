"""Reads the sheets of an .xls workbook, as Excel wrote them until 2003."""

from io import StringIO
from itertools import pairwise
from typing import Any

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.cells import (
    ERRORS,
    Font,
    Runs,
    Style,
    format_code,
    number_cell,
    text_cell,
)
from rag_dialog.knowledge.readers.grid import Budget, Sheet, Span

_HEIGHTS = {1: "superscript", 2: "subscript"}
_WHITE = (None, (255, 255, 255))
_FIRST_OWN_FORMAT = 164


def read_xls(content: bytes, encoding: str | None) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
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
    for at, sheet in enumerate(sheets):
        if not sheet.hidden:
            _lay_out(sheet, book, at)
            _fill(sheet, book.sheet_by_index(at), styles, fonts)
    return sheets


def _style(book: Any, xf: Any, fonts: list[Font]) -> Style:
    stated = book.format_map.get(xf.format_key)
    # xlrd supplies codes of its own for the built-in formats, and old files number theirs freely.
    code = stated.format_str if stated else None
    built_in = book.biff_version >= 50 and xf.format_key < _FIRST_OWN_FORMAT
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
            if kind == xlrd.XL_CELL_ERROR:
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


def _runs(text: str, changes: list[tuple[int, int]], fonts: list[Font]) -> Runs:
    starts = [(0, len(fonts)), *changes, (len(text), 0)]
    return [
        (text[start:end], fonts[font] if font < len(fonts) else None)
        for (start, font), (end, _) in pairwise(starts)
    ]
