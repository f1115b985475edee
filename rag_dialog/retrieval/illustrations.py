"""Gives a request for an example a section that has one."""

from collections.abc import Sequence
from itertools import chain

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import Section
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.text.language import fold
from rag_dialog.text.layout import find_kinds
from rag_dialog.text.lexicon import cue


def asks_for_example(message: str) -> bool:
    return bool(cue("examples.asked").search(fold(message)))


def examples_in(section: Section) -> list[int]:
    """The places of its lines of code, or else of the sentences that bring in an example."""
    sentences = sentences_of(section.text)
    code = [i for i, kind in enumerate(find_kinds(section.text, sentences)) if kind == "code"]
    said = (i for i, each in enumerate(sentences) if cue("examples.given").search(fold(each.value)))
    return code or list(said)


def illustration_of(entry: Entry, topic: Sequence[Entry]) -> Entry | None:
    """Itself, a section under it, or the next one if that is headed as an example."""
    own = entry.section.headings
    later = [each for each in topic if each.position > entry.position]
    under = [each for each in later if own and each.section.headings[: len(own)] == own]
    headed = (each for each in (*under, *later[:1]) if _is_one(each))
    return next(chain(headed, filter(_has_one, (entry, *under))), None)


def with_examples(message: str, entries: Sequence[Entry]) -> list[Entry]:
    """Of a topic that has examples, only the sections that hold them."""
    holding = set(filter(_has_one, entries)) if asks_for_example(message) else set()
    topics = {entry.topic for entry in holding}
    return [entry for entry in entries if entry in holding or entry.topic not in topics]


def _has_one(entry: Entry) -> bool:
    return _is_one(entry) or bool(examples_in(entry.section))


def _is_one(entry: Entry) -> bool:
    return asks_for_example("".join(entry.section.headings[-1:]))
