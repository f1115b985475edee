import pytest

from rag_dialog import Bot
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.dialogue.understand.courtesy import recognise_courtesy
from rag_dialog.text.language import detect_language

AMBIGUOUS = "When does it open?"


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Hello there!", "greeting"),
        ("ok, thanks so much", "thanks"),
        ("好的，谢谢你！", "thanks"),
        ("再见", "goodbye"),
        ("got it", "acknowledgement"),
        ("thanks, and for how long?", None),
        ("is that ok?", None),
        ("help", None),
        ("hello? help", None),
        ("ok and then", None),
        ("thanks, and then?", None),
        ("thanks for your help", "thanks"),
        ("好多了，谢谢", "thanks"),
        ("no", "acknowledgement"),
        ("high fever", None),
        ("你好，我被烫了", None),
    ],
)
def test_only_a_bare_courtesy_is_one(message, kind):
    assert recognise_courtesy(message) == kind


@pytest.mark.parametrize(
    ("message", "choice"),
    [
        ("the second", 1),
        ("第二个", 1),
        ("1.", 0),
        ("the last one please", 2),
        ("烫伤", 2),
        ("I mean the sting", 1),
        ("neither", "neither"),
        ("都不是", "neither"),
        ("4", None),
        ("probably the second", 1),
        ("不是，是第二个", 1),
        ("not the snake", "neither"),
        ("none of the above, thanks", "neither"),
        ("my second child is choking", None),
    ],
)
def test_a_choice_is_understood_by_place_or_name(message, choice):
    assert understand_choice(message, ["Snake bite", "Insect stings", "烧伤和烫伤"]) == choice


def test_rejecting_one_of_two_options_chooses_the_other():
    assert understand_choice("not the subscription", ["Subscription", "Order"]) == 1
    assert understand_choice("the burns one", ["Chemical burns", "Burns"]) == 1


def test_an_acronym_keeps_the_conversations_language():
    assert [detect_language(text, "zh") for text in ("CPR?", "ok", "help")] == ["zh", "zh", "en"]


@pytest.fixture
def asked(bot):
    chat = bot.conversation()
    return chat, chat.send(AMBIGUOUS)


def test_equally_likely_topics_get_a_question(asked):
    _, question = asked
    assert question.status == "clarify"
    assert {"Library", "Swimming pool"} <= set(question.options)
    assert f"2. {question.options[1]}" in question.text


def test_the_chosen_option_answers_the_first_question(asked):
    chat, question = asked
    chat.send("hello")
    assert chat.send("the second").sources[0].headings == [question.options[1], "Opening hours"]


def test_the_chosen_option_becomes_the_topic(asked):
    chat, _ = asked
    assert chat.send("the pool").sources[0].headings == ["Swimming pool", "Opening hours"]
    assert chat.send("how much is a course?").sources[0].headings == ["Swimming pool", "Lessons"]


def test_a_question_can_be_declined(asked):
    assert asked[0].send("neither").text == "Not here."


def test_a_question_can_be_ignored(asked):
    assert asked[0].send("How do I hire a bicycle?").sources[0].headings == ["Bicycles", "Hiring"]


@pytest.mark.parametrize("settings", [{"threshold": 0}, {"clarify": False, "threshold": 0.1}])
def test_asking_back_can_be_switched_off(kb, settings):
    assert Bot(kb, **settings).conversation().send(AMBIGUOUS).status == "answered"
