"""Reads the fonts, fills and number formats of an .xlsx workbook."""

from typing import Any

from rag_dialog.knowledge.readers.cells import Font, Runs, Style, format_code

_WHITE = ({"theme": "0"}, {"indexed": "9"}, {"indexed": "1"}, {"rgb": "FFFFFFFF"})


def read_styles(root: Any) -> list[Style]:
    codes = {
        int(each.get("numFmtId")): each.get("formatCode")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = dict(enumerate(map(_font, root.iterfind("{*}fonts/*"))))
    fills = dict(enumerate(map(_fill, root.iterfind("{*}fills/*"))))
    styles = []
    for each in root.iterfind("{*}cellXfs/{*}xf"):
        code, font, fill = (int(each.get(key) or 0) for key in ("numFmtId", "fontId", "fillId"))
        shown = format_code(code, codes.get(code))
        styles.append(Style(shown, fonts.get(font, Font()), fills.get(fill, "")))
    return styles


def read_string(element: Any) -> str | Runs:
    """A shared or inline string, without its phonetic guide."""
    if len(element) == 1 and not len(element[0]):
        return element[0].text or ""
    runs: list[tuple[str, Font | None]] = [(element.findtext("{*}t") or "", None)]
    for run in element.iterfind("{*}r"):
        font = run.find("{*}rPr")
        runs.append((run.findtext("{*}t") or "", None if font is None else _font(font)))
    return runs


def _font(element: Any) -> Font:
    values = {each.tag.rpartition("}")[2]: each.get("val", "1") for each in element.iterfind("*")}
    bold, struck = (values.get(key) in ("1", "true") for key in ("b", "strike"))
    name = values.get("name") or values.get("rFont", "")
    return Font(name, bold, struck, values.get("vertAlign"))


def _fill(element: Any) -> str:
    colour = element.find("{*}patternFill[@patternType='solid']/{*}fgColor")
    return "" if colour is None or dict(colour.attrib) in _WHITE else str(colour.values())
