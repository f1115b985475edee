"""Chooses the sentences of a section that the reranker and the reader are given."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.query import Query
from rag_dialog.text.links import without_addresses
from rag_dialog.text.sentences import find_sentences
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms

_KEYWORD_WEIGHT = 1.0  # beside the cosine of a sentence's passage
_NEIGHBOUR_SHARE = 0.4
_MOST_TRIED = 64
_CACHED_SECTIONS = 256


class Excerpt(NamedTuple):
    lead: str
    """The headings, with the file's name and another wording if the message calls for them."""
    places: list[int]
    """Among the section's sentences, in order."""
    sentences: list[str]


@lru_cache(_CACHED_SECTIONS)
def sentences_of(text: str) -> list[Span]:
    return find_sentences(text)


def make_excerpt(query: Query, entry: Entry, room: int, count: Callable[[str], int]) -> Excerpt:
    """It has about `room` tokens at most. A row comes with its table's head."""
    sentences = [without_addresses(each.value) for each in sentences_of(entry.section.text)]
    places: set[int] = set()
    for place in np.argsort(-_fit(query, entry), kind="stable")[:_MOST_TRIED].tolist():
        new = {place, table_head(sentences, place)} - places
        if (size := sum(count(sentences[i]) for i in new)) <= room or not places:
            places, room = places | new, room - size
    named = not (entry.file_terms - entry.title_terms).isdisjoint(query.keywords.terms)
    lead = [entry.file_name * named, entry.lead[-200:], _closest_wording(query, entry)]
    order = sorted(places)
    return Excerpt("\n".join(filter(None, lead)), order, [sentences[i] for i in order])


def table_head(sentences: list[str], place: int) -> int:
    """The place of the first row of its table, or its own if it is no row."""
    while place and sentences[place].startswith("|") and sentences[place - 1].startswith("|"):
        place -= 1
    return place


def _fit(query: Query, entry: Entry) -> Floats:
    """A keyword counts for less the more of the section's sentences have it."""
    held, passages = _contents(entry.section.text, entry.passages)
    keywords, (message, context) = query.keywords, query.vectors
    table = np.array([[term in own for term in keywords.terms] for own in held], np.float32)
    table = table.reshape(len(held), len(keywords.terms))
    weights = keywords.weights * [0.2 if t in entry.title_terms else 1 for t in keywords.terms]
    weights = weights / np.sqrt(np.maximum(table.sum(axis=0), 1))
    shares = (table * weights).sum(axis=1) / max(weights.sum(), 1e-9)
    padded = np.pad(shares, 1)
    shares += _NEIGHBOUR_SHARE * np.maximum(padded[:-2], padded[2:])
    cosines = entry.passage_vectors @ (message + 0.3 * context)
    return np.asarray(cosines[passages] + _KEYWORD_WEIGHT * shares, np.float32)


@lru_cache(_CACHED_SECTIONS)
def _contents(text: str, passages: tuple[str, ...]) -> tuple[list[frozenset[str]], list[int]]:
    """For each sentence, its terms and the place of its passage."""
    ends, plain = [0], without_addresses(text)
    for passage in passages[:-1]:
        body = passage.partition("\n")[2]
        start = plain.find(body or passage, ends[-1])
        ends.append(start + len(body or passage) if start >= 0 else ends[-1])
    sentences = sentences_of(text)
    words = [without_addresses(each.value) for each in sentences]
    lost = np.cumsum([0, *(len(e.value) - len(w) for e, w in zip(sentences, words, strict=True))])
    starts = [each.start for each in sentences] - lost[:-1]
    owners = np.searchsorted(ends[1:], starts, side="right")
    return [frozenset(terms(each)) for each in words], owners.tolist()


def _closest_wording(query: Query, entry: Entry) -> str:
    vector = query.vectors.message
    cosines = entry.wording_vectors @ vector
    closer = cosines.max(initial=-1) > (entry.passage_vectors @ vector).max()
    return entry.section.wordings[int(cosines.argmax())] if closer else ""
