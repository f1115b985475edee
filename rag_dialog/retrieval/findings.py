"""What a retriever is asked, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol
from zlib import crc32

from pydantic import BaseModel, Field

from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import Language


class Part(BaseModel, frozen=True):
    """The stretches of a section's text that answer a question."""

    spans: tuple[tuple[int, int], ...]
    checksum: int
    """Of the text, which may change."""

    @classmethod
    def of(cls, text: str, spans: Sequence[tuple[int, int]]) -> "Part":
        return cls(spans=tuple(spans), checksum=crc32(text.encode()))

    def within(self, text: str) -> list[str]:
        """Nothing, if it is no longer the same."""
        same = crc32(text.encode()) == self.checksum
        return [text[start:end] for start, end in self.spans if same]


class Candidate(BaseModel, frozen=True):
    """A section that was considered, with the main signals behind its score."""

    id: str
    document: str
    headings: list[str]
    score: float
    similarity: float
    """The cosine of its closest passage or sentence to the message."""
    keywords: float | None = None
    """BM25, as a share of the most that the message could score."""
    history: float | None = None
    """How much of the recent conversation was on its topic."""
    reranker: float | None = None
    """The reranker's logit, if it read this section."""
    updated: bool = False
    """Whether the record ahead of it changes a part of it, so that both are quoted."""
    follows: bool = Field(default=False, repr=False)
    """Whether it is quoted after the best, as a further row or the rest of a provision."""
    more_rows: bool = Field(default=False, repr=False)
    """Whether more rows match than are quoted."""
    part: Part | None = Field(default=None, repr=False)
    """What is quoted of it, if not all."""
    read: dict[int, float | None] = Field(default={}, repr=False)
    """The places of the sentences that were read, each with its chance of being the answer."""


@dataclass(frozen=True)
class Hit:
    entry: Entry
    candidate: Candidate

    @classmethod
    def of(cls, entry: Entry, score: float, similarity: float, **signals: object) -> "Hit":
        section = entry.section
        candidate = Candidate(
            id=section.id,
            document=section.document,
            headings=list(section.headings),
            score=min(max(score, 0.0), 1.0),
            similarity=similarity,
        )
        return cls(entry, candidate.model_copy(update=signals))

    def quoting(self, part: Part | None) -> "Hit":
        return Hit(self.entry, self.candidate.model_copy(update={"part": part}))

    def scoring(self, score: float) -> "Hit":
        return Hit(self.entry, self.candidate.model_copy(update={"score": min(score, 1.0)}))


@dataclass(frozen=True)
class Findings:
    """None of it depends on the threshold."""

    hits: Sequence[Hit]
    """Best first."""
    score: float
    history: History
    """With this turn in it."""
    rivals: Sequence[Hit] = ()
    """The best section of each of two or three topics, if they are about equally likely."""
    lesson: str | None = None
    """The id of the lesson that did most to change it, if any did."""
    settled: bool = False
    """Whether that was taught on this very question."""

    def scoring(self, score: float) -> "Findings":
        """With no higher a score than this."""
        hits = [hit.scoring(min(hit.candidate.score, score)) for hit in self.hits]
        return replace(self, hits=hits, score=min(self.score, score))


Narrowing = Callable[[Sequence[Entry]], list[Entry]]
"""Gives the sections to choose among, in place of those that were found."""


class Retriever(Protocol):
    identity: dict[str, str]
    """What its scores depend on, by name. A calibration holds only for these."""
    fingerprints: list[str]
    """Of its models, whose content can change under one name."""
    default_threshold: float
    gives_chances: bool
    """Whether a score is the chance of being right. A cosine cannot tell what is sure."""
    fitted: bool
    """Whether those chances were fitted for the models in use."""

    def retrieve(
        self,
        message: str,
        language: Language,
        history: History,
        earlier: Sequence[str],
        k: int,
        quick: bool = False,
        narrow: Narrowing = list,
    ) -> Findings:
        """The `k` best sections for a message, which follows the `earlier` ones.

        It runs within a reading of its bases. A `quick` search does without the reranker.
        """
