"""Searches for a message, and for each question and each separate problem in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from rag_dialog.dialogue.answering import name_options
from rag_dialog.dialogue.newcomers import choose_subject
from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Answer, State
from rag_dialog.dialogue.uncovered import Uncovered
from rag_dialog.dialogue.understand.subject.ages import as_age
from rag_dialog.dialogue.understand.subject.reader import Clause, Reading, SubjectReader
from rag_dialog.dialogue.urgent.sections import RouteSections
from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.retrieval.findings import Findings, Retriever
from rag_dialog.retrieval.history import History
from rag_dialog.text.clauses import (
    adds_something,
    group_questions,
    is_question,
    joins_two,
    split_sentences,
)
from rag_dialog.text.terms import terms

EXPLAINED_CANDIDATES = 5

MOST_QUESTIONS = 5
"""Any further ones are searched together with the last of these."""

_UNEXPLAINED = 0.4  # of a clause's keywords, missing from the topic and found in the base
_SURE = 0.5
_SURE_MARKED = 0.6
_SURE_UNMARKED = 0.75  # where no "also" and no other person says that a new problem begins
_BORNE_OUT = 0.35  # where the whole message points to the same topic


@dataclass(frozen=True)
class Part:
    clauses: Sequence[Clause]
    findings: Findings

    @property
    def text(self) -> str:
        return _join(self.clauses)

    @property
    def best(self) -> list[Entry]:
        """Its best section, if it has any."""
        return [hit.entry for hit in self.findings.hits[:1]]

    @property
    def topic(self) -> str | None:
        return self.best[0].topic if self.best else None

    def is_sure(self, least: float = _SURE) -> bool:
        return bool(self.best) and self.findings.score >= least and not self.findings.rivals

    def agrees(self, other: "Part") -> bool:
        return [entry.key for entry in self.best] == [entry.key for entry in other.best]


class Inquiry:
    def __init__(
        self,
        bases: Bases,
        retriever: Retriever,
        uncovered: Uncovered,
        outline: Outline,
        settings: Settings,
    ) -> None:
        self.bases, self.retriever, self.outline = bases, retriever, outline
        self.subjects = SubjectReader(settings.facets, outline.varied_terms)
        self.routes = RouteSections(settings.urgent.routes if settings.urgent else {}, outline)
        self.pressing = [topic for each in self.routes.topics.values() for topic in each]
        """Topics that are answered before any others, the most pressing first."""
        self._uncovered, self._facets = uncovered, settings.facets
        self._k = max(settings.top_k, EXPLAINED_CANDIDATES)

    def read(self, state: State, message: str) -> Reading:
        facet = self._facets.get(state.question.facet or "") if state.question else None
        said = as_age(message) if facet and facet.by_age else message
        return self.subjects.read(said, state.subject)

    def look_up(self, state: State, clauses: Sequence[Clause]) -> tuple[list[Answer], History]:
        """One answer for the message, or one for each of its parts, the most pressing first.

        Torn from its sentence, a part can mean something else. So the message stays whole unless
        its parts are sure. Within one topic, the answer to the whole leads.
        """
        whole = self.search(state, clauses, state.history)
        if not self.retriever.gives_chances or not (parts := self._parts(state, whole)):
            return [self.as_answer(state, whole)], whole.findings.history
        apart = [part for part in parts if part.is_sure() and part.topic != whole.topic]
        if apart:
            parts.sort(key=self._urgency)
        elif whole.is_sure():
            parts = [whole, *(part for part in parts if not part.agrees(whole))]
        history = remember(state.history, apart)
        if whole.findings.history != state.history:
            history = history.adding(whole.findings.history.memories[-1])
        return [self.as_answer(state, part) for part in parts], history

    def search(
        self, state: State, clauses: Sequence[Clause], history: History, quick: bool = False
    ) -> Part:
        earlier = [turn.message for turn in state.turns if turn.status != Status.SCRIPTED]
        text = _join(clauses)[-LONGEST_MESSAGE:]
        findings = self.retriever.retrieve(text, state.language, history, earlier, self._k, quick)
        return Part(clauses, self._uncovered.discount(text, findings, history))

    def other_problems(
        self,
        state: State,
        clauses: Sequence[Clause],
        found: Sequence[Entry],
        marked: Callable[[Clause], bool],
        least_unmarked: float,
    ) -> list[Part]:
        """The clauses that stand on their own, beside the topics that were `found`.

        Unless "also" or another person marks one as new, those topics must not explain it: "he hit
        his head and is being sick" is one problem, as the head's topic speaks of sickness.
        """
        topics, others = {entry.topic for entry in found}, []
        tried = (each for each in clauses if marked(each) or not self._explains(found, each))
        for clause in islice(tried, MOST_QUESTIONS):
            bare = replace(clause, text=" ".join(clause.matter.split()) or clause.text)
            alone = Part([clause], self.search(state, [bare], History(), quick=True).findings)
            least = _SURE_MARKED if marked(clause) else least_unmarked
            if alone.is_sure(least) and alone.best[0].topic not in topics:
                topics.add(alone.best[0].topic)
                others.append(alone)
        return others

    def as_answer(self, state: State, part: Part) -> Answer:
        about = part.clauses
        if any(clause.subject != about[0].subject for clause in about):
            shares = [self._unexplained(clause, part.best) for clause in about]
            about = [about[int(np.argmin([1 if share is None else share for share in shares]))]]
        sure = part.is_sure(_SURE_UNMARKED)
        subject = choose_subject(state, about, next(iter(part.best), None), sure)
        return Answer(
            message=part.text,
            subject=subject,
            presumed=any(each.newcomer not in (None, subject) for each in about),
            score=part.findings.score,
            candidates=tuple(hit.candidate for hit in part.findings.hits),
            rivals=name_options(part.findings.rivals),
        )

    def _parts(self, state: State, whole: Part) -> list[Part]:
        return self._questions(state, whole) or self._problems(state, whole) or _named_rivals(whole)

    def _questions(self, state: State, whole: Part) -> list[Part]:
        """Each question is history for the next."""
        starts = group_questions([clause.text for clause in whole.clauses])[:MOST_QUESTIONS]
        if len(starts) < 2:
            return []
        parts: list[Part] = []
        for start, stop in pairwise([*starts, len(whole.clauses)]):
            history = parts[-1].findings.history if parts else state.history
            parts.append(self.search(state, whole.clauses[start:stop], history))
        sure = [part for part in parts if part.is_sure()]
        several = len({part.best[0].key for part in sure}) > 1
        rescued = not whole.is_sure() and any(part.is_sure(_SURE_UNMARKED) for part in sure)
        return parts if several or rescued or any(part.agrees(whole) for part in sure) else []

    def _problems(self, state: State, whole: Part) -> list[Part]:
        """What is left without the other problems must be a problem too, and not theirs."""
        clauses = whole.clauses
        if len(clauses) < 2:
            return []
        marked = any(adds_something(c.text) or c.subject != clauses[0].subject for c in clauses[1:])
        listed = not joins_two(whole.text) and len(split_sentences(whole.text)) == 1
        if listed and not marked and whole.is_sure():  # a list of signs
            return []
        others = self.other_problems(state, clauses, whole.best, lambda _: marked, _SURE_UNMARKED)
        left = [each for each in clauses if all(each not in part.clauses for part in others)]
        if others and left:
            others = [
                part
                for part in others
                if marked or not all(self._explains(part.best, clause) for clause in left)
            ]
            rest = self.search(
                state, left, state.history if is_question(_join(left)) else History()
            )
            others += [rest] if rest.topic == whole.topic and rest.is_sure(_BORNE_OUT) else []
        return sorted(others, key=lambda part: clauses.index(part.clauses[0])) if others[1:] else []

    def _urgency(self, part: Part) -> int:
        return [*self.pressing, part.topic].index(part.topic)

    def _explains(self, found: Sequence[Entry], clause: Clause) -> bool:
        return (self._unexplained(clause, found) or 0) <= _UNEXPLAINED

    def _unexplained(self, clause: Clause, found: Sequence[Entry]) -> float | None:
        """The share of its keywords' weight that these topics lack, of those that the base has."""
        query = KeywordQuery(self.bases.view, dict.fromkeys(terms(clause.text), 1.0))
        entries = [entry for each in found for entry in self.outline.topic(each)]
        weights = query.weights * query.known
        missing = ~query.strengths(entries).any(axis=0)
        return float(weights[missing].sum() / weights.sum()) if weights.any() else None


def _named_rivals(whole: Part) -> list[Part]:
    """A message that names two topics with "and" between needs no question about which it means."""
    rivals, said = whole.findings.rivals, {term for term in terms(whole.text) if len(term) > 1}
    named = [hit.entry.title_terms & said for hit in rivals]
    if (
        not joins_two(whole.text)
        or not all(named)
        or sum(map(len, named)) > len(set().union(*named))
    ):
        return []
    return [Part(whole.clauses, replace(whole.findings, hits=[hit], rivals=())) for hit in rivals]


def remember(history: History, parts: Sequence[Part]) -> History:
    """The first part comes last, so that it is the one that a follow-up is about."""
    for part in reversed(parts):
        history = history.settling(part.text, part.best[0]) if part.is_sure() else history
    return history


def _join(clauses: Sequence[Clause]) -> str:
    return "".join(clause.text for clause in clauses).strip()
