"""A view with some sections held out, as if they had never been indexed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats
from rag_dialog.text.language import Language


class HeldOutView:
    """See `View`."""

    def __init__(self, view: View, ids: Collection[str]) -> None:
        self._view, self._ids = view, ids
        self._hidden = {entry.key: entry for each in ids if (entry := view.find(each))}

    def statistics(self) -> tuple[int, float]:
        sections, mean = self._view.statistics()
        left, lost = sections - len(self._hidden), sum(e.length for e in self._hidden.values())
        return left, (sections * mean - lost) / left if left else 0.0

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        return self._best(self._view.nearest(vector, k + len(self._hidden), language), k)

    def frequencies(self, terms: TermNumbers) -> Keys:
        lost = sum(np.isin(terms, entry.term_numbers) for entry in self._hidden.values())
        return np.asarray(self._view.frequencies(terms) - lost)

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        return self._best(self._view.matching(terms, weights, k + len(self._hidden)), k)

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        return self._view.entries(self._shown(keys))

    def find(self, section_id: str) -> Entry | None:
        return None if section_id in self._ids else self._view.find(section_id)

    def topic_around(self, entry: Entry, k: int) -> list[int]:
        return self._shown(self._view.topic_around(entry, k))

    def sample(self, language: Language, k: int) -> list[int]:
        return self._shown(self._view.sample(language, k + len(self._hidden)))[:k]

    def document_names(self) -> list[str]:
        return self._view.document_names()

    def document_keys(self, name: str) -> list[int]:
        return self._shown(self._view.document_keys(name))

    def outline(self, document: str | None = None) -> list[Section]:
        return [each for each in self._view.outline(document) if each.id not in self._ids]

    def _shown(self, keys: Iterable[int]) -> list[int]:
        return [key for key in keys if key not in self._hidden]

    def _best(self, found: Mapping[int, float], k: int) -> dict[int, float]:
        return {key: found[key] for key in islice(self._shown(found), k)}
