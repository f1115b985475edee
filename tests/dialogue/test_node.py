import pytest

from rag_dialog import (
    DYNAMIC_PROMPT,
    EXIT_REASON,
    Bot,
    InfoItem,
    MultiTurnNode,
    RagDialogError,
    Script,
    UsageError,
)

ITEMS = [InfoItem("place", options=["Library", "Swimming pool"]), InfoItem("date", repeat=True)]


def book(ctx):
    if not ctx["place"]:
        ctx.say("Where?", asks="place")
    elif not ctx["date"]:
        ctx.say({"en": "Which day?", "zh": "哪天？"}, asks="date")
    else:
        ctx.say(f"Booked for {ctx['date']}.")
        ctx[EXIT_REASON] = "booked"


@pytest.fixture
def chat_with(kb, reranker, clock):
    def chat_with(llm=None, items=ITEMS, **node):
        flow = MultiTurnNode(items=items, **node)
        bot = Bot(kb, flow=flow, llm=llm, not_found="Not here.", clock=clock, check=False)
        return bot.conversation()

    return chat_with


def test_a_side_question_is_answered_and_the_booking_goes_on(chat_with):
    chat = chat_with(function=book)
    assert chat.opening is None
    assert chat.send("the swimming pool please").text == "Which day?"
    aside = chat.send("When does it open?")
    assert (aside.status, aside.sources[0].headings) == (
        "answered",
        ["Swimming pool", "Opening hours"],
    )
    assert aside.text.endswith("\n\nWhich day?")
    missed = chat.send("Who wrote Hamlet?")
    assert (missed.status, missed.text) == ("not_found", "Not here.\n\nWhich day?")
    done = chat.send("Friday")
    assert done.text == "Noted, date: 2025-03-07.\n\nBooked for 2025-03-07."
    assert (done.end_reason, chat.items[EXIT_REASON[1:-1]]) == ("finished", "booked")
    with pytest.raises(UsageError, match="has ended"):
        chat.send("hello")


@pytest.mark.parametrize("message", ["hello", "thanks", "Library", "blah blah", "我不想订了"])
def test_only_a_real_question_gets_the_not_found_text(chat_with, message):
    reply = chat_with(exit_intents=["不想订了"]).send(message)
    assert reply.status == "scripted"
    assert "Not here." not in reply.text
    assert reply.text or reply.end_reason


def test_the_function_sees_this_turns_items_and_its_prompt_steers_this_reply(chat_with, model):
    def steer(ctx):
        if ctx["place"] and not ctx["date"]:
            ctx[DYNAMIC_PROMPT] = f"ask when to book the {ctx['place']}"

    chat = chat_with(model, function=steer, prompt="greet")
    assert chat.opening.text == "LLM: greet"
    assert chat.send("place=library").text == "LLM: ask when to book the Library"
    assert chat.send("date=Friday").text.endswith("LLM: ask when to book the Library")
    assert chat.items["place"] == "Library"
    missed = chat.send("Who wrote Hamlet?")
    assert missed.text == "Not here.\n\nLLM: ask when to book the Library"
    answered = chat.send("What does an overdue library book cost?")
    assert "[1] LLM: ask when to book the Library\n\nSource: [1] Library" in answered.text


def test_the_first_exit_intent_wins_unless_code_gave_a_reason(chat_with, model):
    def reason(message, function=None):
        chat = chat_with(model, function=function, exit_intents=["gives up", "puts it off"])
        assert chat.send(message).end_reason == "finished"
        return chat.items[EXIT_REASON[1:-1]]

    assert reason("puts it off; gives up") == "gives up"
    assert reason("puts it off") == "puts it off"
    assert reason("gives up", lambda ctx: ctx.__setitem__(EXIT_REASON, "code")) == "code"


def test_a_user_who_leaves_is_asked_nothing_more(chat_with, model):
    assert chat_with(model, function=book, exit_intents=["gives up"]).send("gives up").text == ""


def test_the_last_prompt_is_spoken_and_then_cleared(chat_with, model):
    def leave(ctx):
        ctx[DYNAMIC_PROMPT], ctx[EXIT_REASON] = "give number 7", "done"

    chat = chat_with(model, function=leave)
    assert chat.send("place=Library").text == "LLM: give number 7"
    assert DYNAMIC_PROMPT[1:-1] not in chat.items


def test_items_and_all_intents_share_one_structured_call(chat_with, model):
    scripts = [Script("is rude", "Please be kind.")]
    chat = chat_with(model, function=book, exit_intents=["gives up"], scripts=scripts)
    assert chat.send("place=Library; is rude").text == "Please be kind.\n\nWhich day?"
    [(instructions, _)] = model.calls
    assert all(f'"{each}"' in instructions for each in ("place", "date", "gives up", "is rude"))


def test_a_script_is_matched_by_the_encoder_and_comes_before_the_documents(chat_with):
    chat = chat_with(scripts=[Script("asks when the library closes", "Ask at the desk.")])
    assert chat.send("When does the library close?").text == "Ask at the desk."


@pytest.mark.parametrize(
    "node",
    [
        {"function": lambda ctx: ctx.__setitem__(DYNAMIC_PROMPT, "secret instruction")},
        {"scripts": [Script("asks for the library", "<secret instruction>")]},
    ],
)
def test_a_prompt_with_no_llm_is_an_error_that_names_the_node(chat_with, node):
    chat = chat_with(name="The desk", **node)
    with pytest.raises(UsageError, match=r"The desk has a .*prompt.*--llm") as error:
        chat.send("I ask for the library")
    assert "secret" not in str(error.value)


def test_a_turn_that_fails_leaves_the_conversation_as_it_was(chat_with, model):
    def fragile(ctx):
        ctx["touched"] = ctx["touched"].as_str() + "x"
        ctx[DYNAMIC_PROMPT] = f"say {1 / (ctx['place'] != 'Library')}"

    chat = chat_with(model, function=fragile)
    chat.send("date=Friday")
    before = chat.save()
    with pytest.raises(RagDialogError, match=r"failed: ZeroDivisionError.*test_node.py, line"):
        chat.send("place=Library")
    model.replies = [model.replies[0], ""]
    with pytest.raises(RagDialogError, match="node failed: The LLM's reply was empty"):
        chat.send("place=Swimming pool")
    assert chat.save() == before


def test_when_the_model_is_down_the_built_in_extractor_reads_the_message(chat_with, model, caplog):
    model.replies = ["no JSON here"]
    assert chat_with(model, function=book).send("the library please").text == "Which day?"
    assert "read without it" in caplog.text


def test_a_bot_needs_no_documents_and_a_name_keeps_the_language(clock):
    def ask(ctx):
        ctx.say({"en": "Name?", "zh": "姓名？"}, asks="姓名")

    chat = Bot(None, flow=MultiTurnNode(items=[InfoItem("姓名")], function=ask)).conversation()
    assert [chat.send(each).text for each in ("你好", "Li Ming")] == ["姓名？"] * 2
    assert chat.items == {"姓名": "Li Ming"}


def test_a_saved_conversation_is_checked(bot):
    saved = bot.conversation("mine").save()
    assert bot.restore(saved).id == "mine"
    for wrong in ("{", saved.replace('"format_version":1', '"format_version":2')):
        with pytest.raises(UsageError, match="not a conversation that this release can read"):
            bot.restore(wrong)


@pytest.mark.parametrize(
    "wrong", [{"items": ["date"]}, {"exit_intents": "stop"}, {"function": lambda: 1}, {"prompt": 1}]
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        MultiTurnNode(**wrong)


def test_a_move_is_not_stored_as_free_text(talk):
    def ask(ctx):
        if "address" not in ctx:
            ctx.say("What is your address?", asks="address")

    chat = Bot(None, flow=MultiTurnNode(items=[InfoItem("address")], function=ask)).conversation()
    for message in ("hello", "start over", "say that again", "that's not what I asked"):
        assert chat.send(message).text.endswith("What is your address?")
    chat.send("4 Elm Row")
    assert chat.items == {"address": "4 Elm Row"}
