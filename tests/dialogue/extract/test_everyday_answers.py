"""Answers as people give them, read by rules and as a correct model would report them."""

import json
import random
from datetime import date

import pytest

from rag_dialog import InfoItem
from rag_dialog.dialogue.understand.extract.constraints import listed_choices
from rag_dialog.dialogue.understand.extract.grounding import Evidence
from rag_dialog.dialogue.understand.extract.llm import Claim
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.rules import RuleExtractor
from rag_dialog.dialogue.understand.extract.validation import note_what_was_missed
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.models.scales import Scale

TODAY = date(2030, 3, 5)


@pytest.fixture(scope="module")
def meanings(encoder):
    return Meanings(encoder, Scale())


@pytest.fixture
def read(meanings):
    """The first item is the one that is waited for."""

    def read(items, message, said="", **held):
        inputs = ExtractorInput(message, TODAY, items, held, (), items[0], said)
        return {k: v.text for k, v in RuleExtractor(inputs, meanings).read().values.items()}

    return read


@pytest.fixture
def check(meanings):
    """The value that is kept, or "?" if the user is asked again, or None."""

    def check(item, message, value, said="", quote=None, waiting=True, **held):
        inputs = ExtractorInput(message, TODAY, [item], held, (), item if waiting else None, said)
        evidence, claims = (
            Evidence(inputs, meanings, "user"),
            [Claim(item, quote or message, value)],
        )
        if kept := evidence.values(claims):
            return kept[item.name].text
        return "?" if evidence.doubts(claims, kept) else None

    return check


YES = {
    "en": "yes|Yeah.|ok|yep that's it|that's right|go ahead|correct|yes please hurry|yes, come "
    "quickly!|yes yes|sure, thanks|all good|spot on|looks good to me|yes that's all correct|uh huh|"
    "yes, send them now|ok thanks|Right.|that is correct|yes it is|perfect, thank you",
    "zh": "对|对的|没错|嗯，快来|是的是的|对对对|好的|没问题|是的，快点来吧|嗯嗯|都对|对，就是这里|"
    "正确|确认|对的快来|是的，麻烦快点|好的，谢谢|可以|没错，赶紧派车|确认无误|对的，没问题",
}
NO = {"en": "no|nope|not quite|that's wrong", "zh": "不对|不是|错了|有误"}
READ_BACKS = [
    ("Is the proof fine as it stands?", "approves the proof", "wants to edit the proof"),
    ("8 Mill Lane, not breathing, is that right?", "details are accurate", "needs a correction"),
    ("Is your address correct? If not, tell me.", "no changes needed", "wants changes"),
    ("Please confirm the details. If any is wrong, say so.", "confirmed", "modify"),
    ("Shall I send the van?", "send it", "change something"),
    ("Is that all correct (yes or no)?", "all correct", "not all correct"),
    ("地址是建设路8号，没有呼吸，对吗？", "信息无误", "信息有误"),
    ("请确认以上信息是否正确。", "确认", "需要修改"),
    ("您的信息都对吗？如有错误请告诉我。", "不需要修改", "需要修改"),
    ("以上信息对不对？", "全部正确", "存在错误"),
    ("现在为您下单，可以吗？", "同意下单", "再改改"),
]


@pytest.mark.parametrize(("said", "approval", "objection"), READ_BACKS)
def test_a_yes_approves_however_the_options_are_worded(read, check, said, approval, objection):
    item = InfoItem("verdict", options=[objection, approval], implicit=True)
    language, wrong = "en" if said.isascii() else "zh", []
    for answers, option in ((YES, approval), (NO, objection)):
        for message in answers[language].split("|"):
            found = read([item], message, said).get("verdict"), check(item, message, option, said)
            wrong += [(message, found)] * (found != (option, option))
    assert wrong == []


@pytest.mark.parametrize(
    ("said", "options", "message", "value"),
    [
        ("Anything to change?", "approves|wants to edit", "yes", "wants to edit"),
        ("Anything to change?", "approves|wants to edit", "no", "approves"),
        ("Anything to change?", "approves|wants to edit", "looks good", "approves"),
        ("有什么需要修改的吗？", "确认|修改", "没有", "确认"),
        ("有什么需要修改的吗？", "确认|修改", "没问题", "确认"),
        ("有什么需要修改的吗？", "确认|修改", "有", "修改"),
        ("Is it right, or shall I change it?", "approves|wants to edit", "yes", None),
        ("Is it right, or shall I change it?", "approves|wants to edit", "correct", "approves"),
        ("You want to cancel, is that right?", "keep it|cancel it", "yes", "cancel it"),
        ("确定要取消吗？", "保留订单|确认取消", "不", "保留订单"),
        ("You can cancel free. Shall I book it?", "book|cancel", "yes", "book"),
        ("Shall I book it?", "confirm|change the date|cancel", "yes", "confirm"),
        ("Shall I book it?", "confirm|change the date|cancel", "no", None),
        ("Are you a member?", "guest|member", "yes", "member"),
        ("Are you a member?", "guest|member", "no", "guest"),
        ("Is he breathing?", "stopped breathing|awake", "yes", None),
        ("How can I help?", "book a seat|cancel a seat", "yes", None),
        ("Can I help you?", "book a seat|cancel a seat", "no", None),
        ("Window or aisle?", "window|aisle", "yes", None),
        ("Is that right?", "approves|wants to edit", "yes, but wait", None),
        ("对吗？", "确认|修改", "嗯，我再想想", None),
        ("请确认一下", "确认信息|需要修改", "先别确认", None),
        ("Is he bleeding?", "he is fine|heavy blood loss", "yes", None),
    ],
)
def test_the_question_decides_what_a_yes_means(read, said, options, message, value):
    assert read([InfoItem("x", options=options.split("|"))], message, said).get("x") == value


def test_a_model_says_what_a_yes_means_unless_the_question_says_otherwise(check):
    visit = InfoItem("visit", options=["first visit", "returning"])
    assert check(visit, "yes", "returning", "Have you been here before?") == "returning"
    assert check(visit, "yes", "returning", "Which kind of visit is it?") is None
    verdict = InfoItem("verdict", options=["approves", "wants to edit"])
    assert check(verdict, "no", "approves", "Is that right?") is None
    assert check(verdict, "yes, he is not breathing", "approves", "Right?", "yes") == "approves"
    assert check(verdict, "yes, but wait", "approves", "Right?", "yes") is None
    assert check(verdict, "yep that's it", "approves", "Is that right?", "yep") == "approves"
    assert check(InfoItem("ok", options=["yes", "no"]), "sure", True, "Ready?") == "yes"


CARRIERS = ["Falcon Freight Lines", "Otter Post", "no preference", "中国南方航空", "中国国际航空"]


@pytest.mark.parametrize(
    ("message", "value"),
    [("use Falcon", 0), ("otter please", 1), ("any carrier", 2), ("南航吧", 3), ("坐国航", 4)],
)
def test_an_explicit_option_may_be_stated_in_other_words(read, check, message, value):
    item = InfoItem("carrier", options=CARRIERS, explicit=True)
    assert read([item], message) == {"carrier": CARRIERS[value]}
    assert check(item, message, CARRIERS[value]) == CARRIERS[value]
    assert check(item, message, CARRIERS[value], waiting=False) == CARRIERS[value]


def test_a_claim_that_is_not_kept_is_asked_about(check):
    carrier = InfoItem("carrier", options=CARRIERS[:3], explicit=True)
    assert check(carrier, "it is a very heavy box", "Otter Post") == "?"
    assert check(carrier, "hello", "Otter Post") is None
    assert check(InfoItem("age"), "41", "14") == "?"
    assert check(InfoItem("age"), "18 months", "1.5", quote="18") == "1.5"
    assert check(InfoItem("date"), "3 May, and I am back on 5 May", "3 May") == "2030-05-03"
    symptoms = InfoItem("symptoms", incremental=True)
    assert check(symptoms, "leg pain", "leg pain", symptoms="chest pain") == "chest pain, leg pain"


@pytest.mark.parametrize(
    ("message", "record"),
    [
        ("Rex, he is only a puppy", {"name": "Rex", "under a year old": True, "neutered": False}),
        ("my son Bo, he is six", {"name": "Bo", "fare": "child", "age": 6, "sex": "male"}),
        ("我女儿王小花，5岁", {"姓名": "王小花", "是否儿童": "是", "证件类型": "户口本"}),
        ("Bo, born 3 May 2024, no nuts", {"name": "Bo", "born": "2024/05/03", "avoid": ["nuts"]}),
    ],
)
def test_a_record_is_kept_whole(check, message, record):
    assert check(InfoItem("party", json=True), message, json.dumps([record])) == [record]


def test_a_record_that_is_added_leaves_the_others(check):
    found = check(InfoItem("party", json=True), "add Bo", '{"name": "Bo"}', party=[{"name": "Ana"}])
    assert found == [{"name": "Ana"}, {"name": "Bo"}]


def test_a_json_message_fills_one_item(read):
    items = [InfoItem("drivers", json=True), InfoItem("hire_date"), InfoItem("phone")]
    record = {"licence end": "2034-02-01", "tel": "555 123 4567"}
    for order in (items, items[::-1]):
        assert read(order, json.dumps([record])) == {"drivers": [record]}


@pytest.mark.parametrize(
    ("constraint", "choices"),
    [
        ("either 'window' or 'aisle'", "window|aisle"),
        ('Must be one of "Small", "Medium" or "Large".', "Small|Medium|Large"),
        ("one of: red, green, or blue", "red|green|blue"),
        ("'yes' if the user agrees, otherwise 'no'", "yes|no"),
        ("morning or afternoon", "morning|afternoon"),
        ("只能是“上午”或“下午”", "上午|下午"),
        ("只能是‘普通号’或‘专家号’", "普通号|专家号"),
        ("取值为大杯、中杯、小杯之一", "大杯|中杯|小杯"),
        ("上午/下午", "上午|下午"),
        ("the user's dish, such as 'soup' or 'rice'", ""),
        ("症状，如“头痛”、“发热”", ""),
        ("in full; must not be 'here' or 'home'", ""),
        ("if there is none, 'none' or 'n/a'", ""),
        ("either a street or a landmark", ""),
        ("phone or email", ""),
        ("只能是小区名称或街道名称", ""),
    ],
)
def test_the_choices_that_a_constraint_lists(constraint, choices):
    assert "|".join(listed_choices(constraint, "thing")) == choices


def test_choices_always_stand_in_their_constraint():
    pieces = [
        "either ",
        " or ",
        "'",
        '"',
        "“",
        "”",
        "只能是",
        "或",
        "、",
        ",",
        "Hot",
        "冰",
        " ",
        ".",
    ]
    chance = random.Random(1)
    for _ in range(2000):
        constraint = "".join(chance.choices(pieces, k=chance.randrange(12)))
        choices = listed_choices(constraint, "drink")
        assert len(choices) != 1
        assert all(each and each in constraint for each in choices)


def test_a_constraint_s_choices_are_taken_and_do_not_bind_a_model(read, check):
    seat = InfoItem("seat", "either 'window' or 'aisle'")
    assert read([seat], "a window seat") == {"seat": "window"}
    assert read([seat], "not the window") == {}
    assert read([InfoItem("就诊时间", "只能是“上午”或“下午”")], "早上吧") == {"就诊时间": "上午"}
    assert check(seat, "the middle", "middle") == "middle"


PORTS = ["Oban", "Salt Marsh Harbour", "北京市", "上海市"]


@pytest.mark.parametrize(
    ("names", "options", "message", "values"),
    [
        ("departure_city landing_city", PORTS, "from Oban to Salt Marsh", PORTS[:2]),
        ("port_a port_b", PORTS, "Oban to Salt Marsh Harbour", PORTS[:2]),
        ("departure_city landing_city", (), "to Leeds from York", ["York", "Leeds"]),
        ("departure_city landing_city", (), "I want to fly from York to Leeds", ["York", "Leeds"]),
        (
            "pickup_address dropoff_address",
            (),
            "from the zoo to 4 Elm Row",
            ["the zoo", "4 Elm Row"],
        ),
        ("起飞城市 降落城市", PORTS, "从北京到上海", PORTS[2:]),
        ("起飞城市 降落城市", (), "我想订明天北京飞上海的机票", ["北京", "上海"]),
        ("上车地点 下车地点", (), "从人民广场到虹桥火车站", ["人民广场", "虹桥火车站"]),
        ("出发站 到达站", (), "北京南到天津", ["北京南", "天津"]),
        ("first_day last_day", (), "from 3 May to 5 May", ["2030-05-03", "2030-05-05"]),
        ("pickup_date return_date", (), "3 to 5 May", ["2030-05-03", "2030-05-05"]),
        ("start_date end_date", (), "May 3-5", ["2030-05-03", "2030-05-05"]),
        ("取车日期 还车日期", (), "从5月3日到5日", ["2030-05-03", "2030-05-05"]),
        ("opening_time closing_time", (), "from 9am to 5pm", ["09:00", "17:00"]),
        ("start_time end_time", (), "from 7 to 9pm", ["19:00", "21:00"]),
        ("start_time end_time", (), "9-5pm", ["09:00", "17:00"]),
        ("开始时间 结束时间", (), "上午9点到5点", ["09:00", "17:00"]),
        ("开始时间 结束时间", (), "晚上七点到九点", ["19:00", "21:00"]),
    ],
)
def test_both_ends_of_a_pair_are_taken(read, names, options, message, values):
    items = [InfoItem(name, options=options) for name in names.split()]
    assert read(items, message) == dict(zip(names.split(), values, strict=True))


@pytest.mark.parametrize(
    ("message", "value"),
    [("Salt Marsh", PORTS[1]), ("北京", "北京市"), ("Marsh", "Marsh"), ("Salt Lake", "Salt Lake")],
)
def test_an_open_option_is_completed_only_from_its_beginning(read, check, message, value):
    town = InfoItem("town", options=PORTS, open_ended=True, explicit=True)
    assert read([town], message) == {"town": value}
    assert check(town, message, message) == value


@pytest.mark.parametrize(
    ("held", "message", "value"),
    [
        ("8 Mill Lane", "no the address is 18 Mill Lane", "18 Mill Lane"),
        ("8 Mill Lane", "no, it's 18 Mill Lane", "18 Mill Lane"),
        ("8 Mill Lane", "no 18 mill lane", "18 mill lane"),
        ("8 Mill Lane", "18 Mill Lane", "18 Mill Lane"),
        ("8 Mill Lane", "wrong address, it's 4 Elm Row", "4 Elm Row"),
        ("8 Mill Lane", "no, we are at 4 Elm Row", "4 Elm Row"),
        ("8 Mill Lane", "no, it's 18 not 8", "18 Mill Lane"),
        ("18 Mill Lane, flat 8", "not 8, 9", "18 Mill Lane, flat 9"),
        ("8 Mill Lane, Leeds", "sorry, I meant 18 Mill Lane", "18 Mill Lane, Leeds"),
        ("8 Mill Lane", "yes, Mill Lane", None),
        ("8 Mill Lane", "no, Mill Lane is wrong", None),
        ("建设路8号", "不对，地址是建设路18号", "建设路18号"),
        ("建设路8号", "地址错了，是幸福小区3栋", "幸福小区3栋"),
        ("朝阳区建设路8号", "不对，是建设路18号", "朝阳区建设路18号"),
        ("8 Mill Lane", "no it's number 18, not 8", "18 Mill Lane"),
        ("建设路8号", "不对，是18号", "建设路18号"),
        ("建设路8号", "不对，我在幸福小区3栋", "幸福小区3栋"),
    ],
)
def test_a_correction_at_the_read_back(read, held, message, value):
    name, said = ("scene_location", "Is that right?") if held.isascii() else ("事发地点", "对吗？")
    items = [InfoItem("verdict", options=["right", "not right"]), InfoItem(name), InfoItem("age")]
    found = read(items, message, said, **{name: held, "age": "70"})
    found.pop("verdict", None)
    assert found == ({name: value} if value else {})


def test_an_age_is_corrected_and_a_symptom_added_at_the_read_back(read):
    verdict = InfoItem("verdict", options=["right", "not right"])
    items = [verdict, InfoItem("age"), InfoItem("condition", incremental=True)]
    held = {"age": "70", "condition": "he fell"}
    assert read(items, "no he is 72", "Right?", **held)["age"] == "72"
    found = read(items, "he is also bleeding", "Right?", **held)
    assert found == {"condition": "he fell, he is also bleeding"}


@pytest.mark.parametrize(
    ("message", "missed"), [("no it's 18", True), ("yes but it's flat 3", True), ("no", False)]
)
def test_a_correction_that_cannot_be_read_is_not_passed_over(meanings, message, missed):
    items = [InfoItem("verdict", options=["right", "not right"]), InfoItem("address")]
    held = {"address": "8 Mill Lane"}
    inputs = ExtractorInput(message, TODAY, items, held, (), items[0], "Is that right?")
    note_what_was_missed(inputs, extracted := RuleExtractor(inputs, meanings).read())
    assert extracted.missed_correction == missed
