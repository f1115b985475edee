from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from rag_dialog import Bot, KnowledgeBase
from tests.server.clients import ADMIN, KEYS, bearer, problem

PARKING = "Is there parking for my car?"


@pytest.fixture
def index(location):
    return location


@pytest.fixture
def api(served, bot):
    api = served(bot, **KEYS)
    api.headers.update(bearer(ADMIN))
    return api


def test_a_document_is_added_replaced_and_deleted_under_an_open_conversation(api, kb, handbook):
    chat, path = api.start(), "/v1/documents/指南/parking.md"
    assert api.ask(chat, PARKING)["status"] == "not_found"
    for place, code in [("garage", 201), ("hotel", 204)]:
        text = f"# Parking\nPark your car at the Quixley {place}."
        assert api.put(path, content=text.encode("utf-16")).status_code == code
        kb.sync(handbook)
        reply = api.ask(chat, PARKING)
        assert place in reply["text"] and reply["sources"][0]["document"] == "指南/parking.md"
    assert {"name": "指南/parking.md", "sections": 1, "passages": 1} in api.get(
        "/v1/documents"
    ).json()
    assert [api.delete(path).status_code for _ in range(2)] == [204, 404]
    assert api.ask(chat, PARKING)["status"] == "not_found"


def test_a_record_is_put_found_and_deleted(api):
    record = {"title": "Parking", "text": "Park in York.", "ttl": 60, "metadata": {"city": "York"}}
    assert api.put("/v1/records/a/b", json=record).status_code == 204
    query = {"query": "when does it open", "where": {"city": "York"}}
    assert [each["id"] for each in api.post("/v1/search", json=query).json()] == ["a/b"]
    assert [each["name"] for each in api.get("/v1/documents").json()] == ["handbook.md"]
    assert [api.delete("/v1/records/a/b").status_code for _ in range(2)] == [204, 404]
    assert api.post("/v1/search", json=query).json() == []
    assert problem(api.put("/v1/records/a", json={"text": " "})) == (422, "invalid")


@pytest.mark.parametrize("location", ["folder"], indirect=True)
def test_a_bad_upload_says_why_and_loses_nothing(api, tmp_path):
    api.put("/v1/documents/a.pdf.md", content="# A\nKept.").raise_for_status()
    before = api.get("/v1/documents").json()
    for name, content, code, cause in [
        ("a.pdf.md", b"", 422, "no text"),
        ("b.pdf", b"not a PDF", 422, "Cannot read b.pdf"),
        ("c.md", b"a\n" * 2_000_001, 422, "2,000,000 lines"),
        ("all.zip", b"PK", 422, "each of its files"),
        ("tree.py", b"print(1)", 422, "Cannot read tree.py"),
        (quote("../up.md", safe=""), b"text", 422, "no path on the server"),
        (f"{tmp_path}/up.md", b"text", 422, "no path on the server"),
        ("a.md?encoding=none", b"text", 422, "none"),
        ("handbook.md", b"text", 409, "read from its file"),
    ]:
        response = api.put(f"/v1/documents/{name}", content=content)
        assert response.status_code == code and cause in response.text, response.text
    assert api.put("/v1/documents/a.md", files={"file": b"text"}).status_code == 415
    assert api.get("/v1/documents").json() == before


def test_a_bot_with_no_base_takes_no_documents(served, counter):
    put = served(counter, **KEYS).put("/v1/documents/a.md", content="a", headers=bearer(ADMIN))
    assert problem(put) == (409, "conflict")


def test_sixteen_threads_get_the_serial_replies_during_a_reindex(
    served, index, handbook, encoder, reranker
):
    """The document goes between two forms that are cut into the same passages."""
    text = handbook.read_text("utf-8")
    forms = [f"---\nedition: {n}\n---\n{text}" for n in range(2)]
    things = "the pool", "the library", "a flat tyre", "Hamlet"
    messages = [f"{start} {x}" for x in things for start in ("About", "Explain", "and", "请问")]
    with KnowledgeBase.open(index, create=True) as kb:
        api = served(Bot(kb), **KEYS)

        def put(number):
            path, headers = "/v1/documents/handbook.md", bearer(ADMIN)
            api.put(path, content=forms[number % 2], headers=headers).raise_for_status()

        def ask(message):
            reply = api.ask(api.start(), message)
            return reply["status"], reply["text"], round(reply["score"], 4)

        put(0)
        with ThreadPoolExecutor(16) as pool:
            asked, rounds = [pool.submit(ask, message) for message in messages], 0
            while not all(each.done() for each in asked):
                put(rounds := rounds + 1)
        assert rounds and [each.result() for each in asked] == list(map(ask, messages))
