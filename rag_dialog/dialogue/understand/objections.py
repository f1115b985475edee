"""Recognises a message that says that the bot has guessed the topic wrongly."""

import re
from collections.abc import Set
from typing import Literal, NamedTuple

from rag_dialog.dialogue.state import Background
from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import normalize
from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import find_negations, negated_from
from rag_dialog.text.terms import terms

_WORD = re.compile(r"\w+")


class Objection(NamedTuple):
    queries: list[str]
    """Its words with the message before it, and alone. A denied name would draw the search back."""
    sections: list[str]
    """Those that were guessed or offered."""
    strength: Literal["protest", "denial", "none of them"]
    """A protest may also be an answer: "no, it hurts"."""


class Denial(NamedTuple):
    rest: str
    """The message without it."""
    outright: bool
    """Whether it rules the topic out. "It is not connecting" may be the very trouble."""


def find_objection(message: str, known: Background) -> Objection | None:
    thread, question = known.thread, known.question
    if thread is None or thread.interrupted or not thread.topic:
        return None
    asked = thread.answers[0]
    guesses = {asked.candidates[0].id: thread.topic.rpartition("\n")[2]}
    if question and not question.facet:
        guesses = {each.candidate.id: each.label for each in question.options}
        if cue("acts.none_of_them").match(normalize(message)):
            return Objection([f"{asked.message} {message}", message], [*guesses], "none of them")
    elif any(each.focus[0].topic == thread.topic for each in thread.history.memories[-1:]):
        return None  # it was no guess
    for section, title in guesses.items():
        if denial := find_denial(message, set(terms(normalize(title))), asked.message):
            queries = [f"{asked.message} {denial.rest}".strip(), denial.rest]
            own = queries[: 1 + bool(terms(denial.rest))]
            return Objection(own, [section], "denial" if denial.outright else "protest")
    protests = cue("acts.protest").match(normalize(message)) and not guesses.keys() - {
        asked.candidates[0].id
    }
    return Objection([f"{asked.message} {message}"], [*guesses], "protest") if protests else None


def find_denial(message: str, title: Set[str], earlier: str = "") -> Denial | None:
    """Of a topic with these terms in its title, which was guessed from the `earlier` message."""
    # "It is not starting" agrees with "Not starting".
    if find_negations(" ".join(title)) or cue("acts.hoping").search(normalize(message)):
        return None
    title = title - set(terms(normalize(earlier)))  # "not bleeding" after "bleeding" is news
    clauses = [normalize(clause) for clause in split_clauses(message)]
    for place, clause in enumerate(clauses):
        for negation in () if cue("acts.has_changed").search(clause) else find_negations(clause):
            start = negated_from(clause, negation)
            denied = _WORD.match(clause, start)
            if not denied or cue("negation.bare").fullmatch(negation.value):
                continue
            # Of a state, one character in common says little: 没伤到 is not about 烫伤.
            state = bool(cue("acts.state").fullmatch(clause, negation.start, denied.end()))
            names = tuple(term for term in title if not term.isascii() and len(term) > state)
            if denied[0].startswith(names) or (denied[0].isascii() and title & {*terms(denied[0])}):
                clauses[place] = clause[: negation.start] + clause[denied.end() :]
                return Denial("".join(clauses).strip(), outright=not state)
    return None
