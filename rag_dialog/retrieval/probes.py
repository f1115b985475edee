"""Reads what kind of thing a message asks for, and what kind a heading offers.

An aspect is one of a few kinds that recur under any subject: signs, causes, what to do, what to
avoid and so on. Encoders capture a text's subject well and its aspect poorly.
"""

import re
from functools import lru_cache
from itertools import pairwise

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.weights import Probe, Probes
from rag_dialog.text.language import HAN, normalize

_TOKEN = re.compile(rf"[{HAN}]|[a-z]+|\d+|\?")
_CACHED_ENTRIES = 2048


def cues(text: str) -> list[str]:
    """Its words and pairs of words, function words included, with ^ and $ for its ends."""
    words = _TOKEN.findall(normalize(text))
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(["^", *words, "$"]))]))


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max())
    return odds / np.float32(odds.sum())


class ProbeReader:
    def __init__(self, probe: Probe, use_vectors: bool) -> None:
        self._probe = probe
        self._dimensions = np.array(probe.dimensions, np.float32) if use_vectors else None

    def __call__(self, text: str, vector: Floats) -> Floats:
        known = [weights for cue in cues(text) if (weights := self._probe.cues.get(cue))]
        logits: Floats = np.array([self._probe.bias, *known], np.float32).sum(axis=0)
        return softmax(logits if self._dimensions is None else logits + vector @ self._dimensions)


class AspectReader:
    def __init__(self, probes: Probes, use_vectors: bool) -> None:
        """Another encoder's dimensions mean other things, so with it only the words are read."""
        self.aspects = probes.heading_aspect.labels
        self.asked = ProbeReader(probes.message_aspect, use_vectors)
        self.offered = lru_cache(_CACHED_ENTRIES)(self._offered)
        self._heading = ProbeReader(probes.heading_aspect, use_vectors)
        self._form = ProbeReader(probes.message_form, use_vectors)
        self._standalone = probes.message_form.labels.index("standalone")

    def standalone(self, message: str, vector: Floats) -> float:
        """The chance that the message names its own subject."""
        return float(self._form(message, vector)[self._standalone])

    def _offered(self, entry: Entry) -> Floats:
        if not entry.subheading:
            return np.zeros(len(self.aspects), np.float32)
        return self._heading(entry.subheading, entry.vectors[1])
