import json
import os

import pytest

from rag_dialog import load_bot


@pytest.fixture
def talk(root, clock, encoder, reranker):
    def talk(name, messages):
        chat = load_bot(root / "examples" / name, clock=clock).conversation()
        return [chat.send(message) for message in messages.split("|")]

    return talk


def test_hospital_registration_in_english(talk):
    replies = talk(
        "hospital.py",
        "I need a skin doctor|which floor is it on?|Sunday|Can I come tomorrow afternoon?"
        "|Maria Lopez|07700 900123|no|make it Friday morning|yes",
    )
    assert "third floor" in replies[1].text
    assert "shut on Sundays" in replies[2].text
    booked = "Booked: Dermatology on Friday 7 March in the morning, for Maria Lopez (07700900123)"
    assert (replies[-1].text.startswith(booked), replies[-1].end_reason) == (True, "finished")
    assert talk("hospital.py", "cardiology|cancel it")[1].text.startswith("Nothing has been booked")


def test_hospital_registration_in_chinese(talk):
    replies = talk(
        "hospital_zh.py",
        "我想看皮肤|有停车场吗|后天下午可以吗|现在要等多久|张三|13800138000|改成下周三上午|确认",
    )
    assert ("磨坊路" in replies[1].text, "15分钟" in replies[3].text) == (True, True)
    assert replies[-1].text.startswith(
        "挂号成功：3月12日（周三）上午，皮肤科，患者张三，电话13800138000"
    )


def test_the_xmind_example(talk):
    messages = "tomorrow|20|can I borrow a projector?|0123 456 789|three|make it 8 people|yes"
    texts = [reply.text for reply in talk("meeting_room.xmind", messages)]
    assert texts[1].startswith("Our rooms are for 1 to 12")
    assert texts[3] == "Thank you.\n\nFor how many people?"
    assert ("the study" in texts[4], "the hall" in texts[5], "0306" in texts[6]) == (True,) * 3


def test_the_first_aid_tree_follows_the_topic_and_can_take_the_urgent_routes(talk, first_aid, root):
    replies = talk("first_aid.py", "I burned my hand|for how long?|who won the world cup?")
    assert [reply.sources[0].document for reply in replies[:2]] == ["first-aid/en/burns.md"] * 2
    assert replies[2].text.startswith("I could not find that in my first-aid guide.")
    guarded = load_bot(flow=root / "examples/first_aid.py").conversation()
    assert guarded.send("my dad is not breathing").urgent


def test_the_examples_have_no_faults_and_need_no_llm(root, run):
    for path in [*root.glob("examples/*.py"), *root.glob("examples/*.xmind")]:
        assert json.loads(run("tree", "check", path, "--json")[1]) == {
            "faults": [],
            "needs_llm": [],
        }


def test_a_third_party_plugin_is_installed_and_used(root, tmp_path, python, encoder):
    site, folder = tmp_path / "site", root / "examples/plugin"
    flags = "--no-index", "--no-deps", "--no-build-isolation", "--target", site
    assert python("-m", "pip", "install", *flags, folder).returncode == 0
    broken = site / "broken-1.dist-info"
    broken.mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[rag_dialog.plugins]\nbroken = nowhere:plugin\n")

    def run(*arguments, stdin=""):
        path = f"{site}{os.pathsep}{root}"
        return python("-m", "rag_dialog", *arguments, stdin=stdin, PYTHONPATH=path)

    listed = run("survey", folder / "visit.survey")
    assert listed.stdout.split() == ["name", "visit_date", "remarks"]
    assert "The plugin 'broken' cannot be loaded" in listed.stderr
    chat = run("chat", folder / "visit.survey", stdin="Ana\nyesterday\nShorter queues\n")
    assert chat.stdout.strip().endswith("better?\n\nThank you, that is all.")
