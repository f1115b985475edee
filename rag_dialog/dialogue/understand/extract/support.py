"""Tests whether a text stands in another, as it is or reworded."""

import re

from pydantic import JsonValue

from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.dates import find_dates
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.numbers import as_digits, find_numbers, find_phones, read_number
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms
from rag_dialog.text.times import find_times, has_period

NUMBER = f"(?:{cue('numbers.any').pattern})"

_LEAST_SHARE = 0.6
_LONGEST_QUOTE = 2000
_TOKEN = re.compile(rf"[{HAN}]|\d+|[^\W\d{HAN}]+")


def locate(quote: str, text: str) -> Span | None:
    """Where it stands in folded text, whatever its case, spacing and punctuation."""
    if not (tokens := _TOKEN.findall(fold(quote[:_LONGEST_QUOTE]))):
        return None
    start = r"(?<![a-z\d])" if tokens[0].isascii() else ""
    end = r"(?![a-z\d])" if tokens[-1].isascii() else ""
    found = re.search(start + r"\W{0,3}".join(map(re.escape, tokens)) + end, text)
    return Span(*found.span()) if found else None


def is_supported(value: str, message: str, known: str) -> bool:
    """Whether most of its words, and all its figures, are in the message or were `known`."""
    text = fold(message)
    spoken = [span.value for span in (*find_numbers(text), *find_phones(text))]
    figures = {*re.findall(r"\d+", f"{text} {fold(known)}"), *spoken}
    if not set(re.findall(r"\d+", fold(value))) <= figures:
        return False
    own, new = set(terms(value)), {*terms(message), *spoken}
    return bool(own & new) and len(own & (new | set(terms(known)))) >= _LEAST_SHARE * len(own)


def is_spelled(value: str, text: str) -> bool:
    """Whether its letters and digits stand in a row in folded text, however they are spaced."""
    squashed = re.sub(r"[\W_]", "", fold(value))
    return len(squashed) > 2 and squashed in re.sub(r"[\W_]", "", as_digits(text))


def times_agree(value: str, user: Utterance, quote: Span) -> bool:
    """For a span of time, and for an hour whose part of the day only the context gives."""
    clocks = [int(hour) for hour in re.findall(r"(\d\d?):\d\d", value)]
    said = user.text[quote.start : quote.end]
    if clocks[1:]:
        return {hour % 12 for hour in clocks} <= {
            read_number(n) % 12 for n in re.findall(NUMBER, said)
        }
    found = [span.value for span in find_times(said, asked=True)]
    if not clocks or not found or has_period(user.sentence(quote).value):
        return False
    return value in (f"{int(found[-1][:2]) % 12 + half:02}{found[-1][2:]}" for half in (0, 12))


def supported_records(
    value: JsonValue, inputs: ExtractorInput, known: str, quoted: bool
) -> list[JsonValue] | None:
    """A list of objects, with "" for each field that neither the message nor `known` has."""
    records = [value] if isinstance(value, dict) else value
    if not isinstance(records, list):
        return None
    text, known = inputs.user.text, fold(known)
    dates = {span.value for past in (False, True) for span in find_dates(text, inputs.today, past)}
    kept: list[JsonValue] = []
    new = False
    for record in (each for each in records if isinstance(each, dict)):
        fields: dict[str, JsonValue] = {}
        for key, field in record.items():
            said = "" if field is None or isinstance(field, list | dict) else str(field)
            given = bool(locate(said, text) or said in dates or is_supported(said, text, ""))
            given = given or is_spelled(said, text)
            fields[key] = field if given or locate(said, known) else ""
            new = new or given
        if any(field != "" for field in fields.values()):
            kept.append(fields)
    return kept if (new or quoted) and (kept or not records) else None
