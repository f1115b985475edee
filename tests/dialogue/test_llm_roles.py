"""An LLM as a judge of doubtful turns, and as a second opinion on emergencies."""

import json

import pytest

from rag_dialog import Bot
from rag_dialog.cli.main import main
from rag_dialog.dialogue.search import judging
from rag_dialog.testing import ScriptedModel

FINE = "What does an overdue library book cost?"
URGENT = {"routes": {"gas": {"examples": ["I can smell gas"], "text": "Leave the building."}}}


def ask(kb, message, *replies, **settings):
    model = ScriptedModel(replies=list(replies))
    return Bot(kb, llm=model, write=False, **settings).conversation().send(message), model


def test_a_sure_turn_and_a_hopeless_one_are_not_judged(kb, bot):
    for message in (FINE, "Who wrote Hamlet?"):
        reply, model = ask(kb, message, {"answers": False})
        assert reply.score == bot.conversation().send(message).score and model.calls == []


@pytest.mark.parametrize(
    ("verdict", "factor"), [({"answers": True}, 4), ({"answers": False}, 0.25), (ValueError(), 1)]
)
def test_a_verdict_moves_the_odds_of_a_doubtful_turn(kb, bot, monkeypatch, verdict, factor):
    monkeypatch.setattr(judging, "_DOUBTFUL", (0, 1))
    before = bot.conversation().send(FINE).score
    reply, model = ask(kb, FINE, verdict)
    assert reply.score / (1 - reply.score) == pytest.approx(factor * before / (1 - before))
    assert model.calls[0][1]["message"] == FINE


def test_a_second_opinion_can_raise_an_alarm_and_is_not_asked_about_one(kb, reranker):
    settings = {"urgent": URGENT, "second_opinion": True, "judge": False}
    raised, _ = ask(kb, FINE, {"emergency": True}, **settings)
    assert raised.urgent and raised.text.startswith("This may be urgent.")
    for verdict in ({"emergency": False}, ValueError()):
        assert not ask(kb, FINE, verdict, **settings)[0].urgent
    reply, model = ask(kb, "I can smell gas", {"emergency": False}, **settings)
    assert reply.urgent == ["gas"] and model.calls == []


def test_eval_tries_a_model_in_each_role(handbook, reranker, write, serve, capsys):
    choice = {"index": 0, "delta": {"content": "NOT_FOUND"}, "finish_reason": "stop"}
    event = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
    url = serve(lambda request: (200, event, "text/event-stream")).url
    turns = write("turns.jsonl", json.dumps({"turns": [{"user": FINE, "gold": []}]}))
    llm = ["--llm", "openai:any", "--llm-url", url]
    assert main(["eval", str(turns), "--bot", str(handbook), "--json", *llm]) == 0
    roles = json.loads(capsys.readouterr().out)
    assert (roles["no LLM"]["wrong answers"], roles["write"]["turns"]) == (1, 1)
