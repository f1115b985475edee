"""Finds the line of a topic that meets a follow-up, for a user who has had its procedure."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag_dialog.classify.tuned import TunedClassifier
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.lines import MOST_LINES, Line, find_lines
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.findings import Hit, Part

_MOST_QUOTED = 3
_AS_GOOD = 0.15  # of the best line's chance
# An encoder that was not tuned: the logits of its cosine, of the keywords, and of "no line".
_COSINE, _KEYWORDS, _NO_LINE = 11.0, 7.5, 6.0
_KEYWORDS_IF_TUNED = 3.0


class Lines(NamedTuple):
    hit: Hit
    """Their section, with them as its part."""
    chance: float
    in_section: float
    """That any line of that section is the one."""
    absent: float
    """That no line is. Only a tuned classifier can tell."""


class LineFinder:
    def __init__(self, encoder: Encoder, classifier: TunedClassifier | None) -> None:
        self._encoder, self._classifier = encoder, classifier

    def is_tuned_for(self, entry: Entry) -> bool:
        tuned = self._classifier
        return bool(tuned and tuned.finds_lines and tuned.label_of(entry.section.document))

    def find(self, query: Query, sections: Sequence[Entry]) -> Lines | None:
        found = [(entry, line) for entry in sections for line in find_lines(entry.section)]
        if not 0 < len(found) <= MOST_LINES:
            return None
        tuned = self._classifier if self.is_tuned_for(sections[0]) else None
        odds = np.exp(self._logits(query, [line for _, line in found], tuned))
        chances = odds / (1 + odds.sum())
        entry = found[int(chances.argmax())][0]
        own = [i for i in np.argsort(-chances).tolist() if found[i][0] is entry]
        chosen = [i for i in own[:_MOST_QUOTED] if chances[i] >= _AS_GOOD * chances.max()]
        spans = sorted({span for i in chosen for span in found[i][1].spans})
        hit = Hit.of(entry, 1.0, 0.0).quoting(Part.of(entry.section.text, spans))
        absent = 1 - float(chances.sum()) if tuned else 0.0
        return Lines(hit, float(chances[chosen].sum()), float(chances[own].sum()), absent)

    def _logits(self, query: Query, lines: Sequence[Line], tuned: TunedClassifier | None) -> Floats:
        """Against that of there being no line."""
        message, shared = query.text[-LONGEST_MESSAGE:], _shared_keywords(query.terms, lines)
        if tuned:
            logits = tuned.line_logits(message, [line.passage for line in lines])
            return np.asarray(logits + _KEYWORDS_IF_TUNED * shared, np.float32)
        vectors = self._encoder.embed_queries([line.text for line in lines])
        cosines = np.vecdot(vectors, self._encoder.embed_recent(message))
        return np.asarray(_COSINE * cosines + _KEYWORDS * shared - _NO_LINE, np.float32)


def _shared_keywords(terms: Sequence[str], lines: Sequence[Line]) -> Floats:
    """The share of the message's that each line has. One that many lines have counts less."""
    counts = Counter(term for line in lines for term in line.terms)
    weights = {term: np.log1p(len(lines) / (counts[term] + 0.5)) for term in terms}
    held = [sum(weights.get(term, 0) for term in line.terms) for line in lines]
    return np.asarray(np.divide(held, sum(weights.values()) or 1), np.float32)
