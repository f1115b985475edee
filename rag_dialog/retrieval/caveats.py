"""Adds to quoted sentences what they cannot be understood or safely followed without."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from rag_dialog.text.language import fold
from rag_dialog.text.layout import Kind, find_kinds
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span

_LONGEST_LABEL = 14  # characters, as of "**Important:**"


def with_context(
    text: str, sentences: Sequence[Span], chosen: set[int], procedure: bool
) -> list[int]:
    """Their places, in order. Every warning of the section is among them."""
    layout = _Layout(text, sentences)
    kept, waiting = set[int](), chosen | layout.saying("sentences.warns")
    if procedure and "row" not in layout.kinds:  # its steps may also be told in prose
        first, last = layout.paragraphs[min(chosen)], layout.paragraphs[max(chosen)]
        waiting.update(range(first.start, last.stop))
    while waiting:
        kept |= waiting
        needed = {each for place in waiting for each in layout.needs(place, procedure)}
        waiting = {place for each in needed for place in each} - kept
    return sorted(kept)


class _Layout:
    def __init__(self, text: str, sentences: Sequence[Span]) -> None:
        self.kinds = find_kinds(text, sentences)
        self._plain = [fold(each.value) for each in sentences]
        gaps = ["\n\n", *(text[one.end : other.start] for one, other in pairwise(sentences))]
        breaks = [bool(re.search(r"\n\s*\n", gap)) for gap in gaps]
        self._indents = [len(gap.rpartition("\n")[2]) for gap in gaps]
        self.paragraphs = _runs(list(zip(accumulate(breaks), self.kinds, strict=True)))
        self._lines = _runs(list(accumulate("\n" in gap for gap in gaps)))
        self._blocks = _runs(list(accumulate(_starts_block(self.kinds, breaks))))
        self._limits, self._leans = self.saying("sentences.limits"), self.saying("sentences.leans")
        self._labelled = self.saying("sentences.labelled")
        scopes = sorted(self.saying("sentences.scopes"), reverse=True)
        self._scope = {self.paragraphs[i]: i for i in scopes}

    def saying(self, name: str) -> set[int]:
        said = (i for i, each in enumerate(self._plain) if cue(name).search(each))
        return {i for i in said if self.kinds[i] not in ("row", "code")}

    def needs(self, place: int, procedure: bool) -> Iterator[range]:
        kind, block = self.kinds[place], self._blocks[place]
        if kind == "prose":
            yield from self._around_prose(place, procedure)
        elif kind == "row":
            yield _only(block.start)
        elif kind == "item" and not procedure:
            yield from (self._lines[place], *self._parent(place))
        else:
            yield block
        if kind != "prose" and block.start and self.kinds[block.start - 1] == "prose":
            yield _only(block.start - 1)  # which says what they are
        if (after := place + 1 if kind == "prose" else block.stop) in self._limits:
            yield _only(after)

    def _around_prose(self, place: int, procedure: bool) -> Iterator[range]:
        paragraph, after = self.paragraphs[place], place + 1
        if place in self._leans and place and self.kinds[place - 1] == "prose":
            yield _only(place - 1)
        if place in self._labelled:
            alone = len(self._plain[place]) <= _LONGEST_LABEL
            yield self._next(self.paragraphs, place) if alone else paragraph
        if self._scope.get(paragraph, place) < place:
            yield _only(self._scope[paragraph])
        follows = self.kinds[after] if after < len(self.kinds) else "prose"
        announces = self._plain[place].endswith(":") and follows != "row"
        if follows == "code" or announces or (follows == "step" and procedure):
            yield self._next(self.paragraphs if follows == "prose" else self._blocks, place)

    def _next(self, runs: list[range], place: int) -> range:
        return runs[place + 1] if place + 1 < len(runs) else range(0)

    def _parent(self, place: int) -> Iterator[range]:
        line, block = self._lines[place], self._blocks[place]
        own = self._indents[line.start]
        earlier = (self._lines[i] for i in range(line.start - 1, block.start - 1, -1) if own)
        if parent := next((each for each in earlier if self._indents[each.start] < own), None):
            yield parent


def _starts_block(kinds: Sequence[Kind], breaks: Sequence[bool]) -> Iterator[bool]:
    """A block is a list, a table or code. Code and items among steps are a part of them."""
    opened = None
    for kind, broken in zip(kinds, breaks, strict=True):
        within = kind == opened or (opened == "step" and kind in ("code", "item"))
        starts = not within or (kind == "row" and broken)
        opened = kind if starts else opened
        yield starts


def _runs(keys: Sequence[object]) -> list[range]:
    """For each place, the run of equal keys that it is in."""
    found: list[range] = []
    for _, run in groupby(keys):
        size = len(list(run))
        found += [range(len(found), len(found) + size)] * size
    return found


def _only(place: int) -> range:
    return range(place, place + 1)
