"""A section as the index holds it."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from rag_dialog.knowledge.keywords import TermCounts, TermNumbers
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section, is_a_table, name_in_words
from rag_dialog.models.backend import Floats, unit
from rag_dialog.text.language import Language
from rag_dialog.text.terms import terms

Keys = NDArray[np.int64]
"""A store's own numbers for its sections. A section that changes or moves gets a new one."""

HEADING_VECTORS = 2


@dataclass(frozen=True, eq=False)
class PlacedSection:
    """A section with its place in its document. An entry depends on nothing else."""

    section: Section
    position: int
    depth: int
    """How many of its headings name its topic."""

    @property
    def lead(self) -> str:
        """Text under no heading is about its file's name. An untitled record has none."""
        section = self.section
        whole_file = not section.headings and section.id.startswith(section.document)
        return section.path or (PurePosixPath(section.document).stem if whole_file else "")

    @cached_property
    def title(self) -> str:
        """The topic's name, for people."""
        return self.section.headings[self.depth - 1] if self.depth else self.lead

    @cached_property
    def topic(self) -> str:
        """What it has in common with the sections on the same subject, and with no others."""
        above = self.section.headings[: self.depth] if self.lead else (self.section.id,)
        return "\n".join((self.section.document, *above))

    def fingerprint(self) -> bytes:
        s = self.section
        parts = s.id, s.document, s.headings, s.text, s.pages, s.questions, s.metadata
        written = json.dumps([*parts, self.position, self.depth, *filter(None, [s.url])])
        return blake2b(written.encode(), digest_size=16).digest()


@dataclass(frozen=True, eq=False)
class Entry(PlacedSection):
    language: Language
    passages: tuple[str, ...]
    terms: TermCounts
    vectors: Floats
    """Of the title, the headings below it, each passage, each wording, and each sentence."""
    english_vectors: Floats | None
    """Of the title, each passage and each wording, if the English encoder read the section."""
    key: int = 0
    """Given by the store."""

    @property
    def text_vectors(self) -> Floats:
        return self.vectors[HEADING_VECTORS:]

    @property
    def passage_vectors(self) -> Floats:
        return self.text_vectors[: len(self.passages)]

    @cached_property
    def wording_vectors(self) -> Floats:
        return self.text_vectors[len(self.passages) :][: len(self.section.wordings)]

    @property
    def english_wording_vectors(self) -> Floats | None:
        table = self.english_vectors
        return None if table is None else table[1 + len(self.passages) :]

    @cached_property
    def term_numbers(self) -> TermNumbers:
        return np.ascontiguousarray(self.terms["term"])

    @cached_property
    def term_counts(self) -> Floats:
        return self.terms["count"].astype(np.float32)

    @cached_property
    def length(self) -> float:
        """In terms."""
        return float(self.term_counts.sum())

    @cached_property
    def centre(self) -> Floats:
        """One vector for the whole section."""
        return unit(self.passage_vectors.sum(axis=0))

    @cached_property
    def english_centre(self) -> Floats | None:
        table = self.english_vectors
        return None if table is None else unit(table[1 : 1 + len(self.passages)].sum(axis=0))

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(terms(self.title))

    @cached_property
    def file_name(self) -> str:
        return name_in_words(self.section.document)

    @cached_property
    def file_terms(self) -> frozenset[str]:
        """None for a row of a table or a record, whose file's name is not its subject."""
        return frozenset(() if is_a_table(self.section.document) else terms(self.file_name))

    @cached_property
    def wording_terms(self) -> list[frozenset[str]]:
        return [frozenset(terms(wording)) for wording in self.section.wordings]

    @cached_property
    def subheading(self) -> str:
        """The headings below the title. A topic's own text has none."""
        headings = self.section.headings
        below = headings[headings.index(self.title) + 1 :] if self.title in headings else ()
        return PATH_SEPARATOR.join(below)
