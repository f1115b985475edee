"""Reads a page's tables of data. A table that only lays the page out is left to be read as text."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from rag_dialog.knowledge.readers.boilerplate import HEADINGS
from rag_dialog.knowledge.readers.html_icons import restore_icons
from rag_dialog.knowledge.readers.outline import Block, table
from rag_dialog.knowledge.readers.table_forms import CellLook

_WIDEST_SPAN = 50
_TALLEST_SPAN = 1000
_ROWS_COMPARED = 30
_STYLING = ("class", "bgcolor")

BlocksOf = Callable[[Any], list[Block]]


def number(element: Any, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default


def data_table(element: Any, blocks_of: BlocksOf) -> list[Block] | None:
    own = element.xpath("tr | *[not(self::table or self::tfoot)]/tr") + element.xpath("tfoot/tr")
    rows = [cells for row in own if (cells := list(row.iterchildren("td", "th")))]
    if len(rows) < 2 or all(len(row) < 2 for row in rows) or element.get("role") == "presentation":
        return None
    marked = len(list(takewhile(_is_header, rows)))
    if not marked and next(element.iterdescendants("table", *HEADINGS), None) is not None:
        return None
    grid = _grid(rows, blocks_of)
    captions = [block for each in element.iterchildren("caption") for block in blocks_of(each)]
    if marked:
        return captions + table(grid, sum(map(any, grid[:marked])))
    labelled = all(row[0].tag == "th" for row in rows if len(row) > 1)
    if labelled and max(map(len, grid)) == 2:
        return captions + table(grid, 0)
    return captions + table(grid, looks=[_looks(row) for row in rows[:_ROWS_COMPARED]])


def _looks(row: list[Any]) -> list[CellLook]:
    looks = []
    for column, cell in enumerate(row):
        if cell.xpath("normalize-space()"):
            light = cell.xpath(".//text()[normalize-space()][not(ancestor::b | ancestor::strong)]")
            rest = tuple(each.get(name) for each in (cell.getparent(), cell) for name in _STYLING)
            looks.append(CellLook(column, cell.tag == "th" or not light, rest))
    return looks


def _is_header(row: list[Any]) -> bool:
    if row[0].getparent().getparent().tag == "thead":
        return True
    named = [cell for cell in row if cell.tag == "th" or any(map(str.strip, cell.itertext()))]
    beside = row[0].tag == "th" and len(named) < len(row)  # a row's own header, with no values
    return bool(named) and not beside and all(cell.tag == "th" for cell in named)


def _grid(rows: list[list[Any]], blocks_of: BlocksOf) -> list[list[str]]:
    """A cell is repeated in each row and column that it spans, unless it is a row by itself."""
    grid = []
    spanning: dict[int, tuple[int, str]] = {}
    for place, row in enumerate(rows):
        texts: list[str] = []
        for cell in (*row, None):
            while spanning.get(len(texts), (0, ""))[0] > place:
                texts.append(spanning[len(texts)][1])
            if cell is None:
                break
            restore_icons(cell)
            own = _cell_text(blocks_of(cell)) or " ".join(cell.xpath(".//img/@alt"))
            more = min(number(cell, "colspan", 1), _WIDEST_SPAN) - 1
            for text in (own, *[own if texts or len(row) > 1 else ""] * more):
                if len(texts) < _WIDEST_SPAN:
                    height = min(number(cell, "rowspan", 1), _TALLEST_SPAN)
                    spanning[len(texts)] = (place + height, text)
                texts.append(text)
        grid.append(texts)
    return grid


def _cell_text(blocks: list[Block]) -> str:
    """On one line, where semicolons part the items of a list and the rows of an inner table."""
    parts: list[str] = []
    for block in blocks:
        lines, listed = block.text.split("\n"), block.item
        if block.text.startswith("```"):
            lines = lines[1:-1]
        elif len(lines) > 1 and lines[1].startswith("| ---"):
            cells = (line.strip("| ").replace(" | ", ", ") for line in (lines[0], *lines[2:]))
            lines, listed = ["; ".join(cells)], True
        if parts and listed and not parts[-1].endswith(tuple(".:;,。：；，")):
            parts[-1] += ";"
        parts.append(" ".join(lines).strip().removeprefix("- " if listed else ""))
    return " ".join(parts)
