"""How pure the console's groups of questions are, and how many wrong answers it calls doubtful."""

from argparse import ArgumentParser
from collections import Counter
from datetime import UTC, datetime
from json import loads
from pathlib import Path

from benchmarks.quality import header, row
from benchmarks.replies import Recorded
from benchmarks.sets import labelled_sets
from rag_dialog.dialogue.reply import Status
from rag_dialog.dialogue.sessions.recording import is_doubtful
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.server.gaps import LEAST_SIMILARITY, group_by_meaning
from training.corpora import FAQS


def show_groups(data: Path, least: float) -> None:
    """A grouped message is pure if it has its group's commonest intent."""
    header("messages with an intent", "messages", "groups", "in a group of several", "pure")
    encoder, total = Encoder(), Counter[str]()
    for name in FAQS:
        lines = (data / name / "dev.jsonl").read_bytes().splitlines()
        turns = [turn for line in lines for turn in loads(line)["turns"] if turn["gold"]]
        groups = group_by_meaning([t["user"] for t in turns], [""] * len(turns), encoder, least)
        intents = [Counter(turns[at]["gold"][0] for at in group) for group in groups if group[1:]]
        counts = Counter(
            messages=len(turns),
            groups=len(groups),
            grouped=sum(each.total() for each in intents),
            pure=sum(max(each.values()) for each in intents),
        )
        total += counts
        _show(name, counts)
    _show("all", total)


def show_doubts(data: Path, record: Path) -> None:
    """Over the answers to people's messages, at the default threshold."""
    header("answers", "turns", "doubtful")
    doubts: dict[str, list[bool]] = {"right": [], "wrong": []}
    given = {"number": 1, "time": datetime.now(UTC), "threshold": TopicRetriever.default_threshold}
    for name in (each.name for each in labelled_sets(data) if each.by_people):
        lines = (record / f"{name}.jsonl").read_bytes().splitlines()
        for turn in map(Recorded.model_validate_json, lines):
            if turn.verdict and turn.reply.status == Status.ANSWERED and not turn.reply.urgent:
                taken = Taken.model_validate(given | dict(turn))
                doubts["right" if turn.verdict == "right" else "wrong"].append(is_doubtful(taken))
    for verdict, found in doubts.items():
        row(verdict, len(found), sum(found) / len(found))


def _show(name: str, counts: Counter[str]) -> None:
    grouped, pure = counts["grouped"] / counts["messages"], counts["pure"] / counts["grouped"]
    row(name, counts["messages"], counts["groups"], grouped, pure)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.gaps", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with banking77/ and the rest")
    parser.add_argument("--least", type=float, default=LEAST_SIMILARITY, help="similarity")
    parser.add_argument("--replies", type=Path, help="what `benchmarks.replies --record` wrote")
    options = parser.parse_args()
    show_groups(options.data, options.least)
    if options.replies:
        show_doubts(options.data, options.replies)
