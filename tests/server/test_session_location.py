"""What a server stores by default outlasts a cleared cache, an upgrade and a move."""

import shutil

import pytest
from starlette.testclient import TestClient

from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.cache import cache_folder, data_folder
from rag_dialog.server import create_app
from tests.server.clients import ADMIN, bearer


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch, cache, encoder):
    (tmp_path / "cache").mkdir()
    for kind in ("models", "phrases"):
        (tmp_path / "cache" / kind).symlink_to(cache / kind)
    monkeypatch.setenv("RAG_DIALOG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RAG_DIALOG_DATA", str(tmp_path / "data"))


@pytest.fixture
def docs(write):
    return write("docs/pool.md", "# Pool\n\nThe pool opens at seven.").parent


def api(bot, name="desk"):
    app = create_app(bot, name=name, anonymous=True, admin_keys=[ADMIN])
    return TestClient(app, headers=bearer(ADMIN))


def use(client):
    client.put("/v1/documents/gym.md", content="# Gym\n\nThe gym is shut.").raise_for_status()
    return f"/v1/conversations/{client.post('/v1/conversations').json()['id']}"


def documents(client):
    return [each["name"] for each in client.get("/v1/documents").json()]


def test_an_upload_outlasts_the_cache_and_follows_a_move_but_not_a_copy(docs, tmp_path):
    chat = use(api(load_bot(docs, rerank=False)))
    shutil.rmtree(tmp_path / "cache/indexes", ignore_errors=True)
    copy = api(load_bot(shutil.copytree(docs, tmp_path / "copy"), rerank=False))
    assert documents(copy) == ["copy/pool.md"] and copy.get(chat).status_code == 404
    moved = api(load_bot(docs.rename(tmp_path / "guide"), rerank=False))
    assert documents(moved) == ["guide/pool.md", "gym.md"] and moved.get(chat).status_code == 200


def test_conversations_follow_documents_whose_name_was_the_servers(docs, tmp_path):
    chat = use(api(load_bot(docs, rerank=False), "docs"))
    moved = api(load_bot(docs.rename(tmp_path / "our guide"), rerank=False), "our guide")
    assert moved.get(chat).status_code == 200


def test_a_bot_file_keeps_its_own_uploads_whatever_it_lists(docs, write, tmp_path):
    def serve(name, *folders):
        return api(load_bot(write(name, f"knowledge = {list(folders)}"), rerank=False))

    write("more/spa.md", "# Spa\n\nThe spa opens at nine.")
    chat = use(serve("a.toml", "docs"))
    assert documents(serve("b.toml", "docs")) == ["docs/pool.md"]
    assert documents(serve("a.toml", "docs", "more")) == ["docs/pool.md", "gym.md", "more/spa.md"]
    assert documents(serve("a.toml", "more")) == ["gym.md", "more/spa.md"]
    (tmp_path / "a.toml").unlink()
    renamed = serve("c.toml", "more")
    assert "gym.md" in documents(renamed) and renamed.get(chat).status_code == 200


@pytest.mark.parametrize("by_file", [False, True])
def test_an_index_that_format_1_kept_in_the_cache_is_taken_over(docs, write, by_file):
    cached = cache_folder("indexes", "docs", f"{docs}\n")
    chat = use(api(load_bot(docs, index=cached, rerank=False)))
    source = write("bot.toml", "knowledge = 'docs'") if by_file else docs
    client = api(bot := load_bot(source, rerank=False))
    assert bot.kb._store.folder == data_folder("indexes", source.name, f"{source}\n")
    assert documents(client) == ["docs/pool.md", "gym.md"] and client.get(chat).status_code == 200


@pytest.mark.parametrize("names", [("desk", "desk"), ("old", "new")])
def test_conversations_follow_an_index_that_is_moved(tmp_path, names):
    def serve(folder, name):
        kb = KnowledgeBase.open(tmp_path / folder, create=True)
        return kb, api(Bot(kb, rerank=False), name)

    kb, client = serve("old", names[0])
    chat = use(client)
    kb.close()
    shutil.copytree(tmp_path / "old", tmp_path / "copy")
    assert serve("copy", names[0])[1].get(chat).status_code == 404
    (tmp_path / "old").rename(tmp_path / "new")
    assert serve("new", "another bot")[1].get(chat).status_code == 404
    assert serve("new", names[1])[1].get(chat).status_code == 200
