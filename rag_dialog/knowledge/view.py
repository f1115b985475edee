"""What retrieval sees of the knowledge: candidates and their raw data, but no scores."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.sections import Section
from rag_dialog.models.backend import Floats
from rag_dialog.text.language import Language


class View(Hashable, Protocol):
    """The sections that passed a filter at one moment. No write changes it.

    It may be used only within the `reading` that gave it. While nothing changes, each reading
    gives the same one, so it can be the key of a cache.
    """

    def statistics(self) -> tuple[int, float]:
        """The number of sections, and their mean length in terms."""

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        """The keys of the `k` sections with the nearest vectors and their cosines, best first."""

    def frequencies(self, terms: TermNumbers) -> Keys:
        """The number of sections that hold each term."""

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        """The keys of the `k` best sections by BM25 and their scores, best first."""

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        """Those that are in view, in the order given."""

    def find(self, section_id: str) -> Entry | None: ...

    def topic_around(self, entry: Entry, k: int) -> list[int]:
        """The keys of the `k` sections of the entry's topic that lie closest to it."""

    def sample(self, language: Language, k: int) -> list[int]:
        """The keys of `k` sections from all over the base, the same ones each time."""

    def document_names(self) -> list[str]: ...

    def document_keys(self, name: str) -> list[int]:
        """In the document's order."""

    def outline(self, document: str | None = None) -> list[Section]:
        """Every section, or those of one document, in order and without their text."""
