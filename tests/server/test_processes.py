"""Real servers, which are stopped, killed and cut off from their database."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.postgres import Cluster
from tests.server.clients import ADMIN, bearer, problem, wait_until

TREE = """\
import time
from pathlib import Path
from chattree_def import *

def count(ctx):
    with Path("calls").open("a") as file:
        print(ctx.idempotency_key, file=file)
    while ctx.message == "wait" and not Path("free").exists():
        time.sleep(0.01)
    if ctx.message.startswith("fail"):
        raise ValueError(ctx.message)
    ctx["n"] = (ctx["n"].as_num() if ctx["n"] else 0) + 1
    ctx.say(f"Turn {ctx['n']}.")

chattree = ChatTree()
roles = {"system_role": "clerk", "user_role": "buyer"}
start = chattree.create_node("#start#", {"chattree_title": "Count"} | roles)
start >> chattree.create_node("#multi_turn_interact#", {"execute_function": count})
"""


@pytest.fixture
def tree(write):
    return write("count.py", TREE)


@pytest.fixture
def calls(write):
    file = write("calls", "")
    return lambda: [key for key in file.read_text().split() if key != "None"]


def kill_in_a_turn(process, api, chat, calls):
    with ThreadPoolExecutor(1) as pool:
        lost = pool.submit(api.tell, chat, "wait", "lost")
        wait_until(lambda: "lost" in calls())
        process.kill()
    assert isinstance(lost.exception(), httpx.TransportError)


def test_a_kill_loses_no_acknowledged_turn_and_a_stop_drains(launch, tree, calls, write):
    api = (killed := launch(tree)).ready()
    first = api.ask(chat := api.start(), "my secret", "first")
    assert api.tell(chat, "fail with a secret").status_code == 500
    kill_in_a_turn(killed, api, chat, calls)

    api = (stopped := launch(tree, "--log-text")).ready()
    assert api.ask(chat, "my secret", "first") == first
    assert problem(api.tell(chat, "wait", "lost")) == (409, "outcome_unknown")
    with ThreadPoolExecutor(1) as pool:
        last = pool.submit(api.ask, chat, "wait", "last")
        wait_until(lambda: "last" in calls())
        stopped.terminate()
        with pytest.raises(httpx.TransportError):
            wait_until(lambda: not api.get("/healthz"))
        write("free", "")
    assert int(last.result()["text"][5]) == int(first["text"][5]) + 1
    assert stopped.wait(60) == 0 and calls() == ["first", "lost", "last"]

    assert {"listening", "request", "turn"} <= {line["event"] for line in killed.logged()}
    log = killed.log.read_text()
    assert "ValueError" in log and "secret" not in log and chat.rpartition("/")[2] not in log
    assert "wait" in [line.get("message") for line in stopped.logged()]


@pytest.fixture
def database(cluster):
    own = Cluster.create(cluster.programs)
    own.start()
    yield own
    own.remove()


def test_replicas_alternate_through_a_kill_and_a_crash_of_the_database(
    launch, database, tree, calls, handbook, run
):
    assert run("index", handbook, "--index", database.url)[0] == 0
    flags = "--index", database.url
    guides = [launch(*flags, RAG_DIALOG_ADMIN_KEYS=ADMIN) for _ in range(2)]
    one, two = (each.ready() for each in guides)
    chat, messages = one.start(), ["Tell me about swimming lessons", "When does it open?"]
    one.ask(chat, messages[0])
    assert "pool opens at seven" in two.ask(chat, messages[1])["text"]
    record = {"title": "Parking", "text": "Park your car in the Quixley garage."}
    one.put("/v1/records/parking", json=record, headers=bearer(ADMIN)).raise_for_status()

    counters = [launch(tree, "--conversations", database.url) for _ in range(2)]
    three, four = (each.ready() for each in counters)
    counted = three.start()
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda api: api.ask(counted, "go")["text"], [three, four] * 4)
    assert len(set(replies)) == 8
    kill_in_a_turn(counters[0], three, counted, calls)
    assert problem(four.tell(counted, "wait", "lost")) == (409, "outcome_unknown")
    guides[0].kill()

    database.crash()
    assert problem(two.tell(chat, "hello", "k")) == (503, "unavailable")
    assert [two.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    database.start()
    assert two.get("/readyz").status_code == 200 and two.said(chat) == messages
    assert "55 pounds" in two.ask(chat, "how much are the lessons?", "k")["text"]
    assert "Quixley" in two.ask(chat, "Where can I park my car?")["text"]
    four.ask(counted, "go")
    assert four.said(counted) == ["go"] * 9 and calls() == ["lost"]
    assert database.password not in guides[1].log.read_text()
