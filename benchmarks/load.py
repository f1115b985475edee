"""What a large upload costs the other clients of a server: delay, and the server's memory.

The tokenizer, the reranker and the embedding of queries are real. Passages get random vectors of
the real length, since embedding them would take hours.
"""

import json
import os
import re
import sys
import tempfile
import threading
import time
import zlib
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np

from benchmarks.serving import hold, running
from benchmarks.synthetic import DIMENSIONS, Corpus
from rag_dialog.cli.main import main as command
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.encoder import Encoder
from rag_dialog.server.options import ADMIN_KEYS

HANDBOOK = Path(__file__).resolve().parents[1] / "tests/data/handbook.md"
KEY = "benchmark-admin-key"
ADMIN = {"Authorization": f"Bearer {KEY}"}
ROWS = 20_000
IDLE_SECONDS = 5


def paragraphs(number: int) -> list[str]:
    corpus = Corpus()
    return [text for topic in range(number // 10) for _, _, text in corpus.texts(topic)]


def section(megabytes: int) -> tuple[str, str]:
    text = "\n\n".join(paragraphs(megabytes * 4000))
    return "big.md", f"# Big\n\n{text[: megabytes * 10**6]}"


def unbroken(megabytes: int) -> tuple[str, str]:
    return "big.md", f"# Big\n\n{os.urandom(megabytes * 10**6 // 2).hex()}"


def rows() -> tuple[str, str]:
    records = ({"id": n, "text": text} for n, text in enumerate(paragraphs(ROWS)))
    return "rows.jsonl", "\n".join(map(json.dumps, records))


UPLOADS: dict[str, Callable[[], tuple[str, str]]] = {
    "section": partial(section, 10),
    "largest": partial(section, 48),
    "unbroken": partial(unbroken, 2),
    "rows": rows,
}


def each_second(call: Callable[[int], object], done: threading.Event) -> tuple[float, Counter[str]]:
    """The longest wait, and the failures. Calls go out on time, whether or not others wait."""
    failures: Counter[str] = Counter()

    def timed(number: int) -> float:
        started = time.perf_counter()
        try:
            call(number)
        except httpx.HTTPError as error:
            failures[str(error)[:40]] += 1
        return time.perf_counter() - started

    with ThreadPoolExecutor(30) as pool:
        calls, numbers = [], count()
        while not done.wait(1):
            calls.append(pool.submit(timed, next(numbers)))
    return max(each.result() for each in calls), failures


def watch(client: httpx.Client, work: Callable[[], object]) -> str:
    def record(number: int) -> None:
        body = {"text": f"Notice {number} is on the board."}
        client.put(f"/v1/records/n{number}", json=body, headers=ADMIN).raise_for_status()

    def chat(number: int) -> None:
        if number % 2 == 0:
            hold(client, ["When does the library open?"])

    calls: dict[str, Callable[[int], object]] = {
        "/healthz": lambda _: client.get("/healthz").raise_for_status(),
        "chat": chat,
        "record": record,
    }
    done = threading.Event()
    with ThreadPoolExecutor(len(calls)) as pool:
        waits = {name: pool.submit(each_second, call, done) for name, call in calls.items()}
        try:
            work()
            time.sleep(IDLE_SECONDS)
        finally:
            done.set()
    found = {name: wait.result() for name, wait in waits.items()}
    return ", ".join(f"{name} {s:.2f} s {dict(bad) or ''}" for name, (s, bad) in found.items())


def peak_megabytes(folder: Path) -> int:
    status = Path(f"/proc/{(folder / 'pid').read_text()}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1000


def measure(case: str, folder: Path, url: str | None) -> None:
    name, text = UPLOADS[case]()
    with running(folder, "benchmarks.load", "--serve", folder, url or folder / "index") as client:
        idle = watch(client, lambda: None)
        print(f"{case}, idle: {idle}; peak {peak_megabytes(folder)} MB", flush=True)
        put = partial(client.put, f"/v1/documents/{name}", content=text, headers=ADMIN)
        started = time.perf_counter()
        busy = watch(client, lambda: put(timeout=None).raise_for_status())
        seconds = time.perf_counter() - started - IDLE_SECONDS
        print(f"{case}, {seconds:.0f} s: {busy}; peak {peak_megabytes(folder)} MB", flush=True)


def random_vectors(encoder: Encoder, texts: Sequence[str]) -> Floats:
    draws = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
    return unit(np.stack([each.standard_normal(DIMENSIONS, np.float32) for each in draws]))


def serve(folder: str, index: str) -> None:
    Path(folder, "pid").write_text(str(os.getpid()))
    os.environ[ADMIN_KEYS] = KEY
    with patch.object(Encoder, "embed_pieces", random_vectors):
        command(
            ["serve", str(HANDBOOK), "--index", index, "--conversations", folder, "--port", "0"]
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(*sys.argv[2:])
        sys.exit()
    parser = ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("cases", nargs="*", default=UPLOADS, help=", ".join(UPLOADS))
    parser.add_argument("--url", help="postgresql://..., of a schema that it may fill")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, Path(scratch), options.url)
