"""Turns the rows of an FAQ into sections: the question is matched, and the answer is quoted."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from pydantic import JsonValue

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.columns import Columns, find_columns
from rag_dialog.knowledge.readers.common import Ids, one_line, warn
from rag_dialog.knowledge.readers.html import fragment_text
from rag_dialog.knowledge.readers.vocabulary import ID_COLUMN
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

MOST_ROWS_ABOVE_HEADER = 50

_BETWEEN_WORDINGS = re.compile(r"[\n|｜;；]|##|(?<=[?？])[,，、/]|(?<=？)")
_STEP = re.compile(r"^(\d{1,3})[.)）、]", re.MULTILINE)
_LONGEST_LABEL = 40
# Help desks export answers so. One that only mentions a tag is text.
_HTML = re.compile(r"(?is)<(?:p|div|[ou]l|table|h[1-6])[\s>].*</(?:p|div|[ou]l|table)>")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: Mapping[int, JsonValue]
    """By column, counted from 0. Empty cells may be absent."""
    merged: Collection[int] = ()
    """The columns whose cell reaches down from the row above."""

    def text(self, column: int | None) -> str:
        return "" if column is None else _text(self.cells.get(column), self.place)

    def names(self) -> tuple[str, ...]:
        return tuple(map(self.text, range(max(self.cells, default=-1) + 1)))


@dataclass
class _Entry:
    headings: tuple[str, ...]
    metadata: dict[str, JsonValue]
    questions: list[str]
    answers: list[str] = field(default_factory=list)


def find_header(rows: Iterable[Row]) -> tuple[Columns | None, int]:
    """Takes the rows up to the header, and says how many those are."""
    for count, row in enumerate(islice(rows, MOST_ROWS_ABOVE_HEADER + 1), start=1):
        if columns := find_columns(row.names()):
            return columns, count
    return None, 0


class Faq:
    """Gathers one document's rows."""

    def __init__(self, document: str) -> None:
        self._document = document
        self._entries: list[_Entry] = []
        self._above: dict[int, _Entry] = {}
        self._losses: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, row: Row, columns: Columns) -> None:
        for asks, answers in columns.pairs:
            question, answer = one_line(row.text(asks)), row.text(answers)
            if _HTML.fullmatch(answer):
                answer = fragment_text(answer)
            if (question, answer) == (one_line(columns.names[asks]), columns.names[answers]):
                continue  # the header again, above a further block of rows
            similar = _wordings(row, columns)
            above = self._above.pop(asks, None)
            if above and (
                asks in row.merged
                or (not question and (_is_next_step(above, answer) if answer else similar))
            ):
                entry = above
            elif question and answer:
                category = one_line(row.text(columns.category))
                headings = (category, question) if category else (question,)
                entry = _Entry(headings, _metadata(row, columns), [question])
                self._entries.append(entry)
            else:
                if question or answer:
                    missing = "answer" if question else "question"
                    self._losses[f"left out rows with no {missing}"].append(row.place)
                continue
            if answer and not (entry is above and answers in row.merged):
                entry.answers.append(answer)
            entry.questions += similar
            self._above[asks] = entry
            if not _name(columns, answers + 1) and row.text(answers + 1):
                loss = "the cell after the answer has no column name, and is not quoted"
                self._losses[loss].append(row.place)

    def sections(self, ids: Ids, alone: bool = True) -> list[Section]:
        """`alone` says that the document holds nothing else."""
        for loss, places in self._losses.items():
            warn(logger, self._document, loss, list(dict.fromkeys(places)))
        if alone and self._losses and not self._entries:
            raise RagDialogError("no row has both a question and an answer")
        _tell_apart(self._entries)
        return [
            Section(
                ids.take(entry.headings),
                self._document,
                entry.headings,
                "\n".join(entry.answers),
                questions=tuple(dict.fromkeys(entry.questions)),
                metadata=entry.metadata,
            )
            for entry in self._entries
        ]


def row_ids(section: Section) -> list[str]:
    """What the row that it was made from has in any column such as "id" or "No."."""
    cells = (cell for name, cell in section.metadata.items() if ID_COLUMN.search(name))
    return [str(cell) for cell in cells if isinstance(cell, str | int)]


def _is_next_step(above: _Entry, answer: str) -> bool:
    steps, step = _STEP.findall("".join(above.answers[-1:])), _STEP.match(answer)
    return bool(steps and step and int(step[1]) == int(steps[-1]) + 1)


def _tell_apart(entries: list[_Entry]) -> None:
    """Rows with one question are headed by the cells in which they differ, such as their city."""
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.headings].append(entry)
    for group in (each for each in alike.values() if each[1:]):
        names = dict.fromkeys(name for entry in group for name in entry.metadata)
        telling = [
            name
            for name in names
            if not ID_COLUMN.search(name) and len({str(e.metadata.get(name)) for e in group}) > 1
        ]
        for entry in group:
            cells = (entry.metadata.get(name) for name in telling)
            short = (one_line(c) for c in cells if isinstance(c, str) and len(c) <= _LONGEST_LABEL)
            if label := ", ".join(short):
                entry.headings = (*entry.headings[:-1], label, entry.headings[-1])


def _text(value: JsonValue, place: str) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return "\n".join(filter(None, (_text(item, place) for item in value)))
    if isinstance(value, dict):
        raise RagDialogError(f"{place} has an object where text is expected; make it a string")
    return "" if value is None else json.dumps(value)


def _wordings(row: Row, columns: Columns) -> list[str]:
    cells = (row.text(column) for column in sorted(columns.similar.intersection(row.cells)))
    wordings = (one_line(part) for cell in cells for part in _BETWEEN_WORDINGS.split(cell))
    return [wording for wording in wordings if re.search(r"\w", wording)]


def _name(columns: Columns, column: int) -> str:
    return one_line(columns.names[column]) if column < len(columns.names) else ""


def _metadata(row: Row, columns: Columns) -> dict[str, JsonValue]:
    used = {columns.category, *columns.similar, *(c for pair in columns.pairs for c in pair)}
    metadata: dict[str, JsonValue] = {}
    for column, cell in row.cells.items():
        value = cell.strip() if isinstance(cell, str) else cell
        if column not in used and value not in ("", None):
            name = _name(columns, column)
            metadata[name if name and name not in metadata else f"column {column + 1}"] = value
    return metadata
