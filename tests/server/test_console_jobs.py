"""The routes behind the console's Knowledge view."""

import io
import threading
import zipfile

import pytest

from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.knowledge.stores.writes import Document
from tests.server.clients import ADMIN, CHAT, KEYS, bearer, problem, wait_until

LONG = "".join(f"# Part {n}\nText {n}.\n" for n in range(20))
either_store = pytest.mark.parametrize("index", ["folder", "postgres"], indirect=True)


@pytest.fixture
def index(request, tmp_path):
    on_postgres = getattr(request, "param", "") == "postgres"
    return request.getfixturevalue("postgres") if on_postgres else tmp_path / "index"


@pytest.fixture
def admin(served):
    def admin(kb):
        api = served(Bot(kb, rerank=False, threshold=0), **KEYS)
        api.headers.update(bearer(ADMIN))
        return api

    return admin


@pytest.fixture
def held(kb, monkeypatch):
    """Indexing waits at the second batch of `LONG` until this event is set."""
    free, embed = threading.Event(), kb._encoder.embed_pieces

    def slowly(texts):
        assert not any("Text 17." in str(text) for text in texts) or free.wait(60)
        return embed(texts)

    monkeypatch.setattr(kb._encoder, "embed_pieces", slowly)
    yield free
    free.set()


def job(api, id):
    return next((each for each in api.get("/v1/jobs").json() if each["id"] == id), None)


def ended(api, response):
    id = response.raise_for_status().json()["id"]
    wait_until(lambda: job(api, id)["state"] not in ("waiting", "running"))
    return job(api, id)


def do(api, kind, **body):
    return ended(api, api.post(f"/v1/jobs/{kind}", json=body))


def upload(api, name, content, batch=None):
    return api.post("/v1/jobs/files", params={"name": name, "batch": batch}, content=content)


def names(api, **query):
    found = api.get("/v1/sources/documents", params=query).json()
    return [each["name"] for each in found["documents"]]


@either_store
def test_chat_goes_on_and_every_replica_sees_the_progress_of_a_held_job(admin, kb, index, held):
    with KnowledgeBase.open(index) as same:
        api, replica = admin(kb), admin(same)
        started = upload(api, "long.md", LONG)
        id = started.json()["id"]
        midway = {"state": "running", "stage": "embedding", "done": 16, "total": 20}
        wait_until(lambda: midway.items() <= (job(replica, id) or {}).items())
        for server in (api, replica):
            assert "nine" in server.ask(server.start(), "When does the library open?")["text"]
        assert names(api) == ["handbook.md"]
        held.set()
        assert ended(replica, started)["documents"] == 1
        assert names(replica) == ["handbook.md", "long.md"]


def test_a_job_cancelled_on_another_replica_adds_nothing_more(admin, kb, index, held):
    with KnowledgeBase.open(index) as same:
        api, replica = admin(kb), admin(same)
        id = upload(api, "long.md", LONG, "b").json()["id"]
        upload(api, "next.md", "# Next\nText.", "b")
        wait_until(lambda: job(replica, id))
        replica.delete(f"/v1/jobs/{id}").raise_for_status()
        wait_until(lambda: not job(api, id))
        held.set()
        assert problem(upload(api, "late.md", "Text.", "b")) == (409, "conflict")
        ended(api, upload(api, "other.md", "Text."))
        assert names(api) == ["handbook.md", "other.md"]


def test_a_server_that_stops_midway_exits_cleanly_and_says_so_later(launch, write):
    def start():
        server = launch(docs, "--no-rerank", RAG_DIALOG_ADMIN_KEYS=ADMIN)
        api = server.ready()
        api.headers.update(bearer(ADMIN))
        return server, api

    docs = write("docs/a.md", "# A\nOne.").parent
    server, api = start()
    endless = "".join(f"# Part {n}\nText {n}.\n" for n in range(3000))
    id = upload(api, "long.md", endless).json()["id"]
    wait_until(lambda: job(api, id)["done"])
    server.terminate()
    assert server.wait(60) == 0
    _, api = start()
    assert job(api, id)["state"] == "interrupted" and names(api) == ["docs/a.md"]


def test_a_batch_is_one_job_that_names_each_file_it_could_not_read(admin, kb):
    api, archive = admin(kb), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("指南/a.md", "# A\nOne.")
    files = {"b.pdf": b"no PDF", "all.zip": archive.getvalue(), "c.zip": b"", "handbook.md": b"x"}
    *_, last = (upload(api, name, content, "b") for name, content in files.items())
    result = ended(api, last)
    assert (result["state"], result["steps_done"], result["documents"]) == ("done", 4, 1)
    assert list(result["failed"]) == ["b.pdf", "c.zip", "handbook.md"]
    assert "read from its file" in result["failed"]["handbook.md"]
    assert names(api) == ["all.zip/指南/a.md", "handbook.md"]


def test_only_an_admin_is_heard_and_no_route_takes_a_path(admin, kb, write):
    api, secret = admin(kb), str(write("secret.md", "Hidden."))
    for url in (secret, f"file://{secret}", "", "http://"):
        for kind in ("crawl", "remove-site"):
            assert problem(api.post(f"/v1/jobs/{kind}", json={"url": url})) == (422, "invalid")
    assert problem(upload(api, "../up.md", "Text.")) == (422, "invalid")
    for kind in ("delete", "restore"):
        assert do(api, kind, name=secret)["error"]["code"] == "missing"
    assert api.get("/v1/sources/sections", params={"name": secret}).status_code == 404
    assert api.get("/admin/..%2Fauth.py").status_code == 404
    paths = api.get("/openapi.json").json()["paths"]
    own = [p for p in paths if p.startswith(("/v1/jobs", "/v1/sources", "/v1/bots", "/v1/priv"))]
    asked = [api.request(m, path, headers=bearer(CHAT)) for path in own for m in paths[path]]
    assert asked and {each.status_code for each in asked} == {403}
    assert names(api) == ["handbook.md"]


@either_store
def test_a_deleted_file_stays_out_of_later_syncs_until_it_is_restored(admin, kb, write, handbook):
    docs = write("docs/a [1]*.md", "# A\nOne.").parent
    write("docs/b.md", "# B\nTwo.")
    kb.sync(docs)
    api = admin(kb)
    for name in ("docs/a [1]*.md", "handbook.md"):
        assert do(api, "delete", name=name)["state"] == "done"
    kb.sync(docs, handbook, exclude="drafts/")
    assert names(api) == ["docs/b.md"] and (docs / "a [1]*.md").read_text() == "# A\nOne."
    deleted = api.get("/v1/sources").json()["deleted"]
    assert [do(api, "restore", name=name)["documents"] for name in deleted] == [1, 1]
    assert names(api) == ["docs/a [1]*.md", "docs/b.md", "handbook.md"]


def test_a_bot_whose_documents_are_all_deleted_starts_again(admin, write, index):
    docs = write("docs/a.md", "# A\nOne.").parent
    assert do(admin(load_bot(docs, index=index).kb), "delete", name="docs/a.md")["state"] == "done"
    assert load_bot(docs, index=index).conversation().send("What is A?").status == "not_found"


def test_an_owner_begins_with_an_empty_folder(launch, run, tmp_path):
    (folder := tmp_path / "my-bot").mkdir()
    assert "as --index" in run("serve", folder, "--port", 0)[2]
    api = launch("--index", folder, "--no-rerank", RAG_DIALOG_ADMIN_KEYS=ADMIN).ready()
    api.headers.update(bearer(ADMIN))
    assert api.ask(chat := api.start(), "When does the shop open?")["status"] == "not_found"
    ended(api, upload(api, "shop.md", "# Opening hours\nThe shop opens at nine."))
    assert "nine" in api.ask(chat, "When does the shop open?")["text"]


def test_the_files_that_a_sync_could_not_read_are_listed_until_they_are_mended(admin, kb, write):
    def unread():
        return next(
            s["unread"] for s in api.get("/v1/sources").json()["sources"] if s["name"] == "docs"
        )

    broken = write("docs/broken.docx", "no Word file")
    write("docs/a.md", "# A\nOne.")
    write("docs/logo.psd", "")
    kb.sync(broken.parent)
    api = admin(kb)
    assert "damaged" in unread()["failed"]["docs/broken.docx"]
    broken.unlink()
    kb.sync(broken.parent)
    assert unread() == {"count": 1, "failed": {}, "skipped": ["docs/logo.psd"]}


@either_store
def test_a_site_is_added_refreshed_and_removed(admin, empty_kb, serve):
    def respond(request):
        assert request.path != "/c.html" or free.wait(60)
        return (200, pages[request.path], "text/html") if request.path in pages else (404, "")

    pages = {
        "/": '<h1>Home</h1><p>Welcome in.</p><a href="b.html">B</a>',
        "/b.html": '<h1>B</h1><p>Bees make honey.</p><a href="c.html">C</a>',
        "/c.html": "<h1>C</h1><p>Cats purr.</p>",
    }
    api, site, free = admin(empty_kb), serve(respond), threading.Event()
    host = site.url.removeprefix("http://")
    started = api.post("/v1/jobs/crawl", json={"url": f"http://me:secret@{host}"})
    midway = {"stage": "fetching", "done": 2}
    wait_until(lambda: midway.items() <= job(api, started.json()["id"]).items())
    free.set()
    assert ended(api, started)["documents"] == 3 and "secret" not in api.get("/v1/jobs").text
    do(api, "delete", name=f"{host}/b.html")
    pages["/c.html"] = "<h1>C</h1><p>Cats hiss.</p>"
    assert do(api, "crawl", url=site.url)["documents"] == 1
    assert names(api) == [f"{host}/c.html", f"{host}/index.html"]
    assert do(api, "restore", name=f"{site.url}/b.html")["documents"] == 1
    error = do(api, "crawl", url=f"{site.url}/none/")["error"]
    assert error["code"] == "site_unreadable" and "no such page" in error["message"]
    do(api, "remove-site", url=site.url)
    assert names(api) == [] == api.get("/v1/sources").json()["sources"]


def test_ten_thousand_documents_are_searched_and_paged(admin, kb):
    with kb._store.writing() as writes:
        for n in range(10_000):
            losses = ("page 2",) * (n == 42)
            writes.save_document(Document(f"Ärchiv/{n:04}.pdf", "", "", "0", losses=losses))
    api = admin(kb)
    assert names(api, q="ärchiv 999", limit=2, offset=1) == ["Ärchiv/1999.pdf", "Ärchiv/2999.pdf"]
    assert names(api, partial=True) == ["Ärchiv/0042.pdf"] and names(api, q="%") == []
    query = {"name": "handbook.md", "limit": 1, "offset": 1}
    [section] = api.get("/v1/sources/sections", params=query).json()["sections"]
    assert section["headings"] == ["Bicycles", "Punctures"] and "<ol>" in section["html"]
