"""Places the cells of a Word table in its columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rag_dialog.knowledge.readers.office import Element
from rag_dialog.knowledge.readers.outline import Block
from rag_dialog.knowledge.readers.word_styles import W, is_on, setting

_FIGURE = re.compile(r"\D{0,4}\d[\d\W]{0,24}\D{0,3}|\W{1,3}")
_MOST_COLUMNS = 63  # Word's own limit
_SWITCHES = ("firstRow", "lastRow", "firstColumn", "lastColumn", "noHBand", "noVBand")
_FIRST_SWITCH_BIT, _USUAL_SWITCHES = 0x20, "04A0"


class Cell(NamedTuple):
    element: Element
    lines: list[str]


def is_shown(part: Element) -> bool:
    """Whether a row or a cell is neither hidden nor deleted."""
    deleted = setting(part, "trPr", "del") or setting(part, "tcPr", "cellDel")
    return not deleted and not is_on(setting(part, "trPr", "hidden"))


def count_headers(rows: Sequence[Element]) -> int | None:
    """The rows that are marked to be repeated on each page, if any are."""
    marked = takewhile(lambda row: is_on(setting(row, "trPr", "tblHeader")), rows)
    return len(list(marked)) or None


def is_table(block: Block) -> bool:
    return block.text.startswith("| ") and "|\n| --- |" in block.text


def cell_lines(blocks: Sequence[Block]) -> list[str]:
    texts = (_inline(block.text) if is_table(block) else block.text for block in blocks)
    return [line for text in texts for line in text.split("\n")]


def _inline(table: str) -> str:
    """A table within a cell. With more than two columns, each value needs its header."""
    header, _, *rows = ([c.strip() for c in line[1:-1].split("|")] for line in table.split("\n"))
    if len(header) <= 2 or not rows:
        return "; ".join(": ".join(filter(None, row)) for row in (header, *rows))
    named = (zip(header, row, strict=False) for row in rows)
    return "; ".join(", ".join(f"{h}: {v}" if h else v for h, v in row if v) for row in named)


def lay_out(rows: Sequence[tuple[Element, Sequence[Cell]]]) -> list[list[str]]:
    """A merged cell is repeated in each row and column that it covers."""
    grid: list[list[str]] = [[]]
    for row, cells in rows:
        above, texts = grid[-1], [""] * _count(row, "trPr", "gridBefore")
        if stacked := _unstacked(cells):
            grid += ([*texts, *line] for line in stacked)
            continue
        for cell, lines in cells:
            text = " ".join(lines)
            if setting(cell, "tcPr", "vMerge") not in (None, "restart"):
                text = text or "".join(above[len(texts) : len(texts) + 1])
            if setting(cell, "tcPr", "hMerge") not in (None, "restart"):
                text = text or "".join(texts[-1:])
            texts += [text] * (_count(cell, "tcPr", "gridSpan") or 1)
        if len(cells) == 1 and len(set(texts)) == 1:  # a title or a note across the table
            texts[1:] = [""] * (len(texts) - 1)
        grid.append(texts + [""] * _count(row, "trPr", "gridAfter"))
    return grid[1:]


def _unstacked(cells: Sequence[Cell]) -> list[tuple[str, ...]]:
    """A row whose cells each list as many figures as its first lists names is that many rows."""
    if len(cells) < 2 or len(names := cells[0].lines) < 2:
        return []
    columns = [_with_unit(cell.lines, len(names)) for cell in cells[1:]]
    figures = all(len(c) == len(names) and all(map(_FIGURE.fullmatch, c)) for c in columns)
    plain = not any(setting(cell.element, "tcPr", "gridSpan") for cell in cells)
    return list(zip(names, *columns, strict=True)) if figures and plain else []


def _with_unit(lines: list[str], count: int) -> list[str]:
    """A sign such as € may head the figures."""
    if len(lines) != count + 1 or len(unit := lines[0]) > 1 or unit.isalnum():
        return lines
    return [line if line.endswith("%") else f"{line} {unit}" for line in lines[1:]]


def regions(table: Element, row: int, rows: int, column: int, columns: int) -> Iterator[str]:
    """The parts of the table's style that apply to a cell, the weakest first."""
    on = _switches(table.find(f"{W}tblPr/{W}tblLook"))
    top, bottom = row == 0 and on["firstRow"], row == rows - 1 and on["lastRow"]
    left, right = column == 0 and on["firstColumn"], column == columns - 1 and on["lastColumn"]
    yield "wholeTable"
    if not (on["noVBand"] or left or right):
        yield f"band{(column - on['firstColumn']) % 2 + 1}Vert"
    if not (on["noHBand"] or top or bottom):
        yield f"band{(row - on['firstRow']) % 2 + 1}Horz"
    edges = {"firstCol": left, "lastCol": right, "firstRow": top, "lastRow": bottom}
    corners = {"nwCell": top and left, "neCell": top and right}
    corners |= {"swCell": bottom and left, "seCell": bottom and right}
    yield from (name for name, applies in (edges | corners).items() if applies)


def _switches(look: Element) -> dict[str, bool]:
    """Word 2007 packs them in one number, and later versions also name them."""
    named = {} if look is None else look.attrib
    bits = int(named.get(W + "val", "0" if named else _USUAL_SWITCHES), 16)
    packed = {
        name: "1" if bits & _FIRST_SWITCH_BIT << at else "0" for at, name in enumerate(_SWITCHES)
    }
    return {name: is_on(named.get(W + name, packed[name])) for name in _SWITCHES}


def _count(element: Element, *path: str) -> int:
    return min(int(setting(element, *path) or 0), _MOST_COLUMNS)
