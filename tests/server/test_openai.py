import openai
import pytest

from rag_dialog import Bot, Reference, load_bot
from rag_dialog.testing import ScriptedModel
from tests.server.clients import CHAT, KEYS, OTHER

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
FIRST, FOLLOW_UP = "Tell me about swimming lessons", "When does it open?"


@pytest.fixture
def connect(served):
    def connect(bot, **options):
        url = served(bot, **options).url
        return openai.OpenAI(base_url=f"{url}/v1", api_key=CHAT)

    return connect


def transcript(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def complete(client, *texts, **more):
    return client.chat.completions.create(model="any", messages=transcript(*texts), **more)


def say(client, *texts, **more):
    return complete(client, *texts, **more).choices[0].message.content


def test_the_model_is_listed(connect, counter):
    client = connect(counter, name="clerk")
    assert [model.id for model in client.models.list()] == ["clerk"]
    assert client.models.retrieve("clerk").id == "clerk"
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("other")


def test_replies_are_the_bots_own_streamed_or_not(connect, guide):
    client, direct, texts = connect(guide), guide.conversation(), []
    for message in (FIRST, FOLLOW_UP, "Who wrote Hamlet?", "饭卡怎么充值", "thanks"):
        reply, whole = direct.send(message), complete(client, *texts, message, temperature=0.5)
        assert whole.choices[0].message.content == reply.text
        assert whole.rag_dialog.items() >= reply.model_dump(mode="json").items()
        chunks = list(complete(client, *texts, message, stream=True))
        assert "".join(each.choices[0].delta.content or "" for each in chunks) == reply.text
        assert chunks[-1].choices[0].finish_reason == "stop"
        assert chunks[-1].rag_dialog["status"] == reply.status
        texts += [message, reply.text]


def test_the_clients_stream_helper_gets_no_reasoning(connect, guide):
    words = "Lessons run on Saturday mornings [1]. " * 5
    model = ScriptedModel(replies=[f"<think>Plotting.</think>{words}"], chunk_size=2)
    completions = connect(Bot(guide.kb, llm=model)).chat.completions
    with completions.stream(model="any", messages=transcript(FIRST)) as stream:
        message = stream.get_final_completion().choices[0].message
    assert message.role == "assistant" and message.content.startswith(words.strip())


def test_text_parts_work_like_a_string_and_a_picture_alone_is_refused(connect, guide):
    client = connect(guide)
    assert say(client, [PICTURE, {"type": "text", "text": FIRST}]) == say(client, FIRST)
    for texts, cause in [([[PICTURE]], "no images"), (["a", "b"], "user's"), ([], "no user")]:
        with pytest.raises(openai.BadRequestError, match=cause):
            say(client, *texts)
    system = [{"role": "system", "content": "Talk about the library."}, *transcript(FIRST)]
    told = client.chat.completions.create(model="any", messages=system)
    assert told.choices[0].message.content == say(client, FIRST)


def test_state_is_resumed_and_no_function_runs_again(connect, counter):
    client = connect(counter)
    assert say(client, "a") == "Turn 1." and say(client, "a", "Turn 1.", "b") == "Turn 2."
    assert say(client, "a", "Turn 1.", "b", "edited by the client", "c") == "Turn 3."
    assert say(client, "a", "Turn 1.", "b, edited") == "Turn 2."
    assert counter.calls == ["a", "b", "c", "b, edited"]


def test_a_flow_goes_on_after_a_lost_reply_or_a_refused_message(connect, counter):
    client = connect(counter)
    assert say(client, "a") == "Turn 1." and say(client, "a", "", "b") == "Turn 2."
    texts = "a", "", "b", "Turn 2.", "x" * 2001, "", "c"
    assert say(client, *texts) == "Turn 3." and say(client, *texts, "Turn 3.", "d") == "Turn 4."
    assert counter.calls == ["a", "b", "c", "d"]


def test_an_emergency_that_had_no_reply_is_not_lost_behind_the_next_message(connect, first_aid):
    client, cry = connect(first_aid), "my mum is not breathing"
    urgent = complete(client, cry).rag_dialog["urgent"]
    assert urgent and complete(client, cry, "", "are you there?").rag_dialog["urgent"] == urgent


def test_a_retry_runs_nothing_and_a_failure_is_not_retried_unasked(connect, counter):
    client, key = connect(counter), {"Idempotency-Key": "k"}
    assert [say(client, "a", extra_headers=key) for _ in range(2)] == ["Turn 1."] * 2
    with pytest.raises(openai.InternalServerError):
        say(client, "fail")
    assert counter.calls == ["a", "fail"]


def test_state_belongs_to_a_key_and_a_user_and_a_flow_is_not_replayed(connect, counter):
    client = connect(counter, **KEYS)
    say(client, "a", user="ana")
    for other, user in [(client.with_options(api_key=OTHER), "ana"), (client, "bo")]:
        with pytest.raises(openai.ConflictError, match="Start a new chat"):
            say(other, "a", "Turn 1.", "b", user=user)
    with pytest.raises(openai.AuthenticationError):
        say(client.with_options(api_key="wrong"), "a")
    assert counter.calls == ["a"]


def test_on_a_miss_the_topic_is_rebuilt_with_no_function(connect, guide):
    calls, wait = [], "How long is the wait?"
    reference = Reference(intent="asks how long the wait is", function=lambda ctx: calls.append(1))
    client = connect(Bot(guide.kb, references=[reference]))
    assert complete(client, FOLLOW_UP).rag_dialog["status"] == "clarify"
    details = complete(client, wait, "?", FIRST, "?", FOLLOW_UP).rag_dialog
    assert details["sources"][0]["headings"] == ["Swimming pool", "Opening hours"] and not calls
    say(client, wait)
    assert calls == [1]


def test_a_tree_opens_and_books(connect, root, clock, encoder, reranker):
    bot = load_bot(root / "examples/hospital.py", clock=clock)
    client, texts = connect(bot), []
    for message in ("hello", "Dermatology", "tomorrow morning", "Ana Ray", "07700 900123", "yes"):
        last = complete(client, *texts, message)
        texts += [message, last.choices[0].message.content]
    assert texts[1] == say(client) == bot.conversation().opening.text
    assert texts[-1].startswith("Booked: Dermatology") and last.rag_dialog["end_reason"]
    with pytest.raises(openai.ConflictError, match="has ended"):
        say(client, *texts, "more")
