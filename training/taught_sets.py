"""The labelled sets that lessons are fitted and measured on."""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rag_dialog.cache import cache_folder
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.text.language import detect_language
from rag_dialog.text.terms import find_worded
from training.corpora import FAQS, FOLDERS, PASSAGES
from training.corpus import KNOWLEDGE
from training.debian import site

TAUGHT = "taught"
"""The kind of a turn that is always a lesson, and never judged."""

_PADDINGS = {
    "en": [
        "hi, {}?",
        "quick question: {}",
        "{} please",
        "{}, thanks",
        "just wondering {}",
        "{} here",
    ],
    "zh": ["请问{}", "你好，{}？", "{}呢", "想问一下{}", "{}，谢谢", "你们这里{}"],
}


class TaughtSet(NamedTuple):
    name: str
    family: str
    """Sets with the same messages are held out together."""
    documents: Path
    conversations: Path


def taught_sets(data: Path) -> Iterator[TaughtSet]:
    for name in FAQS:
        yield TaughtSet(name, name, data / name / "faq.csv", data / name / "dev.jsonl")
    for name in ("doc2bot", "mtrag", *PASSAGES):
        yield TaughtSet(name, name, data / name / "corpus.jsonl", data / name / "dev.jsonl")
    for name in FAQS:  # as a new owner's is
        with (data / name / "faq.csv").open(encoding="utf-8", newline="") as file:
            rows = [[*row[:2], row[2].split(" | ")[0]] for row in [*csv.reader(file)][1:]]
        yield TaughtSet(f"{name}, one wording", name, _faq(name, rows), data / name / "dev.jsonl")
    yield from _clinc(data / "clinc150" / "train.jsonl")
    for name in FOLDERS:
        folder = KNOWLEDGE / "evaluation" / name
        yield TaughtSet(name, name[:-3], folder, folder.with_suffix(".jsonl"))
    for labelled in sorted((KNOWLEDGE / "evaluation" / "reworded").glob("*.jsonl")):
        name, own = labelled.stem, labelled.stem in FOLDERS
        documents = KNOWLEDGE / "evaluation" / name if own else site(name)
        yield TaughtSet(f"{name}, reworded", name[:-3] if own else name, documents, labelled)
    yield from _answers()


def _faq(name: str, rows: Sequence[Sequence[str]]) -> Path:
    (folder := cache_folder("training", f"lessons-{name}", "")).mkdir(parents=True, exist_ok=True)
    with (folder / "faq.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["question", "answer", "similar questions"], *rows])
    return folder / "faq.csv"


def _clinc(file: Path) -> Iterator[TaughtSet]:
    """Two FAQs of 35 intents, each asked about 15 more as well."""
    messages = defaultdict(list)
    for line in map(json.loads, file.read_text("utf-8").splitlines()):
        if line["intent"]:
            messages[line["intent"].replace("_", " ").capitalize()].append(line["text"])
    for half in (0, 1):
        random.Random(half).shuffle(names := [*messages][half::2])
        rows = [[name, name, " | ".join(messages[name][: 1 + 2 * half])] for name in names[:35]]
        faq = _faq(f"clinc-{half}", rows)
        turns = (
            {"user": text, "gold": [name] * (name in names[:35])}
            for name in names[:50]
            for text in random.Random(1).sample(messages[name][3:], 8)
        )
        yield _made(f"clinc150-{half}", "clinc150", faq, turns)


@cache
def answer_bases() -> dict[str, list[Any]]:
    """An owner's own answers, each with rewordings of its question, and look-alikes."""
    bases = defaultdict(list)
    for file in sorted((KNOWLEDGE / "training").glob("lessons.*.jsonl")):
        for line in map(json.loads, file.read_text("utf-8").splitlines()):
            bases[f"answers-{file.suffixes[0][1:]}-{line['base']}"].append(line)
    return bases


def _answers() -> Iterator[TaughtSet]:
    for number, (name, lines) in enumerate(answer_bases().items()):
        rows, turns = list[list[str]](), list[object]()
        for line in lines:
            lesson = Lesson(kind="answer", question=line["question"], answer=line["answer"])
            assert lesson.answer_section
            title = (
                f"{lesson.answer_section.path}{'.' * sum(row[1] == lesson.answer for row in rows)}"
            )
            rows.append([title, line["answer"], ""])
            turns.append({"user": line["question"], "gold": [title], "kind": TAUGHT})
            turns += [{"user": each, "gold": [title]} for each in line["same"]]
            turns += [{"user": each, "gold": []} for each in line["other"]]
        yield _made(name, f"answers-{number % 4}", _faq(name, rows), turns)
        yield _refusals(name.replace("answers", "refusals"), f"answers-{number % 4}", lines)


def _refusals(name: str, family: str, lines: Sequence[Any]) -> TaughtSet:
    """The other way round: the look-alikes are an FAQ, and the question is not covered."""
    covered = list(dict.fromkeys(each for line in lines for each in line["other"][::2]))
    rng = random.Random(name)
    turns = [{"user": line["question"], "gold": [], "kind": TAUGHT} for line in lines]
    turns += [{"user": each, "gold": []} for line in lines for each in line["same"]]
    turns += [{"user": vary(each, rng), "gold": [each]} for each in covered]
    return _made(name, family, _faq(name, [[each, each, ""] for each in covered]), turns)


def vary(message: str, rng: random.Random) -> str:
    """The same words as somebody else might type them: bare, padded or mistyped."""
    language = detect_language(message)
    words = [message[each.start : each.end] for each in find_worded(message) if each.value]
    bare = (" " if language == "en" else "").join(words[len(words) > 2 and rng.random() < 0.4 :])
    at = rng.randrange(len(message))
    ways = [
        bare,
        rng.choice(_PADDINGS[language]).format(message.rstrip("?？.。")),
        rng.choice(_PADDINGS[language]).format(bare),
        message[:at] + message[at + 1 :],
    ]
    return rng.choice([each for each in ways if each.strip()])


def _made(name: str, family: str, faq: Path, turns: Iterable[object]) -> TaughtSet:
    lines = "".join(json.dumps({"turns": [turn]}) + "\n" for turn in turns)
    faq.with_name("dev.jsonl").write_text(lines, "utf-8")
    return TaughtSet(name, family, faq, faq.with_name("dev.jsonl"))
