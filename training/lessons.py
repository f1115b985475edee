"""Fits how lessons carry over to other wordings, by teaching a part of each labelled set."""

import csv
import json
import random
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from rag_dialog import Bot
from rag_dialog.cache import cache_folder
from rag_dialog.dialogue.pipeline import rehearse, understand
from rag_dialog.dialogue.state import State
from rag_dialog.evaluation.datasets import LabelledTurn, read_conversations
from rag_dialog.evaluation.replay import judge
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.places import Place
from rag_dialog.knowledge.lessons.stored import Embedded
from rag_dialog.retrieval.findings import Findings
from rag_dialog.retrieval.lessons.applying import Asked, log_odds
from rag_dialog.retrieval.lessons.book import Book
from rag_dialog.retrieval.weights import FOLDER, LESSONS_FILE, Formula, LessonWeights, term_value
from training.corpora import FAQS, FOLDERS, PASSAGES
from training.corpus import KNOWLEDGE, open_index
from training.debian import site
from training.model_cache import cache_model_outputs
from training.saving import save

_SHARES_TAUGHT = 0.7, 0.5, 0.5, 0.15, 0.04  # of the conversations, in each round
_SMALL = 200  # turns
_PENALTY = 0.25
_SIDES = "for ", "uncovered ", "other "
_DOUBTS = "new", "new elsewhere", "names the best", "name dropped", "rival"
_DOUBTED = "for cosine 0.3", "for spelling 0.1", "for together", "for read 0.3"


class TaughtSet(NamedTuple):
    name: str
    family: str
    """Sets with the same messages are held out together."""
    documents: Path
    conversations: Path


class Examples(NamedTuple):
    """A row for each section that lessons had a say on."""

    signals: dict[str, NDArray[np.float32]]
    odds: NDArray[np.float32]
    right: NDArray[np.bool_]


class _Turn(NamedTuple):
    conversation: int
    asked: Asked
    findings: Findings
    labelled: LabelledTurn
    lesson: Embedded | None
    """What an owner would teach, if the reply was not right."""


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
        lines = "".join(json.dumps({"turns": [turn]}) + "\n" for turn in turns)
        faq.with_name("dev.jsonl").write_text(lines, "utf-8")
        yield TaughtSet(f"clinc150-{half}", "clinc150", faq, faq.with_name("dev.jsonl"))


def _turns(bot: Bot, file: Path) -> Iterator[_Turn]:
    services, now = bot._services, datetime.now(UTC)
    for number, conversation in enumerate(read_conversations(file, bot._bases)):
        state = State()
        for turn in conversation.turns:
            message, history = understand(services, state, turn.message), state.history
            composed, state = rehearse(services, state, turn.message, now)
            if turn.gold is None or not composed.decision.quotes:
                continue
            found = services.searcher.search(message.query, message.known, history, False).findings
            asked = services.taught.asked(message.query.text, history, found)
            candidates = composed.decision.explanation().candidates
            missed = judge(composed.outcome.status, candidates, turn) != "right"
            lesson = Embedded.of(_lesson(asked, turn), bot.kb._encoder) if missed else None
            yield _Turn(number, asked, found, turn, lesson)


def _lesson(asked: Asked, turn: LabelledTurn) -> Lesson:
    def place(section_id: str) -> Place | None:
        return Place.of(entry.section) if (entry := asked.view.find(section_id)) else None

    gold = [section.id for sections in (turn.gold or {}).values() for section in sections]
    return Lesson(
        kind="section" if gold else "uncovered",
        question=turn.message[:2000],
        section=place(gold[0]) if gold else None,
        after=place(asked.history.memories[-1].focus[0].section) if asked.leans else None,
    )


def record(taught: TaughtSet) -> Examples:
    bot, rng = Bot(open_index(taught.documents)), random.Random(taught.name)
    rewordings, found = bot._services.taught.rewordings, []
    assert rewordings
    with bot._bases.reading():
        turns = list(_turns(bot, taught.conversations))
        numbers = sorted({turn.conversation for turn in turns})
        for share in _SHARES_TAUGHT * (2 if len(turns) < _SMALL else 1):
            chosen = set(rng.sample(numbers, round(share * len(numbers))))
            book = Book([e.lesson for e in turns if e.lesson and e.conversation in chosen])
            for turn in (each for each in turns if book and each.conversation not in chosen):
                if weighed := rewordings.weigh(turn.asked, book, turn.findings, rewordings.rerank):
                    right = [bool(turn.labelled.label_of(e.section.id)) for e in weighed.options]
                    found.append(
                        Examples(weighed.signals, log_odds(weighed.priors), np.array(right))
                    )
    return joined(found)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(
        {name: np.concatenate([each.signals[name] for each in parts]) for name in parts[0].signals},
        np.concatenate([each.odds for each in parts]),
        np.concatenate([each.right for each in parts]),
    )


def fit(examples: Examples) -> LessonWeights:
    unread = [name for name in examples.signals if " read " not in name]
    return LessonWeights(quick=_fit(examples, unread), read=_fit(examples, [*examples.signals]))


def _fit(examples: Examples, names: Sequence[str]) -> Formula:
    """Logistic regression on top of the search's odds, with no constant.

    Each weight's sign is fixed, so that a closer rewording never counts for less.
    """
    sides = [name for name in names if name.startswith(_SIDES)]
    terms = [f"{name} * {how}" for name in sides for how in ("found", "unfound")]
    terms += [f"{doubt} * {name}" for doubt in _DOUBTS for name in _DOUBTED if name in names]
    values = np.array([term_value(term, examples.signals) for term in terms], float).T

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds, penalty = examples.odds + values @ weights, _PENALTY * weights
        total = (np.logaddexp(0, odds) - examples.right * odds).sum() + penalty @ weights
        return total, ((1 + np.tanh(odds / 2)) / 2 - examples.right) @ values + 2 * penalty

    bounds = [(0, None) if term.startswith("for ") else (None, 0) for term in terms]
    weights = minimize(loss, np.zeros(len(terms)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {term: w for term, w in zip(terms, weights.round(3).tolist(), strict=True) if w}


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m training.lessons", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, banking77/ and the rest")
    cache_model_outputs()
    recorded = [record(each) for each in taught_sets(parser.parse_args().data)]
    save(fit(joined(recorded)), FOLDER / LESSONS_FILE)
