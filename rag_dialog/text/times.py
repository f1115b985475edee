"""Finds times of day in folded text."""

import re
from collections.abc import Sequence

from rag_dialog.text.lexicon import cue
from rag_dialog.text.numbers import read_number
from rag_dialog.text.spans import Span, longest

HAN_SMALL_NUMBER = f"(?:{cue('numbers.small', 'zh').pattern})"
SMALL_NUMBER = f"(?:{cue('numbers.small', 'en').pattern})"

_EARLY = r"(?<![a-z])(?<!i )a\.?m\b|morning|凌晨|清晨|早[上晨]|上午|[今明]早|breakfast|早[饭餐]"
_LATE = (
    r"(?<![a-z])p\.?m\b|afternoon|evening|night|dinner|supper"
    r"|晚[饭餐]|中午|下午|傍晚|晚上|夜里|[今明昨]晚"
)
_GREETING = re.compile(r"good \w+|[上下中]午好|[早晚]上好")
_PART = "(?:morning|afternoon|evening|night)"
_PERIOD = rf"(?: ?[ap]\.?m\b| (?:in the|at|this) {_PART})"
_HAN_PERIOD = "(?:凌晨|清晨|早[上晨]|上午|中午|下午|傍晚|晚上|夜里)"
_HOUR = rf"(?P<hour>{SMALL_NUMBER})"
_CLOCK = r" ?o\W?clock"
_MINUTE = rf"(?:[:.](?P<minute>[0-5]\d)| (?:oh )?(?P<words>(?=[a-z]){SMALL_NUMBER}))"
_ENDS = r"(?=\W*$|\s*[,.;!?](?!\d)| (?:on|for|and|or|if|is|would|please|then|instead|to\w+|next)\b)"
_FRACTIONS = {"half": 30, "quarter": 15, "半": 30, "一刻": 15, "三刻": 45}
_LAST_AFTERNOON_HOUR = 6
_EITHER_HALF = range(5, 12)  # hours that are in use both before noon and after it

_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<words>\bhalf|\bquarter|{SMALL_NUMBER})(?: minutes)?"
        rf" (?:past|after) {_HOUR}{_PERIOD}?",
        rf"(?P<words>\bquarter|\b(?:five|ten|twenty)) (?P<to>to) {_HOUR}{_PERIOD}?",
        rf"{_HOUR}{_MINUTE}?(?:{_CLOCK})?{_PERIOD}",
        rf"{_HOUR}{_CLOCK}",
        rf"\b{_PART},? (?:at )?{_HOUR}{_MINUTE}?(?:{_CLOCK}|{_ENDS})",
        rf"\b(?:at|around) {_HOUR}{_MINUTE}?{_ENDS}",
        rf"{_HAN_PERIOD}?(?<![\d:])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?!\d){_PERIOD}?",
        rf"{_HAN_PERIOD}? ?(?P<hour>{HAN_SMALL_NUMBER}) ?[点时](?![点儿间])"
        rf"(?:[钟整]|(?P<words>半|[一三]刻)|(?P<minute>{HAN_SMALL_NUMBER})(?:分|(?![个位人月号])))?",
        r"\b(?P<named>noon|midday|midnight)\b",
    )
]
_BARE = re.compile(rf"\W*(?:(?:about|maybe|say|make it) )?{_HOUR}{_MINUTE}?(?: please)?\W*")


def find_times(text: str, asked: bool = False) -> list[Span]:
    """With values such as 15:30. If the time was `asked` for, a bare "3" is one too."""
    return [span._replace(value=span.value[:5]) for span in find_readings(text, asked)]


def find_readings(text: str, asked: bool = False) -> list[Span]:
    """As `find_times`, but "at 7" has both its readings, the usual one first: "07:00 19:00"."""
    matches = [found for pattern in _PATTERNS for found in pattern.finditer(text)]
    if asked and (bare := _BARE.fullmatch(text)):
        matches.append(bare)
    spans = (Span(*found.span(), _resolve(found, text)) for found in matches)
    return [span for span in longest(spans) if span.value]


def in_period(readings: Sequence[str], text: str) -> str | None:
    """Of two, the one in the half of the day that a text speaks of, if it speaks of just one."""
    period = _period(_GREETING.sub("", text))
    return {"early": min(readings), "late": max(readings)}.get(period or "")


def find_period(text: str) -> Span | None:
    """Such as "pm" or "evening"."""
    found = re.search(f"{_EARLY}|{_LATE}", text)
    return Span(*found.span()) if found and not _GREETING.search(text) else None


def has_period(text: str) -> bool:
    return bool(re.search(rf"{_EARLY}|{_LATE}|\b(?:0\d|1[3-9]|2\d):", text))


def _resolve(found: re.Match[str], text: str) -> str:
    parts = {key: part for key, part in found.groupdict().items() if part}
    if "named" in parts:
        return "00:00" if parts["named"] == "midnight" else "12:00"
    if found[0].strip() == "一点" and not re.search("[天号日晚午]$", text[: found.start()]):
        return ""  # "a little"
    minutes = parts.get("minute") or parts.get("words") or "0"
    hour, minute = int(read_number(parts["hour"])), _FRACTIONS.get(minutes) or read_number(minutes)
    if hour > 24 or minute > 59:
        return ""
    near = text[max(found.start() - 20, 0) : found.end() + 20]
    period = _period(found[0]) or _period(_GREETING.sub("", near))
    written = re.fullmatch(r"0\d", parts["hour"]) or re.search(r"\b1[01]:", found[0])
    either = hour in _EITHER_HALF and not (period or written)
    if hour == 12 and (period == "early" or re.search("night|晚|夜", found[0])):
        hour = 0 if not re.search("morning|上午", found[0]) else 12
    elif 0 < hour < 12 and not parts["hour"].startswith("0"):
        small_hours = hour < 5 and re.search("night|夜里|晚上", found[0])
        late_morning = hour > 9 and "中午" in found[0]
        late = period == "late" or (not period and hour <= _LAST_AFTERNOON_HOUR)
        hour += 12 if late and not small_hours and not late_morning else 0
    total = int(hour * 60 + (-minute if "to" in parts else minute)) % (24 * 60)
    totals = (total, (total + 12 * 60) % (24 * 60))[: 1 + either]
    return " ".join(f"{each // 60:02}:{each % 60:02}" for each in totals)


def _period(text: str) -> str | None:
    early, late = re.search(_EARLY, text), re.search(_LATE, text)
    return None if bool(early) == bool(late) else "early" if early else "late"
