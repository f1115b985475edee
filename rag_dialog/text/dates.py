"""Finds dates in folded text, and resolves them against the conversation's day."""

import re
from calendar import monthcalendar, monthrange
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from rag_dialog.text.language import HAN
from rag_dialog.text.lexicon import cue
from rag_dialog.text.numbers import read_number
from rag_dialog.text.shifts import shifted
from rag_dialog.text.spans import Span, longest

HAN_SMALL_NUMBER = f"(?:{cue('numbers.small', 'zh').pattern})"
SMALL_NUMBER = f"(?:{cue('numbers.small', 'en').pattern})"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FIRST_TO_NINTH = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_ORDINALS = (
    f"{_FIRST_TO_NINTH}|tenth|eleventh|twelfth|thirteenth|fourteenth|fifteenth|sixteenth"
    "|seventeenth|eighteenth|nineteenth|twentieth"
)
_DAYS_AWAY = {
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["今天", "今日", "今晚", "今早", "今儿"], 0),
    **dict.fromkeys(["tomorrow", "tmrw", "明天", "明日", "明晚", "明早", "明儿"], 1),
    **dict.fromkeys(["day after tomorrow", "后天"], 2),
    **dict.fromkeys(["yesterday", "last night", "昨天", "昨日", "昨晚"], -1),
    **dict.fromkeys(["day before yesterday", "前天"], -2),
    **{"大后天": 3, "大前天": -3},
}
_HOLIDAYS = {
    **dict.fromkeys(["new year's day", "元旦"], (1, 1)),
    **dict.fromkeys(["christmas eve", "平安夜"], (12, 24)),
    **dict.fromkeys(["christmas", "christmas day", "圣诞节"], (12, 25)),
    **{"new year's eve": (12, 31), "国庆节": (10, 1), "劳动节": (5, 1), "五一节": (5, 1)},
}
_STEPS = {
    **dict.fromkeys(["this", "这", "本", "今"], 0),
    **dict.fromkeys(["next", "下", "明"], 1),
    **dict.fromkeys(["last", "上", "去"], -1),
    **{"下下": 2, "after next": 2, "上上": -2},
}

_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_ORDINAL_WORD = rf"(?:(?:twenty|thirty)[ -](?:{_FIRST_TO_NINTH})|{_ORDINALS}|thirtieth)\b"
_ORDINAL = rf"\b(?P<day>\d\d?(?:st|nd|rd|th)\b|{_ORDINAL_WORD})"
_DAY = rf"\b(?P<day>\d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)|{_ORDINAL_WORD})"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_WEEKDAY = (
    r"\b(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|thu(?:rs?)?|fri"
    r"|(?:(?<=on )|(?<=this )|(?<=next )|^)(?:mon|wed|sat|sun)(?=\W*$| (?:at|morning|after)))\b"
)
_WEEK = r"(?P<step>this|next|last)"
# "The 5th floor" and "the second one" are no dates.
_ENDS = r"(?=\W*$|\s*[,.;!?]| (?:at|in|on|and|or|to|if|is|would|please|then|instead|around|for)\b)"
_HAN_DAY = rf"(?P<day>{HAN_SMALL_NUMBER})"
_HAN_DAY_MARK = "(?:号(?![楼线院门房床位窗诊口馆])|日(?![游内]))"
_HAN_WEEK = "(?:周|星期|礼拜)"
_HAN_WEEKDAY = "(?P<weekday>[一二三四五六日天1-7])"
_HAN_MONTH = rf"(?P<month>{HAN_SMALL_NUMBER}) ?月份? ?"
_HAN_COUNT = rf"(?P<count>{HAN_SMALL_NUMBER}) ?个?"
_HAN_YEAR = r"(?:(?P<year>\d{4}|[〇零一二三四五六七八九]{4}) ?年 ?|(?P<step>[今明去])年)?"
_COUNT = rf"(?P<count>{SMALL_NUMBER}|\ba)"


class _Clock(NamedTuple):
    today: date
    past: bool
    near: date | None = None
    """A date that was given before, in whose month "the 12th" is."""
    ends: bool = False
    """Whether the date ends what `near` begins, and so comes after it."""

    def nearest(self, days: Iterable[tuple[int, int, int]]) -> date:
        """The first of these from today on, or the last up to today."""
        start = self.near if self.near and self.ends else self.today
        real = sorted(filter(None, (_date(*day) for day in days)), reverse=self.past)
        for day in real:
            if day <= start if self.past else day >= start:
                return day
        raise ValueError("no such day")

    def month(self, step: int) -> tuple[int, int]:
        year, month = divmod(self.today.year * 12 + self.today.month - 1 + step, 12)
        return year, month + 1


Parts = dict[str, str]


def _in_year(parts: Parts, clock: _Clock) -> date:
    name, day, year = parts["month"], _day(parts["day"]), clock.today.year
    month = _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else int(read_number(name))
    if "year" in parts:
        return date(int(read_number(parts["year"])), month, day)
    if "step" in parts:
        return date(year + _STEPS[parts["step"]], month, day)
    return clock.nearest((year + step, month, day) for step in range(-4, 5))


def _in_month(parts: Parts, clock: _Clock) -> date:
    if "step" in parts:
        return date(*clock.month(_STEPS[parts["step"]]), _day(parts["day"]))
    if clock.near and not clock.past:
        clock = clock._replace(today=max(clock.today, clock.near.replace(day=1)))
    return clock.nearest((*clock.month(step), _day(parts["day"])) for step in range(-2, 3))


def _in_figures(parts: Parts, clock: _Clock) -> date:
    """3/4 is March in some countries and April in others, so in English it is not taken."""
    first, second = parts["month"], parts["day"]
    if int(first) > 12:
        return _in_year(parts | {"month": second, "day": first}, clock)
    if int(second) <= 12 and int(first) != int(second) and "chinese" not in parts:
        raise ValueError("ambiguous")
    return _in_year(parts, clock)


def _in_week(parts: Parts, clock: _Clock) -> date:
    """Weeks begin on Monday, and "next Friday" is that of next week."""
    name, today, step = parts["weekday"], clock.today, parts.get("step")
    chinese = max("一二三四五六日".find(name), "1234567".find(name), 6 if name == "天" else -1)
    days = (_WEEKDAYS.index(name[:3]) if chinese < 0 else chinese) - today.weekday()
    if step == "last" and "week" not in parts:
        return today - timedelta(-days % 7 or 7)
    if step and (step != "this" or "week" in parts):
        return today + timedelta(days + 7 * _STEPS[step])
    if clock.near and clock.ends:
        return clock.near + timedelta((today.weekday() + days - clock.near.weekday()) % 7 or 7)
    return today + timedelta(-(-days % 7) if clock.past else days % 7)


def _counted(parts: Parts, clock: _Clock) -> date:
    days = read_number(parts["count"]) * (1 if parts["unit"] in ("day", "天") else 7)
    start = _DAYS_AWAY.get(parts.get("start", ""), 0)
    base = clock.near if clock.near and clock.ends and "start" not in parts else clock.today
    return base + timedelta(start + (-days if "ago" in parts else days))


def _in_months(parts: Parts, clock: _Clock) -> date:
    """ "In a month", or "at the end of next month". A month may be too short for the day."""
    count = parts.get("count")
    step = read_number(count) if count else _STEPS[parts.get("step", "this")]
    year, month = clock.month(int(step))
    return date(year, month, min(clock.today.day if count else 31, monthrange(year, month)[1]))


def _nth_weekday(parts: Parts, clock: _Clock) -> date:
    month, weekday = _MONTHS.index(parts["month"][:3]) + 1, _WEEKDAYS.index(parts["weekday"][:3])
    place = -1 if parts["place"] == "last" else _day(parts["place"]) - 1

    def nth(year: int) -> int:
        return [week[weekday] for week in monthcalendar(year, month) if week[weekday]][place]

    return clock.nearest(
        (year, month, nth(year)) for year in (clock.today.year + n for n in (-1, 0, 1))
    )


def _named(parts: Parts, clock: _Clock) -> date:
    if parts["name"] in _DAYS_AWAY:
        return clock.today + timedelta(_DAYS_AWAY[parts["name"]])
    return clock.nearest((clock.today.year + n, *_HOLIDAYS[parts["name"]]) for n in (-1, 0, 1))


_NAMES = "|".join(sorted([*_DAYS_AWAY, *_HOLIDAYS], key=len, reverse=True))
_WORDINGS: dict[str, Callable[[Parts, _Clock], date]] = {
    r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)": _in_year,
    r"(?<![\d/.-])(?P<month>\d\d?)/(?P<day>\d\d?)(?:/(?P<year>\d{4}))?(?![\d/])": _in_figures,
    r"(?<![\d.])(?P<month>\d\d?)[.-](?P<day>\d\d?)(?:[.-](?P<year>\d{4})|[号日])": _in_figures,
    rf"(?<!\bi )(?<!\bwe )(?<!\byou ){_MONTH}\.? (?:the )?{_DAY}{_YEAR}": _in_year,
    rf"{_DAY}(?: of)? {_MONTH}(?!(?<=may) (?:be|not|have|come|need)\b){_YEAR}": _in_year,
    rf"{_DAY}(?= ?(?:to|-|until) ?(?:the )?\d\d?(?:\w\w)?(?: of)? {_MONTH})": _in_year,
    rf"{_ORDINAL}(?: of)? {_WEEK} month": _in_month,
    rf"(?:(?<=the )(?=\d)|(?<=on )(?=\d)|(?<=on the )|^(?=\d)){_ORDINAL}{_ENDS}": _in_month,
    rf"(?:\b{_WEEK} (?:(?P<week>week),? (?:on )?)?)?{_WEEKDAY}": _in_week,
    rf"{_WEEKDAY},? (?:of )?{_WEEK} (?P<week>week)": _in_week,
    rf"{_WEEKDAY} (?P<step>after next)": _in_week,
    rf"\bin {_COUNT} (?P<unit>day|week)s?\b": _counted,
    rf"{_COUNT} (?P<unit>day|week)s? (?:from (?P<start>now|today|tomorrow)|(?P<ago>ago))": _counted,
    rf"\bin {_COUNT} months?\b": _in_months,
    rf"{_HAN_COUNT}月[以之]?后": _in_months,
    r"\bend of (?:the|(?P<step>this|next)) month": _in_months,
    r"(?<![\d一二三四五六七八九十])(?:(?P<step>[下这本])个?)?月[底末]": _in_months,
    rf"\b(?P<place>first|second|third|fourth|last) {_WEEKDAY} (?:of|in) {_MONTH}": _nth_weekday,
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?![\dx])": _in_year,
    rf"(?<![a-z])(?P<name>{_NAMES})(?![a-z])": _named,
    rf"{_HAN_YEAR}{_HAN_MONTH}{_HAN_DAY}(?: ?[日号]|(?![\d点]))": _in_year,
    rf"(?P<step>下下|[下这本上])个?月的? ?{_HAN_DAY} ?[日号]": _in_month,
    rf"(?<![路街巷弄道村第月\d十]){_HAN_DAY} ?{_HAN_DAY_MARK}": _in_month,
    rf"(?:(?P<step>下下|上上|[下这本上])个?)?{_HAN_WEEK}{_HAN_WEEKDAY}": _in_week,
    rf"{_HAN_COUNT}(?P<unit>天|{_HAN_WEEK})[以之]?(?:后|(?P<ago>前))": _counted,
}
_RULES = [(re.compile(pattern), resolve) for pattern, resolve in _WORDINGS.items()]
_APPOSED = re.compile(r"[\s,(]*(?:the |也就是)?")
_BARE_WEEKDAY = re.compile(rf"(?:\w+ )?{_WEEKDAY}|.{{0,3}}(?:周|星期|礼拜).")


def find_dates(
    text: str, today: date, past: bool = False, near: date | None = None, ends: bool = False
) -> list[Span]:
    """With ISO values. A day that does not exist, such as 30 February, is not found."""
    known = {"chinese": ""} if re.search(f"[{HAN}]", text) else {}
    spans, clock = [], _Clock(today, past, near, ends)
    for pattern, resolve in _RULES:
        for found in pattern.finditer(text):
            parts = {key: part for key, part in found.groupdict().items() if part} | known
            try:
                spans.append(Span(*found.span(), resolve(parts, clock).isoformat()))
            except (ValueError, OverflowError):
                spans.append(Span(*found.span()))
    moved = (shifted(span, text) for span in _joined(longest(spans), text))
    return [span for span in longest(moved) if span.value]


def read_date(text: str, layout: str) -> date | None:
    """The reverse of `write_date`."""
    pattern = re.sub("D+", "%d", re.sub("M+", "%m", layout)).replace("YYYY", "%Y")
    try:
        return datetime.strptime(text, pattern).date()
    except ValueError:
        return None


def write_date(iso: str, layout: str) -> str:
    """`layout` is such as DD/MM/YYYY."""
    year, month, day = iso.split("-")
    parts = {"YYYY": year, "MM": month, "DD": day, "M": month.lstrip("0"), "D": day.lstrip("0")}
    return re.sub("YYYY|MM?|DD?", lambda found: parts[found[0]], layout)


def _joined(spans: list[Span], text: str) -> list[Span]:
    """ "Friday the 8th" is one date, and none if the 8th is no Friday."""
    joined: list[Span] = []
    for span in spans:
        if joined and _APPOSED.fullmatch(text, joined[-1].end, span.start):
            last = joined[-1]
            weekdays = [bool(_BARE_WEEKDAY.fullmatch(text[a:b])) for a, b, _ in (last, span)]
            if weekdays[0] != weekdays[1]:
                days = [date.fromisoformat(each.value) for each in (last, span) if each.value]
                agree = len(days) == 2 and days[0].weekday() == days[1].weekday()
                joined[-1] = Span(
                    last.start, span.end, (span if weekdays[0] else last).value * agree
                )
                continue
        joined.append(span)
    return joined


def _day(text: str) -> int:
    if text[0].isdecimal() or not text.isascii():
        return int(read_number(text.rstrip("stndrh")))
    *tens, last = re.split("[ -]", text)
    ones = 30 if last == "thirtieth" else _ORDINALS.split("|").index(last) + 1
    return ones + sum(int(read_number(each)) for each in tens)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
