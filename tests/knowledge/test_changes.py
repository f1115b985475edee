import json
import tracemalloc
import zipfile

import pytest

from rag_dialog import UsageError
from rag_dialog.knowledge.readers import markdown
from tests.knowledge.hashing import contents, open_hashed


@pytest.fixture
def index(location):
    return location


@pytest.fixture
def embedded():
    return []


@pytest.fixture
def kb(index, embedded):
    with open_hashed(index, note=embedded.extend) as kb:
        yield kb


def test_only_changed_passages_are_embedded(kb, write, embedded):
    kb.sync(write("a.md", "# A\none\n# B\ntwo\n# C\nthree\n# D\nfour"))
    embedded.clear()
    report = kb.sync(write("a.md", "# C\nthree\n# A\none\n# B\n2"))
    assert (embedded, report.embedded) == (["B\n2"], 1)
    assert contents(kb) == {"a.md": {"one", "2", "three"}}


def test_a_renamed_file_or_folder_is_cited_anew_and_not_embedded(kb, write, tmp_path):
    file = write("docs/a.md", "# A\none")
    kb.sync(file.parent)
    file.rename(file.with_name("b.md"))
    report = kb.sync(file.parent)
    assert (report.added, report.removed, report.embedded) == (["docs/b.md"], ["docs/a.md"], 0)
    assert kb.sync(file.parent.rename(tmp_path / "guides")).embedded == 0
    assert contents(kb) == {"guides/b.md": {"one"}}


def test_a_record_may_move_between_files(kb, write):
    one, two = '{"id": "x", "text": "one"}', '{"id": "y", "text": "two"}'
    kb.sync(write("a.jsonl", one), write("b.jsonl", two))
    assert kb.sync(write("a.jsonl", two), write("b.jsonl", one)).embedded == 0
    assert contents(kb) == {"a.jsonl": {"two"}, "b.jsonl": {"one"}}


def test_an_archive_is_followed_by_member_and_kept_while_broken(kb, tmp_path):
    archive = tmp_path / "all.zip"
    for members in ({"a.md": "one", "b.md": "two", "c.md": "3"}, {"a.md": "one", "b.md": "2"}):
        with zipfile.ZipFile(archive, "w") as file:
            for name, text in members.items():
                file.writestr(name, text)
        report = kb.sync(archive)
    assert (report.changed, report.removed) == (["all.zip/b.md"], ["all.zip/c.md"])
    archive.write_bytes(archive.read_bytes()[:40])
    assert list(kb.sync(archive).failed) == ["all.zip"]
    assert contents(kb) == {"all.zip/a.md": {"one"}, "all.zip/b.md": {"2"}}


def test_a_files_encoding_is_remembered(kb, write):
    kb.sync(write("a.txt", "圖書館九點開門。".encode("big5")), encoding="big5")
    kb.sync(write("a.txt", "圖書館十點開門。".encode("big5")))
    assert contents(kb) == {"a.txt": {"圖書館十點開門。"}}


def test_memory_does_not_hold_the_corpus(kb, write, tmp_path):
    kb._encoder.note = lambda _: None
    for file in range(100):
        write(f"docs/{file}.jsonl", json.dumps({"id": f"{file}", "text": "a", "x": "y" * 200_000}))
    tracemalloc.start()
    kb.sync(tmp_path / "docs")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(contents(kb)) == 100 and peak < 100 * 200_000 / 4


def test_one_wrong_source_removes_nothing(kb, write):
    kb.sync(write("docs/a.md", "one").parent, write("b.md", "two"))
    with pytest.raises(UsageError, match=r"Did you mean 'docs/a\.md'"):
        kb.remove("b.md", "a.md")
    assert kb.remove("docs") == ["docs/a.md"]
    assert contents(kb) == {"b.md": {"two"}}


def test_records_and_files_leave_each_other_alone(kb, write):
    kb.upsert("notice", title="News > Today", text="one")
    file = write("docs/records.jsonl", '{"id": "x", "text": "two"}')
    kb.sync(file.parent)
    for change in (lambda: kb.upsert("x", text="three"), lambda: kb.delete("x")):
        with pytest.raises(UsageError, match=r"belongs to docs/records\.jsonl"):
            change()
    assert contents(kb) == {"records": {"one"}, "docs/records.jsonl": {"two"}}
    assert kb.search("one")[0].headings == ["News", "Today"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"id": " "}, "id"),
        ({"text": ""}, "text"),
        ({"text": "\ud800"}, "text"),
        ({"ttl": 0}, "ttl"),
        ({"ttl": float("nan")}, "ttl"),
        ({"metadata": {"when": object()}}, "metadata"),
        ({"text": "x" * 1_000_001}, "limit"),
    ],
)
def test_a_bad_record_is_refused_and_the_old_one_stays(kb, fields, cause):
    kb.upsert("x", text="one")
    with pytest.raises(UsageError, match=cause):
        kb.upsert(**{"id": "x", "text": "two"} | fields)
    assert contents(kb) == {"records": {"one"}}


def test_a_filter_finds_the_one_match_below_a_thousand_others(kb, write):
    rows = [{"id": str(n), "text": f"pool hours {n}", "city": "York"} for n in range(1000)]
    rows.append({"id": "far", "text": "parking", "city": "Leeds"})
    kb.sync(write("all.jsonl", "\n".join(map(json.dumps, rows))))
    assert "far" not in [source.id for source in kb.search("pool hours", k=1000)]
    assert [source.id for source in kb.search("pool hours", 1, where={"city": "Leeds"})] == ["far"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"year": 2026}, "ab"),
        ({"year": "2026", "tags": "new"}, "a"),
        ({"tags": ["old", "new"]}, "ac"),
        ({"document": "docs/sub"}, "b"),
        ({"document": "docs/a.md"}, "a"),
        ({"year": "' OR 1=1 --"}, ""),
        ({"year": []}, ""),
    ],
)
def test_filters_match_values_lists_and_folders(kb, write, tmp_path, where, expected):
    write("docs/a.md", "---\nyear: 2026\ntags: [new, hot]\n---\na")
    write("docs/sub/faq.csv", "question,answer,year\nwhy?,b,2026")
    write("docs/subway.md", "---\ntags: old\n---\nc")
    kb.sync(tmp_path / "docs")
    assert "".join(sorted(source.text for source in kb.search("x", where=where))) == expected


def test_a_folder_that_shares_a_file_does_not_replace_one_that_is_away(kb, write, tmp_path, caplog):
    write("leeds/parking.md", "one")
    kb.sync(write("leeds/terms.md", "terms").parent)
    (tmp_path / "leeds").rename(tmp_path / "unplugged")
    assert not kb.sync(write("york/terms.md", "terms").parent).removed
    assert "leeds/parking.md" in contents(kb) and "documents are kept" in caplog.text


def test_a_link_to_a_folder_is_reported_and_not_followed(kb, write, tmp_path, caplog):
    folder = write("docs/a.md", "one").parent
    (folder / "above").symlink_to(tmp_path)
    assert kb.sync(folder).added == ["docs/a.md"] and "above is a link" in caplog.text


def test_long_and_odd_names_and_values_are_kept(kb):
    long = "".join(f"{number * 7919:x}" for number in range(3000))
    kb.upsert(long, title=long, text="100% of ? and %s", metadata={"tag": long})
    kb.upsert("nul", text="a\0b", metadata={"tag": "\0"})
    [found] = kb.search("any", where={"tag": long})
    assert (found.id, found.text) == (long, "100% of ? and %s")
    assert [source.id for source in kb.search("a\0b", where={"tag": "\0"})] == ["nul"]


def test_files_that_earlier_readers_read_are_read_again(kb, write, embedded, monkeypatch):
    misread = {"a.md": b"# A\none\n# B\nmisread", "b.md": b"# C\nthree", "c.json": b"# D\nnoise"}
    files = write("a.md", "# A\none\n# B\ntwo"), write("b.md", "# C\nthree"), write("c.json", "[1]")
    with monkeypatch.context() as earlier:
        earlier.setattr(
            "rag_dialog.knowledge.indexing.reading.read_sections",
            lambda content, name, encoding: markdown.read(misread[name], name, encoding),
        )
        kb.sync(*files)
    with kb._store.writing():  # the first release stored a bare digest
        kb._store.database.rows("UPDATE documents SET digest = substr(digest, 1, 64)")
    embedded.clear()
    report = kb.sync(*files)
    assert (report.changed, report.unchanged, report.removed) == (["a.md"], ["b.md"], ["c.json"])
    assert (embedded, list(report.failed)) == (["B\ntwo"], ["c.json"])
    assert contents(kb) == {"a.md": {"one", "two"}, "b.md": {"three"}}
    monkeypatch.delattr("rag_dialog.knowledge.indexing.reading.read_sections")
    assert kb.sync(*files[:2]).unchanged == ["a.md", "b.md"]
