import pytest

from rag_dialog import Bot, KnowledgeBase, UsageError
from rag_dialog.dialogue.texts import saying
from rag_dialog.models.names import ENGLISH_ENCODER
from rag_dialog.text.language import detect_language

PARKING = "Is there parking for my car?"
RECORD = {"id": "parking", "title": "Parking", "text": "Park your car in the Quixley garage."}


@pytest.fixture
def index(location):
    return location


def test_an_open_conversation_sees_a_record_come_change_and_go(bot, kb, index, handbook):
    chat = bot.conversation()
    assert chat.send(PARKING).status == "not_found"
    kb.upsert(**RECORD)
    kb.sync(handbook)
    assert chat.send(PARKING).sources[0].id == "parking"
    kb.upsert(**RECORD | {"text": "Park your car behind the Quixley hotel."})
    assert "Quixley hotel" in chat.send(PARKING).text
    assert kb.delete("parking") and not kb.delete("parking")
    for message in ("say that again", PARKING, "Quixley"):
        assert "Quixley" not in chat.send(message).model_dump_json()
    with KnowledgeBase.open(index) as reopened:
        assert "parking" not in [source.id for source in reopened.search("Quixley", 100)]


def test_another_process_writes_a_record_that_expires(bot, kb, index, python):
    chat = bot.conversation()
    assert chat.send(PARKING).status == "not_found"
    code = f"KnowledgeBase.open({str(index)!r}).upsert(**{RECORD}, ttl=3600)"
    assert python("-c", f"from rag_dialog import KnowledgeBase; {code}").returncode == 0
    assert "Quixley" in chat.send(PARKING).text
    later = kb._store.clock() + 3600
    kb._store.clock = lambda: later
    assert chat.send(PARKING).status == "not_found"


def test_a_bot_and_a_conversation_see_only_what_their_filters_match(bot, kb):
    for city in ("Leeds", "York"):
        kb.upsert(city, title="Parking", text=f"Park your car in {city}.", metadata={"city": city})
    chat = bot.conversation("a", where={"city": "York"})
    assert [source.id for source in chat.send(PARKING).sources] == ["York"]
    assert bot.conversation("a").send("When does the pool open?").status == "not_found"
    with pytest.raises(UsageError, match="another `where`"):
        bot.conversation("a", where={})
    leeds = Bot(kb, where={"city": "Leeds"})
    assert [source.id for source in leeds.conversation().send(PARKING).sources] == ["Leeds"]
    assert leeds.conversation(where={"city": "York"}).send(PARKING).status == "not_found"


def test_two_bases_answer_as_one_that_holds_both(bot, kb, tmp_path, talk):
    messages = PARKING, "When does the pool open?", "and lessons?", "Who wrote Hamlet?"
    with KnowledgeBase.open(tmp_path / "notices", create=True) as notices:
        notices.upsert(**RECORD)
        apart = talk(Bot([kb, notices], not_found="Not here."), *messages)
    kb.upsert(**RECORD)
    together = talk(bot, *messages)
    assert [reply.status for reply in apart] == ["answered"] * 3 + ["not_found"]
    assert [reply.text for reply in apart] == [reply.text for reply in together]
    assert [r.score for r in apart] == pytest.approx([r.score for r in together], abs=0.01)


def test_one_id_in_two_bases_is_two_sources(bot, kb, tmp_path, talk):
    kb.upsert("1", title="Lockers", text="A locker takes a one pound coin.")
    with KnowledgeBase.open(tmp_path / "notices", create=True) as notices:
        notices.upsert(**RECORD | {"id": "1"})
        lockers, parking = talk(Bot([kb, notices]), "Which coin does a locker take?", PARKING)
    assert (lockers.sources[0].id, parking.sources[0].id) == ("1", "notices:1")
    assert "Quixley" in parking.text


def test_bases_with_different_encoders_are_refused_by_both_names(kb, tmp_path):
    with (
        KnowledgeBase.open(tmp_path / "other", create=True, encoder=ENGLISH_ENCODER) as other,
        pytest.raises(UsageError, match=r"multilingual.*all-MiniLM"),
    ):
        Bot([kb, other])


def test_history_never_pushes_out_the_newest_message(bot, talk):
    earlier = "Tell me about swimming lessons for children on Saturday mornings. " * 25
    replies = talk(bot, earlier, earlier, "What does an overdue book cost?")
    assert replies[-1].sources[0].headings == ["Library", "Late fees"]


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize(
    ("title", "text", "messages", "stale"),
    [
        ("Prices", "Bicycles are now hired for 6 pounds an hour.", ["bicycle hire price"], "4 po"),
        (
            None,
            "An overdue book costs 50p a day.",
            ["What does an overdue book cost?"],
            "30",
        ),
        ("通知", "食堂改为晚上六点关门。", ["食堂晚上几点关门？"], "八点"),
        (
            "Pool",
            "The pool now opens at nine.",
            ["Tell me about swimming lessons", "When does it open?"],
            "seven",
        ),
    ],
)
def test_a_record_leads_the_section_that_it_corrects(
    kb, reranker, rerank, title, text, messages, stale
):
    kb.upsert("notice", title=title, text=text)
    chat = Bot(kb, rerank=rerank).conversation()
    *_, reply = map(chat.send, messages)
    assert reply.status == "answered" and reply.text.startswith(text)
    assert (
        stale not in reply.text.partition(saying("say.before_the_update")[detect_language(text)])[0]
    )


@pytest.mark.parametrize(
    ("text", "message", "kept"),
    [
        ("Swimming now ends at 8 pm.", "When does the pool close?", "ten in the evening"),
        ("Cycle rental has gone up to 6 pounds hourly.", "How much is bike hire?", "deposit"),
        ("餐厅打烊时间提前到18点。", "食堂几点关门？", "七点"),
    ],
)
def test_a_change_in_other_words_leads_and_keeps_the_section(bot, text, message, kept):
    bot.kb.upsert("notice", text=text)
    reply = bot.conversation().send(message)
    assert reply.text.startswith(text) and kept in reply.text


def test_a_record_hides_no_section_that_is_still_needed(bot):
    bot.kb.upsert("fees", title="Late fees", text="The front desk is being painted.")
    bot.kb.upsert("poet", title="Event", text="A poet reads in the library on Friday.")
    fees = bot.conversation().send("What does an overdue library book cost?").text
    assert "painted" in fees and "30 pence" in fees and "Library > Late fees" in fees
    assert "poet" not in bot.conversation().send("When does the library close?").text
