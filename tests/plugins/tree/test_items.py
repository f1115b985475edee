import zipfile

import docx
import pytest

from rag_dialog import Context, RagDialogError, UsageError


def test_ctx_forms():
    ctx = Context({"{_电话号码_}": "555", "list": [{"名": 1}]}, "", "en")
    unset = ctx["{x}"]
    assert (unset.state(), unset.as_str(), unset.as_json()) == (-1, "", [])
    assert ctx["{_phone_number_}"].as_num() == 555
    ctx["{list}"].as_json().clear()
    assert ctx["{list}"].as_str() == '[{"名": 1}]'
    states = []
    for value in ("", None, "2.0"):
        ctx["{x}"] = value
        states.append(unset.state())
    assert (states, repr(unset.as_num())) == ([1, 0, 1], "2")
    del ctx["{x}"], ctx["{x}"]
    with pytest.raises(UsageError, match="not a number"):
        unset.as_num()


def test_a_refusal_skips_the_children_unless_the_item_is_required(play):
    source = """
    state = do(lambda ctx: ctx.say(str(ctx["colour"].state())))
    start() >> [ask("colour") >> say("seen"), state, ask("size", "required")]
    """
    assert play(source, "pass", "pass", "colour=red")[1:] == ["0 | size?", "size?", "seen | size?"]


def test_a_fixed_item_is_taken_only_at_its_own_node(play):
    source = "start() >> [ask('size'), ask('sure', '固定') >> say('{sure}'), ask('last')]"
    assert play(source, "size=big; sure=early", "sure=now", "sure=late")[1:] == [
        *("sure?", "now | last?", "last?")
    ]


def test_a_value_is_said_back_once(play):
    replies = play("start() >> ask('size', 'repeat') >> ask('last')", "size=big", "size=big")
    assert replies[1:] == ["Noted, size: big. | last?", "last?"]


def test_a_question_that_is_never_repeated(play):
    source = "start() >> ask('size', question_modifier=['never_ask_repeatedly'])"
    replies = play(source, "hello", "Who wrote Hamlet?", not_found="No idea.")
    assert replies == [
        "size?",
        "LLM: Reply to the user's message in one short sentence.",
        "No idea.",
    ]


def test_options_are_stored_as_they_are_spelled(play):
    source = """
    many = [f"Size {n}" for n in range(150)]
    colour = ask("colour", infoitem_options=["Red"], infoitem_options_modifier=["开放"])
    start() >> ask("size", infoitem_options=many) >> colour >> say("{size} {colour}")
    """
    assert play(source, "size=huge; colour=tan", "size=SIZE 149")[1:] == [
        "I am not sure that I understood “huge”. Please put it another way. | size?",
        "Size 149 tan | [finished]",
    ]


def test_the_model_is_told_of_declared_items_only(play, model):
    source = """
    size = ask("size", "explicit", infoitem_constraint="in words", infoitem_synonym=["{bulk}"])
    people = ask("people", "json", "implicit")
    start(startup_infoitem="{card}|{other}") >> do(put(hidden="x")) >> size >> people
    """
    play(source, 'hidden=y; bulk=big; people={"name": "Bo"}', items={"card": "4711"})
    instructions, data = model.calls[0]
    assert '"size" (in words) Also called bulk. Take it only if it is stated' in instructions
    assert "deduced" in instructions
    assert not any(name in instructions + str(data["asked_for"]) for name in ("hidden", "card"))
    assert play.chat.items == {"card": "4711", "hidden": "x", "people": [{"name": "Bo"}]}


def test_a_cleared_value_does_not_come_back_from_the_history(play, model):
    model.replies = [{"values": [{"item": "size", "quote": "huge", "value": "huge"}]}]
    source = "start() >> ask('size') >> say('no') >> again('size')"
    assert play(source, "huge", "hello")[1:] == ["no | size?", "size?"]


def test_change_triggers_run_after_all_values_in_order_and_before_intent_triggers(play):
    source = """
    def shown(ctx): ctx.say(f"{ctx['size']}/{ctx['colour']}")
    changes = [{"infoitem": ["{size}", "{colour}"], "function": shown},
               {"信息项": ["{size}"], "函数": put(total=1)},
               {"infoitem": ["{total}"], "function": note("total")}]
    waves = [{"intent": "waves", "intent_constraint": "with a hand", "function": note("wave")}]
    first = start(on_infoitem_change_trigger=changes, intent_trigger=waves)
    first >> [ask("size"), ask("colour"), ask("last") >> again("size")]
    """
    assert play(source, "waves; size=big; colour=red", "size=big", "last=one")[1:] == [
        *("big/red | total | wave | last?", "last?", "/red | size?")
    ]


def test_change_triggers_that_never_settle_fail_the_turn(open_chat):
    source = """
    def grow(ctx): ctx["size"] = ctx["size"].as_str() + "!"
    start(on_infoitem_change_trigger=[{"infoitem": ["{size}"], "function": grow}]) >> ask("size")
    """
    with pytest.raises(RagDialogError, match=r"still change \{size} after 20 rounds"):
        open_chat(source).send("size=big")


@pytest.mark.parametrize("waiting", ["ask('size')", "loop(extract_info=[{'infoitem': '{size}'}])"])
def test_scripts_and_references_work_at_either_node(open_chat, handbook, model, waiting, caplog):
    source = f"""
    calls = []
    def stock(ctx):
        calls.append(1)
        return f"{{len(calls)}} call, size {{ctx['size']}}"
    references = [{{"intent": "stock?", "function": stock}},
                  {{"意图": "stock?", "函数": lambda c: ""}},
                  {{"intent": "broken?", "function": lambda ctx: 1 / 0}}]
    scripts = [{{"intent": "is rude", "response": "Now, {{name}}."}},
               {{"intent": "stock?!", "response": "<mention the stock>"}}]
    first = start(static_reference_information="handbook", response_scripts=scripts,
                  dynamic_reference_information=references)
    first >> {waiting} >> ask("last")
    """
    chat = open_chat(source, items={"name": "Bo"}, knowledge=handbook.parent, rerank=True)
    assert chat.send("is rude").text.startswith("Now, Bo.")
    assert chat.send("stock?").text.startswith("1 call, size  [1]")
    assert chat.send("stock?!; stock?").text.startswith("LLM: mention the stock")
    assert model.calls[-1][1]["sources"][0]["text"] == "2 call, size "
    assert chat.send("broken?").reason == "reference_failed"
    assert "ZeroDivisionError" in caplog.text
    chat.send("Does the swimming pool give lessons?")
    assert chat.send("When does it open?").sources[0].headings == ["Swimming pool", "Opening hours"]
    assert chat.send("What does an overdue library book cost?").sources[0].headings[0] == "Library"
    assert chat.send("stock?; size=big").text.startswith("3 call, size big [1]")


@pytest.mark.parametrize("suffix", [".md", ".zip", ".docx"])
@pytest.mark.parametrize("written", [True, False])
def test_a_knowledge_base_is_found_with_or_without_its_suffix(open_chat, write, suffix, written):
    text = "# 退货\r\n## 期限\r\n商品可以在七天内退货。\r\n"
    text += "# 换货\r\n## 期限\r\n商品可以在十五天内换货。"
    path = write(f"库/退货、换货{suffix}", text)
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("规则.md", text)
            archive.writestr("其他.md", "# 营业时间\n每天九点开门。")
    elif suffix == ".docx":
        document = docx.Document()
        for line in text.splitlines():
            level = line.count("#")
            document.add_paragraph(line.lstrip("# "), f"Heading {level}" if level else None)
        document.save(path)
    source = (
        f"start(static_reference_information={path.name if written else path.stem!r}) >> loop()"
    )
    chat = open_chat(source, knowledge=path.parent, llm=None, threshold=0)
    assert chat.send("换货的期限是多久？").sources[0].headings == ["换货", "期限"]


def test_a_missing_knowledge_base_is_a_warning(play, caplog):
    source = """
    start(static_reference_information="gone") >> loop(notify_not_found_reference_information="No.")
    """
    assert play(source, "Where is it?", "I wonder") == ["No.", "No."]
    assert "the knowledge base 'gone' is not in" in caplog.text
    assert play(source, "Where is it?", not_found="Mine.") == ["Mine."]


def test_a_multi_turn_node_opens_from_the_prompt_and_its_children_read_the_reason(play):
    source = """
    PROMPT, REASON = "{_多轮交互动态提示词_}", "{_multi_turn_interact_exit_reason_}"
    def work(ctx):
        ctx[PROMPT] = f"turn {ctx['_curr_node_exec_count_']}: {ctx['size']}"
        if ctx["size"] == "big": ctx["{_多轮交互退出原因_}"] = "chosen"
    talk = loop(extract_info=[{"infoitem": "{size}"}], execute_function=work,
                exit_intent=["gives up"])
    before = do(put(**{PROMPT: "open", REASON: "stale", "size": "tiny"}))
    start() >> before >> talk >> say("left: " + REASON + PROMPT)
    """
    assert play(source, "hello", "size=big") == [
        *("LLM: open", "LLM: turn 1: tiny", "LLM: turn 2: big | left: chosen | [finished]")
    ]
    assert play(source, "gives up")[1].endswith("left: gives up | [finished]")


def test_an_earlier_item_can_be_corrected_from_a_multi_turn_node(play):
    source = """
    talk = loop(extract_info=[{"infoitem": "{size}"}],
                execute_function=lambda c: c.say(str(c["size"])))
    start() >> ask("colour") >> say("is {colour}") >> talk
    """
    assert play(source, "colour=red", "colour=tan; size=big")[1:] == ["is red", "is tan | big"]


@pytest.mark.parametrize(
    "keys", ['system_question="How many bikes?"', 'infoitem_constraint="the number of bikes"']
)
def test_a_question_or_a_constraint_can_make_an_item_a_number(open_chat, keys):
    chat = open_chat(f'start() >> ask("bikes", {keys}) >> say("[{{bikes}}]")', llm=None)
    assert chat.send("five bikes please").text == "[5]"


def test_a_question_about_which_ones_does_not_ask_for_a_number(open_chat):
    tree = 'start() >> ask("项目", system_question="您要做哪几个项目？") >> say("[{项目}]")'
    assert open_chat(tree, llm=None).send("验血和拍片").text == "[验血和拍片]"
