"""Finds ages in a message, and tells them from other numbers and spans of time."""

from typing import NamedTuple

from rag_dialog.text.language import plain_words
from rag_dialog.text.lexicon import alternatives, cue, entries, table
from rag_dialog.text.numbers import read_number


class Age(NamedTuple):
    start: int
    end: int
    years: float
    doubtful: bool
    """It is in months or less, and nothing says "old"."""


def find_ages(text: str) -> list[Age]:
    """In normalised text, with the words for people masked as the cue `people.word` has them."""
    ages: dict[int, Age] = {}
    for match in (match for form in alternatives("ages.forms") for match in form.finditer(text)):
        parts, start, end = match.groupdict(), match.start("age"), match.end()
        unit, explicit = parts.get("unit"), cue("ages.explicit").search(match[0])
        if not (unit or explicit) and cue("ages.measurement").fullmatch(match["number"]):
            continue
        number = cue("ages.vague").sub(lambda word: table("ages.vague")[word[0]], match["number"])
        per_year = table("ages.per_year")[unit] if unit else 1
        share = 0.99 if parts.get("under") or parts.get("below") else 1
        years = read_number(number) * share / per_year
        ages.setdefault(start, Age(start, end, years, doubtful=per_year > 1 and not explicit))
    return list(ages.values())


def as_age(message: str) -> str:
    """For the reply when an age was asked for: "1" is one year, and not the first option."""
    reply = cue("ages.reply").fullmatch(plain_words(message))
    in_full: str = entries()["ages.in_full"]["en"]
    return in_full.format(reply["number"]) if reply else message
