"""What is asked about or refused, and not stored. It is 10:00 on Wednesday 5 March 2025."""

from datetime import datetime

import pytest

from rag_dialog import Bot, InfoItem, MultiTurnNode, load_bot
from rag_dialog.testing import ScriptedModel

OPTIONS = {
    "session": ["morning", "afternoon"],
    "seats": ["2", "3", "4"],
    "slot": ["9:00 am", "2:00 pm"],
}


@pytest.fixture
def fill(clock, encoder):
    """The items and the last reply of a node that asks for its first missing item."""

    def fill(names, messages, **settings):
        def ask(ctx):
            missing = next((name for name in names.split() if not ctx[name]), None)
            ctx.say("And?" if missing else "Done.", asks=missing)

        items = [InfoItem(name, options=OPTIONS.get(name, ())) for name in names.split()]
        node = MultiTurnNode(items=items, function=ask)
        chat = Bot(None, flow=node, clock=clock, **settings).conversation()
        replies = [chat.send(message) for message in ["hello", *messages.split("|")]]
        return chat.items, replies[-1].text

    return fill


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        (
            "人数",
            "两三个人|七八个|十几个人|二十多人|三四十人|十来个|3到4个人|3、4个|好几个人|5个以上|三个或者四个",
        ),
        (
            "guests",
            "two or three|3-4|3 to 4 people|a few|between 4 and 6|at least 5|10+|five or so",
        ),
        ("guests", "4, maybe 5|a couple of people|more than ten|3/4 people|three four"),
        ("age", "thirty something|30-35|40ish"),
        ("年龄", "三十多岁|二十七八|五六岁"),
        ("金额", "两三百|一千多|几百块|100-200"),
        ("seats", "3-4|2 or 3"),
        ("session", "morning or afternoon"),
        ("date", "03/04|3/4/2025|03.04.2025|Monday or Tuesday|the 10th or 11th|March 10 or 11"),
        ("date", "10-12 March|Monday to Wednesday|Friday morning or Monday|tomorrow, maybe Friday"),
        ("日期", "周一或周二|十二三号|明天或者后天|两三天后|3月10号到12号|周一周二都可以|10、11号"),
        ("time", "at 7|7|half past eight|6 o'clock|3 or 4pm|3-4pm|between 2 and 4 pm|9am or 2pm"),
        ("时间", "三四点|七点|下午三四点|8点半|下午2点到4点|3点或4点|下午三点多"),
        ("date", "tue or wed|Mon/Tue|this Friday or next|Friday or the weekend"),
        ("日期", "下周一二|明后天|周六日"),
        ("time", "7 or 8|7ish"),
        ("amount", "$50-$60|5, possibly 6"),
        ("datetime", "tomorrow at 7|Monday or Tuesday at 3pm|03/04 at 3pm"),
    ],
)
def test_an_unclear_value_is_asked_about(fill, name, messages):
    results = {message: fill(name, message) for message in messages.split("|")}
    assert {m: r for m, r in results.items() if r[0] or "“" not in r[1]} == {}


@pytest.mark.parametrize(
    ("names", "messages", "values"),
    [
        ("人数", "二十三个人", "23"),
        ("日期 人数", "周三四个人|4个人", "2025-03-05 4"),
        ("年龄", "三岁多", "3"),
        ("guests", "about 4", "4"),
        ("guests", "3|change it from 3 to 4 people", "4"),
        ("guests", "two or three|three", "3"),
        ("date", "Monday|move it from Monday to Tuesday", "2025-03-11"),
        ("date", "not Monday or Tuesday, Friday", "2025-03-07"),
        ("日期", "周一不行，还是周二吧", "2025-03-11"),
        ("check_in_date check_out_date", "from Monday to Thursday", "2025-03-10 2025-03-13"),
        ("time", "at 3", "15:00"),
        ("time", "10:30", "10:30"),
        ("time", "at 7|pm", "19:00"),
        ("time", "at 7|in the morning", "07:00"),
        ("时间", "七点|晚上", "19:00"),
        ("time", "7pm|sorry, make it at 8", "20:00"),
        ("date time", "tomorrow evening|7", "2025-03-06 19:00"),
        ("dinner_time", "at 7", "19:00"),
        ("date time", "today at 7", "2025-03-05 19:00"),
        ("datetime", "tomorrow at 7|in the evening", "2025-03-06 19:00"),
        ("session", "at 9", "morning"),
    ],
)
def test_a_value_that_the_conversation_makes_clear_is_stored(fill, names, messages, values):
    assert " ".join(fill(names, messages)[0].values()) == values


@pytest.mark.parametrize(
    ("names", "messages"),
    [
        ("date", "Friday|actually make it Monday or Tuesday"),
        ("date", "Friday|change it to 03/04"),
        ("人数", "两个人|改成七八个人"),
    ],
)
def test_an_unclear_correction_leaves_no_stale_value(fill, names, messages):
    assert fill(names, messages)[0] == {}


@pytest.mark.parametrize(
    ("name", "message", "claim"),
    [
        ("人数", "两三个人", "3"),
        ("guests", "3-4 people", "4"),
        ("date", "Monday or Tuesday", "Monday"),
        ("time", "at 7", "19:00"),
        ("name", "myself", "myself"),
        ("name", "chest pain", "chest pain"),
    ],
)
def test_an_llms_guess_is_not_stored_either(fill, name, message, claim):
    def reply(instructions, data):
        values = [{"item": name, "quote": message, "value": claim}] * (data["message"] == message)
        return {"values": values, "intents": [], "act": "none", "question": ""}

    assert fill(name, message, llm=ScriptedModel(replies=[reply]))[0] == {}


@pytest.mark.parametrize(
    ("names", "messages", "left"),
    [
        ("date time", "today at 9am", ["date"]),
        ("date time", "today|9am", ["date"]),
        ("time date", "9am|today", ["date"]),
        ("date time", "tomorrow at 9am|actually make it today", ["date"]),
        ("date time", "today at 3pm|sorry, make it 8am", ["date"]),
        ("日期 时间", "今天早上八点", ["日期"]),
        ("date slot", "today|9:00 am", ["date"]),
        ("datetime", "today at 9am", []),
        ("time", "today at 9am", []),
    ],
)
def test_a_time_that_is_over_is_refused(fill, names, messages, left):
    items, text = fill(names, messages)
    assert list(items) == left and ("too late" in text or "已经过了" in text)


@pytest.mark.parametrize(
    ("names", "messages"),
    [
        ("date time", "today at 11am"),
        ("date time", "tomorrow at 9am"),
        ("date session", "today|morning"),
        ("incident_date incident_time", "today at 9am"),
        ("departure_date return_date return_time", "today|Friday|9am"),
    ],
)
def test_a_time_that_is_ahead_or_meant_to_be_past_is_stored(fill, names, messages):
    assert fill(names, messages)[1] == "Done."


@pytest.mark.parametrize(
    ("tree", "messages", "hours"),
    [
        ("hospital.py", "cardiology|today|morning|Ana Ray|07700 900123|yes", [15] * 6),
        (
            "hospital.py",
            "cardiology|tomorrow morning|Ana Ray|07700 900123|make it today|yes",
            [15] * 6,
        ),
        ("hospital.py", "cardiology|today|morning|Ana Ray|07700 900123|yes", [11] * 5 + [12]),
        ("hospital_zh.py", "骨科|今天下午|张三|13800138000|确认", [17] * 5),
    ],
)
def test_the_hospital_books_no_session_that_is_over(root, encoder, reranker, tree, messages, hours):
    now = [datetime(2025, 3, 5, 8)]
    chat = load_bot(root / "examples" / tree, clock=lambda: now[0]).conversation()
    for message, hour in zip(messages.split("|"), hours, strict=True):
        now[0] = now[0].replace(hour=hour)
        text = chat.send(message).text
    assert chat.end_reason is None and text.endswith(("afternoon?", "哪天来？"))


def test_a_tree_asks_again_after_an_unclear_correction(root, clock, encoder, reranker):
    chat = load_bot(root / "examples/meeting_room.xmind", clock=clock).conversation()
    texts = [chat.send(m).text for m in ("tomorrow", "4", "make it 7 or 8 people", "8")]
    assert texts[2].startswith("I need one exact number") and "how many" in texts[2]
    assert "8" in chat.items.values()


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        (
            "name",
            "myself|Myself|for myself|herself|can't breathe|cant breathe|Can't Breathe|My Son",
        ),
        ("name", "chest pain|Chest Pain|feeling dizzy|Toothache|he fell over|nobody|I'm Diabetic"),
        ("name", "bad cough|it's urgent|running late|wife|stomach hurts|call an ambulance"),
        ("姓名", "我自己|高烧不退|马上到|常咳嗽|严重失眠|喘不上气|任何人|是我本人"),
    ],
)
def test_a_pronoun_or_a_symptom_is_no_name(fill, name, messages):
    assert {m: items for m in messages.split("|") if (items := fill(name, m)[0])} == {}


@pytest.mark.parametrize(
    ("name", "messages", "value"),
    [
        *(
            ("name", e, e)
            for e in ("rose hill", "Mark Payne", "Siobhan", "bo", "Li Li", "José Núñez")
        ),
        *(("姓名", each, each) for each in ("张三", "周一鸣", "马超", "欧阳修")),
        ("name", "my name is hope", "hope"),
        ("name", "summer rain|summer rain", "summer rain"),
        ("name", "Anna Smith|not Smith but Anna Smyth", "Anna Smyth"),
        ("姓名", "我叫钱多多", "钱多多"),
        ("name", "Anna, Anna Smyth", "Anna Smyth"),
        ("name", "Anna Smith|not Smith, Anna Smyth", "Anna Smyth"),
        ("name", "Anna Smith|it's Anna Smyth, not Smith", "Anna Smyth"),
        ("name", "Ana Smith|not Ana, Anna Smith", "Anna Smith"),
        ("name", "Ann Smith|not Smith, Annesley", "Ann Annesley"),
        ("name", "Anna Smith|not Smith, Hannah Smyth", "Hannah Smyth"),
        ("姓名", "张三丰|不是丰，是张三峰", "张三峰"),
        ("姓名", "张三张三", "张三"),
    ],
)
def test_a_name_is_stored_once_and_whole(fill, name, messages, value):
    assert fill(name, messages)[0] == {name: value}
