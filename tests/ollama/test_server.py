"""Against a real server, which `make test-llm` starts. They hold for however weak a model."""

import json
import os
import re

import httpx
import pytest

from rag_dialog import Bot, InfoItem, MultiTurnNode, load_bot
from rag_dialog.errors import ModelError
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.prompt import Budget, Prompt

LLM = os.environ.get("RAG_DIALOG_TEST_LLM")
FINE = "What does an overdue library book cost?"

pytestmark = pytest.mark.skipif(not LLM, reason="`make test-llm` runs these")


RAMBLING = re.compile(
    "cut its reply short|LengthFinishReason|reply was empty|JSON object|LLM wrote|bare yes or no"
)
"""What so small a model may do on any day or processor. No other failure is allowed."""


@pytest.fixture(autouse=True)
def only_rambling(caplog):
    yield
    failures = [each.message for each in caplog.get_records("call") if "LLM" in each.message]
    assert [each for each in failures if not RAMBLING.search(each)] == []


def test_an_answer_is_streamed_and_cited_or_declined(kb, bot, caplog):
    caplog.set_level("INFO", "rag_dialog")
    chat = Bot(kb, llm=LLM, not_found="Not here.", top_k=1).conversation()
    *pieces, reply = chat.stream(FINE)
    assert "".join(pieces) == reply.text
    if RAMBLING.search(caplog.text):
        assert reply.text.endswith(bot.conversation().send(FINE).text)
    elif reply.status == "answered":
        assert "\n\nSource: [1] Library" in reply.text
    else:
        assert (reply.text, reply.reason) == ("Not here.", "declined")


def test_the_server_takes_the_schema_and_nothing_is_invented(clock):
    items = [
        InfoItem("department", options=["Dermatology", "Orthopedics"]),
        InfoItem("visit_date"),
        InfoItem("session", options=["morning", "afternoon"]),
    ]
    node = MultiTurnNode(items=items, function=lambda ctx: ctx.say("Next?", asks="visit_date"))
    bot = Bot(None, flow=node, llm=LLM, clock=clock)
    chat = bot.conversation()
    chat.send("orthopedics please")
    assert chat.items in ({}, {"department": "Orthopedics"})
    chat.send("Friday")
    assert (chat.items["visit_date"], "session" in chat.items) == ("2025-03-07", False)
    assert "response_format" in bot._services.extractor._model._features


def test_a_tree_speaks_from_a_prompt_and_has_a_description_judged(write, run):
    source = """
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
start = node("#start#", {"chattree_title": "Cafe", "system_role": "waiter", "user_role": "guest"})
hello = node("#inform_user#", {"inform_content": "<Greet the guest in five words>"})
start >> hello >> node("#condition#description", {"description": "The guest has ordered"})
"""
    url = f"http://{os.environ['OLLAMA_HOST']}/v1"
    llm = "--llm", LLM.replace("ollama", "openai"), "--llm-url", url
    code, out, err = run("chat", write("cafe.py", source), "--json", *llm)
    if RAMBLING.search(err):
        assert (code, out, "cafe.py:" in err) == (1, "", True)
    else:
        reply = json.loads(out)
        assert (code, reply["end_reason"], bool(reply["text"])) == (0, "finished", True)


def test_a_model_that_the_server_lacks_gives_the_sources_words(handbook, caplog):
    reply = load_bot(handbook, llm="ollama:no-such-model").conversation().send(FINE)
    assert reply.text.startswith(reply.sources[0].text)
    assert "HTTP 404: check the model's name" in caplog.text
    caplog.clear()


@pytest.mark.parametrize(
    "said", ["I would like to renew 2 books, please. ", "我想续借两本书，谢谢。"]
)
def test_a_fitted_prompt_has_no_more_tokens_than_was_reckoned(said):
    """The server counts them. Few are allowed here, as reading them is slow."""
    data = {"conversation": [{"user": said * 2}] * 200, "message": said}
    spare = [("conversation", place) for place in range(200)]
    budget = Budget(512)
    prompt = budget.fit(Prompt("Be brief.", json.dumps(data, ensure_ascii=False), spare))
    roles = {"system": prompt.instructions, "user": prompt.data}
    request = {
        "model": LLM.removeprefix("ollama:"),
        "messages": [{"role": role, "content": text} for role, text in roles.items()],
        "max_tokens": 1,
    }
    url = f"http://{os.environ['OLLAMA_HOST']}/v1/chat/completions"
    usage = httpx.post(url, json=request, timeout=300, trust_env=False).json()["usage"]
    assert 512 // 3 < usage["prompt_tokens"] <= 512 - budget.for_reply(prompt)


def test_a_reply_that_fills_the_context_is_not_passed_on():
    model = ChatModel(LLM, None, 300, context=128)
    with pytest.raises(ModelError, match="cut its reply short"):
        list(model.stream(Prompt("Tell a very long story.", '"A dragon, in ten chapters."')))
