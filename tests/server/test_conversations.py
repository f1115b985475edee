import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag_dialog import Bot, InfoItem, MultiTurnNode, load_bot
from rag_dialog.testing import ScriptedModel
from tests.server.clients import ADMIN, KEYS, bearer, events, problem, transcript, wait_until

MESSAGES = "How much is it to hire a bicycle?", "and if a tyre goes flat?", "Who wrote Hamlet?"


def test_a_conversation_is_held_read_back_and_deleted(served, guide):
    api, direct = served(guide), guide.conversation()
    chat = api.start(items={"city": "York"})
    turns = [api.tell(chat, message).json() for message in MESSAGES]
    for turn, message in zip(turns, MESSAGES, strict=True):
        assert turn["reply"] == direct.send(message).model_dump(mode="json")
    assert [turn["reply"]["status"] for turn in turns] == ["answered", "answered", "not_found"]
    assert (turns[1]["topic"], turns[1]["threshold"]) == ("Bicycles", guide.threshold)
    assert "<ol>" in turns[1]["html"]
    read = api.get(chat).json()
    assert (read["turns"], read["items"]) == (turns, {"city": "York"})
    assert api.delete(chat).status_code == 204
    for gone in (api.get(chat), api.delete(chat), api.tell(chat, "hello")):
        assert problem(gone) == (404, "missing")


def test_a_conversation_keeps_its_filter(served, bot, kb):
    for city in ("Leeds", "York"):
        kb.upsert(city, title="Parking", text=f"Park your car in {city}.", metadata={"city": city})
    api = served(bot)
    reply = api.ask(api.start(where={"city": "York"}), "Where can I park my car?")
    assert [source["id"] for source in reply["sources"]] == ["York"]


def test_a_stream_gives_pieces_and_the_stored_turn_without_reasoning(served, guide):
    words = "Bicycles cost 4 pounds an hour at the north gate [1]. " * 4
    model = ScriptedModel(replies=[f"<think>Plotting.</think>{words}"], chunk_size=3)
    api = served(Bot(guide.kb, llm=model))
    chat = api.start()
    response = api.tell(chat, MESSAGES[0], stream=True)
    assert response.headers["content-type"] == "text/event-stream; charset=utf-8"
    *pieces, (name, turn) = events(response.text)
    assert len(pieces) > 4 and name == "turn" and api.get(chat).json()["turns"] == [turn]
    assert "".join(data["text"] for _, data in pieces) == turn["reply"]["text"]
    assert turn["reply"]["text"].startswith(words.strip())
    api.ask(chat, MESSAGES[1])
    assert "Bicycles cost 4 pounds" in str(model.calls[-1])
    assert "Plotting" not in response.text + api.get(chat).text + str(model.calls)


def test_a_stream_that_fails_before_any_text_has_its_status(served, counter):
    api = served(counter)
    assert problem(api.tell("/v1/conversations/none", "go", stream=True)) == (404, "missing")
    assert problem(api.tell(api.start(), " ", stream=True)) == (422, "invalid")


def test_a_stream_that_cannot_be_stored_ends_with_an_error(served, guide, monkeypatch):
    def fail(*arguments):
        raise OSError("/private/path is full")

    monkeypatch.setattr("rag_dialog.dialogue.sessions.stored.StoredSession.save", fail)
    api = served(guide)
    response = api.tell(api.start(), MESSAGES[0], stream=True)
    assert [name for name, _ in events(response.text)][-2:] == ["text", "error"]
    assert "private" not in response.text


def test_messages_that_come_together_take_turns_and_retries_run_nothing(served, counter):
    api = served(counter)
    chat = api.start()
    with ThreadPoolExecutor(12) as pool:
        texts = list(pool.map(lambda n: api.ask(chat, "go", f"k{n % 6}")["text"], range(12)))
    assert texts[:6] == texts[6:] and sorted(texts[:6]) == [f"Turn {n}." for n in range(1, 7)]
    assert events(api.tell(chat, "go", "k0", stream=True).text)[0][1] == {"text": texts[0]}
    assert problem(api.tell(chat, "other", "k0")) == (409, "conflict") and len(counter.calls) == 6


def test_a_turn_goes_on_when_its_client_leaves(served, counter):
    api = served(counter)
    chat = api.start()
    with pytest.raises(Exception, match="timed out"):
        headers = {"Idempotency-Key": "k"}
        api.post(f"{chat}/messages", json={"message": "wait"}, headers=headers, timeout=0.2)
    wait_until(lambda: counter.calls)
    counter.free.set()
    assert api.ask(chat, "wait", "k")["text"] == "Turn 1." and counter.calls == ["wait"]


def test_a_function_that_fails_costs_one_turn_and_tells_the_client_nothing(served, counter):
    api = served(counter)
    chat = api.start()
    failed = api.tell(chat, "fail", "k")
    assert problem(failed) == (500, "failed") and "cannot" not in failed.text
    assert problem(api.tell(chat, "fail", "k")) == (409, "outcome_unknown")
    assert api.ask(chat, "go")["text"] == "Turn 1."


def test_items_that_begin_with_an_underscore_stay_on_the_server(served, counter):
    api = served(counter)
    api.ask(chat := api.start(), "go")
    assert api.get(chat).json()["items"] == {"n": 1}
    for name in ("_secret", "{_dynamic_prompt_}"):
        assert api.post("/v1/conversations", json={"items": {name: "x"}}).status_code == 422


def test_an_owner_reviews_what_failed_and_evaluates_the_export(served, guide, run, write):
    api = served(guide, review=True, **KEYS)
    chat = api.start()
    for message in MESSAGES:
        api.ask(chat, message)
    for number, verdict in [(1, "wrong"), (1, "right"), (2, "wrong")]:
        feedback = {"verdict": verdict, "comment": "太短"}
        assert api.put(f"{chat}/turns/{number}/feedback", json=feedback).status_code == 204
    assert api.put(f"{chat}/turns/4/feedback", json=feedback).status_code == 404
    assert api.get(chat).json()["turns"][1]["feedback"] == feedback
    assert api.get("/v1/review").status_code == 403
    listed = api.get("/v1/review", headers=bearer(ADMIN)).json()
    assert [(each["message"], each["earlier"]) for each in listed] == [
        (MESSAGES[2], [*MESSAGES[:2]]),
        (MESSAGES[1], [MESSAGES[0]]),
    ]
    export = write("missed.jsonl", api.get("/v1/review.jsonl", headers=bearer(ADMIN)).text)
    code, out, _ = run("eval", export, "--index", guide.kb._store.location, "--json")
    assert code == 0 and "not_found" in json.dumps(json.loads(out))
    api.delete(chat)
    assert api.get("/v1/review", headers=bearer(ADMIN)).json() == []


def test_the_review_list_is_off_until_it_is_switched_on(served, counter):
    response = served(counter, **KEYS).get("/v1/review", headers=bearer(ADMIN))
    assert response.status_code == 403 and "--review" in response.text


def test_metrics_count_routes_and_turns_but_name_no_conversation(served, guide):
    api = served(guide)
    api.ask(chat := api.start(), MESSAGES[2])
    assert [api.get(path).json() for path in ("/healthz", "/readyz")] == [{"status": "ok"}] * 2
    metrics = api.get("/metrics").text
    assert 'rag_dialog_turns_total{status="not_found"} 1.0' in metrics
    assert 'route="/v1/conversations/{id}/messages"} 1.0' in metrics and chat not in metrics


@pytest.mark.parametrize("kind", ["tree", "node"])
def test_a_client_sets_only_declared_items_and_only_to_fit_values(served, write, encoder, kind):
    declared = ["{_phone_number_}", "{card}", "{size}", "{guests}", "{day}"]
    asked = [
        {"infoitem": "{size}", "infoitem_options": ["Small", "Large"]},
        {"infoitem": "{guests}"},
        {"infoitem": "{day}", "infoitem_constraint": "As DD/MM/YYYY"},
        {"infoitem": "{paid}"},
    ]
    if kind == "tree":
        named = dict.fromkeys(["chattree_title", "system_role", "user_role"], "shop")
        source = (
            "from chattree_def import *\nchattree = ChatTree()\n"
            f"chattree.create_node('#start#', {named | {'startup_infoitem': declared}}) >> "
            f"chattree.create_node('#multi_turn_interact#', {{'extract_info': {asked}}})"
        )
        bot = load_bot(write("shop.py", source))
    else:
        items = [
            InfoItem(
                each["infoitem"],
                each.get("infoitem_constraint", ""),
                options=each.get("infoitem_options", ()),
            )
            for each in asked
        ]
        bot = Bot(None, flow=MultiTurnNode(items=items), startup_items=declared)
    api = served(bot)
    fit = {"card": "A 1", "size": "Large", "guests": 4, "day": "28/02/2031"}
    chat = api.start(items=fit | {"{size}": "large", "_电话号码_": "+44 (20) 7946-0000"})
    assert api.get(chat).json()["items"] == fit
    for name, value in [
        *(("paid", "yes"), ("verified", True), ("http_result_1", "ok"), ("size", "Free")),
        *(("guests", "-4"), ("guests", "nan"), ("guests", True), ("day", "30/02/2031")),
        *(("guests", "1_0"), ("guests", "1e3"), ("day", "8/2/2031")),
        *(("card", {"a": 1}), ("card", "x" * 2001), ("_phone_number_", "1; pay")),
    ]:
        refused = api.post("/v1/conversations", json={"items": {name: value}})
        assert refused.status_code == 422 and name in refused.json()["error"]["message"]


def test_a_client_sees_only_the_metadata_that_is_named_public(served, empty_kb, write):
    text = "---\nurl: /parking\nmargin: secret\n---\n# Parking\n\nPark your car behind the gym."
    empty_kb.sync(write("parking.md", text))
    bot = Bot(empty_kb, rerank=False, threshold=0, public_metadata=["url"])
    api, question = served(bot), "Where do I park?"
    responses = [
        api.tell(chat := api.start(), question, "key"),
        api.tell(chat, question, "key"),
        api.tell(chat, question, stream=True),
        api.get(chat),
        api.post("/v1/search", json={"query": question}),
        api.post("/v1/chat/completions", json={"messages": transcript(question)}),
    ]
    assert all("/parking" in each.text and "secret" not in each.text for each in responses)
    assert bot.conversation().send(question).sources[0].metadata["margin"] == "secret"
