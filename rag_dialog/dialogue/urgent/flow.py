"""Answers an urgent message before any flow sees it."""

from collections.abc import Sequence

from rag_dialog.dialogue.inquiry import MOST_QUESTIONS, Inquiry, remember
from rag_dialog.dialogue.newcomers import choose_subject
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.state import Answer, State
from rag_dialog.dialogue.understand.subject.reader import Clause
from rag_dialog.dialogue.urgent.alarms import Alarm
from rag_dialog.dialogue.urgent.doubts import Doubts
from rag_dialog.dialogue.urgent.watches import Watches
from rag_dialog.knowledge.entries import Entry
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.retrieval.findings import Hit
from rag_dialog.text.clauses import stands_apart

_SURE_BESIDE_AN_ALARM = 0.85


class UrgentFirst:
    """An urgent message reaches no flow and no LLM, so nothing can hold it up."""

    def __init__(self, watch: Watches, inquiry: Inquiry, responder: Responder) -> None:
        self._watch, self._inquiry, self._responder = watch, inquiry, responder
        self._routes, self._sections = watch.routes, inquiry.routes
        self._doubts = Doubts(self._routes, inquiry, responder)

    def step(self, state: State, message: str) -> Response | None:
        """None unless the message is urgent."""
        latest = state.thread.latest_route if state.thread else None
        reading = self._inquiry.read(state, self._watch.excerpt(message, latest))
        if reading.only_speaker and state.thread and not state.emergency:
            return None  # "myself" says whom it is for, however like a crisis it sounds
        clauses = reading.clauses
        if not (alarms := self._watch.alarms(clauses, latest)):
            return None
        alone = len(alarms) == 1 and len(message) <= LONGEST_MESSAGE
        instead = self._doubts.instead(state, clauses, alarms[0]) if alone else None
        if isinstance(instead, tuple):
            answer, history = instead
            return self._responder.respond(state.but(history=history), [answer], state.history)
        return self._raise(state, clauses, [instead] if instead else alarms)

    def _raise(self, state: State, clauses: Sequence[Clause], alarms: Sequence[Alarm]) -> Response:
        """Answers the alarms, the most urgent first, and then any other problem in the message."""
        entries = {each.route: self._sections.find(each.route, state) for each in alarms}
        kept = self._distinct(alarms, clauses)
        answers = [self._answer(state, clauses, each, entries[each.route]) for each in kept]

        taken = {alarm.clause for alarm in alarms}
        patients = [clauses[place].subject for place in taken]

        def marked(clause: Clause) -> bool:
            return clause.subject not in patients

        rest = [
            clause
            for place, clause in enumerate(clauses)
            if place not in taken and (marked(clause) or stands_apart(clause.text))
        ]
        found = [entry for entry in entries.values() if entry]
        others = self._inquiry.other_problems(state, rest, found, marked, _SURE_BESIDE_AN_ALARM)
        answers += [self._inquiry.as_answer(state, part) for part in others]
        if not answers[1:] and (cause := self._doubts.cause(state, clauses, kept[0])):
            answers.append(answers[0].pointing_at(cause, route=None))
        history = remember(state.history, others)
        for answer in reversed(answers):
            if answer.route and (entry := entries[answer.route]):
                history = history.settling(answer.message, entry)
        return self._responder.respond(state.but(history=history), answers, state.history)

    def _distinct(self, alarms: Sequence[Alarm], clauses: Sequence[Clause]) -> list[Alarm]:
        """One person gets a second procedure only for what an earlier one does not cover."""
        kept: list[Alarm] = []
        for alarm in alarms:
            subject = clauses[alarm.clause].subject
            theirs = [each.route for each in kept if clauses[each.clause].subject == subject]
            if not any(alarm.route in (name, *self._routes[name].covers) for name in theirs):
                kept.append(alarm)
        return sorted(kept, key=lambda each: list(self._routes).index(each.route))[:MOST_QUESTIONS]

    def _answer(
        self, state: State, clauses: Sequence[Clause], alarm: Alarm, entry: Entry | None
    ) -> Answer:
        clause = clauses[alarm.clause]
        theirs = [each for each in clauses if each.subject == clause.subject]
        message = "".join(each.text for each in theirs).strip()[-LONGEST_MESSAGE:]
        subject = choose_subject(state, [clause], entry, sure=True)
        answer = Answer(message=message, subject=subject, score=1.0, route=alarm.route)
        same = subject == state.subject
        given = same and state.emergency == alarm.route
        if entry is None:
            return answer
        answer = answer.pointing_at(entry, presumed=same and (not given or bool(clause.newcomer)))
        related = [Hit.of(each, 0.0, 0.0).candidate for each in self._inquiry.outline.topic(entry)]
        return answer.but(candidates=(*answer.candidates, *related))
