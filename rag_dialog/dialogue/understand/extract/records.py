"""The value of a `json` item, as a form sends it or as an LLM reports it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import JsonValue

from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.support import is_nothing, is_spelled, is_supported
from rag_dialog.dialogue.understand.extract.utterance import is_only_a_stance, locate
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Value
from rag_dialog.text.dates import find_dates
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

Record = dict[str, JsonValue]


def read_form(inputs: ExtractorInput) -> Extracted | None:
    """A message that is JSON is for one item, and nothing in it is for any other."""
    items = [each for each in inputs.profiles if each.item.json]
    if not items or not (records := parse(inputs.message)):
        return None
    keys = set(words(" ".join(key for record in records for key in record)))
    fits = [(each in inputs.asked, len(keys & each.own_terms)) for each in items]
    if fits.count(max(fits)) > 1:
        return Extracted()
    value = Value([*records], inputs.message, Span(0, len(inputs.message)))
    return Extracted({items[fits.index(max(fits))].name: value})


def parse(value: JsonValue) -> list[Record] | None:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    listed = value if isinstance(value, list) else [value]
    records = [each for each in listed if isinstance(each, dict)]
    return records if len(records) == len(listed) else None


def borne_out(
    value: JsonValue, item: Profile, inputs: ExtractorInput, speaker: str, quoted: bool
) -> list[JsonValue] | None:
    """All of an LLM's records or none, since a blank in place of one field changes their sense.

    What identifies, such as a name or a passport number, must have been said. A flag or a class,
    such as "child", is the model's reading of the words that it `quoted`.
    """
    if (parsed := parse(value)) is None:
        return None
    held = parse(inputs.values.get(item.name)) or []
    offered = inputs.said if inputs.user.stance == "yes" else ""
    others = json.dumps([*inputs.values.values()], ensure_ascii=False)
    known = fold("\n".join([others, offered, inputs.previous, speaker, item.item.constraint]))
    records = [{k: "" if _is_blank(v, item) else v for k, v in e.items()} for e in parsed]
    records = [each for each in records if any(field != "" for field in each.values())]
    new = False
    for key, field in _fields("", [*records]):
        if _was_said(field, inputs):
            new = True
        elif not locate(field, known) and (_identifies(key, field) or not quoted):
            return None
    if not (new or quoted) or (parsed and not records):
        return None
    if cue("corrections.adds").search(inputs.user.text) and not inputs.user.corrects(Span(0, 0)):
        given = {field for key, field in _fields("", [*records]) if _identifies(key, field)}
        named = [(e, {f for key, f in _fields("", e) if _identifies(key, f)}) for e in held]
        records = [e for e, own in named if own and own.isdisjoint(given)] + records
    return [*records]


def _is_blank(field: JsonValue, item: Profile) -> bool:
    if not isinstance(field, str):
        return field is None
    return is_nothing(field) and not locate(field, fold(item.item.constraint))


def _fields(key: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for inner, field in value.items():
            yield from _fields(inner, field)
    elif isinstance(value, list):
        for each in value:
            yield from _fields(key, each)
    elif value not in (None, ""):
        yield key, str(value)


def _was_said(field: str, inputs: ExtractorInput) -> bool:
    text = inputs.user.text
    if locate(field, text) or is_supported(field, text, "") or is_spelled(field, text):
        return True
    own = {span.value for span in find_dates(fold(field), inputs.today, False)}
    said = {e.value for past in (False, True) for e in find_dates(text, inputs.today, past)}
    return bool(own) and own <= said


def _identifies(key: str, field: str) -> bool:
    if (
        is_only_a_stance(field)
        or field == str(False)
        or cue("names.oneself").fullmatch(fold(field))
    ):
        return False
    named = cue("kinds.name").search(fold(key).replace("_", " "))
    return bool(named or re.search(r"\d{3}|[a-zA-Z]\d", field))
