"""One server with several bots."""

import json
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from starlette.testclient import TestClient

from rag_dialog import Bot, MultiTurnNode, RagDialogError, UsageError, load_bot
from rag_dialog.server import create_app, load_bots
from rag_dialog.server.following import following
from rag_dialog.testing import ScriptedModel
from tests.server.clients import ADMIN, KEYS, bearer, problem, transcript
from tests.server.test_chattree import get, outcome, polled, streamed

HEAD = """\
from pathlib import Path
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
def ask(item): return node("#single_turn_interact#", {"infoitem": item, "system_question": "Who?"})
def tell(text): return node("#inform_user#", {"inform_content": text})
"""
START = 'node("#start#", {"chattree_title": "T", "system_role": "a", "user_role": "b"})'


def tree(name):
    return f'{HEAD}{START} >> ask("{{name}}") >> tell("{name} greets {{name}}.")\n'


@pytest.fixture(autouse=True)
def own_data(tmp_path, monkeypatch, encoder):
    monkeypatch.setenv("RAG_DIALOG_DATA", str(tmp_path / "data"))


@pytest.fixture
def trees(write):
    write("trees/part.py", f'{HEAD}node("#start#", {{}}) >> tell("A part.")')
    write("trees/deploy.py", "raise SystemExit('It must not be run.')")
    write("trees/银行.py", tree("Bank"))
    return write("trees/shop.py", tree("Shop")).parent


def counting(name, **settings):
    def count(ctx):
        ctx["n"] = (ctx["n"].as_num() if ctx["n"] else 0) + 1
        ctx["by"] = f"{ctx['by'].as_str()}{name}"
        ctx.say(f"Turn {ctx['n']}.")

    return Bot(None, flow=MultiTurnNode(function=count), **settings)


def client(bots, **options):
    return TestClient(create_app(bots, anonymous=True, **options))


def start(api, bot=""):
    return f"/v1/conversations/{api.post('/v1/conversations', params={'bot': bot}).json()['id']}"


def tell(api, chat, message):
    return api.post(f"{chat}/messages", json={"message": message}).json()["reply"]["text"]


def complete(api, model, *texts, **more):
    body = {"model": model, "messages": transcript(*texts)}
    return api.post("/v1/chat/completions", json=body, **more)


@pytest.mark.parametrize("call", [polled, streamed])
def test_start_tree_chooses_among_the_main_trees_of_a_folder(served, trees, call):
    api = served(load_bots(trees=trees), **KEYS)
    ids = [call(api, "begin", start_tree=name)[0]["session_id"] for name in ("shop", "银行")]
    ends = [outcome(call(api, "chat", session_id=id, user_input="张三")) for id in ids]
    assert ends == [("end_chat", "Shop greets 张三."), ("end_chat", "Bank greets 张三.")]
    for name in ("part", ""):
        refusal = get(api, "begin", start_tree=name).json()
        assert refusal["return_code"] == "error" and "银行" in refusal["return_content"]


def test_model_chooses_a_bot_unless_there_is_only_one():
    api = client({"a": counting("a"), "x/b": counting("b")})
    assert [each["id"] for each in api.get("/v1/models").json()["data"]] == ["a", "x/b"]
    assert api.get("/v1/models/x/b").json()["id"] == complete(api, "x/b", "hi").json()["model"]
    unknown = complete(api, "gpt-4", "hi")
    assert problem(unknown) == (404, "missing") and "'a', 'x/b'" in unknown.text
    assert problem(api.post("/v1/conversations")) == (400, "bad_request")
    assert complete(client({"a": counting("a")}), "gpt-4", "hi").json()["model"] == "a"


def test_the_same_transcript_and_key_never_reach_another_bots_conversation(location):
    api = client({name: counting(name, conversations=location) for name in "abc"})
    for texts in (["one"], ["one", "Turn 1.", "two"]):
        for name in "abc":
            done = complete(api, name, *texts, headers={"Idempotency-Key": texts[-1]}).json()
            chat = api.get(f"/v1/conversations/{done['rag_dialog']['conversation_id']}").json()
            assert (chat["bot"], chat["items"]["by"]) == (name, name * (len(texts) // 2 + 1))


def test_a_conversation_stays_with_its_bot_whichever_are_served(location):
    def serve(names):
        return client({name: counting(name, conversations=location) for name in names})

    chats = {"b": start(serve("b"))}
    chats["a"] = start(serve("ab"), "a")
    for names in ("ab", "ba", "a", "b", "c", "ca"):
        api = serve(names)
        for name, chat in chats.items():
            assert api.get(chat).json().get("bot") == (name if name in names else None)


def test_a_bot_with_a_store_to_itself_can_be_renamed(location):
    chat = start(client(counting("a", conversations=location), name="old"))
    assert tell(client(counting("a", conversations=location), name="new"), chat, "x") == "Turn 1."


def test_a_store_of_format_2_goes_to_the_tree_that_wrote_it(trees, write, tmp_path):
    place = tmp_path / "store"
    api = client(load_bot(trees / "银行.py", conversations=place))
    chat = start(api)
    with closing(sqlite3.connect(place / "conversations.sqlite")) as old:
        old.executescript(
            "DROP TABLE preferences; DROP TABLE summaries; DROP TABLE handovers;"
            "DROP TABLE sharing; ALTER TABLE conversations DROP bot; PRAGMA user_version = 2"
        )
    bots = {"a": counting("a", conversations=place), **load_bots(trees=trees, conversations=place)}
    assert tell(client(bots), chat, "张三") == "Bank greets 张三."


def test_documents_review_and_metrics_are_each_bots_own(served, write, trees, tmp_path):
    folders = [write(f"{n}/{n}.md", f"# {n}\n\nIt opens at nine.").parent for n in ("gym", "spa")]
    bots = load_bots(*folders, trees=trees, conversations=tmp_path / "s", threshold=1, rerank=False)
    api, admin = served(bots, review=True, **KEYS), {"headers": bearer(ADMIN)}
    api.put("/v1/documents/new.md?bot=spa", content="# New\n\nIt is new.", **admin)
    api.put("/v1/records/r?bot=spa", json={"text": "It is shut."}, **admin).raise_for_status()
    tell(api, start(api, "spa"), "who won the cup in 1966?")
    for name, documents, sections, misses in [("gym", 1, 1, 0), ("spa", 2, 3, 1)]:
        assert len(api.get(f"/v1/documents?bot={name}", **admin).json()) == documents
        assert len(api.post(f"/v1/search?bot={name}", json={"query": "it"}).json()) == sections
        assert len(api.get(f"/v1/review?bot={name}", **admin).json()) == misses
    assert problem(api.get("/v1/documents", **admin)) == (400, "bad_request")
    assert problem(api.get("/v1/documents?bot=shop", **admin)) == (409, "conflict")
    assert problem(api.get("/v1/documents?bot=x", headers=bearer("wrong"))) == (401, "no_key")
    assert 'turns_total{bot="spa",status="not_found"} 1.0' in api.get("/metrics", **admin).text
    assert api.get("/readyz").status_code == 200
    assert len({id(bot._services.reader.acts) for bot in bots.values()}) == 1
    with following(*bots.values(), load_bot(folders[0], rerank=False)):
        assert [each.name for each in threading.enumerate()].count("rag-dialog-work-sync") == 2


def test_a_clash_is_refused_and_a_name_mends_it(trees):
    root = {"id": "r", "title": "#开始#\n@对话树标题 = 店\n@系统角色 = 甲\n@用户角色 = 乙"}
    with zipfile.ZipFile(trees / "shop.xmind", "w") as file:
        file.writestr("content.json", json.dumps([{"rootTopic": root}]))
    with pytest.raises(UsageError, match=r"shop\.py' and .*shop\.xmind' would both be the bot"):
        load_bots(trees=trees)
    assert [*load_bots(f"map={trees}/shop.xmind", trees=trees)] == ["map", "shop", "银行"]


def test_what_cannot_be_served_is_named(trees, write):
    with pytest.raises(UsageError, match="--index is for one bot"):
        load_bots(trees=trees, index="index")
    with pytest.raises(UsageError, match="no main tree"):
        load_bots(trees=trees.parent)
    with pytest.raises(RagDialogError, match=r"(?s)'a' cannot be loaded.*'b' cannot be loaded"):
        load_bots(write("a.py", "1 +"), write("b.toml", "top_k = 0"), trees=trees)
    for wrong in ({}, [counting("a")], {"": counting("a")}):
        with pytest.raises(UsageError):
            create_app(wrong)


ACTS = """
def act(ctx):
    Path(__file__).with_name("ran").touch()
    {}
script = node("#activity#execute_script", {{"function": act}})
"""
PROSE = 'node("#condition#description", {"description": "it is late"}) >> tell("Hello.")'


@pytest.mark.parametrize(
    ("statement", "nodes", "opens"),
    [
        ("", PROSE, False),
        ("", f"script >> {PROSE}", False),
        (
            "ctx['{_多轮交互动态提示词_}'] = 'Tell a joke.'",
            'script >> node("#多轮交互#", {})',
            False,
        ),
        (
            "ctx['{_多轮交互动态提示词_}'] = 'Greet the user.'",
            'script >> node("#多轮交互#", {})',
            True,
        ),
        ("ctx['{_多轮交互动态提示词_}'] = str(ctx)", 'script >> node("#多轮交互#", {})', True),
        ("", 'script >> tell("<Tell a joke.>")', False),
        ("ctx['{line}'] = 'greet the user'.title()", 'script >> tell("<{line}>")', True),
        ("", f'script >> ask("{{name}}") >> {PROSE}', True),
        ("", f'node("#condition#script", {{"function": act}}) >> {PROSE}', True),
    ],
)
def test_a_tree_that_cannot_open_is_refused_and_nothing_is_run(write, statement, nodes, opens):
    source = f"{HEAD}{ACTS.format(statement)}{START} >> {nodes}"
    file = write(
        "late.py", source if "script" in nodes.split() else source.replace("script =", "#")
    )
    if opens:
        create_app(load_bot(file))
    else:
        with pytest.raises(UsageError, match=r"'late' .*cannot open.*needs an LLM"):
            create_app(load_bots(file))
        create_app(load_bot(file, llm=ScriptedModel(replies=[])))
    assert not file.with_name("ran").exists()


def test_starting_makes_no_request_of_a_tree(served, write):
    mock = served(counting("a"))
    request = f'node("#activity#call_http", {{"url": "{mock.url}/healthz"}})'
    create_app(load_bot(write("calls.py", f"{HEAD}{START} >> {request}")))
    assert "/healthz" not in mock.get("/metrics").text


def test_the_command_serves_several_or_says_why_not(launch, trees, write):
    docs = write("docs/pool.md", "# Pool\nIt opens at nine.").parent
    late = launch(write("late.py", f"{HEAD}{START} >> {PROSE}"), docs, "--no-rerank")
    assert late.wait(120) == 2 and "cannot open" in late.log.read_text()
    assert "Traceback" not in late.log.read_text()
    api = launch(f"pool={docs}", "--trees", trees, "--no-rerank").ready()
    assert [each["id"] for each in api.get("/v1/models").json()["data"]] == ["pool", "shop", "银行"]
