"""Chooses how much of a section to quote: a fact is given alone, and a procedure whole."""

import re
from collections.abc import Collection
from itertools import groupby

import numpy as np

from rag_dialog.knowledge.sections import Section
from rag_dialog.retrieval.caveats import with_context
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Part
from rag_dialog.retrieval.illustrations import asks_for_example, examples_in
from rag_dialog.retrieval.signals.reranking import Read
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import count_words, fold
from rag_dialog.text.layout import has_instructions
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

_SHORT = 45  # words. Such a section is given whole
# That the heart of the answer is among the sentences chosen. Instructions are cut more warily.
_SURE_ENOUGH, _SURE_OF_INSTRUCTIONS = 0.45, 0.85
_NEEDED = 0.6
_MOST_OF_IT = 0.7
_FIELD = re.compile(r"- ([^:：\n]{1,40})(?:: |：)")
_LEAST_FIELDS = 3


def shorten(section: Section, message: str, read: Read) -> Part | None:
    """None for the whole. An answer that its owner wrote for a question is never cut."""
    text, reading, places = section.text, read.reading, np.array(read.excerpt.places)
    if reading is None or section.questions or not len(places):
        return None
    order = np.argsort(-reading.chances, kind="stable")
    if places[order[0]] in (named := _fields_named(text, message)):
        return _part(text, named, procedure=False)
    if count_words(text) <= _SHORT:
        return None
    least = _SURE_OF_INSTRUCTIONS if has_instructions(text) else _SURE_ENOUGH
    likeliest = order[: np.searchsorted(reading.chances[order].cumsum(), least) + 1]
    chosen = {*places[likeliest].tolist(), *places[reading.needed >= _NEEDED].tolist()}
    if asks_for_example(message):
        chosen |= _example_from(section, sentences_of(text)[places[order[0]]].start)
    return _part(text, chosen, _wants_a_procedure(message))


def _fields_named(text: str, message: str) -> set[int]:
    """A list of labels and values is a table of two columns, whose rows are asked for by name."""
    found = (_FIELD.match(each.value) for each in sentences_of(text))
    labels = {at: set(words(each[1])) for at, each in enumerate(found) if each}
    said = set(words(message)) if len(labels) >= _LEAST_FIELDS else set()
    return {at for at, label in labels.items() if label and label <= said}


def its_example(section: Section, quoted: Part | None) -> Part | None:
    """The first from what was quoted on. None for the whole."""
    example = quoted and _example_from(section, quoted.spans[0][0])
    return _part(section.text, example, procedure=False) if example else None


def _example_from(section: Section, offset: int) -> set[int]:
    """The place of the first from there on, or else of the last, if it has any."""
    examples, sentences = examples_in(section), sentences_of(section.text)
    later = [i for i in examples if sentences[i].start >= offset]
    return set(later[:1] or examples[-1:])


def rows_of(text: str, starts: Collection[int]) -> Part:
    """The rows or sentences that begin at these offsets, with what they need."""
    sentences = sentences_of(text)
    chosen = {place for place, each in enumerate(sentences) if each.start in starts}
    return _part_of(text, with_context(text, sentences, chosen, procedure=False))


def _part(text: str, chosen: set[int], procedure: bool) -> Part | None:
    sentences = sentences_of(text)
    kept = with_context(text, sentences, chosen, procedure)
    most = sum(len(sentences[i].value) for i in kept) > _MOST_OF_IT * len(text)
    return None if most else _part_of(text, kept)


def _part_of(text: str, kept: list[int]) -> Part:
    sentences = sentences_of(text)
    runs = ([i for _, i in run] for _, run in groupby(enumerate(kept), lambda e: e[1] - e[0]))
    return Part.of(text, [_extent(text, sentences[run[0]], sentences[run[-1]]) for run in runs])


def _wants_a_procedure(message: str) -> bool:
    """So does a report of a problem."""
    return bool(cue("sentences.how").search(fold(message))) or not (
        is_question(message) or cue("sentences.fact").search(fold(message))
    )


def _extent(text: str, first: Span, last: Span) -> tuple[int, int]:
    """A line keeps its indent, and a table's head its rule."""
    line = text.rfind("\n", 0, first.start) + 1
    start = first.start if text[line : first.start].strip() else line
    rule = re.compile(r"\n\|[-:| ]+(?=\n)").match(text, last.end)
    return start, rule.end() if rule else last.end
