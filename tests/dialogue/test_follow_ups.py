import pytest

from rag_dialog import Bot
from rag_dialog.dialogue.understand.objections import find_denial
from rag_dialog.dialogue.understand.subject.ages import as_age
from rag_dialog.text.terms import terms

ALLERGY = "my son ate a peanut and his throat is swelling"


def topic(reply):
    return reply.sources[0].headings[0] if reply.sources else None


@pytest.mark.parametrize(
    ("title", "message", "rest"),
    [
        ("Frostbite", "It's not frostbite, I shut it in a door", "its , i shut it in a door"),
        ("Snake bite", "it wasnt a snake it was a dog", "it  it was a dog"),
        ("冻伤", "不是冻的 是门夹的", "是门夹的"),
        ("海蜇（水母）蜇伤", "沒有被水母咬，是晒的", ",是晒的"),
        ("Fever", "he hasn't got a fever, it's his ear", "he , its his ear"),
        ("Severe bleeding", "it's not bleeding any more", None),
        ("Not breathing (CPR)", "I'm not trained in CPR", None),
        ("Not breathing (CPR)", "he is not breathing", None),
        ("没有呼吸（心肺复苏）", "我没学过心肺复苏", None),
        ("烧伤和烫伤", "没伤到别的地方", None),
        ("发烧", "没有发烧了", None),
        ("Stroke", "it's not a stroke, is it?", None),
        ("心梗（胸痛）", "不是心梗吧？", None),
    ],
)
def test_a_denied_topic_is_told_from_other_negations(title, message, rest):
    assert find_denial(message, set(terms(title))) == (rest and (rest, True))


@pytest.mark.parametrize(
    ("title", "message"), [("Printing", "it's not printing"), ("声音", "没有声音")]
)
def test_a_fault_that_is_named_like_the_topic_does_not_rule_it_out(title, message):
    assert not find_denial(message, set(terms(title))).outright


def test_a_negative_title_stays_one_when_the_user_has_said_its_negation():
    assert find_denial("there isnt power", set(terms("No power")), "no lights come on") is None


def test_a_denial_alone_does_not_end_an_emergency(first_aid, talk):
    messages = (
        "my dad's chest feels crushed and he is sweating",
        "it isn't pain",
        "he has passed out on the sofa",
    )
    _, denied, worse = talk(first_aid, *messages)
    assert (topic(denied), worse.urgent) == ("Heart attack (chest pain)", ["collapse"])


def test_words_that_could_lead_up_to_an_age_are_read_in_one_pass():
    assert as_age("ishe" * 400) == "ishe" * 400
    assert as_age("i think she is 4") == "4 years old"


def test_a_denied_guess_is_not_given_again(bot, talk):
    guess, denied = talk(bot, "When do you open on Sundays?", "not the library")
    assert topic(guess) == "Library" != topic(denied)
    _, meant = talk(bot, "When do you open on Sundays?", "not the library, the swimming pool")
    assert meant.sources[0].headings == ["Swimming pool", "Opening hours"]


def test_a_topic_that_the_user_named_is_not_taken_back(bot, talk):
    replies = talk(bot, "When does the library open?", "it is not a library book, what is the fee?")
    assert [topic(reply) for reply in replies] == ["Library"] * 2


@pytest.mark.parametrize(
    ("messages", "document"),
    [
        (["a bee stung my son", "his lips and tongue are swelling", "we dont have a pen"], "anaph"),
        (["he took an overdose", "now his face is flushed and his heart is racing"], "poison"),
        (["我妈嘴歪了说不清话", "她吐了"], "stroke"),
        (["my aunt is not breathing", "i felt a crack in her chest do i stop"], "cpr"),
        (["my dad is not breathing", "I have twisted my ankle"], "sprain"),
    ],
)
def test_a_follow_up_stays_on_the_emergency_unless_it_is_plainly_new(
    first_aid, talk, messages, document
):
    assert document in talk(first_aid, *messages)[-1].sources[0].document


@pytest.mark.parametrize(
    ("messages", "route"),
    [
        (["my baby has a fever", "there are dark dots on him that stay when I press"], "rash"),
        (["孩子今天发烧了", "身上出了紫点，按了不褪色"], "rash"),
        (
            ["blood is pouring from his leg", "now he's ashen and says he is freezing"],
            "severe-bleeding",
        ),
        (["my dad is not breathing", "he was breathing before but now he is not"], "not-breathing"),
        (["my dad is not breathing", "he gasps once in a while"], "not-breathing"),
        (["我爸没有呼吸了", "呼吸停了"], "not-breathing"),
        (["he drilled into a live wire", "power is off hes not breathing"], "not-breathing"),
        (["my tooth aches", "had 17 paracetamol for it since breakfast"], "poisoning"),
        (["I strained my back", "now my groin is numb and i cant hold my wee"], "worse"),
        (["孩子肚子不舒服", "他说是一边蛋蛋疼 疼得直冒汗"], "worse"),
        (["吃了隔夜菜 上吐下泻 我35岁", "刚拉的里面有血 站起来眼前发黑"], "worse"),
        (["洁厕灵和84倒一块了 呛得我一直咳"], "fumes"),
        (["I burned my hand", "now my dad is not breathing"], "not-breathing"),
    ],
)
def test_a_danger_sign_that_comes_later_is_urgent(first_aid, talk, messages, route):
    assert talk(first_aid, *messages)[-1].urgent == [route]


@pytest.mark.parametrize(
    "messages",
    [
        ["my tooth aches", "the swelling is up round my eye and i can barely open my mouth"],
    ],
)
def test_an_unclear_alarm_gets_the_danger_signs_of_the_topic_at_hand(first_aid, talk, messages):
    opening, worse = talk(first_aid, *messages)
    assert (opening.urgent, worse.urgent, topic(worse)) == ([], ["worse"], topic(opening))
    assert worse.sources[0].headings[1] in ("When to call emergency services", "何时呼叫急救")
    assert "120" in worse.text.partition("\n")[0]


def test_a_new_emergency_comes_with_the_danger_signs_of_its_cause(first_aid, talk):
    cause = "my son has heatstroke"
    fit = talk(first_aid, cause, "he is having a seizure")[-1]
    assert (fit.urgent, topic(fit)) == (["seizure"], "Seizure (fit)")
    assert "keep cooling them" in fit.text
    for other in ("my wife is having a seizure", "he has no breath at all"):
        assert "keep cooling them" not in talk(first_aid, cause, other)[-1].text


def test_an_age_after_an_emergency_with_a_cause_gets_that_procedure(first_aid, talk):
    messages = "my son swallowed a small coin", "now he is choking on it", "he is 7 months old"
    reply = talk(first_aid, *messages)[-1]
    assert (reply.urgent, reply.sources[0].headings[-1]) == (["choking"], "Baby under 1 year")


@pytest.mark.parametrize(
    ("messages", "route"),
    [
        ([ALLERGY, "he is wheezing and cant get his breath"], "anaphylaxis"),
        ([ALLERGY, "hes wheezing again its been 10 mins"], "anaphylaxis"),
        (["I breathed in chlorine gas", "my chest is so tight"], "fumes"),
        ([ALLERGY, "a nut went down the wrong way and he can only squeak"], "choking"),
        (["my son swallowed a button battery", "he swallowed antifreeze"], "poisoning"),
        ([ALLERGY, "no, he's having an asthma attack"], "asthma-attack"),
        ([ALLERGY, "he stopped breathing"], "not-breathing"),
        ([ALLERGY, "he is wheezing", "my dad is clutching his chest and sweating"], "chest-pain"),
        (["my dad is not breathing", "he is awake, clutching his chest in agony"], "chest-pain"),
    ],
)
def test_a_sign_of_the_emergency_at_hand_is_not_taken_for_another(first_aid, talk, messages, route):
    assert talk(first_aid, *messages)[-1].urgent == [route]


def test_a_follow_up_in_an_emergency_repeats_the_call_for_help(first_aid, talk):
    messages = "my kid swallowed my pills", "should I make him vomit?", "I have twisted my ankle"
    alarm, follow_up, other = talk(first_aid, *messages)
    call = alarm.text.partition("\n")[0]
    assert (follow_up.urgent, follow_up.sources[0].headings[-1]) == ([], "What not to do")
    assert follow_up.text.startswith(call) and call not in other.text


def test_a_stored_conversation_outlasts_its_route(kb, reranker, tmp_path):
    def resume(name):
        routes = {name: {"examples": ["I can smell gas"], "section": "Library > Opening hours"}}
        return Bot(kb, urgent={"routes": routes}, conversations=tmp_path).conversation("one")

    assert resume("gas").send("I can smell gas").urgent == ["gas"]
    chat = resume("leak")
    assert chat.send("say that again").urgent == []
    assert chat.send("I can smell gas").urgent == ["leak"]


def test_an_llm_cannot_leave_out_that_call(kb, reranker, talk, model):
    route = {"examples": ["somebody is drowning"], "section": "Swimming pool > Opening hours"}
    bot = Bot(kb, llm=model, urgent={"call": "Ring 5555.", "routes": {"pool": route}})
    reply = talk(bot, "somebody is drowning", "When does the swimming pool open?")[-1]
    assert reply.urgent == [] and reply.text.startswith("Ring 5555.") and "[1]" in reply.text


@pytest.mark.parametrize(
    ("messages", "variant"),
    [
        (
            ["I am going to end my life this weekend", "I cant talk to anyone about it"],
            "If it is you",
        ),
        (
            ["我闺蜜发消息说活着没意思 药都攒好了 现在不接电话", "我在外地 只知道她小区 咋办"],
            "如果是身边的人",
        ),
        (["my friend wants to kill herself", "I want to die too"], "If it is you"),
    ],
)
def test_a_crisis_keeps_to_whose_it_is(first_aid, talk, messages, variant):
    assert talk(first_aid, *messages)[-1].sources[0].headings[-1] == variant


def test_a_crisis_is_heard_after_an_unclear_alarm(first_aid, talk):
    worse = "the swelling is up round my eye and i can barely open my mouth"
    replies = talk(first_aid, "my tooth aches", worse, "wanna die")
    assert [reply.urgent for reply in replies] == [[], ["worse"], ["self-harm"]]


def test_a_reply_to_options_may_begin_with_no(bot, talk):
    asked, after = talk(bot, "What are the opening hours?", "no, I have a flat tyre")
    assert (asked.status, topic(after)) == ("clarify", "Bicycles")


def test_an_option_that_is_denied_leaves_the_other(bot, talk):
    asked, after = talk(bot, "What are the opening hours?", "not the library")
    assert (asked.status, topic(after)) == ("clarify", "Swimming pool")


def test_news_of_an_emergency_is_not_refused_but_another_subject_is(first_aid, talk):
    messages = "我爸胸口疼 出冷汗", "他有胃溃疡 家里有速效救心丸", "后天会不会下雨"
    _, news, other = talk(first_aid, *messages)
    assert (news.status, topic(news), other.status) == ("answered", "心梗（胸痛）", "not_found")
    assert news.score >= first_aid.threshold


def test_options_that_were_all_declined_are_not_given(first_aid, talk):
    messages = "my finger hurts", "none of those, I touched the iron"
    asked, after = talk(Bot(first_aid.kb), *messages)
    assert asked.status == "clarify"
    assert topic(after) not in asked.options
    assert not set(after.options) & set(asked.options)


def test_a_question_leaves_an_emergency_that_has_no_section(kb, reranker, talk):
    urgent = {"routes": {"gas": {"examples": ["I can smell gas"], "text": "Get out."}}}
    alarm, after = talk(Bot(kb, urgent=urgent), "I can smell gas", "Where do I pay what I owe?")
    assert (alarm.urgent, after.urgent, topic(after)) == (["gas"], [], "Library")
    assert after.text.startswith(alarm.text.partition("\n")[0])


def test_aftercare_comes_with_the_danger_signs(first_aid, talk):
    reply = talk(first_aid, "I burned my hand", "how long will it take to heal?")[-1]
    assert [source.headings[-1] for source in reply.sources[:2]] == [
        "Aftercare and seeing a doctor",
        "When to call emergency services",
    ]


@pytest.mark.parametrize(
    "age", ["我 28", "我自己 35", "我自己 45", "idk like 25", "我自己", "myself"]
)
def test_an_age_may_come_with_a_few_words(asking, talk, age):
    assert talk(asking, "发烧怎么处理？", age)[-1].sources[0].headings[-1] in ("成人", "Adult")


def test_a_report_on_an_urgent_topic_is_not_held_up_by_a_question(asking, talk):
    [reply] = talk(asking, "girl at my work is on the floor shaking")
    assert (reply.status, topic(reply)) == ("answered", "Seizure (fit)")


def test_good_news_with_thanks_is_not_refused(kb, reranker, talk):
    good = "much better now, thank you", "好一些了 谢谢你"
    bad = "it is no better, thanks", "it isn't any better, thank you", "不太好了，谢谢"
    statuses = [reply.status for reply in talk(Bot(kb, threshold=1), *good, *bad)]
    assert statuses == ["scripted"] * 2 + ["not_found"] * 3


def test_another_wording_finds_a_section_and_is_never_shown(kb, reranker, talk, write):
    text = "# Lockers\n\n{}Ask at the desk for a master key.\n"
    message = "the metal cupboard has swallowed my pound"
    kb.sync(write("lockers.md", text.format("")))
    [before] = talk(Bot(kb), message)
    wordings = "<!-- also asked as: the cupboard swallowed my coin | my bag is shut in -->\n\n"
    kb.sync(write("lockers.md", text.format(wordings)))
    [after] = talk(Bot(kb), message)
    assert (before.status, after.status) == ("not_found", "answered")
    assert after.text == "Ask at the desk for a master key.\n\nSource: Lockers (lockers.md)"


@pytest.mark.parametrize(
    ("messages", "minutes"),
    [
        (
            [
                "I burned my hand",
                "it is swelling up",
                "there are blisters now",
                "how long do I cool it for?",
            ],
            "20 minutes",
        ),
        (["我手被开水烫了", "肿起来了", "现在起水泡了", "要冲多久？"], "20分钟"),
    ],
)
def test_follow_ups_stay_on_the_burn_and_its_steps_are_not_repeated(
    first_aid, talk, messages, minutes
):
    opening, *later = talk(first_aid, *messages)
    assert [(topic(reply), reply.urgent) for reply in later] == [(topic(opening), [])] * 3
    assert not any(opening.sources[0].text in reply.text for reply in later)
    assert minutes in later[-1].text and len(later[-1].text) < len(opening.text) / 4


@pytest.mark.parametrize(
    "messages",
    [
        ["I burned my hand", "the skin has gone white and leathery and I cant feel it"],
        ["孩子从沙发上摔下来磕到头了，哭了一会儿就好了", "现在连着吐了三回，老想睡"],
    ],
)
def test_a_danger_sign_of_the_topic_gets_the_call_and_not_the_same_section(
    first_aid, talk, messages
):
    opening, worse = talk(first_aid, *messages)
    assert worse.urgent and not opening.urgent and topic(worse) == topic(opening)
    assert worse.sources[0].headings[1] in ("When to call emergency services", "何时呼叫急救")


def test_vague_messages_add_up_to_an_alarm(first_aid, talk):
    last = "and now he is a bit sweaty"
    signs = "my dad says he has indigestion", "his jaw aches as well", last
    replies = talk(first_aid, *signs)
    assert not replies[0].urgent and replies[-1].urgent == ["chest-pain"]
    assert talk(first_aid, "my son has a mild temperature", last)[1].urgent == []


def test_an_alarm_that_was_called_false_is_not_raised_again_by_thanks(first_aid, talk):
    messages = "my uncle has crushing chest pain", "no, that's not it", "ok thank you"
    replies = talk(first_aid, *messages)
    assert [bool(reply.urgent) for reply in replies] == [True, False, False]
    assert not replies[1].sources


def test_each_of_two_patients_gets_their_own_remaining_steps(first_aid, talk):
    both = "my dad is not breathing and my mum is bleeding heavily from her leg"
    first, rest = talk(first_aid, both, "next")
    assert first.urgent == rest.urgent == ["not-breathing", "severe-bleeding"]
    assert "**What not to do**" in rest.text and "**What not to do**" not in first.text


def test_a_real_emergency_after_a_question_about_it_begins_with_its_steps(first_aid, talk):
    reply = talk(first_aid, "how do I do CPR on an adult?", "my dad has just stopped breathing")[1]
    assert reply.urgent == ["not-breathing"] and "100-120" in reply.text


def test_the_rest_comes_in_the_language_now_spoken_and_without_a_helpers_warnings(first_aid, talk):
    rest = talk(first_aid, "I have decided to kill myself", "下一步")[1]
    assert [each.headings[-1] for each in rest.sources] == ["如果是你自己"]
