"""Writes a spreadsheet cell's value as a person sees it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|[#0?][#0?,]*(?:\.[#0?]*)?|.')


def display(value: object, layout: str) -> str:
    """`layout` is the cell's number format. Dates are given year first, whatever it says."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), layout)  # a spreadsheet keeps 15 digits
    if isinstance(value, datetime):
        day = _day(value.date(), layout)
        return day if value.time() == time() else f"{day} {_clock(value.time())}"
    if isinstance(value, time):
        return _clock(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), str(value))
    return text.replace("\r\n", "\n").replace("\r", "\n").translate({0xA0: " ", 0: None}).strip()


def _day(value: date, layout: str) -> str:
    if all(sign in layout for sign in "年月日"):
        return f"{value.year}年{value.month}月{value.day}日"
    return value.isoformat()


def _clock(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def _number(value: Decimal, layout: str) -> str:
    general = f"{value.normalize():f}"
    tokens = _TOKEN.findall(layout.split(";")[0])
    slots = [token for token in tokens if token[0] in "#0?" or token.lower() == "general"]
    if slots and all(set(slot) == {"0"} for slot in slots) and not {"/", "E", "%"} & set(tokens):
        return _grouped(value, tokens, slots)
    if len(slots) != 1 or slots[0].endswith(","):  # fractions, exponents and scaled thousands
        return general
    size = abs(value) * (100 if "%" in tokens else 1)
    digits = f"{size.normalize():f}" if slots[0].isalpha() else _digits(size, slots[0])
    shown = "".join(digits if token in slots else _literal(token) for token in tokens).strip()
    return f"-{shown}" if value < 0 else shown


def _grouped(value: Decimal, tokens: list[str], slots: list[str]) -> str:
    """Deals whole digits out over a pattern such as 000-0000. The first group takes any excess."""
    digits = _digits(abs(value), "".join(slots))
    parts, left = [], len(slots)
    for token in reversed(tokens):
        if token in slots:
            left -= 1
            cut = len(digits) - len(token) if left else 0
            digits, token = digits[:cut], digits[cut:]
            parts.append(token)
        else:
            parts.append(_literal(token))
    return ("-" if value < 0 else "") + "".join(reversed(parts)).strip()


def _digits(value: Decimal, pattern: str) -> str:
    whole, _, fraction = pattern.partition(".")
    with localcontext(rounding=ROUND_HALF_UP):
        text = f"{value:{',' if ',' in whole else ''}.{len(fraction)}f}"
    before, _, after = text.partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign with a locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token[0] in "[_*" else token
