"""Reads the text of a slide's shape, with what it inherits from the layout and the master."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rag_dialog.knowledge.readers.common import link
from rag_dialog.knowledge.readers.equations import MATH, equation
from rag_dialog.knowledge.readers.glyphs import at_height, in_font, is_symbol_font
from rag_dialog.knowledge.readers.numerals import numeral
from rag_dialog.knowledge.readers.office import FALLBACK, A, Element, Part, R, name_of
from rag_dialog.knowledge.readers.outline import INDENT, Block, body_size, join, table
from rag_dialog.knowledge.readers.table_forms import CellLook

_BULLETS = tuple(A + tag for tag in ("buNone", "buChar", "buBlip", "buAutoNum"))
_FORMS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCountingThousand",
}
_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "circleNum": "{}"}
_USUAL_SIZE = "1800"  # hundredths of a point
_DEEPEST = 8
_PRIVATE = re.compile("[\uf000-\uf0ff]+")
_SPACING = {0x0B: "\n", 0x09: " ", 0xA0: " ", 0x2011: "-", 0x200B: ""}


class _Run(NamedTuple):
    text: str
    height: str = ""
    address: str = ""
    size: float = 0
    bold: bool = False


def text_blocks(
    body: Element, part: Part, inherited: Sequence[Element] = (), links: bool = True
) -> list[Block]:
    """One for each paragraph. `inherited` are lists of styles, the nearest first."""
    if body is None:
        return []
    lists = [each for each in (body.find(A + "lstStyle"), *inherited) if each is not None]
    blocks, counts = [], dict[int, tuple[tuple[str, str], int]]()
    for paragraph in body.iterchildren(A + "p"):
        own = paragraph.find(A + "pPr")
        depth = 0 if own is None else min(max(int(own.get("lvl", 0)), 0), _DEEPEST)
        levels = (each.find(f"{A}lvl{depth + 1}pPr") for each in lists)
        styles = [each for each in (own, *levels) if each is not None]
        runs = list(_runs(paragraph, styles, part))
        if not any(paragraph.itertext(A + "t", MATH + "t")):
            continue
        bullet = next((found for each in styles for found in each.iterchildren(*_BULLETS)), None)
        marker = _marker(bullet, depth, counts)  # a struck item still takes its number
        if text := _joined(runs, links):
            inked = [run for run in runs if run.text.strip()]
            size, bold = body_size((r.text, r.size) for r in inked), all(r.bold for r in inked)
            if marker:
                text = f"{INDENT * depth}{marker} " + text.replace("\n", "\n" + INDENT)
            blocks.append(Block(text, item=bool(marker), bold=bold, size=size))
    return blocks


def table_blocks(element: Element, part: Part) -> list[Block]:
    """A merged cell is repeated in each row and column that it covers."""
    grid: list[list[str]] = [[]]
    looks: list[list[CellLook]] = []
    for row in element.iterchildren(A + "tr"):
        above, texts, cells = grid[-1], list[str](), list(row.iterchildren(A + "tc"))
        looks.append([])
        for column, cell in enumerate(cells):
            if is_set(cell, "vMerge"):
                texts.append("".join(above[len(texts) : len(texts) + 1]))
            elif is_set(cell, "hMerge"):
                texts.append("".join(texts[-1:]))
            else:
                blocks = text_blocks(cell.find(A + "txBody"), part)
                texts.append(join(blocks))
                fill = tuple(cell.xpath("*[local-name()='tcPr']/*[local-name()='solidFill']//@val"))
                looks[-1] += [CellLook(column, b.bold, (b.size, fill)) for b in blocks[:1]]
        if all(is_set(cell, "hMerge") for cell in cells[1:]):  # a title or a note across it
            texts[1:] = [""] * (len(texts) - 1)
        grid.append(texts)
    # The table's style marks the first row, unless that is switched off.
    return table(grid[1:], looks=() if is_set(element.find(A + "tblPr"), "firstRow") else looks)


def is_set(element: Element, name: str) -> bool:
    return element is not None and element.get(name) in ("1", "true")


def _marker(bullet: Element, depth: int, counts: dict[int, tuple[tuple[str, str], int]]) -> str:
    """Numbers go on while the paragraphs of their level have the same scheme and start."""
    before = counts.get(depth)
    for level in [level for level in counts if level >= depth]:
        del counts[level]
    if bullet is None or name_of(bullet) != "buAutoNum":
        return "" if bullet is None or name_of(bullet) == "buNone" else "-"
    scheme, start = kind = bullet.get("type", ""), bullet.get("startAt", "1")
    count = before[1] + 1 if before and before[0] == kind else int(start)
    counts[depth] = kind, count
    form = next((form for name, form in _FORMS.items() if name in scheme), "decimal")
    pattern = next((each for name, each in _PATTERNS.items() if name in scheme), "{}.")
    return pattern.format(numeral(count, form))


def _runs(parent: Element, styles: list[Element], part: Part) -> Iterator[_Run]:
    for child in parent:
        if child.tag == A + "br":
            yield _Run("\n")
        elif child.tag == MATH + "oMath":
            yield _Run(equation(child, lambda each: each.tag != FALLBACK).strip())
        elif child.tag in (A + "r", A + "fld"):
            looks = [child.find(A + "rPr"), *(each.find(A + "defRPr") for each in styles)]
            yield from _run(child.findtext(A + "t", ""), [e for e in looks if e is not None], part)
        elif child.tag not in (FALLBACK, A + "pPr"):
            yield from _runs(child, styles, part)


def _run(text: str, looks: list[Element], part: Part) -> Iterator[_Run]:
    def value(name: str, usual: str, path: str = ".") -> str:
        holders = (found for each in looks for found in each.iterfind(path))
        return next((str(each.get(name)) for each in holders if each.get(name)), usual)

    unfilled = looks and looks[0].find(A + "noFill") is not None and looks[0].find(A + "ln") is None
    clear = value("val", "", f"{A}solidFill/*/{A}alpha") in ("0", "0%")
    if value("strike", "noStrike") != "noStrike" or unfilled or clear:
        return
    font, signs = value("typeface", "", A + "latin"), value("typeface", "", A + "sym")
    if is_symbol_font(signs):  # it draws only the private codes
        text = _PRIVATE.sub(lambda found: in_font(found[0], signs), text)
    rise = float(value("baseline", "0").rstrip("%"))
    yield _Run(
        in_font(text, font),
        "superscript" if rise > 0 else "subscript" if rise else "",
        part.address(value(R + "id", "", A + "hlinkClick")),
        float(value("sz", _USUAL_SIZE)) / 100,
        value("b", "0") in ("1", "true"),
    )


def _joined(runs: list[_Run], links: bool) -> str:
    def spelled(group: Iterator[_Run]) -> str:
        heights = groupby(group, lambda run: run.height)
        return "".join(at_height("".join(r.text for r in same), h) for h, same in heights)

    groups = groupby(runs, lambda run: run.address * links)
    text = "".join(link(spelled(group), address) for address, group in groups)
    lines = text.replace("_x000B_", "\n").translate(_SPACING).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
