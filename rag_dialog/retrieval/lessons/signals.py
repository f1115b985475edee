"""How much the nearest lessons speak for a section, for another, and for a refusal."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rag_dialog.classify.examples import everyday_phrases
from rag_dialog.classify.ridge import SHARES
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.places import LESSONS
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.lessons.differences import Alignment, name_differences
from rag_dialog.retrieval.signals.examples import by_words, codes_of
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.text.language import detect_language

LEAST_COSINE = 0.3
PULLS = {
    f"{side} cosine {LEAST_COSINE}": sign
    for side, sign in (("for", 4), ("uncovered", -4), ("other", -4))
}
"""The network's outputs only scale these, so a lesson never pulls the wrong way, or from afar."""

_COSINES, _SPELLINGS, _BELIEFS = (LEAST_COSINE, 0.6), (0.1, 0.3), (0.3, 0.6)
_LEAST_LIKENESS = 0.2
_MOST_READ, _WORTH_READING = 3, 0.4
_SYNONYM, _ALIGNED = 0.3, 0.6  # distances between words
_SHOWN = 250  # characters of a question, and of a section

Rerank = Callable[[Sequence[tuple[str, str]]], Floats]

_everyday = lru_cache(everyday_phrases)


class Near(NamedTuple):
    lesson: Lesson
    entry: Entry | None
    """None if the question is not covered."""
    cosine: float
    lead: float
    """How much nearer the message is to it than to the best section."""
    spelling: float = 0.0

    @property
    def key(self) -> int:
        return self.entry.key if self.entry else -1

    @property
    def likeness(self) -> float:
        return (self.cosine + self.spelling) / 2


def by_likeness(message: str, near: Sequence[Near]) -> list[Near]:
    """With their spelling compared. Small talk shows which words are common."""
    texts = [message, *(e.lesson.question for e in near), *_everyday(detect_language(message))]
    spellings = by_words([*map(codes_of, texts)])[0, 1:] / SHARES.sum()
    spelt = (e._replace(spelling=float(s)) for e, s in zip(near, spellings, strict=False))
    return sorted(spelt, key=lambda each: -each.likeness)


def lesson_signals(
    message: str,
    near: Sequence[Near],
    options: Sequence[Entry],
    view: View,
    align: Callable[[str, str], Alignment],
    rerank: Rerank | None,
) -> Signals:
    """`near` has the most alike first. Only the first few that differ are looked at closely."""
    firsts = {each.key: at for at, each in reversed([*enumerate(near)])}.values()
    close = sorted(at for at in firsts if near[at].cosine >= _WORTH_READING)[:_MOST_READ]
    aligned = [
        align(message, e.lesson.question) if at in close else Alignment()
        for at, e in enumerate(near)
    ]
    lost, added, apart = np.array(aligned, np.float32).T
    cosines, leads, spellings = np.array([each[2:] for each in near], np.float32).T
    strengths = {
        **{f"cosine {least}": cosines - least for least in _COSINES},
        **{f"spelling {least}": spellings - least for least in _SPELLINGS},
        "lead": leads + 0.1,
        "words alike": _ALIGNED - apart,
        "words kept": _ALIGNED - lost,
        "words all": _ALIGNED - np.maximum(lost, added),
        **(_read(message, near, close, rerank) if rerank else {}),
    }
    keys = np.array([each.key for each in near])
    own = np.array([option.key for option in options])[:, np.newaxis] == keys
    none = np.broadcast_to(keys < 0, own.shape)
    weights = 10 * (np.array([each.likeness for each in near]) - _LEAST_LIKENESS).clip(0) ** 2
    signals: Signals = {}
    for side, mask in {"for": own, "uncovered": none, "other": ~own & ~none}.items():
        signals |= {f"{side} {n}": (mask * v.clip(0)).max(axis=1) for n, v in strengths.items()}
        signals[f"{side} together"] = np.log1p(mask @ weights, dtype=np.float32)
    closest = own.argmax(axis=1)
    distances = {"lost": lost, "added": added, "swapped": np.minimum(lost, added)}
    signals |= {name: (each[closest] - _SYNONYM).clip(0) for name, each in distances.items()}
    signals["taught answer"] = np.array([e.section.document == LESSONS for e in options], "f4")
    questions = [near[at].lesson.question for at in closest]
    return signals | name_differences(message, questions, options, view)


def _read(message: str, near: Sequence[Near], chosen: Sequence[int], rerank: Rerank) -> Signals:
    """Whether the lesson and its section answer the message, and the message the lesson."""
    beliefs = np.zeros((2, len(near)), np.float32)
    for at in chosen:
        question, entry = near[at].lesson.question[-_SHOWN:], near[at].entry
        section = [entry.lead[-_SHOWN:], entry.section.text[:_SHOWN]] if entry else []
        said = message[-_SHOWN:]
        logits = rerank([(said, "\n".join([question, *section])), (question, said)])
        beliefs[:, at] = (1 + np.tanh(logits / 4)) / 2
    ways = zip(("read", "read back"), beliefs, strict=True)
    return {f"{way} {least}": belief - least for way, belief in ways for least in _BELIEFS}
