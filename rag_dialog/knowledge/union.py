"""Several views as one, so that a bot ranks and gates the sections of all its bases together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats
from rag_dialog.text.language import Language

_CACHED_ENTRIES = 2048


class UnionView:
    """An id or document name that an earlier base has too is led by its own base's name."""

    def __init__(self, views: Mapping[str, View]) -> None:
        self._views = list(views.values())
        self._prefixes = [f"{name}:" for name in views]
        self._entry = lru_cache(_CACHED_ENTRIES)(self._read_entry)
        self._has_document = lru_cache(_CACHED_ENTRIES)(self._find_document)

    def statistics(self) -> tuple[int, float]:
        each = [view.statistics() for view in self._views]
        total = sum(sections for sections, _ in each)
        return total, sum(sections * mean for sections, mean in each) / max(total, 1)

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        return self._best([view.nearest(vector, k, language) for view in self._views], k)

    def frequencies(self, terms: TermNumbers) -> Keys:
        return np.asarray(np.sum([view.frequencies(terms) for view in self._views], axis=0))

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        return self._best([view.matching(terms, weights, k) for view in self._views], k)

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        return [entry for key in keys if (entry := self._entry(key))]

    def find(self, section_id: str) -> Entry | None:
        for base, own_id in self._readings(section_id):
            if entry := self._views[base].find(own_id):
                return self._entry(self._key(base, entry.key))
        return None

    def topic_around(self, entry: Entry, k: int) -> list[int]:
        key, base = divmod(entry.key, len(self._views))
        view = self._views[base]
        around = (each for own in view.entries([key]) for each in view.topic_around(own, k))
        return [self._key(base, each) for each in around]

    def sample(self, language: Language, k: int) -> list[int]:
        ranked = [
            dict(zip(v.sample(language, k), range(0, -k, -1), strict=False)) for v in self._views
        ]
        return list(self._best(ranked, k))

    def document_names(self) -> list[str]:
        views = enumerate(self._views)
        return [
            self._document(base, name) for base, view in views for name in view.document_names()
        ]

    def document_keys(self, name: str) -> list[int]:
        for base, own_name in self._readings(name):
            if keys := self._views[base].document_keys(own_name):
                return [self._key(base, key) for key in keys]
        return []

    def outline(self, document: str | None = None) -> list[Section]:
        if document is None:
            views = enumerate(self._views)
            return [self._named(base, each) for base, view in views for each in view.outline()]
        for base, own_name in self._readings(document):
            if sections := self._views[base].outline(own_name):
                return [self._named(base, section) for section in sections]
        return []

    def _key(self, base: int, key: int) -> int:
        return key * len(self._views) + base

    def _best(self, found: Sequence[Mapping[int, float]], k: int) -> dict[int, float]:
        scores = {self._key(b, key): s for b, each in enumerate(found) for key, s in each.items()}
        return dict(sorted(scores.items(), key=lambda pair: -pair[1])[:k])

    def _readings(self, name: str) -> list[tuple[int, str]]:
        """The bases that it may be in, with what it is called there."""
        prefixes = list(enumerate(self._prefixes))
        led = [(base, name.removeprefix(p)) for base, p in prefixes if name.startswith(p)]
        return [(base, name) for base, _ in prefixes] + led

    def _read_entry(self, key: int) -> Entry | None:
        own, base = divmod(key, len(self._views))
        for entry in self._views[base].entries([own]):
            return replace(entry, section=self._named(base, entry.section), key=key)
        return None

    def _named(self, base: int, section: Section) -> Section:
        taken = any(view.find(section.id) for view in self._views[:base])
        section_id = self._prefixes[base] * taken + section.id
        return replace(section, id=section_id, document=self._document(base, section.document))

    def _document(self, base: int, name: str) -> str:
        taken = any(self._has_document(earlier, name) for earlier in range(base))
        return self._prefixes[base] * taken + name

    def _find_document(self, base: int, name: str) -> bool:
        return bool(self._views[base].document_keys(name))
