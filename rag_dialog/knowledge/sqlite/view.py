"""A view of the store in a folder."""

import json
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.filters import DOCUMENT, Filter
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.sqlite.database import IndexFile
from rag_dialog.knowledge.sqlite.postings import Mask, Postings
from rag_dialog.knowledge.sqlite.search_indexes import SearchIndexes
from rag_dialog.knowledge.stores.view import IN_PLACE, StoreView, bounds
from rag_dialog.models.backend import Floats
from rag_dialog.text.language import LANGUAGES, Language


class FolderView(StoreView):
    """Made within a transaction that `derived` has caught up with. See `View`."""

    def __init__(
        self,
        database: IndexFile,
        derived: SearchIndexes,
        read_entry: Callable[[int], Entry],
        where: Filter,
        now: float,
    ) -> None:
        super().__init__(database, read_entry, now)
        self._derived = derived
        self._mask: Mask = derived.languages > 0
        self._mask &= ~self._chosen("SELECT key FROM sections WHERE expires <= ?", now)
        for name, values in where:
            self._mask &= self._labelled(name, values)
        self._selection = derived.select(self._mask)
        self._postings = Postings(derived.segments, self._mask)
        self._languages = derived.languages * self._mask
        self._spoken = {each for each in LANGUAGES if self._in_language(each).any()}

    def statistics(self) -> tuple[int, float]:
        return self._postings.sections, self._postings.mean_length

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        if language not in self._spoken:
            return {}
        k = min(k, self._postings.sections)
        with self._derived.lock:
            return self._derived.vectors[language].nearest(vector, k, self._selection)

    def frequencies(self, terms: TermNumbers) -> Keys:
        return self._postings.frequencies(terms)

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        return self._postings.best(terms, weights, k)

    def _shows(self, key: int) -> bool:
        return key < len(self._mask) and bool(self._mask[key])

    def _in_language(self, language: Language) -> Mask:
        return np.asarray(self._languages == 1 + LANGUAGES.index(language))

    def _keys_in(self, language: Language) -> Keys:
        return np.flatnonzero(self._in_language(language))

    def _labelled(self, name: str, values: Iterable[str]) -> Mask:
        wanted = json.dumps(list(values))
        listed = "SELECT value FROM json_each(?)"
        query = f"SELECT section FROM labels WHERE name = ? AND value IN ({listed})"
        chosen = self._chosen(query, name, wanted)
        for place in values if name == DOCUMENT else ():
            chosen |= self._chosen(IN_PLACE, *bounds(place))
        return chosen

    def _chosen(self, query: str, *values: object) -> Mask:
        chosen = np.zeros(len(self._mask), bool)
        chosen[[key for (key,) in self._database.rows(query, *values)]] = True
        return chosen
