"""Decides, once the topic is known, whether somebody who was mentioned is now the subject."""

from collections.abc import Sequence

from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.understand.subject.mentions import SPEAKER
from rag_dialog.dialogue.understand.subject.reader import Clause
from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.terms import terms


def choose_subject(
    state: State, clauses: Sequence[Clause], entry: Entry | None, sure: bool
) -> Subject:
    """A newcomer takes over by naming the topic, or with a new one that in an emergency is sure."""
    clause = next((each for each in clauses if each.newcomer), clauses[0])
    if clause.newcomer is None or not clause.subject.values:
        return clause.newcomer or clause.subject
    if state.emergency and clause.newcomer.person == SPEAKER:  # they are the one who is helping
        return clause.subject
    title = {term for term in entry.title_terms if len(term) > 1} if entry else set()
    names_it = not clause.aside and bool(
        title.intersection(terms("".join(each.text for each in clauses)))
    )
    new = not (entry and state.thread and state.thread.topic == entry.topic)
    trusted = sure or not (state.emergency or clause.aside)
    return clause.newcomer if names_it or (new and trusted) else clause.subject
