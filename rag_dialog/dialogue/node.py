"""The flow that answers questions from a knowledge base."""

import re
from datetime import datetime

from rag_dialog.dialogue.flow import Steps
from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.reply import End, EndReason, Text
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.steering import Steering
from rag_dialog.dialogue.texts import COURTESIES, RESTARTED
from rag_dialog.dialogue.understanding.clauses import is_question
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.dialogue.understanding.moves import Move, recognise_move
from rag_dialog.dialogue.understanding.paraphrases import MoveMatcher
from rag_dialog.dialogue.understanding.subjects import Reading
from rag_dialog.language import plain_words

_PLAINLY_A_QUESTION = 0.75


class MultiTurnNode:
    def __init__(
        self, inquiry: Inquiry, references: References, responder: Responder, moves: MoveMatcher
    ) -> None:
        self._inquiry, self._responder, self._settings = inquiry, responder, responder.settings
        self._steering = Steering(inquiry, responder)
        self._references, self._moves = references, moves

    def start(self, state: State, now: datetime) -> Steps:
        if self._settings.opening is not None:
            yield Text(self._settings.say_to_anyone(self._settings.opening))
        return state

    def step(self, state: State, message: str, now: datetime) -> Steps:
        reading = self._inquiry.subjects.read(self._as_age(state, message), state.subject)
        if reading.only_subject and not state.consulted:
            return self._steering.change_subject(state, reading.subject)
        if chosen := self._steering.settle_question(state, message):
            return chosen
        if move := recognise_move(message):
            return self._make(move, state, now)
        if courtesy := recognise_courtesy(message):
            return self._responder.say(state, COURTESIES[courtesy])
        return self._answer(state, message, reading, now)

    def _as_age(self, state: State, message: str) -> str:
        """When an age was asked for, "1" is one year and not the first option."""
        facet = self._settings.facets.get(state.question.facet or "") if state.question else None
        number = plain_words(message)
        asked = facet and facet.by_age and re.fullmatch(r"\d{1,3}", number)
        return f"{number} years old" if asked else message

    def _answer(self, state: State, message: str, reading: Reading, now: datetime) -> Steps:
        answers, history = self._inquiry.look_up(state, reading.clauses)
        answers = self._references.match(state, answers)
        score = max(each for answer in answers for each in (answer.score, *answer.intents.values()))
        move = self._moves.match(message) if score < _PLAINLY_A_QUESTION else None
        just_answered = state.thread is not None and not state.thread.interrupted
        if move and (just_answered or move.kind in ("person", "restart")):
            return self._make(move, state, now)
        threshold, _ = self._responder.gate()
        state, answers = self._references.consult(state, answers, message, threshold)
        if score < threshold:
            if (
                reading.corrects
                and not is_question(message)
                and self._steering.misled(state, reading.subject)
            ):
                return self._steering.change_subject(state, reading.subject)
            state = state.but(subject=answers[0].subject)
        return self._responder.respond(state.but(history=history), answers, state.history)

    def _make(self, move: Move, state: State, now: datetime) -> Steps:
        match move.kind:
            case "person":
                return self._hand_over(state)
            case "restart" if move.rest:
                return self.step(state.restarted(), move.rest, now)
            case "restart":
                return self._responder.say(state.restarted(), RESTARTED)
            case "wrong" if move.rest:
                corrects = self._inquiry.subjects.read(move.rest, state.subject).only_subject
                return self.step(state if corrects else state.taken_back(), move.rest, now)
            case "wrong":
                return self._steering.try_another(state)
            case "repeat" if move.step is None:
                return self._steering.repeat(state)
            case _:
                return self._steering.go_on(state, move.step)

    def _hand_over(self, state: State) -> Steps:
        state = yield from self._responder.say(state, self._settings.handover)
        yield End(EndReason.HANDED_OVER)
        return state.but(question=None)
