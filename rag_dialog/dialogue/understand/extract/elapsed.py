"""Finds a time that is wanted for today, and is already over."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import JsonValue

from rag_dialog.dialogue.understand.extract.assigning import is_an_end
from rag_dialog.dialogue.understand.extract.options import options_of, part_of_the_day
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.text.dates import read_date
from rag_dialog.text.language import fold
from rag_dialog.text.times import find_readings

_LOOKS_BACK = re.compile(
    r"\b(?:did|happen\w*|occur\w*|when w(?:as|ere)|time w(?:as|ere)|lost|stolen|started|began"
    r"|noticed)\b|发生|出事|事[故发]|丢失|发病|开始的|时候\w{1,3}的|几点\w{1,3}的"
)


def is_timed(item: Profile) -> bool:
    options = options_of(item.item)
    times = options.all and find_readings(fold(options.all[0]))
    return item.kind in ("date", "time", "datetime") or bool(options.hours or times)


def find_elapsed(
    items: Sequence[Profile],
    held: Mapping[str, JsonValue],
    new: Mapping[str, JsonValue],
    now: datetime,
    question: str,
) -> list[Profile]:
    """The items whose time the `new` values leave behind `now`, unless it is a past one that the
    item or the bot's `question` is after."""
    values, found = {**held, **new}, []
    dates = [each for each in items if each.kind == "date"]
    for item in (each for each in items if is_timed(each) and each.kind != "date"):
        if not isinstance(value := values.get(item.item.name), str):
            continue
        day, _, clock = value.rpartition(" ")
        if own := read_date(day, item.date_format):
            pair, days = [item], {own}
        else:
            its = [each for each in _dates_of(item, dates) if values.get(each.item.name)]
            pair, clock = [item, *its], value
            days = {read_date(str(values[e.item.name]), e.date_format) or now.min for e in its}
        about = " ".join([question, *(f"{e.label} {e.item.constraint}" for e in pair)])
        ahead = not (any(each.past for each in pair) or _LOOKS_BACK.search(fold(about)))
        changed = any(each.item.name in new for each in pair)
        if ahead and changed and days == {now.date()} and _is_over(fold(clock), now):
            found.append(item)
    return found


def _dates_of(time: Profile, dates: Sequence[Profile]) -> list[Profile]:
    """A return time goes with the return date."""
    fits = [(len(each.cues & time.cues), is_an_end(each) == is_an_end(time)) for each in dates]
    return [each for each, fit in zip(dates, fits, strict=True) if fit == max(fits)]


def _is_over(value: str, now: datetime) -> bool:
    """Of a time, of a range of times, or of a part of the day."""
    if times := [each for span in find_readings(value) for each in span.value.split()]:
        written = re.fullmatch(r"\d\d:\d\d", value)
        return (value if written else max(times)) < f"{now:%H:%M}"
    hours = part_of_the_day(value)
    return hours is not None and hours.stop <= now.hour
