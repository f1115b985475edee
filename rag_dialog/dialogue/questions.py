"""Answers a message from the knowledge base and the references, with no LLM."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.rethinking import hold_to_emergency, objection
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.steering import Steering
from rag_dialog.dialogue.texts import COURTESIES, REPHRASE, RESTARTED, Localized
from rag_dialog.dialogue.understand.courtesy import recognise_courtesy, signs_off
from rag_dialog.dialogue.understand.moves import Move, recognise_move
from rag_dialog.dialogue.understand.paraphrases import MoveMatcher
from rag_dialog.dialogue.understand.subject.reader import Reading
from rag_dialog.text.clauses import is_question

_PLAINLY_A_QUESTION = 0.75


@dataclass(frozen=True)
class Occasion:
    """What differs from one turn to the next, apart from the state."""

    ctx: Context
    references: References
    not_found: Localized
    judged: Sequence[str] | None = None
    """The references' intents that an LLM found in the message, if one was asked."""
    rewrite: Callable[[str], str] | None = None
    aside: bool = False
    """In the middle of a task, "start again" and "next" are not about the last answer."""


class Questions:
    def __init__(self, inquiry: Inquiry, responder: Responder, moves: MoveMatcher) -> None:
        self._inquiry, self._responder = inquiry, responder
        self._steering = Steering(inquiry, responder)
        self._moves = moves

    def step(self, state: State, message: str, occasion: Occasion) -> Response:
        reading = self._inquiry.read(state, message)
        if reading.only_subject and not state.consulted:
            return self._steering.change_subject(state, reading.subject)
        if chosen := self._steering.settle_question(state, message, occasion.not_found):
            return chosen
        if not occasion.aside and (move := recognise_move(message)):
            return self._make(move, state, occasion)
        if courtesy := recognise_courtesy(message):
            return self._responder.say(state, COURTESIES[courtesy])
        if corrected := self._correct(state, message, occasion):
            return corrected
        return self._answer(self._caught_up(state), message, reading, occasion)

    def _correct(self, state: State, message: str, occasion: Occasion) -> Response | None:
        """A denied topic is not given again. After a bare "no", only a surer one replaces it."""
        if not (raised := objection(self._inquiry, state, message)):
            return None
        before, least = state.taken_back(), max(self._responder.gate()[0], raised.least_score)
        for query in raised.queries:
            clauses = self._inquiry.subjects.read(query, state.subject).clauses
            found = self._inquiry.search(before, clauses, before.history)
            if found.topic not in raised.topics and found.is_sure(least):
                after = before.but(history=found.findings.history)
                answer = self._inquiry.as_answer(before, found)
                return self._responder.respond(after, [answer], before.history, occasion.not_found)
        ruled_out = raised.outright and not state.emergency
        return self._responder.say(before, REPHRASE) if ruled_out else None

    def _caught_up(self, state: State) -> State:
        """After "dermatology, please", "which floor is it on?" is about dermatology."""
        for message in state.unsearched:
            clauses = self._inquiry.subjects.read(message, state.subject).clauses
            found = self._inquiry.search(state, clauses, state.history, quick=True)
            state = state.but(history=found.findings.history)
        return state.but(unsearched=())

    def _answer(self, state: State, message: str, reading: Reading, occasion: Occasion) -> Response:
        clauses, references = reading.clauses, occasion.references
        if occasion.rewrite and (query := occasion.rewrite(message)) != message:
            clauses = self._inquiry.subjects.read(query, reading.subject).clauses
        answers, history = self._inquiry.look_up(state, clauses)
        answers = references.match(state, answers, occasion.judged)
        score = max(each for answer in answers for each in (answer.score, *answer.intents.values()))
        doubtful = score < _PLAINLY_A_QUESTION and not occasion.aside
        move = self._moves.match(message) if doubtful else None
        just_answered = state.thread is not None and not state.thread.interrupted
        if move and (just_answered or move.kind in ("person", "restart")):
            return self._make(move, state, occasion)
        threshold, _ = self._responder.gate()
        state, answers = references.consult(state, answers, occasion.ctx, threshold)
        if score < threshold:
            if (
                reading.corrects
                and not is_question(message)
                and self._steering.misled(state, reading.subject)
            ):
                return self._steering.change_subject(state, reading.subject)
            if not is_question(message) and signs_off(message):
                return self._responder.say(state, COURTESIES["thanks"])
            state = state.but(subject=answers[0].subject)
        if threshold and (held := hold_to_emergency(self._inquiry, state, answers, threshold)):
            answers, history = [held], state.history
        after = state.but(history=history)
        return self._responder.respond(after, answers, state.history, occasion.not_found)

    def _make(self, move: Move, state: State, occasion: Occasion) -> Response:
        match move.kind:
            case "person":
                return Response(state.but(question=None), wants_person=True)
            case "stay":
                return self._responder.say(state, COURTESIES["acknowledgement"])
            case "restart" if move.rest:
                return self.step(state.restarted(), move.rest, occasion)
            case "restart":
                return self._responder.say(state.restarted(), RESTARTED)
            case "wrong" if move.rest:
                corrects = self._inquiry.subjects.read(move.rest, state.subject).only_subject
                return self.step(state if corrects else state.taken_back(), move.rest, occasion)
            case "wrong":
                return self._steering.try_another(state)
            case "repeat" if move.step is None:
                return self._steering.repeat(state)
            case _:
                return self._steering.go_on(state, move.step)
