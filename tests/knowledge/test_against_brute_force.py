import json
import math
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from rag_dialog.knowledge.filters import make_filter
from rag_dialog.knowledge.keywords import count_terms, number_terms
from rag_dialog.knowledge.sqlite.postings import Postings, Segment, appended
from rag_dialog.models.backend import unit
from tests.knowledge.hashing import HashingEncoder, open_hashed

WORDS = ["red", "green", "blue", "cat", "dog", "fish", "sun", "moon"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)
NAMES, TAGS = st.sampled_from("abcd"), st.sampled_from("xy")


def bm25(texts, words):
    counts = {key: Counter(text.split()) for key, text in texts.items()}
    mean = sum(count.total() for count in counts.values()) / max(len(counts), 1)
    scores = {
        key: sum(
            weight * count[word] / (count[word] + 1.2 * (0.25 + 0.75 * count.total() / mean))
            for word, weight in words.items()
        )
        for key, count in counts.items()
    }
    return {key: score for key, score in scores.items() if score}


def assert_best(found, scores, k):
    """Ties may fall either way."""
    assert found == pytest.approx({key: scores[key] for key in found}, abs=2e-3)
    assert list(found.values()) == pytest.approx(sorted(scores.values())[::-1][:k], abs=2e-3)


class Interrupted(Exception):
    pass


class Machine(RuleBasedStateMachine):
    """Two open copies of one index, beside dictionaries that say what it should hold."""

    def __init__(self, url):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.index = url or self.folder / "index"
        (self.folder / "docs").mkdir()
        self.now, self.on_disk, self.indexed, self.records = 0, {}, {}, {}
        self.bases = [self.open(), self.open()]

    def open(self, **options):
        kb = open_hashed(self.index, **options)
        kb._store.clock = lambda: self.now
        return kb

    def teardown(self):
        if self.bases[0]._store.url:
            database = self.bases[0]._store.database
            with database.transaction(write=True):
                database.rows(f"DROP SCHEMA {database.schema} CASCADE")
        for kb in self.bases:
            kb.close()
        shutil.rmtree(self.folder)

    def file(self, name):
        return self.folder / f"docs/{name}.jsonl"

    @rule(name=NAMES, rows=st.lists(st.tuples(TEXTS, TAGS), min_size=1, max_size=4))
    def write_file(self, name, rows):
        self.on_disk[name] = {f"{name}{n}": row for n, row in enumerate(rows)}
        lines = [{"id": i, "text": text, "tag": t} for i, (text, t) in self.on_disk[name].items()]
        self.file(name).write_text("\n".join(map(json.dumps, lines)))

    @rule(name=NAMES, spoil=st.booleans())
    def lose_file(self, name, spoil):
        if spoil:
            self.on_disk[name] = None
            self.file(name).write_text("{")
        else:
            self.on_disk.pop(name, None)
            self.file(name).unlink(missing_ok=True)

    def synced(self):
        return {name: rows or self.indexed.get(name, {}) for name, rows in self.on_disk.items()}

    @precondition(lambda self: self.on_disk)
    @rule(by=st.integers(0, 1), dry_run=st.booleans())
    def sync(self, by, dry_run):
        report = self.bases[by].sync(self.folder / "docs", dry_run=dry_run)
        assert len(report.failed) == list(self.on_disk.values()).count(None)
        self.indexed = self.indexed if dry_run else self.synced()

    @precondition(lambda self: self.on_disk)
    @rule(batches=st.integers(0, 5))
    def sync_in_part(self, batches):
        lives = iter(range(batches))

        def note(_):
            if next(lives, None) is None:
                raise Interrupted

        with self.open(note=note) as kb:
            with suppress(Interrupted):
                kb.sync(self.folder / "docs")
            new = self.synced()
            for name in {*new, *self.indexed}:
                entries = kb._store.document_entries(f"docs/{name}.jsonl")
                rows = {e.section.id: (e.section.text, e.section.metadata["tag"]) for e in entries}
                assert rows in (new.get(name, {}), self.indexed.get(name, {}))
                self.indexed[name] = rows

    @rule(name=NAMES)
    def remove(self, name):
        if self.indexed.pop(name, None):
            assert self.bases[0].remove(self.file(name)) == [f"docs/{name}.jsonl"]

    @rule(by=st.integers(0, 1), name=NAMES, text=TEXTS, tag=TAGS, ttl=st.sampled_from([None, 1, 3]))
    def upsert(self, by, name, text, tag, ttl):
        self.bases[by].upsert(name, text=text, ttl=ttl, metadata={"tag": tag})
        self.records[name] = (text, tag), self.now + (ttl or math.inf)

    @rule(by=st.integers(0, 1), name=NAMES)
    def delete(self, by, name):
        assert self.bases[by].delete(name) == (self.records.pop(name, (0, 0))[1] > self.now)

    @rule()
    def wait(self):
        self.now += 1

    @rule(lose_derived=st.booleans())
    def restart(self, lose_derived):
        self.bases[1].close()
        if lose_derived:
            (self.folder / "index/index.sqlite.search").unlink(missing_ok=True)
        self.bases[1] = self.open()

    @invariant()
    def the_first_agrees(self):
        self.search(0, "red cat", None, 100)

    @rule(by=st.integers(0, 1), query=TEXTS, tag=st.none() | TAGS, k=st.integers(1, 4))
    def search(self, by, query, tag, k):
        rows = {key: row for each in self.indexed.values() for key, row in each.items()}
        rows |= {key: row for key, (row, expires) in self.records.items() if expires > self.now}
        texts = {key: text for key, (text, own) in rows.items() if tag in (None, own)}
        embed, words = HashingEncoder().embed_query, Counter(query.split())
        with self.bases[by]._store.reading(make_filter(tag and {"tag": tag})) as view:

            def by_id(found):
                entries = view.entries(found)
                assert [e.section.text for e in entries] == [texts[e.section.id] for e in entries]
                return {e.section.id: s for e, s in zip(entries, found.values(), strict=True)}

            cosines = {key: embed(text) @ embed(query) for key, text in texts.items()}
            assert_best(by_id(view.nearest(embed(query), k, "en")), cosines, k)
            matching = view.matching(number_terms(words), list(words.values()), k)
            assert_best(by_id(matching), bm25(texts, words), k)


def test_any_sequence_of_changes_agrees_with_dictionaries(monkeypatch, location):
    for module in ("store", "snapshots"):
        monkeypatch.setattr(f"rag_dialog.knowledge.sqlite.{module}.CHANGES_WORTH_SAVING", 4)
    monkeypatch.setattr("rag_dialog.knowledge.stores.writes.KEPT_CHANGES", 6)
    monkeypatch.setattr("rag_dialog.knowledge.sqlite.search_indexes._FEW_REMOVED", 2)
    url = isinstance(location, str) and location
    effort = settings(max_examples=12 if url else 30, stateful_step_count=40)
    run_state_machine_as_test(lambda: Machine(url), settings=effort)


@given(
    st.lists(st.lists(st.tuples(TEXTS, st.booleans()), min_size=1, max_size=30), max_size=6),
    st.dictionaries(st.sampled_from(WORDS), st.floats(0.01, 1), min_size=1),
    st.integers(1, 5),
)
def test_pruned_keyword_search_is_exact(batches, words, k):
    segments, rows = [], []
    for batch in batches:
        keys = range(len(rows), len(rows) + len(batch))
        segments = appended(segments, Segment.of(keys, [count_terms(text) for text, _ in batch]))
        rows += batch
    postings = Postings(segments, np.array([shown for _, shown in rows], bool))
    scores = bm25({key: text for key, (text, shown) in enumerate(rows) if shown}, words)
    assert_best(postings.best(number_terms(words), list(words.values()), k), scores, k)


def test_a_base_turns_approximate_and_back_with_deletes_and_filters_right(
    index, write, monkeypatch
):
    monkeypatch.setattr("rag_dialog.knowledge.sqlite.vectors.MOST_EXACT_VECTORS", 2000)
    kb, reader, encoder = open_hashed(index), open_hashed(index), HashingEncoder()
    texts = {n: f"theme{n % 60} theme{n % 60} word{n}" for n in range(4000)}
    vectors = encoder.embed_passages(list(texts.values()))
    queries = unit(vectors[::100] + 0.1 * np.random.default_rng(0).standard_normal((40, 32), "f4"))

    def check(kept, approximate):
        lines = [json.dumps({"id": str(n), "text": texts[n], "tag": n % 999}) for n in kept]
        kb.sync(write("many.jsonl", "\n".join(lines)))
        reader.search("catch up")
        for base in (reader, open_hashed(index)):
            hits = 0
            with base._store.reading() as view:
                assert bool(view._derived.vectors["en"].planned) == approximate
                for query in queries:
                    found = [int(e.section.id) for e in view.entries(view.nearest(query, 10, "en"))]
                    assert len(found) == 10 and set(found) <= set(kept)
                    hits += len(
                        {*found} & {kept[i] for i in np.argsort(vectors[kept] @ query)[-10:]}
                    )
            assert hits >= (0.95 if approximate else 0.99) * 10 * len(queries)
            rare = base.search("nothing alike", k=9, where={"tag": 1})
            assert {int(source.id) for source in rare} == {n for n in kept if n % 999 == 1}

    check(range(500), approximate=False)
    check(range(4000), approximate=True)
    check([n for n in range(4000) if n % 3], approximate=True)
    check(range(300), approximate=False)
