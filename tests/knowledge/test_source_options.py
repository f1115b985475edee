"""Exclusions, base URLs, illustrations and losses."""

import json
import logging
import os
import shutil
from io import BytesIO
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import RagDialogError, load_bot
from rag_dialog.knowledge.indexing import reading
from rag_dialog.knowledge.indexing.links import Publication, with_urls
from rag_dialog.knowledge.indexing.reembedding import reembed
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.readers.common import warn
from rag_dialog.knowledge.sections import Section
from tests.knowledge.hashing import HashingEncoder, contents, open_hashed

BASE = "https://docs.example.org/v1/"


@pytest.fixture
def kb(location):
    with open_hashed(location) as kb:
        yield kb


@pytest.fixture
def docs(write):
    for name in ("a.md", "drafts/b.md", "sub/c.md", "sub/c.draft.md", "sub/keep.draft.md"):
        write(f"docs/{name}", f"# {name}\nAll about {name}")
    with ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr("drafts/d.md", "dee")
        archive.writestr("e.md", "eee")
    return write("docs/more.zip", packed.getvalue()).parent


KEPT = {"docs/a.md", "docs/sub/c.md", "docs/sub/keep.draft.md", "docs/more.zip/e.md"}
PATTERNS = ["drafts/", "*.draft.md", "!keep.*"]


def test_excluded_files_leave_and_stay_out_until_the_patterns_are_cleared(kb, docs, monkeypatch):
    kb.sync(docs)
    assert len(kb.sync(docs, exclude=PATTERNS, dry_run=True).removed) == 3
    assert not kb.sync(docs).removed
    walked, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: walked.append(path) or scandir(path))
    kb.sync(docs, exclude=PATTERNS)
    kb.sync(docs)
    kb.sync(docs / "sub")
    assert contents(kb).keys() == KEPT and str(docs / "drafts") not in walked
    with pytest.raises(RagDialogError, match="is excluded"):
        kb.sync(docs / "drafts")
    assert len(kb.sync(docs, exclude=[]).added) == 3


def test_a_pattern_may_name_a_document_as_it_is_listed(kb, docs):
    kb.sync(docs, exclude=["docs/sub", "./drafts", "*.zip"])
    assert list(contents(kb)) == ["docs/a.md"]


def test_options_outlast_a_move_and_another_encoder(kb, docs, location, tmp_path):
    kb.sync(docs, exclude=PATTERNS, base_url=BASE)
    reembed(kb._store, HashingEncoder("other"), progress=False)
    with open_hashed(location, name="other") as reopened:
        report = reopened.sync(shutil.move(docs, tmp_path / "new/docs"))
        assert set(report.unchanged) == contents(reopened).keys() == KEPT
        assert all(each.url.startswith(BASE) for each in reopened.search("about"))


def test_a_base_url_is_remembered_until_it_is_cleared(kb, write):
    docs = write("docs/guide/setup.md", "# Set up\nSee [the fees](../fees.md#adults).").parents[1]
    kb.sync(docs)
    assert kb.search("fees")[0].url is None
    kb.sync(docs, base_url=BASE)
    assert kb.sync(docs).unchanged == ["docs/guide/setup.md"]
    [found] = kb.search("fees")
    assert found.url == f"{BASE}guide/setup/#set-up"
    assert found.text == f"See [the fees]({BASE}fees/#adults)."
    kb.sync(docs, base_url="")
    assert kb.search("fees")[0].url is None


@pytest.mark.parametrize(
    "text",
    ["See [the fees](https://example.org/fees).", "See [the fees](fees.md)."],
)
def test_another_base_url_embeds_nothing(tmp_path, write, text):
    kb, file = open_hashed(tmp_path / "index"), write("a.md", f"# Set up\n{text}")
    kb.sync(file, base_url=BASE)
    report = kb.sync(file, base_url=f"{BASE}next/")
    assert (report.changed, report.embedded) == (["a.md"], 0)


@pytest.mark.parametrize("wrong", ["docs.example.org", "https://me:hunter2@a/", BASE + "{name}"])
def test_a_wrong_base_url_is_refused_unquoted(tmp_path, docs, wrong):
    with pytest.raises(RagDialogError, match="base_url") as raised:
        open_hashed(tmp_path / "index").sync(docs, base_url=wrong)
    assert wrong + "." not in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("pattern", "path", "served"),
    [
        ("", "guide/setup.mdx", "guide/setup/"),
        ("", "index.md", ""),
        ("", "guide/README.md", "guide/"),
        ("", "guide/index.rst", "guide/index.html"),
        ("", "a b (1)#.pdf", "a%20b%20%281%29%23.pdf"),
        ("", "old.html", "old.html"),
        ("blob/main", "guide/README.md", "blob/main/guide/README.md"),
        ("{path}?plain=1", "a.md", "a.md?plain=1"),
        ("{stem}.html", "guide/README.md", "guide/index.html"),
        ("{stem}.html", "a.pdf", "a.pdf"),
        ("{stem}/", "a.rst", "a/"),
        ("{stem}", "a.md", "a"),
    ],
)
def test_a_file_has_the_url_that_its_generator_gives_it(pattern, path, served):
    assert Publication(BASE + pattern, path).url == BASE + served


def linked(text, document="a.md", **more):
    page = Publication(BASE, document)
    return with_urls([Section("a", document, (), text, **more)], page.url, page.resolve)[0]


def test_links_are_resolved_except_in_code():
    code = "`x[0](y)`\n\n```c\nf[1](z)\n\ng[2](z)\n```\n\n[m](mailto:a@b) "
    assert linked(code + '[b](b.md "B") [r](/r)').text == (
        f'{code}[b]({BASE}b/ "B") [r](https://docs.example.org/r)'
    )
    assert linked("", "a.pdf", pages=(3, 4)).url == f"{BASE}a.pdf#page=3"


@given(st.lists(st.sampled_from([*"[]()`\n /#.", "](", "```", "a.md", "//[", "中"])).map("".join))
def test_resolving_links_twice_changes_nothing_more(text):
    assert linked(once := linked(text).text).text == once


def test_only_pictures_that_illustrate_nothing_are_documents(tmp_path, write, run):
    write("docs/guide/a.md", "# A\ntext ![x](<shot (1).png>) ![y](/up/b.png) [scan](../scan.png)")
    write("docs/c.rst", "C\n=\n\ntext\n\n.. figure:: 图.*\n")
    write("docs/d.html", '<p>text<img alt="" src="d%201.jpg?v=2">')
    shown = "guide/shot (1).png", "site/up/b.png", "图.png", "d 1.jpg", "_static/logo.png"
    for name in (*shown, "scan.png", *(f"scans/{n}.png" for n in range(30))):
        write(f"docs/{name}", b"")
    report = open_hashed(tmp_path / "hashed").sync(tmp_path / "docs")
    assert len(report.failed) == 31 and "docs/scan.png" in report.failed and not report.skipped
    errors = run("index", tmp_path / "docs", "--index", tmp_path / "new", "--dry-run")[2]
    assert errors.count("Cannot read") == 1 and "docs/scan.png" in errors


@pytest.fixture
def ocr(monkeypatch):
    """Readers that lack OCR until `ocr.append(True)`."""

    def read(content, name, encoding):
        if b"scan" in content and not installed:
            if b"all" in content:
                raise RagDialogError("it needs the `ocr` extra")
            warn(logging.getLogger("rag_dialog"), name, "left out scanned pages", [2, 3])
            content = b"typed"
        return read_sections(content, name, encoding)

    installed = []
    monkeypatch.setattr(reading, "read_sections", read)
    monkeypatch.setattr("rag_dialog.knowledge.readers.ocr.is_available", lambda: bool(installed))
    return installed


def test_losses_are_kept_and_scans_are_read_once_there_is_ocr(kb, write, ocr, run, location):
    files = write("whole.md", "all scan"), write("part.md", "typed and scan")
    losses = {"part.md": ["left out scanned pages: 2, 3"]}
    assert kb.sync(*files).partial == losses
    assert kb.sync(*files).unchanged == ["part.md"]
    assert json.loads(run("show", "--index", location, "--json")[1])["partial"] == losses
    assert "pages: 2, 3" in run("show", "part.md", "--index", location)[1]
    ocr.append(True)
    report = kb.sync(*files)
    assert (report.added, report.changed) == (["whole.md"], ["part.md"])
    assert not kb._store.document("part.md").losses


def test_a_bot_rereads_what_an_earlier_release_indexed(write, index, encoder):
    write("docs/secret.md", "The safe's code is 1234.")
    write("docs/pool.md", "# Pool\nIt opens at nine.")
    file = write("bot.toml", f'knowledge = "docs"\nexclude = "secret.*"\nbase_url = "{BASE}"')
    store = load_bot(file, index=index, rerank=False).kb._store
    with store.writing() as writes:
        writes.drop(store.document_keys("docs/pool.md"))
        store.database.rows("UPDATE documents SET digest = substr(digest, 1, 64) || ' 1'")
    [found] = load_bot(file, index=index, rerank=False).kb.search("pool")
    assert (found.text, found.url) == ("It opens at nine.", f"{BASE}pool/#pool")


def test_a_sphinx_build_is_indexed_without_its_copies_and_lists(kb, write, tmp_path):
    extras = "_sources/pool.rst.txt", "_modules/pool.html", "genindex.html", "search.html"
    for name in ("pool.html", "guide/search.html", "_static/basic.css", *extras):
        write(f"html/{name}", f"<p>The pool opens at nine, says {name}.</p>")
    kb.sync(tmp_path / "html")
    assert len(kb._store.documents()) == 2 + len(extras)
    write("html/searchindex.js", "Search.setIndex({})")
    kb.sync(tmp_path / "html")
    names = {each.name for each in kb._store.documents()}
    assert names == {"html/pool.html", "html/guide/search.html"}
