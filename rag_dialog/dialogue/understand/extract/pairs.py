"""Shares out the two ends of "from A to B", whether they are places, days or times."""

from calendar import monthrange
from collections.abc import Sequence
from datetime import date

from rag_dialog.dialogue.understand.extract import free_text
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.lexicon import alternatives, cue
from rag_dialog.text.negation import is_negative
from rag_dialog.text.spans import Span
from rag_dialog.text.times import find_period

_REACH = 20  # characters


def ends(items: Sequence[Profile]) -> tuple[Profile, Profile] | None:
    """The item for A and the one for B. One name that tells its role settles the other too."""
    first = [each for each in items if cue("roles.first").search(each.labels[0])]
    last = [each for each in items if cue("roles.last").search(each.labels[0])]
    if len(items) == 2:
        if len(last) == 1:
            return items[1 - items.index(last[0])], last[0]
        if len(first) == 1:
            return first[0], items[1 - items.index(first[0])]
        return items[0], items[1]
    first = [each for each in first if each not in last]
    return (first[0], last[0]) if len(first) == len(last) == 1 else None


def find_route(inputs: ExtractorInput, taken: Sequence[Span]) -> dict[Profile, Span]:
    """Two places that no list has, or has only in full: "from the station to 4 Elm Row"."""
    user = inputs.user
    places = [e for e in inputs.profiles if _is_a_place(e)]
    roled = any(cue(n).search(e.labels[0]) for e in places for n in ("roles.first", "roles.last"))
    if not roled or not (pair := ends(places)):
        return {}
    asked = any(each in inputs.asked for each in pair)
    patterns = alternatives("roles.route") + (alternatives("roles.bare_route") if asked else ())
    for clause in user.clauses:
        if user.inquires(clause) or is_negative(clause.value):
            continue
        # A day or a time ends a place's name as a comma would.
        text = "".join(
            "," if any(a <= at < b for a, b, _ in taken) else user.text[at]
            for at in range(clause.start, clause.end)
        )
        if found := next(filter(None, (each.search(text) for each in patterns)), None):
            spans = [Span(clause.start + found.start(e), clause.start + found.end(e)) for e in "ab"]
            values = [_place(inputs, *each) for each in zip(pair, spans, strict=True)]
            if values[0] and values[1]:
                return {pair[0]: values[0], pair[1]: values[1]}
    return {}


def with_last_day(text: str, dates: list[Span]) -> list[Span]:
    """With the 5 of "May 3 to 5"."""
    if len(dates) != 1 or not dates[0].value:
        return dates
    first, found = (
        date.fromisoformat(dates[0].value),
        cue("roles.last_day").match(text, dates[0].end),
    )
    if not found or not first.day < int(found["day"]) <= monthrange(first.year, first.month)[1]:
        return dates
    last = first.replace(day=int(found["day"]))
    return [*dates, Span(found.start("day"), found.end(), last.isoformat())]


def with_both_hours(text: str, times: list[Span]) -> list[Span]:
    """A range runs forwards, which settles the 7 of "7 to 9pm" and the 5点 of 上午9点到5点."""
    if len(times) == 1 and " " not in (last := times[0]).value:
        found = cue("roles.first_hour").search(text, max(last.start - _REACH, 0), last.start)
        if found and int(found["hour"]) <= 12:
            hour, minute = int(found["hour"]) % 12, found["minute"] or ":00"
            earlier = [at for h in (hour, hour + 12) if (at := f"{h:02}{minute}") < last.value]
            return [Span(*found.span(), earlier[-1]), last] if earlier else times
    if len(times) == 2 and cue("roles.between").fullmatch(text, times[0].end, times[1].start):
        first, last = times
        later = f"{int(last.value[:2]) + 12}{last.value[2:5]}"
        open_ended = not find_period(text[last.start : last.end]) and last.value < "12"
        if open_ended and " " not in first.value and last.value[:5] <= first.value < later:
            return [first, last._replace(value=later)]
    return times


def _is_a_place(item: Profile) -> bool:
    named = item.kind == "text" and cue("roles.place").search(item.labels[0])
    return not item.item.json and bool(item.kind == "place" or named)


def _place(inputs: ExtractorInput, item: Profile, span: Span) -> Span | None:
    value = free_text.trimmed(inputs.user, item, span.start, span.end)
    if value and (option := item.options.completed(value.value)):
        return value._replace(value=option)
    return value if item.free else None
