"""Finds the intents that a message may mean, and measures each against it and its history."""

import re
from collections.abc import Sequence
from functools import cached_property

import faiss
import numpy as np

from rag_dialog.dialogue.state import Answer, Trail
from rag_dialog.dialogue.understanding.clauses import split_sentences
from rag_dialog.knowledge.keywords import terms
from rag_dialog.language import detect_language
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.parity import unit
from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.retrieval.scales import Scale
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import shipped_probes

_CANDIDATES = 8
_SENTENCES = 4


class Intents:
    def __init__(self, intents: Sequence[str], encoder: Encoder, scale: Scale) -> None:
        self.names = list(dict.fromkeys(intents))
        self._places = {name: place for place, name in enumerate(self.names)}
        self._encoder, self._scale = encoder, scale
        self._reader = AspectReader(shipped_probes(), use_vectors=scale.native)
        self.texts = [re.sub(r"_+", " ", name).strip() or name for name in self.names]
        self._vectors = np.stack([encoder.embed_query(text) for text in self.texts])
        self._index = faiss.IndexFlatIP(self._vectors.shape[1])
        self._index.add(self._vectors)
        self._terms = [frozenset(terms(text)) for text in self.texts]
        self._languages = [detect_language(text) for text in self.texts]

    def measure(self, static: Answer, trail: Trail) -> tuple[list[str], Signals]:
        """The likeliest intents, and their signals.

        `static` is what the documents have for the message.
        """
        message, embed = static.message, self._encoder.embed_recent
        vector = embed(message)
        before = embed(trail.message) if trail.message else np.zeros_like(vector)
        blend = unit(vector + before)
        sentences = [message, *map(str.strip, split_sentences(message)[-_SENTENCES:])]
        parts = np.stack([embed(each) for each in dict.fromkeys(sentences)])
        found = self._index.search(np.vstack([parts, blend]), min(_CANDIDATES, len(self.names)))[1]
        remembered = [self._places[name] for name in trail.intents if name in self._places]
        places = list(dict.fromkeys([*found.ravel().tolist(), *remembered]))

        def each(value: float | None) -> Floats:
            return np.full(len(places), value or 0, np.float32)

        own, language, said = self._vectors[places], detect_language(message), set(terms(message))
        similarity = self._scale((own @ parts.T).max(axis=1))
        same = np.array([self._languages[place] == language for place in places])
        english = similarity
        if language == "en" and same.any() and self._encoder.english:
            cosines = self._english[places] @ self._encoder.english.embed_recent(message)
            english = np.where(same, cosines, similarity)
        best = static.candidates[0] if static.candidates else None
        followed = np.array([trail.intents.get(self.names[p], 0) for p in places], np.float32)
        return [self.names[place] for place in places], {
            "similarity": similarity,
            "english": english,
            "words": np.array([_share(self._terms[place], said) for place in places], np.float32),
            "foreign": (~same).astype(np.float32),
            "behind": similarity.max() - similarity,
            "english_behind": english.max() - english,
            "blend": self._scale(own @ blend),
            "followed": followed,
            "other_followed": followed.max() - followed,
            "likeness": each(float(self._scale(vector @ before)) if trail.message else 0),
            "standalone": each(self._reader.standalone(message, vector)),
            "length": each(np.log1p(len(said))),
            "static": each(static.score),
            "static_similarity": each(best.similarity if best else 0),
            "static_keywords": each(best.keywords if best else 0),
            "static_history": each(best.history if best else 0),
            "no_static": each(best is None),
            "chinese": each(language == "zh"),
        }

    @cached_property
    def _english(self) -> Floats:
        assert self._encoder.english
        return np.stack([self._encoder.english.embed_query(text) for text in self.texts])


def _share(wanted: frozenset[str], said: set[str]) -> float:
    return len(wanted & said) / max(min(len(wanted), len(said)), 2)
