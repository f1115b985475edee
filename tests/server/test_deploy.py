"""compose.yaml's services run as plain processes, with its commands and settings, on loopback."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from rag_dialog import Bot
from rag_dialog.server.options import LARGEST_UPLOAD_BYTES
from rag_dialog.testing import ScriptedModel
from tests.conftest import skip_outside_ci
from tests.postgres import Cluster
from tests.server.clients import ADMIN, KEYS, Client, bearer, problem, wait_until
from tests.server.test_backup import fill, observed, writes_in_flight

# What docs/deploy.md runs in the database's container.
DUMP = "pg_dump -U rag_dialog -Fc -n rag_dialog"
RESTORE = "pg_restore -U rag_dialog -d rag_dialog --single-transaction"


def program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}:{sys.prefix}/deploy/bin")):
        skip_outside_ci(f"{name} is not installed. `make deploy-tools` installs it.")
    return found


def shell(command, stdin=b"", **variables):
    return subprocess.run(
        command,
        shell=isinstance(command, str),
        input=stdin,
        capture_output=True,
        env=os.environ | variables,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def clone(root, tmp_path):
    shutil.copytree(root / "deploy", tmp_path / "clone/deploy")
    return Path(shutil.copy(root / "compose.yaml", tmp_path / "clone")).parent


@pytest.fixture
def up(clone, write):
    """Runs deploy/up with a `docker` that only prints its arguments."""
    (docker := write("bin/docker", '#!/bin/sh\necho "$@"')).chmod(0o755)
    path = f"{docker.parent}:{os.environ['PATH']}"
    return lambda *arguments: shell([clone / "deploy/up", *arguments], PATH=path)


@pytest.fixture
def docs(write, handbook):
    write('Ann\'s $HOME "文档" #1/torn.pdf', "%PDF-1.7 and no more")
    return write('Ann\'s $HOME "文档" #1/handbook.md', handbook.read_bytes()).parent


def compose_config(clone):
    command = [program("docker-compose"), "--project-directory", clone, "config", "--format=json"]
    return shell(command, DOCKER_HOST=f"unix://{clone}/no-engine")


@pytest.fixture
def services(clone, up, docs):
    assert b"compose up" in up(docs).stdout
    return json.loads(compose_config(clone).stdout.replace(b"$$", b"$"))["services"]


def environment(service):
    return {name: value for name, value in service["environment"].items() if value is not None}


@pytest.fixture
def proxy(root, tmp_path):
    """Starts Caddy before these servers, and gives a maker of clients that trust only its CA."""

    def proxy(*servers):
        port, home = free_port(), tmp_path / "caddy"
        local = f"admin off\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nhttps_port {port}"
        config = tmp_path / "Caddyfile"
        config.write_text((root / "deploy/Caddyfile").read_text().replace("admin off", local))
        variables = dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(home))
        variables |= {"DOMAIN": "localhost", "REPLICAS": " ".join(each.url for each in servers)}
        log = stack.enter_context((tmp_path / "caddy.log").open("w"))
        command = [program("caddy"), "run", "--config", config]
        process = stack.enter_context(subprocess.Popen(command, env=variables, stderr=log))
        stack.callback(process.kill)

        def client(key=None, address="127.0.0.1"):
            trust = ssl.create_default_context(cafile=home / "caddy/pki/authorities/local/root.crt")
            made = stack.enter_context(Client(f"https://localhost:{port}", key))
            made._transport = httpx.HTTPTransport(verify=trust, local_address=address)
            return made

        def answers():
            assert process.poll() is None, Path(log.name).read_text()
            with suppress(OSError, httpx.TransportError):
                return client().get("/readyz").is_success

        wait_until(answers)
        return client

    with ExitStack() as stack:
        yield proxy


@pytest.fixture
def database(cluster, services, root):
    """Makes a server as the image does, and gives the variables that reach it."""

    def database():
        own = Cluster.create(cluster.programs)
        stack.callback(own.remove)
        own.start()
        script = [f"{own.programs}/psql", own.url, "-v", "ON_ERROR_STOP=1"]
        sql = (root / "deploy/database.sql").read_bytes()
        shell(script, sql, **environment(services["database"])).check_returncode()
        path = os.pathsep.join([own.programs, str(Path(sys.executable).parent), os.defpath])
        place = {"PGHOST": "127.0.0.1", "PGPORT": str(own.port), "PATH": path}
        return environment(services["index"]) | place

    with ExitStack() as stack:
        yield database


def test_only_the_proxy_is_published_and_no_secret_has_a_default(clone, services, up, docs):
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
    assert services["index"]["volumes"][0]["source"] == str(docs)
    settings = (file := clone / ".env").read_text()
    assert file.stat().st_mode & 0o077 == 0
    assert up(docs).returncode == 2 and up().returncode == 0 and file.read_text() == settings
    file.unlink()
    assert b"run deploy/up" in compose_config(clone).stderr
    assert b"no folder" in up(clone / "typo").stderr
    assert b"A domain is like" in up(docs, "https://x/").stderr and not file.exists()
    up(docs)
    assert len(set(settings.splitlines()) - set(file.read_text().splitlines())) == 4


def test_the_stack_outlives_a_replica_and_is_restored_from_a_dump(
    services, database, launch, proxy, docs
):
    def replica(name, login):
        flags = [each.replace("0.0.0.0", "127.0.0.1") for each in services[name]["command"][1:]]
        return launch(*flags, **environment(services[name]) | login)

    first, [script] = database(), services["index"]["command"]
    indexed = shell(script.replace("/docs", '"$DOCS"'), **first, DOCS=str(docs))
    assert indexed.returncode == 0 and b"torn.pdf" in indexed.stderr
    replicas = [replica(name, first) for name in ("replica-1", "replica-2")]
    key = services["replica-1"]["environment"]["RAG_DIALOG_ADMIN_KEYS"]
    client = proxy(*(each.ready() for each in replicas))
    assert problem(client().post("/v1/conversations")) == (401, "no_key")
    before = observed(api := client(key), chat := fill(api))
    with writes_in_flight(api) as has_the_writes:
        dump = shell(DUMP, **first).stdout
    assert all("request" in [line["event"] for line in each.logged()] for each in replicas)
    replicas[0].terminate()
    assert replicas[0].wait(60) == 0 and observed(api, chat)[1:] == before[1:]

    assert b"already exists" in shell(RESTORE, dump, **first).stderr
    second = database()
    assert b"end of file" in shell(RESTORE, dump[:-2000], **second).stderr
    shell(RESTORE, dump, **second).check_returncode()
    restored = replica("replica-1", second).ready()
    restored.headers.update(bearer(key))
    has_the_writes(restored)
    assert observed(restored, chat) == before


def test_the_proxy_streams_and_takes_the_largest_upload(served, proxy, bot):
    seen = threading.Event()

    class Waiting(ScriptedModel):
        def _stream(self, *arguments, **more):
            yield from super()._stream(*arguments, **more)
            assert seen.wait(60)

    model = Waiting(replies=["Bicycles cost 4 pounds an hour [1].\n\n" * 20])
    api = proxy(served(Bot(bot.kb, llm=model, check=False), **KEYS))(ADMIN)
    body = {"message": "How much is it to rent a bicycle?", "stream": True}
    with api.stream("POST", f"{api.start()}/messages", json=body) as response:
        lines = response.iter_lines()
        assert next(lines) == "event: text"
        seen.set()
        assert "event: turn" in lines and model.calls
    page = b"<p>The sauna is heated on Fridays.</p>".ljust(LARGEST_UPLOAD_BYTES)
    assert api.post("/v1/jobs/files?name=big.bin", content=page).status_code == 202
    assert problem(api.put("/v1/documents/big.html", content=page + b" ")) == (413, "too_large")


def test_each_client_of_the_proxy_has_its_own_rate(served, proxy, counter, services, monkeypatch):
    trusted = services["replica-1"]["environment"]["FORWARDED_ALLOW_IPS"]
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", trusted)
    client = proxy(served(counter, anonymous=True, rate=1))
    one, two = (client(address=f"127.0.0.{n}") for n in (2, 3))
    assert one.get("/v1/models").status_code == 200
    assert one.get("/v1/models", headers={"X-Forwarded-For": "127.0.0.4"}).status_code == 429
    assert two.get("/v1/models").status_code == 200


def test_the_images_health_check_passes_only_while_it_is_served(served, counter, root):
    text = (root / "Dockerfile").read_text().replace("\\\n", "")
    [line] = [each for each in text.splitlines() if each.startswith("HEALTHCHECK")]
    _, *check = json.loads(line.partition(" CMD ")[2])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for port, code in ((served(counter).base_url.port, 0), (closed.getsockname()[1], 1)):
            command = [sys.executable, *(each.replace("8000", str(port)) for each in check)]
            assert shell(command).returncode == code


def test_the_manual_shows_the_unit_and_the_commands_that_are_tested(root):
    page, unit = (root / name for name in ("docs/deploy.md", "deploy/rag-dialog.service"))
    assert all(each in page.read_text("utf-8") for each in (unit.read_text(), DUMP, RESTORE))
