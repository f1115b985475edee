import openai
import pytest

from rag_dialog import Bot, Reference, load_bot
from rag_dialog.testing import ScriptedModel
from tests.server.clients import complete, say, transcript

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
FIRST, FOLLOW_UP = "Tell me about swimming lessons", "When does it open?"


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


def test_an_emergency_that_had_no_reply_is_not_lost_behind_the_next_message(connect, first_aid):
    client, cry = connect(first_aid), "my aunt is not breathing"
    urgent = complete(client, cry).rag_dialog["urgent"]
    assert urgent and complete(client, cry, "", "are you there?").rag_dialog["urgent"] == urgent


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
    assert texts[1] == say(client, user="another") == bot.conversation().opening.text
    assert texts[-1].startswith("Booked: Dermatology") and last.rag_dialog["end_reason"]
    with pytest.raises(openai.ConflictError, match="has ended"):
        say(client, *texts, "more")


def test_the_opening_comes_with_the_first_reply_that_is_no_refusal(connect, guide):
    client = connect(Bot(guide.kb, opening="No advice.", not_found="Not here."))
    answer, texts = guide.conversation().send(FIRST).text, ["Who wrote Hamlet?", "Not here."]
    assert say(client, texts[0]) == "Not here." and say(client, "hello") == "No advice."
    assert say(client, FIRST) == say(client, *texts, FIRST) == f"No advice.\n\n{answer}"
    assert "No advice." not in say(client, FIRST, say(client, FIRST), FOLLOW_UP)
    chunks = complete(client, FIRST, stream=True)
    assert "".join(each.choices[0].delta.content or "" for each in chunks) == say(client, FIRST)


def test_the_disclaimer_follows_what_to_do_in_an_emergency(connect, first_aid):
    chat, cry = first_aid.conversation(), "my aunt is not breathing"
    assert "clinician" in chat.opening.text
    assert say(connect(first_aid), cry) == f"{chat.send(cry).text}\n\n{chat.opening.text}"
