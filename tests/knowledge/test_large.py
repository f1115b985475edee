"""Sections and transactions that are too large to handle at once."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag_dialog import RagDialogError
from rag_dialog.knowledge.indexing.long_sections import in_parts
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.splitting import split_text
from rag_dialog.knowledge.sqlite.search_indexes import SearchIndexes
from rag_dialog.knowledge.stores.writes import Writes
from tests.knowledge.hashing import contents, open_hashed

LONG = {
    "paragraphs": "".join(f"Room {n} is free.\n\n" for n in range(7000)),
    "one line": "".join(f"第{n}号房间空着。" for n in range(12_000)),
    "no separator": "x" * 101_000,
    "dots": "." * 101_000,
    "one row": "| " + "cell | " * 15_000,
}


def solid(*texts):
    return "".join("".join(texts).split())


@pytest.mark.parametrize("text", LONG.values(), ids=LONG)
def test_a_long_text_is_never_measured_whole_and_loses_nothing(text):
    def length(piece):
        assert len(piece) <= 2000
        return len(piece)

    pieces = split_text(text, 100, length)
    assert solid(*pieces) == solid(text) and max(map(len, pieces)) <= 100


@pytest.mark.parametrize("text", LONG.values(), ids=LONG)
def test_a_long_section_becomes_parts_under_its_headings(text):
    long = Section("a", "a.jsonl", ("Rooms",), text, metadata={"city": "York"})
    other = Section("a#part 2", "a.jsonl", (), text[:100_000])
    *parts, last = in_parts([long, other])
    assert last == other and len({each.id for each in [*parts, last]}) == len(parts) + 1
    assert solid(*(part.text for part in parts)) == solid(text) and parts[0].id == "a"
    assert {(p.path, p.metadata["city"], len(p.text) <= 2000) for p in parts} == {
        ("Rooms", "York", True)
    }


def test_each_part_of_a_long_table_has_whole_rows_under_their_own_head():
    tables = {
        f"| {name} | Price |\n| --- | --- |": [f"| {name} {n} | {n} |" for n in range(3000)]
        for name in ("Room", "Desk")
    }
    text = "\n\n".join("\n".join([head, *rows]) for head, rows in tables.items())
    found = {}
    for part in in_parts([Section("a", "a.md", ("Prices",), text)]):
        for lines in (table.split("\n") for table in part.text.split("\n\n")):
            found.setdefault("\n".join(lines[:2]), []).extend(lines[2:])
    assert found == tables


def test_a_fact_in_a_long_section_is_quoted_with_its_part(index, write):
    with open_hashed(index) as kb:
        kb.sync(file := write("a.md", f"# Rooms\n{'Nothing here. ' * 8000}The key is in the shed."))
        best = kb.search("The key is in the shed.")[0]
        assert best.text.endswith("in the shed.") and len(best.text) <= 2000
        report = kb.sync(write("a.md", f"# {'Long ' * 21_000}\nText."))
        assert "the limit is 100,000" in report.failed[file.name]
        assert kb.search("The key is in the shed.")[0] == best


def rows(word, number=150):
    return "\n".join(json.dumps({"id": f"r{n}", "text": f"{word} {n}"}) for n in range(number))


def texts(word, number=150):
    return {f"{word} {n}" for n in range(number)}


@pytest.mark.parametrize("step", ["_add", "purge"], ids=["taking in", "saving"])
def test_nobody_waits_for_or_repeats_a_writers_work_on_the_search_indexes(
    index, write, monkeypatch, step
):
    inside, go_on, slow = threading.Event(), threading.Event(), getattr(SearchIndexes, step)

    def paused(*arguments):
        if not go_on.is_set():
            assert threading.current_thread() is not threading.main_thread()
            inside.set()
            go_on.wait(60)
        slow(*arguments)

    with open_hashed(index) as kb, ThreadPoolExecutor(1) as pool:
        kb.sync(write("a.jsonl", rows("old")))
        assert contents(kb) == {"a.jsonl": texts("old")}
        monkeypatch.setattr(SearchIndexes, step, paused)
        sync, records = pool.submit(kb.sync, write("a.jsonl", rows("new", 800))), {}
        try:
            assert inside.wait(60)
            if step == "purge":
                kb.upsert("notice", text="meanwhile")
                records = {"records": {"meanwhile"}}
            seen = texts("new", 800) if records else texts("old")
            assert contents(kb) == {"a.jsonl": seen, **records}
        finally:
            go_on.set()
        sync.result()
        monkeypatch.setattr("rag_dialog.knowledge.sqlite.follower.load_derived", None)
        assert contents(kb) == {"a.jsonl": texts("new", 800), **records}


def test_a_record_leaves_the_saving_to_the_sync_that_made_it_due(index, monkeypatch):
    with open_hashed(index) as kb, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("rag_dialog.knowledge.sqlite.store.CHANGES_WORTH_SAVING", 1)
        monkeypatch.setattr("rag_dialog.knowledge.sqlite.snapshots.CHANGES_WORTH_SAVING", 1)
        with kb._store.indexing():
            pool.submit(kb.upsert, "a", text="one").result()
            assert not (index / "index.sqlite.search").exists()
        kb.upsert("b", text="two")
        assert (index / "index.sqlite.search").exists()


def test_a_large_commit_that_fails_leaves_no_trace_in_a_search(index, write, monkeypatch):
    with open_hashed(index) as kb:
        kb.sync(write("a.jsonl", rows("old")))
        before, end = kb.search("lost 7"), kb._store._end_writes

        def failing(writes):
            end(writes)
            raise sqlite3.OperationalError("disk I/O error")

        with monkeypatch.context() as patch:
            patch.setattr(kb._store, "_end_writes", failing)
            for _ in range(2):
                with pytest.raises(RagDialogError):
                    kb.sync(write("a.jsonl", rows("lost")))
                assert kb.search("lost 7") == before
        kb.sync(write("a.jsonl", rows("new")))
        vector = kb._encoder.embed_query("lost 7")
        with kb._store.reading() as ours, open_hashed(index)._store.reading() as fresh:
            assert ours.nearest(vector, 9, "en") == fresh.nearest(vector, 9, "en")


def test_nothing_is_cut_or_embedded_while_other_writers_wait(index, write, monkeypatch):
    add = Writes.add

    def adding(*arguments):
        kb._encoder.count = None
        add(*arguments)

    monkeypatch.setattr(Writes, "add", adding)
    with open_hashed(index) as kb:
        kb.sync(write("a.jsonl", "\n".join(f'{{"id": {n}, "text": "a"}}' for n in range(2001))))
        assert kb._store.sizes() == {"a.jsonl": (2001, 2001)}
