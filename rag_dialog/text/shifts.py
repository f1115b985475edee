"""Dates that are counted from another: "the day before Friday", "a day later", "three nights"."""

import re
from datetime import date, timedelta

from rag_dialog.text.lexicon import cue
from rag_dialog.text.numbers import read_number
from rag_dialog.text.spans import Span

HAN_SMALL_NUMBER = f"(?:{cue('numbers.small', 'zh').pattern})"
SMALL_NUMBER = f"(?:{cue('numbers.small', 'en').pattern})"

_COUNT = rf"(?P<count>{SMALL_NUMBER}|\ba|\bthe)"
_HAN_COUNT = rf"(?P<count>{HAN_SMALL_NUMBER})"
_AHEAD_OF_A_DATE = re.compile(rf"{_COUNT} (?:day|week)s? (?:from|after|before) (?:the )?$")
_BEHIND_A_DATE = re.compile(rf"的?[之以]?[前后]的?{_HAN_COUNT}(?:天|周)")
_FROM_THE_LAST = [
    re.compile(rf"{_COUNT} (?:day|week)s? (?:later|earlier|(?:after|before)(?=\W*$| please))"),
    re.compile(rf"(?:提前|推迟|推后|延后|往[前后][推挪移]?|[前后]){_HAN_COUNT}(?:天|周)"),
]
_FROM_THE_START = [
    re.compile(rf"{_COUNT} nights?\b|\bthe (?:same|next) day"),
    re.compile(rf"{_COUNT} (?:day|week)s? later"),
    re.compile(rf"{_HAN_COUNT}个?晚(?![饭餐])|当天|第二天|次日"),
]


def shifted(span: Span, text: str) -> Span:
    """With any words beside it that move it."""
    ahead = _AHEAD_OF_A_DATE.search(text, max(span.start - 30, 0), span.start)
    if not span.value or not (found := ahead or _BEHIND_A_DATE.match(text, span.end)):
        return span
    moved = _move(found, date.fromisoformat(span.value))
    return Span(min(span.start, moved.start), max(span.end, moved.end), moved.value)


def find_shifts(text: str, last: date | None, start: date | None) -> list[Span]:
    """From the item's `last` value, or from the `start` of the stay or trip that it ends."""
    return [
        _move(found, day)
        for day, patterns in ((last, _FROM_THE_LAST), (start, _FROM_THE_START))
        for pattern in patterns
        if day
        for found in pattern.finditer(text)
    ]


def _move(found: re.Match[str], day: date) -> Span:
    words, days = found[0], read_number(found["count"] or "a")
    days *= 0 if re.search("same|当天", words) else 7 if re.search("week|周", words) else 1
    back = re.search("earlier|before|前", words)
    try:
        return Span(*found.span(), (day + timedelta(-days if back else days)).isoformat())
    except OverflowError:
        return Span(*found.span())
