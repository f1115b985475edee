import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag_dialog import UsageError
from rag_dialog.server import create_app
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.rate_limits import RateLimiter
from tests.server.clients import ADMIN, CHAT, KEYS, OTHER, bearer, problem, wait_until

JSON = {"Content-Type": "application/json"}
SITE = "https://site.example"


def test_every_route_needs_the_right_key(served, counter):
    api, needs = served(counter, review=True, **KEYS), {}
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        for method in methods if not path.startswith("/sapi") else ():
            url = re.sub(r"\{\w+\}", "1", path)
            codes = [api.request(method, url, headers=bearer(k)).status_code for k in ("x", CHAT)]
            level = "admin" if codes == [401, 403] else "chat" if codes[0] == 401 else "none"
            needs.setdefault(level, set()).add(path.removeprefix("/v1").split("/")[1])
    assert needs == {
        "none": {"healthz", "readyz", "sign-in"},
        "chat": {"conversations", "chat", "models", "search"},
        "admin": {
            *("documents", "records", "review", "review.jsonl", "metrics", "bots", "privacy"),
            *("sources", "jobs", "turns", "transcripts", "gaps", "statistics", "handovers"),
            *("lessons", "lessons.jsonl", "playground", "regression", "threshold", "widget"),
        },
    }


@pytest.mark.parametrize("options", [{}, {"anonymous": True}])
def test_writing_needs_an_admin_key_even_where_chat_needs_none(served, guide, options):
    response = served(guide, **options).put("/v1/records/a", json={"text": "a"})
    assert response.status_code == 403 and "RAG_DIALOG_ADMIN_KEYS" in response.text


def test_a_conversation_is_missing_for_every_other_key(served, counter):
    api = served(counter, **KEYS)
    api.ask(chat := api.start(), "go")
    assert re.fullmatch("[0-9a-f]{32}", chat.rpartition("/")[2])
    for key in (OTHER, ADMIN):
        api.headers.update(bearer(key))
        feedback = api.put(f"{chat}/turns/1/feedback", json={"verdict": "wrong"})
        for response in (api.get(chat), api.tell(chat, "go"), feedback, api.delete(chat)):
            assert problem(response) == (404, "missing")
    assert len(api.get(chat, headers=bearer(CHAT)).json()["turns"]) == 1


def test_other_sites_and_rebound_names_are_refused_unless_named(served, counter):
    closed, opened = served(counter), served(counter, origins=[SITE])
    for headers in ({"Origin": SITE}, {"Host": "site.example"}, {"Sec-Fetch-Site": "cross-site"}):
        response = closed.post("/v1/conversations", headers=headers)
        assert response.status_code == 403 and "access-control-allow-origin" not in response.headers
    assert closed.post("/v1/conversations", headers={"Origin": closed.url}).status_code == 201
    allowed = opened.post("/v1/conversations", headers={"Origin": SITE})
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (201, SITE)
    asking = {"Origin": f"{SITE}.other", "Access-Control-Request-Method": "POST"}
    preflight = opened.options("/v1/conversations", headers=asking)
    assert "access-control-allow-origin" not in preflight.headers


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"chat_keys": ["short"]}, "16 or more"),
        ({"chat_keys": [CHAT], "admin_keys": [CHAT]}, "not for both"),
        ({"chat_keys": [CHAT], "anonymous": True}, "no chat keys"),
        ({"review": True}, "admin key"),
        ({"origins": ["*"]}, "an origin is like"),
        ({"chat_key": CHAT}, "chat_key"),
    ],
)
def test_unsafe_options_are_refused_without_showing_a_key(counter, options, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        create_app(counter, **options)
    assert CHAT not in str(raised.value)


def test_a_public_address_needs_keys_and_a_taken_port_is_named(run):
    code, _, err = run("serve", "--host", "0.0.0.0")
    assert code == 2 and "RAG_DIALOG_CHAT_KEYS" in err and "--anonymous" in err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = run("serve", "--port", taken.getsockname()[1])
    assert code == 1 and "Cannot listen" in err


def test_bodies_and_messages_past_the_limits_are_refused(served, bot):
    api = served(bot, **KEYS)
    chat, admin = api.start(), bearer(ADMIN)
    for content in (b" " * (2**21 + 1), iter([b" " * 2**20] * 3)):
        response = api.post(f"{chat}/messages", content=content, headers=JSON)
        assert problem(response) == (413, "too_large") and "2 MB" in response.text
    big = b"a" + b"  \n" * 2**20
    assert api.put("/v1/documents/a.txt", content=big, headers=admin).status_code == 201
    assert api.put("/v1/documents/a.txt", content=big * 17, headers=admin).status_code == 413
    for size in (2001, 100_000):
        response = api.tell(chat, "x" * size)
        assert problem(response) == (422, "invalid") and "2,000" in response.text
    for content in (
        '{"items": {"a": %s}}' % ("[" * 70 + "]" * 70),
        '{"items": {"a": NaN}}',
        '{"items": {"a": "\\ud800"}}',
        '{"tree": "/srv/tree.py"}',
        "{",
    ):
        assert api.post("/v1/conversations", content=content, headers=JSON).status_code == 422
    assert api.post("/v1/conversations", content="[" * 10**6, headers=JSON).status_code == 400
    assert "Content-Type" in api.post(f"{chat}/messages", data={"message": "a"}).text
    assert api.said(chat) == []


def test_a_body_that_stops_coming_is_given_up(served, counter, monkeypatch):
    monkeypatch.setattr("rag_dialog.server.options.BODY_PAUSE_SECONDS", 0.1)
    with socket.create_connection(("127.0.0.1", served(counter).base_url.port), 60) as connection:
        connection.sendall(b"POST /v1/search HTTP/1.1\nHost: localhost\nContent-Length: 9\n\n{")
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_each_key_has_its_own_rate(served, counter):
    api = served(counter, rate=2, **KEYS)
    *_, refused = responses = [api.get("/v1/models") for _ in range(3)]
    assert [each.status_code for each in responses] == [200, 200, 429]
    assert 0 < int(refused.headers["Retry-After"]) <= 30
    assert api.get("/v1/models", headers=bearer(OTHER)).status_code == 200
    guesses = [api.get("/v1/models", headers=bearer(n)).status_code for n in range(3)]
    assert guesses == [401, 401, 429]


def test_a_rate_refills_with_time():
    now = [0]
    rates = RateLimiter(60, lambda: now[0])
    for now[0], allowed in [(0, 60), (2, 2), (1000, 60)]:
        for _ in range(allowed):
            rates.spend("a")
        with pytest.raises(RefusalError, match="in 1 s"):
            rates.spend("a")


def test_overload_is_refused_at_once_and_probes_still_answer(served, counter):
    api = served(counter, workers=1, queue=1)
    chats = [api.start() for _ in range(3)]
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(api.ask, chat, "wait") for chat in chats[:2]]
        wait_until(lambda: "rag_dialog_pending_jobs 2" in api.get("/metrics").text)
        refused = api.tell(chats[2], "go", "k")
        assert problem(refused) == (503, "overloaded") and refused.headers["Retry-After"]
        assert api.get("/readyz").status_code == 200
        counter.free.set()
    assert [each.result()["text"] for each in waiting] == ["Turn 1."] * 2
    assert api.ask(chats[2], "go", "k")["text"] == "Turn 1."
