"""Finds numbers, phone numbers and codes in folded text, in figures or in words."""

import re
from math import copysign, isnan, nan

from rag_dialog.text.lexicon import cue, table
from rag_dialog.text.spans import Span


def read_number(text: str) -> float:
    """Of a match of `numbers.any`, or an ordinal. It is NaN if it is malformed, as 十十 is."""
    if re.fullmatch(r"-?[\d,.]+", figures := cue("numbers.ordinal_ending").sub("", text)):
        return float(figures.replace(",", ""))
    if text.isascii():
        return _add_up(re.split("[ -]", text))
    from cn2an import cn2an  # it takes time to load that English does not need

    try:
        return float(cn2an(text.replace(",", ""), "smart"))
    except (ValueError, KeyError):
        return nan


def write_number(number: float) -> str:
    return f"{number:z.6f}".rstrip("0").removesuffix(".")


def find_numbers(text: str) -> list[Span]:
    idioms = [Span(*found.span()) for found in cue("numbers.idiom").finditer(text)]
    spans = []
    for found in cue("numbers.alone").finditer(text):
        number, span = read_number(found[0]), Span(*found.span())
        if cue("numbers.and_a_half").match(text, found.end()):
            number += copysign(0.5, number)
        if not (isnan(number) or any(map(span.overlaps, idioms))):
            spans.append(span._replace(value=write_number(number)))
    return spans


def find_phones(text: str) -> list[Span]:
    """From 7 to 15 digits, which are given without their separators."""
    return [
        Span(*found.span(), re.sub(r"[^+\d]", "", as_digits(found[0])))
        for found in cue("numbers.phone").finditer(text)
        if not cue("numbers.date_like").match(found[0])
    ]


def find_codes(text: str) -> list[Span]:
    """Such as a flight's number or that of an identity card."""
    return [Span(*found.span(), found[0].upper()) for found in cue("numbers.code").finditer(text)]


def as_digits(text: str) -> str:
    """With figures for the digits that are said one by one."""
    figures = cue("numbers.digit").sub(lambda found: write_number(read_number(found[0])), text)
    return cue("numbers.doubled").sub(r"\1\1", figures)


def _add_up(words: list[str]) -> int:
    """An article counts as one, as in "a week" and "a hundred"."""
    values: dict[str, int] = table("numbers.ones") | table("numbers.teens") | table("numbers.tens")
    values |= table("numbers.ordinals")
    total = group = 0
    for word in words:
        if scale := table("numbers.scales").get(word):
            group = max(group, 1) * scale
            total, group = (total + group, 0) if scale >= 1000 else (total, group)
        else:
            group += values.get(word, bool(cue("numbers.article").fullmatch(word)))
    return total + group
