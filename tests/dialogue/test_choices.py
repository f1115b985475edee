import pytest

from rag_dialog import Bot
from rag_dialog.dialogue.understand.acts import recognise_courtesy
from rag_dialog.dialogue.understand.choices import understand_choice
from rag_dialog.text.language import detect_language

AMBIGUOUS = "When does it open?"


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Hello there!", "greeting"),
        ("ok, thanks so much", "thanks"),
        ("好的，谢谢你！", "thanks"),
        ("再见", "goodbye"),
        ("謝謝您的幫忙", "thanks"),
        ("哈囉，您好", "greeting"),
        ("再見", "goodbye"),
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


@pytest.mark.parametrize(
    ("message", "labels", "choice"),
    [
        *((said, ["2", "4", "6"], 1) for said in ("4", "four", "4 please", "四", "the second")),
        *((said, ["2", "4", "6"], 0) for said in ("2", "I want 2", "两个", "第一个")),
        ("3", ["2", "4", "6"], None),
        ("第二个", ["2人", "4人"], 1),
        ("3", ["Route 66", "Route 3", "Airport"], 1),
        ("2", ["Route 66", "Route 3"], 1),
        ("4", ["Ant", "Bee", "Cat", "Dog"], 3),
    ],
)
def test_a_number_means_a_label_before_it_means_a_place(message, labels, choice):
    assert understand_choice(message, labels) == choice


def test_an_option_whose_label_is_a_number_can_be_chosen(empty_kb, write, talk):
    pages = (f"# {n}\n\n## Timetable\n\nThe bus leaves at {n} minutes past." for n in (4, 2))
    empty_kb.sync(write("buses.md", "\n\n".join(pages)))
    for label in ("4", "2"):
        asked, chosen = talk(Bot(empty_kb), "When does the bus leave?", label)
        assert asked.status == "clarify" and chosen.sources[0].headings[0] == label


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Microsoft Office Home and Student Plus 多少钱", "zh"),
        ("apple watch series ten ultra 防水吗", "zh"),
        ("Amazon Prime Video Family Plan 价格", "zh"),
        ("How to Train Your Dragon 几点上映", "zh"),
        ("Where is 北京协和医院国际部?", "en"),
        ("what does 烫伤 mean", "en"),
        ("Opening hours of the library, Monday to Friday (图书馆)", "en"),
    ],
)
def test_names_do_not_decide_the_language(text, language):
    assert detect_language(text) == language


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


@pytest.mark.parametrize(
    "labels", [["0.4.1 (2011-05-22)", "0.11.1 (2012-03-30)"], ["Python 2", "Python 3"]]
)
def test_a_figure_picks_its_line_of_a_numbered_menu(labels):
    assert [understand_choice(said, labels, numbered=True) for said in ("1", "2.")] == [0, 1]
