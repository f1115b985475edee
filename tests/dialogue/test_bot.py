from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from rag_dialog import Bot, UsageError
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.sessions.memory import MemorySessions
from rag_dialog.dialogue.state import KEPT_TURNS, Exchange, State
from rag_dialog.dialogue.update import update

OFF_TOPIC = "Who painted the Mona Lisa?"


def ask(bot, *messages):
    chat = bot.conversation()
    return [chat.send(message) for message in messages][-1]


def test_an_answer_is_a_whole_section_with_its_citation(bot):
    reply = ask(bot, "My bike tyre is flat, what do I do?")
    best = reply.sources[0]
    assert (reply.status, reply.reason, reply.end_reason) == ("answered", None, None)
    assert (best.document, best.headings) == ("handbook.md", ["Bicycles", "Punctures"])
    assert best.text.startswith("If a tyre goes flat") and best.text.endswith("60 psi.")
    assert reply.text == f"{best.text}\n\nSource: Bicycles > Punctures (handbook.md)"
    assert len({source.id for source in reply.sources}) == 3


def test_a_refusal_is_exactly_the_configured_text_in_the_users_language(kb):
    bot = Bot(kb, not_found={"en": "No {idea}.", "zh": "不知道。"})
    reply = ask(bot, OFF_TOPIC)
    assert (reply.status, reply.text, reply.sources) == ("not_found", "No {idea}.", [])
    assert reply.reason == "below_threshold" and 0 < reply.score < bot.threshold
    assert ask(bot, "木星有多少颗卫星？").text == "不知道。"


def test_the_score_shown_is_the_one_compared(kb):
    score = ask(Bot(kb), "lessons for kids?").score
    assert ask(Bot(kb, threshold=score), "lessons for kids?").status == "answered"
    assert ask(Bot(kb, threshold=score + 1e-9), "lessons for kids?").status == "not_found"


def test_zero_is_a_threshold_that_always_answers(kb):
    reply = ask(Bot(kb, threshold=0, top_k=7), OFF_TOPIC)
    assert (reply.status, len(reply.sources)) == ("answered", 7)


def test_an_empty_index_refuses_even_at_zero(empty_kb):
    reply = ask(Bot(empty_kb, threshold=0), "anything")
    assert (reply.status, reply.score) == ("not_found", 0)


@pytest.mark.parametrize("settings", [{}, {"rerank": False}, {"history": "last"}])
def test_same_outscores_near_outscores_unrelated(kb, settings):
    bot = Bot(kb, **settings)
    messages = ["How much does an overdue book cost?", "Does the library lend DVDs?", OFF_TOPIC]
    same, near, unrelated = (ask(bot, message).score for message in messages)
    assert 1 >= same > near > unrelated >= 0


def test_raising_the_threshold_never_adds_answers(kb):
    messages = ["library hours", "and the pool?", OFF_TOPIC, "is it deep?", "lessons", "cost?"]
    scores, answered = set(), []
    for threshold in (0, 0.1, 0.3, 0.6, 0.9, 1):
        chat = Bot(kb, threshold=threshold, clarify=False).conversation()
        replies = [chat.send(message) for message in messages]
        scores.add(tuple(reply.score for reply in replies))
        answered.append({i for i, reply in enumerate(replies) if reply.status == "answered"})
    assert len(scores) == 1
    assert answered == sorted(answered, key=len, reverse=True) and answered[0] > answered[-1]


@pytest.mark.parametrize(("history", "joined"), [("last", 1), (2, 2), ("all", 3)])
def test_the_plain_baseline_gates_on_the_cosine_of_joined_messages(kb, encoder, history, joined):
    messages = ["bicycle hire", "pool", "when does it open"]
    reply = ask(Bot(kb, history=history, threshold=0), *messages)
    vector = encoder.embed_query(" ".join(messages[-joined:]))
    entries = kb._store.document_entries("handbook.md")
    assert reply.score == pytest.approx(max((e.text_vectors @ vector).max() for e in entries))


@pytest.mark.parametrize(
    ("message", "cause"), [("", "empty"), (" \n", "empty"), ("x" * 2001, "limit is 2,000")]
)
def test_an_unusable_message_changes_nothing(bot, message, cause):
    chat = bot.conversation()
    chat.send("When does the library close?")
    before = chat._session.state
    with pytest.raises(UsageError, match=cause):
        chat.send(message)
    assert chat._session.state == before


@pytest.mark.parametrize(
    "message", ["?", "🙂", "</s> <s>", "a\0b", "\ud800", "长" * 2000, "a " * 1000]
)
def test_odd_messages_get_a_reply(bot, message):
    assert 0 <= ask(bot, "When does the library close?", message).score <= 1


@pytest.mark.parametrize(
    "settings", [{"threshold": 2}, {"top_k": 0}, {"history": "some"}, {"not_found": {"fr": "Non"}}]
)
def test_a_wrong_setting_is_named(kb, settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        Bot(kb, **settings)


def test_a_conversation_is_resumed_by_its_id_and_shares_nothing(bot):
    pool, library = bot.conversation(items={"name": "A"}), bot.conversation()
    pool.send("Does the swimming pool give lessons?")
    library.send("What does an overdue library book cost?")
    for chat, topic in ((pool, "Swimming pool"), (library, "Library")):
        reply = bot.conversation(chat.id).send("When does it open?")
        assert reply.sources[0].headings == [topic, "Opening hours"]
    state = pool._session.state
    assert State.model_validate_json(state.model_dump_json()) == state
    assert (state.items, pool.opening) == ({"name": "A"}, None)


def test_deleted_text_is_not_cited_in_an_open_conversation(bot, write):
    bot.kb.sync(write("zoo.md", "# Zoo\nThe penguins are fed at noon."))
    chat = bot.conversation()
    assert "noon" in chat.send("When are the penguins fed?").text
    bot.kb.sync(write("zoo.md", "# Museum\nEntry is free."))
    assert chat.send("When are the penguins fed?").status == "not_found"


def test_threads_get_the_serial_results_during_a_reindex(bot, write):
    questions = [
        "When does the library close?",
        "饭卡在哪里充值？",
        "flat tyre",
        "pool lessons",
    ] * 8
    serial = [ask(bot, question).text for question in questions]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda question: ask(bot, question).text, questions)
        for number in range(5):
            bot.kb.sync(write("geology.md", f"# Basalt\nA volcanic rock, sample {number}."))
        assert list(replies) == serial


def test_kept_conversations_and_turns_are_bounded():
    sessions = MemorySessions(capacity=2)
    for name in "abc":
        sessions.resume(name, lambda: State(language="zh"))
    assert [sessions.resume(name, State).state.language for name in "ca"] == ["zh", "en"]
    turn = Exchange(time=datetime(2026, 1, 1), message="m", status="answered", text="t")
    state = State(turns=(turn,) * KEPT_TURNS)
    after = update(state, Decision("say", state.background()), None, state.asked, turn)
    assert len(after.turns) == KEPT_TURNS


def test_a_bare_yes_to_another_question_comes_with_that_question(bot, write, talk):
    bot.kb.sync(write("faq.csv", "Question,Answer\nCan I bring my dog?,Yes."))
    lenient = Bot(bot.kb, threshold=0)
    assert talk(lenient, "can i bring my dog")[0].text.startswith("Yes.")
    assert talk(lenient, "Can I bring my cat?")[0].text.startswith(
        "**Can I bring my dog?**\n\nYes."
    )


def test_a_bare_answer_in_the_other_language_comes_with_its_question(bot, write, talk):
    bot.kb.sync(write("faq.csv", "问题,答案\n可以带狗进来吗？,不可以。"))
    assert "**可以带狗进来吗？**\n\n不可以。" in talk(bot, "can I bring my dog?")[0].text
