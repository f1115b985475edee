"""Finds a section again after its document has been edited, moved or indexed afresh."""

from difflib import SequenceMatcher
from typing import Self
from zlib import crc32

from pydantic import BaseModel, Field

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.indexing.records import RECORDS
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section
from rag_dialog.knowledge.view import View
from rag_dialog.text.terms import terms

LESSONS = "lessons"
"""The document that taught answers count as. It has no suffix, so no file can take its name."""

_OPENING = 200  # characters
_TRIED = 20
_ALIKE = 0.8
_TELLING = 40  # characters. A shorter text, such as "Yes.", may answer anything


class Place(BaseModel, frozen=True, extra="forbid"):
    """An id alone will not do: that of a row or a paragraph is its number, which can shift."""

    id: str
    document: str = ""
    headings: tuple[str, ...] = ()
    opening: str = Field(default="", max_length=_OPENING, repr=False)
    checksum: int = Field(default=0, repr=False)
    """Of its text."""

    @classmethod
    def of(cls, section: Section) -> Self:
        return cls(
            id=section.id,
            document=section.document,
            headings=section.headings,
            opening=section.text[:_OPENING],
            checksum=crc32(section.text.encode()),
        )

    @property
    def name(self) -> str:
        return PATH_SEPARATOR.join(self.headings) or self.id

    def find(self, view: View) -> Entry | None:
        """None if it has gone, or several sections could be it."""
        held = view.find(self.id)
        if self.document in ("", RECORDS, LESSONS):  # there an id never shifts
            return held
        if held and all(self._fit(held.section)):
            return held
        words = dict.fromkeys(terms(" ".join([*self.headings[-2:], self.opening])), 1.0)
        found = view.entries(KeywordQuery(view, words).best(_TRIED))
        fits = {e.key: (self._fit(e.section), e) for e in [*found, *filter(None, [held])]}.values()
        best = max((fit for fit, _ in fits), default=())
        likeliest = [entry for fit, entry in fits if fit == best and any(fit)]
        if held in likeliest:
            return held
        return likeliest[0] if len(likeliest) == 1 else None

    def _fit(self, section: Section) -> tuple[bool, bool, bool]:
        """Whether it is unchanged, was edited in its place, or was renamed or moved."""
        same = crc32(section.text.encode()) == self.checksum
        here, named = section.document == self.document, section.headings == self.headings
        alike = same or SequenceMatcher(None, self.opening, section.text[:_OPENING], False).ratio()
        if here and named:
            return alike >= _ALIKE, bool(self.headings) or alike >= _ALIKE, same
        return False, False, same and (named or (here and len(section.text) >= _TELLING))
