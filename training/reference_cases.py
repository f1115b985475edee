"""Conversations with bots that have references, and what the documents had for each message."""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.state import Answer, Background
from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.text.language import LANGUAGES, detect_language
from training.corpus import KNOWLEDGE, open_index

FOLDS = 4

Labelled = tuple[str, Sequence[str], str]
"""A message, the intents that it asks for, and its kind."""


@dataclass(frozen=True)
class Turn:
    static: Answer
    wanted: frozenset[str]
    kind: str


@dataclass(frozen=True)
class Case:
    fold: int
    intents: list[str]
    conversations: list[list[Turn]]
    base: str
    """The bot's "own" records, "another" bot's, "none", or the first-aid "guide"."""
    as_written: bool = True
    """Whether the bot has all its intents."""


def record_cases() -> list[Case]:
    guide, cases = Bot(open_index(KNOWLEDGE / "first-aid"))._services, []
    for language in LANGUAGES:
        bots = _read(f"references/{language}.jsonl")
        for place, bot in enumerate(bots):
            bases = {"own": bot["records"], "another": bots[place - FOLDS]["records"], "none": []}
            for base, records in bases.items():
                with _holding(records) as services:
                    cases.append(_case(place, bot, base, services))
            cases.append(_case(place, bot, "guide", guide))
        cases += _first_aid_cases(language, bots, guide)
    return cases + _with_fewer_intents(cases)


def _case(place: int, bot: Any, base: str, services: Services) -> Case:
    conversations = [
        [(text, [bot["intents"][i] for i in wanted], kind) for text, wanted, kind in turns]
        for turns in bot["conversations"]
    ]
    return Case(place % FOLDS, bot["intents"], [_search(services, c) for c in conversations], base)


def _first_aid_cases(language: str, bots: Sequence[Any], guide: Services) -> Iterator[Case]:
    """No turn asks for a reference, but among the intents of many bots some will sound like one."""
    conversations = _read(f"first-aid.{language}.jsonl")
    for fold in range(FOLDS):
        intents = list(dict.fromkeys(i for bot in bots[fold::FOLDS] for i in bot["intents"]))
        turns = [
            _search(guide, [(turn["user"], (), "first aid") for turn in each["turns"]])
            for each in conversations[fold::FOLDS]
        ]
        yield Case(fold, intents, turns, "guide")


def _with_fewer_intents(cases: Sequence[Case]) -> list[Case]:
    """Questions for an intent that the bot lacks are the hardest near misses."""
    draw = random.Random(0)
    return [
        replace(case, intents=draw.sample(case.intents, size), as_written=False)
        for case in cases
        if len(case.intents) > 1
        for size in (1, len(case.intents) // 2)
    ]


def _read(name: str) -> list[Any]:
    return [*map(json.loads, (KNOWLEDGE / "evaluation" / name).read_text("utf-8").splitlines())]


@contextmanager
def _holding(records: Sequence[dict[str, str]]) -> Iterator[Services]:
    with tempfile.TemporaryDirectory() as folder, KnowledgeBase.open(folder, create=True) as kb:
        for number, record in enumerate(records):
            kb.upsert(str(number), title=record["title"], text=record["text"])
        yield Bot(kb)._services


def _search(services: Services, conversation: Sequence[Labelled]) -> list[Turn]:
    """A courtesy is never searched for, and is left out."""
    known, turns, searcher = Background(), [], services.searcher
    with services.bases.reading():
        for message, wanted, kind in conversation:
            if not recognise_courtesy(message):
                known = known.but(language=detect_language(message, known.language))
                query = services.reader.query(message, known.subject)
                result = searcher.search(query, known, known.history, quick=False)
                turns.append(Turn(searcher.as_answer(result, known), frozenset(wanted), kind))
                known = known.but(history=result.findings.history)
    return turns
