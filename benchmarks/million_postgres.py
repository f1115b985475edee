"""Search in PostgreSQL, in a million passages with a synthetic vector each, against flat FAISS.

A run that was stopped goes on with its load. The server's processor time is read from /proc, so
it is shown only for a server on this machine, under Linux.
"""

import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import faiss
import numpy as np
import psycopg

from benchmarks.million import CANDIDATES, QUESTIONS, K, exact, questions
from benchmarks.quality import header, row
from benchmarks.synthetic import SECTIONS_IN_A_TOPIC, Corpus, section_id
from rag_dialog import KnowledgeBase
from rag_dialog.knowledge.encoder_identity import describe_encoder
from rag_dialog.knowledge.locations import create_store, open_store, store_exists
from rag_dialog.knowledge.postgres.view import PostgresView
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.candidates import gather_candidates
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.query import make_query
from rag_dialog.retrieval.spelling import respell

TOPICS_IN_A_WRITE, TURNS_IN_A_CONVERSATION, WRITES = 1000, 4, 20
PARTS = {
    "nearest": "vectors",
    "frequencies": "BM25",
    "matching": "BM25",
    "entries": "fetching",
    "find": "fetching",
    "topic_around": "fetching",
}
COLUMNS = *dict.fromkeys(PARTS.values()), "server CPU", "client CPU"
SETTINGS = "server_version", "shared_buffers", "work_mem", "maintenance_work_mem", "max_wal_size"
SIZES = """
SELECT relname, pg_table_size(oid) FROM pg_class
WHERE relnamespace = %s::regnamespace AND relkind IN ('r', 'i') ORDER BY 2 DESC
"""


class Benchmark:
    """It stands in for the encoder too, so no time includes embedding."""

    name = "synthetic"

    def __init__(self, url: str, topics: int) -> None:
        self.corpus, self.topics = Corpus(searched=1), topics
        self.schema = f"benchmark_{topics * SECTIONS_IN_A_TOPIC}"
        self.url = f"{url}?schema={self.schema}&application_name={self.schema}"
        self.admin = psycopg.connect(url, autocommit=True)
        self.encoder = cast(Encoder, self)
        self.searches = questions(topics)
        others = np.linspace(1, topics - 2, QUESTIONS, dtype=int).tolist()
        self.turns = {topic: self.corpus.question(topic) for topic in others}
        self._vectors = self.searches | dict(self.turns.values())

    def embed_query(self, text: str) -> Floats:
        return self._vectors.get(text, next(iter(self._vectors.values())))

    embed_recent = embed_query

    def embed_passages(self, texts: list[str]) -> Floats:
        return np.stack([self.embed_query(text) for text in texts])

    def open(self) -> KnowledgeBase:
        return KnowledgeBase(open_store(self.url), self.encoder)

    def server_seconds(self) -> float:
        """Of the server's processes that serve this benchmark's connections."""
        query = "SELECT pid FROM pg_stat_activity WHERE application_name = %s"
        pids = self.admin.execute(query, [self.schema]).fetchall()
        try:
            return (
                sum(int(Path(f"/proc/{p}/schedstat").read_text().split()[0]) for (p,) in pids) / 1e9
            )
        except OSError:
            return float("nan")

    @contextmanager
    def timed(self) -> Iterator[dict[str, float]]:
        spent: dict[str, float] = {}
        server = self.server_seconds()
        started, own = time.perf_counter(), time.process_time()
        yield spent
        spent |= {"all": time.perf_counter() - started, "client CPU": time.process_time() - own}
        spent["server CPU"] = self.server_seconds() - server

    def load(self) -> None:
        """Through the store's own transactions, but with the graph built once, at the end."""
        if not store_exists(self.url):
            create_store(self.url, describe_encoder(self.encoder))
        with self.open() as kb:
            store = kb._store
            left = range(len(store.documents()), self.topics)
            with self.timed() as loading:
                for start in left[::TOPICS_IN_A_WRITE]:
                    with store.writing() as writes:
                        for topic in range(start, min(start + TOPICS_IN_A_WRITE, self.topics)):
                            for entry in self.corpus.entries(topic):
                                writes.add(entry)
                            writes.save_document(Document(entry.section.document, "", "", ""))
            print(f"Loaded {len(left) * SECTIONS_IN_A_TOPIC:,} passages: {in_seconds(loading)}")
            with self.timed() as building:
                store.save_derived(finished=True)
            print(f"Built the graph, if there was none: {in_seconds(building)}")
        for table in ("sections", "vectors", "postings"):  # as autovacuum soon would
            self.admin.execute(f"VACUUM {self.schema}.{table}")
        self.admin.execute("CHECKPOINT")

    def search(self, kb: KnowledgeBase) -> None:
        for text in self.searches:
            kb.search(text, K)

    def converse(self, kb: KnowledgeBase, turns: int = QUESTIONS) -> None:
        """What the retriever asks of the store. Every turn changes the topic."""
        for number, (topic, (text, _)) in enumerate(list(self.turns.items())[:turns]):
            if number % TURNS_IN_A_CONVERSATION == 0:
                history = History()
            with kb._store.reading() as view:
                respell(text, view)
                query = make_query(text, "en", history, view, self.encoder, lambda e, _: e)
                gather_candidates(query, view, lambda e, _: e, K)
                if entry := view.find(section_id(topic, 0)):
                    history = history.settling(text, entry)

    def measure(self, work: Callable[[KnowledgeBase], None]) -> list[float]:
        """Milliseconds for one question, in a process whose own caches start empty."""
        with self.open() as kb:
            with kb._store.reading() as view:  # what a process does once
                query = make_query("warming", "en", History(), view, self.encoder, lambda e, _: e)
                respell("warming", view)
                gather_candidates(query, view, lambda e, _: e, K)
            with time_in_parts() as parts, self.timed() as spent:
                work(kb)
        return [1000 * (spent | parts).get(name, 0) / QUESTIONS for name in ("all", *COLUMNS)]

    def recall(self, truth: list[set[str]]) -> float:
        with self.open() as kb, kb._store.reading() as view:
            near = (view.nearest(vector, CANDIDATES, "en") for vector in self.searches.values())
            found = [{entry.section.id for entry in view.entries(keys)} for keys in near]
        return float(np.mean([len(a & b) / K for a, b in zip(found, truth, strict=True)]))

    def write(self) -> None:
        """Replaces sections with themselves, so that the next run finds the same corpus."""
        spent: dict[str, float] = defaultdict(float)
        with self.open() as kb:
            store = kb._store
            for topic in list(self.turns)[:WRITES]:
                entry, started = next(self.corpus.entries(topic)), time.perf_counter()
                with store.writing() as writes:
                    writes.drop(old.key for old in filter(None, [store.held(entry.section.id)]))
                    writes.add(entry)
                written = time.perf_counter()
                with store.reading():
                    opened = time.perf_counter()
                self.converse(kb, 1)
                spent["Replacing a section"] += written - started
                spent["Opening the next view"] += opened - written
                spent["Its first turn"] += time.perf_counter() - opened
        for name, seconds in spent.items():
            print(f"{name}: {1000 * seconds / WRITES:.1f} ms")

    def describe(self) -> None:
        shown = (
            f"{name} {self.admin.execute(f'SHOW {name}').fetchall()[0][0]}" for name in SETTINGS
        )
        print(", ".join(shown))
        sizes = self.admin.execute(SIZES, [self.schema]).fetchall()
        header("table or index", "bytes a passage")
        for name, size in [*sizes, ("all", sum(size for _, size in sizes))]:
            if each := round(size / self.topics / SECTIONS_IN_A_TOPIC):
                row(name, str(each))


@contextmanager
def time_in_parts() -> Iterator[dict[str, float]]:
    spent: dict[str, float] = defaultdict(float)

    def clocked(method: Callable[..., object], part: str) -> Callable[..., object]:
        def call(*arguments: Any) -> object:
            started = time.perf_counter()
            result = method(*arguments)
            spent[part] += time.perf_counter() - started
            return result

        return call

    with ExitStack() as stack:
        for name, part in PARTS.items():
            method = clocked(getattr(PostgresView, name), part)
            stack.enter_context(patch.object(PostgresView, name, method))
        yield spent


def in_seconds(spent: dict[str, float]) -> str:
    return ", ".join(f"{name} {seconds:.0f} s" for name, seconds in spent.items())


def main(url: str, passages: int, keep: bool) -> None:
    faiss.omp_set_num_threads(1)
    bench = Benchmark(url, passages // SECTIONS_IN_A_TOPIC)
    bench.load()
    bench.describe()
    index, truth = exact(bench.corpus, bench.topics)
    with bench.timed() as flat:
        for vector in bench.searches.values():
            index.search(vector[np.newaxis], K)
    theirs, busy = (1000 * flat[name] / QUESTIONS for name in ("all", "client CPU"))
    print(f"Flat FAISS: {theirs:.1f} ms, of which CPU {busy:.1f} ms")
    header("ms", "all", *COLUMNS, "FAISS / all")
    for name, work in {"Search": bench.search, "Turn": bench.converse}.items():
        for asked in ("new questions", "asked again"):
            times = bench.measure(work)
            row(f"{name}, {asked}", *(f"{each:.1f}" for each in [*times, theirs / times[0]]))
    print(f"Dense recall@{K}: {bench.recall(truth):.3f}")
    bench.write()
    if not keep:
        bench.admin.execute(f"DROP SCHEMA {bench.schema} CASCADE")


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.million_postgres", description=__doc__)
    parser.add_argument("url", help="a superuser's postgresql://..., with no parameters")
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--keep", action="store_true", help="keep the index for the next run")
    main(**vars(parser.parse_args()))
