"""Finds dates in folded text, and resolves them against the conversation's day."""

import re
from calendar import monthcalendar, monthrange
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from rag_dialog.text.lexicon import alternatives, cue, table
from rag_dialog.text.numbers import read_number
from rag_dialog.text.spans import Span, longest

Parts = dict[str, str]
"""The named groups that a cue matched."""


class _Clock(NamedTuple):
    today: date
    past: bool
    near: date | None
    """A date that was given before, in whose month "the 12th" is."""
    after: date | None
    """The start of what the date ends."""
    month_first: bool

    def nearest(self, days: Iterable[tuple[int, int, int]]) -> date:
        """The first of these from today on, or the last up to today."""
        real = [date(*day) for day in days if 0 < day[2] <= monthrange(*day[:2])[1]]
        start = self.after or self.today
        if self.past:
            return max(day for day in real if day <= start)
        return min(day for day in real if day >= start)

    def month(self, step: int) -> tuple[int, int]:
        year, month = divmod(self.today.year * 12 + self.today.month - 1 + step, 12)
        return year, month + 1

    def years(self) -> range:
        """Enough for 29 February."""
        return range(self.today.year - 4, self.today.year + 5)


def find_dates(
    text: str, today: date, past: bool = False, near: date | None = None, ends: bool = False
) -> list[Span]:
    """With ISO values. A day that does not exist, such as 30 February, is not found.

    If it `ends` what begins on `near`, a date comes after that.
    """
    month_first = bool(cue("dates.month_first").search(text))
    spans, clock = [], _Clock(today, past, near, near if ends else None, month_first)
    for name, resolve in _RESOLVERS.items():
        for found in (each for pattern in alternatives(name) for each in pattern.finditer(text)):
            try:
                spans.append(Span(*found.span(), resolve(_parts(found), clock).isoformat()))
            except (ValueError, OverflowError):
                spans.append(Span(*found.span()))
    moved = (_shifted(span, text) for span in _joined(longest(spans), text) if span.value)
    return [span for span in longest(moved) if span.value]


def find_shifts(text: str, last: date | None, start: date | None) -> list[Span]:
    """Such as "a day later" from an item's `last` value, and "three nights" from a `start`."""
    return [
        _move(found, day)
        for day, name in ((last, "dates.from_last"), (start, "dates.from_start"))
        if day
        for pattern in alternatives(name)
        for found in pattern.finditer(text)
    ]


def read_date(text: str, layout: str) -> date | None:
    """The reverse of `write_date`."""
    pattern = re.sub("D+", "%d", re.sub("M+", "%m", layout)).replace("YYYY", "%Y")
    with suppress(ValueError):
        return datetime.strptime(text, pattern).date()
    return None


def write_date(iso: str, layout: str) -> str:
    """`layout` is such as DD/MM/YYYY."""
    year, month, day = iso.split("-")
    parts = {"YYYY": year, "MM": month, "DD": day, "M": month.lstrip("0"), "D": day.lstrip("0")}
    return re.sub("YYYY|MM?|DD?", lambda found: parts[found[0]], layout)


def _in_year(parts: Parts, clock: _Clock) -> date:
    month, day = _numbered("dates.months", parts["month"]), int(read_number(parts["day"]))
    if "year" in parts:
        return date(int(read_number(parts["year"])), month, day)
    if "step" in parts:
        return date(clock.today.year + _step(parts), month, day)
    return clock.nearest((year, month, day) for year in clock.years())


def _in_figures(parts: Parts, clock: _Clock) -> date:
    """3/4 is March in some countries and April in others, so in English it is not taken."""
    first, second = parts["month"], parts["day"]
    if int(first) > 12:
        return _in_year(parts | {"month": second, "day": first}, clock)
    if int(second) <= 12 and int(first) != int(second) and not clock.month_first:
        raise ValueError("ambiguous")
    return _in_year(parts, clock)


def _in_month(parts: Parts, clock: _Clock) -> date:
    day = int(read_number(parts["day"]))
    if "step" in parts:
        return date(*clock.month(_step(parts)), day)
    if clock.near and not clock.past:
        clock = clock._replace(today=max(clock.today, clock.near.replace(day=1)))
    return clock.nearest((*clock.month(step), day) for step in range(-2, 3))


def _in_week(parts: Parts, clock: _Clock) -> date:
    """Weeks begin on Monday, and "next Friday" is that of next week."""
    weekday, today = _numbered("dates.weekdays", parts["weekday"]), clock.today
    days = weekday - today.isoweekday()
    if "latest" in parts:
        return today - timedelta(-days % 7 or 7)
    if "step" in parts:
        return today + timedelta(days + 7 * _step(parts))
    if clock.after:
        return clock.after + timedelta((weekday - clock.after.isoweekday()) % 7 or 7)
    return today + timedelta(-(-days % 7) if clock.past else days % 7)


def _in_days(parts: Parts, clock: _Clock) -> date:
    if "start" not in parts:
        return (clock.after or clock.today) + _distance(parts)
    start = table("dates.days_away").get(parts["start"], 0)
    return clock.today + timedelta(start) + _distance(parts)


def _in_months(parts: Parts, clock: _Clock) -> date:
    """ "In a month", or "at the end of next month". A month may be too short for the day."""
    count = parts.get("count")
    year, month = clock.month(int(read_number(count)) if count else _step(parts))
    return date(year, month, min(clock.today.day if count else 31, monthrange(year, month)[1]))


def _nth_weekday(parts: Parts, clock: _Clock) -> date:
    month = _numbered("dates.months", parts["month"])
    weekday = _numbered("dates.weekdays", parts["weekday"]) - 1
    place = int(read_number(parts.get("place", "0"))) - 1

    def nth(year: int) -> int:
        return [week[weekday] for week in monthcalendar(year, month) if week[weekday]][place]

    return clock.nearest((year, month, nth(year)) for year in clock.years())


def _named(parts: Parts, clock: _Clock) -> date:
    if holiday := table("dates.holidays").get(parts["name"]):
        return clock.nearest((year, holiday[0], holiday[1]) for year in clock.years())
    return clock.today + timedelta(table("dates.days_away")[parts["name"]])


_RESOLVERS: dict[str, Callable[[Parts, _Clock], date]] = {
    "dates.in_year": _in_year,
    "dates.in_figures": _in_figures,
    "dates.in_month": _in_month,
    "dates.in_week": _in_week,
    "dates.in_days": _in_days,
    "dates.in_months": _in_months,
    "dates.nth_weekday": _nth_weekday,
    "dates.named": _named,
}


def _joined(spans: list[Span], text: str) -> list[Span]:
    """ "Friday the 8th" is one date, and none if the 8th is no Friday."""
    joined = spans[:1]
    for span in spans[1:]:
        pair = last, _ = joined[-1], span
        dated = [e for e in pair if not cue("dates.bare_weekday").fullmatch(text[e.start : e.end])]
        if len(dated) == 1 and cue("dates.apposed").fullmatch(text, last.end, span.start):
            weekdays = {each.value and date.fromisoformat(each.value).weekday() for each in pair}
            joined[-1] = Span(last.start, span.end, dated[0].value if len(weekdays) == 1 else "")
        else:
            joined.append(span)
    return joined


def _shifted(span: Span, text: str) -> Span:
    """With any words beside it that move it: "the day before Friday"."""
    ahead = cue("dates.shift_before").search(text, max(span.start - 30, 0), span.start)
    if not (found := ahead or cue("dates.shift_after").match(text, span.end)):
        return span
    moved = _move(found, date.fromisoformat(span.value))
    return Span(min(span.start, moved.start), max(span.end, moved.end), moved.value)


def _move(found: re.Match[str], day: date) -> Span:
    with suppress(OverflowError):
        return Span(*found.span(), (day + _distance(_parts(found))).isoformat())
    return Span(*found.span())


def _distance(parts: Parts) -> timedelta:
    count = 0 if "same" in parts else read_number(parts.get("count", "1"))
    return timedelta(count * (7 if "week" in parts else 1) * (-1 if "back" in parts else 1))


def _parts(found: re.Match[str]) -> Parts:
    return {key: part for key, part in found.groupdict().items() if part}


def _step(parts: Parts) -> int:
    return int(table("dates.steps").get(parts.get("step", ""), 0))


def _numbered(names: str, word: str) -> int:
    return int(table(names).get(word[:3]) or read_number(word))
