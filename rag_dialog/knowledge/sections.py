"""The values that the knowledge base is made of."""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import BaseModel, JsonValue

PATH_SEPARATOR = " > "

_ROW = re.compile(r"(?:.*\n\n)?\|.*\n\|[-| ]+\n\|.*")  # after any note
_SHEETS = ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"


@dataclass(frozen=True, slots=True)
class Section:
    """The text under one heading, without its sub-sections, or one record."""

    id: str
    document: str
    headings: tuple[str, ...]
    text: str
    pages: tuple[int, ...] = ()
    """Those of a PDF that it stands on, counted from 1."""
    questions: tuple[str, ...] = ()
    """What users may say to ask for it, such as an FAQ's question. Each is matched on its own."""
    metadata: Mapping[str, JsonValue] = field(default_factory=dict, hash=False)
    anchor: str = ""
    """The id of its heading on a web page, without the #. Only readers give it."""
    url: str = ""
    """Where people can read it, if its document is on the web."""

    @property
    def place(self) -> tuple[str, ...]:
        return self.document, *self.headings

    @property
    def above(self) -> tuple[str, ...]:
        """The place of the text that introduces it, if it is under a heading."""
        return self.place[:-1] if self.headings[1:] else ()

    @property
    def path(self) -> str:
        return PATH_SEPARATOR.join(self.headings)

    @property
    def wordings(self) -> list[str]:
        """Those of its questions that are not already a heading."""
        return [each for each in self.questions if each not in self.headings]

    @property
    def is_a_row(self) -> bool:
        """Of a spreadsheet, under its header."""
        own = self.id.startswith(self.document) and not self.questions and is_a_table(self.document)
        return own and bool(_ROW.fullmatch(self.text))

    def as_source(self, score: float) -> "Source":
        return Source(
            id=self.id,
            document=self.document,
            headings=list(self.headings),
            text=self.text,
            score=min(max(score, 0.0), 1.0),
            pages=list(self.pages),
            metadata=deepcopy(dict(self.metadata)),
            url=self.url or None,
        )


class Source(BaseModel, frozen=True):
    """A section or record that was found, with a score from 0 to 1."""

    id: str
    document: str
    headings: list[str]
    text: str
    score: float
    pages: list[int] = []
    metadata: dict[str, JsonValue] = {}
    url: str | None = None
    """Where people can read it, if its document is on the web."""


def name_in_words(document: str) -> str:
    """Without its folder and suffix: "AcmeLtd_budget2024.md" is "Acme Ltd budget 2024"."""
    seams = r"[_\s-]+|(?<=[a-z]{3})(?=[A-Z][a-z])|(?<=[A-Za-z]{2})(?=(?:19|20)\d\d(?!\d))"
    return re.sub(seams, " ", PurePosixPath(document).stem)


def is_a_table(document: str) -> bool:
    """Whether its sections are rows or records."""
    return document.lower().endswith((*_SHEETS, ".json", ".jsonl", ".ndjson"))
