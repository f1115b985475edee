"""A written answer is shown only as far as its sources bear it out."""

import random

import pytest

from rag_dialog import Bot
from rag_dialog.dialogue.checking.exact import missing
from rag_dialog.dialogue.checking.statements import find_statements
from rag_dialog.testing import ScriptedModel

LEAFLET = (
    "Adults take 200 mg of Calvex every six hours. Do not take it with alcohol. "
    "Keep the bottle in the fridge."
)
NOTICE = "成人每次服用安络片两片，每日三次。服药期间不得饮酒。药品应避光保存。"
DOSE, DOSE_ZH = "How should adults take Calvex?", "成人怎么服用安络片？"
TRUE = "Adults should take 200 mg of Calvex every 6 hours [1]."


@pytest.fixture
def chat_with(kb, reranker):
    kb.upsert("calvex", title="Taking Calvex", text=LEAFLET)
    kb.upsert("anluo", title="安络片的用法", text=NOTICE)

    def chat_with(*replies, **settings):
        model = ScriptedModel(replies=list(replies))
        return Bot(kb, llm=model, **{"judge": False} | settings).conversation()

    return chat_with


@pytest.mark.parametrize(
    ("question", "written"),
    [
        (DOSE, f"{TRUE} Avoid alcohol while taking it [1]."),
        (DOSE, "Here is how:\n1. Take 200 mg every six hours.\n2. Store the bottle in the fridge."),
        (DOSE_ZH, "成人每次吃2片，一天3次[1]。吃药期间不能喝酒。[1]"),
    ],
)
def test_a_faithful_answer_is_shown(chat_with, question, written):
    assert chat_with(written).send(question).text.startswith(f"{written}\n\n")


@pytest.mark.parametrize(
    ("question", "written", "source"),
    [
        (DOSE, "Adults take 400 mg of Calvex every six hours [1].", LEAFLET),
        (DOSE, "Adults take 200 g of Calvex every six hours [1].", LEAFLET),
        (DOSE, "Adults take 200 mg of Dormex every six hours [1].", LEAFLET),
        (DOSE, "Yes. You can take it with alcohol [1].", LEAFLET),
        (DOSE, "Crush the tablets and stir them into warm milk [1].", LEAFLET),
        (DOSE, "Yes [1].", LEAFLET),
        (DOSE, "Crush the tablets into warm milk, and then do this:\n- Take 200 mg [1].", LEAFLET),
        (DOSE_ZH, "成人每次服用安络片四片，每日三次[1]。", NOTICE),
        (DOSE_ZH, "服药期间可以饮酒[1]。", NOTICE),
    ],
)
def test_a_faulty_one_gives_way_to_the_sources_words(chat_with, question, written, source):
    chat = chat_with(written)
    assert chat.send(question).text.startswith(source)
    assert chat.why().rule == "llm_unsupported"


def test_a_stream_stops_before_a_faulty_sentence_and_goes_on_with_the_source(chat_with):
    written = f"{TRUE} Take it with a glass of whisky [1]. Keep the bottle in the fridge [1]."
    *pieces, reply = chat_with(written).stream(DOSE)
    assert pieces[0] == TRUE and "whisky" not in "".join(pieces)
    assert "".join(pieces) == reply.text == chat_with(written).send(DOSE).text
    assert LEAFLET in reply.text


def test_the_owners_background_is_as_good_as_a_source(chat_with):
    written = f"{TRUE} You can ring the pharmacy on 5550142."
    assert written in chat_with(written, background="Ring the pharmacy on 5550142.").send(DOSE).text
    assert "5550142" not in chat_with(written).send(DOSE).text


@pytest.mark.parametrize(
    ("statement", "evidence", "lacking"),
    [
        ("It lasts four weeks and costs £1,200.", "28 days; £1200", []),
        ("Open until 5 pm.", "Open 9:00-17:00.", []),
        ("Open until 9 pm.", "Open from 9 am.", ["9"]),
        ("Take 1.5 g on 5 March.", "1500 mg on 2027-03-05", []),
        ("Take 3 tablets.", "3. Take 2 tablets.", ["3"]),
        ("Step 1: take 2 g.", "Take 2 mg with 2 cups.", ["2"]),
        ("Choose the Pro plan.", "Choose a product plan.", ["Pro"]),
        ("```sh\nrm /data\n```", "Run rm /database.", ["/data"]),
        ("Keep it at 18°C.", "Keep it at -18°C.", ["18"]),
        ("It costs $5.", "It costs £5.", ["$"]),
        ("Error E24 means a leak.", "Error E-24 means a leak.", []),
        ("Error E2 means a leak.", "Error E24 means a leak.", ["2", "E2"]),
        ("See https://example.org/a.", "See https://example.org/b", ["https://example.org/a"]),
        ("Run `tool --force`.", "Run `tool --quiet`.", ["--force"]),
        ("选择“大件烘”，一共两种。", "选择“蓬松烘”。", ["大件烘"]),
    ],
)
def test_exact_things_must_be_in_the_source(statement, evidence, lacking):
    assert list(missing(statement, evidence)) == lacking


@pytest.mark.parametrize("seed", range(30))
def test_statements_add_up_to_the_text_however_it_arrives(seed):
    chance = random.Random(seed)
    parts = [
        "It is free",
        "免费",
        ". ",
        "。",
        " [1]",
        "[2]",
        "\n",
        "\n\n",
        "- ",
        "1. ",
        "\n```\n",
        "|",
    ]
    text = "".join(chance.choices(parts, k=chance.randint(1, 30)))
    size = chance.randint(1, 9)
    found = find_statements(text[at : at + size] for at in range(0, len(text), size))
    assert "".join(each.written for each in found) == text


def test_a_mark_after_the_full_stop_belongs_to_its_sentence():
    found = find_statements("It is free. [2] Use `a[1]` and b[3] then.")
    assert [each.cited for each in found] == [{2}, set()]
    assert [each.cited for each in find_statements("Cool it.[1] Wait.[2]")] == [{1}, {2}]
