"""Hand-overs are listed, and reach a webhook."""

import json
import re
import threading
import time
from base64 import b64encode
from hashlib import sha256
from http.server import HTTPServer

import pytest
from starlette.testclient import TestClient

from rag_dialog import Bot, MultiTurnNode, UsageError, load_bot
from rag_dialog.dialogue.sessions.handovers import claim_due, list_handovers, settle
from rag_dialog.server import create_app, webhook
from tests.server.clients import ADMIN, CHAT, KEYS, bearer, problem, transcript, wait_until
from tests.server.test_chattree import TREE, polled

SECRET = f"whsec_{b64encode(bytes(range(32))).decode()}"
PERSON = "I want to talk to a human"
AS_ADMIN = {"headers": bearer(ADMIN)}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(webhook, "POLL_SECONDS", 0.02)


@pytest.fixture
def clerk(location, encoder):
    """Makes bots that share a store. Its clock moves only by `clerk.skip`."""
    now = [time.time()]

    def note(ctx):
        ctx["last"] = ctx["_secret"] = ctx.message
        ctx.say("Noted.")

    def make():
        bot = Bot(None, flow=MultiTurnNode(function=note), conversations=location, handover="Wait.")
        bot._sessions.clock = lambda: now[0]
        return bot

    make.skip = lambda seconds: now.insert(0, now[0] + seconds)
    return make


on_disk = pytest.mark.parametrize("location", ["folder"], indirect=True)


def hooked(url):
    return {"handover_url": url, "handover_secret": SECRET, **KEYS}


def listed(api, **query):
    response = api.get("/v1/handovers", params=query, **AS_ADMIN)
    return response.raise_for_status().json()["handovers"]


def once(api, **wanted):
    """The newest hand-over, as soon as it is like this."""
    return wait_until(lambda: [x for x in listed(api)[:1] if wanted.items() <= x.items()])[0]


def sent(receiver):
    return [json.loads(request.body)["data"] for request in receiver.requests]


def test_it_is_posted_with_the_transcript_and_the_public_items(served, serve, clerk):
    receiver = serve(lambda request: (200, ""))
    api = served(clerk(), name="shop", **hooked(receiver.url))
    chat = api.start()
    for message in ["订单 <b>12</b>", PERSON, PERSON]:
        api.ask(chat, message, key=str(len(message)))
    entry, id = once(api, state="delivered"), chat.rpartition("/")[2]
    assert sent(receiver) == [
        {
            "id": entry["id"],
            "bot": "shop",
            "conversation": sha256(id.encode()).hexdigest()[:32],
            "message": PERSON,
            "transcript": transcript("订单 <b>12</b>", "Noted.", PERSON, "Wait."),
            "items": {"last": "订单 <b>12</b>"},
        }
    ]
    assert api.post(f"/v1/handovers/{entry['id']}/retry", **AS_ADMIN).status_code == 202
    once(api, state="delivered", attempts=2)
    assert receiver.requests[0].body == receiver.requests[1].body


@on_disk
def test_the_manuals_receiver_takes_only_the_right_secret(served, clerk, root, monkeypatch, capsys):
    manual, names = (root / "docs/handover.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    monkeypatch.setenv("RAG_DIALOG_HANDOVER_SECRET", SECRET.replace("A", "B"))
    with HTTPServer(("127.0.0.1", 0), names["Receiver"]) as receiver:
        api = served(clerk(), **hooked(f"http://127.0.0.1:{receiver.server_port}"))
        api.ask(api.start(), PERSON)
        receiver.handle_request()
        once(api, error="HTTP 401")
        monkeypatch.setenv("RAG_DIALOG_HANDOVER_SECRET", SECRET)
        clerk.skip(7)
        receiver.handle_request()
        once(api, state="delivered", error=None)
    assert capsys.readouterr().out.count(PERSON) == 1


def test_retries_outlast_a_restart_and_end(served, serve, clerk):
    receiver = serve(lambda request: (503, "", "text/plain", ("Retry-After", "100")))
    with TestClient(create_app(clerk(), **hooked(receiver.url)), headers=bearer(CHAT)) as first:
        id = first.post("/v1/conversations").json()["id"]
        first.post(f"/v1/conversations/{id}/messages", json={"message": PERSON})
        once(first, error="HTTP 503")
    api = served(bot := clerk(), **hooked(receiver.url))
    clerk.skip(99)
    assert not claim_due(bot._sessions, [""], 1, 60)
    for attempt in range(2, 11):
        clerk.skip(30 * 3600)
        wait_until(lambda n=attempt: len(receiver.requests) == n)
        wait_until(
            lambda: bot._sessions.tables.rows("SELECT leased_until FROM handovers") == [(0,)]
        )
    entry = once(api, state="failed", attempts=10, next_attempt=None)
    assert {request.headers["webhook-id"] for request in receiver.requests} == {entry["id"]}


def test_one_replica_at_a_time_sends_it_and_no_turn_waits(served, serve, clerk):
    free = threading.Event()
    receiver = serve(lambda request: (200 * free.wait(60), ""))
    replicas = [served(clerk(), **hooked(receiver.url)) for _ in range(3)]
    for number in range(6):
        api = replicas[number % 3]
        assert api.ask(api.start(), PERSON)["end_reason"] == "handed_over"
    entry = once(api, state="pending")
    api.post(f"/v1/handovers/{entry['id']}/retry", **AS_ADMIN).raise_for_status()
    free.set()
    wait_until(lambda: {each["state"] for each in listed(api)} == {"delivered"})
    assert sorted(x["id"] for x in sent(receiver)) == sorted(x["id"] for x in listed(api))


def test_the_claim_of_a_replica_that_died_lapses(clerk):
    sessions = (bot := clerk())._sessions
    sessions.has_webhook = True
    bot.conversation().send(PERSON)
    [lost] = claim_due(sessions, [""], 8, 60)
    assert not claim_due(sessions, [""], 8, 60)
    clerk.skip(61)
    [later] = claim_due(sessions, [""], 8, 60)
    settle(sessions, later, None, None)
    settle(sessions, lost, "late", 5)
    assert [each.state for each in list_handovers(sessions, 9, 0)] == ["delivered"]


@on_disk
@pytest.mark.parametrize(
    ("path", "state", "error"),
    [
        ("307", "pending", "HTTP 307"),
        ("410", "failed", "HTTP 410"),
        ("", "pending", "Timeout (1 s)"),
    ],
)
def test_what_is_no_delivery(served, serve, clerk, monkeypatch, path, state, error):
    def respond(request):
        if not path:
            free.wait(60)
        return int(request.path[1:] or 200), "", "text/plain", ("Location", "/200")

    free, receiver = threading.Event(), serve(respond)
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 60 if path else 1)
    api = served(clerk(), **hooked(f"{receiver.url}/{path}"))
    api.ask(api.start(), PERSON)
    assert once(api, error=error)["state"] == state
    free.set()
    assert "/200" not in [request.path for request in receiver.requests]


def test_with_no_webhook_it_is_listed_until_its_conversation_goes(served, clerk):
    api = served(clerk(), **KEYS)
    chats = [api.start() for _ in range(3)]
    for chat in chats:
        api.ask(chat, "转人工")
        clerk.skip(1)
    page = api.get("/v1/handovers?limit=2", **AS_ADMIN).json()
    assert (page["webhook"], page["more"]) == (False, True)
    assert [(x["message"], x["state"]) for x in page["handovers"]] == [("转人工", "no_webhook")] * 2
    newest = page["handovers"][0]
    assert problem(api.post(f"/v1/handovers/{newest['id']}/retry", **AS_ADMIN)) == (409, "conflict")
    assert problem(api.get("/v1/handovers")) == (403, "forbidden")
    api.delete(chats[0])
    api.delete(f"/v1/transcripts/{newest['conversation']}", **AS_ADMIN)
    assert listed(api) == page["handovers"][1:]
    clerk.skip(31 * 86400)
    assert listed(api) == []


def test_a_chat_through_openais_route_is_sent_whole_and_once(served, serve, clerk):
    receiver = serve(lambda request: (200, ""))
    api, texts = served(clerk(), **hooked(receiver.url)), []
    for message in ["one", "two", PERSON]:
        body = {"model": "any", "messages": transcript(*texts, message)}
        reply = api.post("/v1/chat/completions", json=body).json()["choices"][0]["message"]
        texts += [message, reply["content"]]
    api.post("/v1/chat/completions", json=body).raise_for_status()
    assert [once(api, state="delivered")] == listed(api)
    assert sent(receiver)[0]["transcript"] == transcript(*texts)


def test_trees_that_transfer_are_each_sent_under_their_name(
    served, serve, write, location, encoder
):
    transfer = 'node("#activity#transfer_human_agent", {})'
    head = TREE.partition('    >> node("#single')[0]
    scripts = {
        "shop": TREE,
        "later": TREE.replace(
            'node("#inform_user#", {"inform_content": "再见，{name}。"})', transfer
        ),
        "at_once": f"{head}    >> {transfer}\n)\n",
    }
    bots = {n: load_bot(write(f"{n}.py", s), conversations=location) for n, s in scripts.items()}
    receiver = serve(lambda request: (200, ""))
    api = served(bots, **hooked(receiver.url))
    for name, message in [("shop", "转人工"), ("later", "张三"), ("at_once", "")]:
        id = polled(api, "begin", start_tree=name, infoitem_params="{shop}=A")[0]["session_id"]
        if message:
            polled(api, "chat", session_id=id, user_input=message)
        [entry] = listed(api, bot=name)
        assert entry["message"] == message
        path = f"/v1/transcripts/{entry['conversation']}?bot={name}"
        assert api.get(path, **AS_ADMIN).json()["end_reason"] == "handed_over"
    retry = f"/v1/handovers/{entry['id']}/retry?bot=shop"
    assert problem(api.post(retry, **AS_ADMIN)) == (404, "missing")
    api.post("/v1/chat/completions", json={"model": "at_once", "messages": transcript("hello")})
    assert len(listed(api, bot="at_once")) == 2
    wait_until(lambda: len(receiver.requests) == 4)
    by_bot = {each["bot"]: each for each in sent(receiver)}
    assert by_bot.keys() == scripts.keys()
    assert by_bot["later"]["items"].items() >= {"shop": "A", "name": "张三"}.items()


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("127.0.0.1/hush", SECRET, "URL must be like"),
        ("http://127.0.0.1:99999/hush", SECRET, "URL must be like"),
        ("http://127.0.0.1/hush", None, "RAG_DIALOG_HANDOVER_SECRET"),
        ("http://127.0.0.1/hush", "whsec_hush", "24 to 64 bytes"),
        ("http://127.0.0.1/hush", "hush" * 10, "must be whsec_"),
    ],
)
def test_an_unusable_webhook_is_refused_and_not_quoted(counter, url, secret, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        create_app(counter, handover_url=url, handover_secret=secret)
    assert "hush" not in str(raised.value)


def test_the_command_takes_the_url_and_the_secret(launch, serve, write):
    receiver = serve(lambda request: (200, ""))
    url = f"{receiver.url}/hush"
    server = launch(
        write("shop.py", TREE), "--handover-url", url, RAG_DIALOG_HANDOVER_SECRET=SECRET
    )
    api = server.ready()
    api.ask(api.start(), "转人工")
    wait_until(lambda: [line for line in server.logged() if line["event"] == "handed over"])
    assert [each["message"] for each in sent(receiver)] == ["转人工"]
    assert "hush" not in server.log.read_text()
