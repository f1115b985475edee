"""Finds translations by their files: en/burns.md and zh/burns.md, with sections in one order."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.models.scales import Scale
from rag_dialog.text.language import Language

_LEAST_FILES = 3  # that two folders have in common; one shared name may be chance
_LEAST_MEAN_COSINE = 0.5
_SLACK = 0.08  # by which sections may, on average, be nearer another than their own twin
_COMPARED_SECTIONS = 50


class TranslatedFiles:
    """It holds for one view."""

    def __init__(self, view: View, scale: Scale) -> None:
        self._view, self._scale = view, scale
        self._aligned_keys = lru_cache(1024)(self._align)

    def find(self, entry: Entry, language: Language) -> Entry | None:
        keys = self._aligned_keys(entry.section.document)[entry.position : entry.position + 1]
        return next((e for e in self._view.entries(keys) if e.language == language), None)

    @cached_property
    def _twins(self) -> dict[str, str]:
        named = defaultdict(list)
        for path in sorted(map(PurePosixPath, self._view.document_names())):
            named[path.name].append(path)
        pairs = [paths for paths in named.values() if len(paths) == 2]
        shared = Counter((a.parent, b.parent) for a, b in pairs)
        twins = {str(a): str(b) for a, b in pairs if shared[a.parent, b.parent] >= _LEAST_FILES}
        return twins | {b: a for a, b in twins.items()}

    def _align(self, document: str) -> list[int]:
        """The keys of its twin's sections, if they answer to its own one by one."""
        if document not in self._twins:
            return []
        own, other = (self._view.document_keys(name) for name in (document, self._twins[document]))
        ours, theirs = (
            np.array([entry.centre for entry in self._view.entries(keys[:_COMPARED_SECTIONS])])
            for keys in (own, other)
        )
        if not own or len(own) != len(other) or ours.shape != theirs.shape:
            return []
        cosines = self._scale(ours @ theirs.T)
        least = max(_LEAST_MEAN_COSINE, cosines.max(axis=1).mean() - _SLACK)
        return other if cosines.diagonal().mean() >= least else []
