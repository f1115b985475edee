"""Teaches the misses of one half of each set, and reports on the other half."""

import random
import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from shutil import copytree
from statistics import mean

from benchmarks.quality import header, row
from rag_dialog import Bot, KnowledgeBase
from rag_dialog.evaluation.datasets import LabelledConversation, read_conversations
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.retrieval.weights import LessonWeights
from training.corpus import open_index
from training.lessons import TaughtSet, fit, joined, record, taught_sets
from training.model_cache import cache_model_outputs

WRONG = "misleading", "wrong_section"


def teach_misses(
    bot: Bot, half: Sequence[LabelledConversation], before: Sequence[TurnResult]
) -> None:
    missed = {(each.conversation, each.turn) for each in before if each.verdict != "right"}
    for conversation in half:
        for at, turn in enumerate(conversation.turns):
            if (conversation.id, at + 1) in missed:
                gold = [
                    section.id for sections in (turn.gold or {}).values() for section in sections
                ]
                earlier = [each.message for each in conversation.turns[:at]]
                section = gold[0] if gold else None
                bot.lessons.teach(
                    turn.message, section=section, uncovered=not gold, earlier=earlier
                )


def measure(taught: TaughtSet, weights: LessonWeights, splits: int) -> list[object]:
    """Each half is taught in turn, so that every turn is judged once in a split."""
    with tempfile.TemporaryDirectory() as folder:
        with open_index(taught.documents) as original:
            index = copytree(original._store.location, Path(folder, "index"))
        with KnowledgeBase.open(index) as kb:
            bot = Bot(kb)
            assert bot._services.taught.rewordings
            bot._services.taught.rewordings.weights = weights
            conversations = read_conversations(taught.conversations, bot._bases)
            before, after, counts, held = replay(bot, conversations, False), [], [], []
            for seed in range(splits):
                random.Random(seed).shuffle(conversations)
                halves = conversations[::2], conversations[1::2]
                for own, other in (halves, halves[::-1]):
                    teach_misses(bot, own, before)
                    after += replay(bot, other, False)
                    counts.append(len(lessons := list(bot.lessons)))
                    held += [each.reply is not None for each in lessons]
                    bot._services.taught.stored.delete(lessons)
    shares = [
        mean(each.verdict in verdicts for each in results)
        for verdicts in (("right",), WRONG)
        for results in (before, after)
    ]
    return [len(before), round(mean(counts)), *map(float, [mean(held), *shares])]


def main(data: Path, names: Sequence[str], splits: int) -> None:
    cache_model_outputs()
    recorded = {each: record(each) for each in taught_sets(data)}
    header("set", "turns", "lessons", "held", "accuracy", "taught", "wrong", "taught")
    for each in recorded:
        if each.name.startswith(tuple(names or [""])):
            others = [
                examples for other, examples in recorded.items() if other.family != each.family
            ]
            row(each.name, *measure(each, fit(joined(others)), splits))


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.lessons", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, banking77/ and the rest")
    parser.add_argument("sets", nargs="*", help="only the sets whose names begin so")
    parser.add_argument("--splits", type=int, default=2, help="how often each set is halved")
    options = parser.parse_args()
    main(options.data, options.sets, options.splits)
