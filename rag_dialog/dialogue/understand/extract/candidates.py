"""Finds the values that a text spells out, each with the items that it would fit."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache, partial

from rag_dialog.dialogue.understand.extract.names import (
    find_echoes,
    find_names,
    find_own_name,
    find_people,
    find_places,
)
from rag_dialog.dialogue.understand.extract.pairs import with_both_hours, with_last_day
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance, clause_stance, without_yes
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.dates import find_dates, find_shifts, read_date, write_date
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import alternatives, cue, table
from rag_dialog.text.negation import is_negative
from rag_dialog.text.numbers import find_codes, find_numbers, find_phones, write_number
from rag_dialog.text.spans import Span, longest
from rag_dialog.text.terms import words
from rag_dialog.text.times import find_period, find_readings, find_times, in_period
from rag_dialog.text.vagueness import UNCLEAR, dates_in_either_order, vague_moments, vague_numbers

Mentions = dict[Span, dict[Profile, str]]
"""For each stretch of the text, the value that it gives each item that it fits."""

_MOST_MENTIONS = 40
_LONGEST_LEAD = 40  # characters
_OLDEST = 130
_BRIEF = 4  # words
_NEAR_HOURS = 3  # within which a corrected time stays in its half of the day


class Finder:
    """What the user leaves open has the value `UNCLEAR`. The bot's words are taken as they come."""

    def __init__(self, inputs: ExtractorInput, text: Utterance, asked: Sequence[Profile]) -> None:
        self._inputs, self._text, self._asked = inputs, text, asked
        self._found_dates = cache(partial(find_dates, text.text, inputs.today))
        self._times = cache(lambda asked: find_times(text.text, asked))
        self._users = text is inputs.user
        self._of_kind = cache(self._find)

    def mentions(self, items: Sequence[Profile]) -> Mentions:
        """The longest reading of a stretch wins, so the 3 of "3 May" is no number of guests."""
        found: Mentions = {}
        for item in items:
            for span in self.spans(item):
                found.setdefault(Span(span.start, span.end), {})[item] = span.value
        for fits in found.values():  # "to Cardiology" names no place
            if kinds := {item.kind for item, value in fits.items() if value in item.options.all}:
                for item in [
                    each for each in fits if each.kind in NAMES and each.kind not in kinds
                ]:
                    del fits[item]
        return {span: found[span] for span in longest(found)[-_MOST_MENTIONS:]}

    def spans(self, item: Profile) -> list[Span]:
        if not item.options.all:
            return self.of_kind(item)
        options, asked = item.options, item in self._asked
        spans = options.find(self._text.text, asked)
        if options.numbers and asked:  # "3-4" is unclear, unless an option is spelled so
            spans += self.vague(item)
        elif options.numbers:  # "a table for four"
            counts = (e for e in self._of_kind("number") if self._count(item, e, asked))
            spans += [Span(a, b, label) for a, b, n in counts if (label := options.spelled(n))]
        timed = (e.kind == "time" and not e.options.all for e in self._inputs.profiles)
        if options.hours and not any(timed):  # "10am" is the morning
            for start, end, readings in find_readings(self._text.text):
                parts = {options.hours.get(int(at[:2]), "") for at in readings.split()} - {""}
                if len(parts) == 1 or (parts and self._users and not spans):
                    spans.append(Span(start, end, UNCLEAR if len(parts) > 1 else parts.pop()))
        return longest([*spans, *(self.of_kind(item) if item.item.open_ended else ())])

    def of_kind(self, item: Profile) -> list[Span]:
        asked = item in self._asked
        match item.kind:
            case "text":
                return []
            case "date":
                return self.dates(item)
            case "time" | "datetime":
                return self._moments(item, asked)
            case "number":
                numbers = _marked(self._of_kind("number"), self.vague(item))
                counted = (self._count(item, span, asked) for span in numbers)
                return [span for span in counted if span]
            case "code":
                return [span for span in self._of_kind("code") if asked or self._cued(item, span)]
            case "person":
                more = (
                    find_people(self._text, item, asked)
                    if self._text is not self._inputs.bot
                    else []
                )
                return longest([*self._of_kind("person"), *self._untaken(more)])
            case kind:
                return self._of_kind(kind)

    def dates(self, item: Profile) -> list[Span]:
        """A return or a check-out is the next such day after the date that it goes with."""
        text, last, start = self._text.text, self._day(item), None
        dates = self._dates(item.past, last)
        if item.ends:
            others = (each for each in self._inputs.profiles if each is not item)
            start = next(filter(None, map(self._day, others)), None)
            dates = self._dates(False, start, True) if start else dates
            if first := self._dates(False)[:1]:
                after = self._dates(False, date.fromisoformat(first[0].value), True)
                dates = [*dates[:1], *(span for span in after if span.start >= first[0].end)]
                start = date.fromisoformat(first[0].value)
        dates = with_last_day(text, dates) if self._several(item) else dates
        dates = longest([*dates, *find_shifts(text, last, start)])
        written = [Span(a, b, write_date(iso, item.date_format)) for a, b, iso in dates if iso]
        return _marked(written, self._vague_dates(item))

    def vague(self, item: Profile) -> list[Span]:
        """The stretches that give no one value of its kind."""
        if not self._users:
            return []
        if item.kind == "date":
            return self._vague_dates(item)
        if item.kind in ("time", "datetime") and not item.options.all:
            return [e for e in self._moments(item, item in self._asked) if e.value == UNCLEAR]
        if item.kind == "number" or item.options.all:
            return self._vague_numbers()
        return []

    def _vague_numbers(self) -> list[Span]:
        return self._untaken(vague_numbers(self._text.text, self._of_kind("number")))

    def _vague_dates(self, item: Profile) -> list[Span]:
        if not self._users:
            return []
        text, dates = self._text.text, self._dates(item.past)
        dates = sorted([*dates, *dates_in_either_order(text, dates)])
        marked = _marked(dates, vague_moments(text, dates, self._several(item)))
        return [span for span in marked if span.value == UNCLEAR]

    def _several(self, item: Profile) -> bool:
        alike = [each for each in self._inputs.profiles if each.kind == item.kind]
        return item.item.incremental or len(alike) > 1

    def _dates(self, past: bool, near: date | None = None, ends: bool = False) -> list[Span]:
        """Every argument is passed on, so that equal calls share a place in the cache."""
        return self._found_dates(past, near, ends)

    def _day(self, item: Profile) -> date | None:
        held = self._inputs.values.get(item.name)
        dated = item.kind == "date" and isinstance(held, str)
        return read_date(str(held), item.date_format) if dated else None

    def _find(self, kind: str) -> list[Span]:
        text, inputs = self._text, self._inputs
        match kind:
            case "phone":
                return find_phones(text.text)
            case "number":
                return self._untaken(find_numbers(text.text), *self._of_kind("phone"))
            case "code":
                return self._untaken(find_codes(text.text))
            case "person":
                return self._untaken(find_own_name(text))
            case "place":
                asked = any(each.kind == "place" for each in self._asked)
                return self._untaken(find_places(text, asked))
        return self._untaken(find_names(text, text is inputs.bot) + self._echoes())

    def _untaken(self, spans: list[Span], *more: Span) -> list[Span]:
        taken = [*self._dates(False), *self._times(False), *more]
        return [span for span in spans if not any(map(span.overlaps, taken))]

    def _echoes(self) -> list[Span]:
        inputs = self._inputs
        if self._text is inputs.bot or not inputs.said:
            return []
        common = {word for item in inputs.profiles for word in item.cues}
        return find_echoes(self._text, inputs.bot, common | set(words(inputs.previous)))

    def _moments(self, item: Profile, asked: bool) -> list[Span]:
        """A time takes the date too if no other item is there for it."""
        times = self._clear_times(item, asked)
        dates = _marked(self._dates(item.past), self._vague_dates(item))
        if item.kind == "time":
            dated = any(each.kind == "date" for each in self._inputs.profiles)
            if item.formatted or dated:
                return times
        if times and not dates and self._left_open(item):  # "tomorrow at 7", and then "pm"
            earlier = find_dates(fold(self._inputs.previous), self._inputs.today, item.past)
            dates = [times[-1]._replace(value=each.value) for each in earlier if not earlier[1:]]
        if not dates or not times:
            return dates or times if item.kind == "time" else []
        day, time = dates[-1], times[-1]
        value = UNCLEAR
        if UNCLEAR not in (day.value, time.value):
            value = f"{write_date(day.value, item.date_format)} {time.value}"
        return [Span(min(day.start, time.start), max(day.end, time.end), value)]

    def _clear_times(self, item: Profile, asked: bool) -> list[Span]:
        if not self._users:
            return self._times(asked)
        text = self._text.text
        found = find_readings(text, asked)
        found = with_both_hours(text, found) if self._several(item) else found
        if not found and (period := find_period(text)) and (readings := self._left_open(item)):
            return [period._replace(value=in_period(readings, text) or UNCLEAR)]
        if asked and not found:  # "7 or 8"
            return self._vague_numbers()
        times = [span._replace(value=self._reading(item, span)) for span in found]
        return _marked(times, vague_moments(text, found, self._several(item)))

    def _left_open(self, item: Profile) -> list[str]:
        """The two readings of a time that the last message gave, if that had to be asked about."""
        if not self._users or self._inputs.values.get(item.name):
            return []
        found = find_readings(previous := fold(self._inputs.previous), asked=True)
        single = len(found) == 1 and " " in found[0].value
        return (
            found[0].value.split() if single and not vague_moments(previous, found, False) else []
        )

    def _reading(self, item: Profile, span: Span) -> str:
        """Of "at 7", the one that the conversation bears out."""
        inputs, readings = self._inputs, span.value.split()
        if len(readings) == 1:
            return readings[0]
        parts = (inputs.values.get(e.name) for e in inputs.profiles if e.options.hours)
        # In a constraint, "am/pm" only describes a format.
        own = cue("times.am_pm").sub("", fold(f"{item.label} {item.item.constraint}"))
        brief = len(words(inputs.previous)) <= _BRIEF and not is_negative(fold(inputs.previous))
        earlier = [inputs.previous] * brief  # "tomorrow evening", and then "7"
        for context in (self._text.clause(span).value, own, *filter(None, parts), *earlier):
            if reading := in_period(readings, fold(str(context))):
                return reading
        offered = {e.value for e in find_readings(inputs.bot.text)}.intersection(readings)
        if len(offered) == 1:
            return offered.pop()
        if held := re.search(r"(\d\d):\d\d$", str(inputs.values.get(item.name))):
            near = [each for each in readings if abs(int(each[:2]) - int(held[1])) <= _NEAR_HOURS]
            return near[0] if near else UNCLEAR
        days = [span.value for span in self._dates(False)] or [
            str(day) for each in inputs.profiles if (day := self._day(each))
        ]
        today = not item.past and days == [str(inputs.today)]
        over = today and min(readings) < f"{inputs.time_of_day:%H:%M}"
        return max(readings) if over else UNCLEAR

    def _count(self, item: Profile, span: Span, asked: bool) -> Span | None:
        if span.value == UNCLEAR:  # it is for the items that any number in its place would be for
            return span if self._count(item, span._replace(value="1"), asked) else None
        after, label = self._text.after(span), item.labels[0]
        asked = asked or self._cued(item, span)
        if cue("counts.age_label").search(label):
            units = (found[1] for e in alternatives("counts.age_unit") if (found := e.match(after)))
            years = round(float(span.value) / table("counts.in_a_year").get(next(units, ""), 1), 2)
            meant = (asked and years < _OLDEST) or cue("counts.age").match(after)
            told = cue("counts.before_age").search(self._text.before(span)) and not words(after)
            meant = meant or (told and years < _OLDEST and item.name in self._inputs.values)
            return span._replace(value=write_number(years)) if meant else None
        if cue("counts.people_label").search(label):
            if not span.value.isdecimal():
                return None
            party = cue("counts.party_before").search(self._text.before(span))
            if cue("counts.people").match(after) or (
                party and cue("counts.party_after").match(after)
            ):
                return span
        unit = words(cue("counts.classifier").sub("", after[:1]) + after[1:])[:1]
        measured = unit and (unit[0] in item.cues or (not label.isascii() and unit[0] in label))
        return span if asked or measured or self._is_another_number(item, span) else None

    def _is_another_number(self, item: Profile, span: Span) -> bool:
        """As in "yes, but make it 500", which names no item."""
        text, held = self._text, item.name in self._inputs.values
        if not cue("counts.no_measure").match(text.text, span.end):
            return False
        before = text.text[max(span.start - _LONGEST_LEAD, 0) : span.start]
        confirming = all(each.options.poles for each in self._asked)
        if cue("corrections.before_number").search(before) or cue("corrections.after_number").match(
            text.text, span.end
        ):
            return held or confirming
        question = self._inputs.bot.text
        rest = without_yes(cue("corrections.hesitation").sub(" ", text.before(span)))
        echoes = all(word in question or clause_stance(word) for word in words(rest))
        return held and confirming and span.start > 0 and echoes

    def _cued(self, item: Profile, span: Span) -> bool:
        """As in "order number 4711" and 年龄是45."""
        return not item.cues.isdisjoint(words(self._text.before(span))[-2:])


def _marked(spans: Sequence[Span], vague: Sequence[Span]) -> list[Span]:
    return sorted([*vague, *(span for span in spans if not any(map(span.overlaps, vague)))])
