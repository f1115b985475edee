"""Writes a spreadsheet cell's value as a person sees it."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS

from rag_dialog.knowledge.readers.glyphs import at_height, in_font
from rag_dialog.knowledge.readers.grid import Cell
from rag_dialog.knowledge.readers.number_formats import show_number, show_text

ERRORS = "cells that show an error"
DRAWINGS = "left out charts and pictures"
NO_CELLS = "left out sheets with no cells, such as charts"
LARGE_PICTURE = 46
"""In square centimetres: about 7 by 7, which is more than a logo."""
UNCOMPUTED = "formulas with no saved value (open the file in a spreadsheet and save it)"

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_DAY, _CLOCK = "yyyy-mm-dd", "h:mm:ss"
# Excel writes these in its user's own way, so they are given in one that nobody can misread.
_BY_SYSTEM = {"[$-f800]": _DAY, "[$-x-sysdate]": _DAY, "[$-f400]": _CLOCK, "[$-x-systime]": _CLOCK}
# A built-in date, spelt out in its writer's order (3/4/27) or in the years of an era.
_LOCAL_DATE = re.compile(r"(?i)^[md]{1,2}\W+[md]{1,2}\W+yy|^\[\$-4(?:04|11)\]g*e")
# The built-in formats that openpyxl lacks or spells wrongly. The Chinese ones are the mainland's.
_BUILT_IN = {
    14: _DAY,
    22: f"{_DAY} h:mm",
    **dict.fromkeys((30, 71, 81), _DAY),
    **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
    31: "yyyy年m月d日",
    32: "h时mm分",
    33: "h时mm分ss秒",
    **dict.fromkeys((34, 55), "上午/下午h时mm分"),
    **dict.fromkeys((35, 56), "上午/下午h时mm分ss秒"),
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',
    47: "mm:ss.0",
}


class Font(NamedTuple):
    name: str = ""
    bold: bool = False
    struck: bool = False
    height: str | None = None


class Style(NamedTuple):
    code: str = "General"
    font: Font = Font()
    fill: str = ""


Runs = Sequence[tuple[str, Font | None]]
"""A run with a font of its own takes nothing from the cell's."""


def format_code(number: int, stated: str | None) -> str:
    """For a format's id, and the code that the file gives for it, if any."""
    if stated and number in _BUILT_IN and _LOCAL_DATE.search(stated):
        stated = None
    code = stated or _BUILT_IN.get(number) or BUILTIN_FORMATS.get(number, "General")
    return _BY_SYSTEM.get(code[: code.find("]") + 1].lower(), code)


@lru_cache(maxsize=4096)
def number_cell(value: float, style: Style, epoch: datetime) -> Cell:
    text = "" if style.font.struck else show_number(value, style.code, epoch)
    return Cell(text, True, style.font.bold, style.fill)


def value_cell(value: str | float, style: Style, epoch: datetime) -> Cell:
    if isinstance(value, bool | str):
        return text_cell(str(value).upper() if isinstance(value, bool) else value, style)
    return number_cell(value, style, epoch)


def failure(value: str | float | None) -> str:
    """Why a computed value cannot be shown, if it cannot."""
    if value is None:
        return UNCOMPUTED
    if isinstance(value, float) and not isfinite(value):
        return ERRORS
    return ERRORS if isinstance(value, str) and re.fullmatch(r"#[A-Z/0]+[!?]?", value) else ""


def text_cell(value: str | Runs, style: Style) -> Cell:
    runs = [(value, None)] if isinstance(value, str) else value
    text = "".join(_run(words, font or style.font) for words, font in runs)
    text = _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), show_text(text, style.code))
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\0", "")
    bold = all((font or style.font).bold for words, font in runs if words.strip())
    return Cell(text.strip(), False, bold, style.fill)


def _run(text: str, font: Font) -> str:
    return "" if font.struck else at_height(in_font(text, font.name), font.height)
