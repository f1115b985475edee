"""Stretches of a text."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    value: str = ""

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def longest(spans: Iterable[Span]) -> list[Span]:
    """Those that no longer one overlaps, in the order of the text."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda each: each.start - each.end):
        if not any(span.overlaps(other) for other in kept):
            kept.append(span)
    return sorted(kept)


def blank(text: str, spans: Iterable[tuple[int, int] | Span]) -> str:
    """With spaces in their place."""
    characters = list(text)
    for start, end, *_ in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)
