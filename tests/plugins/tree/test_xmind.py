import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import Context, load_bot
from rag_dialog.plugins.tree.drafts import DraftNode
from rag_dialog.plugins.tree.faults import Faults
from rag_dialog.plugins.tree.keywords import TYPES
from rag_dialog.plugins.tree.restricted import Code
from rag_dialog.plugins.tree.xmind_topics import read_topic

START = "#开始# \r\n\r\n@对话树标题 = 商店\r\n@系统角色=店员\r\n@用户角色 = 顾客\r\n"


def topic(title, *children, id=None):
    own = {"id": id or title, "title": title, "position": {"x": 0, "y": 0}, "style": {}}
    return own | ({"children": {"attached": list(children)}} if children else {})


@pytest.fixture
def xmind(tmp_path):
    def xmind(root, floating=(), links=(), name="商店.xmind"):
        root.setdefault("children", {})["detached"] = list(floating)
        sheet = {"rootTopic": root, "relationships": [{"end1Id": a, "end2Id": b} for a, b in links]}
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("content.xml", "<warning/>")
            archive.writestr("content.json", json.dumps([sheet]))
        return tmp_path / name

    return xmind


def parse(kind, text):
    node, faults = DraftNode(kind, text, "here"), Faults()
    read_topic(node, faults)
    return node.attributes, faults


def test_every_kind_of_topic_runs(xmind, model, serve, tree, caplog):
    server = serve(lambda request: (200, "{价格}=5"))
    tree("start() >> say('子树 {尺寸}')", "包装.py")
    settings = (
        "@背景信息 =\n第一行\n第二行 a=b\n// 注释\n@是否允许转接人工 = 是\n"
        "@启动信息项 = {_电话号码_}|{会员}\n"
        '@应对话术 =\n  骂人   -->  请"文明"用语\n'
        '@动态参考信息 = 库存? --> "还有" + str(3) + "件"\n'
        "@意图触发 =\n挥手(用手) --> ctx.say('挥手')\n"
        "@信息项变化触发 =\n{尺寸}|{颜色} --> ctx['{变了}'] = 1"
    )
    loop = (
        "#多轮交互#\n@抽取信息 =\n{颜色}(一种（常见）颜色)[明确|复述]\n{形状}\n@执行脚本 =\n"
        "if ctx['{颜色}'].state() == 1:\n    ctx['{_multi_turn_interact_exit_reason_}'] = '选好'\n"
        "@退出意图 = 不买了|改天"
    )
    root = topic(
        START + settings,
        topic(
            "#单次交互#\n  \n{尺寸} (a=b (c)) [必需|绝不反复提问] = 尺寸=？",
            topic(
                "#用户意图#\n大(很大)",
                topic(f"#动作#调用HTTP\n{server.url}/a?b={{尺寸}}", id="get"),
            ),
            topic("#用户意图#\n小", topic("#动作#重新提问\n{尺寸}")),
        ),
        topic(
            "#条件#脚本\nre.fullmatch(r'\\d', ctx['{价格}'].as_str()) and\n  ctx['{变了}'] == 1",
            topic('#结构化输出#\n[\n{"价格": {价格}}\n]'),
            topic("#动作#调用子树\n包装"),
        ),
        topic("#条件#描述\n{尺寸} is vague", topic("#提示用户\n一\n二")),
        topic(
            loop,
            topic(
                "#动作#执行脚本#\nfor n in (1, 2):\n    ctx.say(str(n))", topic("#动作#转接人工")
            ),
        ),
    )
    floating = [
        topic("#触发#", topic("#用户意图#\n要袋子", topic("#提示用户#\n给你"))),
        topic("#提示用户#\n连线", id="linked"),
        topic("只是笔记", topic("也是")),
    ]
    chat = load_bot(xmind(root, floating, [("get", "linked")]), llm=model).conversation()
    assert chat.opening.text == "尺寸=？"
    assert chat.send("骂人; 挥手; 要袋子").text == '请"文明"用语\n\n挥手\n\n给你\n\n尺寸=？'
    assert chat.send("库存?").text.startswith("还有3件")
    assert chat.send("尺寸=小").text == "尺寸=？"
    reply = chat.send("尺寸=大")
    assert (reply.text, json.loads(reply.structured_output)) == (
        "连线\n\n子树 大\n\n一\n二",
        [{"价格": 5}],
    )
    last = chat.send("颜色=红")
    assert (last.text, last.end_reason) == ("已记录颜色：红。\n\n1\n\n2", "handed_over")
    assert all(
        each in model.calls[0][0] for each in ("第二行 a=b", "(a=b (c))", "(很大)", "(用手)")
    )
    assert "注释" not in model.calls[0][0]
    assert caplog.text.count("floating topic") == 1


def test_a_python_tree_calls_an_xmind_one_and_prefers_python(xmind, play, tree):
    xmind(topic("#start#", topic("#inform_user#\nfrom xmind")), name="part.xmind")
    assert play("start() >> call('part')") == ["from xmind | [finished]"]
    tree("start() >> say('from python')", "part.py")
    assert play("start() >> [call('part'), call('part.xmind')]") == [
        "from python | from xmind | [finished]"
    ]


def test_an_intent_may_have_a_line_for_re_entry():
    assert parse("#user_intent#", "tea (hot) time(not (iced))\nmore tea(anew)")[0] == {
        "intent": "tea (hot) time",
        "intent_constraint": "not (iced)",
        "re_enter_intent": "more tea",
        "re_enter_intent_constraint": "anew",
    }


@pytest.mark.parametrize(
    "script",
    [
        *("import os", "from os import path", "open('f')", "globals()", "locals()", "exit()"),
        *("quit()", "input()", "eval('1')", "getattr(ctx, 'x')", "ctx._items", "__import__('os')"),
    ],
)
def test_a_script_is_refused_what_the_dialect_forbids(script):
    with pytest.raises(ValueError, match=r"not allowed|invalid"):
        Code(script, "here", expression=False)


@pytest.mark.parametrize("script", ["json.codecs", "re.match = None"])
def test_a_script_cannot_reach_into_or_change_a_module(script):
    with pytest.raises((AttributeError, TypeError), match="may not"):
        Code(script, "here", expression=False)(Context({}, "", "en"))


def test_ordinary_python_runs_in_a_script(capsys):
    script = """
    _seen, input = {"exit": 0}, [(1, 2)]
    for a, b in input:
        _seen["exit"] += sum(a * n for n in [b])
    day = datetime.datetime.strptime("2025-03-05", "%Y-%m-%d").strftime("%a")
    print("debug")
    ctx["{x}"] = "{} {}".format(json.dumps(_seen), f"{day} {math.floor(random.random())}")
    """
    ctx = Context({}, "", "en")
    Code(script, "here", expression=False)(ctx)
    assert (ctx["x"].as_str(), capsys.readouterr().out) == ('{"exit": 2} Wed 0', "debug\n")


PIECES = "{a}|{|}|(|)|[|]|=|\n| |@|@应对话术|@抽取信息|@execute_script|-->|required|x|\0"


@given(st.sampled_from(list(TYPES)), st.lists(st.sampled_from(PIECES.split("|"))).map("".join))
def test_any_text_gives_attributes_or_a_fault_at_its_topic(kind, text):
    attributes, faults = parse(kind, text)
    assert attributes or faults or not text.strip()
    assert {fault.place for fault in faults} <= {"here"}


def test_faults_are_given_with_their_topics(xmind, run):
    root = topic(
        START + "@系统角 = x\n@是否允许转接人工 = 也许\n@应对话术 = 没有箭头",
        topic("#单次交互#\n尺寸？"),
        topic(
            "#单次交互#\n{颜色}[必须] = 颜色？", topic("#动作#执行脚本\nimport os", id="a"), id="b"
        ),
        topic("#提示#\n你好"),
    )
    code, out, _ = run("tree", "check", xmind(root, links=[("a", "b")]))
    assert code == 1
    assert '商店.xmind, topic 2 "#单次交互# 尺寸？": error: expected {item}' in out
    for each in ("mean '系统角色'", "True or False", "left --> right", "import is", "mean '必需'"):
        assert each in out
    assert "a cycle" in out
    assert "7 error" not in out and "8 error(s)" in out


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (None, "not an Xmind file"),
        ({"content.xml": "<a/>"}, "no content.json"),
        ({"content.json": "[{"}, "is damaged"),
        ({"content.json": '[{"rootTopic": {"title": 5}}]'}, "is damaged"),
        ({"content.json": "[" * 200_000}, "nested too deeply"),
        ({"content.json": '[{"rootTopic": {"title": "#trigger#"}}]'}, "central topic"),
    ],
    ids=range(6),
)
def test_an_unusable_file_is_explained(write, run, members, cause):
    path = write("bad.xmind", "text")
    if members:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
    code, out, _ = run("tree", "check", path)
    assert (code, cause in out) == (1, True)


def test_check_warns_of_a_name_that_no_script_sets(xmind, run):
    script = topic("#动作#执行脚本\nctx['{总价}'] = 1", topic("#提示用户#\n{总价}元，{单价}元"))
    code, out, _ = run("tree", "check", xmind(topic(START, script)))
    assert (code, "sets {单价}" in out, "1 warning(s)" in out) == (0, True, True)
