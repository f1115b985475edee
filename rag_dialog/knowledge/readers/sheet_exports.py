"""Reads what web systems export under the name .xls: an HTML table, or Excel 2003's XML."""

from datetime import datetime
from typing import Any

from lxml import etree
from openpyxl.utils.datetime import WINDOWS_EPOCH, to_excel

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.cells import ERRORS, Font, Style, failure, number_cell, text_cell
from rag_dialog.knowledge.readers.common import one_line
from rag_dialog.knowledge.readers.grid import MOST_COLUMNS, Budget, Cell, Sheet, Span
from rag_dialog.knowledge.readers.html import parse
from rag_dialog.knowledge.readers.visibility import apply_styles

SPREADSHEET_ML = "urn:schemas-microsoft-com:office:spreadsheet"

_SS = f"{{{SPREADSHEET_ML}}}"
_NAMED_FORMATS = {
    "General Number": "General",
    "General Date": "yyyy-mm-dd h:mm",
    **dict.fromkeys(("Short Date", "Long Date"), "yyyy-mm-dd"),
    "Medium Date": "dd-mmm-yy",
    "Long Time": "h:mm:ss",
    "Medium Time": "h:mm AM/PM",
    "Short Time": "h:mm",
    **dict.fromkeys(("Currency", "Standard"), "#,##0.00"),
    "Euro Currency": '"€"#,##0.00',
    "Fixed": "0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
    "Yes/No": '"Yes";"Yes";"No"',
    "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}
_BREAK = "\u2028"
_BLOCKS = ("br", "p", "div", "li", "tr", "table", "caption", "h1", "h2", "h3", "h4", "h5", "h6")


def read_spreadsheet_ml(text: str) -> list[Sheet]:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
    root, budget = etree.fromstring(text.lstrip().encode(), parser), Budget()
    styles = {each.get(f"{_SS}ID"): _style(each) for each in root.iter(f"{_SS}Style")}
    sheets = []
    for source in root.iter(f"{_SS}Worksheet"):
        hidden = "Hidden" in (source.findtext("{*}WorksheetOptions/{*}Visible") or "")
        sheets.append(sheet := Sheet(source.get(f"{_SS}Name", ""), budget, hidden))
        column = row = -1
        column_styles: dict[int, str | None] = {}
        for each in source.iter(f"{_SS}Column"):
            start = _number(each, "Index", column + 2) - 1
            column = min(start + _number(each, "Span", 0), MOST_COLUMNS)
            column_styles |= dict.fromkeys(range(start, column + 1), each.get(f"{_SS}StyleID"))
            if each.get(f"{_SS}Hidden") == "1":
                sheet.hidden_columns.update(range(start, column + 1))
        for each in source.iter(f"{_SS}Row"):
            row, last = _number(each, "Index", row + 2) - 1, -1
            if each.get(f"{_SS}Hidden") == "1" and source.find("{*}AutoFilter") is None:
                sheet.hidden_rows.add(row)
            for cell in each.iterfind(f"{_SS}Cell"):
                column = _number(cell, "Index", last + 2) - 1
                last, down = column + _number(cell, "MergeAcross", 0), _number(cell, "MergeDown", 0)
                if down or last > column:
                    sheet.merges.append(Span(row, column, row + down, last))
                name = cell.get(f"{_SS}StyleID") or each.get(f"{_SS}StyleID")
                style = styles.get(name or column_styles.get(column), Style())
                _put(sheet, row, column, cell, style)
            row += _number(each, "Span", 0)
    return sheets


def read_html_tables(text: str) -> list[Sheet]:
    """One sheet, with the tables and the text between them from the top down."""
    root, sheet = parse(text), Sheet("")
    if root is None or root.find(".//frameset") is not None:
        raise RagDialogError("it is a web page whose sheets are in other files; save it as .xlsx")
    apply_styles(root, {})
    etree.strip_elements(root, "head", "script", "style", "xml", with_tail=False)
    for element in root.iter(*_BLOCKS):
        element.text, element.tail = _BREAK + (element.text or ""), _BREAK + (element.tail or "")
    row, loose = 0, ""
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        # An outer table only lays out the page.
        if event == "start" and element.tag == "table" and element.find(".//table") is None:
            caption = "".join(element.xpath("caption//text()"))
            row = _put_table(sheet, _put_lines(sheet, row, loose + caption), element) + 1
            loose = ""
            walk.skip_subtree()
        else:
            loose += (element.text if event == "start" else element.tail) or ""
    _put_lines(sheet, row, loose)
    return [sheet]


def _style(element: Any) -> Style:
    look = {key.removeprefix(_SS): value for each in element for key, value in each.items()}
    code, height = look.get("Format", "General"), look.get("VerticalAlign", "").lower()
    bold, struck = (look.get(key) == "1" for key in ("Bold", "StrikeThrough"))
    fill = next((each.get(f"{_SS}Color", "") for each in element.iter(f"{_SS}Interior")), "")
    font = Font(look.get("FontName", ""), bold, struck, height)
    return Style(_NAMED_FORMATS.get(code, code), font, fill.upper().replace("#FFFFFF", ""))


def _number(element: Any, name: str, default: int) -> int:
    return int(element.get(_SS + name) or default)


def _put(sheet: Sheet, row: int, column: int, element: Any, style: Style) -> None:
    data = element.find(f"{_SS}Data")
    if data is None:
        return
    etree.strip_elements(data, "{*}S", with_tail=False)
    kind, text = data.get(f"{_SS}Type"), "".join(data.itertext())
    if kind == "Error" or (kind == "Number" and text.strip() and failure(float(text))):
        sheet.lose(ERRORS, row, column)
        return
    if kind == "Number" and text.strip():
        cell = number_cell(float(text), style, WINDOWS_EPOCH)
    elif kind == "DateTime" and text.strip():
        moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
        dated = style._replace(code="yyyy-mm-dd") if style.code == "General" else style
        cell = number_cell(to_excel(moment), dated, WINDOWS_EPOCH)
    else:
        cell = text_cell(str(text == "1").upper() if kind == "Boolean" else text, style)
    sheet.put(row, column, cell._replace(address=element.get(f"{_SS}HRef", "")))


def _lines(text: str) -> list[str]:
    return list(filter(None, map(one_line, text.split(_BREAK))))


def _put_lines(sheet: Sheet, row: int, text: str) -> int:
    for at, line in enumerate(lines := _lines(text)):
        sheet.put(row + at, 0, Cell(line))
    return row + len(lines)


def _put_table(sheet: Sheet, top: int, table: Any) -> int:
    """Gives the row after its last."""
    rows = list(table.iter("tr"))
    free_from: dict[int, int] = {}
    for row, element in enumerate(rows, start=top):
        column = 0
        for cell in element.iter("td", "th"):
            while free_from.get(column, 0) > row:
                column += 1
            down, across = (_span(cell.get(name, "")) for name in ("rowspan", "colspan"))
            bottom = min(row + down, top + len(rows))
            if down * across > 1:
                sheet.budget.spend(across)
                sheet.merges.append(Span(row, column, bottom - 1, column + across - 1))
                free_from |= dict.fromkeys(range(column, column + across), bottom)
            text = "\n".join(_lines("".join(cell.itertext())))
            strong = one_line("".join(t for b in cell.iter("b", "strong") for t in b.itertext()))
            address = next((each.get("href", "") for each in cell.iter("a")), "")
            bold = cell.tag == "th" or strong == text
            sheet.put(row, column, Cell(text, bold=bold, address=address))
            column += across
    return top + len(rows)


def _span(value: str) -> int:
    return max(1, min(int(value[:6]), MOST_COLUMNS)) if value.isdecimal() else 1
