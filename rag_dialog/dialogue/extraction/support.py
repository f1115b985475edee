"""Tests whether a text stands in another, as it is or reworded."""

import re

from pydantic import JsonValue

from rag_dialog.dialogue.extraction.dates import find_dates
from rag_dialog.dialogue.extraction.hearing import Hearing
from rag_dialog.dialogue.extraction.numbers import find_numbers, find_phones
from rag_dialog.dialogue.extraction.utterance import Span, fold
from rag_dialog.knowledge.keywords import terms
from rag_dialog.language import HAN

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


def supported_records(
    value: JsonValue, hearing: Hearing, known: str, quoted: bool
) -> list[JsonValue] | None:
    """A list of objects, with "" for each field that neither the message nor `known` has."""
    records = [value] if isinstance(value, dict) else value
    if not isinstance(records, list):
        return None
    text, known = hearing.user.text, fold(known)
    dates = {span.value for past in (False, True) for span in find_dates(text, hearing.today, past)}
    kept: list[JsonValue] = []
    new = False
    for record in (each for each in records if isinstance(each, dict)):
        fields: dict[str, JsonValue] = {}
        for key, field in record.items():
            said = "" if field is None or isinstance(field, list | dict) else str(field)
            given = bool(locate(said, text) or said in dates or is_supported(said, text, ""))
            fields[key] = field if given or locate(said, known) else ""
            new = new or given
        if any(field != "" for field in fields.values()):
            kept.append(fields)
    return kept if (new or quoted) and (kept or not records) else None
