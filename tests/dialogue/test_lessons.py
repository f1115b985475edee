"""Teaching a bot, from Python."""

import json
import random

import pytest

from rag_dialog import Bot, KnowledgeBase, MultiTurnNode, RagDialogError, UsageError
from rag_dialog.knowledge.indexing.reembedding import reembed
from rag_dialog.knowledge.lessons import stored
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import ENGLISH_ENCODER

MISSED = "My kid is scared of deep water, can anybody help him get over it?"
FEES, SWIMMING = "Library > Late fees", "Swimming pool > Lessons"
PLANS = """# Gold plan

## Price

The Gold plan is 40 pounds a month.

# Silver plan

## Price

The Silver plan is 15 pounds a month.
"""


def ask(bot, *messages, **options):
    chat = bot.conversation(**options)
    return [chat.send(each) for each in messages][-1]


def source(reply):
    return " > ".join(reply.sources[0].headings) if reply.status == "answered" else None


def test_a_lesson_answers_its_question_until_it_is_undone(bot):
    assert ask(bot, MISSED).status == "not_found"
    lesson = bot.lessons.teach(MISSED, section=SWIMMING)
    reply = (chat := bot.conversation()).send(MISSED.upper().rstrip("?"))
    assert source(reply) == SWIMMING and reply.text == lesson.reply
    assert (chat.why().rule, chat.why().lesson) == ("lesson", lesson.id)
    assert "55 pounds" in chat.send("How much is a course?").text
    assert list(bot.lessons) == [lesson]
    bot.lessons.undo(lesson.id)
    assert ask(bot, MISSED).status == "not_found" and not list(bot.lessons)


@pytest.mark.parametrize(
    ("question", "section", "rewording"),
    [
        (MISSED, SWIMMING, "my son is afraid of deep water, who can help him?"),
        ("I kept it too long, am I in trouble?", FEES, "am I in trouble for keeping it so long"),
        ("机器提示余额不足怎么办", "食堂 > 饭卡充值", "机器说我余额不足，该怎么办"),
    ],
)
def test_a_lesson_carries_over_to_a_rewording(bot, question, section, rewording):
    before = ask(bot, rewording)
    lesson = bot.lessons.teach(question, section=section)
    after = (chat := bot.conversation()).send(rewording)
    assert source(after) == section and after.score > before.score + 0.15
    assert chat.why().lesson == lesson.id


def test_lessons_leave_other_questions_as_they_were(bot, labelled):
    lines = labelled.read_text("utf-8").splitlines()
    chats = [[turn["user"] for turn in json.loads(line)["turns"]] for line in lines]
    before = [ask(bot, *each).text for each in chats]
    bot.lessons.teach(MISSED, section=SWIMMING)
    bot.lessons.teach("Do you sell gift vouchers?", answer="Yes, at the front desk.")
    bot.lessons.teach("Are you hiring lifeguards?", uncovered=True)
    assert [ask(bot, *each).text for each in chats] == before


def test_a_lesson_on_one_thing_is_not_given_for_its_twin(empty_kb, write):
    errors = "# Errors\n\n## E21\n\nClean the filter.\n\n## E22\n\nOpen the tap.\n"
    empty_kb.sync(write("plans.md", PLANS), write("errors.md", errors))
    bot = Bot(empty_kb)
    bot.lessons.teach("What will the Gold plan set me back?", section="Gold plan > Price")
    bot.lessons.teach("The display keeps blinking E21 at me", section="E21")
    assert "40 pounds" not in ask(bot, "What will the Silver plan set me back?").text
    assert "filter" not in ask(bot, "The display keeps blinking E22 at me").text
    assert "filter" not in ask(bot, "The display keeps blinking E29 at me").text


def test_a_taught_answer_is_cited_edited_and_removed(bot):
    bot.lessons.teach("Do you sell gift vouchers?", answer="No.")
    lesson = bot.lessons.teach("do you sell gift vouchers", answer="Yes, at the front desk.")
    other = bot.lessons.teach("I need a present for my aunt", section=lesson.section.id)
    assert bot.lessons.teach("Do you sell gift vouchers?", section=lesson.section.id) == lesson
    for message in ("Can I buy a gift voucher?", other.question):
        reply = ask(bot, message)
        assert reply.text.startswith("Yes, at the") and reply.sources[0].document == "lessons"
        assert "vouchers" not in reply.model_dump_json()  # a visitor's own words
    lesson = bot.lessons.teach(lesson.question, answer="Yes.", title="Gift vouchers")
    assert ask(bot, other.question).text.startswith("**Gift vouchers**\n\nYes.")
    bot.lessons.teach(lesson.question, answer="Yes, we have them at the desk, from ten pounds up.")
    assert ask(bot, other.question).text.startswith("Yes, we have them")
    bot.lessons.undo(lesson.id)
    assert ask(bot, "Can I buy a gift voucher?").status == "not_found"
    assert bot.lessons.orphans() == [other]


def test_what_is_not_covered_is_refused_with_its_rewordings(bot):
    question, rewording = "Can I hire an electric bicycle?", "can i hire electric bicycles here"
    assert source(ask(bot, question)) == source(ask(bot, rewording)) == "Bicycles > Hiring"
    bot.lessons.teach(question, uncovered=True)
    assert ask(bot, question).text == ask(bot, rewording).text == "Not here."
    assert source(ask(bot, "How much is it to hire a bicycle?")) == "Bicycles > Hiring"


def test_a_follow_up_holds_only_after_its_section(bot):
    pool, library = "When does the pool open?", "When does the library open?"
    lesson = bot.lessons.teach("Is it heated?", answer="Yes, to 28 degrees.", earlier=[pool])
    assert (
        lesson.after and "28 degrees" in ask(bot, "What are the pool's hours?", "is it heated").text
    )
    assert "28 degrees" not in ask(bot, library, "Is it heated?").text
    assert "28 degrees" not in ask(bot, "How much are swimming lessons?", "Is it heated?").text
    assert not bot.lessons.teach(MISSED, section=SWIMMING, earlier=[library]).after
    assert source(ask(bot, "How do I fix a flat tyre?", MISSED)) == SWIMMING


@pytest.mark.parametrize("question", ["Is there a sauna?", "能开发票吗"])
@pytest.mark.parametrize("earlier", [[], ["When does the library open?"]])
def test_a_question_of_one_new_word_holds_anywhere(bot, question, earlier):
    bot.lessons.teach(question, answer="Ask at desk 7.", earlier=earlier)
    for before in ([], ["How do I fix a flat tyre?"]):
        assert "desk 7" in ask(bot, *before, question).text


def test_one_word_that_many_topics_have_is_a_follow_up_unless_the_owner_denies_it(empty_kb, write):
    empty_kb.sync(write("plans.md", PLANS))
    bot, gold, silver = Bot(empty_kb), "Tell me about the Gold plan", "What is the Silver plan?"
    lesson = bot.lessons.teach("price?", section="Gold plan > Price", earlier=[gold])
    assert "40 pounds" not in ask(bot, silver, "price?").text
    bot.lessons.undo(lesson.id)
    bot.lessons.teach("Is it taxed?", answer="Yes, at 20%.", earlier=[gold], follow_up=False)
    assert "20%" in ask(bot, silver, "Is it taxed?").text


def test_a_lesson_from_a_chat_on_one_product_is_not_given_in_a_chat_on_another(empty_kb, write):
    empty_kb.sync(write("plans.md", PLANS))
    bot, gold, silver = Bot(empty_kb), "Tell me about the Gold plan", "What is the Silver plan?"
    question = "How big a dent would my wallet suffer?"
    assert not bot.lessons.teach(question, section="Gold plan > Price", earlier=[gold]).after
    assert "40 pounds" in ask(bot, gold, question).text
    assert "40 pounds" not in ask(bot, silver, question).text


def test_a_vague_opening_does_not_take_over_a_follow_up(bot):
    bot.lessons.teach("When does it close?", section="Swimming pool > Opening hours")
    assert "ten in the evening" in ask(bot, "When does it close?").text
    assert "at six" in ask(bot, "What are the library's late fees?", "When does it close?").text


def test_a_lesson_comes_before_a_move_and_after_an_emergency(kb):
    urgent = {"routes": {"gas": {"examples": ["I can smell gas"], "text": "Leave the building."}}}
    bot = Bot(kb, urgent=urgent)
    bot.lessons.teach("I want a real person", answer="Ask at the front desk.")
    assert ask(bot, "I want a real person").text.startswith("Ask at the front desk.")
    assert bot.lessons.teach("I can smell gas", uncovered=True).reply is None
    assert "Leave the building." in ask(bot, "I can smell gas").text


def test_a_flow_and_a_plain_history_follow_lessons(kb):
    Bot(kb).lessons.teach(MISSED, section=SWIMMING)
    for bot in (Bot(kb, flow=MultiTurnNode()), Bot(kb, history="last"), Bot(kb, threshold=1)):
        assert source(ask(bot, MISSED)) == SWIMMING


def test_a_lesson_stays_within_the_filter_that_it_was_taught_under(empty_kb):
    for city in ("Leeds", "York"):
        empty_kb.upsert(city, title="Parking", text=f"Park in {city}.", metadata={"city": city})
    bot, leeds, york = Bot(empty_kb), {"city": "Leeds"}, {"city": "York"}
    bot.lessons.teach("What is the door code?", answer="It is 4411.", where=leeds)
    Bot(empty_kb, where=leeds).lessons.teach("Where can I park?", uncovered=True)
    assert "4411" in ask(bot, "What is the door code?", where=leeds).text
    assert "4411" not in ask(bot, "What is the door code?", where=york).text
    assert ask(bot, "Where can I park?", where=leeds).status == "not_found"
    assert "York" in ask(bot, "Where can I park?", where=york).text


def test_every_replica_has_a_lesson_on_its_next_turn(location, handbook):
    with KnowledgeBase.open(location, create=True) as kb, KnowledgeBase.open(location) as other:
        kb.sync(handbook)
        bot, replica = Bot(kb), Bot(other)
        assert ask(replica, MISSED).status == "not_found"
        bot.lessons.teach(MISSED, section=SWIMMING)
        bot.lessons.teach("有停车位吗\0", answer="有，在北门。")
        assert (
            source(ask(replica, MISSED)) == SWIMMING and "北门" in ask(replica, "有停车位吗").text
        )
        for lesson in replica.lessons:
            replica.lessons.undo(lesson.id)
        assert ask(bot, MISSED).status == "not_found"


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("book.md", "55 pounds", "60 pounds", "60 pounds"),
        ("book.md", "## Lessons", "## Classes", "55 pounds"),
        ("moved/guide.md", "", "", "55 pounds"),
    ],
)
def test_a_lesson_follows_its_section(empty_kb, handbook, write, name, old, new, expected):
    text = handbook.read_text("utf-8")
    empty_kb.sync((file := write("docs/book.md", text)).parent)
    (bot := Bot(empty_kb)).lessons.teach(MISSED, section=SWIMMING)
    file.unlink()
    write(f"docs/{name}", text.replace(old, new))
    empty_kb.sync(file.parent)
    assert expected in ask(bot, MISSED).text and not bot.lessons.orphans()


def test_a_lesson_whose_section_has_gone_is_flagged_and_takes_no_other(empty_kb, write):
    empty_kb.sync(write("plans.md", PLANS))
    lesson = (bot := Bot(empty_kb)).lessons.teach("top tier?", section="Gold plan > Price")
    empty_kb.sync(write("plans.md", PLANS[PLANS.index("# Silver") :]))
    assert bot.lessons.orphans() == [lesson] and "15 pounds" not in ask(bot, "top tier?").text
    assert not bot.lessons._covers("top tier?", [])
    empty_kb.sync(write("plans.md", PLANS))
    assert "40 pounds" in ask(bot, "top tier?").text and bot.lessons._covers("Top tier", [])


@pytest.mark.parametrize("seed", range(3))
def test_lessons_follow_rows_whose_numbers_shift(empty_kb, write, seed):
    rng, things = random.Random(seed), ["apples", "pears", "plums", "figs", "dates", "limes"]
    rows = [f"{each},{rng.randrange(100, 999)}\n" for each in things]
    empty_kb.sync(write("prices.csv", "Fruit,Price\n" + "".join(rows)))
    bot = Bot(empty_kb, rerank=False)
    for each in things:
        bot.lessons.teach(f"secret {each[::-1]}", section=empty_kb.search(each)[0].id)
    rng.shuffle(rows)
    empty_kb.sync(write("prices.csv", "Fruit,Price\n" + "".join(rows[1:])))
    [gone] = bot.lessons.orphans()
    assert rows[0].partition(",")[0][::-1] in gone.question
    for thing, price in (row.strip().split(",") for row in rows[1:]):
        assert price in ask(bot, f"secret {thing[::-1]}").text


def test_lessons_outlast_another_encoder(bot, index):
    bot.lessons.teach(MISSED, section=SWIMMING)
    bot.lessons.teach("Do you sell gift vouchers?", answer="Yes.")
    reembed(bot.kb._store, Encoder(ENGLISH_ENCODER), False)
    with KnowledgeBase.open(index) as kb:
        assert source(ask(again := Bot(kb), MISSED)) == SWIMMING
        assert "Yes." in ask(again, "do you sell any gift vouchers?").text


def test_lessons_are_exported_and_imported_whole_or_not_at_all(bot, tmp_path, handbook):
    bot.lessons.teach(MISSED, section=SWIMMING)
    bot.lessons.teach(
        "Is it heated?", answer="Yes.\u2028Very.", earlier=["When does the pool open?"]
    )
    bot.lessons.confirm("Who wrote Hamlet?", section=None)
    text = bot.lessons.dumps()
    with KnowledgeBase.open(tmp_path / "other", create=True) as kb:
        kb.sync(handbook)
        with pytest.raises(UsageError, match=r"Line 4 is not a lesson: .*needs a section"):
            (other := Bot(kb)).lessons.loads(text + '{"kind": "section", "question": "Why?"}')
        assert not list(other.lessons)
        for _ in range(2):
            other.lessons.loads("\ufeff" + text.replace("\n", "\r\n"))
        assert list(other.lessons) == list(bot.lessons) and source(ask(other, MISSED)) == SWIMMING


@pytest.mark.parametrize(
    ("question", "given", "cause"),
    [
        ("Why?", {}, "takes one of"),
        ("Why?", {"answer": "So.", "uncovered": True}, "takes one of"),
        (" ", {"uncovered": True}, "question is empty"),
        ("Why?", {"answer": " "}, "needs an answer"),
        ("Why?", {"answer": "a" * 20_001}, "20000"),
        ("Why?", {"answer": "\ud800"}, "answer"),
        ("Why?", {"section": "Library > Late fee"}, f"Did you mean '{FEES}'"),
        ("Why?", {"section": "Opening hours"}, "2 sections"),
        ("Why?", {"uncovered": True, "earlier": "hello"}, "is a list"),
        ("Why?", {"uncovered": True, "follow_up": True}, "needs `earlier`"),
    ],
)
def test_a_wrong_lesson_is_refused_with_its_cause(bot, question, given, cause):
    with pytest.raises(RagDialogError, match=cause):
        bot.lessons.teach(question, **given)
    assert not list(bot.lessons)


def test_an_index_holds_so_many_lessons(bot, monkeypatch):
    monkeypatch.setattr(stored, "MOST_LESSONS", 1)
    for answer in ("Yes.", "No."):
        bot.lessons.teach("Is there a gym?", answer=answer)
    with pytest.raises(UsageError, match="makes 2 lessons"):
        bot.lessons.teach("Is there a sauna?", uncovered=True)
