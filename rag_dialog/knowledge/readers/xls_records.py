"""Finds what xlrd passes over in an .xls: drawings, chart sheets and formulas with no value."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from struct import unpack_from
from typing import Any

import xlrd

from rag_dialog.knowledge.readers.grid import Span

_BOF, _EOF, _SHEET, _FORMULA = 0x809, 0x0A, 0x85, 0x06
_DRAWING, _OBJECT, _TEXT, _CONTINUE = 0xEC, 0x5D, 0x1B6, 0x3C
_WORKSHEET, _CHART_SHEET = 0, 2
_CHART, _PICTURE = 5, 8
_SHAPES = (2, 3, 6, 9, 30)  # that hold text, unlike buttons and comments
_ANCHOR = b"\x10\xf0\x12\0\0\0"
_PLUS, _BRACKETS, _STRING, _ATTRIBUTE, _CHOOSE = 0x12, 0x15, 0x17, 0x19, 0x04
_EMPTY_RESULT = b"\x03\0\0\0\0\0\xff\xff"


@dataclass
class Extras:
    charts: bool = False
    pictures: list[Span] = field(default_factory=list)
    text_boxes: list[str] = field(default_factory=list)
    blank_formulas: dict[tuple[int, int], bytes] = field(default_factory=dict)
    calculated: bool = False
    """Whether any formula has a value."""


def read_extras(book: Any) -> tuple[list[Extras], list[str]]:
    """Those of each worksheet, and the names of the visible chart sheets."""
    extras, charts = [], []
    if book.biff_version < 80:
        return [Extras() for _ in range(book.nsheets)], []
    for kind, data in _records(book.mem, book.base):
        if kind == _SHEET:
            start, hidden, sort, length = unpack_from("<IBBB", data)
            if sort == _WORKSHEET:
                extras.append(_extras(_records(book.mem, book.base + start)))
            elif sort == _CHART_SHEET and not hidden:
                charts.append(_text(data[7:])[:length])
    return extras, charts


def formula_text(book: Any, code: bytes, row: int, column: int) -> str:
    """xlrd drops the brackets of a-(b-c), but not those after a sign, so each pair gets a plus."""
    tokens, at = bytearray(code), 0
    while at < len(tokens):
        token = tokens[at]
        size = xlrd.formula.szdict[80][token if token < 32 else token % 32 + 32]
        if token == _BRACKETS:
            tokens[at] = _PLUS
        elif token == _STRING:
            size = 3 + tokens[at + 1] * (1 + tokens[at + 2] % 2)
        elif token == _ATTRIBUTE:
            size = 4 + (2 * tokens[at + 2] + 2 if tokens[at + 1] == _CHOOSE else 0)
        if size < 1:
            raise ValueError(f"unknown token {token}")
        at += size
    text: str = xlrd.decompile_formula(book, bytes(tokens), at, xlrd.FMLA_TYPE_CELL, row, column)
    return "=" + text


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of one sheet, or of the workbook's head, without those of the charts in it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        at += 4 + size
        depth += (kind == _BOF) - (kind == _EOF)
        if depth < 1:
            return
        if depth == 1:
            yield kind, bytes(stream[at - size : at])


def _extras(records: Iterator[tuple[int, bytes]]) -> Extras:
    found, shape, unread, span = Extras(), 0, 0, Span(0, 0, 0, 0)
    for kind, data in records:
        if kind == _CONTINUE and unread > 0:
            found.text_boxes[-1] += _text(data)[:unread]
            unread -= (len(data) - 1) // (2 if data[:1] == b"\1" else 1)
        elif kind in (_DRAWING, _CONTINUE) and 0 <= (at := data.rfind(_ANCHOR)) <= len(data) - 24:
            left, top, right, bottom = unpack_from("<H2xH2xH2xH", data, at + 8)
            span = Span(top, left, bottom, right)
        elif kind == _OBJECT:
            shape = int.from_bytes(data[4:6], "little")
            found.charts |= shape == _CHART
            found.pictures += [span] * (shape == _PICTURE)
        elif kind == _TEXT and shape in _SHAPES:
            unread = int.from_bytes(data[10:12], "little")
            found.text_boxes.append("")
        elif kind == _FORMULA and data[6:14] == _EMPTY_RESULT:
            found.blank_formulas[unpack_from("<HH", data)] = data[22:]
        elif kind == _FORMULA:
            found.calculated = True
    return found


def _text(data: bytes) -> str:
    """Its first byte says whether a character takes two."""
    return data[1:].decode("utf-16-le" if data[:1] == b"\1" else "latin-1", "replace")
