"""Reads an FAQ from CSV or TSV."""

import csv
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.archives import LARGEST_MEMBER_BYTES
from rag_dialog.knowledge.readers.columns import Columns
from rag_dialog.knowledge.readers.common import Ids, text_of
from rag_dialog.knowledge.readers.faq import Faq, Row, find_header
from rag_dialog.knowledge.readers.rows import Table, row_sections
from rag_dialog.knowledge.sections import Section, name_in_words

logger = logging.getLogger(__name__)

_DELIMITERS = ",;\t|，；"
_DECLARED = re.compile(r'"?sep=(.)', re.IGNORECASE)

# The module's only setting for this is global. Its default would refuse a long answer.
csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MEMBER_BYTES))


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    cells: list[str]
    source: str
    """The text that the cells were read from, which may be several lines."""
    misquoted: bool = False

    def row(self) -> Row:
        return Row(f"line {self.number}", dict(enumerate(self.cells)))


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    text = text_of(content, encoding)
    lines = [f"{line}\n" for line in text.split("\n")]
    declared = _DECLARED.match(text)
    found: list[str] = []
    for delimiter in (declared[1] if declared else "") + _DELIMITERS:
        records = _records(lines, delimiter)
        columns, names = find_header(record.row() for record in records)
        if columns:
            return _sections(list(records), columns, delimiter, document)
        found = max(found, names, key=len)
    grids = ([line.cells for line in _records(lines, each)] for each in _DELIMITERS)
    header, *rows = max(grids, key=lambda grid: len(grid[0]))
    width = max(map(len, (header, *rows)))
    header, *rows = (row + [""] * (width - len(row)) for row in (header, *rows))
    table = Table((name_in_words(document),), header, rows)
    return list(row_sections(table, document, Ids(document)))


def _records(lines: list[str], delimiter: str) -> Iterator[_Line]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    while (start := reader.line_num) < len(lines):
        try:
            cells, misquoted = next(reader), False
        except csv.Error:
            # Typed by hand, as in: "Away" mode saves power. The quotes are then part of the text.
            cells = [_unquote(cell) for cell in lines[start].split(delimiter)]
            misquoted = reader.line_num > start + 1 or any(cell.count('"') % 2 for cell in cells)
        if any(map(str.strip, cells)):
            yield _Line(start + 1, cells, "".join(lines[start : reader.line_num]), misquoted)


def _unquote(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _sections(lines: list[_Line], columns: Columns, delimiter: str, document: str) -> list[Section]:
    if not lines:
        logger.warning("%s: has no rows under its header", document)
    faq = Faq(document)
    # Some programs end every row but the header with a delimiter.
    padded = len(lines) > 1 and not any(line.cells[-1].strip() for line in lines)
    for line in lines:
        if line.misquoted:
            raise RagDialogError(
                f"line {line.number} has a quotation mark that is not closed properly; "
                "put the cell in quotation marks and double those inside it"
            )
        faq.add(_fit(line, columns, delimiter, padded).row(), columns)
    return faq.sections()


def _fit(line: _Line, columns: Columns, delimiter: str, padded: bool) -> _Line:
    """Mends a row with more cells than the header if that is safe, and refuses it otherwise."""
    width = len(columns.names)
    asks, answers = columns.pairs[-1]
    if len(line.cells) <= width:
        return line
    only_empty = not any(map(str.strip, islice(line.cells, width, None)))
    if only_empty and (padded or answers == width - 1 or not line.cells[width - 1].strip()):
        return line
    *before, rest = line.source.split(delimiter, width - 1)
    if (
        (asks, answers) == (width - 2, width - 1)
        and line.cells[asks].rstrip().endswith(("?", "？"))
        and not any(cell.lstrip().startswith('"') for cell in (*before, rest))
    ):
        return _Line(line.number, [*before, rest], line.source)
    raise RagDialogError(
        f"line {line.number} has {len(line.cells)} cells but the header has {width}; "
        f"put quotation marks around a cell that holds {delimiter!r}"
    )
