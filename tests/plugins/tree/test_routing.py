import pytest

TRAVEL = ["book a flight", "cancel a flight", "book a hotel", "change a flight"]
POST = ["order milk", "cancel milk", "order the newspaper", "unsubscribe from the newspaper"]
CODED = ["book_flight", "cancel_flight", "book_train", "cancel_train"]
BANK = ["The user wants to freeze their card", "The user wants to unfreeze their card", "complaint"]
TICKETS = ["预订机票", "退订机票", "预订酒店", "改签机票"]
PHONE = ["用户想开通流量包", "用户想取消流量包", "用户想查询话费"]


def menu(topics, then="say('did %d' % n)"):
    return f"""
    topics = [intent(text) >> {then} for n, text in enumerate({topics!r})]
    start() >> ask('errand', 'topic', 'required') >> topics
    """


@pytest.mark.parametrize(
    ("topics", "message", "place"),
    [
        (TRAVEL, "I'd like to book a flight", 0),
        (TRAVEL, "I need a flight to Rome", 0),
        (TRAVEL, "can you reserve a hotel for me?", 2),
        (TRAVEL, "I booked a flight last week and want to cancel it", 1),
        (TRAVEL, "please cancel my flight booking", 1),
        (TRAVEL, "don't cancel my flight, just reschedule it", 3),
        (TRAVEL, "buy a plane ticket", 0),
        (TRAVEL, "cancel my booking", 1),
        (TRAVEL, "book a non-stop flight", 0),
        (TRAVEL, "book a hotel close to the station", 2),
        (TRAVEL, "book a flight for the end of May", 0),
        (TRAVEL, "I want a refund for my flight", 1),
        (TICKETS, "订一张可以退改的机票", 0),
        (TICKETS, "申请退票", 1),
        (["订机票", "订酒店", "差旅报销"], "我要住宿", 1),
        (POST, "cancel my newspaper", 3),
        (POST, "stop the milk please", 1),
        (POST, "I don't want the newspaper any more", 3),
        (POST, "I want to subscribe to the newspaper", 2),
        (CODED, "cancel my train", 3),
        (CODED, "book a train ticket", 2),
        (BANK, "please block my card", 0),
        (BANK, "unlock my card", 1),
        (TICKETS, "我要订机票", 0),
        (TICKETS, "帮我买张去上海的机票", 0),
        (TICKETS, "我想退票", 1),
        (TICKETS, "我订的机票不要了", 1),
        (TICKETS, "订个酒店", 2),
        (TICKETS, "机票能帮我改到明天", 3),
        (PHONE, "给我办个流量包", 0),
        (PHONE, "把流量包关掉", 1),
        (PHONE, "查一下话费", 2),
    ],
)
def test_the_action_and_the_thing_both_choose_the_topic(play, topics, message, place):
    assert play(menu(topics), message, llm=None)[1] == f"did {place} | [finished]"


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        (TRAVEL, "cancel my train"),
        (TRAVEL, "cancel my train ticket"),
        (TRAVEL, "cancel my hotel"),
        (TRAVEL, "book"),
        (TRAVEL, "book a taxi"),
        (TRAVEL, "I don't want to cancel my flight"),
        (POST, "milk"),
        (POST, "cancel"),
        (CODED, "cancel my ticket"),
        (TICKETS, "我要退火车票"),
        (TICKETS, "退酒店"),
        (TICKETS, "我要预订"),
        (PHONE, "取消宽带"),
        (PHONE, "流量包"),
    ],
)
def test_nothing_is_done_on_a_doubt(play, topics, message):
    reply = play(menu(topics), message, llm=None)[1]
    assert ("did" in reply, "_" in reply, "finished" in reply) == (False, False, False), reply


@pytest.mark.parametrize(
    ("topics", "messages", "last"),
    [
        (TRAVEL, ["cancel my train", "yes"], "did 1 | [finished]"),
        (TRAVEL, ["cancel my train", "no"], "errand?"),
        (TRAVEL, ["book", "the second one"], "did 2 | [finished]"),
        (CODED, ["cancel my ticket"], "Do you mean “cancel flight” or “cancel train”?"),
        (CODED, ["cancel my ticket", "the train"], "did 3 | [finished]"),
        (POST, ["milk", "stop it"], "did 1 | [finished]"),
        (TICKETS, ["我要预订", "酒店"], "did 2 | [finished]"),
    ],
)
def test_a_doubt_is_asked_about_and_the_answer_settles_it(play, topics, messages, last):
    assert play(menu(topics), *messages, llm=None)[-1] == last


def test_a_topic_is_left_only_for_one_that_is_named(play):
    source = menu(TRAVEL, "ask('note%d' % n) >> ask('day%d' % n)")
    replies = play(source, "book a flight", "cancel my train", "no", "book a hotel", llm=None)
    assert replies[1:] == ["note0?", "Do you mean “cancel a flight”?", "note0?", "note2?"]


@pytest.mark.parametrize(
    ("wish", "message", "fires"),
    [
        ("asks us to wait a little", "hang on", True),
        ("asks us to wait a little", "one moment please", True),
        ("asks us to wait a little", "what should I do while I wait?", False),
        ("用户要求稍等", "等一下", True),
        ("用户要求稍等", "等车的时候我该做什么", False),
        ("wants to cancel the order", "I want to order", False),
        ("urges the driver to hurry", "what is the driver's name?", False),
        ("asks how much the delivery costs", "leave the delivery with my neighbour", False),
        ("asks how much the delivery costs", "how much is delivery?", True),
    ],
)
def test_a_script_needs_more_than_a_shared_word(play, wish, message, fires):
    scripts = [{"intent": wish, "response": "Scripted."}]
    source = f"start(response_scripts={scripts!r}) >> ask('phone', 'required')"
    assert ("Scripted." in play(source, message, llm=None)[1]) == fires
