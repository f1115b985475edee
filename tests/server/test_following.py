import threading

from rag_dialog import Bot
from rag_dialog.server.following import following
from tests.server.clients import wait_until


def test_a_server_follows_its_folder_and_stops_cleanly(launch, write):
    def found():
        sources = api.post("/v1/search", json={"query": "opening"}).json()
        return {source["text"] for source in sources}

    docs = write("docs/pool.md", "# Pool\nIt opens at nine.").parent
    server = launch(docs, "--no-rerank", "--exclude", "secret.md")
    api = server.ready()
    away = docs.rename(docs.with_name("away"))
    wait_until(lambda: "documents are kept" in server.log.read_text())
    away.rename(docs)
    write("docs/secret.md", "Hidden.")
    write("docs/broken.docx", "not a Word file")
    write("docs/pool.md", "# Pool\nIt opens at ten.")
    wait_until(lambda: found() == {"It opens at ten."})
    server.terminate()
    assert server.wait(60) == 0 and "Cannot read docs/broken.docx" in server.log.read_text()


def test_a_sync_under_way_neither_stalls_a_turn_nor_outlasts_the_server(kb, write, monkeypatch):
    def slowly(texts):
        if threading.current_thread() is not threading.main_thread():
            begun.set()
            free.wait(60)
        return embed(texts)

    docs = write("docs/a.md", "# A\nOne.").parent
    kb.sync(docs)
    bot, begun, free = Bot(kb, rerank=False, threshold=0), threading.Event(), threading.Event()
    embed = kb._encoder.embed_pieces
    monkeypatch.setattr(kb._encoder, "embed_pieces", slowly)
    write("docs/long.md", "".join(f"# Part {n}\nText {n}.\n" for n in range(2000)))
    with following(bot):
        assert begun.wait(60)
        assert bot.conversation().send("when does it open?").sources
        free.set()
    assert not [each for each in threading.enumerate() if each.name == "rag-dialog-work-sync"]
    assert kb._store.document("docs/long.md") is None
