import json
from urllib.parse import unquote

import pytest

from rag_dialog import RagDialogError, UsageError
from rag_dialog.plugins.tree.http_failures import FAILED


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        ("s >> a >> b >> c", "abc"),
        ("s >> [a >> b, c]", "abc"),
        ("s >> [a >> [b, c], d]", "abcd"),
        ("s >> a; s >> b; a >> c; a >> c", "acb"),
        ("s >> [a >> c, b >> c]; c >> d", "acdbcd"),
        ("s >> [a, b] >> c", "acbc"),
        ("s >> a; s >> b; [a, b] >> c", "acbc"),
        ("s >> [when(lambda ctx: False) >> a, when(lambda ctx: 1) >> b, c]", "bc"),
        ("s >> [when(put(x='a')) >> say('{x}'), b]", "ab"),
        ("s >> [a >> node('#activity#terminate', {}), b]", "a"),
        ("s >> [a >> node('#activity#transfer_human_agent', {}), b]", "ab"),
    ],
)
def test_the_walk_is_depth_first_and_every_sibling_runs(play, graph, said):
    names = [name for name in "abcd" if f" {name}" in graph or f"[{name}" in graph]
    nodes = "".join(f"{name} = say('{name}')\n" for name in names)
    assert play(f"s = start()\n{nodes}{graph}") == [" | ".join([*said, "[finished]"])]


def test_the_walk_resumes_and_validates_values_that_came_early(play):
    source = "start() >> [say('hi'), ask('colour'), ask('size') >> say('got {size}'), ask('shape')]"
    assert play(source, "size=big", "colour=red", "shape=round") == [
        *("hi | colour?", "colour?", "got big | shape?", "[finished]")
    ]
    assert play(source, items={"{colour}": "red", "size": 3}) == ["hi | got 3 | shape?"]


def test_only_the_matching_intent_runs_and_the_item_holds_its_text(play):
    source = """
    buy = intent("Wants to buy", intent_constraints="not browse") >> do(put(wish="Wants to sell"))
    start() >> ask("wish") >> [say("{wish}"), buy, intent("Wants to sell") >> say("no"), say("end")]
    """
    replies = play(source, "wish=wants to swap", "wish=wants to BUY")
    assert replies[1].endswith("Please put it another way. | wish?")
    assert replies[2] == "Wants to buy | end | [finished]"


def test_a_correction_reruns_that_subtree_and_nothing_in_between(play):
    source = (
        "start() >> [ask('colour') >> say('is {colour}'), say('between'), ask('size'), say('end')]"
    )
    assert play(source, "colour=red", "colour=red", "colour=blue", "colour=tan; size=big")[1:] == [
        *("is red | between | size?", "size?", "is blue | size?", "is tan | end | [finished]")
    ]


def test_corrections_run_in_the_order_of_the_walk(play):
    source = """
    start() >> [ask("colour") >> say("1"), ask("size") >> say("2"),
                ask("shape") >> [equals("shape", "flat") >> ask("edge"), say("3"), ask("last")]]
    """
    first = "colour=red; size=big; shape=flat"
    assert play(source, first, "shape=round; size=small; colour=blue")[1:] == [
        *("1 | 2 | edge?", "1 | 2 | 3 | last?")
    ]


def test_code_that_clears_an_item_has_it_asked_again_and_code_that_assigns_one_does_not(play):
    source = "start() >> [ask('colour') >> say('seen'), ask('size') >> do({}) >> say('end')]"
    both = "colour=red; size=big"
    assert play(source.format("clear('colour')"), both, "hello", "colour=blue")[1:] == [
        *("seen | colour?", "colour?", "seen | end | [finished]")
    ]
    assert play(source.format("put(colour='tan')"), both)[1] == "seen | end | [finished]"


@pytest.mark.parametrize("validator", ["when(reject)", "do(reject) >> equals('bad', 'True')"])
def test_a_validator_may_clear_its_item_and_still_say_why(play, validator):
    source = f"""
    def reject(ctx):
        ctx["bad"] = bad = ctx["size"] == "huge"
        if bad: del ctx["size"]
        return bad
    start() >> ask("size") >> [{validator} >> say("no") >> again("size"), say("ok")]
    """
    assert play(source, "size=huge", "size=big")[1:] == ["no | size?", "ok | [finished]"]


def test_ask_again_drops_the_branch_and_the_count_caps_retries(play):
    source = """
    count = "{_当前节点正在执行的次数_}"
    retry = when(lambda ctx: ctx[count].as_num() <= 2) >> say("try {_curr_node_exec_count_}")
    size = ask("size", system_question=["size?", "<ask for the size>"])
    start() >> [size >> [retry >> [again("size"), say("dropped")], say("ok")], say("end")]
    """
    assert play(source, "size=big", "hello", "size=big", "size=big") == [
        *("size?", "try 1 | LLM: ask for the size", "size?", "try 2 | LLM: ask for the size"),
        "ok | end | [finished]",
    ]


def test_ask_again_can_go_to_an_earlier_branch(play):
    source = """
    same = when(lambda ctx: ctx["{inner}"] == ctx["{outer}"]) >> say("same") >> again("inner")
    start() >> [ask("inner") >> say("seen"), say("once"), ask("outer") >> [same, say("end")]]
    """
    assert play(source, "inner=red; outer=red", "inner=red", "inner=tan")[1:] == [
        *("seen | once | same | inner?", "seen | same | inner?", "seen | end | [finished]")
    ]


def test_an_accumulating_item_is_asked_again_and_added_to(play):
    source = """
    vague = node("#condition#description", {"description": "{address} is not enough"})
    start() >> ask("address", "incremental") >> [vague >> again("address"), say("to {address}")]
    """
    replies = play(
        source.replace("[vague >>", "[when(lambda c: 'Elm' not in str(c['address'])) >> vague >>"),
        "address=vague town",
        "hello",
        "address=Elm Row",
    )
    assert replies[1:] == ["address?", "address?", "to vague town, Elm Row | [finished]"]


def test_a_description_is_judged_with_the_chat_record_and_quoted_values(play, model):
    source = """
    vague = node("#条件#描述", {"描述": "in the 'chat record', {address} is too short"})
    start(background_information="Be kind.") >> ask("address") >> [vague >> say("more"), say("end")]
    """
    assert play(source, "hello", "address=vague")[2] == "more | end | [finished]"
    instructions, data = model.calls[-1]
    assert '"vague" is too short' in instructions
    assert all(each in instructions for each in ("Shop", "clerk", "buyer", "Be kind."))
    assert {"user": "hello"} in data["conversation"]
    assert play(source, "address=Elm Row")[1] == "end | [finished]"


def test_hooks_wrap_a_nodes_own_work(play):
    source = """
    def hooks(n): return {"before_execution": note(f"({n}"), "执行后": note(f"{n})")}
    start() >> ask("size", node_comment="{not} a reference", **hooks(1)) >> say("x", **hooks(2))
    """
    assert play(source, "size=big") == ["(1 | size?", "1) | (2 | x | 2) | [finished]"]


def test_the_keys_before_asking_apply_at_every_asking_and_only_then(open_chat):
    source = """
    def rows(ctx):
        ctx["n"] = len(ctx["rows"].as_json()) + 1
        ctx["rows"] = [{"display": "大", "user_input": "size=big"}] * ctx["n"].as_num()
    start() >> ask("size", execute_script_before_asking=rows, inform_user_before_asking="{n} rows",
                   structured_output_before_asking="{rows}") >> ask(
                   "colour", structured_output_before_asking="{nothing}")
    """
    chat = open_chat(source)
    assert chat.opening.structured_output == '[{"display": "大", "user_input": "size=big"}]'
    assert chat.send("hello").text == "2 rows\n\nsize?"
    skipped = open_chat(source, items={"size": "big"}).opening
    assert (skipped.text, skipped.structured_output) == ("colour?", None)


def test_the_script_before_asking_may_clear_an_earlier_item_or_give_its_own(play):
    source = (
        "start() >> ask('size') >> ask('colour', execute_script_before_asking={}) >> say('end')"
    )
    assert play(source.format("clear('size')"), "size=big")[1] == "size?"
    assert play(source.format("put(colour='red')"), "size=big")[1] == "end | [finished]"


def test_texts_are_filled_in_one_pass_after_their_mode_is_chosen(play, model):
    source = """
    texts = ["{x}", "{buyer's unset}", '{"a": 1} {} {y}{unset}', "<tell of {x} and {n}>", "<{y}>"]
    start() >> do(put(x="<order> {y}", y="why", n=7)) >> [say(text) for text in texts]
    """
    assert play(source) == [
        '<order> {y} | {"a": 1} {} why | LLM: tell of "<order> {y}" and 7 | LLM: why | [finished]'
    ]
    assert model.calls[-1][1]["reply_so_far"].endswith("and 7")


def test_a_value_cannot_break_out_of_a_payload(open_chat, model):
    source = """
    def send(text): return node("#structured_output#", {"output_content": text})
    start() >> [send('{"a": "{x}", "b": {x}, "n": {n}}'), send("<a b='{x}'/>"), send("{x}")]
    """
    value = "\"<'\n"
    as_json, as_xml, plain = open_chat(source, items={"x": value, "n": 2}).opening.structured_output
    assert json.loads(as_json) == {"a": value, "b": value, "n": 2}
    assert (as_xml, plain, model.calls) == ("<a b='&quot;&lt;&#x27;\n'/>", value, [])


@pytest.mark.parametrize("value", ["NaN", "Infinity", "[-Infinity]"])
def test_a_value_that_only_python_takes_for_json_is_sent_as_a_string(open_chat, value):
    source = """start() >> node("#structured_output#", {"output_content": '{"a": {x}}'})"""
    assert open_chat(source, items={"x": value}).opening.structured_output == f'{{"a": "{value}"}}'


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, '{"a": 1, "{b}": "二"}', "1 二 "),
        (200, "{a}=x=1|{b}=y|z", "x=1 y|z "),
        (200, "error: 没有", "  error: 没有"),
        (200, "x" * (2**20 + 1), FAILED["en"]),
        (500, "{a}=1", FAILED["en"]),
    ],
    ids=["json", "pairs", "text", "too large", "failure"],
)
def test_an_http_response_fills_items(open_chat, serve, monkeypatch, status, body, said):
    server = serve(lambda request: (status, body))
    monkeypatch.setenv("RAG_DIALOG_TREE_ORIGIN", server.url)
    source = """
    get = node("#动作#调用HTTP", {"链接": "http://shop.invalid/查询?q={x}&k=1"})
    start() >> get >> say("{a} {b} {http结果1}")
    """
    chat = open_chat(source, items={"x": "a&b=c #/", "http_result_1": "stale"})
    assert chat.opening.text == said
    assert server.requests[0].path == "/%E6%9F%A5%E8%AF%A2?q=a%26b%3Dc%20%23%2F&k=1"
    assert unquote(server.requests[0].path).startswith("/查询")


def test_endings(play):
    source = """
    keys = {{"allow_transfer_human_agent": {}, "fixed_closing_remarks": "Bye {{size}}."}}
    start(**keys) >> ask("size") >> equals("size", "odd") >> node("#动作#转接人工", {{}})
    """
    allowed, forbidden = source.format(True), source.format(False)
    assert play(allowed, "size=big")[1] == "Bye big. | [finished]"
    assert play(allowed, "size=odd")[1] == "[handed_over]"
    assert play(allowed, "转人工")[1] == "正在为您转接人工。 | [handed_over]"
    assert play(forbidden, "get me a human")[1].endswith("a person here. | size?")
    assert play(forbidden, "I want to stop now")[1] == "Bye . | [finished]"


def test_a_script_for_the_same_wish_wins_over_a_transfer(play):
    source = """
    scripts = [{"intent": "get me a human", "response": "I am the line."}]
    start(allow_transfer_human_agent=True, response_scripts=scripts) >> ask("size")
    """
    assert play(source, "get me a human")[1] == "I am the line. | size?"


def test_a_failure_names_the_node_and_loses_nothing(open_chat):
    chat = open_chat(
        "start() >> ask('size') >> when(lambda ctx: ctx['size'].as_num()) >> say('ok')"
    )
    before = chat.save()
    with pytest.raises(RagDialogError, match=r"#condition#script \(shop.py:\d+\) failed: .*number"):
        chat.send("size=big")
    assert chat.save() == before
    assert chat.send("size=12").text == "ok"


def test_a_walk_that_never_waits_is_stopped(open_chat):
    source = """
    last = start()
    for _ in range(30):
        join = say("")
        last >> [say("") >> join, say("") >> join]
        last = join
    """
    with pytest.raises(RagDialogError, match=r"#inform_user# .* steps without waiting"):
        open_chat(source)


@pytest.mark.parametrize(
    "needy",
    [
        "say('<secret>')",
        "ask('colour', system_question='<Recommend a secret>')",
        "node('#condition#description', {'description': 'secret'})",
        "do(put(_多轮交互动态提示词_='secret')) >> loop()",
    ],
)
def test_with_no_llm_an_instruction_is_an_error_and_is_never_read_out(open_chat, needy):
    chat = open_chat(f"start() >> ask('size') >> {needy}", llm=None)
    with pytest.raises(UsageError, match=r"^#.*\(shop.py:\d+\) .*needs an LLM.*--llm") as error:
        chat.send("big")
    assert "secret" not in str(error.value)


def test_the_trace_has_the_nodes_and_the_changes(open_chat):
    chat = open_chat("start() >> ask('size') >> do(put(n=1)) >> again('size')")
    chat.send("size=big")
    trace = [(v.node.split(" (")[0], [(c.item, c.value) for c in v.changes]) for v in chat.trace()]
    assert trace == [
        ("The message, at #single_turn_interact# {size}", [("size", "big")]),
        ("#single_turn_interact# {size}", []),
        ("#activity#execute_script", [("n", 1)]),
        ("#activity#ask_again {size}", [("size", None)]),
        ("#single_turn_interact# {size}", []),
    ]
