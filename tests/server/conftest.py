import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import count

import openai
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from rag_dialog import Bot, KnowledgeBase, MultiTurnNode
from rag_dialog.server import create_app
from rag_dialog.server.options import Options
from rag_dialog.server.running import bind
from tests.conftest import skip_outside_ci
from tests.server.clients import CHAT, Client, wait_until

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, as Playwright keeps an event loop running in this thread."""
    if not (program := shutil.which("chromium")):
        skip_outside_ci("Chromium is not installed. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        flags = [f"--disable-{each}" for each in QUIET]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serves a bot with uvicorn in a thread, and gives a client that has its first chat key."""
    monkeypatch.setenv("RAG_DIALOG_DATA", str(tmp_path / "data"))

    def served(bot, **options):
        listener = stack.enter_context(bind("127.0.0.1", 0, Options()))
        config = uvicorn.Config(create_app(bot, **options), log_config=None, access_log=False)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        wait_until(lambda: server.started)
        return stack.enter_context(Client(url, *options.get("chat_keys", ())[:1]))

    with ExitStack() as stack:
        yield served


@pytest.fixture
def connect(served):
    """Serves a bot, and gives OpenAI's client for it."""

    def connect(bot, **options):
        url = served(bot, **options).url
        return openai.OpenAI(base_url=f"{url}/v1", api_key=CHAT)

    return connect


@pytest.fixture(scope="session")
def guide(tmp_path_factory, handbook, encoder, reranker):
    """A bot on the handbook, for the tests that write no knowledge."""
    with KnowledgeBase.open(tmp_path_factory.mktemp("guide"), create=True) as kb:
        kb.sync(handbook)
        yield Bot(kb, not_found="Not here.", startup_items=["city"])


@pytest.fixture
def counter(encoder):
    """A bot that counts each conversation's turns. It fails on "fail", and waits on "wait"."""
    calls, free = [], threading.Event()

    def count(ctx):
        calls.append(ctx.message)
        if ctx.message == "wait":
            assert free.wait(60)
        if ctx.message.startswith("fail"):
            raise ValueError(f"cannot {ctx.message}")
        ctx["n"] = ctx["_secret"] = (ctx["n"].as_num() if ctx["n"] else 0) + 1
        ctx.say(f"Turn {ctx['n']}.")

    bot = Bot(None, flow=MultiTurnNode(function=count))
    bot.calls, bot.free = calls, free
    yield bot
    free.set()


@pytest.fixture
def launch(tmp_path, encoder, reranker):
    """Starts `rag-dialog serve`. `ready()` of what it gives waits for it, and gives a client."""
    numbers = count()

    def launch(*arguments, **environment):
        log = tmp_path / f"server{next(numbers)}.log"
        command = [sys.executable, "-m", "rag_dialog", "serve", "--port", "0", *map(str, arguments)]
        variables = os.environ | {"RAG_DIALOG_DATA": str(tmp_path / "data")} | environment
        with log.open("w") as file:
            process = subprocess.Popen(command, stderr=file, cwd=tmp_path, env=variables)
        stack.callback(process.wait)
        stack.callback(process.kill)

        def logged():
            return [json.loads(x) for x in log.read_text().split("\n")[:-1] if x.startswith("{")]

        def urls():
            assert process.poll() is None, log.read_text()
            return [line["url"] for line in logged() if "url" in line]

        process.log, process.logged = log, logged
        process.ready = lambda: stack.enter_context(Client(*wait_until(urls)))
        return process

    with ExitStack() as stack:
        yield launch
