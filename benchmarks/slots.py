"""Item precision and recall: python -m benchmarks.slots DATA [--llm NAME --llm-url URL]

DATA holds slots-sgd/ and slots-crosswoz/. The bot says each turn's `agent` text, and is not told
which item that asks for. It keeps its own values, so a mistake is carried along.
"""

import json
import re
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

from rag_dialog import Bot, InfoItem
from rag_dialog.flows import Turn
from rag_dialog.text.language import plain_words

TODAY = datetime(2019, 3, 1, 9)
"""The day on which the English dialogues are set."""

_LEAD = re.compile(r"^(?:(?:the|a|on|at|around) )+")


class Replay:
    """Says what the data set's agent said, and keeps the evidence of the last turn."""

    def __init__(self) -> None:
        self.items: Sequence[InfoItem] = ()
        self.next_words = ""
        self.evidence: Mapping[str, str] = {}

    def start(self, turn: Turn) -> None:
        turn.ctx.say(self.next_words)

    def step(self, turn: Turn) -> None:
        understood = turn.understand(self.items)
        turn.store(understood, self.items)
        self.evidence = understood.evidence
        turn.ctx.say(self.next_words or ".")


def score(bot: Bot, flow: Replay, dialogue: Mapping[str, Any], verbose: bool) -> Counter[str]:
    """A gold value is new unless it shares a wording with the one before."""
    flow.items = [
        InfoItem(item["name"], item["description"], options=item.get("options", ()))
        for item in dialogue["items"]
    ]
    turns, counts = dialogue["turns"], Counter[str]()
    flow.next_words = turns[0].get("agent") or ""
    chat = bot.conversation()
    gold: Mapping[str, list[str]] = {}
    for turn, following in zip_longest(turns, turns[1:]):
        flow.next_words, before = following["agent"] if following else "", chat.items
        chat.send(turn["user"])
        new = {k for k, said in turn["state"].items() if not set(said) & set(gold.get(k, ()))}
        gold = turn["state"]
        counts["gold"] += len(new)
        for name, value in chat.items.items():
            if before.get(name) != value:
                timed = name.endswith(("_date", "_time"))
                given = _plain(flow.evidence[name] if timed else str(value))
                right = given in map(_plain, gold.get(name, ()))
                counts.update(given=1, right=right, found=right and name in new)
                if verbose and not right:
                    print(f"  {name} = {value!r} from {flow.evidence[name]!r} in {turn['user']!r}")
    return counts


def _plain(text: str) -> str:
    return _LEAD.sub("", plain_words(text))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", default="slots-*/*.jsonl", help="a pattern within DATA")
    parser.add_argument("--llm")
    parser.add_argument("--llm-url")
    parser.add_argument("--verbose", action="store_true", help="list the wrong values")
    options = parser.parse_args()
    flow = Replay()
    llm = {"llm": options.llm, "llm_url": options.llm_url, "llm_timeout": 300}
    bot = Bot(None, flow=flow, clock=lambda: TODAY, **llm)
    if not (files := sorted(options.data.glob(options.files))):
        parser.error(f"nothing in {options.data} matches {options.files}")
    for file in files:
        dialogues = map(json.loads, file.read_text("utf-8").splitlines())
        total = sum((score(bot, flow, each, options.verbose) for each in dialogues), Counter[str]())
        print(
            f"{file.parent.name}/{file.name}: "
            f"precision {total['right'] / max(total['given'], 1):.3f} of {total['given']}, "
            f"recall {total['found'] / total['gold']:.3f} of {total['gold']}"
        )


if __name__ == "__main__":
    main()
