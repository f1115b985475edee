import json
import sys

import pytest
from lxml import html

FAULTY = """\
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
start = node("#start#", {"chatree_title": "T", "system_role": "r", "user_role": "u"})
ask = node("#single_turn_interact#", {"infoitem": "{a}", "system_question": "?"})
lone = node("#user_intent#", {"intent": "x", "re_enter_intent": "y"})
twin = node("#单次交互#", {"信息项": "{a}", "系统问题": "?", "信息项修饰": ["requierd"]})
odd = node("#inform_usr#", {})
loop = node("#multi_turn_interact#", {"抽取信息": [{"信息项": "{m}", "信息项修饰": ["fixed"]}]})
under = node("#user_intent#", {"intent": "z"})
again = node("#activity#ask_again", {"infoitem": "{m}"})
typo = node("#activity#ask_again", {"infoitem": "{aa}"})
orphan = node("#inform_user#", {})
second = node("#start#", {"fixed_closing_remarks": "<bye>", "static_reference_information": "x"})
stray = node("#condition#script", {"function": lambda: True})
gone = node("#activity#call_sub_tree", {"sub_tree": "faulty"})
web = node("#activity#call_http", {"url": "file:///a"})
start >> [ask >> lone, twin >> odd >> twin, loop >> under, again >> typo, gone, web]
node("#trigger#", {}) >> stray
"""


def test_check_lists_every_fault_with_its_line(write, run):
    code, out, _ = run("tree", "check", write("faulty.py", FAULTY), "--json")
    found = [
        f"{each['place']} {each['level']} {each['text']}" for each in json.loads(out)["faults"]
    ]
    expected = [
        (4, "did you mean 'chattree_title'"),
        (4, "needs 'chattree_title'"),
        (5, "one intent child"),
        (6, "'topic' modifier"),
        (7, "did you mean 'required'"),
        (7, "already asked for at faulty.py:5"),
        (8, "did you mean '#inform_user#'"),
        (9, "unknown modifier 'fixed'"),
        (10, "an intent's parent"),
        (11, "cannot be asked again"),
        (11, "warning a #activity#ask_again node ends its branch"),
        (12, "did you mean '{a}'"),
        (13, "no parent"),
        (13, "needs 'inform_content'"),
        (14, "a second #start#"),
        (14, "cannot be a prompt"),
        (15, "exactly one parameter"),
        (15, "a child of #trigger#"),
        (16, "already running"),
        (17, "must begin with http"),
    ]
    for line, words in expected:
        assert any(each.startswith(f"faulty.py:{line} ") and words in each for each in found), words
    assert sum("a cycle: faulty.py" in each for each in found) == 1
    assert (code, len(found)) == (1, len(expected) + 1)
    code, _, err = run("chat", write("faulty.py", FAULTY))
    assert (code, "faulty.py:17: error" in err) == (1, True)


def test_warnings_alone_pass_and_the_need_for_an_llm_is_said(tree, run, handbook):
    path = tree("print('noise')\nstart(static_reference_information='handbook.md') >> say('<hi>')")
    code, out, _ = run("tree", "check", path)
    assert (code, "0 error(s), 1 warning(s)" in out, "noise" in out) == (0, True, False)
    assert (
        "needs an LLM, for:\n  shop.py:10 #inform_user#: the prompt in inform_content, <hi>" in out
    )
    assert "0 warning(s)" in run("tree", "check", path, "--knowledge", handbook.parent)[1]
    code, out, _ = run("tree", "check", tree("node('#start#', {}) >> say('hi')"))
    assert (code, "only as a sub-tree" in out, "without an LLM" in out) == (0, True, True)
    assert "no sub-tree 'gone'" in run("tree", "check", tree("start() >> call('gone')"))[1]


def test_check_warns_of_a_name_that_nothing_sets(tree, run):
    tree("node('#start#', {}) >> ask('colour') >> say('{size} {colour}')", "part.py")
    source = """
    def total(ctx): ctx["{total}"] = ctx["tax"] = 1
    scripts = [{"intent": "thanks", "response": "Bye, {member} {nickname}"}]
    start(startup_infoitem="{member}", response_scripts=scripts) >> [
        ask("size", system_question=["Size?", "{sise} or {sise}?"]) >> do(total) >> do(put(n=1)),
        loop(extract_info=[{"infoitem": "{shape}"}]) >> call("part"),
        say("{size} {shape} {colour} {total} {tax} {n} {_电话号码_} {_curr_node_exec_count_}"),
        node("#structured_output#", {"输出内容": "{rows}"}),
        node("#structured_output#", {"output_content": '{"a": {"b": {size}}, "c": {}}'}),
    ]
    """
    code, out, _ = run("tree", "check", tree(source), "--json")
    declare = "if the caller gives it, list it in 'startup_infoitem'"
    assert code == 0
    assert [each["text"] for each in json.loads(out)["faults"]] == [
        f"nothing in the tree sets {{nickname}}; {declare}",
        "nothing in the tree sets {sise}; did you mean '{size}'?",
        f"nothing in the tree sets {{rows}}; {declare}",
    ]


@pytest.mark.parametrize(
    "root",
    [
        "node('#start#', {})",
        "start() >> call('gone')",
        "start() >> node('#activity#call_http', {'url': 'http://shop.invalid'})",
    ],
)
def test_no_name_is_a_typo_where_something_unseen_may_set_it(tree, run, root):
    report = run("tree", "check", tree(root + " >> say('It is {price}.')"))[1]
    assert report and "{price}" not in report


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1", "bad.py: error: it has no `chattree"),
        ("\nassert False, 'why'", "bad.py:2: error: loading it raised AssertionError: why"),
        ("\n\nx = (", "bad.py:3: error: SyntaxError"),
        ("from chattree_def import *\nChatTree().create_node('#start#') >> 'a'", "joins nodes"),
    ],
)
def test_a_file_that_does_not_load_is_explained(write, run, source, cause):
    code, out, _ = run("tree", "check", write("bad.py", source))
    assert (code, cause in out) == (1, True)


@pytest.mark.parametrize(
    "text", ['f"{names["a"]}"', "f'{', '.join(names)}'", 'f"{"\\n".join(names)}"']
)
def test_a_tree_that_needs_python_3_12_says_so_or_runs(tree, run, text):
    code, out, _ = run("tree", "check", tree(f"names = {{'a': 'b'}}\nstart() >> say({text})"))
    expected = (1, True) if sys.version_info < (3, 12) else (0, False)
    assert (code, "needs Python 3.12" in out) == expected


@pytest.mark.parametrize(("name", "encoding"), [("120.py", "utf-8-sig"), ("急救 树.py", "gb18030")])
def test_a_file_as_authors_write_it_runs_and_prints_nothing_to_stdout(
    write, run, name, encoding, monkeypatch
):
    monkeypatch.setattr(sys, "path", [*sys.path])  # the tree adds the system's temporary folder
    source = """\
# -*- coding: utf-8 -*-
import sys, os
project_root = os.path.abspath(os.path.join(os.path.dirname(__file__), "..", "..", ".."))
sys.path.append(project_root)
from chattree_def import *
print("加载")
chattree = ChatTree()
开始 = chattree.create_node(" #START# ",
    {"对话树标题": "急救电话", "系统角色": "接线员", "用户角色": "求助者"})
年龄 = chattree.create_node("#单次交互#", {"信息项": "{患者年龄}",
    "系统问题": "{_电话号码_}，患者多大？",
    "执行后": lambda ctx: (print("调试"), 1)})
开始 >> 年龄 >> chattree.create_node("#提示用户", {"提示内容": "{患者年龄}岁"})
if __name__ == "__main__":
    chattree.render(__file__)
"""
    path = write(name, source.replace("\n", "\r\n").encode(encoding))
    arguments = "chat", path, "--json", "--trace", "--item", "_phone_number_=110"
    code, out, err = run(*arguments, stdin="四十五岁\n还在吗\n")
    replies = [json.loads(line) for line in out.splitlines()]
    assert [(r["text"], r["end_reason"]) for r in replies] == [
        ("110，患者多大？", None),
        ("45岁", "finished"),
    ]
    assert (code, err.count("加载"), '{患者年龄} = "45"' in err, "has ended" in err) == (
        0,
        1,
        True,
        True,
    )
    assert not path.with_suffix(".html").exists()


def test_a_picture_is_self_contained_and_shows_text_as_text(tree, run, python):
    source = """
    def check_stock(ctx):
        return 1 < 2
    join = say("<script>alert(1)</script>", node_comment="a {comment} & more")
    start() >> [when(check_stock) >> join, say("plain") >> join]
    if __name__ == "__main__":
        chattree.render(__file__)
    """
    path = tree(source, "商店.py")
    assert python(path).returncode == 0
    by_itself = path.with_suffix(".html").read_text("utf-8")
    code, _, _ = run("tree", "render", path, "--output", path.parent / "other.html")
    assert (code, (path.parent / "other.html").read_text("utf-8")) == (0, by_itself)
    page = html.fromstring(by_itself)
    assert page.xpath("//script | //*[@src] | //*[@href][not(starts-with(@href, '#'))]") == []
    assert (len(page.xpath("//main/a")), len(page.xpath("//path[@marker-end]"))) == (4, 4)
    assert (
        len({box.get("style").partition(";background")[0] for box in page.xpath("//main/a")}) == 4
    )
    for each in ("<script>alert(1)</script>", "a {comment} & more", "return 1 < 2"):
        assert each in page.text_content()
