"""Finds where a folded text gives a range, a choice or a guess in place of one value."""

from collections.abc import Sequence
from itertools import pairwise

from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.spans import Span

UNCLEAR = "?"
"""The value of such a stretch. It is never stored."""

_REACH = 32  # characters


def vague_numbers(text: str, numbers: Sequence[Span]) -> list[Span]:
    """Such as "two or three", "3-4", "at least 5" and 十几. "About 5" does name one."""
    found = _find(text, "vague.approximate", "vague.fraction")
    for span in numbers:
        if bound := cue("vague.bound_before").search(text, max(span.start - _REACH, 0), span.start):
            found.append(Span(bound.start(), span.end))
        elif bound := cue("vague.bound_after").match(text, span.end):
            found.append(Span(span.start, bound.end()))
    for one, other in pairwise(numbers):
        gap = text[one.end : other.start]
        follows = gap in (",", " ") and float(other.value) - float(one.value) == 1
        between = cue("vague.and").fullmatch(gap.strip()) and cue("vague.between").search(
            text, 0, one.start
        )
        linked = cue("vague.number_link").fullmatch(gap.rstrip("$£€¥"))
        if follows or between or (linked and not _is_a_change(text, one, gap)):
            found.append(Span(one.start, other.end))
    return _merged(found)


def vague_moments(text: str, moments: Sequence[Span], several: bool) -> list[Span]:
    """Among dates, or among times. If `several` are wanted, "Monday to Friday" gives two."""
    rough = _find(text, "vague.approximate", "vague.two_days")
    found = [
        Span(min(span.start, each.start), max(span.end, each.end))
        for span in moments
        for each in rough
        if each.overlaps(span)
    ]
    for one, other in pairwise(moments):
        gap = text[one.end : other.start]
        either = cue("vague.one_or_another").fullmatch(gap) and not is_negative(gap)
        both = not several and cue("vague.one_to_another").fullmatch(gap)
        if one.value != other.value and (either or (both and not _is_a_change(text, one, gap))):
            found.append(Span(one.start, other.end))
    for span in moments:  # "3 or 4 pm" and "May 3 or 4" spell out only one of the two
        before = cue("vague.half_before").search(text, max(span.start - _REACH, 0), span.start)
        for half in filter(None, (before, cue("vague.half_after").match(text, span.end))):
            whole = Span(min(span.start, half.start()), max(span.end, half.end()))
            apart = any(each.overlaps(Span(*half.span())) for each in moments)
            ranged = several and not cue("vague.or").search(half[0])
            if not (apart or ranged or _is_a_change(text, whole, half[0])):
                found.append(whole)
    return _merged(found)


def dates_in_either_order(text: str, dates: Sequence[Span]) -> list[Span]:
    """03/04 is in March in some countries, and in April in others."""
    found = _merged(_find(text, "vague.either_order"))
    return [span for span in found if not any(map(span.overlaps, dates))]


def _is_a_change(text: str, first: Span, link: str) -> bool:
    """As in "move it from Monday to Tuesday", but not in "change it to Monday to Tuesday"."""
    before = text[max(first.start - _REACH, 0) : first.start]
    moves = cue("vague.moves").search(before) and cue("vague.moves_to").search(link)
    return bool(moves) and not cue("vague.target").search(before)


def _find(text: str, *names: str) -> list[Span]:
    return [Span(*found.span()) for name in names for found in cue(name).finditer(text)]


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and merged[-1].overlaps(span):
            span = Span(merged[-1].start, max(merged.pop().end, span.end))
        merged.append(span._replace(value=UNCLEAR))
    return merged
