import json
import logging
import threading
import time
import traceback
from email.utils import formatdate
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from rag_dialog.errors import ModelError, UsageError
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.prompt import Prompt
from rag_dialog.models.providers import is_local
from rag_dialog.models.thinking import trimmed, without_thinking
from rag_dialog.testing import ScriptedModel

KEY = "sk-not-a-real-key"
PROMPT = Prompt("Say {this}.", "{}")
SCHEMA = {"title": "verdict", "description": "It.", "type": "object", "properties": {}}


def completion(request, text, ending="stop"):
    """In OpenAI's protocol, streamed if that was asked for."""
    words = {"role": "assistant", "content": text}
    if not json.loads(request.body).get("stream"):
        return 200, json.dumps(
            {"choices": [{"index": 0, "message": words, "finish_reason": ending}]}
        )
    chunk = json.dumps({"choices": [{"index": 0, "delta": words, "finish_reason": ending}]})
    return 200, f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream"


class Clock:
    """Stands still, and records the pauses that it is asked for."""

    def __init__(self, now, pauses):
        self.time, self.monotonic, self.sleep = lambda: now, time.monotonic, pauses.append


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


@pytest.mark.parametrize(
    ("wait", "least", "most"),
    [("7", 7, 7), ("date", 18, 20), ("soon", 0.25, 0.25), ("-5", 0.25, 0.25), ("nan", 0.25, 0.25)],
)
def test_a_retry_waits_as_long_as_the_server_asks(serve, monkeypatch, wait, least, most):
    now, pauses = time.time(), []
    monkeypatch.setattr("rag_dialog.models.retries.time", Clock(now, pauses))
    header = "Retry-After", formatdate(now + 20, usegmt=True) if wait == "date" else wait
    server = serve(lambda r: completion(r, "Hi.") if pauses else (429, "{}", "text/plain", header))
    assert list(ChatModel("openai:m", server.url, 30).stream(PROMPT)) == ["Hi."]
    [pause] = pauses
    assert least <= pause <= most


@pytest.mark.parametrize(("wait", "pauses"), [("3600", []), ("inf", []), ("20", [20])])
def test_waits_that_would_pass_the_timeout_are_not_made(serve, monkeypatch, wait, pauses):
    made = []
    monkeypatch.setattr("rag_dialog.models.retries.time", Clock(0, made))
    server = serve(lambda r: (503, "{}", "text/plain", ("Retry-After", wait)))
    with pytest.raises(ModelError, match=f"a wait of {wait} s, and llm_timeout is 30 s"):
        list(ChatModel("openai:m", server.url, 30).stream(PROMPT))
    assert (made, len(server.requests)) == (pauses, len(pauses) + 1)


@pytest.mark.parametrize("ending", ["length", "model_length", "content_filter", "abort"])
@pytest.mark.parametrize("takes_schemas", [True, False])
def test_a_reply_that_the_server_cut_short_is_a_failure(serve, ending, takes_schemas):
    def respond(request):
        if b"response_format" in request.body and not takes_schemas:
            return 400, "{}"
        return completion(request, '{"holds": true} No, wait, it', ending)

    model = ChatModel("openai:m", serve(respond).url, 10)
    with pytest.raises(ModelError, match="cut its reply short"):
        list(model.stream(PROMPT))
    with pytest.raises(ModelError, match="cut its reply short"):
        model.structured(PROMPT, SCHEMA)


def test_a_reply_that_the_responses_api_left_incomplete_is_a_failure(serve):
    response = {
        **{"id": "r", "object": "response", "created_at": 0, "model": "m", "output": []},
        **{"parallel_tool_calls": False, "tool_choice": "auto", "tools": []},
        **{"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    }
    place = {"item_id": "i", "output_index": 0, "content_index": 0, "logprobs": []}
    events = [
        {"type": "response.output_text.delta", "delta": "It is not", **place},
        {"type": "response.incomplete", "response": response},
    ]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    server = serve(lambda request: (200, body, "text/event-stream"))
    model = ChatOpenAI(model="m", base_url=server.url, use_responses_api=True)
    with pytest.raises(ModelError, match="cut its reply short"):
        list(ChatModel(model, None, 10).stream(PROMPT))


@pytest.mark.parametrize(
    "ending",
    [{"stop_reason": "max_tokens"}, {"stopReason": "max_tokens"}, {"finish_reason": "MAX_TOKENS"}],
)
def test_other_providers_words_for_a_cut_are_known(ending):
    replies = iter([AIMessage('{"holds": true}', response_metadata=ending)] * 2)
    model = ChatModel(GenericFakeChatModel(messages=replies, disable_streaming=True), None, 10)
    with pytest.raises(ModelError, match="cut its reply short"):
        list(model.stream(PROMPT))
    with pytest.raises(ModelError, match="cut its reply short"):
        model.structured(PROMPT, SCHEMA)


def test_a_local_model_is_reached_directly_and_a_remote_one_through_the_proxy(serve, monkeypatch):
    proxy, local = (serve(lambda request: completion(request, "Hi.")) for _ in range(2))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("OLLAMA_HOST", f"localhost:{local.server_port}")
    models = [ChatModel("ollama:m", None, 10), ChatModel("openai:m", local.url, 10)]
    monkeypatch.delenv("OPENAI_PROXY")
    for model in (*models, ChatModel("qwen:m", "http://llm.invalid", 10)):
        assert list(model.stream(PROMPT)) == ["Hi."]
    assert len(local.requests) == 2
    assert [request.path for request in proxy.requests] == ["http://llm.invalid/chat/completions"]


def test_local_hosts_are_told_from_remote_ones():
    local = "[::1] 0.0.0.0 127.0.0.2 192.168.1.9 172.20.0.3 ollama host.docker.internal GPU.local."
    remote = "llm.example.com localhost.example.com 172.32.0.1 203.0.113.5 [2001:db8::1]"
    hosts = f"{local} {remote}".split()
    assert [host for host in hosts if is_local(f"http://{host}:8000/v1")] == local.split()


def reasoning_model(body):
    if "max_tokens" in body:
        return "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    return "temperature" in body and "'temperature' can only be 1."


REFUSALS = {
    "a reasoning model": (reasoning_model, {"max_completion_tokens"}),
    "no system role": (
        lambda body: len(body["messages"]) > 1 and "System role not supported",
        {"temperature", "max_tokens"},
    ),
    "no streaming": (
        lambda body: body.get("stream") and "You must be verified to stream this model.",
        {"temperature", "max_tokens"},
    ),
    "only streaming": (
        lambda body: not body.get("stream") and "Thinking must be off for non-streaming calls.",
        {"temperature", "max_tokens"},
    ),
    "no reason given": (
        lambda body: body.keys() - {"model", "messages", "stream"} and "Bad request.",
        set(),
    ),
}


@pytest.mark.parametrize(("refuses", "kept"), REFUSALS.values(), ids=REFUSALS)
def test_what_a_server_refuses_is_left_out_and_not_sent_again(serve, refuses, kept):
    def respond(request):
        if reason := refuses(json.loads(request.body)):
            return 400, json.dumps({"error": {"message": reason}})
        return completion(request, "{}")

    server = serve(respond)
    model = ChatModel("openai:m", server.url, 10)
    for _ in range(2):
        server.requests.clear()
        assert (list(model.stream(PROMPT)), model.structured(PROMPT, SCHEMA)) == (["{}"], {})
    streamed, _ = (json.loads(request.body) for request in server.requests)
    assert streamed.keys() - {"model", "messages", "stream"} == kept
    assert streamed["messages"][0]["content"].startswith(PROMPT.instructions)


def test_a_refusal_of_one_request_changes_nothing_for_the_next(serve):
    server = serve(lambda r: (400, "{}") if b"rude" in r.body else completion(r, "{}"))
    model = ChatModel("openai:m", server.url, 10)
    with pytest.raises(ModelError, match="HTTP 400"):
        model.structured(Prompt("Be rude.", "{}"), SCHEMA)
    model.structured(PROMPT, SCHEMA)
    assert json.loads(server.requests[-1].body).keys() >= {"temperature", "response_format"}


def test_the_reply_is_given_only_the_room_that_the_prompt_leaves(serve):
    server = serve(lambda request: completion(request, "Hi."))
    list(ChatModel("vllm:m", server.url, 10).stream(Prompt("word " * 2000, "{}")))
    assert 1024 <= json.loads(server.requests[0].body)["max_tokens"] <= 4096 - 2000


@pytest.mark.parametrize(
    ("model", "url", "context"),
    [
        ("ollama:qwen3", "http://llm.invalid/v1", 4096),
        ("openai:gpt-4o", "http://localhost:8000/v1", 4096),
        ("openai:gpt-4o", None, 32_768),
        ("deepseek:m", "http://llm.invalid/v1", 32_768),
        (ScriptedModel(replies=[]), None, 4096),
        (ScriptedModel(replies=[], profile={"max_input_tokens": 8192}), None, 8192),
    ],
)
def test_only_a_hosted_model_is_taken_to_have_a_large_context(model, url, context):
    assert ChatModel(model, url, 10).budget.context == context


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
