"""A goal's value as a user words it, and as a bot should hold it."""

import re
import unicodedata
from datetime import date, timedelta
from random import Random

from rag_dialog.plugins.simulator.acts.templates import fill
from rag_dialog.plugins.simulator.text.speech_file import Calendar, Slot

_WEEK = 7


def wording(slot: Slot, value: str, today: date, random: Random) -> str:
    if not (calendar := slot.calendar):
        return random.choice(slot.wordings.get(value, [value]))
    day = _next(calendar, value, today)
    ahead, month = (day - today).days, calendar.months[day.month - 1]
    parts = {"weekday": value, "day": str(day.day), "month": month, "iso": day.isoformat()}
    # On a Friday, "Friday" would be ambiguous.
    forms = [form for form in calendar.dates if ahead < _WEEK or re.search(r"\$(day|iso)\$", form)]
    return fill(random.choice([*forms, *calendar.near.get(ahead, ())] or ["$iso$"]), parts)


def expected(slot: Slot, value: str, today: date) -> str:
    return _next(slot.calendar, value, today).isoformat() if slot.calendar else value


def same(held: object, wanted: str) -> bool:
    return held is not None and plain(held) == plain(wanted)


def shows(text: str, held: object) -> bool:
    """Whether a reader would see that value in the text. Of a date, it is the day's number."""
    if day := re.fullmatch(r"\d{4}-\d\d-0?(\d\d?)", str(held)):
        return day[0] in text or day[1] in re.findall(r"\d+", text)
    if not (value := plain("" if held is None else held)):
        return False
    spaced = r"[\W_]*".join(map(re.escape, value))
    return bool(re.search(rf"(?!(?<=\d)\d){spaced}(?!(?<=\d)\d)", _folded(text)))


def plain(value: object) -> str:
    """Without letter case, spaces or punctuation, apart from signs and decimal points."""
    return "".join(re.findall(r"[^\W_]|\+|^-|-$|(?<=\d)\.(?=\d)", _folded(str(value))))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def _next(calendar: Calendar, weekday: str, today: date) -> date:
    return today + timedelta((calendar.weekdays.index(weekday) - today.weekday() - 1) % _WEEK + 1)
