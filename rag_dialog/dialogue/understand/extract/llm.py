"""The one structured call of a turn, in which an LLM says what a message holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import JsonValue

from rag_dialog.dialogue.compose.prompts import Brief
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.errors import ModelError
from rag_dialog.models.chat import ChatModel

_SHOWN_TURNS = 3
_MOST_CLAIMS = 12
_TASK = """\
Read "message", the user's latest, and report what it holds as one JSON object. Do not reply.
- values: only the items that "message" gives, corrects or adds to, or accepts from your last \
words. "quote" is the words of "message" that say so, copied exactly. For a date or a time, copy \
the words as the value too. Leave out every other item, and never guess.
- intents: only those of the listed intents that "message" expresses, each with its quote.
- act: "decline" if the user will not or cannot give the item in "asked_for", "human" if they ask \
for a human agent, "stop" if they clearly wish to end the conversation now, and else "none".
- question: the words of "message" that ask for information or advice, copied exactly, or ""."""
_EXAMPLES = """\
Examples, from another service:
{"message": "a red one, what does it cost?"}
{"values":[{"item":"colour","quote":"red","value":"red"}],"intents":[],"act":"none",\
"question":"what does it cost?"}
{"conversation": [{"user": "A red one."}, {"you": "Anything else?"}], "message": "No, thanks."}
{"values":[],"intents":[],"act":"none","question":""}
{"message": "Send it on Friday, and I need a receipt"}
{"values":[{"item":"delivery_day","quote":"Friday","value":"Friday"}],"intents":[{"intent":\
"wants a receipt","quote":"I need a receipt"}],"act":"none","question":""}
{"conversation": [{"user": "On Friday."}, {"you": "It is on its way."}], "message": "Lovely."}
{"values":[],"intents":[],"act":"none","question":""}"""
_ACTS = ["none", "decline", "human", "stop"]
_MODIFIERS = {
    "explicit": "Take it only if it is stated outright.",
    "implicit": "It may be deduced from the context.",
    "incremental": "Give the known value with what is new merged into it.",
    "json": "The value is a JSON list of objects, even for one: the known ones, with what is new "
    "merged in. Leave out any field that was not given.",
    "open_ended": "A value outside the options is kept as it was given.",
}


class Claim(NamedTuple):
    item: InfoItem
    quote: str
    value: JsonValue


@dataclass(frozen=True)
class Claims:
    """None of it has been checked against the message."""

    values: Sequence[Claim]
    intents: Sequence[tuple[Intent, str]]
    act: str
    question: str


def ask_model(model: ChatModel, brief: Brief, inputs: ExtractorInput) -> Claims:
    items = {item.name: item for item in inputs.items}
    intents = {intent.text: intent for intent in inputs.intents}
    # Shown any other value, a small model gives it again in place of the new one.
    growing = [name for name, item in items.items() if item.incremental or item.json]
    prompt = brief.prompt(
        _TASK,
        _listing("Items", [_describe(item) for item in items.values()]),
        _listing("Intents", [_narrowed(each.text, each.constraint) for each in intents.values()]),
        _EXAMPLES,
        turns=_SHOWN_TURNS,
        known={name: inputs.values[name] for name in growing if inputs.values.get(name)},
        asked_for=inputs.waiting and inputs.waiting.name,
    )
    reply = model.structured(prompt, _schema(list(items), list(intents)))
    return Claims(
        values=[
            Claim(items[name], str(each.get("quote") or ""), _value(each))
            for each in _objects(reply, "values")
            if (name := str(each.get("item")).strip("{}")) in items
        ],
        intents=[
            (intent, str(each.get("quote") or ""))
            for each in _objects(reply, "intents")
            for intent in inputs.intents
            if intent.text == each.get("intent")
        ],
        act=str(reply.get("act")),
        question=str(reply.get("question") or ""),
    )


def _objects(reply: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    found = reply.get(key) or []
    if not isinstance(found, list) or not reply.keys() & {"values", "intents", "act", "question"}:
        raise ModelError("The LLM did not give the JSON object that it was asked for.")
    return [each for each in found if isinstance(each, dict)]


def _value(claim: Mapping[str, JsonValue]) -> JsonValue:
    return claim.get("quote") if claim.get("value") in (None, "") else claim["value"]


def _listing(title: str, lines: Sequence[str]) -> str:
    return "\n- ".join([f"{title}:", *lines]) if lines else ""


def _narrowed(text: str, constraint: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return f"{quoted} ({constraint})" if constraint else quoted


def _describe(item: InfoItem) -> str:
    parts = [_narrowed(item.name, item.constraint)]
    if item.synonyms:
        parts.append(f"Also called {', '.join(each.strip('{}') for each in item.synonyms)}.")
    if item.options:
        notes = item.options if isinstance(item.options, Mapping) else {}
        options = (_narrowed(each, notes.get(each, "")) for each in item.options)
        parts.append(f"Options, to be spelled exactly: {', '.join(options)}.")
    return " ".join([*parts, *(text for flag, text in _MODIFIERS.items() if getattr(item, flag))])


def _schema(items: Sequence[str], intents: Sequence[str]) -> dict[str, Any]:
    """Names are values and not keys, which some providers allow only in ASCII."""
    text = {"type": "string"}
    properties: dict[str, object] = {}
    if items:
        entry = _object({"item": text | {"enum": items}, "quote": text, "value": text})
        properties["values"] = _array(entry, len(items))
    if intents:
        entry = _object({"intent": text | {"enum": intents}, "quote": text})
        properties["intents"] = _array(entry, len(intents))
    properties |= {"act": text | {"enum": _ACTS}, "question": text}
    return {"title": "findings", "description": "What the message holds.", **_object(properties)}


def _object(properties: Mapping[str, object]) -> dict[str, Any]:
    required = list(properties)
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _array(entry: object, most: int) -> dict[str, object]:
    return {"type": "array", "items": entry, "maxItems": min(most, _MOST_CLAIMS)}
