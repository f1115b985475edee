"""What an LLM does for a bot in each role, on samples of the sets that people wrote."""

import json
import random
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import health
from benchmarks.quality import header, row
from benchmarks.sets import labelled_sets
from rag_dialog import Bot, load_bot
from rag_dialog.cache import cache_folder
from rag_dialog.evaluation.datasets import LabelledConversation, read_conversations
from rag_dialog.evaluation.llm_roles import COLUMNS, ROLES, figures
from rag_dialog.evaluation.replay import TurnResult, replay
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.prompt import Prompt
from rag_dialog.text.language import LANGUAGES
from training.corpora import FAQS
from training.corpus import open_index
from training.model_cache import cache_model_outputs

SETS = "hint3-sofmattress", "doqa", "cmrc2018", "doc2bot"
_ROLES = ROLES | {"no LLM, threshold 0.6": ROLES["no LLM"] | {"threshold": 0.6}}
_TODAY = datetime(2027, 1, 4).astimezone()  # prompts have the date


class Replies:
    """Keeps the LLM's replies on disk, with the time that each took."""

    def __init__(self, llm: str) -> None:
        self._file, self.saved = cache_folder("benchmarks", "llm", llm), 0.0
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        lines = map(json.loads, self._file.read_bytes().splitlines())
        self._kept = {key: (text, seconds) for key, text, seconds in lines}
        call = ChatModel._call

        def cached(model: ChatModel, prompt: Prompt, schema: Any) -> Iterator[str]:
            key, started = prompt.instructions + prompt.data, time.perf_counter()
            if key in self._kept:
                self.saved += self._kept[key][1]
            else:
                self._kept[key] = (
                    "".join(call(model, prompt, schema)),
                    time.perf_counter() - started,
                )
                with self._file.open("a") as file:
                    print(json.dumps([key, *self._kept[key]]), file=file)
            yield self._kept[key][0]

        patch.object(ChatModel, "_call", cached).start()

    def seconds_saved(self) -> float:
        saved, self.saved = self.saved, 0
        return saved


def sample(conversations: list[LabelledConversation], turns: int) -> Iterator[LabelledConversation]:
    for conversation in random.Random(0).sample(conversations, len(conversations)):
        yield conversation
        if (turns := turns - sum(turn.gold is not None for turn in conversation.turns)) <= 0:
            return


def answers(
    data: Path, llm: dict[str, Any], roles: Sequence[str], turns: int, replies: Replies
) -> None:
    header("set", "role", *COLUMNS, "declined", "failed the check")
    pooled: dict[str, list[TurnResult]] = defaultdict(list)
    for each in (each for name in SETS for each in labelled_sets(data) if each.name == name):
        assert each.documents
        for role in roles:
            settings: dict[str, Any] = llm | _ROLES[role]
            if each.name in FAQS:  # their answers are only the names of intents
                settings["write"] = False
            bot = Bot(open_index(each.documents), clock=lambda: _TODAY, **settings)
            chosen = list(sample(read_conversations(each.conversations, bot._bases), turns))
            results = replay(bot, chosen, progress=False)
            more = {"milliseconds": 1000 * replies.seconds_saved() / len(results)}
            results = [
                r.model_copy(update={k: r.milliseconds + v for k, v in more.items()})
                for r in results
            ]
            pooled[role] += results
            _show(each.name, role, results)
    for role, results in pooled.items():
        _show("all", role, results)


def _show(name: str, role: str, results: Sequence[TurnResult]) -> None:
    rules = Counter(each.rule for each in results)
    row(name, role, *figures(results), rules["llm_declined"], rules["llm_unsupported"])


def emergencies(data: Path, llm: dict[str, Any], turns: int, replies: Replies) -> None:
    """Half of the held-out sample are emergencies, so its share right is not the pool's."""
    columns = "told to get help", "by an alarm", "false alarms", "wrong condition", "right"
    header("set", "role", "messages", "emergencies", *columns, "seconds a turn")
    bots = {
        "no LLM": load_bot(),
        "judge": load_bot(**llm, write=False, judge=True),
        "second opinion": load_bot(**llm, write=False, second_opinion=True),
    }
    for language in LANGUAGES:
        pool = list(health.held_out_cases(data, language))
        random.Random(0).shuffle(pool)
        halves = ([case for case in pool if case.urgent == urgent][:turns] for urgent in (1, 0))
        sets = {"dev": list(health.dev_cases(data, language, True)), "held out": sum(halves, [])}  # noqa: RUF017
        for name, cases in sets.items():
            for role, bot in bots.items():
                started = time.perf_counter()
                verdicts = [health.judge(c, bot.conversation().send(c.text)) for c in cases]
                seconds = (time.perf_counter() - started + replies.seconds_saved()) / len(cases)
                row(f"{name} {language}", role, *health.figures(verdicts), seconds)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.llm", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, health-en/ and the rest")
    parser.add_argument("--llm", required=True, help="provider:name")
    parser.add_argument("--llm-url")
    parser.add_argument("--turns", type=int, default=60, help="of each set")
    parser.add_argument("--roles", nargs="*", default=[*_ROLES, "second opinion"])
    options = parser.parse_args()
    cache_model_outputs()
    given = {"llm": options.llm, "llm_url": options.llm_url, "llm_timeout": 300}
    kept = Replies(options.llm)
    if roles := [role for role in options.roles if role != "second opinion"]:
        answers(options.data, given, roles, options.turns, kept)
    if "second opinion" in options.roles:
        emergencies(options.data, given, options.turns, kept)
