import json
import math
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from rag_dialog import KnowledgeBase, RagDialogError, UsageError
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.text.terms import terms


@pytest.fixture
def index(location):
    return location


def texts(kb):
    return sorted(source.text for source in kb.search("anything", k=100))


def test_search_finds_by_meaning_in_either_language(kb):
    assert kb.search("my wheel has no air in it")[0].headings == ["Bicycles", "Punctures"]
    assert kb.search("top up my canteen meal card")[0].headings == ["食堂", "饭卡充值"]
    found = kb.search("opening hours", k=3)
    assert len({source.id for source in found}) == 3
    assert [s.score for s in found] == sorted((s.score for s in found), reverse=True)


def test_scores_run_forwards_before_and_after_reopening(kb, index):
    queries = ["An overdue book costs 30 pence a day", "fine for a late novel", "volcanic ash"]
    scores = [kb.search(query)[0].score for query in queries]
    assert 1 >= scores[0] > scores[1] > scores[2] >= 0
    with KnowledgeBase.open(index) as again:
        assert [again.search(query)[0].score for query in queries] == scores


def test_a_fact_at_the_end_of_a_long_paragraph_is_found(kb, write):
    text = "园区里种了很多树木，四季都有不同的景色，" * 40 + "失物招领处在钟楼的地下室。"
    kb.sync(write("long.jsonl", json.dumps({"id": "park", "title": "园区", "text": text})))
    best = kb.search("失物招领在哪里")[0]
    assert (best.id, best.text) == ("park", text)


def test_sync_reports_and_applies_changes_under_its_paths_only(empty_kb, write, tmp_path):
    kb, docs = empty_kb, tmp_path / "docs"
    kb.sync(write("elsewhere/x.txt", "Elsewhere."))
    for name in ("keep.md", "edit.md", "drop.txt", "photo.gif", ".hidden.md"):
        write(f"docs/{name}", f"First {name}")
    first = kb.sync(docs)
    assert first.added == ["docs/drop.txt", "docs/edit.md", "docs/keep.md"]
    assert first.skipped == ["docs/photo.gif"]
    assert len(texts(kb)) == 4

    write("docs/edit.md", "Second")
    (docs / "drop.txt").unlink()
    second = kb.sync(docs)
    assert (second.changed, second.removed) == (["docs/edit.md"], ["docs/drop.txt"])
    assert texts(kb) == ["Elsewhere.", "First keep.md", "Second"]


def test_a_moved_folder_is_not_indexed_twice(empty_kb, write, tmp_path):
    write("old/docs/a.md", "Alpha")
    write("old/docs/b.md", "Beta")
    empty_kb.sync(tmp_path / "old/docs")
    shutil.move(tmp_path / "old", tmp_path / "new")
    write("new/docs/b.md", "Gamma")
    assert empty_kb.sync(tmp_path / "new/docs").unchanged == ["docs/a.md"]
    assert texts(empty_kb) == ["Alpha", "Gamma"]


def test_files_of_one_name_in_two_places_are_both_kept(empty_kb, write):
    empty_kb.sync(write("one/faq.md", "Alpha"))
    for _ in range(2):
        empty_kb.sync(write("two/faq.md", "Beta"))
    assert texts(empty_kb) == ["Alpha", "Beta"]


def test_another_connection_sees_changes_without_reopening(kb, index, write):
    with KnowledgeBase.open(index) as reader:
        before = texts(reader)
        kb.sync(write("new.txt", "Zebras."))
        assert texts(reader) == sorted([*before, "Zebras."])


def test_an_unreadable_file_keeps_what_it_had(empty_kb, write):
    empty_kb.sync(write("r.jsonl", '{"id": "a", "text": "Alpha"}'))
    report = empty_kb.sync(write("r.jsonl", "{"), write("b.txt", "Beta"))
    assert "line 1" in report.failed["r.jsonl"]
    assert texts(empty_kb) == ["Alpha", "Beta"]


def test_two_records_with_one_id_are_an_error(empty_kb, write):
    empty_kb.sync(write("a.jsonl", '{"id": "x", "text": "Alpha"}'))
    with pytest.raises(RagDialogError, match=r"'x', in a\.jsonl and b\.jsonl"):
        empty_kb.sync(write("b.jsonl", '{"id": "x", "text": "Beta"}'))
    assert texts(empty_kb) == ["Alpha"]


def test_a_missing_or_empty_folder_removes_nothing(empty_kb, write, tmp_path):
    document = write("docs/a.md", "Alpha")
    empty_kb.sync(tmp_path / "docs")
    document.unlink()
    with pytest.raises(UsageError, match="holds no documents"):
        empty_kb.sync(tmp_path / "docs")
    with pytest.raises(UsageError, match="no file or folder"):
        empty_kb.sync(tmp_path / "dosc")
    assert texts(empty_kb) == ["Alpha"]


def test_another_encoder_is_refused_by_both_names(kb, index):
    with pytest.raises(RagDialogError, match=r"paraphrase-multilingual.*all-MiniLM-L6-v2"):
        KnowledgeBase.open(index, encoder="all-MiniLM-L6-v2")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "format 99"),
        ("UPDATE sections SET vectors = x'00'", "damaged"),
        ("UPDATE sections SET headings = '['", "damaged"),
        ("DROP TABLE changes", "damaged"),
        ("DELETE FROM settings", "damaged"),
    ],
)
@pytest.mark.parametrize("location", ["folder"], indirect=True)
def test_an_index_that_cannot_be_read_says_why(kb, index, statement, message):
    with closing(sqlite3.connect(index / "index.sqlite", isolation_level=None)) as connection:
        connection.execute(statement)
    with pytest.raises(RagDialogError, match=message):
        KnowledgeBase.open(index).search("library")


def test_bm25_matches_the_textbook_formula(kb):
    store = kb._store
    entries = store.document_entries("handbook.md")
    counts = [Counter(terms(f"{entry.section.path}\n{entry.section.text}")) for entry in entries]
    mean = np.mean([count.total() for count in counts])
    query = terms("pool opens pounds")

    def textbook(count, term):
        holding = sum(term in other for other in counts)
        idf = math.log(1 + (len(counts) - holding + 0.5) / (holding + 0.5))
        return idf * count[term] * 2.2 / (count[term] + 1.2 * (0.25 + 0.75 * count.total() / mean))

    expected = np.array([sum(textbook(count, term) for term in query) for count in counts])
    with store.reading() as view:
        scores = KeywordQuery(view, Counter(query)).scores(entries)
    assert scores / scores.max() == pytest.approx(expected / expected.max(), abs=1e-5)
