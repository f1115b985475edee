"""Ordinary wordings, a line for each. It is Wednesday 5 March 2025."""

from datetime import date, datetime

import pytest

from rag_dialog import Bot, InfoItem, MultiTurnNode
from rag_dialog.dialogue.items.confirmations import Answering, objects
from rag_dialog.dialogue.items.declarations import Intent
from rag_dialog.dialogue.references.wording import as_said
from rag_dialog.dialogue.state import Asked
from rag_dialog.dialogue.understand.extract.grounding import Evidence
from rag_dialog.dialogue.understand.extract.llm import Claim
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.rules import RuleExtractor
from rag_dialog.dialogue.understand.extract.validation import find_elapsed
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.models.scales import Scale
from rag_dialog.testing import ScriptedModel

OPTIONS = {
    "科室": ["皮膚科", "骨科", "心內科"],
    "department": ["Dermatology", "Cardiology"],
    "session": ["morning", "afternoon"],
    "確認": ["是", "否"],
    "confirmed": ["yes", "no"],
    "guests": ["2", "4", "6"],
    "clinic": ["Eye clinic", "Heart centre"],
    "内科": ["神经内科", "骨科", "眼科"],
    "fruit": ["apple", "other"],
    "grade": ["A", "B"],
    "visit": {"East wing": "a toothache", "West wing": "a broken leg"},
    "detail": ["all details correct", "details not correct"],
    "budget": ["under 50 dollars", "50-100 dollars", "100 dollars or more"],
}
CONSTRAINTS = {
    "slot": "HH:MM",
    "arrival": "HH:MM, such as 3 pm",
    "allergy": "Write n/a if there is none",
}


def declare(name):
    adds, options = name in ("symptoms", "free_date"), OPTIONS.get(name, ())
    return InfoItem(name, CONSTRAINTS.get(name, ""), options=options, incremental=adds)


def inputs(names, message, said="", **more):
    """`names` are the items. One that ends in ? is waited for, and `name=value` is held."""
    parts = [each.partition("=") for each in names.split(";")]
    items = {name: declare(name.rstrip("?")) for name, _, _ in parts}
    held = {name.rstrip("?"): value for name, _, value in parts if value}
    waiting = next((item for name, item in items.items() if name.endswith("?")), None)
    today = date(2025, 3, 5)
    return ExtractorInput(
        message, today, [*items.values()], held, waiting=waiting, said=said, **more
    )


@pytest.fixture(scope="module")
def meanings(encoder):
    return Meanings(encoder, Scale())


@pytest.fixture
def hear(meanings):
    return lambda *given, **more: RuleExtractor(inputs(*given, **more), meanings).read()


def shown(extracted):
    values = [f"{name}={value.text}" for name, value in extracted.values.items()]
    others = [*(f"{name}?" for name in extracted.unclear), *(f"-{n}" for n in extracted.retracted)]
    return ";".join([*values, *others, *["declined"] * extracted.declined])


@pytest.mark.parametrize(
    ("names", "message", "found"),
    [
        ("日期?", "下週一", "日期=2025-03-10"),
        ("日期?", "後天", "日期=2025-03-07"),
        ("日期?", "三月二十號", "日期=2025-03-20"),
        ("日期?", "禮拜五不行，改禮拜六", "日期=2025-03-08"),
        ("時間", "下午兩點半", "時間=14:30"),
        ("人數", "兩個人", "人數=2"),
        ("人數?", "十幾個", "人數?"),
        ("金額?", "兩萬", "金額=20000"),
        ("確認?", "對，沒錯", "確認=是"),
        ("確認?", "不對", "確認=否"),
        ("科室", "我要掛皮膚科", "科室=皮膚科"),
        ("科室", "我要挂皮肤科", "科室=皮膚科"),
        ("科室", "掛心血管內科", "科室=心內科"),
        ("聯繫電話?", "不願意說", "declined"),
        ("姓名?", "張學華", "姓名=張學華"),
        ("姓名", "我叫陳麗", "姓名=陳麗"),
        ("姓名", "就診人是劉國華", "姓名=劉國華"),
        ("出發城市;到達城市", "從廣州到廈門", "出發城市=廣州;到達城市=廈門"),
        ("地址", "我的地址是復興東路", "地址=復興東路"),
    ],
)
def test_traditional_script_is_read_and_stored_as_it_was_written(hear, names, message, found):
    assert shown(hear(names, message)) == found


@pytest.mark.parametrize(
    ("options", "messages", "chosen"),
    [
        (["2", "4", "6"], "4|four|四|四个|4 please|not 2, 4|the second one|第二个", "4"),
        (["2", "4", "6"], "2|two|两|number 2|the first one", "2"),
        (["1", "3", "12"], "12|twelve|十二|the last one|最后一个", "12"),
        (["2人", "4人"], "4人|4|four|四|四个人|四位", "4人"),
        (["4 people", "6 people"], "4|four|four people", "4 people"),
        (["2", "3-4", "5+"], "3-4", "3-4"),
        (["4", "6", "8"], "2|two|二|5|for 4 hours", None),
    ],
)
def test_a_number_chooses_the_option_that_it_labels(clock, encoder, options, messages, chosen):
    def ask(ctx):
        ctx.say(f"Which: {' / '.join(options)}?", asks="size")

    node = MultiTurnNode(items=[InfoItem("size", options=options)], function=ask)
    bot = Bot(None, flow=node, clock=clock)
    for message in messages.split("|"):
        chat = bot.conversation()
        chat.send("hello")
        chat.send(message)
        assert chat.items.get("size") == chosen, message


@pytest.mark.parametrize(
    ("names", "message", "found"),
    [
        ("date?", "May 3, 2027", "date=2027-05-03"),
        ("日期?", "明年5月1日", "日期=2026-05-01"),
        ("date?", "20th of next month", "date=2025-04-20"),
        ("birthday?", "June 3", "birthday=2024-06-03"),
        ("date?", "last Wednesday", "date=2025-02-26"),
        ("date=2025-03-10", "change it to Monday to Tuesday", "date?"),
        ("日期?", "10号或11都行", "日期?"),
        ("date?", "Monday is no good", ""),
        ("date?", "it has hurt since Monday", ""),
        ("日期?", "上次是周一", ""),
        ("free_date?", "Monday and Tuesday", "free_date=2025-03-10, 2025-03-11"),
        (
            "check_in_date;check_out_date",
            "Monday to Thursday",
            "check_in_date=2025-03-10;check_out_date=2025-03-13",
        ),
        (
            "check_in_date;check_out_date",
            "I arrive on Monday, leaving on Thursday",
            "check_in_date=2025-03-10;check_out_date=2025-03-13",
        ),
        ("入住日期;离店日期", "周一入住，周四走", "入住日期=2025-03-10;离店日期=2025-03-13"),
        ("出发日期;返程日期", "周四回", "返程日期=2025-03-06"),
        ("date=2025-03-10;return_date?", "in two days", "return_date=2025-03-12"),
        ("时间?", "中午11点", "时间=11:00"),
        ("时间?", "晚上12点", "时间=00:00"),
        ("时间", "上午不行，下午8:30", "时间=20:30"),
        ("time?=19:00", "at 8", "time=20:00"),
        ("arrival?", "at 7", "arrival?"),
        ("slot?", "whenever", ""),
        ("number_of_guests", "a table for 4 tonight", "number_of_guests=4"),
        ("number_of_guests?", "2.5", ""),
        ("number_of_guests?", "2 and my wife", ""),
        ("number_of_guests?", "one moment", ""),
        ("number_of_guests?", "my room number is 12", ""),
        ("人数?", "3个到4个", "人数?"),
        ("nights", "we stay 3 nights", "nights=3"),
        ("天数", "住3天", "天数=3"),
        ("age", "his age is 40", "age=40"),
        ("age?", "1985", ""),
        ("guests", "a table for four", "guests=4"),
        ("amount=50;confirmed?", "yes, but make it 500", "amount=500"),
        ("amount=50;confirmed?", "500 instead", "amount=500"),
        ("amount=50;confirmed?", "sorry 500 please", "amount=500"),
        ("amount=50;confirmed?", "make it 5 stars", ""),
        ("金额=50;確認?", "改成500元", "金额=500"),
        ("order_number", "order number ab123", "order_number=AB123"),
        ("budget?", "less than 50 dollars", "budget=under 50 dollars"),
        ("budget?", "70 dollars", "budget=50-100 dollars"),
        ("budget?", "at least 100 dollars", "budget=100 dollars or more"),
    ],
)
def test_dates_times_and_numbers(hear, names, message, found):
    assert shown(hear(names, message)) == found


@pytest.mark.parametrize(
    ("names", "message", "found"),
    [
        ("name?", "call me ana ray", "name=ana ray"),
        ("name?", "ana of mine", ""),
        ("name", "I'm Ana's", ""),
        ("name", "the name is Siobhan", "name=Siobhan"),
        ("name=Ann", "my name is wrong", "-name"),
        ("姓名", "我叫欧阳修", "姓名=欧阳修"),
        ("姓名", "给王医生挂的", ""),
        ("姓名?", "买买提·艾力", "姓名=买买提·艾力"),
        ("doctor_name", "I want to see Dr. Lee Park", "doctor_name=Dr. Lee Park"),
        ("doctor_name?", "I would like lee park", "doctor_name=lee park"),
        ("city", "I want to go to Dr. Lee", ""),
        ("city?", "we live in oslo", "city=oslo"),
        ("city?", "The Hague", "city=The Hague"),
        ("出发城市?", "蒲县出发", "出发城市=蒲县"),
        ("出发城市;到达城市", "北京到上海", "出发城市=北京;到达城市=上海"),
        (
            "origin_city?;destination_city",
            "new york to oslo",
            "origin_city=new york;destination_city=oslo",
        ),
        (
            "origin_city?;destination_city",
            "i want to fly from oslo to rome",
            "origin_city=oslo;destination_city=rome",
        ),
        ("city;department", "I want to go to Cardiology", "department=Cardiology"),
        ("department", "I want to know about cardiology", ""),
        ("grade", "I want a seat", ""),
        ("clinic?", "eye", "clinic=Eye clinic"),
        ("内科?", "消化内科", ""),
        ("visit?", "toothache", "visit=East wing"),
        ("address?", "4 Elm Row please", "address=4 Elm Row"),
        ("address?", "never mind", ""),
        ("address?", "I need to change", ""),
        ("address?", "Elm Row?", ""),
        ("address=4 Elm Row", "sorry, the address is wrong", "-address"),
        ("delivery_address", "my address is 4 Elm Row", "delivery_address=4 Elm Row"),
        ("symptoms?=a rash", "a rash and a fever", "symptoms=a rash and a fever"),
        ("phone?", "no", "declined"),
        ("姓名?;日期;电话", "周一鸣，电话13800138000", "姓名=周一鸣;电话=13800138000"),
        ("phone?", "no please", "declined"),
        ("number_of_guests?", "2 people and a child", ""),
        ("budget?", "under 50 dollar", "budget=under 50 dollars"),
        ("date?", "let me check Monday", ""),
        ("number_of_guests?", "2 and a child", ""),
        ("姓名", "我叫尉迟恭", "姓名=尉迟恭"),
        ("姓名?", "诸葛孔明", "姓名=诸葛孔明"),
        ("姓名?;日期", "周一鸣", "姓名=周一鸣"),
        ("city?", "we need something cheap", ""),
        ("city?", "far away over seven green hills yonder", ""),
        ("内科?", "呼吸内科", ""),
        ("内科?", "脑科", ""),
        ("department", "I have no skin problem", ""),
        ("department?", "skin", "department=Dermatology"),
        ("is_first_date?", "Friday", "is_first_date=Friday"),
        ("time?", "06:00", "time=06:00"),
        ("budget", "I spent 70 dollars", ""),
        ("fruit", "I want apples", "fruit=apple"),
        ("fruit", "I want the other day", ""),
    ],
)
def test_names_options_and_free_text(hear, names, message, found):
    assert shown(hear(names, message)) == found


@pytest.mark.parametrize(
    ("said", "names", "message", "found"),
    [
        ("Which day?", "date;phone", "my boss said Monday", "date=2025-03-10"),
        ("What time?", "time", "3", "time=15:00"),
        ("What time?", "time", "I have to ask my wife and boss first", ""),
        ("Your mobile?", "contact_number;order_id", "555 123 4567", "contact_number=5551234567"),
        ("When?", "visit_time", "3", "visit_time=15:00"),
        ("Is that a good time?", "time", "3", ""),
        ("How many?", "number_of_guests", "4", "number_of_guests=4"),
        ("Where to?", "city", "oslo", "city=oslo"),
        ("Your name?", "patient_name", "ana ray", "patient_name=ana ray"),
        ("What is your address?", "address", "4 Elm Row", "address=4 Elm Row"),
        (
            "Which one, Dermatology or Cardiology?",
            "department",
            "the second",
            "department=Cardiology",
        ),
        ("Is it confirmed?", "confirmed", "yes", "confirmed=yes"),
        ("Shall I book it?", "confirmed?", "um yes thanks", "confirmed=yes"),
        ("Shall I book it?", "confirmed?", "sounds good", "confirmed=yes"),
        ("Shall I book it?", "confirmed?", "yes, no problem", "confirmed=yes"),
        ("Shall I book it?", "confirmed?", "yes, lovely, thanks a lot", "confirmed=yes"),
        ("Shall I book it?", "confirmed?", "yes, if I book it", ""),
        ("Shall I book it?", "confirmed?", "ok, my cat is ill", ""),
        ("Shall I book it?", "confirmed?", "book", "confirmed=yes"),
        ("Shall I book Friday?", "date", "ok, let me think", ""),
        ("Is anything wrong?", "detail?", "no", "detail=all details correct"),
        ("Any allergies?", "allergy?", "No.", "allergy=no"),
        ("Friday is booked. Anything else?", "date", "yes", ""),
        ("How about 7 pm?", "time?", "at 7", "time=19:00"),
        (
            "I found Ann Lee, M.D. in Oslo.",
            "doctor_name",
            "sounds good",
            "doctor_name=Ann Lee, M.D.",
        ),
        (
            "I found Bay Dental in San Jose.",
            "dentist_name",
            "sounds good",
            "dentist_name=Bay Dental",
        ),
    ],
)
def test_what_the_bot_said_decides(hear, said, names, message, found):
    assert shown(hear(names, message, said)) == found


def test_the_last_exchange_decides(hear):
    mended = hear("address=4 Elm Row", "sorry, 7 Elm Row", previous="4 Elm Row")
    assert shown(mended) == "address=7 Elm Row"
    assert shown(hear("confirmed?", "OK, thanks", after_answer=True)) == ""
    assert hear("department", "and cardiology", after_answer=True).question
    assert hear("department", "and cardiology please", after_answer=True).values
    assert hear("date", "my cat has been sick").remark


@pytest.mark.parametrize(
    ("names", "message", "what"),
    [("time?", "at 7", "half of the day"), ("time?", "3-4pm", "time"), ("date?", "03/04", "date")],
)
def test_it_is_known_what_is_unclear(hear, names, message, what):
    assert [each.what for each in hear(names, message).unclear.values()] == [what]


@pytest.mark.parametrize(
    ("message", "objected"),
    [("not Ana", True), ("but double it", True), ("no, 7", True), ("wait", False), ("hi", False)],
)
def test_an_objection_is_noticed(hear, message, objected):
    assert objects(inputs("payee=Ana", message), hear("payee=Ana", message)) == objected


@pytest.mark.parametrize(
    ("said", "names", "message", "claim", "kept"),
    [
        ("", "phone?", "555 123 4567", "5559994567", ""),
        ("", "amount?", "four euros", "four euros", "4"),
        ("", "amount?", "4", "5", ""),
        ("", "amount", "half of it", "0.5", "0.5"),
        ("", "amount;date", "on 4 May", "4", ""),
        ("", "time?", "from 2 to 4", "14:00-16:00", "14:00-16:00"),
        ("", "time?", "whenever you like", "whenever you like", "whenever you like"),
        ("", "address", "hmm", "unknown", ""),
        ("", "allergy?", "nothing at all", "n/a", "n/a"),
        ("", "address", "elm row", "elm park avenue west", ""),
        ("", "city?", "my cat is ill", "Oslo", ""),
        ("", "symptoms?=a rash", "a fever", "a fever", "a rash, a fever"),
        ("", "department?", "dermatology or cardiology", "Dermatology or Cardiology", ""),
        ("", "department?", "cardiology", "Dermatology", ""),
        ("", "confirmed?", "no", "yes", ""),
        ("", "confirmed", "yes", "yes", ""),
        ("Please confirm.", "confirmed", "yes", "yes", "yes"),
        ("", "confirmed", "it will rain", "yes", ""),
        ("", "dentist_name", "find me a dentist", "dentist", ""),
        ("", "dentist_name", "Find one in Oslo", "Oslo", ""),
        ("", "dentist_name", "Find me a cheap one in Oslo", "cheap", ""),
        ("", "dentist_name", "book me with bay dental", "bay dental", "bay dental"),
        ("", "surname?", "S M I T H", "Smith", "Smith"),
        ("", "amount?", "a lot", "plenty", ""),
        ("", "姓名?", "姓王，名字是建国", "王建国", "王建国"),
        ("", "city", "not Oslo", "Oslo", ""),
        ("", "姓名?", "我姓王，叫建国", "王建军", ""),
        ("Shall I book Cardiology?", "department", "yes", "Cardiology", "Cardiology"),
        ("Is 50 all right?", "amount", "yes", "50", "50"),
        ("Oslo is full. Shall I look on?", "city", "yes", "Oslo", ""),
        ("Is Oslo right for your trip?", "city", "yes", "Oslo", "Oslo"),
    ],
)
def test_a_models_claim_is_checked(meanings, said, names, message, claim, kept):
    given = inputs(names, message, said)
    values = Evidence(given, meanings, "user").values([Claim(given.items[0], message, claim)])
    assert "".join(value.text for value in values.values()) == kept


def test_a_clause_that_gives_a_value_is_less_likely_an_intent(hear):
    extracted = hear("department", "cardiology", intents=[Intent("reports a heart attack")])
    assert extracted.values and not extracted.intents


@pytest.mark.parametrize(
    ("message", "act", "ends"),
    [
        ("bye", "none", True),
        ("never mind", "none", True),
        ("ok please end the chat", "none", True),
        ("I want to end this conversation today", "stop", True),
        ("the soup was cold", "stop", False),
        ("thanks", "stop", False),
    ],
)
def test_a_model_cannot_end_a_conversation_by_itself(encoder, message, act, ends):
    model = ScriptedModel(replies=[lambda *_: {"values": [], "act": act, "question": ""}])
    node = MultiTurnNode(items=[InfoItem("phone")], function=lambda ctx: ctx.say("And?"))
    chat = Bot(None, flow=node, llm=model).conversation()
    chat.send(message)
    assert bool(chat.end_reason) == ends


@pytest.mark.parametrize(
    ("intent", "said"),
    [
        ("check_leave_balance", "leave balance"),
        ("asks about their room", "my room"),
        ("查詢自己的訂單", "我的訂單"),
    ],
)
def test_an_intent_is_reworded_as_a_user_would_say_it(intent, said):
    assert as_said(intent) == said


def test_a_choice_among_three_days_is_quoted_whole(hear):
    message = "Monday or Tuesday or Friday"
    assert hear("date?", message).unclear["date"].said == message


@pytest.mark.parametrize(
    ("question", "over"),
    [("What time?", True), ("When did it happen?", False), ("几点开始的？", False)],
)
def test_a_time_that_is_over_may_be_what_was_asked_for(question, over):
    items, new = inputs("date;time", "").profiles, {"date": "2025-03-05", "time": "09:00"}
    assert bool(find_elapsed(items, {}, new, datetime(2025, 3, 5, 10), question)) == over


@pytest.mark.parametrize(
    ("options", "value", "confirms"),
    [
        (["send", "cancel"], "send", True),
        (["send", "cancel"], "cancel", False),
        (["card", "cash", "cheque", "cancel"], "card", False),
        (["insured", "not insured"], "not insured", False),
        ([], "yes", True),
    ],
)
def test_which_choices_are_confirmations(options, value, confirms):
    answering = Answering(Asked(text="Ready to pay?"), {})
    assert answering.confirms(InfoItem("reply", options=options), value) == confirms
