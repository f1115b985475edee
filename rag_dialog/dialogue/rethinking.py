"""Weighs a message against the bot's own last guess, and against an emergency that is going on."""

from collections.abc import Sequence
from typing import NamedTuple

from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.state import Answer, State, Thread
from rag_dialog.dialogue.understand.denials import declines_all, find_denial, protests
from rag_dialog.dialogue.urgent.sections import names_it
from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.clauses import is_question
from rag_dialog.text.terms import terms

_SURE_OF_ANOTHER = 0.9
_STILL_POSSIBLE = 0.1  # of the best section's score
_DOUBTFUL = 0.5
_RELATED = 0.15
_SURE_AFTER_OPTIONS = 0.85


class Objection(NamedTuple):
    queries: list[str]
    """Its words with the message before it, and alone. A denied name would draw the search back."""
    least_score: float
    """Of another topic that is to replace the guess."""
    outright: bool
    topics: list[str]
    """Those that were guessed or offered."""


def objection(inquiry: Inquiry, state: State, message: str) -> Objection | None:
    """To the topic that was just guessed."""
    thread = state.thread if inquiry.retriever.gives_chances else None
    if thread is None or thread.interrupted or not (guess := _best(inquiry, thread.answers[0])):
        return None
    asked = thread.answers[0]
    if state.question and not state.question.facet:
        found = (inquiry.bases.view.find(each.candidate.id) for each in state.question.options)
        return _to_options([entry for entry in found if entry], state.question.answer, message)
    if any(each.focus[0].topic == guess.topic for each in thread.history.memories[-1:]):
        return None
    if denied := _by_denial(guess, asked, message):
        return denied
    queries = [f"{asked.message} {message}"]
    return Objection(queries, asked.score, False, [guess.topic]) if protests(message) else None


def _by_denial(guess: Entry, asked: Answer, message: str) -> Objection | None:
    if not (denial := find_denial(message, guess.title_terms, asked.message)):
        return None
    least = 0.0 if denial.outright or protests(message) else asked.score
    queries = [f"{asked.message} {denial.rest}".strip(), *[denial.rest] * bool(terms(denial.rest))]
    return Objection(queries, least, denial.outright, [guess.topic])


def _to_options(offered: Sequence[Entry], asked: Answer, message: str) -> Objection | None:
    if declines_all(message):
        queries = [f"{asked.message} {message}", message]
        return Objection(queries, _SURE_AFTER_OPTIONS, True, [entry.topic for entry in offered])
    return next(filter(None, (_by_denial(entry, asked, message) for entry in offered)), None)


def hold_to_emergency(
    inquiry: Inquiry, state: State, answers: Sequence[Answer], threshold: float
) -> Answer | None:
    """An answer from the emergency's own topic, in place of a guess, a question or a refusal."""
    thread, answer = state.thread, answers[0]
    if not (thread and thread.route) or answers[1:] or answer.evidence:
        return None
    best = _best(inquiry, answer)
    if best is None or answer.subject != state.subject or answer.presumed:
        return None
    news = best.topic == thread.topic and not is_question(answer.message)
    if news and _RELATED <= answer.score < inquiry.retriever.default_threshold:
        return _again(inquiry, thread, answer)
    if answer.score < threshold:
        return None
    if variant := _variant_at_hand(inquiry, state, thread.route, best):
        return answer.but(score=1.0).pointing_at(variant, route=thread.route)
    routes = inquiry.routes
    a_sign = any(best.topic in routes.topics[each] for each in routes.signs_of(thread.route))
    if (
        a_sign
        and thread.given
        and not (names_it(answer.message, best) or is_question(answer.message))
    ):
        return _again(inquiry, thread, answer)
    named = any(len(term) > 1 for term in best.title_terms & set(terms(answer.message)))
    sure = named or answer.score >= _SURE_OF_ANOTHER
    if not answer.rivals and (best.topic == thread.topic or sure):
        return None
    for candidate in [*answer.candidates, *(rival.candidate for rival in answer.rivals)]:
        entry = inquiry.bases.view.find(candidate.id)
        possible = candidate.score >= _STILL_POSSIBLE * answer.score
        if entry and entry.topic == thread.topic and possible:
            return answer.pointing_at(entry)
    if named or is_question(answer.message):  # or no other subject could ever come up
        return None
    if thread.topic is None:  # a route with no section to go on in
        return answer.but(score=1.0, route=thread.route, candidates=(), rivals=())
    return _again(inquiry, thread, answer) if answer.rivals or answer.score < _DOUBTFUL else None


def _variant_at_hand(inquiry: Inquiry, state: State, route: str, best: Entry) -> Entry | None:
    """Somebody in crisis must not get the steps for a helper, nor a helper theirs."""
    own = inquiry.routes.find(route, state)
    if own is None or own.section.headings[:-1] != best.section.headings[:-1]:
        return None
    found, meant = (inquiry.outline.choose(each, state.subject) for each in (best, own))
    given = state.thread.given if state.thread else ()
    new = inquiry.outline.label(best.section) and best.section.id not in given
    return own if new and found and meant and found.entry.key != meant.entry.key else None


def _again(inquiry: Inquiry, thread: Thread, answer: Answer) -> Answer | None:
    procedure = next(map(inquiry.bases.view.find, thread.given), None)
    return answer.but(score=1.0).pointing_at(procedure, route=thread.route) if procedure else None


def _best(inquiry: Inquiry, answer: Answer) -> Entry | None:
    if answer.evidence or not answer.candidates:
        return None
    return inquiry.bases.view.find(answer.candidates[0].id)
