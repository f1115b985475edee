"""Questions, each with some sentences of a section and those of them that answer it."""

import json
import logging
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from rag_dialog.knowledge.readers import read_sections
from rag_dialog.text.links import without_addresses
from rag_dialog.text.sentences import find_sentences
from rag_dialog.text.terms import terms
from training.corpus import KNOWLEDGE
from training.debian import unpacked

logger = logging.getLogger(__name__)

Count = Callable[[str], int]

_ROOMS = {"doqa": (180, 240), "cmrc2018": (100, 140, 220)}  # in tokens
_ROOM_IN_TESTING, _ROOM_IN_DOCUMENTATION = 240, 220
_HELD_OUT = 7  # one section in so many


@dataclass(frozen=True)
class Example:
    question: str
    lead: str
    sentences: list[str]
    gold: list[int]
    answerable: bool
    """In testing it may be so with no `gold`, if the answer is not among these sentences."""

    @property
    def held_out(self) -> bool:
        return crc32(self.lead.encode()) % _HELD_OUT == 0


def from_spans(data: Path, name: str, split: str, count: Count) -> Iterator[Example]:
    """For training, half of CMRC's questions come again without their answers, and half of DoQA's
    openings are left out, since they repeat their titles."""
    training, random = split == "train", Random(0)
    corpus = _lines(data / name / ("train-corpus.jsonl" if training else "corpus.jsonl"))
    records = {record["id"]: record for record in corpus}
    turns = (turn for each in _lines(data / name / f"{split}.jsonl") for turn in each["turns"])
    for turn in (each for each in turns if "gold" in each):
        if training and name == "doqa" and turn["kind"] == "opening" and random.random() < 0.5:
            continue
        record = records[(turn["gold"] or [turn["near"]])[0]]
        sentences = [each.value for each in find_sentences(record["text"])]
        gold = _holding(turn, record["title"], record["text"])
        whole = Example(turn["user"], record["title"], sentences, sorted(gold), bool(gold))
        room = random.choice(_ROOMS[name]) if training else _ROOM_IN_TESTING
        yield _cut(whole, room, count, first=gold if training else ())
        if training and name == "cmrc2018" and gold and random.random() < 0.5:
            rest = [s for i, s in enumerate(sentences) if i not in gold and turn["span"] not in s]
            if rest and turn["span"] not in whole.lead:
                yield _cut(Example(whole.question, whole.lead, rest, [], False), room, count)


def from_documentation(count: Count) -> Iterator[Example]:
    """Model-written questions, on Debian's documentation and on invented documents."""
    for line in _lines(KNOWLEDGE / "training/reader-invented.jsonl"):
        for question, gold in line["questions"].items():
            yield Example(question, line["lead"], line["sentences"], gold, bool(gold))
    for line in _lines(KNOWLEDGE / "training/reader-debian.jsonl"):
        page = unpacked(line["package"]) / line["page"]
        for section in read_sections(page.read_bytes(), page.name) if page.exists() else ():
            sentences = [each.value for each in find_sentences(section.text)]
            if crc32("\n".join(sentences).encode()) == line["checksum"]:
                for question, gold in line["questions"].items():
                    read = [*map(without_addresses, sentences)]
                    whole = Example(question, section.path, read, gold, bool(gold))
                    yield _cut(whole, _ROOM_IN_DOCUMENTATION, count, first=gold)
                break
        else:
            logger.warning("A section of %s has changed, and is left out.", line["page"])


def _holding(turn: dict[str, Any], title: str, text: str) -> set[int]:
    """An answer's words may occur several times. The place most like the question is meant."""
    sentences, asked = find_sentences(text), set(terms(turn["user"])) - set(terms(title))

    def likeness(places: set[int]) -> int:
        return len(asked.intersection(terms(" ".join(sentences[i].value for i in places))))

    gold: set[int] = set()
    for answer in [turn["span"], *turn.get("other_spans", [])] if turn["gold"] else []:
        places = (
            {i for i, s in enumerate(sentences) if s.start < at.end() and at.start() < s.end}
            for at in re.finditer(re.escape(answer), text)
        )
        gold |= max(places, key=likeness)
    return gold


def _cut(whole: Example, room: int, count: Count, first: Collection[int] = ()) -> Example:
    """To the sentences that share most words with the question, which are the hardest."""
    asked, sentences = set(terms(whole.question)) - set(terms(whole.lead)), whole.sentences
    shared = [len(asked.intersection(terms(each))) for each in sentences]
    kept: list[int] = []
    for place in sorted(range(len(sentences)), key=lambda i: (i not in first, -shared[i])):
        if (size := count(sentences[place])) <= room or not kept:
            kept, room = sorted([*kept, place]), room - size
    gold = [new for new, old in enumerate(kept) if old in whole.gold]
    return Example(whole.question, whole.lead, [sentences[i] for i in kept], gold, whole.answerable)


def _lines(file: Path) -> Sequence[Any]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]
