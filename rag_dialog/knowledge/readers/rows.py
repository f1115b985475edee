"""Makes a section of each row of a table, so that it is found and quoted with its headers."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rag_dialog.knowledge.readers.common import Ids, one_line
from rag_dialog.knowledge.readers.cues import is_figure, is_sentence
from rag_dialog.knowledge.readers.grid import Cell
from rag_dialog.knowledge.readers.vocabulary import NAME_COLUMN, SERIAL_COLUMN, YES_OR_NO
from rag_dialog.knowledge.sections import Section
from rag_dialog.text.links import without_addresses

_LONGEST_NAME = 60
_SAMPLE = 500
_MOSTLY = 0.8
_MARK = re.compile(r"[*†‡※]+")
_TIME = re.compile(r"\d\d?[:：]\d\d")
_WORDS = re.compile(r"[^\W\d_]{2}|^[^\W\d_]+$")
_CODE = re.compile(r"[!-~]*(?:\d|@|://)[!-~]*")


@dataclass(frozen=True, slots=True)
class Table:
    title: tuple[str, ...]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Each is as long as the header."""
    note: str = ""
    """What holds for every row, such as the unit."""
    footnotes: Mapping[str, str] = field(default_factory=dict)
    """By their marks, such as `*`. Each is shown with the rows that bear its mark."""
    keyed: bool = False
    """Whether the first column is known to name the rows."""


def row_sections(table: Table, document: str, ids: Ids) -> Iterator[Section]:
    used = [at for at in range(len(table.header)) if any(row[at] for row in table.rows)]
    top = "\n".join((_line([table.header[at] for at in used]), _line(["---"] * len(used))))
    naming = _naming_columns(table, used) if used else []
    for row in filter(any, table.rows):
        name = ", ".join(dict.fromkeys(label(row[at]) for at in naming if row[at]))
        headings = (*table.title, name or label(next(filter(None, row))))
        text = f"{top}\n{_line([row[at] for at in used])}"
        marks = dict.fromkeys(_MARK.findall(text)) if table.footnotes else ()
        if note := " ".join(filter(None, (table.note, *map(table.footnotes.get, marks)))):
            text = f"{note}\n\n{text}"
        yield Section(ids.take(headings), document, headings, text)


def label(text: str, longest: int = _LONGEST_NAME) -> str:
    """Fit for a heading: short, on one line, and without the addresses of links."""
    words = one_line(without_addresses(text))
    return words if len(words) <= longest else f"{words[: longest - 1].rstrip()}…"


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(one_line(cell).replace('|', '｜') for cell in cells)} |"


def _naming_columns(table: Table, used: list[int]) -> list[int]:
    """The one or two whose cells best tell a person which row is meant."""
    if table.keyed:
        return used[:1]
    if table.header[0] and table.header[:1] == table.header[1:2] != table.header[2:3]:
        return used[:2]  # the corner of a cross-table, over two columns of labels
    # The sums that end an invoice leave the column of its items empty.
    items: Sequence[Sequence[str]] = [row for row in table.rows if row[used[0]]]
    items = items if items == table.rows[: len(items)] and items[1:] else table.rows
    sample = items[:: len(items) // _SAMPLE + 1]
    cells = {at: [label(row[at], _LONGEST_NAME + 1) for row in sample] for at in used}

    def count(at: int, test: Callable[[str], bool] = bool) -> int:
        short = (cell for cell in cells[at] if 0 < len(cell) <= _LONGEST_NAME)
        return sum(map(test, short))

    def distinct(*columns: int) -> float:
        return len(set(zip(*(cells[at] for at in columns), strict=True))) / len(sample)

    enough = _MOSTLY * len(sample)
    short = [
        at for at in used if count(at) >= enough and not _is_serial(table.header[at], cells[at])
    ]
    worded = [at for at in short if count(at, _is_wording) >= enough / 2]
    if short and all(map(_TIME.match, filter(None, cells[short[0]]))) and distinct(short[0]) == 1:
        return short[:1]  # a timetable
    named = [at for at in worded if NAME_COLUMN.search(table.header[at])]
    # A column far to the right is more likely a value than a name.
    candidates = list(
        dict.fromkeys(
            [
                *named,
                *(at for at in worded if at in short[:3]),
                *(at for at in worded if distinct(at) >= _MOSTLY),
                *short[:1],
                *worded[:1],
            ]
        )
    )
    if not candidates:
        return []
    best = next((at for at in candidates if distinct(at) >= _MOSTLY), candidates[0])
    if len(named) == 2 and named[1] == named[0] + 1:  # a given name and a family name
        return named
    other = max(candidates, key=lambda at: distinct(best, at))
    return sorted({best, other}) if distinct(best, other) > distinct(best) else [best]


def _is_wording(text: str) -> bool:
    prose = (
        is_sentence(text) or (text.endswith(".") and " " in text[:-6]) or text.lower() in YES_OR_NO
    )
    return bool(_WORDS.search(text)) and not (
        prose or _CODE.fullmatch(text) or is_figure(Cell(text))
    )


def _is_serial(header: str, cells: list[str]) -> bool:
    digits = all(cell.rstrip(".").isdecimal() for cell in cells if cell)
    return digits and bool(SERIAL_COLUMN.fullmatch(header))
