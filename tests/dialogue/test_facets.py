import tomllib
from time import process_time
from timeit import repeat
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import Bot, UsageError
from rag_dialog.dialogue.facets import Facet, Subject
from rag_dialog.dialogue.understand.subject.ages import as_age
from rag_dialog.dialogue.understand.subject.mentions import SPEAKER
from rag_dialog.dialogue.understand.subject.reader import Clause, Reading, SubjectReader
from rag_dialog.text.terms import terms

MANUAL = """# Printer driver
## Installing
### Windows
Download the printer driver and run setup.exe.
### Mac
Download the printer driver and drag it to Applications.
## Cautions
Never unplug the cable meanwhile.
## Removing
### Windows
Uninstall the printer driver from the Control Panel.
### Mac
To uninstall the printer driver, drag it to the Bin.
"""
SYSTEM = {
    "question": "Which system?",
    "values": {
        "windows": {"headings": ["Windows"], "words": ["windows", "pc"]},
        "mac": {"headings": ["Mac"], "words": ["mac", "macbook"]},
    },
}


@pytest.fixture(scope="module")
def reader(root):
    facets = tomllib.loads((root / "knowledge/first-aid.toml").read_text("utf-8"))["facets"]
    topics = set(terms("CPR, choking, fever, 心肺复苏"))
    return SubjectReader({name: Facet(**facet) for name, facet in facets.items()}, lambda: topics)


@pytest.mark.parametrize(
    ("messages", "values"),
    [
        ("my 8 month old", "baby"),
        ("an eighteen-month-old", "child"),
        ("宝宝", "baby"),
        ("一岁半的宝宝", "child"),
        ("孩子不到一岁", "baby"),
        ("my adult son", "adult"),
        ("my son is choking|he's 25", "adult"),
        ("my 8 month old|the kid is going blue", "baby"),
        ("my 8 month old|no, I meant the child", "child"),
        ("他3岁了|宝宝还在烧", "child"),
        ("my son has a fever|he's 39|she is 102|he has had it for 3 months", "child"),
        ("I'm 8 months pregnant", "adult pregnant"),
        ("我老婆怀孕8个月了", "adult pregnant"),
        ("my pregnant wife|she's 8 months", "adult pregnant"),
        ("my pregnant wife|no, it is my dad", "adult"),
        ("my pregnant wife|she is not pregnant", "adult"),
        ("my toddler swallowed grandma's pills", "child"),
        ("孩子吃了奶奶的降压药", "child"),
        ("my dad collapsed in front of the kids", "adult"),
        ("my dad|my friend's baby is choking", "baby"),
        (
            "my baby is hot|my wife says give aspirin|should my husband drive us?|妈妈说要捂汗",
            "baby",
        ),
        ("宝宝噎住了|我老公在拍背|奶奶抱着他|I'm 25 and don't know how", "baby"),
        ("my 3 year old is fine|the baby is choking", "baby"),
        ("my son|he's 4|sorry I mean 4 months", "baby"),
        ("宝宝发烧了|我也发烧了", "adult"),
        ("I'm pregnant and I can't feel the baby move", "adult pregnant"),
        ("my pregnant wife|she's not pregnant just dizzy", "adult"),
        ("my 30 year old wife is pregnant|he is 3", "child"),
        ("it has hurt for 2 years", ""),
    ],
)
def test_whom_it_is_about_is_followed(reader, messages, values):
    subject = Subject()
    for message in messages.split("|"):
        subject = reader.read(message, subject).subject
    assert " ".join(subject.values.values()) == values


def test_an_age_or_a_word_counts_only_when_it_is_said_of_the_person(reader, root):
    """With nothing known, the default is given, which is the adult's."""
    wrong = []
    for line in (root / "tests/data/patients.tsv").read_text("utf-8").splitlines()[1:]:
        expected, *messages = line.split("\t")
        subject = Subject()
        for message in messages:
            subject = reader.read(message, subject).subject
        wrong += [line] * (subject.values.get("age", "adult") != expected)
    assert wrong == []


@pytest.mark.parametrize(
    ("message", "ages"),
    [
        ("my son burned his hand and my mum has chest pain", "child adult"),
        ("the baby is hot, my 40 year old wife cut her hand", "baby adult"),
        ("my son is choking, he is 25", "adult adult"),
        ("it is stuck, my daughter is choking, she's 3 months old", "baby baby baby"),
        ("我儿子烫伤了手，我妈胸口疼", "child adult"),
    ],
)
def test_each_clause_has_its_own_patient(reader, message, ages):
    for earlier in (Subject(), Subject(values={"age": "child"})):
        clauses = reader.read(message, earlier).clauses
        assert " ".join(clause.subject.values["age"] for clause in clauses) == ages


@pytest.mark.parametrize(
    ("earlier", "message", "person", "aside"),
    [
        ("my baby", "my dad is choking", "dad", False),
        ("my baby", "my wife says give aspirin", "wife", True),
        ("my baby", "my wife is calling 911", "wife", True),
        ("my baby", "my wife is holding the phone", "wife", True),
        ("my baby", "my wife gave aspirin", "wife", True),
        ("my baby", "should my husband go?", "husband", True),
        ("my baby", "I have twisted my ankle", SPEAKER, False),
        ("my baby", "I'm 25 and dizzy", SPEAKER, False),
        ("宝宝", "我25岁头晕", SPEAKER, False),
        ("宝宝", "我脚扭了", SPEAKER, False),
        ("宝宝", "婆婆说要捂汗", "婆婆", True),
        ("宝宝", "我老公在拍背", "老公", True),
        ("my baby", "I have put her down", None, False),
        ("my baby", "my wife says she is hot", None, False),
        ("my baby", "I have a bottle for the baby", None, False),
        ("my baby", "I'm her mum", None, False),
        ("宝宝", "婆婆说他发烧", None, False),
        ("I'm pregnant", "I have a fever", None, False),
    ],
)
def test_who_may_be_a_helper_is_only_offered(reader, earlier, message, person, aside):
    subject = reader.read(earlier, Subject()).subject
    clause = reader.read(message, subject).clauses[0]
    assert clause.subject == subject
    assert (clause.newcomer and clause.newcomer.person, clause.aside) == (person, aside)


@pytest.mark.parametrize(
    ("message", "only_subject", "only_speaker"),
    [
        ("oh sorry, I meant to say he is only a little baby", True, False),
        ("对了，他已经三岁了", True, False),
        ("it's for me", True, True),
        ("是我自己", True, True),
        ("no, the baby is choking", False, False),
        ("what if the baby is choking", False, False),
        ("其實是寶寶噎住了", False, False),
        ("my 3 year old is choking", False, False),
        ("I have a fever too", False, False),
        ("ok", False, False),
    ],
)
def test_a_message_may_only_say_whom_it_is_about(reader, message, only_subject, only_speaker):
    reading = reader.read(message, Subject())
    assert reading == Reading(reading.clauses, only_subject, only_speaker)


@pytest.mark.parametrize("reply", ["28", "idk like 28", "28ish", "我自己 28", "大概28左右"])
def test_a_bare_number_is_an_age_when_one_was_asked_for(reader, reply):
    assert reader.read(reply, Subject()).subject.values == {}
    assert reader.read(as_age(reply), Subject()).subject.values == {"age": "adult"}


def test_a_facet_that_is_not_of_people_ignores_them():
    reader = SubjectReader({"system": Facet(**SYSTEM)})
    subject = reader.read("the Mac driver broke", Subject()).subject
    assert subject.values == {"system": "mac"}
    for message in ("me too", "I have a problem", "it is 3 years old"):
        assert reader.read(message, subject) == Reading([Clause(message, subject, matter=ANY)])
    assert reader.read("I don't use a Mac at work", subject).subject.values == {}


@pytest.mark.parametrize(
    "piece", ["not baby ", "im ", "8 months dad ", "宝宝的", "他才", "三", " "]
)
def test_reading_is_linear_in_the_length_of_a_message(reader, piece):
    def seconds(repeats):
        return min(
            repeat(
                lambda: reader.read(piece * repeats, Subject()),
                timer=process_time,
                number=1,
                repeat=3,
            )
        )

    assert seconds(4000) < 25 * seconds(500)


WORDS = "my|baby|wife|not|8|months|old|is|he's|pregnant|宝宝|三|十|岁|的|个月|，|.|?|and|I'm|ﬁ|٣|\n"


@given(
    st.lists(st.sampled_from(WORDS.split("|")) | st.text(max_size=3)), st.sampled_from(["", " "])
)
def test_any_message_is_read_into_clauses_that_add_up_to_it(reader, words, joint):
    message = joint.join(words)
    assert "".join(clause.text for clause in reader.read(message, Subject()).clauses) == message


@pytest.fixture
def manual(empty_kb, write):
    empty_kb.sync(write("manual.md", MANUAL))
    return empty_kb


def test_a_facet_is_asked_for_remembered_and_changed(manual, talk):
    bot = Bot(manual, facets={"system": SYSTEM}, warnings={"Installing": "Cautions"})
    asked, chosen, later, changed = talk(
        bot,
        "How do I install the printer driver?",
        "2",
        "how do I remove the driver?",
        "and on a PC?",
    )
    assert (asked.status, asked.text) == ("clarify", "Which system?\n\n1. Windows\n2. Mac")
    assert chosen.sources[0].headings[1:] == ["Installing", "Mac"] and "unplug" in chosen.text
    assert later.sources[0].headings[1:] == ["Removing", "Mac"] and "unplug" not in later.text
    assert changed.sources[0].headings[1:] == ["Removing", "Windows"]


@pytest.mark.parametrize("settings", [{"threshold": 0}, {"clarify": False}])
def test_a_bot_that_may_not_ask_says_what_it_assumed(manual, talk, settings):
    bot = Bot(manual, facets={"system": SYSTEM | {"default": "mac"}}, **settings)
    [reply] = talk(bot, "How do I install the printer driver?")
    assert reply.text.startswith("This is for: Mac. Tell me if you need: Windows.")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"facets": {"system": SYSTEM | {"default": "linux"}}}, "'linux' is not one of the values"),
        ({"facets": {"system": {"values": {"a": {"headings": ["Window"]}}}}}, "mean 'Windows'"),
        ({"warnings": {"Installing": "Caution"}}, "mean 'Cautions'"),
    ],
)
def test_a_wrong_facet_or_heading_is_named(manual, settings, cause):
    with pytest.raises(UsageError, match=cause):
        Bot(manual, **settings)
