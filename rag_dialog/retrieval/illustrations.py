"""Gives a request for an example a section that has one."""

from collections.abc import Sequence

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.view import View
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import fold
from rag_dialog.text.layout import find_kinds
from rag_dialog.text.lexicon import cue
from rag_dialog.text.terms import terms

_SECTIONS_AROUND = 12


def asks_for_example(message: str) -> bool:
    return bool(cue("examples.asked").search(fold(message)))


def examples_in(section: Section) -> list[int]:
    """The places of its lines of code, or else of the sentences that bring in an example."""
    sentences = sentences_of(section.text)
    code = [i for i, kind in enumerate(find_kinds(section.text, sentences)) if kind == "code"]
    said = [i for i, each in enumerate(sentences) if cue("examples.given").search(fold(each.value))]
    return code or said


def of_the_last_question(message: str, history: History, view: View) -> str:
    """A bare "show me an example" is that question again, if its topic has one."""
    rest, asked = cue("examples.asked").subn(" ", fold(message))
    if not (asked and history.memories) or terms(cue("examples.padding").sub(" ", rest)):
        return message
    last = history.memories[-1]
    before = view.find(last.focus[0].section)
    around = view.entries(view.topic_around(before, _SECTIONS_AROUND)) if before else []
    return f"{last.message} {message}" if any(map(_has_one, around)) else message


def with_examples(message: str, entries: Sequence[Entry]) -> list[Entry]:
    """Of a topic that has examples, only the sections that hold them."""
    holding = set(filter(_has_one, entries)) if asks_for_example(message) else set()
    topics = {entry.topic for entry in holding}
    return [entry for entry in entries if entry in holding or entry.topic not in topics]


def _has_one(entry: Entry) -> bool:
    return asks_for_example(entry.subheading) or bool(examples_in(entry.section))
