"""Decides whether an alarm that is not clear gives way to an answer or to the topic at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rag_dialog.dialogue.inquiry import Inquiry, Part
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.state import Answer, State
from rag_dialog.dialogue.understand.subject.reader import Clause
from rag_dialog.dialogue.urgent.alarms import Alarm
from rag_dialog.dialogue.urgent.routes import Route
from rag_dialog.dialogue.urgent.sections import names_it
from rag_dialog.dialogue.urgent.watches import CLEAR
from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import count_words

_GUESS = 0.45
_GUESS_OF_THE_FIRST = 0.4
_BRIEF = 4  # words
_OVERRULING = 0.6

# By how much an answer must outscore a route that is neither a guess nor clear.
_LEAD_OF_THE_TOPIC = 0.2
_LEAD_OF_ANOTHER = 0.4

Instead = Alarm | tuple[Answer, History] | None
"""Another alarm, or an answer with the history after it. With None, the alarm stands."""


class Doubts:
    def __init__(self, routes: Mapping[str, Route], inquiry: Inquiry, responder: Responder) -> None:
        self._routes, self._sections = routes, inquiry.routes
        self._inquiry, self._responder = inquiry, responder
        self._first = next(n for n, route in routes.items() if route.examples and not route.after)
        self._fallback = self._sections.fallback

    def instead(self, state: State, clauses: Sequence[Clause], alarm: Alarm) -> Instead:
        if state.emergency and self._is_a_sign(state, clauses, alarm):
            return Alarm(state.emergency, alarm.clause)
        if alarm.clearness >= CLEAR:
            return None
        if self._is_a_remark(state, clauses, alarm):
            return self._of_a_guess(state, clauses, alarm, may_stay=True)
        if alarm.clearness >= _GUESS:
            return self._by_a_lead(state, clauses, alarm)
        too_grave = alarm.route == self._first and alarm.clearness >= _GUESS_OF_THE_FIRST
        may_stay = bool(self._fallback) and not too_grave and _same_person(state, clauses)
        return self._of_a_guess(state, clauses, alarm, may_stay)

    def cause(self, state: State, clauses: Sequence[Clause], alarm: Alarm) -> Entry | None:
        """A fit in heatstroke still needs cooling, so the topic's danger signs come with it."""
        route, topics = self._routes[alarm.route], self._sections.topics
        fitting = route.section and route.warnings and topics[alarm.route] != topics[self._first]
        if not fitting or self._emergency(state) or not _same_person(state, clauses):
            return None
        signs = self._sections.danger_signs(state)
        return signs if signs and signs.topic not in topics[alarm.route] else None

    def _is_a_sign(self, state: State, clauses: Sequence[Clause], alarm: Alarm) -> bool:
        """Wheezing in anaphylaxis is no asthma attack. But the first route is raised in doubt."""
        if not state.emergency or alarm.route not in self._sections.signs_of(state.emergency):
            return False
        topics = self._sections.topics
        if alarm.clearness >= CLEAR and topics[state.emergency] == topics[self._first]:
            return False
        entry = self._sections.find(alarm.route, state)
        named = entry and any(names_it(each.text, entry) for each in clauses)
        return not named and _same_person(state, clauses)

    def _is_a_remark(self, state: State, clauses: Sequence[Clause], alarm: Alarm) -> bool:
        """A few words are about the emergency at hand, unless they may be the most urgent."""
        return (
            self._emergency(state) not in (None, alarm.route)
            and alarm.route != self._first
            and _same_person(state, clauses)
            and sum(count_words(each.text) for each in clauses) <= _BRIEF
        )

    def _of_a_guess(
        self, state: State, clauses: Sequence[Clause], alarm: Alarm, may_stay: bool
    ) -> Instead:
        found = self._inquiry.search(state, clauses, state.history)
        if self._is_sure(found):
            route = (state.emergency or self._fallback) if _continues(state, found) else None
            return self._answer(state, found, alarm, route)
        thread = state.thread if may_stay else None
        if thread is None or thread.topic in self._sections.topics[alarm.route]:
            return None
        signs = self._sections.danger_signs(state)
        at_hand = self._emergency(state) or (self._fallback if signs else None)
        return Alarm(at_hand, alarm.clause) if at_hand else None

    def _by_a_lead(self, state: State, clauses: Sequence[Clause], alarm: Alarm) -> Instead:
        """The fallback still calls for help, but could not stand in for a route's own words."""
        route = self._routes[alarm.route]
        if not self._fallback or alarm.route == self._first or route.call or not route.section:
            return None
        found = self._inquiry.search(state, clauses, state.history)
        continued = _continues(state, found)
        lead = (
            _LEAD_OF_THE_TOPIC if continued and _same_person(state, clauses) else _LEAD_OF_ANOTHER
        )
        ahead = self._is_sure(found) and found.findings.score >= alarm.clearness + lead
        if not ahead or found.topic in self._sections.topics[alarm.route]:
            return None
        calling = (state.emergency if continued else None) or self._fallback
        return self._answer(state, found, alarm, calling)

    def _answer(self, state: State, found: Part, alarm: Alarm, route: str | None) -> Instead:
        """A refusal or a question never replaces an alarm."""
        routes = [name for name, each in self._sections.topics.items() if found.topic in each]
        if routes and not _continues(state, found):
            other = replace(alarm, route=alarm.route if alarm.route in routes else routes[0])
            held = state.emergency if self._is_a_sign(state, found.clauses, other) else None
            return Alarm(held or other.route, alarm.clause)
        answer = self._inquiry.as_answer(state, found)
        answer = answer.but(route=route, score=1.0) if route else answer
        quoted = self._responder.would_quote(answer, state.language)
        return (answer, found.findings.history) if quoted else None

    def _is_sure(self, found: Part) -> bool:
        return found.is_sure(max(_OVERRULING, self._responder.gate()[0]))

    def _emergency(self, state: State) -> str | None:
        return None if state.emergency == self._fallback else state.emergency


def _same_person(state: State, clauses: Sequence[Clause]) -> bool:
    return all(each.subject == state.subject and not each.newcomer for each in clauses)


def _continues(state: State, found: Part) -> bool:
    return state.thread is not None and state.thread.topic == found.topic
