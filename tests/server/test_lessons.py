"""Teaching, the playground and the regression set, over HTTP."""

import pytest

from rag_dialog import Bot, KnowledgeBase, MultiTurnNode
from tests.server.clients import ADMIN, KEYS, Client, problem, wait_until

MISSED = "My kid is scared of deep water, can anybody help him get over it?"
LESSON = {"kind": "section", "question": MISSED, "section": "Lessons"}
FEES = {"kind": "confirmed", "question": "How much is an overdue book?", "section": "Late fees"}


@pytest.fixture
def owner(served):
    def owner(bot):
        visitor = served(bot, **KEYS)
        clients.append(admin := Client(visitor.url, ADMIN))
        admin.visitor = visitor
        return admin

    clients = []
    yield owner
    for each in clients:
        each.close()


def replayed(api):
    api.post("/v1/regression").raise_for_status()
    return wait_until(lambda: api.get("/v1/regression").json()["report"])


def test_a_lesson_and_a_replay_reach_another_replica(owner, location, handbook, tmp_path):
    with KnowledgeBase.open(location, create=True) as kb, KnowledgeBase.open(location) as other:
        kb.sync(handbook)
        one, two = (owner(Bot(each, conversations=tmp_path / "chats")) for each in (kb, other))
        chat = two.visitor.start()
        assert two.visitor.ask(chat, MISSED)["status"] == "not_found"
        learnt = one.post("/v1/lessons", json=LESSON).json()
        assert learnt["holds"] and "Saturday" in two.visitor.ask(chat, MISSED)["text"]
        assert two.get("/v1/lessons").json() == [learnt["lesson"]]
        assert replayed(one) == two.get("/v1/regression").json()["report"]
        assert two.delete(f"/v1/lessons/{learnt['lesson']['id']}").status_code == 204
        assert "deep water" not in one.get("/v1/regression").text + one.get("/v1/lessons").text


def test_a_threshold_is_set_and_a_replay_shows_what_it_broke(owner, bot):
    api = owner(bot)
    api.post("/v1/lessons", json=FEES)
    assert api.put("/v1/threshold", json={"threshold": 1}).json()["threshold"] == bot.threshold == 1
    [case] = replayed(api)["cases"]
    assert (case["state"], case["cause"]) == ("broken", "threshold")
    assert api.put("/v1/threshold", json={"threshold": None}).json()["basis"] == "default"
    fixed = owner(Bot(bot.kb, threshold=0.5))
    assert problem(fixed.put("/v1/threshold", json={"threshold": 0.2})) == (409, "conflict")


def test_the_playground_shows_why_and_stores_nothing(owner, bot):
    api = owner(bot)
    messages = ["When does the library open?", "Is it open on Sundays?"]
    trial = api.post("/v1/playground", json={"messages": messages}).json()
    chat = bot.conversation()
    assert trial["reply"]["text"] == [chat.send(each).text for each in messages][-1]
    assert (trial["rule"], trial["score"]) == ("answer", chat.why().score)
    best = max(trial["candidates"][0]["sentences"], key=lambda each: each["score"])
    assert best["text"] == "It is shut on Sundays." and best["quoted"]
    assert api.get("/v1/turns").json()["turns"] == []
    assert problem(api.post("/v1/playground", json={"messages": [" "]})) == (422, "invalid")


def test_trying_and_replaying_run_no_function_of_a_flow(owner, kb):
    calls = []
    api = owner(Bot(kb, flow=MultiTurnNode(function=calls.append)))
    assert api.post("/v1/lessons", json=LESSON | {"earlier": ["hello"]}).json()["holds"]
    trial = api.post("/v1/playground", json={"messages": [MISSED]}).json()
    assert trial["search_only"] and trial["lesson"]["question"] == MISSED
    assert replayed(api)["cases"] and not calls
    api.visitor.ask(api.visitor.start(), MISSED)
    assert calls


def test_lessons_go_out_and_in_as_a_file(owner, bot):
    api = owner(bot)
    id = api.post("/v1/lessons", json=LESSON).json()["lesson"]["id"]
    file = api.get("/v1/lessons.jsonl").content
    api.delete(f"/v1/lessons/{id}")
    for wrong in (file + b"{", b"\x89PNG\0\0\xff\xfe\0"):
        assert problem(api.post("/v1/lessons.jsonl", content=wrong)) == (422, "invalid")
    lost = b'{"kind": "section", "question": "Sauna?", "section": {"id": "gone.md#Sauna"}}'
    counts = api.post("/v1/lessons.jsonl", content=file + lost).json()
    assert counts == {"imported": 2, "orphaned": 1}
    assert [each["orphaned"] for each in api.get("/v1/lessons").json()] == [True, False]


def test_a_gap_is_taught_under_its_conversations_filter(owner, empty_kb):
    for city in ("Leeds", "York"):
        empty_kb.upsert(city, title="Parking", text=f"Park in {city}.", metadata={"city": city})
    api, question = owner(Bot(empty_kb)), "What is the door code?"
    chats = {city: api.visitor.start(where={"city": city}) for city in ("Leeds", "York")}
    for chat in chats.values():
        api.visitor.ask(chat, question)
    york, leeds = (gap["wordings"][0]["where"] for gap in api.get("/v1/gaps").json()["gaps"])
    lesson = {"kind": "answer", "question": question, "answer": "It is 4411.", "where": leeds}
    assert api.post("/v1/lessons", json=lesson).json()["holds"]
    assert [gap["wordings"][0]["where"] for gap in api.get("/v1/gaps").json()["gaps"]] == [york]
    told = {city: "4411" in api.visitor.ask(chat, question)["text"] for city, chat in chats.items()}
    assert told == {"Leeds": True, "York": False}


def test_only_an_admin_teaches_and_only_what_makes_sense(owner, bot):
    api = owner(bot)
    paths = api.get("/openapi.json").json()["paths"]
    own = [(m, path) for path in paths for m, e in paths[path].items() if "teaching" in e["tags"]]
    assert len(own) == 10
    assert {problem(api.visitor.request(*each, json={})) for each in own} == {(403, "forbidden")}
    for change in ({"section": "Sauna"}, {"section": None}, {"kind": "answer"}, {"answer": "Yes"}):
        assert problem(api.post("/v1/lessons", json=LESSON | change)) == (422, "invalid")
    assert problem(api.delete("/v1/lessons/none")) == (404, "missing")
