"""Searches for one query, and says whom the result is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from rag_dialog.classify.context import Context
from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.labels import Labels
from rag_dialog.dialogue.outline import Outline, name_options
from rag_dialog.dialogue.routes import RouteSections
from rag_dialog.dialogue.search.labels import SECOND_OPINION_HITS, LabelledSearch
from rag_dialog.dialogue.search.lessons import Taught
from rag_dialog.dialogue.search.lines import LineFinder
from rag_dialog.dialogue.search.uncovered import Uncovered
from rag_dialog.dialogue.settings import Settings
from rag_dialog.dialogue.state import Answer, Background
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.dialogue.understand.subject.mentions import SPEAKER
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.findings import Findings, Retriever
from rag_dialog.retrieval.history import History

LIKELY, SURE, VERY_SURE = 0.5, 0.6, 0.75
"""The scores by which a turn's own guesses are judged. None of them depends on the threshold."""

_EXPLAINED_CANDIDATES = 5
_LETTERS_A_TOKEN = 2.6  # a tokenizer cuts what is no word into shorter pieces
_UNEXPLAINED = 0.4  # of a clause's keywords, missing from the topic and found in the base


@dataclass(frozen=True)
class Result:
    query: Query
    findings: Findings

    @property
    def best(self) -> list[Entry]:
        """Its best section, if it has any."""
        return [hit.entry for hit in self.findings.hits[:1]]

    @property
    def topic(self) -> str | None:
        return self.best[0].topic if self.best else None

    def scores(self, least: float) -> bool:
        return bool(self.best) and self.findings.score >= least and not self.findings.rivals

    def agrees(self, other: "Result") -> bool:
        return [entry.key for entry in self.best] == [entry.key for entry in other.best]


class Searcher:
    def __init__(
        self,
        retriever: Retriever,
        uncovered: Uncovered,
        labels: Labels | None,
        outline: Outline,
        routes: RouteSections,
        settings: Settings,
        encoder: Encoder,
        taught: Taught,
    ) -> None:
        self.taught = taught
        self._count = encoder.count
        self.lines = LineFinder(encoder, labels.classifier if labels else None)
        self.retriever, self.outline, self.routes = retriever, outline, routes
        self._uncovered, self._k = uncovered, max(settings.top_k, _EXPLAINED_CANDIDATES)
        self._labels, self._may_ask = labels if retriever.gives_chances else None, settings.clarify

    @property
    def is_tuned(self) -> bool:
        return self._labels is not None

    def search(self, query: Query, known: Background, history: History, quick: bool) -> Result:
        text, language = query.text[-LONGEST_MESSAGE:], known.language
        context = history if self._means_something(query) else History()
        alone = not (context.memories or context is known.history)
        labelled = self._labelled(text, known, context, Context() if alone else known.context)
        unread = quick or bool(labelled and labelled.hopeless)
        narrow = labelled.narrow if labelled else list
        findings = self.retriever.retrieve(
            text, language, context, known.earlier, self._k, unread, narrow
        )
        if labelled:
            findings = labelled.score(text, findings, context, self._may_ask, quick)
        if context is not history:
            findings = replace(
                findings, history=reduce(History.adding, findings.history.memories, history)
            )
        return Result(query, self._uncovered.discount(text, query.terms, findings, history))

    def as_answer(self, result: Result, known: Background) -> Answer:
        """Of several people, it is for the one whose clause its topic explains best."""
        about, findings = result.query, result.findings
        if not about.is_of_one:
            shares = [self._unexplained(each, result.best) for each in about.each_clause]
            unexplained = [1 if share is None else share for share in shares]
            about = about.each_clause[unexplained.index(min(unexplained))]
        subject = choose_subject(
            known, about, next(iter(result.best), None), result.scores(VERY_SURE)
        )
        return answer_to(result.query, subject, findings.score).but(
            lesson=findings.lesson,
            presumed=any(each.newcomer not in (None, subject) for each in about.clauses),
            candidates=tuple(hit.candidate for hit in findings.hits),
            rivals=name_options(findings.rivals),
        )

    def explains(self, found: Sequence[Entry], clause: Query) -> bool:
        return (self._unexplained(clause, found) or 0) <= _UNEXPLAINED

    def weigh_labels(self, query: Query, known: Background) -> dict[str, float] | None:
        """The tuned classifier's chances for a message, with the search's say."""
        labelled = self._labelled(query.text, known, known.history, known.context)
        return labelled.chances if labelled else None

    def _labelled(
        self, text: str, known: Background, history: History, context: Context
    ) -> LabelledSearch | None:
        if self._labels is None:
            return None
        chances, language = self._labels.classifier.read(text, context).chances, known.language
        found = self.retriever.retrieve(text, language, history, (), SECOND_OPINION_HITS, True)
        return LabelledSearch(
            chances, found, self._labels, self.routes, language, bool(context.label)
        )

    def _means_something(self, query: Query) -> bool:
        """The history alone would answer "asdfgh" from the last topic."""
        words = query.bare_words
        if not words:
            return query.has_words
        spelled = sum(map(len, words)) >= _LETTERS_A_TOKEN * sum(map(self._count, words))
        return spelled or any(
            KeywordQuery(self.outline.view, dict.fromkeys(query.terms, 1.0)).known
        )

    def _unexplained(self, clause: Query, found: Sequence[Entry]) -> float | None:
        """The share of its keywords' weight that these topics lack, of those that the base has."""
        keywords = KeywordQuery(self.outline.view, dict.fromkeys(clause.terms, 1.0))
        entries = [entry for each in found for entry in self.outline.topic(each)]
        weights = keywords.weights * keywords.known
        missing = ~keywords.strengths(entries).any(axis=0)
        return float(weights[missing].sum() / weights.sum()) if weights.any() else None


def answer_to(query: Query, subject: Subject, score: float) -> Answer:
    message, terms = query.text[-LONGEST_MESSAGE:], query.terms[-LONGEST_MESSAGE:]
    return Answer(message=message, terms=terms, asks=query.asks, subject=subject, score=score)


def choose_subject(known: Background, query: Query, entry: Entry | None, sure: bool) -> Subject:
    """A newcomer takes over by naming the topic, or with a new one that in an emergency is sure."""
    clause = next((each for each in query.clauses if each.newcomer), query.clauses[0])
    if clause.newcomer is None or not clause.subject.values:
        return clause.newcomer or clause.subject
    if known.emergency and clause.newcomer.person == SPEAKER:  # they are the one who is helping
        return clause.subject
    names_it = entry and not clause.aside and query.naming(entry.title_terms)
    new = not (entry and known.thread and known.thread.topic == entry.topic)
    trusted = sure or not (known.emergency or clause.aside)
    return clause.newcomer if names_it or (new and trusted) else clause.subject
