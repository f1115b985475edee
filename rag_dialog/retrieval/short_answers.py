"""Chooses how much of a section to quote: a fact is given alone, and a procedure whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from rag_dialog.knowledge.sections import Section
from rag_dialog.retrieval.excerpts import sentences_of
from rag_dialog.retrieval.findings import Part
from rag_dialog.retrieval.illustrations import asks_for_example, examples_in
from rag_dialog.retrieval.signals.reranking import Read
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import count_words, fold
from rag_dialog.text.layout import find_kinds, has_instructions, list_item
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span

_SHORT = 45  # words. Such a section is given whole
# That the heart of the answer is among the sentences chosen. Instructions are cut more warily.
_SURE_ENOUGH, _SURE_OF_INSTRUCTIONS = 0.45, 0.85
_NEEDED = 0.5
_MOST_OF_IT = 0.7


def shorten(section: Section, message: str, read: Read) -> Part | None:
    """None for the whole. An answer that its owner wrote for a question is never cut."""
    text, reading, places = section.text, read.reading, np.array(read.excerpt.places)
    if reading is None or section.questions or count_words(text) <= _SHORT:
        return None
    order = np.argsort(-reading.chances, kind="stable")
    least = _SURE_OF_INSTRUCTIONS if has_instructions(text) else _SURE_ENOUGH
    likeliest = order[: np.searchsorted(reading.chances[order].cumsum(), least) + 1]
    chosen = {*places[likeliest].tolist(), *places[reading.needed >= _NEEDED].tolist()}
    if asks_for_example(message) and (examples := examples_in(section)):
        chosen.add(next((i for i in examples if i >= places[order[0]]), examples[-1]))
    return _part(text, chosen, _wants_a_procedure(message))


def its_example(section: Section, quoted: Part | None) -> Part | None:
    """The first from what was quoted on. None for the whole."""
    examples, sentences = examples_in(section), sentences_of(section.text)
    if not (quoted and examples):
        return None
    later = (i for i in examples if sentences[i].start >= quoted.spans[0][0])
    return _part(section.text, {next(later, examples[-1])}, procedure=False)


def _part(text: str, chosen: set[int], procedure: bool) -> Part | None:
    sentences = sentences_of(text)
    kept = with_context(text, sentences, chosen, procedure)
    if sum(len(sentences[i].value) for i in kept) > _MOST_OF_IT * len(text):
        return None
    runs = ([i for _, i in run] for _, run in groupby(enumerate(kept), lambda e: e[1] - e[0]))
    return Part.of(text, [_extent(text, sentences[run[0]], sentences[run[-1]]) for run in runs])


def with_context(
    text: str, sentences: Sequence[Span], chosen: set[int], procedure: bool
) -> list[int]:
    """In order, with what they cannot be understood or safely followed without."""
    kinds, plain = find_kinds(text, sentences), [fold(each.value) for each in sentences]

    def block(place: int) -> range:
        """Its whole list, table or code. Code within a list is a part of that."""
        own, first, last = {kinds[place]}, place, place + 1
        own |= {"code", "item"} if "step" in own else set()
        while first and kinds[first - 1] in own:
            first -= 1
        while last < len(kinds) and kinds[last] in own:
            last += 1
        return range(first, last)

    def needs(place: int) -> Iterator[int]:
        kind, after = kinds[place], place + 1
        if kind == "row":
            yield block(place).start
        elif kind != "prose":
            whole = block(place)
            yield from whole if procedure or kind != "item" else list_item(text, sentences, place)
            if whole.start and (kind == "code" or plain[whole.start - 1].endswith(":")):
                yield whole.start - 1
        elif place and cue("sentences.leans").match(plain[place]):
            yield from [place - 1] * (kinds[place - 1] == "prose")
        follows = kinds[after] if kind == "prose" and after < len(kinds) else "prose"
        announced = plain[place].endswith(":") or (follows == "step" and procedure)
        if follows == "code" or (follows != "prose" and announced):
            yield from block(after)

    warns = [bool(cue("sentences.warns").match(each)) for each in plain]
    kept = {each for place in chosen for each in (place, *needs(place))}
    if procedure:  # its steps may also be told in prose, and its warnings stand anywhere
        kept.update(range(min(kept), max(kept)) if "row" not in kinds else ())
        kept.update(i for i, warning in enumerate(warns) if warning)
    for place in range(1, len(sentences)):
        before = block(place - 1) if kinds[place] == "prose" != kinds[place - 1] else [place - 1]
        label = warns[place - 1] and count_words(plain[place - 1]) == 1
        qualifies = warns[place] or cue("sentences.limits").search(plain[place])
        if (label or qualifies) and kinds[place] != "row" and not kept.isdisjoint(before):
            kept.add(place)
    return sorted(kept)


def _wants_a_procedure(message: str) -> bool:
    """So does a report of a problem."""
    return bool(cue("sentences.how").search(fold(message))) or not (
        is_question(message) or cue("sentences.fact").search(fold(message))
    )


def _extent(text: str, first: Span, last: Span) -> tuple[int, int]:
    """A table's head keeps its rule."""
    rule = re.compile(r"\n\|[-:| ]+(?=\n)").match(text, last.end)
    return first.start, rule.end() if rule else last.end
