"""Teaches the misses of one half of each set, and reports on the other half."""

import random
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from shutil import copytree
from statistics import mean

from benchmarks.quality import header, row
from rag_dialog import Bot, KnowledgeBase
from rag_dialog.evaluation.datasets import LabelledConversation, read_conversations
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.retrieval.weights import LessonWeights
from training.corpus import KNOWLEDGE, open_index
from training.lessons import fit, joined, record
from training.model_cache import cache_model_outputs
from training.taught_sets import TAUGHT, TaughtSet, answer_bases, taught_sets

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


def count_mendable(
    bot: Bot, half: Sequence[LabelledConversation], before: Sequence[TurnResult]
) -> int:
    """The misses for which a right section has been taught, in whatever words."""
    missed = {(each.conversation, each.turn) for each in before if each.verdict != "right"}
    taught = [each.section.id for each in bot.lessons if each.section]
    turns = ((each.id, at, turn) for each in half for at, turn in enumerate(each.turns, start=1))
    return sum(any(map(turn.label_of, taught)) for id, at, turn in turns if (id, at) in missed)


@contextmanager
def pupil(documents: Path, weights: LessonWeights) -> Iterator[Bot]:
    with tempfile.TemporaryDirectory() as folder:
        with open_index(documents) as original:
            index = copytree(original._store.location, Path(folder, "index"))
        with KnowledgeBase.open(index) as kb:
            rewordings = (bot := Bot(kb))._services.taught.rewordings
            assert rewordings
            rewordings.weights = weights
            yield bot


def measure_answers(name: str, weights: LessonWeights) -> list[object]:
    """They are taught to a bot with other documents in their language."""
    lines, language = answer_bases()[name], name.split("-")[1]
    with pupil(KNOWLEDGE / "evaluation" / f"manuals-{language}", weights) as bot:
        taught = [bot.lessons.teach(each["question"], answer=each["answer"]) for each in lines]

        def given(message: str) -> str | None:
            return next((each.id for each in bot.conversation().send(message).sources), None)

        pairs = zip(lines, taught, strict=True)
        same = [(given(text), lesson.answer_id) for each, lesson in pairs for text in each["same"]]
        other = [given(text) for each in lines for text in each["other"]]
    right, wrong = mean(a == b for a, b in same), mean(a not in (b, None) for a, b in same)
    return [len(lines), *map(float, [right, wrong, mean(map(bool, other))])]


def measure_refusals(taught: TaughtSet, weights: LessonWeights) -> list[object]:
    with pupil(taught.documents, weights) as bot:
        conversations = read_conversations(taught.conversations, bot._bases)
        rest = [each for each in conversations if each.turns[0].kind != TAUGHT]
        before = replay(bot, rest, False)
        for each in (each for each in conversations if each not in rest):
            bot.lessons.teach(each.turns[0].message, uncovered=True)
        runs = before, replay(bot, rest, False)
    answered = [mean(e.verdict in WRONG for e in run if not e.gold) for run in runs]
    right = [mean(e.verdict == "right" for e in run if e.gold) for run in runs]
    return [len(conversations) - len(rest), *map(float, answered + right)]


def measure(taught: TaughtSet, weights: LessonWeights, splits: int) -> list[object]:
    """Each half is taught in turn, so that every turn is judged once in a split."""
    with pupil(taught.documents, weights) as bot:
        conversations = read_conversations(taught.conversations, bot._bases)
        before, after, counts, held = replay(bot, conversations, False), [], [], []
        mendable = 0
        for seed in range(splits):
            random.Random(seed).shuffle(conversations)
            halves = conversations[::2], conversations[1::2]
            for own, other in (halves, halves[::-1]):
                teach_misses(bot, own, before)
                after += replay(bot, other, False)
                mendable += count_mendable(bot, other, before)
                counts.append(len(lessons := list(bot.lessons)))
                held += [each.reply is not None for each in lessons]
                bot._services.taught.stored.delete(lessons)
    shares = [
        mean(each.verdict in verdicts for each in results)
        for verdicts in (("right",), WRONG)
        for results in (before, after)
    ]
    return [
        len(before),
        round(mean(counts)),
        *map(float, [mean(held), mendable / len(after), *shares]),
    ]


def main(data: Path, names: Sequence[str], splits: int) -> None:
    cache_model_outputs()
    recorded = {each: record(each) for each in taught_sets(data)}

    @cache
    def without(family: str) -> LessonWeights:
        return fit(joined([recorded[each] for each in recorded if each.family != family]))

    wanted = [each for each in recorded if each.name.startswith(tuple(names or [""]))]
    header("set", "turns", "lessons", "held", "mendable", "accuracy", "taught", "wrong", "taught")
    for each in (each for each in wanted if not each.family.startswith("answers")):
        row(each.name, *measure(each, without(each.family), splits))
    header("refusals", "lessons", "rewordings answered", "taught", "look-alikes right", "taught")
    for each in (each for each in wanted if each.name.startswith("refusals")):
        row(each.name, *measure_refusals(each, without(each.family)))
    header("answers", "lessons", "rewordings right", "wrong", "look-alikes answered")
    for each in (each for each in wanted if each.name in answer_bases()):
        row(each.name, *measure_answers(each.name, without(each.family)))


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.lessons", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, banking77/ and the rest")
    parser.add_argument("sets", nargs="*", help="only the sets whose names begin so")
    parser.add_argument("--splits", type=int, default=2, help="how often each set is halved")
    options = parser.parse_args()
    main(options.data, options.sets, options.splits)
