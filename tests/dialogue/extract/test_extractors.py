import json
from datetime import date

import pytest

from rag_dialog import InfoItem, UsageError
from rag_dialog.dialogue.items.declarations import Intent
from rag_dialog.dialogue.understand.extract.grounding import Evidence
from rag_dialog.dialogue.understand.extract.llm import Claim
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.rules import RuleExtractor
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.models.scales import Scale

DEPARTMENTS = ["Dermatology", "Orthopedics", "Cardiology"]
ITEMS = {
    item.name: item
    for item in (
        InfoItem("department", "The kind of doctor", options=DEPARTMENTS),
        InfoItem("visit_date", "as YYYY-MM-DD"),
        InfoItem("visit_time"),
        InfoItem("session", options=["morning", "afternoon"]),
        InfoItem("patient_name"),
        InfoItem("phone"),
        InfoItem("age"),
        InfoItem("symptoms", incremental=True),
        InfoItem("address"),
        InfoItem("correct", options=["all correct", "not all correct"], implicit=True),
        InfoItem("confirmed", options=["yes", "no"]),
        InfoItem("stated", options=DEPARTMENTS, explicit=True),
        InfoItem("origin_city"),
        InfoItem("destination_city", options=["Paris"], open_ended=True),
        InfoItem("return_date", "DD/MM/YYYY"),
        InfoItem("passengers", "name and passport", json=True),
        InfoItem("number_of_guests"),
        InfoItem("科室", options=["皮肤科", "骨科", "口腔科"]),
        InfoItem("clinic", options=["Cardiology", "Pediatrics", "Eye clinic"]),
        InfoItem("内科", options=["心内科", "骨科"]),
        InfoItem("时段", options=["上午", "下午"]),
        InfoItem("出发城市"),
        InfoItem("到达城市"),
        InfoItem("姓名"),
        InfoItem("时长", options=["1小时", "1小时 - 2小时"]),
    )
}


def inputs(names, message, waiting=None, said="", intents=(), **values):
    items = [ITEMS[name] for name in names.split()]
    return ExtractorInput(
        message, date(2025, 3, 5), items, values, intents, ITEMS.get(waiting), said
    )


@pytest.fixture(scope="module")
def meanings(encoder):
    return Meanings(encoder, Scale())


@pytest.fixture
def hear(meanings):
    return lambda *given, **more: RuleExtractor(inputs(*given, **more), meanings).read()


@pytest.fixture
def read(hear):
    return lambda *given, **more: {k: v.text for k, v in hear(*given, **more).values.items()}


@pytest.fixture
def check(meanings):
    def check(names, message, claims, **more):
        made = [Claim(ITEMS[name], quote, value) for name, quote, value in claims]
        values = Evidence(inputs(names, message, **more), meanings, "traveller").values(made)
        return {name: value.text for name, value in values.items()}

    return check


def test_one_message_fills_many_items(read):
    names = "department visit_date visit_time patient_name phone age"
    message = "I'm Ana Silva, 41 years old, 555 123 4567. Cardiology on Friday at 3pm please"
    assert list(read(names, message).values()) == [
        *("Ana Silva", "41", "5551234567", "Cardiology", "2025-03-07", "15:00")
    ]


@pytest.mark.parametrize(
    ("name", "message", "value"),
    [
        ("department", "I need a skin doctor", "Dermatology"),
        ("department", "I need a doctor", None),
        ("department", "not dermatology, CARDIOLOGY", "Cardiology"),
        ("department", "dermatology or cardiology", None),
        ("department", "Where is dermatology?", None),
        ("stated", "I need a skin doctor", None),
        ("科室", "我想看牙", "口腔科"),
        ("科室", "我要挂号", None),
        ("科室", "骨科在哪", None),
        ("时长", "能玩一到两个小时的", "1小时 - 2小时"),
        ("时长", "1小时到3小时", None),
        ("visit_date", "Can I come on Monday?", "2025-03-10"),
        ("visit_date", "Is the car park open on Monday?", None),
        ("visit_date", "Monday is no good, make it Tuesday", "2025-03-11"),
        ("visit_date", "It has hurt since yesterday", None),
        ("visit_date", "明天下午怎么样", "2025-03-06"),
        ("visit_date", "今天天气怎么样", None),
        ("return_date", "back on 7 March", "07/03/2025"),
        ("session", "10am please", "morning"),
        ("confirmed", "yes", None),
        ("address", "my address is 4 Elm Row, Leeds", "4 Elm Row, Leeds"),
        ("number_of_guests", "a table for four people", "4"),
    ],
)
def test_what_is_taken_unasked(read, name, message, value):
    assert read(name, message).get(name) == value


@pytest.mark.parametrize(
    ("name", "message", "value"),
    [
        ("patient_name", "oh, it's mary o'neil, thanks", "mary o'neil"),
        ("patient_name", "I have a bad rash", None),
        ("patient_name", "why do you ask?", None),
        ("姓名", "我叫欧阳修", "欧阳修"),
        ("address", "I live at 4 Elm Row, Leeds. Is there a lift?", "4 Elm Row, Leeds"),
        ("address", "thanks", None),
        ("age", "she is eighteen months", "1.5"),
        ("visit_time", "3", "15:00"),
        ("visit_date", "soon", None),
        ("confirmed", "sure, go ahead", "yes"),
        ("confirmed", "不对", "no"),
        ("confirmed", "yes, but wait", None),
        ("correct", "没错", "all correct"),
        ("destination_city", "paris", "Paris"),
        ("destination_city", "Oslo", "Oslo"),
        ("department", "Neurology", None),
        ("passengers", '{"name": "Ana"}', [{"name": "Ana"}]),
    ],
)
def test_the_answer_to_a_waiting_question(read, name, message, value):
    assert read(name, message, waiting=name).get(name) == value


def test_roles_tell_two_items_of_a_kind_apart(read):
    names = "origin_city destination_city"
    assert read(names, "to Paris from New York") == {
        "destination_city": "Paris",
        "origin_city": "New York",
    }
    assert read("出发城市 到达城市", "从北京到上海") == {"出发城市": "北京", "到达城市": "上海"}
    assert read("visit_date return_date", "Friday") == {}


def test_corrections(read):
    names = "visit_date patient_name symptoms correct"
    held = {"visit_date": "2025-03-07", "patient_name": "Ann Smith", "symptoms": "a rash"}
    assert read(names, "actually make it Monday", "patient_name") == {"visit_date": "2025-03-10"}
    assert read(names, "a day later please", **held) == {"visit_date": "2025-03-08"}
    assert read(names, "not Smith, Smyth", **held) == {"patient_name": "Ann Smyth"}
    assert read(names, "a fever", "symptoms", **held) == {"symptoms": "a rash, a fever"}
    assert read(names, "make it Monday", "correct", **held)["correct"] == "not all correct"


@pytest.mark.parametrize(
    ("said", "message", "value"),
    [
        ("Shall I book Friday?", "yes please", "2025-03-07"),
        ("Shall I book Friday?", "no", None),
        ("Shall I book Friday?", "thanks for trying", None),
        ("Friday or Monday?", "yes", None),
        ("We are closed on Friday. Which day?", "ok", None),
        ("周五可以吗？", "可以", "2025-03-07"),
    ],
)
def test_what_the_bot_said_counts_only_once_it_is_accepted(read, check, said, message, value):
    assert read("visit_date", message, said=said).get("visit_date") == value
    claim = ("visit_date", message, "2025-03-07")
    assert check("visit_date", message, [claim], said=said).get("visit_date") == value


def test_refusals_questions_and_intents_are_told_apart(hear):
    assert hear("phone", "I'd rather not say", "phone").declined
    assert hear("姓名", "不想说", "姓名").declined
    mixed = hear("visit_date", "Friday. Is there parking?", "visit_date")
    assert (list(mixed.values), mixed.question) == (["visit_date"], "Is there parking?")
    intents = [Intent("不想租车了"), Intent("asks when the taxi will arrive")]
    assert hear("address", "我不想租了", "address", intents=intents).intents == intents[:1]
    for message in ("我想租车", "I need a taxi"):
        assert hear("", message, intents=intents).intents == []


def test_a_claim_without_evidence_is_dropped(check):
    names = "department visit_date session patient_name phone confirmed"
    claims = [
        ("department", "orthopedics", "Orthopedics"),
        ("visit_date", "orthopedics please", "2025-03-06"),
        ("session", "orthopedics please", "afternoon"),
        ("patient_name", "please", "John Smith"),
        ("phone", "5551234567", "5551234567"),
        ("confirmed", "please", "yes"),
    ]
    assert check(names, "orthopedics please", claims) == {"department": "Orthopedics"}


def test_the_model_points_at_a_date_and_code_works_it_out(check):
    claims = [("visit_date", "next Friday", "2019-01-01"), ("return_date", "the 20th", "soon")]
    found = check("visit_date return_date", "next Friday until the 20th", claims)
    assert found == {"visit_date": "2025-03-14", "return_date": "20/03/2025"}


@pytest.mark.parametrize(
    ("name", "message", "value", "waiting", "kept"),
    [
        ("department", "my knee hurts", "orthopedics", False, "Orthopedics"),
        ("department", "my knee hurts", "Neurology", True, None),
        ("department", "not cardiology", "Cardiology", True, None),
        ("stated", "my knee hurts", "Orthopedics", True, None),
        ("correct", "the street is misspelt", "not all correct", False, "not all correct"),
        ("number_of_guests", "my wife and I", "2", True, "2"),
        ("number_of_guests", "my wife and I", "2", False, None),
        ("address", "elm row, number four", "4 Elm Row", False, "4 Elm Row"),
        ("address", "elm row", "4 Elm Row", True, None),
        ("destination_city", "to Oslo", "Oslo", False, "Oslo"),
    ],
)
def test_a_reworded_value_must_follow_from_the_words(check, name, message, value, waiting, kept):
    found = check(name, message, [(name, message, value)], waiting=name if waiting else None)
    assert found.get(name) == kept


def test_records_with_an_invented_name_or_number_are_not_kept(check):
    held = [{"name": "Ana", "passport": "X1"}]
    given = [*held, {"name": "traveller", "passport": "Y22"}]

    def found(last):
        claim = ("passengers", "me (Y22) and Bo", json.dumps([*given, last]))
        return check("passengers", "add me (Y22) and Bo", [claim], passengers=held)

    assert found({"name": "Bo", "age": None}) == {"passengers": [*given, {"name": "Bo", "age": ""}]}
    assert found({"name": "Bo", "passport": "Z999"}) == found({"name": "Invented"}) == {}
    one = ("passengers", "Bo", '{"name": "Bo"}')
    assert check("passengers", "Bo", [one]) == {"passengers": [{"name": "Bo"}]}


@pytest.mark.parametrize(
    "wrong", [{"options": "abc"}, {"kind": "colour"}, {"explicit": True, "implicit": True}]
)
def test_a_wrong_item_is_named(wrong):
    with pytest.raises(UsageError, match=r"\{size}"):
        InfoItem("size", **wrong)


@pytest.mark.parametrize(
    "message",
    [
        *("yes cancel it", "ok so the number is wrong", "ok let me think", "yes if it's free"),
        *("right, how much does it cost", "no changes", "好的，我问问家里人再说", "对了，怎么停车"),
    ],
)
def test_a_yes_or_a_no_with_more_behind_it_is_neither(read, message):
    assert read("confirmed", message, "confirmed", "Shall I book it?") == {}


@pytest.mark.parametrize(
    "message", ["挂吧", "不用改了", "不要取消", "可以取消吗？", "can I cancel later?"]
)
def test_only_a_withdrawal_matches_an_intent_to_cancel(hear, message):
    intents = [Intent("取消挂号"), Intent("不想挂号了"), Intent("wants to cancel the registration")]
    assert hear("", message, intents=intents).intents == []
    assert hear("", "never mind", intents=intents).intents


@pytest.mark.parametrize(
    ("waiting", "message"),
    [
        *[
            ("department", each)
            for each in ("Good morning", "one second", "anything but cardiology")
        ],
        *[("patient_name", each) for each in ("let me ask her", "it's for my daughter")],
        *[("visit_date", each) for each in ("I work on Friday", "is parking free on friday")],
        *[("number_of_guests", each) for each in ("3 adults and 2 kids", "for 2 hours")],
        ("visit_date", "Friday the 8th"),
        ("phone", "my NHS number is 943 476 5919"),
        ("科室", "消化内科"),
        *[("姓名", each) for each in ("本人", "谢谢", "是王医生介绍的", "我是高血压")],
        *[("patient_name", each) for each in ("oops wrong day", "it is with Dr Ray, I think")],
        *[("内科", each) for each in ("消化内科", "心里想内科")],
    ],
)
def test_incidental_words_are_no_values(read, waiting, message):
    assert read(f"session {waiting}", message, waiting, "Dermatology or Cardiology?") == {}


@pytest.mark.parametrize(
    ("name", "message", "value"),
    [
        ("patient_name", "The patient's name is Jan van der Berg", "Jan van der Berg"),
        ("patient_name", "wrong name, it's Mary-Jo O'Neil", "Mary-Jo O'Neil"),
        ("patient_name", "Please put it under Ana Ray, thanks", "Ana Ray"),
        ("patient_name", "I am looking for Mill Lane", None),
        ("patient_name", "the patient was sent by John Smith", None),
        ("姓名", "就诊人是李秀英", "李秀英"),
        ("姓名", "名字打错了，应该是高兴", "高兴"),
        ("姓名", "给王芳挂的", "王芳"),
        ("姓名", "地址是黄山路", None),
        ("session", "I was hoping for something in the afternoon", "afternoon"),
        ("时段", "上午好了", "上午"),
        ("时段", "我早上方便", "上午"),
        ("时段", "早上好", None),
        ("内科", "挂心血管内科", "心内科"),
        ("clinic", "I need the heart clinic", "Cardiology"),
    ],
)
def test_a_value_that_nobody_asked_for_is_found_where_it_is_meant(read, name, message, value):
    assert read(f"phone {name}", message, "phone").get(name) == value


def test_a_correction_cancels_nothing(hear):
    intents = [Intent("取消挂号"), Intent("不想挂号了")]
    extracted = hear("时段", "那个点来不了，改上午吧", intents=intents, 时段="下午")
    assert (extracted.values["时段"].text, extracted.intents) == ("上午", [])


def test_an_item_that_is_only_named_is_taken_back(hear):
    held = {"patient_name": "Ann", "phone": "5551234567"}
    assert hear("patient_name phone", "the name is wrong", **held).retracted == ["patient_name"]
    for question in ("why do you need the name?", "is the name right?"):
        assert hear("patient_name phone", question, **held).retracted == []
    assert hear("patient_name address", "the name", "address", **held).retracted == []


@pytest.mark.parametrize(
    ("message", "back"),
    [("the 12th", "12/06/2025"), ("Friday", "13/06/2025"), ("住两晚", "12/06/2025")],
)
def test_a_return_is_counted_from_the_date_that_it_goes_with(read, message, back):
    found = read("visit_date return_date", message, "return_date", visit_date="2025-06-10")
    assert found == {"return_date": back}


@pytest.mark.parametrize(
    ("name", "message", "value"),
    [
        ("confirmed", "Ok, the street is wrong", "no"),
        ("department", "not the skin one, cardiology was last time; my knee", "Orthopedics"),
        ("number_of_guests", "two adults and one child", "3"),
        ("phone", "幺三九 1234 5678", "13912345678"),
        ("address", "Can you send someone to 12 Oak Road?", "12 Oak Road"),
        ("姓名", "我姓王，叫建国", "王建国"),
        ("visit_time", "at 8", "20:00"),
        ("symptoms", "no", "none"),
    ],
)
def test_rules_do_not_overrule_a_model_that_has_evidence(check, name, message, value):
    assert check(name, message, [(name, message, value)], waiting=name) == {name: value}


def test_a_model_may_choose_among_what_the_bot_listed_and_not_from_a_greeting(check):
    claim = ("visit_date", "the first", "2025-03-07")
    said = {"said": "Friday or Monday?", "waiting": "visit_date"}
    assert check("visit_date", "the first", [claim], **said) == {"visit_date": "2025-03-07"}
    invented = ("department", "hello", "Cardiology")
    assert check("department", "hello there", [invented], waiting="department") == {}
