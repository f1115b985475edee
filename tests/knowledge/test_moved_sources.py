"""Sources that are moved or copied, and those that only look like it."""

import shutil
import zipfile

import pytest

from rag_dialog.errors import ConflictError
from rag_dialog.knowledge.indexing.uploads import Uploads
from tests.knowledge.hashing import contents, open_hashed

LEEDS = {
    "hours.md": "The pool opens at six on every day of the week.",
    "停车.md": "访客可以把车停在北门的停车场，每小时五元。",
    "terms.md": "Members must carry their card.",
}
EDITED = {
    "hours.md": "The pool opens at nine on every day of the week.",
    "停车.md": "访客可以把车停在北门的停车场，每小时八元。",
    "terms.md": "Members must carry their card and a towel.",
}
ONE_EDITED = LEEDS | {"hours.md": EDITED["hours.md"]}
YORK = {
    "hours.md": "Our library is closed on Mondays.",
    "停车.md": "这里没有车位。",
    "terms.md": LEEDS["terms.md"],
}


@pytest.fixture
def lay_out(write, tmp_path):
    def lay_out(folder, files):
        for name, text in files.items():
            write(f"{folder}/{name}", text)
        return tmp_path / folder

    return lay_out


@pytest.fixture
def kb(index):
    with open_hashed(index) as kb:
        yield kb


def named(folder, files):
    return {f"{folder}/{name}": {text} for name, text in files.items()}


def texts(kb):
    return sorted(text for each in contents(kb).values() for text in each)


@pytest.mark.parametrize(
    ("carry", "place", "files"),
    [
        (shutil.move, "b/docs", EDITED),
        (shutil.move, "a/guides", EDITED),
        (shutil.copytree, "b/docs", LEEDS),
        (shutil.copytree, "b/docs", EDITED),
        (shutil.copytree, "a/docs copy", ONE_EDITED),
    ],
)
def test_a_moved_or_copied_folder_takes_the_old_ones_place(
    kb, lay_out, tmp_path, carry, place, files
):
    kb.sync(old := lay_out("a/docs", LEEDS))
    carry(old, tmp_path / place)
    report = kb.sync(new := lay_out(place, files))
    assert contents(kb) == named(new.name, files)
    assert report.embedded == len(files.items() - LEEDS.items())
    assert len(kb.sync(new).unchanged) == 3


def test_a_copied_file_or_archive_takes_the_old_ones_place(kb, lay_out):
    for place, files in [("a", LEEDS), ("b", EDITED)]:
        folder = lay_out(place, files)
        with zipfile.ZipFile(folder / "all.zip", "w") as archive:
            archive.writestr("terms.md", files["terms.md"])
        kb.sync(folder / "hours.md", folder / "all.zip")
    assert texts(kb) == sorted([EDITED["hours.md"], EDITED["terms.md"]])


@pytest.mark.parametrize("away", [False, True])
def test_another_folder_of_the_same_name_is_kept_beside_it(kb, lay_out, tmp_path, away):
    kb.sync(old := lay_out("leeds/docs", LEEDS))
    if away:
        old.rename(tmp_path / "unplugged")
    kb.sync(lay_out("york/docs", YORK))
    assert texts(kb) == sorted([*LEEDS.values(), *YORK.values()])


def test_folders_from_one_template_under_two_names_are_both_kept(kb, lay_out):
    kb.sync(lay_out("leeds", LEEDS))
    kb.sync(lay_out("york", EDITED))
    assert contents(kb) == named("leeds", LEEDS) | named("york", EDITED)


def test_look_alikes_that_were_given_together_stay_apart_and_move_apart(kb, lay_out, tmp_path):
    kb.sync(leeds := lay_out("leeds/docs", LEEDS))
    kb.sync(leeds, york := lay_out("york/docs", ONE_EDITED))
    assert [len(kb.sync(source).unchanged) for source in (leeds, york)] == [3, 3]
    assert len(kb.sync(shutil.move(york, tmp_path / "hull/docs")).unchanged) == 3
    assert texts(kb) == sorted([*LEEDS.values(), *ONE_EDITED.values()])


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_takes_its_index_along_whatever_is_rewritten(lay_out, tmp_path, carry):
    with open_hashed(tmp_path / "a/index") as kb:
        kb.sync(lay_out("a/docs", LEEDS))
    carry(tmp_path / "a", tmp_path / "b")
    with open_hashed(tmp_path / "b/index") as kb:
        kb.sync(lay_out("b/docs", YORK))
        assert contents(kb) == named("docs", YORK)


def test_an_index_that_is_moved_alone_keeps_its_sources(lay_out, tmp_path):
    with open_hashed(tmp_path / "a/index") as kb:
        kb.sync(lay_out("a/docs", LEEDS))
    york = lay_out("b/docs", YORK)
    with open_hashed(shutil.move(tmp_path / "a/index", tmp_path / "b/index")) as kb:
        kb.sync(york)
        assert len(texts(kb)) == 6


@pytest.mark.parametrize("place", ["b/docs", "a/guides"])
def test_a_move_that_is_cut_short_is_finished_by_the_next_sync(kb, lay_out, tmp_path, place):
    def fail(batch):
        if any("towel" in text for text in batch):
            raise KeyboardInterrupt

    kb.sync(old := lay_out("a/docs", LEEDS))
    shutil.copytree(old, tmp_path / place)
    new = lay_out(place, files := LEEDS | {"terms.md": EDITED["terms.md"]})
    kb._encoder.note = fail
    with pytest.raises(KeyboardInterrupt):
        kb.sync(new)
    kb._encoder.note = lambda _: None
    kb.sync(new)
    assert contents(kb) == named(new.name, files)


def test_replicas_that_have_the_folder_at_different_paths_share_its_documents(location, lay_out):
    replicas = [(open_hashed(location), lay_out(f"{n}/docs", LEEDS)) for n in range(2)]
    embedded = [kb.sync(folder).embedded for kb, folder in replicas * 2]
    assert embedded == [3, 0, 0, 0]
    for kb, _ in replicas:
        assert contents(kb) == named("docs", LEEDS)
        with pytest.raises(ConflictError, match="read from its file"):
            Uploads(kb._store, kb._encoder).delete("docs/hours.md")
    kb.sync(lay_out("next release/docs", EDITED))
    assert contents(replicas[0][0]) == named("docs", EDITED)
