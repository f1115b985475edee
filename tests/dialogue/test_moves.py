"""Messages that steer a conversation, several questions at once, and the language policy."""

import re

import pytest

from rag_dialog import Bot, MultiTurnNode
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.understand.acts import ActReader
from rag_dialog.models.scales import Scale
from rag_dialog.text.clauses import group_questions, split_clauses

FINES = "How much does an overdue book cost?"
TEA = """# Making tea
## Brewing
1. Boil the water.
2. Warm the pot.
3. Add the leaves.
## Serving
Pour the tea through a strainer.
"""


@pytest.fixture(scope="module")
def acts(encoder):
    return ActReader(encoder, Scale())


@pytest.mark.parametrize(
    ("message", "move"),
    [
        ("Sorry, can you say that again?", "repeat"),
        ("再说一遍", "repeat"),
        ("ok done, what next?", "next"),
        ("然后呢", "next"),
        ("what comes after step 2?", "step 3"),
        ("第三步是什么", "step 3"),
        ("no, that's not it", "wrong"),
        ("不是这个", "wrong"),
        ("not that, I meant the pool", "wrong: I meant the pool"),
        ("let's start over", "restart"),
        ("重新开始", "restart"),
        ("this is useless, I want a real person", "person"),
        ("转人工", "person"),
        ("what do I do next if it blisters?", None),
        ("do I repeat the dose?", None),
        ("how do I reset it?", None),
        ("can I reset it?", None),
        ("may we restart that one?", None),
        ("could it be reset", None),
        ("这个能不能重置", None),
        ("請再說一遍", "repeat"),
        ("幫我轉人工", "person"),
        ("人工呼吸怎么做", None),
        ("are you a real person?", None),
        ("what is wrong with him?", None),
        ("something is wrong", None),
        ("should I keep going?", None),
        ("do I repeat it?", None),
    ],
)
def test_a_move_is_told_from_a_question(acts, message, move):
    act = acts.read(message, under_way=True)
    said = act and (f"step {act.step}" if act.step else f"{act.kind}: {act.rest}".strip(": "))
    assert said == move


DECLINED = """I dont want to talk to a human|I don’t need an agent|do not transfer me
no human please
I'd rather not speak to a person|no need to connect me to an operator
never put me through to staff
please don't get me a manager|I didn't ask for a human|a human is not needed|no agents, thanks
I don't want you to transfer me to an agent|stop transferring me to customer service
I want to sort this out without talking to anyone|don't escalate this
不要转人工|我不想找人工客服|别给我转人工|不用转接真人|无需人工|人工就不用了|我没说要转人工|先不转人工了
我不想跟人聊|不需要你转人工"""
REQUESTED = """no, I want a human|I don't want a bot, I want a human|no, agent please
I dont want to talk to a bot get me a person|this is not helping, transfer me to an agent
why won't you transfer me to a human|can't I speak to a person?|not you, a real person
不要机器人，转人工|不要机器人我要人工|能不能转人工|不对，转人工|再不转人工我就投诉
不好意思，转人工|怎么还不转人工|can't I just talk to a human?"""


def test_a_negated_request_for_a_person_is_no_request(bot, talk):
    def hands_over(message):
        return talk(bot, message)[0].end_reason == "handed_over"

    assert [each for each in re.split(r"[|\n]", DECLINED) if hands_over(each)] == []
    assert [each for each in re.split(r"[|\n]", REQUESTED) if not hands_over(each)] == []


@pytest.mark.parametrize(
    "message",
    [
        *("I can't do this without a human", "I dont care just give me an agent"),
        *("never mind get me an agent", "不满意转人工", "不想等了转人工", "怎么还不转人工"),
        *("有没有真人", "is there no human"),
    ],
)
def test_a_negation_of_something_else_declines_no_person(acts, message):
    act = acts.read(message, under_way=False)
    assert act is None or act.kind == "person"


def test_a_move_in_unforeseen_words_is_recognised_by_meaning(bot, talk):
    message = "could a living member of your team take this over"
    assert talk(bot, message)[0].end_reason == "handed_over"


def test_saying_it_again_repeats_the_last_real_reply(bot, talk):
    answer, _, again, refusal, once_more = talk(
        bot, FINES, "thanks", "say that again", "Who painted the Mona Lisa?", "pardon?"
    )
    assert again == answer
    assert (once_more.status, once_more.text) == ("not_found", refusal.text)


def test_deleted_text_is_not_said_again(bot, write):
    bot.kb.sync(write("zoo.md", "# Zoo\nThe penguins are fed at noon."))
    chat = bot.conversation()
    assert "noon" in chat.send("When are the penguins fed?").text
    bot.kb.sync(write("zoo.md", "# Museum\nEntry is free."))
    assert chat.send("say that again").status == "not_found"


def test_a_step_can_be_asked_for_first_if_a_document_calls_it_so(bot, talk, write):
    bot.kb.sync(write("tea.md", TEA))
    assert talk(bot, "What is step 2?")[0].status == "scripted"
    bot.kb.sync(write("boiler.md", "# Boiler\n\nStep 1: Open the valve.\n\nStep 2: Light it."))
    assert "Light it." in talk(bot, "What is step 2?")[0].text


def test_what_next_goes_through_the_steps_and_then_the_sections(bot, talk, write):
    bot.kb.sync(write("tea.md", TEA))
    replies = talk(bot, "what next?", "How do I brew tea?", "step 2?", *["what next?"] * 3)
    assert [reply.text.split("\n")[0] for reply in replies[2:5]] == [
        "2. Warm the pot.",
        "3. Add the leaves.",
        "Pour the tea through a strainer.",
    ]
    assert (replies[0].status, replies[5].status) == ("scripted", "scripted")


def test_a_rejected_answer_gives_way_to_the_next_best_until_none_is_left(kb, talk):
    first, *others = talk(Bot(kb, clarify=False), "When does it open?", *["no, that's not it"] * 6)
    given = [reply.sources[0] for reply in (first, *others) if reply.status == "answered"]
    assert {tuple(source.headings) for source in given[:2]} == {
        ("Library", "Opening hours"),
        ("Swimming pool", "Opening hours"),
    }
    assert len({source.id for source in given}) == len(given)
    assert others[-1].status == "scripted" and others[-1].text.endswith("?")


def test_starting_over_forgets_the_topic_and_keeps_the_items(bot, talk):
    chat = bot.conversation(items={"name": "A"})
    chat.send("Does the swimming pool give lessons?")
    assert chat.send("start over").status == "scripted"
    assert chat.send("When does it open?") == talk(bot, "When does it open?")[0]
    state = chat._session.state
    assert state.items == {"name": "A"}
    assert State.model_validate_json(state.model_dump_json()) == state


def test_starting_over_forgets_messages_that_were_never_searched(kb, talk):
    def note(ctx):
        if "ticket" in ctx.message:
            ctx.say("Noted.")

    bot = Bot(kb, flow=MultiTurnNode(function=note))
    earlier, question = "a swimming pool ticket, please", "When does it open?"
    fresh, steered = talk(bot, question)[0], talk(bot, earlier, question)[1]
    assert steered != fresh == talk(bot, earlier, "start over", question)[2]


@pytest.mark.parametrize(
    "message", ["asdfgh", "sdkfj skdjf", "qwerty", "👍", "👍🏽", "😭😭", "..."]
)
def test_what_means_nothing_is_not_answered_from_the_last_topic(bot, talk, message):
    _, nothing, after = talk(
        bot, "Does the swimming pool give lessons?", message, "When does it open?"
    )
    assert nothing.status in ("not_found", "scripted") and not nothing.sources
    assert after.sources[0].headings == ["Swimming pool", "Opening hours"]


def test_asking_for_a_person_hands_over(kb, talk):
    bot = Bot(kb, handover={"en": "Ring {desk}.", "zh": "请拨 {desk}。"}, contacts={"desk": "55"})
    english, chinese = talk(bot, "can I talk to a human?", "转人工")
    assert (english.status, english.end_reason) == ("scripted", "handed_over")
    assert (english.text, chinese.text) == ("Ring 55.", "请拨 55。")


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("I have a flat. What should I do?", 1),
        ("Should I use a patch, or a new tube?", 1),
        ("What are the hours, prices and rules?", 1),
        ("When does it open and how much is it?", 2),
        ("Is it open? It is raining. And the pool?", 2),
        ("几点开门？多少钱？另外怎么办卡", 3),
    ],
)
def test_questions_are_counted(message, count):
    assert len(group_questions(split_clauses(message))) == count


def test_each_of_several_questions_is_answered_or_refused(bot, talk):
    [reply] = talk(bot, f"{FINES} Who painted the Mona Lisa? How do I fix a flat bike tyre?")
    fines, puncture = reply.sources[:2]
    assert (fines.headings[0], puncture.headings) == ("Library", ["Bicycles", "Punctures"])
    assert reply.text.index(fines.text) < reply.text.index(puncture.text)
    assert reply.text.endswith("About “Who painted the Mona Lisa?”: Not here.")


@pytest.mark.parametrize(
    ("question", "notice"),
    [
        ("What time does the canteen open in the morning?", "I have this only in Chinese:"),
        ("自行车轮胎没气了怎么办？", "这部分内容只有英文版："),
    ],
)
def test_a_source_in_the_other_language_is_quoted_or_refused(kb, talk, question, notice):
    [quoted] = talk(Bot(kb), question)
    assert quoted.text.startswith(f"{notice}\n\n{quoted.sources[0].text}")
    strict = Bot(kb, other_language="refuse", not_found="No.")
    [refused], [own] = talk(strict, question), talk(strict, FINES)
    assert (refused.text, refused.reason, refused.sources) == ("No.", "other_language", [])
    assert own.status == "answered"
