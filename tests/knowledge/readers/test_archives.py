from zipfile import ZIP_BZIP2, ZIP_STORED

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import RagDialogError
from rag_dialog.knowledge import archives
from rag_dialog.knowledge.archives import unpack


def contents(content, encoding=None):
    return {name: read() for name, read in list(unpack(content, encoding))}


@given(st.dictionaries(st.from_regex(r"[aé水]{1,3}(/[b火]{1,3})?", fullmatch=True), st.binary()))
def test_members_come_back_as_they_were_packed(zipped, members):
    assert contents(zipped(members)) == members


def test_names_are_made_relative_and_distinct_and_litter_is_left_out(zipped):
    names = ["../a.md", "/a.md", "C:\\b\\c.md", "b/", "__MACOSX/a", ".git/a", "~$a", "b/Thumbs.db"]
    assert list(contents(zipped(dict.fromkeys(names, b"")))) == ["a.md", "a (2).md", "b/c.md"]


@pytest.mark.parametrize(
    ("name", "saved", "given"),
    [
        ("常见问题.md", "gbk", None),
        ("说明.md", "gbk", None),
        ("手册/急救.md", "utf-8", None),
        ("Größe.md", "cp850", None),
        ("說明.md", "big5", "big5"),
    ],
)
def test_names_in_a_code_page_are_decoded(zipped, name, saved, given):
    blank = "x" * len(name.encode(saved))
    content = zipped({blank: b""}).replace(blank.encode(), name.encode(saved))
    assert list(contents(content, given)) == [name]


def test_nested_archives_are_flattened_up_to_the_limit(zipped):
    content = zipped({"b.zip": zipped({"c.zip": zipped({"a.md": b"One"})})})
    assert contents(content) == {"b.zip/c.zip/a.md": b"One"}
    with pytest.raises(RagDialogError, match="nested"):
        next(unpack(zipped({"a.zip": content})))


def test_a_member_that_cannot_be_read_fails_alone(zipped):
    locked = bytearray(zipped({"a": b"One"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    members = {
        "encrypted.zip": bytes(locked),
        "damaged.zip": zipped({"a": b"One"}, ZIP_STORED).replace(b"One", b"Two"),
        "method.zip": zipped({"a": b"One"}, ZIP_BZIP2),
        "not a zip.zip": b"One",
    }
    *faulty, (_, sound) = unpack(zipped(members | {"a.md": b"One"}))
    assert sound() == b"One"
    for cause, (_, read) in zip(members, faulty, strict=True):
        with pytest.raises(RagDialogError, match=cause.removesuffix(".zip")):
            read()


@pytest.mark.parametrize("limit", ["MOST_MEMBERS", "MOST_UNPACKED_BYTES", "LARGEST_MEMBER_BYTES"])
def test_limits_hold_for_archives_and_office_files(outline, word, xlsx, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 5)
    for content, name in ((word(""), "a.docx"), (xlsx([]), "a.xlsx")):
        with pytest.raises(RagDialogError, match="limit"):
            contents(content)
        with pytest.raises(RagDialogError, match="limit"):
            outline(content, name)
