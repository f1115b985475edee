"""Reads CSV and TSV."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.archives import LARGEST_MEMBER_BYTES
from rag_dialog.knowledge.readers.columns import Columns
from rag_dialog.knowledge.readers.common import Ids, text_of
from rag_dialog.knowledge.readers.cues import SAMPLE, share
from rag_dialog.knowledge.readers.faq import Faq, Row, find_header
from rag_dialog.knowledge.readers.faq_sheets import is_faq, take_sideways
from rag_dialog.knowledge.readers.grid import Cell, Sheet, visible_lines
from rag_dialog.knowledge.readers.sheets import sheet_sections
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

_DELIMITERS = ",;\t|，；"
_RAREST_FIRST = "\t;|,；，"
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep the zeros of 007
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
    for delimiter in (declared[1] if declared else "") + _DELIMITERS:
        records = _records(lines, delimiter)
        columns, count = find_header(record.row() for record in records)
        if columns and is_faq(columns, [each.row() for each in islice(records, SAMPLE)]):
            records = _records(lines, delimiter)
            above, below = list(islice(records, count))[:-1], list(records)
            ids = Ids(document)
            sections = _faq(below, columns, delimiter, document, ids)
            if sum(sum(map(bool, line.cells)) > 1 for line in above) > 1 + bool(declared):
                sections += _tables(above, document, ids)
            return sections
    if declared:
        lines[0] = "\n"
    delimiter = declared[1] if declared else _delimiter(lines, document)
    if sections := _tables(_records(lines, delimiter), document, Ids(document)):
        return sections
    raise RagDialogError("it holds no text; add some or remove it")


def _delimiter(lines: list[str], document: str) -> str:
    """The one that gives most rows one width. Commas are also decimal marks, so they come late."""

    def fit(delimiter: str) -> float:
        records = list(islice(_records(lines[:2000], delimiter), 200))
        split = [each for each in records if len(each.cells) > 1 and not each.misquoted]
        if not split:
            return 0
        if delimiter != "\t" and split[0] is not records[0]:
            # In a list of one column, commas are punctuation.
            prose = re.compile(rf"{re.escape(delimiter)} |[，；]" if delimiter != "|" else "$^")
            unspaced = re.compile(rf"{re.escape(delimiter)}(?! )")
            spaced = all(prose.search(e.source) and not unspaced.search(e.source) for e in split)
            if len(split) * 2 < len(records) and (spaced or len(split) < 2):
                return 0
            if spaced and max(len(each.cells) for each in split) == 2:
                return 0
        if not delimiter.isascii() and share("。" in each.source for each in records) > 0.5:
            return 0
        usual = max(Counter(len(each.cells) for each in split).values())
        quoted = share(any(cell.count('"') for cell in each.cells) for each in split)
        return (len(split) + usual) / len(records) - quoted / 10

    fits = {each: fit(each) for each in _RAREST_FIRST}
    if document.lower().endswith(".tsv") and fits["\t"]:
        return "\t"
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > 0.3 else "\0"


def _tables(lines: Iterable[_Line], document: str, ids: Ids) -> list[Section]:
    sheet, extra = Sheet(""), 0
    numbers: dict[int, int] = {}
    for line in lines:
        _check_quotes(line)
        row = line.number - 1 - extra
        extra += line.source.count("\n") - 1  # a cell's line breaks are no blank rows
        numbers[row], sheet.fields[row] = line.number - 1, len(line.cells)
        for column, text in enumerate(line.cells):
            sheet.put(row, column, Cell(text.strip()))
    visible = visible_lines(sheet)
    for each in visible:
        each.number = numbers[each.number]
    rest = take_sideways(sheet, visible, faq := Faq(document))
    return faq.sections(ids, alone=not rest) + sheet_sections(sheet, rest, document, ids)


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
            if "=" in lines[start]:
                cells = [kept[1] if (kept := _TEXT_FORMULA.fullmatch(c)) else c for c in cells]
            yield _Line(start + 1, cells, "".join(lines[start : reader.line_num]), misquoted)


def _unquote(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _faq(
    lines: list[_Line], columns: Columns, delimiter: str, document: str, ids: Ids
) -> list[Section]:
    if not lines:
        logger.warning("%s: has no rows under its header", document)
    faq = Faq(document)
    # Some programs end every row but the header with a delimiter.
    padded = len(lines) > 1 and not any(line.cells[-1].strip() for line in lines)
    for line in lines:
        _check_quotes(line)
        faq.add(_fit(line, columns, delimiter, padded).row(), columns)
    return faq.sections(ids)


def _check_quotes(line: _Line) -> None:
    if line.misquoted:
        raise RagDialogError(
            f"line {line.number} has a quotation mark that is not closed properly; "
            "put the cell in quotation marks and double those inside it"
        )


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
