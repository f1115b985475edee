"""Triggers, topics, sub-trees, and a position that outlives its process."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rag_dialog import RagDialogError, load_bot

TRIGGERS = """
node("#trigger#", {}) >> [intent("wants a bag") >> ask("bag") >> say("bag {bag}"),
                          intent("complains") >> ask("grievance") >> say("sorry")]
"""
TOPICS = """
tea = intent("tea", re_enter_intent="more tea", re_enter_intent_constraint="a new order")
first = ask("wish", "topic") >> [
    tea >> say("tea it is") >> ask("leaf") >> ask("milk") >> say("{leaf} {milk}"),
    intent("cake") >> ask("slice") >> say("{slice} cake"),
    intent("hours") >> say("9 to 5"),
]
start() >> [first, ask("pay")]
"""


def test_a_trigger_returns_and_starts_afresh_each_time(play):
    source = TRIGGERS + "start() >> say('hi') >> ask('size') >> ask('last')"
    messages = "bag=early", "wants a bag", "bag=paper", "wants a bag", "bag=jute; size=big"
    assert play(source, *messages, "wants a bag; bag=cloth")[1:] == [
        *("size?", "bag?", "bag paper | size?", "bag?", "bag jute | last?", "bag cloth | last?")
    ]


def test_triggers_nest_but_not_in_themselves(play):
    messages = "wants a bag", "wants a bag", "complains", "grievance=slow", "bag=paper"
    assert play(TRIGGERS + "start() >> ask('size')", *messages)[1:] == [
        *("bag?", "bag?", "grievance?", "sorry | bag?", "bag paper | size?")
    ]


@pytest.mark.parametrize("graph", ["ask('size') >> ask('last')", "[ask('size'), ask('last')]"])
def test_a_trigger_waits_for_an_item_that_was_cleared(play, graph):
    first = "start(intent_trigger=[{'intent': 'wants a bag', 'function': clear('size')}])"
    assert play(
        f"{TRIGGERS}{first} >> {graph}", "size=big", "wants a bag", "size=tiny", "bag=jute"
    )[2:] == ["size?", "bag?", "bag jute | last?"]


def test_a_trigger_takes_the_message_from_a_multi_turn_node_and_comes_back(play):
    source = """
    talk = loop(extract_info=[{"infoitem": "{size}"}], execute_function=note("ran"))
    start() >> do(put(_多轮交互动态提示词_="go on")) >> talk
    """
    replies = play(TRIGGERS.replace("\n", "\n    ") + source, "wants a bag; size=big", "bag=jute")
    assert replies == ["LLM: go on", "bag?", "bag jute | LLM: go on"]
    assert "size" not in play.chat.items


def test_a_topic_that_was_left_resumes_when_the_newer_one_ends(play):
    messages = "wish=tea; leaf=green; slice=early", "wish=cake", "slice=thin", "milk=oat"
    assert play(TOPICS, *messages)[1:] == [
        *("tea it is | milk?", "slice?", "thin cake | milk?", "green oat | pay?")
    ]


def test_a_topic_resumes_when_it_is_named_and_opens_after_its_node_too(play):
    messages = "wish=tea", "wish=cake", "wish=tea; leaf=green", "milk=oat", "slice=thin"
    assert play(TOPICS, *messages, "wish=hours", "wish=tea", "wish=cake; slice=fat")[2:] == [
        *("slice?", "milk?", "green oat | slice?", "thin cake | pay?"),
        *("9 to 5 | pay?", "pay?", "fat cake | pay?"),
    ]


def test_re_entry_clears_the_topic_but_keeps_what_the_message_gives(play):
    messages = "wish=tea; leaf=green; milk=oat", "more tea; milk=soy", "leaf=black"
    assert play(TOPICS, *messages)[2:] == ["tea it is | leaf?", "black soy | pay?"]


def test_a_sub_tree_shares_items_and_inherits(play, tree, write, model):
    write("wrapping.md", "# Wrapping\nGift wrapping costs two pounds.")
    part = """
    own = {"response_scripts": [{"intent": "sighs", "response": "inner"}],
           "static_reference_information": "wrapping"}
    node("#start#", own) >> ask("paper") >> ask("bow") >> say("<wrap the {size} one>")
    node("#trigger#", {}) >> intent("wants a card") >> say("card")
    """
    tree(part, "包装.py")
    source = """
    first = start(response_scripts=[{"intent": "is rude", "response": "outer"}])
    first >> ask("size") >> call("包装") >> say("back with {bow}") >> ask("last")
    node("#trigger#", {}) >> intent("complains") >> say("sorry")
    """
    price = "What does gift wrapping cost?"
    inside = "is rude; sighs; complains; wants a card", price, "bow=red"
    replies = play(
        source, price, "size=big; paper=gold", *inside, "sighs; wants a card", not_found="No."
    )
    assert replies[1:4] == ["No. | size?", "bow?", "outer | inner | sorry | card | bow?"]
    assert replies[4].startswith("Gift wrapping costs two pounds.")
    assert replies[5:] == ['LLM: wrap the "big" one | back with red | last?', "last?"]
    assert all("Your role: clerk" in instructions for instructions, _ in model.calls)
    assert sum('"quote"' in instructions for instructions, _ in model.calls) == 6


def test_re_entry_covers_a_sub_tree_and_terminate_ends_its_caller(play, tree):
    tree("start() >> ask('leaf') >> ask('milk') >> node('#动作#结束', {})", "tea.py")
    source = """
    topics = [intent("tea", re_enter_intent="more tea") >> call("tea.py"), intent("cake")]
    start() >> [ask("wish", "topic") >> topics, say("never")]
    """
    assert play(source, "wish=tea; leaf=green", "more tea", "leaf=red; milk=oat")[1:] == [
        *("milk?", "leaf?", "[finished]")
    ]


def test_with_no_llm_an_answer_is_not_read_again_as_the_sub_trees(play, tree):
    tree("start() >> ask('return_date') >> ask('phone')", "more.py")
    source = "start() >> ask('visit_date') >> call('more')"
    assert play(source, "Friday, and my phone is 555 123 4567", llm=None)[1] == "return_date?"
    assert play.chat.items == {"visit_date": "2025-03-07", "phone": "5551234567"}


def test_with_no_llm_topics_are_switched_by_meaning(play):
    source = """
    start() >> ask("wish", "topic") >> [intent("wants to book a flight") >> ask("flight_date"),
                                        intent("wants to book a hotel") >> ask("address")]
    """
    messages = "I need a plane ticket", "actually I want to reserve a hotel first", "4 Elm Row"
    assert play(source, *messages, llm=None)[1:] == ["flight_date?", "address?", "flight_date?"]


def test_a_conversation_resumes_in_another_process(open_chat, tree, python, write):
    source = TRIGGERS + TOPICS
    chat = open_chat(source)
    for message in ("wish=tea; leaf=green", "wish=cake", "wants a bag"):
        chat.send(message)
    program = (
        "import json, rag_dialog; bot = rag_dialog.load_bot('shop.py');"
        "chat = bot.restore(open('saved.json').read());"
        "print(json.dumps([chat.send(each).text for each in ('jute', 'thin', 'oat')]))"
    )
    write("saved.json", chat.save())
    assert json.loads(python("-c", program).stdout) == [
        *("bag jute\n\nslice?", "thin cake\n\nmilk?", "green oat\n\npay?")
    ]
    reworded = load_bot(tree(source.replace("bag {bag}", "a {bag} bag")))
    assert reworded.restore(chat.save()).send("jute").text == "a jute bag\n\nslice?"
    with pytest.raises(RagDialogError, match="nodes were changed"):
        load_bot(tree(source.replace(', ask("pay")', ""))).restore(chat.save()).send("jute")


def test_any_messages_leave_the_walk_waiting_where_a_restored_copy_waits(tree, model, clock):
    source = TRIGGERS + TOPICS.replace(
        'ask("pay")', 'ask("pay") >> [equals("pay", "no") >> again("wish"), do(clear("pay"))]'
    ).replace('say("{slice} cake")', 'equals("slice", "fat") >> again("slice")')
    bot, other = (load_bot(tree(source), llm=model, clock=clock) for _ in range(2))
    parts = "wish=tea|wish=cake|wish=hours|more tea|leaf=green|leaf=red|milk=oat|slice=fat"
    parts += "|slice=thin|pay=no|pay=cash|wants a bag|complains|bag=jute|grievance=slow|pass"
    message = st.lists(st.sampled_from(parts.split("|")), min_size=1, max_size=3).map("; ".join)

    @settings(suppress_health_check=list(HealthCheck), max_examples=40)
    @given(st.lists(message, min_size=4, max_size=12))
    def check(messages):
        chat = bot.conversation()
        for each in messages:
            copy, reply = other.restore(chat.save()), chat.send(each)
            assert copy.send(each) == reply
            if reply.end_reason:
                break
            assert reply.text.endswith("?")
            assert reply.text.split("\n")[-1][:-1] not in chat.items

    check()
