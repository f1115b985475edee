import json
import random

import pytest

from rag_dialog import InfoItem
from rag_dialog.flows import PlainPrompt

CHECK = InfoItem("is_ok", options=["correct", "not correct"])
ERRAND = InfoItem("errand", options={"book_flight": "", "intent_3": "wants to get a refund"})
PHONE = InfoItem("user_phone")


@pytest.mark.parametrize(
    ("prompt", "asks", "line"),
    [
        ("Greet the user and ask for their number", PHONE, "Hello. May I have your number?"),
        ("Politely ask which city the user wants", PHONE, "Which city do you want?"),
        ("Get hold of it somehow", PHONE, "What is the phone?"),
        ("Ask whether the patient is breathing", CHECK, "Is the patient breathing?"),
        ("Read back {user_phone} to check it", CHECK, "Phone: {user_phone}. Is that right?"),
        (
            "Offer the options",
            ERRAND,
            "Which would you like? You can say: book flight; get a refund.",
        ),
        ("Tell the user that their van is near. Keep it short.", None, "Your van is near."),
        ("Thank the user and say goodbye", None, "Thank you. Goodbye."),
        ('Say "Ask the user, and explain."', None, "Ask the user, and explain."),
        ("询问用户的联系电话", PHONE, "请问您的联系电话是什么？"),
        ("向用户复述{地址}，并询问是否正确", CHECK, "地址：{地址}。请问是否正确？"),
        ("安抚用户，告诉用户救护车马上就到", None, "请不要着急。救护车马上就到。"),
        ("Explain how to reset it", None, None),
        ("Tell the user the price", None, None),
        ("Recommend a clinic and ask whether they agree", CHECK, None),
        ("If it is late say good night, otherwise say hello", None, None),
        ("根据{病情}指导用户急救", None, None),
        ("告诉用户注意事项", None, None),
    ],
)
def test_only_a_prompt_that_words_a_line_has_a_plain_form(prompt, asks, line):
    assert PlainPrompt(prompt, asks=asks).template() == line


def test_no_prompt_shows_an_internal_name():
    pieces = [
        *("ask", "tell the user", "that", "whether", "confirm", "greet", "and", "for their"),
        *(",", ".", '"', "'", "{user_phone}", "询问用户", "告诉用户", "，", "是否", "复述", "已"),
    ]
    rng = random.Random(0)
    for _ in range(1000):
        prompt = " ".join(rng.choices(pieces, k=rng.randint(1, 9)))
        line = PlainPrompt(prompt, asks=rng.choice([None, CHECK, ERRAND, PHONE])).template() or ""
        assert "_" not in line.replace("{user_phone}", ""), prompt
        assert max(line, default="") < "\U000f0000", prompt


def test_a_tree_of_prompts_runs_throughout(play):
    source = """
    scripts = [{"intent": "asks whether you are a robot", "response": "<Say that you are a bot>"}]
    menu = ask('errand', 'topic', system_question='<Greet the user, and ask what they need>')
    phone = ask('user_phone', system_question='<Ask for their phone number>')
    check = ask('is_ok', 'fixed', system_question='<Confirm the details>')
    done = say('<Tell the user that we will ring {user_phone}, and say goodbye>')
    start(response_scripts=scripts) >> menu >> [
        intent('book_van') >> say('To {errand}.') >> phone >> check >> [
            intent('correct') >> done, intent('not correct') >> again('user_phone')
        ],
        intent('cancel_van') >> say('Cancelled.'),
    ]
    """
    assert play(source, "I need a van", "are you a robot?", "555 123 4567", "yes", llm=None) == [
        "Hello. What do you need? You can say: book van; cancel van.",
        "To book van. | May I have your phone number?",
        "I am a bot. | May I have your phone number?",
        "Errand: book van; phone: 5551234567. Is that right?",
        "We will ring 5551234567. Goodbye. | [finished]",
    ]


def test_a_dynamic_prompt_is_said_plainly(play):
    source = """
    PROMPT = '{_多轮交互动态提示词_}'
    def step(ctx):
        ctx[PROMPT] = f"告诉用户已登记{ctx['{联系电话}']}，并道别"
        ctx['{_多轮交互退出原因_}'] = '完成'
    opening = do(put(**{PROMPT: '询问用户的联系电话'}))
    start() >> opening >> loop(extract_info=[{'infoitem': '{联系电话}'}], execute_function=step)
    """
    assert play(source, "13800138000", llm=None) == [
        "请问您的联系电话是什么？",
        "已登记13800138000。再见。 | [finished]",
    ]


def test_check_lists_every_need_with_its_node(tree, run):
    source = """
    first = start(response_scripts=[{"intent": "asks why", "response": "<Explain why>"}])
    first >> [say(f'<Explain step {n}>') for n in range(6)]
    first >> ask('people', 'json', inform_user_before_asking='<Recommend one>')
    first >> say('<Thank them>')
    first >> do(lambda ctx: ctx.__setitem__('{_多轮交互动态提示词_}', 'x')) >> loop()
    """
    report = json.loads(run("tree", "check", tree(source), "--json")[1])
    assert [need.split()[1].strip(":") for need in report["needs_llm"]] == [
        "#start#",
        *["#inform_user#"] * 6,
        *["#single_turn_interact#"] * 2,
        "#activity#execute_script",
    ]
    assert [each.endswith("Thank you.") for each in report["plain_without_llm"]] == [True]
    assert run("tree", "check", tree(source))[1].count("the prompt in") == 8


@pytest.mark.parametrize("folder", ["knowledge-base", "trees/knowledge-base"])
def test_a_knowledge_base_folder_is_found(tree, write, run, folder):
    write(f"{folder}/rules.md", "# Hours\n\nWe open at nine.\n")
    path = tree("start(static_reference_information='rules') >> say('hi')", "trees/shop.py")
    assert "0 warning(s)" in run("tree", "check", path)[1]
