"""The regression set, from Python and the command line."""

import json

from rag_dialog import Bot
from rag_dialog.evaluation import replay_lessons

FEES, FLAT = "How much is an overdue book?", "How do I fix a flat tyre?"
MISSED = "My kid is scared of deep water, can anybody help him get over it?"


def states(bot):
    return {e.lesson.question: (e.state, e.cause) for e in replay_lessons(bot).cases}


def test_a_replay_names_what_documents_and_a_threshold_broke(empty_kb, handbook, write):
    text = handbook.read_text("utf-8")
    empty_kb.sync(write("book.md", text))
    lessons = (bot := Bot(empty_kb)).lessons
    lessons.confirm(FEES, section="Late fees")
    lessons.confirm(FLAT, section="Punctures")
    lessons.confirm("Is there a sauna?", section=None)
    lessons.confirm("When does the pool open?", section="Hiring")
    lessons.teach(MISSED, section="Lessons")
    assert [each for each, _ in states(bot).values()] == ["fails"] + ["passes"] * 4

    strict = states(Bot(empty_kb, threshold=1))
    assert strict[FEES] == ("broken", "threshold") and strict[MISSED] == ("passes", None)

    start, end = text.index("## Punctures"), text.index("# Library")
    text = text[:start] + text[end:].replace("30 pence", "45 pence")
    empty_kb.sync(write("book.md", text + "\n# Sauna\n\nThere is a sauna beside the pool.\n"))
    assert states(bot) == {
        FLAT: ("broken", "section_gone"),
        "Is there a sauna?": ("broken", "answered"),
        "When does the pool open?": ("fails", "other_section"),
        FEES: ("changed", None),
        MISSED: ("passes", None),
    }


def test_the_curve_is_what_a_bot_with_each_threshold_does(kb, labelled):
    lessons = Bot(kb).lessons
    for line in labelled.read_text("utf-8").splitlines():
        first = json.loads(line)["turns"][0]
        if "gold" in first:
            lessons.confirm(first["user"], section=next(iter(first["gold"]), None))
    lessons.confirm("Can I hire an electric bicycle?", section=None)
    lessons.teach(MISSED, section="Lessons")
    report = replay_lessons(Bot(kb))
    points = [each for each in report.curve if each.threshold in (0.05, 0.4, 0.95)]
    assert points[0].wrong > points[-1].wrong and points[0].refused < points[-1].refused
    for point in points:
        cases = [e for e in replay_lessons(Bot(kb, threshold=point.threshold)).cases if e.cause]
        assert point.wrong == sum(each.status == "answered" for each in cases)
        assert point.refused == sum(each.status == "not_found" for each in cases)
    assert report.unseen_curve[-1].refused == report.curve[-1].refused + 1


def test_confirming_a_taught_reply_keeps_its_lesson(bot):
    lesson = bot.lessons.teach(MISSED, section="Lessons")
    assert [bot.lessons.confirm(MISSED, section="Lessons")] == [lesson] == list(bot.lessons)


def test_confirming_a_changed_reply_makes_it_the_one_to_compare_with(empty_kb, write):
    empty_kb.sync(write("a.md", "# Classes\nThey are on Mondays."))
    (bot := Bot(empty_kb)).lessons.teach(MISSED, section="Classes")
    empty_kb.sync(write("a.md", "# Classes\nThey are on Fridays."))
    assert states(bot) == {MISSED: ("changed", None)}
    assert bot.lessons.confirm(MISSED, section="Classes").kind == "section"
    assert states(bot) == {MISSED: ("passes", None)}


def test_the_commands_say_that_a_lesson_is_a_follow_up(run, kb, index):
    lesson = "Is it heated?", "--answer", "Yes.", "--earlier", "When does the pool open?"
    assert "only after the topic of 'When does" in run("teach", *lesson, "--index", index)[1]
    assert "(after 'When does" in run("lessons", "--index", index)[1]


def test_the_commands_teach_list_replay_export_undo_and_import(run, kb, index, write):
    code, out, _ = run("teach", MISSED, "--section", "Lessons", "--index", index)
    assert code == 0 and "Saturday mornings" in out
    Bot(kb).lessons.confirm(FEES, section="Late fees")
    assert "Swimming pool > Lessons" in run("lessons", "--index", index)[1]
    assert run("lessons", "--replay", "--index", index)[:2] == (0, "2 of 2 pass unchanged.\n")
    code, out, _ = run("lessons", "--replay", "--threshold", 1, "--index", index)
    assert code == 1 and "threshold" in out
    exported = run("lessons", "--export", "--index", index)[1]
    for each in json.loads(run("lessons", "--json", "--index", index)[1]):
        assert run("lessons", "--undo", each["id"], "--index", index)[0] == 0
    assert run("lessons", "--export", "--index", index)[1] == ""
    assert "no lesson 'x'" in run("lessons", "--undo", "x", "--index", index)[2]
    saved = write("lessons.jsonl", exported.encode("utf-16"))  # as PowerShell's > does
    assert run("lessons", "--import", saved, "--index", index)[1].startswith("Imported 2.")
    assert run("lessons", "--export", "--index", index)[1] == exported
