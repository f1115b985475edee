"""Measures a message against the references' intents, and chooses those that it means."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import faiss
import numpy as np
from pydantic import BaseModel

from rag_dialog.dialogue.references.wording import as_said, is_connected
from rag_dialog.dialogue.state import Answer, Trail
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.probes import AspectReader, ProbeReader
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import Formula, Probe, apply, shipped_probes
from rag_dialog.text.clauses import split_sentences
from rag_dialog.text.language import count_words, detect_language
from rag_dialog.text.terms import terms

FORMULAS_FILE = Path(__file__).with_name("formulas.json")

Chances = Mapping[str, float]
"""For each intent, the chance that the message asks for it. The likeliest comes first."""

_LIKELY = 0.5
_ASIDE = 0.2  # a message that is less likely to be about anything is forgotten
_FORGOTTEN = 0.05


_CANDIDATES = 8
_SENTENCES = 4
_LONG = 15  # words


class Formulas(BaseModel, frozen=True):
    """docs/weights.md says how they are fitted."""

    live: Probe
    asked: Formula
    """The log odds that the message asks for an intent by itself."""
    continued: Formula
    """The log odds that it goes on with an intent that the last message asked for."""


@cache
def shipped_formulas() -> Formulas:
    return Formulas.model_validate_json(FORMULAS_FILE.read_bytes())


def score(intents: list[str], signals: Signals, formulas: Formulas) -> Chances:
    """History can only add to a chance, so it never drowns a new question."""
    signals = with_asked(signals, formulas.asked)
    asked, continued = signals["asked"], _chance(apply(formulas.continued, signals))
    chances = asked + (1 - asked) * signals["followed"] * continued
    return dict(sorted(zip(intents, chances.tolist(), strict=True), key=lambda pair: -pair[1]))


def with_asked(signals: Signals, formula: Formula) -> Signals:
    """Adds how surely the message asks for each intent, and for any other."""
    asked = _chance(apply(formula, signals))
    second, first = np.sort(np.r_[0, asked])[-2:]
    rival = np.where(asked == first, float(second), float(first)).astype(np.float32)
    return signals | {"asked": asked, "rival": rival}


def choose(chances: Chances, static: Answer, threshold: float) -> list[str]:
    """A likely intent outranks any passage. A doubtful one must be the best that there is."""
    return [
        intent
        for place, (intent, chance) in enumerate(chances.items())
        if chance >= threshold and (chance >= _LIKELY or (not place and chance > static.score))
    ]


def follow(trail: Trail, chances: Chances, static: Answer) -> Trail:
    """Earlier intents fade as surely as the message is about something. No threshold matters."""
    sureness = max(static.score, *chances.values())
    weights = {
        intent: max(min(chance / _LIKELY, 1), trail.intents.get(intent, 0) * (1 - sureness))
        for intent, chance in chances.items()
    }
    return Trail(
        intents={intent: weight for intent, weight in weights.items() if weight > _FORGOTTEN},
        message=static.message if sureness >= _ASIDE else trail.message,
    )


def _chance(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


class Intents:
    def __init__(self, intents: Sequence[str], encoder: Encoder, scale: Scale, live: Probe) -> None:
        """`live` tells a request for a present or personal fact from a general question."""
        self.names = list(dict.fromkeys(intents))
        self._places = {name: place for place, name in enumerate(self.names)}
        self._encoder, self._scale = encoder, scale
        self._reader = AspectReader(shipped_probes(), use_vectors=scale.native)
        self._texts = [as_said(name) for name in self.names]
        self._vectors = np.stack([encoder.embed_query(text) for text in self._texts])
        self._index = faiss.IndexFlatIP(self._vectors.shape[1])
        self._index.add(self._vectors)
        self._live = ProbeReader(live, use_vectors=scale.native)
        self._liveness = np.array([*map(self._liveness_of, self._texts, self._vectors)], np.float32)
        self._terms = [frozenset(terms(text)) for text in self._texts]
        self._languages = [detect_language(text) for text in self._texts]

    def measure(self, static: Answer, trail: Trail) -> tuple[list[str], Signals]:
        """The likeliest intents, and their signals.

        `static` is what the documents have for the message.
        """
        message, embed = static.message, self._encoder.embed_recent
        vector = embed(message)
        before = embed(trail.message) if trail.message else np.zeros_like(vector)
        blend = unit(vector + before)
        ends = map(str.strip, split_sentences(message)[-_SENTENCES:])
        sentences = list(dict.fromkeys([message, *ends]))
        parts = np.stack([embed(each) for each in sentences])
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
        liveness = max(map(self._liveness_of, sentences, parts))
        best = static.candidates[0] if static.candidates else None
        followed = np.array([trail.intents.get(self.names[p], 0) for p in places], np.float32)
        return [self.names[place] for place in places], {
            "similarity": similarity,
            "english": english,
            "words": np.array([_share(self._terms[place], said) for place in places], np.float32),
            "foreign": (~same).astype(np.float32),
            "behind": similarity.max() - similarity,
            "english_behind": english.max() - english,
            # "Why do rates move?" is no request for today's rate. A general intent loses nothing.
            "more_general": (self._liveness[places] - liveness).clip(0),
            "live": each(liveness),
            "followed": followed,
            "likeness": each(float(self._scale(vector @ before)) if trail.message else 0),
            "standalone": each(self._reader.standalone(message, vector)),
            "connected": each(is_connected(message)),
            "length": each(np.log1p(min(count_words(message), _LONG))),
            "static": each(static.score),
            "static_lead": np.maximum((best.similarity if best else 0) - similarity, 0),
            "static_keywords": each(best.keywords if best else 0),
            "static_topic": each(static.score * (best.history or 0) if best else 0),
            "chinese": each(language == "zh"),
        }

    def _liveness_of(self, text: str, vector: Floats) -> float:
        return float(self._live(text, vector)[1])

    @cached_property
    def _english(self) -> Floats:
        assert self._encoder.english
        return np.stack([self._encoder.english.embed_query(text) for text in self._texts])


def _share(wanted: frozenset[str], said: set[str]) -> float:
    return len(wanted & said) / max(min(len(wanted), len(said)), 2)
