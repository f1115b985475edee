import io
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from hypothesis import settings
from onnxruntime import InferenceSession

from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.cache import cache_folder
from rag_dialog.cli.main import main
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.reranker import Reranker
from rag_dialog.testing import ScriptedModel
from tests.postgres import Cluster

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process builds the first-aid bot while the other does the rest.

    Small groups run last, so that bot's slow tests name their own, and go to whichever is free.
    """
    for item in items:
        own = "first_aid" if "first_aid" in item.fixturenames else item.path.stem
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(own))


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("RAG_DIALOG_TEST_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One for all the tests' processes. Of the user's, it shares what is slow and versioned."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    folder.mkdir(exist_ok=True)
    for kind in ("models", "phrases"):
        (shared := cache_folder(kind, "", "").parent).mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / kind).symlink_to(shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAG_DIALOG_CACHE", str(folder))
        patch.setenv("RAG_DIALOG_DATA", str(folder / "data"))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def remembered_outputs():
    """The real models run, but only once for each input: hundreds of tests index one handbook."""
    run, outputs = InferenceSession.run, {}

    def remembering(session, names, feed):
        given = ((each.shape, hash(each.tobytes())) for each in feed.values())
        key = session._model_path, str(names), *given
        if key not in outputs:
            outputs[key] = run(session, names, feed)
        return outputs[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(InferenceSession, "run", remembering)
        yield


@pytest.fixture(scope="session")
def encoder(cache):
    return Encoder()


@pytest.fixture(scope="session")
def reranker(cache):
    return Reranker()


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def handbook(root):
    return root / "tests/data/handbook.md"


@pytest.fixture(scope="session")
def labelled(root):
    return root / "tests/data/handbook.jsonl"


@pytest.fixture
def index(tmp_path):
    return tmp_path / "急救 知识库"


@pytest.fixture(scope="session")
def cluster():
    if not (cluster := Cluster.recorded()) or not cluster.running():
        skip_outside_ci("No PostgreSQL is running. `make postgres` starts one.")
    return cluster


@pytest.fixture
def postgres(cluster):
    """The URL of a schema that does not exist yet."""
    schema = f"test_{uuid4().hex}"
    yield f"{cluster.url}?schema={schema}"
    with psycopg.connect(cluster.url) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture(params=["folder", "postgres"])
def location(request, tmp_path):
    """What uses it is the conformance suite of the stores."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return tmp_path / "急救 知识库"


@pytest.fixture
def empty_kb(index, encoder):
    with KnowledgeBase.open(index, create=True) as kb:
        yield kb


@pytest.fixture
def kb(empty_kb, handbook):
    empty_kb.sync(handbook)
    return empty_kb


@pytest.fixture
def bot(kb, reranker):
    return Bot(kb, not_found="Not here.")


@pytest.fixture(scope="session")
def first_aid(encoder, reranker):
    return load_bot()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def python(tmp_path):
    def python(*arguments, stdin="", **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | environment,
        )

    return python


@pytest.fixture
def model():
    """Stands in for an LLM where the logic around it is the subject.

    It finds `item=value` and the listed intents in the parts of a message, between semicolons.
    It answers with its first source, and carries out a task by saying "LLM: " and the task.
    """

    def reply(instructions, data):
        parts = [part.strip() for part in data.get("message", "").split(";")]
        if instructions.count('"quote"'):
            pairs = [part.split("=", 1) for part in parts if "=" in part]
            intents = [part for part in parts if f'\n- "{part}"' in instructions]
            return {
                "values": [{"item": name, "quote": said, "value": said} for name, said in pairs],
                "intents": [{"intent": part, "quote": part} for part in intents],
                "act": "decline" if "pass" in parts else "none",
                "question": next((p for p in parts if p.endswith("?") and p not in intents), ""),
            }
        if "Statement: " in instructions:
            return {"holds": "vague" in instructions.partition("Statement: ")[2]}
        task = re.search(r"(?:Task|mentioning it):\n(.*)", instructions)
        words = [f"LLM: {task[1]}"] if task else []
        if "NOT_FOUND" in instructions:
            words.insert(0, f"{data['sources'][0]['text']} [1]")
        return " ".join(words) or "LLM: my own words"

    return ScriptedModel(replies=[reply])


@pytest.fixture
def serve():
    """Starts a loopback server whose `respond(request)` gives a status and a body.

    A content type may follow, and then other headers as pairs.
    """
    servers = []

    def serve(respond):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                server.requests.append(self)
                status, body, *kind = respond(self)
                self.send_response(status)
                self.send_header("Content-Type", kind[0] if kind else "application/json")
                for name, value in kind[1:]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else body.encode())

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def clock():
    """A Wednesday."""
    return lambda: datetime(2025, 3, 5, 10, 0)


@pytest.fixture
def run(capsys, monkeypatch, encoder, reranker):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
