"""All that one turn searches for. Each is searched when a rule first needs it, and once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rag_dialog.dialogue.scope import TurnOptions
from rag_dialog.dialogue.search.comparisons import compare
from rag_dialog.dialogue.search.judging import judged
from rag_dialog.dialogue.search.lines import Lines
from rag_dialog.dialogue.search.parts import Parts, remember
from rag_dialog.dialogue.search.searcher import LIKELY, Result, Searcher
from rag_dialog.dialogue.state import Answer, Background
from rag_dialog.dialogue.understand.message import Message, MessageReader
from rag_dialog.dialogue.understand.query import Query
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.lessons.book import Book

_SURE_AFTER_OPTIONS = 0.85


class Found(NamedTuple):
    answers: list[Answer]
    known: Background
    """With these in its history."""
    before: History


class SearchResults:
    def __init__(
        self, searcher: Searcher, reader: MessageReader, message: Message, options: TurnOptions
    ) -> None:
        self._searcher, self._read, self._message = searcher, reader.query, message
        self._options, self._known = options, message.known
        self._done: list[tuple[tuple[str, History, bool], Result]] = []

    @cached_property
    def answers(self) -> Found:
        """One for the message, or one for each of its parts, each with its likeliest references."""
        query, options, known = self._message.query, self._options, self._known
        if options.rewrite and (rewritten := options.rewrite(query.text)) != query.text:
            query = self._read(rewritten, self._message.subject)
        before = known.history
        for text in known.unsearched:  # after "dermatology, please", "which floor?" is about that
            before = self._search(self._read(text, known.subject), before, True).findings.history
        parts = [whole := self._search(query, before)]
        history = whole.findings.history
        if self._searcher.retriever.gives_chances:
            if compared := compare(whole, self._searcher.outline.view, self._search):
                parts = compared
                history = remember(before, [each for each in parts if each.scores(LIKELY)])
            else:
                parts, history = Parts(self._searcher, self._search, before).split(whole)
            parts = [judged(each, options.judge) for each in parts] if options.judge else parts
        answers = [self._searcher.as_answer(part, known) for part in parts]
        if options.references:
            answers = options.references.match(known.trail, answers, options.judged)
        return Found(answers, known.but(history=history, unsearched=()), before)

    @cached_property
    def whole(self) -> Found:
        """For the message in one piece."""
        return self._found(self._search(self._message.query, self._known.history), self._known)

    @cached_property
    def taught(self) -> Found | None:
        """What the owner has taught about this very message."""
        query, known = self._message.query, self._known
        if not (self._book and self._book.teaches(query.text)):
            return None
        result = self._search(query, known.history)
        return self._found(result, known.but(unsearched=())) if result.findings.settled else None

    @cached_property
    def correction(self) -> Found | None:
        """Another topic in place of those that the message objects to, if one is sure enough."""
        objection, thread = self._message.objection, self._known.thread
        known = self._known.taken_back()
        if not (objection and thread and self._searcher.retriever.gives_chances):
            return None
        guesses = map(self._searcher.outline.view.find, objection.sections)
        topics = [entry.topic for entry in guesses if entry]
        least = {
            "denial": 0,
            "protest": thread.answers[0].score,
            "none of them": _SURE_AFTER_OPTIONS,
        }
        needed = max(least[objection.strength], self._searcher.retriever.default_threshold)
        for text in objection.queries:
            result = self._search(self._read(text, known.subject), known.history)
            if result.topic not in topics and result.scores(needed):
                return self._found(result, known)
        return None

    def explained_by(self, entry: Entry) -> bool:
        """Whether its topic has every keyword of the message."""
        keywords = KeywordQuery(
            self._searcher.outline.view, dict.fromkeys(self._message.query.terms, 1.0)
        )
        found = keywords.strengths(self._searcher.outline.topic(entry)).any(axis=0)
        return bool(found.size and found.all())

    def weigh_labels(self) -> dict[str, float] | None:
        return self._searcher.weigh_labels(self._message.query, self._known)

    def lines(self, sections: Sequence[Entry]) -> Lines | None:
        """Those of these sections that best meet the message."""
        return self._searcher.lines.find(self._message.query, sections)

    def knows_lines_of(self, entry: Entry) -> bool:
        return self._searcher.lines.is_tuned_for(entry)

    def without_alarm(self, answer: Answer, history: History) -> Answer:
        """For an earlier message whose alarm the user calls false."""
        result = self._search(self._read(answer.message, answer.subject), history)
        return self._searcher.as_answer(result, self._known)

    def beside_alarms(self, raised: Sequence[int], found: Sequence[Entry]) -> Found:
        """The problems in the clauses other than those at these places."""
        clauses, known = self._message.query.each_clause, self._known
        patients = [clauses[place].clauses[0].subject for place in raised]

        def marked(clause: Query) -> bool:
            return clause.clauses[0].subject not in patients

        rest = [
            c for i, c in enumerate(clauses) if i not in raised and (marked(c) or c.stands_apart)
        ]
        others = Parts(self._searcher, self._search, History()).other_problems(rest, found, marked)
        answers = [self._searcher.as_answer(each, known) for each in others]
        return Found(answers, known.but(history=remember(known.history, others)), known.history)

    @cached_property
    def _book(self) -> Book | None:
        """No lesson has a say in an emergency."""
        urgent = self._message.alarms or self._known.emergency
        return None if urgent else self._searcher.taught.book()

    def _found(self, result: Result, known: Background) -> Found:
        after = known.but(history=result.findings.history)
        return Found([self._searcher.as_answer(result, known)], after, known.history)

    def _search(self, query: Query, history: History, quick: bool = False) -> Result:
        key = query.text, history, quick
        if (result := next((kept for done, kept in self._done if done == key), None)) is None:
            result = self._searcher.search(query, self._known, history, quick)
            if self._book:
                asked = query.text, history, result.findings, quick
                result = Result(query, self._searcher.taught.apply(self._book, *asked))
            self._done.append((key, result))
        return Result(query, result.findings)
