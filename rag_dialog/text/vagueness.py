"""Finds where a folded text gives a range, a choice or a guess in place of one value."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rag_dialog.text.lexicon import cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.spans import Span

NUMBER = f"(?:{cue('numbers.any').pattern})"
SMALL_NUMBER = f"(?:{cue('numbers.small', 'en').pattern})"

UNCLEAR = "?"
"""The value of such a stretch. It is never stored."""

_HAN_DIGITS = "零一二两三四五六七八九"
_HAN = f"[{_HAN_DIGITS}十百千万]"
_NEIGHBOURS = "一[二两]|[二两]三|三[两四五]|四五|五六|六七|七八|八九"
_APPROXIMATE = re.compile(
    rf"(?<![周期拜{_HAN_DIGITS}])(?:{_HAN}{{0,6}}[十百千万零])?(?:{_NEIGHBOURS})(?![{_HAN_DIGITS}])"
    r"[十百千万]*"
    rf"|(?:{_HAN}{{0,6}}[十百千万]|(?<!\d)\d{{1,9}}[0万千])(?:几|多(?![少大久])|来(?=[个位人岁天块元张件])|余)"
    r"[十百千万]*"
    r"|(?:好几|[几数上](?=[十百千万]))[十百千万]*|若干"
    r"|\b(?:a (?:few|couple|handful|bunch|lot)(?: of(?! us))?|several|lots of|dozens|hundreds"
    r"|thousands)\b"
    r"|(?<!\d)\d{1,9}(?:\+(?!\d)|-?ish\b|-?odd\b)|\b\w+ty[ -](?:something|odd)\b"
)
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:at (?:least|most)|(?:more|less|fewer) than|up to|over|under)"
    r"|至少|最少|最多|不到|超过) ?\W?$"
)
_BOUND_AFTER = re.compile(
    r" or (?:so|more|less|fewer)\b| plus\W*$|[个位人岁元块张件]{0,2}以[上下内]|出头"
)
_OR = (
    r"(?:,? or(?: maybe| perhaps)?(?! rather)|,? (?:maybe|perhaps|possibly)|,?或者?是?|还是|,?要么)"
)
_TO = r"(?:[-~–—/、到至]|to|till|until|through)"
_ONE_OR_ANOTHER = re.compile(rf"[^.;!?。]{{0,16}}?{_OR}(?: [a-z ]{{0,12}}|[在到]?)")
_ONE_TO_ANOTHER = re.compile(rf" ?(?:{_TO}|and|[和跟])? ?(?:the )?")
_OTHER_DAYS = r"\b(?:mon|wed|sat|sun|next|weekend|next week|day after|later|earlier)\b|周末|下周"
_TWO_DAYS = re.compile(
    r"[周期拜][一二三四五六][二三四五六日](?![点个位人十月号期子])|[今明][明后]两?天"
)
_PART = rf"(?:{SMALL_NUMBER}(?::\d\d|st|nd|rd|th)?|[一二两三四五六七八九十]{{1,3}}|{_OTHER_DAYS})"
_HALF_BEFORE = re.compile(
    rf"(?:(?<![\d/:.-]){_PART} ?(?:{_OR}|{_TO})|\bbetween (?:the )?{_PART} and) ?(?:the )?$"
)
_HALF_AFTER = re.compile(
    rf" ?(?:{_OR}|{_TO}) ?(?:the )?{_PART}(?=\W*$|[,.;!?](?!\d)|[号日都]| (?:please|is|would)\b)"
    r"|(?<=点)多|-?ish\b"
)
_MOVES = re.compile(r"\b(?:chang|mov|switch|reschedul|push|increas|reduc)\w+|[改换推调]")
_DAY_OR_MONTH = r"(0?[1-9]|1[0-2])"
_EITHER_ORDER = re.compile(
    rf"(?<![\d/.-]){_DAY_OR_MONTH}(?:/{_DAY_OR_MONTH}(?:/\d\d(?:\d\d)?)?|[.-]{_DAY_OR_MONTH}[.-]\d{{4}})"
    r"(?=\W*$|[,.;!?](?!\d)| (?:at|in|on|and|or|to|if|is|would|please|then|instead|for|\d)\b)"
)


def vague_numbers(text: str, numbers: Sequence[Span]) -> list[Span]:
    """Such as "two or three", "3-4", "at least 5" and 十几. "About 5" does name one."""
    found = [Span(*each.span()) for each in _APPROXIMATE.finditer(text)]
    for span in numbers:
        if bound := _BOUND_BEFORE.search(text, max(span.start - 16, 0), span.start):
            found.append(Span(bound.start(), span.end))
        elif bound := _BOUND_AFTER.match(text, span.end):
            found.append(Span(span.start, bound.end()))
    for one, other in pairwise(numbers):
        gap = text[one.end : other.start]
        follows = gap in (",", " ") and float(other.value) - float(one.value) == 1
        between = gap == " and " and text.endswith("between ", 0, one.start)
        linked = re.fullmatch(
            rf"(?: [a-z]+|[个位人岁])?{_OR} ?|[个位]? ?{_TO} ?", gap.rstrip("$£€¥")
        )
        if follows or between or (linked and not _is_a_change(text, one, gap)):
            found.append(Span(one.start, other.end))
    found += [Span(*each.span()) for each in re.finditer(rf"{NUMBER}/\d+(?= people|个)", text)]
    return _merged(found)


def vague_moments(text: str, moments: Sequence[Span], several: bool) -> list[Span]:
    """Among dates, or among times. If `several` are wanted, "Monday to Friday" gives two."""
    rough = [
        Span(*each.span()) for rule in (_APPROXIMATE, _TWO_DAYS) for each in rule.finditer(text)
    ]
    found = [
        Span(min(span.start, each.start), max(span.end, each.end))
        for span in moments
        for each in rough
        if each.overlaps(span)
    ]
    for one, other in pairwise(moments):
        gap = text[one.end : other.start]
        either = _ONE_OR_ANOTHER.fullmatch(gap) and not is_negative(gap)
        both = not several and _ONE_TO_ANOTHER.fullmatch(gap) and not _is_a_change(text, one, gap)
        if one.value != other.value and (either or both):
            found.append(Span(one.start, other.end))
    for span in moments:  # "3 or 4 pm" and "May 3 or 4" spell out only one of the two
        before = _HALF_BEFORE.search(text, max(span.start - 32, 0), span.start)
        for half in filter(None, (before, _HALF_AFTER.match(text, span.end))):
            whole = Span(min(span.start, half.start()), max(span.end, half.end()))
            apart = any(each.overlaps(Span(*half.span())) for each in moments)
            ranged = several and not re.search(_OR, half[0])
            if not (apart or ranged or _is_a_change(text, whole, half[0])):
                found.append(whole)
    return _merged(found)


def dates_in_either_order(text: str, dates: Sequence[Span]) -> list[Span]:
    """03/04 is in March in some countries, and in April in others."""
    found = (Span(*each.span(), UNCLEAR) for each in _EITHER_ORDER.finditer(text))
    return [span for span in found if not any(map(span.overlaps, dates))]


def _is_a_change(text: str, first: Span, link: str) -> bool:
    """As in "move it from Monday to Tuesday", but not in "change it to Monday to Tuesday"."""
    before = text[max(first.start - 30, 0) : first.start]
    towards = re.search(r"\bto $|[到成为]$", before)
    return bool(re.search(r"\bto\b|到", link) and _MOVES.search(before) and not towards)


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and merged[-1].overlaps(span):
            span = Span(merged[-1].start, max(merged.pop().end, span.end))
        merged.append(span._replace(value=UNCLEAR))
    return merged
