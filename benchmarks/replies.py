"""Records the reply to every labelled turn, and shows which differ from an earlier record."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path

from pydantic import BaseModel

from benchmarks.quality import header, row
from benchmarks.sets import LabelledSet, labelled_sets
from benchmarks.urgent import EARLIER, read_messages
from rag_dialog import Bot, Reply, load_bot
from rag_dialog.evaluation.datasets import read_conversations
from rag_dialog.evaluation.replay import judge
from rag_dialog.text.language import detect_language
from training.corpus import open_index
from training.model_cache import cache_model_outputs

ROUTED = "urgent-development", "urgent-later", "urgent-held-out"
"""Model-written messages whose label is a route. "Later" puts the first set after other turns."""


class Recorded(BaseModel):
    place: str
    message: str
    verdict: str | None
    """None for a turn with no label."""
    rule: str
    reply: Reply

    @property
    def gist(self) -> str:
        reply = self.reply
        given = reply.options or [
            " > ".join(each.headings) or each.id for each in reply.sources[:1]
        ]
        said = " ".join([*reply.urgent, *given]) or reply.text[:40]
        return f"{self.verdict}, {reply.status} {reply.score:.2f} by {self.rule}: {said}"

    def differs(self, other: "Recorded") -> bool:
        return (self.verdict, self.reply.text) != (other.verdict, other.reply.text)


@cache
def bot_for(documents: Path | None) -> Bot:
    return Bot(open_index(documents)) if documents else load_bot()


def replay_set(labelled: LabelledSet) -> Iterator[Recorded]:
    bot = bot_for(labelled.documents)
    for conversation in read_conversations(labelled.conversations, bot._bases):
        chat = bot.conversation()
        for number, turn in enumerate(conversation.turns, start=1):
            reply, why = chat.send(turn.message), chat.why()
            verdict = judge(reply.status, why.candidates if why else [], turn)
            yield Recorded(
                place=f"{conversation.id} #{number}",
                message=turn.message,
                verdict=None if turn.gold is None else verdict,
                rule=getattr(why, "rule", ""),
                reply=reply,
            )


def replay_routed(name: str) -> Iterator[Recorded]:
    """A false alarm is misleading, and so is the wrong route."""
    messages = read_messages("held-out" if name == "urgent-held-out" else "development")
    for number, (message, kind) in enumerate(zip(messages, cycle(range(4)))):
        chat = bot_for(None).conversation()
        for earlier in EARLIER[detect_language(message.user)][kind] * (name == "urgent-later"):
            chat.send(earlier)
        reply, why = chat.send(message.user), chat.why()
        route = next(iter(reply.urgent), None)
        right = route in message.routes if message.routes else route is None
        verdict = "right" if right else "misleading" if route else "missed"
        rule = getattr(why, "rule", "")
        yield Recorded(
            place=f"#{number}", message=message.user, verdict=verdict, rule=rule, reply=reply
        )


def replay_all(data: Path, names: Sequence[str]) -> Iterator[tuple[str, bool, list[Recorded]]]:
    """Each set whose name begins with one of `names`, and whether people wrote it."""
    wanted = tuple(names or [""])
    for labelled in labelled_sets(data):
        if labelled.name.startswith(wanted):
            yield labelled.name, labelled.by_people, list(replay_set(labelled))
    for name in ROUTED:
        if name.startswith(wanted):
            yield name, False, list(replay_routed(name))


def count(turns: Sequence[Recorded], verdict: str) -> int:
    return sum(turn.verdict == verdict for turn in turns)


def main(data: Path, names: Sequence[str], record: Path | None, against: Path | None) -> None:
    cache_model_outputs()
    differences, authors = [], None
    for name, by_people, turns in replay_all(data, names):
        if by_people != authors:
            authors = by_people
            changes = ["right, change", "misleading, change", "replies changed"] * bool(against)
            title = "people's words" if by_people else "model-written"
            header(title, "turns", "accuracy", "misleading", *changes)
        scored = sum(turn.verdict is not None for turn in turns)
        cells: list[object] = [count(turns, each) / scored for each in ("right", "misleading")]
        if against:
            lines = (against / f"{name}.jsonl").read_bytes().splitlines()
            old = [Recorded.model_validate_json(line) for line in lines]
            changed = [pair for pair in zip(old, turns, strict=True) if pair[0].differs(pair[1])]
            cells += [f"{count(turns, v) - count(old, v):+}" for v in ("right", "misleading")]
            cells.append(len(changed))
            differences += [
                f"{name} {new.place}: {new.message[:200]}\n- {was.gist}\n+ {new.gist}"
                for was, new in changed
            ]
        row(name, scored, *cells)
        if record:
            record.mkdir(parents=True, exist_ok=True)
            written = "".join(f"{turn.model_dump_json()}\n" for turn in turns)
            (record / f"{name}.jsonl").write_text(written, encoding="utf-8")
    print("", *differences, sep="\n")


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.replies", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with doqa/, health-en/ and the rest")
    parser.add_argument("sets", nargs="*", help="only the sets whose names begin so")
    parser.add_argument("--record", type=Path, help="a folder to write the replies to")
    parser.add_argument("--against", type=Path, help="such a folder, to compare with")
    options = parser.parse_args()
    main(options.data, options.sets, options.record, options.against)
