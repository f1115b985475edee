import json
import logging
import threading
import traceback
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.errors import ModelError, UsageError
from rag_dialog.models.chat import ChatModel, Prompt
from rag_dialog.models.thinking import trimmed, without_thinking
from rag_dialog.testing import ScriptedModel

KEY = "sk-not-a-real-key"
PROMPT = Prompt("Say {this}.", "{}")
SCHEMA = {"title": "verdict", "description": "It.", "type": "object", "properties": {}}


def completion(request, text):
    """In OpenAI's protocol, streamed if that was asked for."""
    words = {"role": "assistant", "content": text}
    if not json.loads(request.body).get("stream"):
        return 200, json.dumps(
            {"choices": [{"index": 0, "message": words, "finish_reason": "stop"}]}
        )
    chunk = json.dumps({"choices": [{"index": 0, "delta": words}]})
    return 200, f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "VLLM_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@given(st.lists(st.integers(0, 70)))
def test_reasoning_is_removed_wherever_the_chunks_are_cut(cuts):
    text = " <think>a <b> secret</think>\n1 < 2 <th> <THINKING>x</thinking>ok <think>open"
    places = sorted({0, *cuts, len(text)})
    chunks = [text[a:b] for a, b in pairwise(places)]
    assert "".join(trimmed(without_thinking(chunks))) == "1 < 2 <th> ok"


def test_a_passing_fault_is_tried_again_and_a_lasting_one_three_times(serve):
    statuses = [503, 429]
    server = serve(lambda r: (statuses.pop(), "{}") if statuses else completion(r, "Hi."))
    model = ChatModel("openai:m", server.url, 10)
    assert list(model.stream(PROMPT)) == ["Hi."]
    assert json.loads(server.requests[-1].body)["messages"][0]["content"] == "Say {this}."
    statuses += [500] * 9
    with pytest.raises(ModelError, match="HTTP 500"):
        list(model.stream(PROMPT))
    assert len(server.requests) == 6


def test_a_reply_that_the_server_cut_short_is_a_failure(serve):
    choice = {"index": 0, "delta": {"content": "It is not"}, "finish_reason": "length"}
    server = serve(
        lambda r: (200, f"data: {json.dumps({'choices': [choice]})}\n\n", "text/event-stream")
    )
    with pytest.raises(ModelError, match="cut its reply short"):
        list(ChatModel("openai:m", server.url, 10).stream(PROMPT))


def test_a_key_that_the_server_quotes_reaches_no_log_or_error(serve, caplog):
    caplog.set_level(logging.DEBUG)
    server = serve(lambda r: (401, json.dumps({"error": {"message": r.headers["Authorization"]}})))
    with pytest.raises(ModelError, match="HTTP 401: check its key") as error:
        ChatModel("openai:m", server.url, 10).structured(PROMPT, SCHEMA)
    assert [request.headers["Authorization"] for request in server.requests] == [f"Bearer {KEY}"]
    assert KEY not in caplog.text + "".join(traceback.format_exception(error.value))


def test_one_providers_key_is_not_sent_to_another(serve):
    server = serve(lambda request: completion(request, "Hi."))
    list(ChatModel("vllm:m", server.url, 10).stream(PROMPT))
    assert KEY not in server.requests[0].headers["Authorization"]


def test_a_server_that_takes_no_schema_is_asked_for_plain_json(serve):
    def respond(request):
        if "response_format" in json.loads(request.body):
            return 400, "{}"
        return completion(request, '<think>{"holds": false}</think>```json\n{"holds": true}\n```')

    server = serve(respond)
    model = ChatModel("deepseek:m", server.url, 10)
    assert [model.structured(PROMPT, SCHEMA) for _ in range(2)] == [{"holds": True}] * 2
    assert len(server.requests) == 3


def test_a_model_that_hangs_is_given_up_on_once():
    released = threading.Event()
    silent = ScriptedModel(replies=[lambda *call: released.wait(60) and "Late."])
    with pytest.raises(ModelError, match="did not answer in time"):
        list(ChatModel(silent, None, 0.5).stream(PROMPT))
    released.set()
    assert len(silent.calls) == 1


@pytest.mark.parametrize(
    ("model", "url", "cause"),
    [
        ("gpt", None, "provider:name"),
        ("nobody:m", None, "no provider 'nobody'"),
        ("anthropic:m", None, "pip install"),
        ("vllm:m", None, "--llm-url"),
        ("openai:m", "localhost:8000", "must be like"),
        ("openai:m", f"http://me:{KEY}@localhost/v1", "no password"),
        (print, None, "LangChain chat model"),
    ],
)
def test_a_wrong_llm_is_explained(model, url, cause):
    with pytest.raises(UsageError, match=cause) as error:
        ChatModel(model, url, 10)
    assert KEY not in str(error.value)
