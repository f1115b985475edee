"""Fits how lessons carry over to other wordings, by teaching a part of each labelled set."""

import random
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from rag_dialog import Bot
from rag_dialog.dialogue.pipeline import rehearse, understand
from rag_dialog.dialogue.state import State
from rag_dialog.evaluation.datasets import LabelledTurn, read_conversations
from rag_dialog.evaluation.replay import judge
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.places import Place
from rag_dialog.knowledge.lessons.stored import Embedded
from rag_dialog.retrieval.findings import Findings
from rag_dialog.retrieval.lessons.applying import Asked
from rag_dialog.retrieval.lessons.book import Book
from rag_dialog.retrieval.lessons.signals import PULLS
from rag_dialog.retrieval.weights import FOLDER, LESSONS_FILE, LessonWeights, Network
from training.corpus import open_index
from training.model_cache import cache_model_outputs
from training.saving import save
from training.taught_sets import TAUGHT, TaughtSet, answer_bases, taught_sets, vary

_SHARES_TAUGHT = 0.7, 0.5, 0.5, 0.15, 0.04  # of the conversations, in each round
_MOST_VARIED, _BRIEF = 40, 120  # in a set; characters
_SMALL = 200  # turns
_UNITS, _STEPS, _BATCH, _RATE, _DECAY = 24, 1200, 1024, 0.02, 0.3


class Examples(NamedTuple):
    """A row for each section that lessons had a say on."""

    signals: dict[str, NDArray[np.float32]]
    right: NDArray[np.bool_]


class _Turn(NamedTuple):
    conversation: int
    asked: Asked
    findings: Findings
    labelled: LabelledTurn
    lesson: Embedded | None
    """What an owner would teach, if the reply was not right."""
    varied: bool = False


def _turns(bot: Bot, file: Path, rng: random.Random) -> Iterator[_Turn]:
    """Some misses are followed by a slight variation, which is judged once they are taught."""
    services, now, varied = bot._services, datetime.now(UTC), 0

    def searched(state: State, text: str) -> tuple[Asked, Findings]:
        message = understand(services, state, text)
        found = services.searcher.search(message.query, message.known, state.history, False)
        asked = services.taught.asked(message.query.text, state.history, found.findings)
        return asked, found.findings

    for number, conversation in enumerate(read_conversations(file, bot._bases)):
        after = State()
        for turn in conversation.turns:
            composed, after = rehearse(services, state := after, turn.message, now)
            if turn.gold is None or not composed.decision.quotes:
                continue
            asked, found = searched(state, turn.message)
            verdict = judge(
                composed.outcome.status, composed.decision.explanation().candidates, turn
            )
            missed = verdict != "right" or turn.kind == TAUGHT
            lesson = Embedded.of(_lesson(asked, turn), bot.kb._encoder) if missed else None
            yield _Turn(number, asked, found, turn, lesson)
            if missed and asked.message and len(turn.message) <= _BRIEF and varied < _MOST_VARIED:
                varied += 1
                yield _Turn(number, *searched(state, vary(turn.message, rng)), turn, None, True)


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
        turns = list(_turns(bot, taught.conversations, rng))
        always = {turn.conversation for turn in turns if turn.labelled.kind == TAUGHT}
        numbers = sorted({turn.conversation for turn in turns} - always)
        shares = _SHARES_TAUGHT * (2 if len(turns) < _SMALL else 1)
        for share in (0, 0, 0.3) if always else shares:
            chosen = always | set(rng.sample(numbers, round(share * len(numbers))))
            book = Book([e.lesson for e in turns if e.lesson and e.conversation in chosen])
            for turn in (
                each for each in turns if book and (each.conversation in chosen) == each.varied
            ):
                if weighed := rewordings.weigh(turn.asked, book, turn.findings, rewordings.rerank):
                    right = [bool(turn.labelled.label_of(e.section.id)) for e in weighed.options]
                    if (
                        taught.name in answer_bases()
                    ):  # these rows of an FAQ stand for taught answers
                        weighed.signals["taught answer"] += 1
                    found.append(Examples(weighed.signals, np.array(right)))
    return joined(found)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(
        {name: np.concatenate([each.signals[name] for each in parts]) for name in parts[0].signals},
        np.concatenate([each.right for each in parts]),
    )


def fit(examples: Examples) -> LessonWeights:
    unread = [name for name in examples.signals if " read " not in name]
    return LessonWeights(quick=_fit(examples, unread), read=_fit(examples, [*examples.signals]))


def _fit(examples: Examples, names: Sequence[str]) -> Network:
    """It learns what to add to the search's log odds."""

    def table(chosen: Iterable[str]) -> torch.Tensor:
        return torch.tensor(np.array([examples.signals[name] for name in chosen], "f4").T)

    torch.manual_seed(0)
    values, pulls = table(names), table(PULLS) * torch.tensor([*PULLS.values()])
    odds, right = table(["odds"])[:, 0], torch.tensor(examples.right).float()
    mean, spread = values.mean(0), values.std(0) + 0.01
    hidden, output = torch.nn.Linear(len(names), _UNITS), torch.nn.Linear(_UNITS, len(PULLS), False)
    optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=_DECAY)
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        batch = torch.randint(len(right), (_BATCH,))
        scales = functional.softplus(output(hidden((values[batch] - mean) / spread).relu()))
        shifted = odds[batch] + (scales * pulls[batch]).sum(1)
        optimizer.zero_grad()
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(shifted, right[batch]))
        optimizer.step()
    slopes = hidden.weight / spread
    inputs = torch.vstack([hidden.bias - slopes @ mean, slopes.T]).double().round(decimals=3)
    return Network(
        hidden=dict(zip(["1", *names], inputs.tolist(), strict=True)),
        output=output.weight.double().round(decimals=3).tolist(),
    )


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m training.lessons", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, banking77/ and the rest")
    cache_model_outputs()
    recorded = [record(each) for each in taught_sets(parser.parse_args().data)]
    save(fit(joined(recorded)), FOLDER / LESSONS_FILE)
