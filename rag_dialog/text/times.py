"""Finds times and parts of the day in folded text."""

import re
from collections.abc import Sequence

from rag_dialog.text.lexicon import alternatives, cue, table
from rag_dialog.text.numbers import read_number
from rag_dialog.text.spans import Span, longest

_LAST_AFTERNOON_HOUR = 6
_EITHER_HALF = range(5, 12)  # hours that are in use both before noon and after it
_NEAR = 20  # characters
_PARTS = {
    "times.forenoon": range(5, 12),
    "times.afternoon": range(12, 18),
    "times.evening": range(18, 24),
}


def find_times(text: str, asked: bool = False) -> list[Span]:
    """With values such as 15:30. If the time was `asked` for, a bare "3" is one too."""
    return [span._replace(value=span.value[:5]) for span in find_readings(text, asked)]


def find_readings(text: str, asked: bool = False) -> list[Span]:
    """As `find_times`, but "at 7" has both its readings, the usual one first: "07:00 19:00"."""
    matches = [found for pattern in alternatives("times.clock") for found in pattern.finditer(text)]
    if asked and (bare := cue("times.bare").fullmatch(text)):
        matches.append(bare)
    spans = (Span(*found.span(), _resolve(found, text)) for found in matches)
    return [span for span in longest(spans) if span.value]


def find_parts_of_the_day(text: str) -> list[tuple[Span, range]]:
    """Each with its hours, the earliest first."""
    return [
        (Span(*found.span()), hours)
        for name, hours in _PARTS.items()
        for found in cue(name).finditer(text)
    ]


def in_period(readings: Sequence[str], text: str) -> str | None:
    """Of two, the one in the half of the day that a text speaks of, if it speaks of just one."""
    late = _is_late(text)
    return None if late is None else max(readings) if late else min(readings)


def find_period(text: str) -> Span | None:
    """Such as "pm" or "evening"."""
    found = cue("times.early").search(text) or cue("times.late").search(text)
    return Span(*found.span()) if found and not cue("times.greeting").search(text) else None


def _resolve(found: re.Match[str], text: str) -> str:
    said, parts = found[0], {key: part for key, part in found.groupdict().items() if part}
    if "named" in parts:
        return str(table("times.named")[parts["named"]])
    if cue("times.idiom").fullmatch(text, *found.span()):
        return ""
    minutes = parts.get("minute") or parts.get("words") or "0"
    hour = int(read_number(parts["hour"]))
    minute = table("times.fractions").get(minutes) or read_number(minutes)
    if hour > 24 or minute > 59:
        return ""
    if (late := _is_late(said)) is None:
        late = _is_late(text[max(found.start() - _NEAR, 0) : found.end() + _NEAR])
    padded, night = parts["hour"].startswith("0"), cue("times.night").search(said)
    either = hour in _EITHER_HALF and late is None and not (padded or re.search(r"\b1[01]:", said))
    if hour == 12 and (late is False or night):
        hour = 12 if cue("times.morning").search(said) else 0
    elif 0 < hour < 12 and not padded:
        before_noon = (hour < 5 and night) or (hour > 9 and cue("times.midday").search(said))
        late = hour <= _LAST_AFTERNOON_HOUR if late is None else late
        hour += 12 if late and not before_noon else 0
    total = int(hour * 60 + (-minute if "to" in parts else minute))
    totals = (total, total + 12 * 60) if either else (total,)
    return " ".join(f"{each // 60 % 24:02}:{each % 60:02}" for each in totals)


def _is_late(text: str) -> bool | None:
    """None unless it speaks of just one half of the day."""
    text = cue("times.greeting").sub("", text)
    early, late = bool(cue("times.early").search(text)), bool(cue("times.late").search(text))
    return None if early == late else late
