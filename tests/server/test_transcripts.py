"""What an owner sees of the conversations: turns, transcripts, gaps and statistics."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from rag_dialog import Bot, KnowledgeBase, MultiTurnNode
from rag_dialog.dialogue.reply import Reply, Status
from rag_dialog.dialogue.sessions import recording
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.dialogue.sessions.tables import SCHEMA
from rag_dialog.dialogue.state import Exchange, State
from tests.server.clients import ADMIN, KEYS, bearer, problem, transcript

NOON = datetime(2030, 5, 10, 12, tzinfo=UTC).timestamp()
AS_ADMIN = {"headers": bearer(ADMIN)}
REFUSED = {"status": Status.NOT_FOUND, "score": 0.1}
PARKING, BIKES = "Where can I park?", "Do you sell bicycles?"


@pytest.fixture
def hospital(index, root, location, encoder, reranker):
    with KnowledgeBase.open(index, create=True) as kb:
        kb.sync(root / "examples/knowledge/hospital.md")
        yield Bot(kb, conversations=location, not_found="Not here.")


@pytest.fixture
def api(served, hospital):
    return served(hospital, **KEYS)


@pytest.fixture
def store(hospital):
    """Stores a turn with just this outcome, a second after the last unless `at` says when."""
    sessions, now = hospital._sessions, [NOON]
    sessions.clock = lambda: now[0]

    def store(id, message, at=None, topic=None, **reply):
        now[0] = at or now[0] + 1
        session, taken = sessions.resume(id, State), turn(message, **reply)
        said = Exchange(time=taken.time, message=message, status=taken.reply.status, text="")
        number, turns = session.state.turn_count + 1, (*session.state.turns, said)
        taken = taken.model_copy(update={"number": number, "topic": topic})
        session.save(State(turn_count=number, turns=turns), taken, None)

    return store


def turn(message, **reply):
    reply = Reply(**{"status": Status.ANSWERED, "score": 0.9} | reply)
    return Taken(number=1, time=NOON, message=message, reply=reply, threshold=0.4)


def read(api, path, **query):
    return api.get(f"/v1/{path}", params=query, **AS_ADMIN).raise_for_status().json()


def asked(api, **query):
    return [each["message"] for each in read(api, "turns", **query)["turns"]]


def vote(api, chat, number, verdict):
    body = {"verdict": verdict, "comment": "hm"}
    api.put(f"{chat}/turns/{number}/feedback", json=body).raise_for_status()


def test_a_conversation_is_listed_read_and_deleted_by_a_handle(api):
    chat = api.start()
    for message in [PARKING, BIKES]:
        api.ask(chat, message)
    vote(api, chat, 1, "wrong")
    refused, answered = listing = read(api, "turns")["turns"]
    assert (refused["status"], refused["earlier"]) == ("not_found", [PARKING])
    assert answered["sources"][0]["headings"][-1] == "Parking"
    assert answered["feedback"] == {"verdict": "wrong", "comment": "hm"}
    assert answered["html"].startswith("<p>")
    assert chat.rpartition("/")[2] not in str(listing)
    assert [asked(api, filter=each) for each in ("refused", "wrong")] == [[BIKES], [PARKING]]
    vote(api, chat, 1, "right")
    assert asked(api, filter="wrong") == []
    path = f"/v1/transcripts/{refused['conversation']}"
    assert [each["message"] for each in api.get(path, **AS_ADMIN).json()["turns"]] == api.said(chat)
    for route in [path, "/v1/turns", "/v1/gaps", "/v1/statistics"]:
        assert problem(api.get(route)) == (403, "forbidden")
    assert api.delete(path, **AS_ADMIN).status_code == 204
    assert problem(api.get(chat)) == problem(api.get(path, **AS_ADMIN)) == (404, "missing")
    assert asked(api) == []


def test_search_takes_words_as_text_in_both_languages(api, store):
    messages = ["燙傷後怎麼辦", "Is it 100% COTTON?", "file_name!", "filename 1000"]
    for number, message in enumerate(messages):
        store(str(number), message, text=f"Réponse {'abcd'[number] * 3}")
    found = {"烫伤": [0], "cotton ｉｓ": [1], "%": [1], "e_n": [2], "!": [2], "RÉPONSE ddd": [3]}
    found |= {"file": [3, 2], " ": [3, 2, 1, 0], "cotton aaa": [], "' OR 1=1 --": [], "\\\0": []}
    for query, numbers in found.items():
        assert asked(api, q=query) == [messages[n] for n in numbers], query
    assert asked(api, limit=2, offset=1) == [messages[2], messages[1]]
    assert [read(api, "turns", limit=n)["more"] for n in (3, 4)] == [True, False]


def test_doubtful_is_asked_back_or_nearer_the_threshold_than_certainty(api, store):
    store("a", "barely", score=0.69)
    store("a", "surely", score=0.71)
    store("a", "which", status=Status.CLARIFY)
    store("a", "urgent", score=0.2, urgent=["burns"])
    store("a", "refused", **REFUSED)
    assert asked(api, filter="doubtful") == ["which", "barely"]


def test_statistics_go_by_the_owners_days_and_leave_out_the_expired(api, store):
    store("old", "expired", at=NOON - 30 * 86400 - 60)
    store("a", "late", at=NOON - 86400 + 5 * 3600)
    store("a", "hello", at=NOON, status=Status.SCRIPTED)
    store("a", "bikes", **REFUSED)
    for offset, questions in [(0, [0, 1, 1]), (480, [0, 0, 2])]:
        days = read(api, "statistics", days=3, offset_minutes=offset)["days"]
        assert [day["day"] for day in days] == ["2030-05-08", "2030-05-09", "2030-05-10"]
        assert [day["questions"] for day in days] == questions
    totals = {"messages": 3, "questions": 2, "answered": 1, "refused": 1}
    assert read(api, "statistics", days=90).items() >= totals.items()


def test_a_question_that_openais_client_asks_again_counts_once(api):
    def say(*texts):
        body = {"model": "any", "messages": transcript(*texts)}
        return api.post("/v1/chat/completions", json=body).json()

    answer = say(PARKING)["choices"][0]["message"]["content"]
    voted = say(PARKING, answer, BIKES)["rag_dialog"]["conversation_id"]
    say(PARKING, answer, BIKES)
    vote(api, f"/v1/conversations/{voted}", 2, "wrong")
    say(PARKING, answer, BIKES)
    [handle] = {each["conversation"] for each in read(api, "turns")["turns"]}
    assert [x["message"] for x in read(api, f"transcripts/{handle}")["turns"]] == [PARKING, BIKES]
    assert read(api, "statistics").items() >= {"questions": 2, "refused": 1, "wrong": 1}.items()
    api.delete(f"/v1/transcripts/{handle}", **AS_ADMIN)
    assert asked(api) == []


def test_bots_that_share_a_store_see_only_their_own(served, hospital, location):
    api = served({"a": hospital, "b": Bot(hospital.kb, conversations=location)}, **KEYS)
    id = api.post("/v1/conversations?bot=b").json()["id"]
    api.ask(f"/v1/conversations/{id}", BIKES)
    [entry] = read(api, "turns", bot="b")["turns"]
    assert asked(api, bot="a") == read(api, "gaps", bot="a")["gaps"] == []
    assert [read(api, "statistics", bot=name)["refused"] for name in "ab"] == [0, 1]
    path = f"/v1/transcripts/{entry['conversation']}?bot=a"
    assert problem(api.delete(path, **AS_ADMIN)) == (404, "missing")


def test_gaps_are_grouped_by_meaning_and_ranked_until_they_are_taught(api, store, hospital):
    refunds = ["怎么退款", "如何申请退款"]
    for number, message in enumerate([BIKES, "do you sell bicycles", "你们卖自行车吗", *refunds]):
        store(str(number), message, **REFUSED)
    store("b", "Is there a swimming pool?", score=0.5)
    store("b", PARKING)
    gaps = read(api, "gaps")["gaps"]
    assert [(x["count"], x["refused"], x["doubtful"]) for x in gaps] == [
        (3, 3, 0),
        (2, 2, 0),
        (1, 0, 1),
    ]
    assert gaps[0]["question"] == "do you sell bicycles"
    assert [each["count"] for each in gaps[0]["wordings"]] == [2, 1]
    assert read(api, "gaps", limit=1, offset=1) == {
        "gaps": gaps[1:2],
        "more": True,
        "partial": False,
    }
    for message in refunds:
        hospital.lessons.teach(message, uncovered=True)
    assert read(api, "gaps")["gaps"] == [gaps[0], gaps[2]]


def test_a_follow_up_is_another_gap_in_each_topic(api, store):
    for id, topic in enumerate(["Parking", "Dentistry", "Parking"]):
        store(str(id), topic, topic=topic)
        store(str(id), "How much is it?", topic=topic, **REFUSED)
        store(str(id), "Is there a gym?", topic=topic, **REFUSED)
    gaps = read(api, "gaps")["gaps"]
    assert [(x["question"], x["count"], x["wordings"][0]["earlier"][0]) for x in gaps] == [
        ("Is there a gym?", 3, "Parking"),
        ("How much is it?", 2, "Parking"),
        ("How much is it?", 1, "Dentistry"),
    ]


def test_turns_of_format_1_are_found_after_the_migration(served, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr(recording, "_MIGRATED_AT_A_TIME", 2)
    person = turn("a person", status=Status.SCRIPTED, end_reason="handed_over")
    turns = [turn("停车", score=0.5), turn("bikes", **REFUSED), turn("fees"), person]
    rows = [each.model_copy(update={"number": n}).model_dump_json() for n, each in enumerate(turns)]
    with closing(sqlite3.connect(tmp_path / "conversations.sqlite")) as old, old:
        old.executescript(f"{SCHEMA}; PRAGMA user_version = 1")
        old.execute("INSERT INTO conversations VALUES ('a', '', 5, -1, 1e12, '{}')")
        old.executemany(
            "INSERT INTO turns VALUES ('a', ?, NULL, ?, '', ?, '', '[]', ?)",
            [(n, n, "wrong" if n == 2 else None, x) for n, x in enumerate([*rows, "damaged"])],
        )
    api = served(Bot(None, flow=MultiTurnNode(), conversations=tmp_path), **KEYS)
    found = [asked(api, filter=each) for each in ("doubtful", "refused", "wrong")]
    assert found == [["停车"], ["bikes"], ["fees"]]
    assert asked(api, q="停车") == ["停车"]
    [handover] = read(api, "handovers")["handovers"]
    assert (handover["message"], handover["state"]) == ("a person", "no_webhook")
    assert len(read(api, "gaps")["gaps"]) == 3
