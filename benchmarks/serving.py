"""The served first-aid bot's throughput, cost of HTTP and memory, on loopback."""

import json
import re
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

import httpx

from benchmarks.speed import EVERY, WARM_UP, passages_of, read_conversations
from rag_dialog import load_bot
from rag_dialog.dialogue.loading import bundled_bot_file
from rag_dialog.models.names import DEFAULT_ENCODER, DEFAULT_RERANKER

CONCURRENT, MANY, READINGS = 32, 10_000, 5
Conversations = Sequence[Sequence[str]]


@contextmanager
def running(folder: Path, *arguments: object) -> Iterator[httpx.Client]:
    log, command = folder / "log", [sys.executable, "-m", *map(str, arguments)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            while not (url := re.search(r'"url": "(.*?)"', log.read_text())):
                if server.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.2)
            with httpx.Client(base_url=url[1], timeout=600, trust_env=False) as client:
                hold(client, WARM_UP)
                yield client
        finally:
            server.terminate()


def hold(client: httpx.Client, messages: Sequence[str]) -> None:
    """Any error ends the benchmark."""
    chat = client.post("/v1/conversations").raise_for_status().json()["id"]
    for message in messages:
        path, key = f"/v1/conversations/{chat}/messages", {"Idempotency-Key": uuid4().hex}
        client.post(path, json={"message": message}, headers=key).raise_for_status()


def turns_a_second(client: httpx.Client, conversations: Conversations) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(CONCURRENT) as pool:
        list(pool.map(partial(hold, client), conversations))
    return sum(map(len, conversations)) / (time.perf_counter() - started)


def served_against_direct(client: httpx.Client, conversations: Conversations) -> list[float]:
    """The mean turns. The two take turns by conversation, so that both meet the same noise."""
    bot, seconds = load_bot(), [0.0, 0.0]
    bot._services.warm_up()
    list(map(bot.conversation().send, WARM_UP))
    for messages in conversations:
        started = time.perf_counter()
        hold(client, messages)
        middle = time.perf_counter()
        list(map(bot.conversation().send, messages))
        seconds = [seconds[0] + middle - started, seconds[1] + time.perf_counter() - middle]
    return [each / sum(map(len, conversations)) for each in seconds]


def memory_over_time(client: httpx.Client, messages: Sequence[str]) -> Iterator[str]:
    """No message comes twice, so every cache fills."""
    for done in range(0, MANY, step := MANY // READINGS):
        numbers = range(done, done + step)
        turns_a_second(client, [[f"{messages[n % len(messages)]} {n}"] for n in numbers])
        [size] = re.findall(r"\nprocess_resident_memory_bytes (\S+)", client.get("/metrics").text)
        yield f"{float(size) / 1e6:.0f} MB after {done + step:,}"


def main(folder: Path, url: str | None, memory: bool) -> None:
    conversations, passages = read_conversations(), passages_of(load_bot().kb)
    work = {"encoder": DEFAULT_ENCODER, "reranker": DEFAULT_RERANKER, "passages": passages}
    (folder / "work.json").write_text(json.dumps(work), "utf-8")
    some = conversations[:: len(conversations) // CONCURRENT][:CONCURRENT]
    others = [each for each in conversations if each not in some][:: 2 * EVERY]
    with running(folder, "benchmarks.plain_server", folder) as client:
        plain = turns_a_second(client, some)
    print(f"The baseline, {len(some)} conversations at once: {plain:.1f} turns a second")
    serve = partial(running, folder, "rag_dialog", "serve", "--port", 0, "--rate", 10**9)
    stores: dict[str, list[object]] = {"SQLite": ["--conversations", folder]}
    stores |= {"PostgreSQL": [bundled_bot_file(), "--index", url]} if url else {}
    for name, store in stores.items():
        with serve(*store) as client:
            fast = turns_a_second(client, some)
            print(f"{name}: {fast:.1f} turns a second, {fast / plain:.1f}x (target 4x)", flush=True)
            served, direct = served_against_direct(client, others)
        times = f"{1000 * served:.1f} ms against {1000 * direct:.1f} ms in process"
        print(f"  one at a time: {times}, {served / direct - 1:+.0%}", flush=True)
    if memory:
        with serve("--conversations", folder, "--no-rerank") as client:
            readings = memory_over_time(client, [each[0] for each in conversations])
            print(f"Memory, by conversations: {', '.join(readings)}")


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("url", nargs="?", help="postgresql://..., to serve from there too")
    parser.add_argument("--memory", action="store_true", help=f"also hold {MANY:,} conversations")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), options.url, options.memory)
