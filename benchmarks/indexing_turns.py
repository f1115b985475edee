"""How long a turn takes while the console indexes an upload, against an idle server."""

import os
import tempfile
import time
from itertools import count
from pathlib import Path
from secrets import token_hex

import numpy as np

from benchmarks.serving import hold, running

ROUNDS, TURNS, SECTIONS = 3, 15, 2000
QUESTIONS = "Is the library open", "Can I hire a bicycle", "Does the pool close"


def main() -> None:
    os.environ["RAG_DIALOG_ADMIN_KEYS"] = key = token_hex(16)
    seconds: dict[str, list[float]] = {"idle": [], "indexing": []}
    numbers = count()  # so that no turn finds its vectors in a cache

    def measure(name: str) -> None:
        for _ in range(TURNS):
            number, started = next(numbers), time.perf_counter()
            hold(client, [f"{QUESTIONS[number % len(QUESTIONS)]} in {number} minutes?"])
            seconds[name].append(time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder:
        arguments = "tests/data/handbook.md", "--index", f"{folder}/index", "--port", 0
        stores = "--conversations", f"{folder}/conversations"
        with running(Path(folder), "rag_dialog", "serve", *arguments, *stores) as client:
            client.headers["Authorization"] = f"Bearer {key}"
            for _ in range(ROUNDS):
                measure("idle")
                job = client.post("/v1/jobs/files?name=long.md", content=long_document()).json()
                while not client.get("/v1/jobs").json()[0]["done"]:
                    time.sleep(0.1)
                measure("indexing")
                if client.get("/v1/jobs").json()[0]["state"] != "running":
                    raise SystemExit("The job ended before the turns did. Raise SECTIONS.")
                client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
                time.sleep(1)
    for name, taken in seconds.items():
        median, slow = np.percentile(taken, [50, 95]) * 1000
        print(f"{name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms, {len(taken)} turns")


def long_document() -> str:
    sentence = "Order {} is packed in the warehouse, weighed, labelled and handed to the carrier. "
    return "".join(f"# Order {n}\n{sentence.format(token_hex(3)) * 5}\n" for n in range(SECTIONS))


if __name__ == "__main__":
    main()
