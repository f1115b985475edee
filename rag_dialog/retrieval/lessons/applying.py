"""A lesson settles its own question, and shifts the odds of questions that are like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.indexing.records import RECORDS
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.stored import embed_question
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.findings import Findings, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.lessons.book import Book
from rag_dialog.retrieval.lessons.differences import align
from rag_dialog.retrieval.lessons.signals import (
    LEAST_COSINE,
    PULLS,
    Near,
    Rerank,
    by_likeness,
    lesson_signals,
)
from rag_dialog.retrieval.names import name_terms
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.retrieval.weights import LessonWeights, Network
from rag_dialog.text.codes import find_codes
from rag_dialog.text.language import Language

_TRIED, _NEAREST, _OPTIONS = 200, 30, 6
_UNFOUND = 0.003  # the chance of a section that the search did not give
_LIKELY, _SURE, _ASIDE = 0.4, 0.6, 0.2
# The log odds that lessons must make up before they lift a section, and before they lower one.
_TO_LIFT, _TO_LOWER = 0.6, 0.4


@dataclass(frozen=True)
class Asked:
    """A message, in its place in a conversation."""

    message: str
    history: History
    leans: bool
    """Whether its meaning depends on that."""
    where: Filter
    view: View

    def has_been_on(self, entry: Entry) -> bool:
        memories = self.history.memories
        return any(e.focus[0].topic == entry.topic or _names(e.message, entry) for e in memories)

    def names(self, entry: Entry) -> bool:
        return _names(self.message, entry)

    def meets(self, lesson: Lesson) -> bool:
        """Whether the lesson was taught for such a place, and its section is there."""
        entry = lesson.find(self.view)
        if (lesson.section and not entry) or not set(lesson.where) <= set(self.where):
            return False
        latest = [memory.focus[0] for memory in self.history.memories[-1:]]
        if lesson.after:
            before = lesson.after.find(self.view)
            return any(before and before.section.id == each.section for each in latest)
        if entry and lesson.topic_assumed and latest:
            return self.has_been_on(entry) or self.names(entry)
        on_topic = any(entry and entry.topic == each.topic for each in latest)
        return lesson.anywhere or on_topic or not self.leans


class Weighed(NamedTuple):
    options: list[Entry]
    """The search's best comes first."""
    priors: Floats
    signals: Signals
    near: list[Near]
    """The most alike first."""


def settle(asked: Asked, lesson: Lesson, findings: Findings) -> Findings:
    """The section is given whole, since the search has shown that it misreads this question."""
    if (entry := lesson.find(asked.view)) is None:
        return Findings([], 0.0, asked.history, lesson=lesson.id, settled=True)
    return replace(_leading(asked, entry, 1.0, findings), lesson=lesson.id, settled=True)


@dataclass
class Rewordings:
    encoder: Encoder
    scale: Scale
    rerank: Rerank | None
    localize: Callable[[Entry, Language], Entry]
    weights: LessonWeights

    def shift(self, asked: Asked, book: Book, findings: Findings, quick: bool) -> Findings:
        rerank = None if quick else self.rerank
        if (weighed := self.weigh(asked, book, findings, rerank)) is None:
            return findings
        network = self.weights.read if rerank else self.weights.quick
        return _shifted(asked, weighed, findings, network)

    def weigh(
        self, asked: Asked, book: Book, findings: Findings, rerank: Rerank | None
    ) -> Weighed | None:
        if not (findings.hits and (near := self._near(asked, book, findings.hits[0]))):
            return None
        near = by_likeness(asked.message, near)
        taught = (each.entry for each in near[:_OPTIONS] if each.entry)
        options = list({e.key: e for e in [findings.hits[0].entry, *taught]}.values())
        chances = {hit.entry.key: hit.candidate.score for hit in findings.hits}
        if together := sum(chances.get(hit.entry.key, 0) for hit in findings.rivals):
            chances = {key: each * findings.score / together for key, each in chances.items()}
        priors = np.array([chances.get(each.key, 0.0) for each in options], np.float32)
        priors = priors.clip(_UNFOUND, 1 - _UNFOUND)
        by_words = partial(align, encoder=self.encoder, scale=self.scale)
        signals = lesson_signals(asked.message, near, options, asked.view, by_words, rerank)
        signals["odds"] = log_odds(priors)
        signals["rival"] = priors[0] * (np.arange(len(options)) > 0).astype("f4")
        return Weighed(options, priors, signals, near)

    def _near(self, asked: Asked, book: Book, best: Hit) -> list[Near]:
        vectors = embed_question(asked.message, self.encoder)
        near: list[Near] = []
        for each in islice(book.nearest(vectors[0]), _TRIED):
            lesson = each.lesson
            cosines = self.scale([a @ b for a, b in zip(vectors, each.vectors, strict=False)])
            if cosines[0] < LEAST_COSINE or len(near) == _NEAREST:
                break
            if asked.meets(lesson) and not _has_other_codes(asked.message, lesson.question):
                entry = lesson.find(asked.view)
                entry = entry and self.localize(entry, best.entry.language)
                lead = float(cosines[0]) - best.candidate.similarity
                near.append(Near(lesson, entry, float(cosines.mean()), lead))
        return near


def _shifted(asked: Asked, weighed: Weighed, findings: Findings, network: Network) -> Findings:
    signals = weighed.signals | {"1": np.ones_like(weighed.priors)}
    pulls = np.logaddexp(0, network.corrections(signals))
    shifts = (pulls * [sign * signals[name] for name, sign in PULLS.items()]).sum(axis=0)
    shifts -= shifts.clip(-_TO_LOWER, _TO_LIFT)
    chances = (1 + np.tanh((log_odds(weighed.priors) + shifts) / 2)) / 2
    at = int(np.argmax(chances * np.append(True, shifts[1:] > 0)))
    entry, chance = weighed.options[at], float(chances[at])
    if shifts[at] > 0 and (chance >= _SURE or not findings.rivals):
        lesson = _closest(weighed.near, lambda each: each.key == entry.key)
        if at or findings.rivals or findings.score < _LIKELY:
            return replace(_leading(asked, entry, chance, findings), lesson=lesson)
        return replace(_rescored(findings, chance), lesson=lesson)
    if shifts[0] >= 0:
        return findings
    lowered = _rescored(findings, findings.score * float(chances[0] / weighed.priors[0]))
    return replace(
        lowered,
        history=asked.history if lowered.score < _ASIDE else findings.history,
        lesson=_closest(weighed.near, lambda each: each.key != weighed.options[0].key),
    )


def log_odds(chances: Floats) -> Floats:
    return np.asarray(np.log(chances / (1 - chances)), np.float32)


def _closest(near: Sequence[Near], wanted: Callable[[Near], bool]) -> str | None:
    return next((each.lesson.id for each in near if wanted(each)), None)


def _rescored(findings: Findings, score: float) -> Findings:
    def moved(hits: Sequence[Hit]) -> list[Hit]:
        return [hit.scoring(hit.candidate.score * score / (findings.score or 1)) for hit in hits]

    return Findings(moved(findings.hits), score, findings.history, moved(findings.rivals))


def _leading(asked: Asked, entry: Entry, chance: float, findings: Findings) -> Findings:
    """A record that changes the section stays ahead of it."""
    hits = findings.hits
    updated = [hit.entry.key for hit in hits[1:2]] == [entry.key] and hits[1].candidate.updated
    if updated and hits[0].entry.section.document == RECORDS:
        return replace(findings, hits=[hits[0].scoring(chance), *hits[1:]], score=chance, rivals=())
    known = next((hit for hit in hits if hit.entry.key == entry.key), Hit.of(entry, chance, 0.0))
    rest = [hit for hit in hits if hit is not known]
    alone = {"part": None, "follows": False, "updated": False, "more_rows": False}
    scores = [chance, *(min(hit.candidate.score * (1 - chance), chance) for hit in rest)]
    ranked = [
        Hit(hit.entry, hit.candidate.model_copy(update=alone | {"score": score}))
        for hit, score in zip([known, *rest], scores, strict=True)
    ]
    history = asked.history.settling(asked.message, entry) if chance >= _LIKELY else None
    return Findings(ranked, chance, history or findings.history)


def _names(message: str, entry: Entry) -> bool:
    """Whether it has most of the section's first heading, or of its topic's title."""
    titles = map(name_terms, [entry.title, *entry.section.headings[:1]])
    return any(2 * len(title & name_terms(message)) > len(title) for title in titles)


def _has_other_codes(message: str, question: str) -> bool:
    """A lesson on the error E21 says nothing of E22."""
    own = find_codes(question)
    return any(
        any(each.series == code.series for each in own) and not any(e.covers(code) for e in own)
        for code in find_codes(message)
    )
