"""Finds the Markdown tables in a section's text."""

import re
from functools import lru_cache
from typing import NamedTuple

from rag_dialog.text.links import without_addresses

_TABLE = re.compile(r"^(\|.*)\n\|[-:| ]+((?:\n\|.*)+)", re.MULTILINE)
_LONGEST_CAPTION = 200
_CACHED_TEXTS = 512


class Row(NamedTuple):
    start: int
    cells: tuple[str, ...]


class Table(NamedTuple):
    start: int
    end: int
    caption: str
    """The end of the paragraph before it."""
    header: tuple[str, ...]
    rows: tuple[Row, ...]

    def in_words(self, row: Row) -> str:
        pairs = zip(self.header + ("",) * len(row.cells), row.cells, strict=False)
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


@lru_cache(_CACHED_TEXTS)
def find_tables(text: str) -> list[Table]:
    tables, after = [], 0
    for found in _TABLE.finditer(text):
        above = text[after : found.start()].strip().rpartition("\n")[2][-_LONGEST_CAPTION:]
        lines = re.compile(".+").finditer(text, *found.span(2))
        rows = tuple(Row(line.start(), _cells(line[0])) for line in lines)
        tables.append(Table(*found.span(), without_addresses(above), _cells(found[1]), rows))
        after = found.end()
    return tables


def _cells(line: str) -> tuple[str, ...]:
    return tuple(map(str.strip, without_addresses(line).strip()[1:].removesuffix("|").split("|")))
