"""Starting, indexing, turns and memory, as ratios to the plain stack in the same run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, DEFAULT_RERANKER, ENGLISH_ENCODER, TUNED_BASE
from rag_dialog.models.revisions import PINNED

KNOWLEDGE = Path(__file__).resolve().parents[1] / "knowledge"
# Not the guide, whose vectors ship.
FOLDERS = [KNOWLEDGE / f"evaluation/manuals-{language}" for language in ("en", "zh")]
STARTS = 3
EVERY = 3  # of the conversations
WARM_UP = ["warm up", "热身"]
CHAT = ["rag_dialog", "chat", "--json"]


def read_conversations() -> list[list[str]]:
    files = sorted(KNOWLEDGE.glob("evaluation/first-aid.*.jsonl"))
    lines = [f.read_text("utf-8").splitlines() for f in files]
    return [[turn["user"] for turn in json.loads(x)["turns"]] for each in lines for x in each]


def passages_of(kb: KnowledgeBase) -> list[str]:
    entries = (e for each in kb._store.documents() for e in kb._store.document_entries(each.name))
    return list(dict.fromkeys(text for entry in entries for text in entry.passages))


def plain_stack(task: str, folder: Path, **work: object) -> list[object]:
    """The arguments that run it."""
    models = {"encoder": DEFAULT_ENCODER, "reranker": DEFAULT_RERANKER, "revisions": PINNED}
    (folder / "work.json").write_text(json.dumps(models | work), "utf-8")
    return ["benchmarks.plain_stack", task, folder]


def output_of(arguments: Sequence[object]) -> bytes:
    return subprocess.check_output([sys.executable, "-m", *map(str, arguments)])


def run_process(
    arguments: Sequence[object], lines: Sequence[str] = (), skipped: int = 0, **variables: str
) -> tuple[float, float]:
    """The seconds until its first line of output after the `skipped` ones, and its peak in MB."""
    started = time.perf_counter()
    command, pipe = [sys.executable, "-m", *map(str, arguments)], subprocess.PIPE
    environment = os.environ | variables
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as child:
        assert child.stdin and child.stdout
        child.stdin.write("".join(f"{line}\n" for line in lines).encode())
        child.stdin.close()
        first = [child.stdout.readline() for _ in range(skipped + 1)][-1]
        seconds = time.perf_counter() - started
        child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status or not first:
        raise SystemExit(f"{command} failed.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def show(name: str, ours: float, theirs: float, target: str) -> None:
    times = f"{1000 * ours:9.1f} ms against {1000 * theirs:9.1f} ms"
    print(f"{name:36}{times}: {theirs / ours:.2f}x as fast (target {target})", flush=True)


def first_run(folder: Path, messages: Sequence[str]) -> None:
    output_of(["rag_dialog", "prepare", folder / "fetched", "--no-check"])  # the hub's files
    empty = {"RAG_DIALOG_CACHE": str(folder / "cache"), "RAG_DIALOG_DATA": str(folder / "data")}
    seconds, peak = run_process(CHAT, messages[:1], skipped=1, **empty)  # after the opening
    load = plain_stack("load", folder, others=[ENGLISH_ENCODER, TUNED_BASE])
    output_of(["benchmarks.plain_stack", "fetch", folder])
    show("First run, against loading", seconds, run_process(load)[0], "0.33x")
    print(f"Its peak memory: {peak:.0f} MB (target at most 1,500)")
    peak = run_process(CHAT, messages, skipped=1, **empty)[1]
    print(f"Peak memory, chatting in both languages: {peak:.0f} MB (target at most 600)")


def indexing(folder: Path, documents: Path) -> None:
    encoder = Encoder()
    _loaded = encoder.english
    with (
        tempfile.TemporaryDirectory(dir=folder) as index,
        KnowledgeBase.open(index, create=True) as kb,
    ):
        started = time.perf_counter()
        kb.sync(documents)
        seconds, passages = time.perf_counter() - started, passages_of(kb)
    plain = float(output_of(plain_stack("index", folder, passages=passages)))
    show(f"Indexing {documents.name}, {len(passages)} passages", seconds, plain, "2.5x")
    cosines = np.vecdot(
        encoder.embed_passages(passages[:200]), np.load(folder / "vectors.npy")[:200]
    )
    print(f"  cosine to PyTorch's vectors: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def mean_turn(index: str, conversations: Sequence[Sequence[str]], rerank: bool) -> float:
    """On a newly opened index, so that no message has been embedded before."""
    with KnowledgeBase.open(index) as kb:
        bot = Bot(kb, rerank=rerank)
        list(map(bot.conversation().send, WARM_UP))
        started = time.perf_counter()
        for messages in conversations:
            list(map(bot.conversation().send, messages))
        return (time.perf_counter() - started) / sum(map(len, conversations))


def main(folder: Path, documents: Sequence[Path]) -> None:
    conversations = read_conversations()[::EVERY]
    messages = [message for each in conversations for message in each]
    first_run(folder, messages)  # first, since a child's peak memory starts from its parent's
    kb = load_bot().kb
    index, work = kb._store.location, {"messages": messages, "passages": passages_of(kb)}
    search, answer = json.loads(output_of(plain_stack("measure", folder, **work)))
    show("Mean turn", mean_turn(index, conversations, True), answer, "4x, 6x with VNNI")
    show("Mean turn, rerank=False", mean_turn(index, conversations, False), search, "3x")
    ours, theirs = (
        median(run_process(arguments, messages[:1])[0] for _ in range(STARTS))
        for arguments in ([*CHAT, "--index", index], plain_stack("answer", folder, **work))
    )
    show("A later start, to the first answer", ours, theirs, "8x")
    for each in documents:
        indexing(folder, each)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=FOLDERS, help="to index")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().folders)
