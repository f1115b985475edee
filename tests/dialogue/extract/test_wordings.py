"""Ordinary wordings, a line for each. It is Wednesday 5 March 2025."""

from datetime import date

import pytest

from rag_dialog import Bot, InfoItem, MultiTurnNode
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.rules import RuleExtractor
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.retrieval.scales import Scale

OPTIONS = {
    "科室": ["皮膚科", "骨科", "心內科"],
    "department": ["Dermatology", "Cardiology", "Other"],
    "时段": ["上午", "下午"],
    "session": ["morning", "afternoon"],
    "確認": ["是", "否"],
    "confirmed": ["yes", "no"],
    "guests": ["2", "4", "6"],
    "budget": ["under 50 dollars", "50-100 dollars", "100 dollars or more"],
}


def declare(name):
    return InfoItem(name, options=OPTIONS.get(name, ()))


@pytest.fixture(scope="module")
def hear(encoder):
    """`names` are the items. One that ends in ? is waited for, and `name=value` is held."""
    meanings = Meanings(encoder, Scale())

    def hear(names, message, said="", **more):
        parts = [each.partition("=") for each in names.split(";")]
        items = {name: declare(name.rstrip("?")) for name, _, _ in parts}
        held = {name.rstrip("?"): value for name, _, value in parts if value}
        waiting = next((item for name, item in items.items() if name.endswith("?")), None)
        inputs = ExtractorInput(
            message, date(2025, 3, 5), [*items.values()], held, (), waiting, said, **more
        )
        return RuleExtractor(inputs, meanings).read()

    return hear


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
