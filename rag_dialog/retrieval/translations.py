"""Prefers the user's language, in a base that says the same things in both.

Where file names do not say which sections are translations of each other,
meaning decides. Cosines alone cannot tell a translation from a neighbour: "What to do"
for two conditions can be closer than a section and its translation. So two sections must be each
other's nearest, most of their topics must pair up too, and the bar is lower only if the base is
translated as a whole.
"""

from collections import Counter
from functools import lru_cache, partial
from statistics import median

from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.passages import MOST_SECTIONS_IN_A_TOPIC
from rag_dialog.knowledge.view import View
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.translated_files import TranslatedFiles
from rag_dialog.text.language import Language

_LEAST_COSINE = 0.83
_LEAST_COSINE_IF_TRANSLATED = 0.55
_MEDIAN_COSINE_IF_TRANSLATED = 0.77
_SAMPLE = 15
_CANDIDATES = 6
_CACHED = 2048
_CACHED_VIEWS = 4


class Translations:
    def __init__(self, bases: Bases, scale: Scale) -> None:
        self._bases, self.scale = bases, scale
        self._pairs = lru_cache(_CACHED_VIEWS)(partial(_Pairs, scale=scale))

    def localize(self, entry: Entry, language: Language) -> Entry:
        """The section that says the same in `language`, or `entry` itself if there is none."""
        if entry.language == language:
            return entry
        return self._pairs(self._bases.view).counterpart(entry, language)


class _Pairs:
    def __init__(self, view: View, scale: Scale) -> None:
        self._view, self._scale = view, scale
        self.counterpart = lru_cache(_CACHED)(self._find_counterpart)
        self._partner = lru_cache(_CACHED)(self._find_partner)
        self._least_cosine = lru_cache(self._find_least_cosine)
        self._twins = TranslatedFiles(view, scale)

    def _find_counterpart(self, entry: Entry, language: Language) -> Entry:
        return self._twins.find(entry, language) or self._by_meaning(entry, language)

    def _by_meaning(self, entry: Entry, language: Language) -> Entry:
        least = self._least_cosine(entry.language, language)
        siblings = self._topic(entry, entry.language)
        partners = {}
        for tried, sibling in enumerate(siblings, start=1):
            cosine, partner = self._partner(sibling, language, least)
            if cosine:
                partners[sibling.key] = partner
            elif 2 * (tried - len(partners)) > len(siblings):
                return entry
        for topic, votes in Counter(other.topic for other in partners.values()).most_common(1):
            if 2 * votes >= len(siblings):
                agreed = {key: other for key, other in partners.items() if other.topic == topic}
                sections = self._topic(next(iter(agreed.values())), language)
                unpaired = [s for s in sections if s.key not in {o.key for o in agreed.values()}]
                return agreed.get(entry.key) or _closest(entry, unpaired)
        return entry

    def _find_least_cosine(self, source: Language, target: Language) -> float:
        sample = self._view.entries(self._view.sample(source, _SAMPLE))
        cosines = [self._partner(e, target, _LEAST_COSINE_IF_TRANSLATED)[0] for e in sample]
        usual = median(cosines or [0.0])
        translated = usual >= _MEDIAN_COSINE_IF_TRANSLATED
        return _LEAST_COSINE_IF_TRANSLATED if translated else _LEAST_COSINE

    def _find_partner(self, entry: Entry, language: Language, least: float) -> tuple[float, Entry]:
        """Its nearest section in `language`, with their cosine: 0 unless it is close and mutual."""
        other = self._nearest(entry, language)
        cosine = float(self._scale(other.centre @ entry.centre))
        if (
            other is entry
            or cosine < least
            or self._nearest(other, entry.language).key != entry.key
        ):
            return 0.0, entry
        return cosine, other

    def _nearest(self, entry: Entry, language: Language) -> Entry:
        keys = self._view.nearest(entry.centre, _CANDIDATES, language)
        return _closest(entry, self._view.entries(keys))

    def _topic(self, entry: Entry, language: Language) -> list[Entry]:
        keys = self._view.topic_around(entry, MOST_SECTIONS_IN_A_TOPIC)
        return [other for other in self._view.entries(keys) if other.language == language]


def _closest(entry: Entry, others: list[Entry]) -> Entry:
    return max(others, key=lambda other: float(other.centre @ entry.centre), default=entry)
