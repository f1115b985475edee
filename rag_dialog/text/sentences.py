"""Cuts a document's text into what can be quoted alone: sentences, list items, rows and code."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span

_LONGEST = 500  # characters, past which lines and then clauses are quoted apart
_FENCE = re.compile(r"^[ \t]*+(```++|~~~++)(.*)", re.MULTILINE)
_ITEM = r"[ \t]*(?:[-*+•]\s|(?:\d{1,3}\.){0,5}\d{1,3}[.)）、])"
_BLOCK_END = re.compile(rf"\n[ \t]*\n|\n(?={_ITEM}|\|)|(?<=\|)\n")
_SENTENCE_END = re.compile(r"[。！？]+[”’）」]?|[.!?][\"')”]?(?=\s+[^\sa-z])")
_LESSER_ENDS = re.compile(r"\n"), re.compile(r"；|;\s|[.!?]\s"), re.compile(r"，|,\s")


def find_sentences(text: str) -> list[Span]:
    """In order. Only white space, and the rule under a table's head, is in none of them."""
    edges, start = [0], 0
    for opening, closing in _fenced(text):
        edges += [*_edges(text, start, opening), start := closing]
    edges += _edges(text, start, len(text))
    found = []
    for start, end in pairwise(edges):
        if (said := text[start:end].strip()) and not re.fullmatch(r"\|[-:| ]+", said):
            start = text.index(said[0], start)
            found.append(Span(start, start + len(said), said))
    return found


def _fenced(text: str) -> Iterator[tuple[int, int]]:
    """Where each block of code starts and ends. A fence that is never closed is prose."""
    fences = list(_FENCE.finditer(text))
    closings = defaultdict[str, list[int]](list)
    for fence in fences:
        if not fence[2].strip():
            closings[fence[1]].append(fence.end())
    end = 0
    for fence in fences:
        ends = closings[fence[1]]
        if fence.start() >= end and (at := bisect(ends, fence.end())) < len(ends):
            yield fence.start(), (end := ends[at])


def _edges(text: str, start: int, end: int) -> Iterator[int]:
    blocks = [start, *(found.end() for found in _BLOCK_END.finditer(text, start, end)), end]
    for start, end in pairwise(blocks):
        if text.startswith("|", start):
            yield end
            continue
        marker = re.compile(_ITEM).match(text, start, end)
        ends = [
            found.end()
            for found in _SENTENCE_END.finditer(text, marker.end() if marker else start, end)
            if not cue("sentences.abbreviation").search(text, found.end() - 8, found.end())
        ]
        for first, last in pairwise([start, *ends, end]):
            yield from _shortened(text, first, last, 0)


def _shortened(text: str, start: int, end: int, depth: int) -> Iterator[int]:
    if end - start <= _LONGEST:
        yield end
    elif depth == len(_LESSER_ENDS):
        yield from (*range(start + _LONGEST, end, _LONGEST), end)
    else:
        ends = (found.end() for found in _LESSER_ENDS[depth].finditer(text, start, end))
        for first, last in pairwise([start, *ends, end]):
            yield from _shortened(text, first, last, depth + 1)
