"""Speed and memory on the bundled guide, as ratios to the plain stack in the same run."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.arithmetic import Timing, timed
from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.knowledge.passages import cut_section
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, DEFAULT_RERANKER, ENGLISH_ENCODER
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import detect_language

KNOWLEDGE = Path(__file__).resolve().parents[1] / "knowledge"
STARTS = 3
EVERY = 3  # of the conversations, and of the files that are indexed
WARM_UP = ["warm up", "热身"]


def read_conversations() -> list[list[str]]:
    files = sorted(KNOWLEDGE.glob("evaluation/first-aid.*.jsonl"))
    lines = [f.read_text("utf-8").splitlines() for f in files]
    return [[turn["user"] for turn in json.loads(x)["turns"]] for each in lines for x in each]


def embedded_texts(kb: KnowledgeBase) -> dict[str, list[str]]:
    """What indexing embedded, so that the baseline is given the same tokens."""
    texts: dict[str, list[str]] = {"passages": [], "other_texts": [], "english_texts": []}
    for document in kb._store.documents():
        entries = kb._store.document_entries(document.name)
        cuts = [cut_section(entry, kb._encoder) for entry in entries]
        passages = dict.fromkeys(text for cut in cuts for text in cut.passages)
        texts["passages"] += passages
        texts["other_texts"] += {text for cut in cuts for text in cut.texts} - passages.keys()
        english = [c for c, e in zip(cuts, entries, strict=True) if e.english_vectors is not None]
        texts["english_texts"] += {t for cut in english for t in cut.english_texts}
    return texts


def mean_turn(index: str, conversations: Sequence[Sequence[str]], rerank: bool) -> float:
    """On a newly opened index, so that no message has been embedded before."""
    with KnowledgeBase.open(index) as kb:
        bot, timing = Bot(kb, rerank=rerank), Timing()
        list(map(bot.conversation().send, WARM_UP))
        with timed(timing):
            for messages in conversations:
                list(map(bot.conversation().send, messages))
        return timing.seconds / sum(map(len, conversations))


def guarded_against_bare(conversations: Sequence[Sequence[str]], rerank: bool) -> list[Timing]:
    """The turns of the first-aid bot, and of its retriever alone.

    They take turns by conversation, so that both meet the same noise.
    """
    bot, bare = load_bot(rerank=rerank), load_bot(rerank=rerank)._services
    timings = [Timing(), Timing()]
    for messages in [WARM_UP, *conversations]:
        guarded, alone = timings if messages != WARM_UP else (Timing(), Timing())
        with timed(guarded):
            list(map(bot.conversation().send, messages))
        history = History()
        with timed(alone), bare.bases.reading():
            for message in messages:
                language = detect_language(message)
                history = bare.searcher.retriever.retrieve(
                    message, language, history, [], 5
                ).history
    return timings


def run_process(arguments: Sequence[object], lines: Sequence[str]) -> tuple[float, float]:
    """The seconds until its first line of output, and its peak memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as child:
        assert child.stdin and child.stdout
        child.stdin.write("".join(f"{line}\n" for line in lines))
        child.stdin.close()
        first, seconds = child.stdout.readline(), time.perf_counter() - started
        child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status or not first:
        raise SystemExit(f"{command} failed.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(folder: Path) -> None:
    conversations = read_conversations()[::EVERY]
    messages = [message for each in conversations for message in each]
    # First, since a child's peak starts from its parent's, and twice, since it may have to index.
    bundled = ["rag_dialog", "chat", "--json"]
    memory = [run_process(bundled, lines)[1] for lines in (messages[:1], messages)][-1]
    encoder, _loaded = Encoder(), (Reranker(), Encoder(ENGLISH_ENCODER))
    index, indexing = load_bot().kb._store.location, Timing()
    with KnowledgeBase.open(folder / "index", create=True) as kb:
        with timed(indexing):
            kb.sync(*sorted(KNOWLEDGE.glob("first-aid/*/*.md"))[::EVERY])
        texts = embedded_texts(kb)
    models = {"encoder": DEFAULT_ENCODER, "reranker": DEFAULT_RERANKER}
    work = {**models, "english_encoder": ENGLISH_ENCODER, "messages": messages, **texts}
    (folder / "work.json").write_text(json.dumps(work), "utf-8")
    baseline = [sys.executable, "-m", "benchmarks.plain_stack", "measure", str(folder)]
    plain = json.loads(subprocess.check_output(baseline))

    started = time.perf_counter()
    for message in messages:
        encoder.embed_query(message)
    query = (time.perf_counter() - started) / len(messages)
    chat = ["rag_dialog", "chat", "--index", index, "--json"]
    start, plain_start = (
        median(run_process(arguments, messages[:1])[0] for _ in range(STARTS))
        for arguments in (chat, ["benchmarks.plain_stack", "answer", folder])
    )
    for name, ours, theirs, target in [
        ("Embedding one query", query, plain["query"], 6),
        ("Indexing, the same tokens", indexing.seconds, plain["index"], 3),
        ("Start to first answer", start, plain_start, 4),
        ("Mean turn", mean_turn(index, conversations, True), plain["answer"], 2),
        ("Mean turn, rerank=False", mean_turn(index, conversations, False), plain["search"], 3),
    ]:
        times = f"{1000 * ours:9.1f} ms against {1000 * theirs:9.1f} ms"
        print(f"{name:28}{times}: {theirs / ours:.1f}x faster (target {target}x)")
    for rerank in (True, False):
        timings = guarded_against_bare(conversations, rerank)
        guarded, bare = (1000 * each.seconds / len(messages) for each in timings)
        times = f"{guarded:.1f} ms against {bare:.1f} ms for retrieval alone"
        print(f"The first-aid bot's turn, {rerank=}: {times}, {guarded / bare - 1:+.0%}")
        print(f"  in the models: {timings[0].share:.0%}" + " (target 85%)" * rerank)
    print(f"Indexing, in the models: {indexing.share:.0%} (target 85%)")
    print(f"The plain stack indexes the passages alone in {plain['passages']:.1f} s")
    print(f"Peak memory: {memory:.0f} MB (target at most 900)")
    cosines = (encoder.embed_passages(texts["passages"]) * np.load(folder / "vectors.npy")).sum(1)
    print(f"Cosine to PyTorch: mean {cosines.mean():.4f}, least {cosines.min():.4f} (target 0.99)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
