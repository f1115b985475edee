"""What MkDocs and Sphinx build, served as `python -m http.server` serves it."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tests.knowledge.hashing import open_hashed

MKDOCS = {
    "mkdocs.yml": "site_name: Pool\nsite_url: {elsewhere}/pool/\nnav: [index.md, guide/安装.md]",
    "docs/index.md": "# Pool\n\nWelcome, swimmers.",
    "docs/guide/安装.md": "# Setup\n## Opening hours\nFrom nine. See [fees](../search.md#adults).",
    "docs/search.md": "# Search\n\n## Adults\n\nLost property costs four pounds.",
    "docs/orphan.md": "# Orphan\n\nOnly the sitemap lists this.",
}
SPHINX = {
    "docs/conf.py": "project = 'Pool'",
    "docs/index.rst": "Pool\n====\n\nWelcome, swimmers.\n\n.. toctree::\n\n   guide/setup\n\n"
    "* :ref:`genindex`\n* :ref:`modindex`\n* :ref:`search`\n\n.. py:module:: pool\n",
    "docs/guide/setup.rst": "Setup\n=====\n\nOpening hours\n-------------\n\nFrom nine.\n",
}


@pytest.fixture
def host(tmp_path):
    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code, size=None):
            server.sent += [self.path] * (code == 200)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site"))
    server.sent, server.url = [], f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def check_citations(kb, host, hours):
    assert kb.search("From nine.")[0].url == f"{host.url}{hours}#opening-hours"
    for source in kb.search("anything", k=100):
        page, _, anchor = source.url.partition("#")
        response = httpx.get(page, trust_env=False).raise_for_status()
        assert not anchor or f'id="{anchor}"' in response.text


def test_mkdocs(kb, host, write, python, serve, tmp_path):
    elsewhere = serve(lambda request: (200, ""))
    for name, text in MKDOCS.items():
        write(name, text.format(elsewhere=elsewhere.url))
    assert python("-m", "mkdocs", "build").returncode == 0
    report = kb.sync(host.url)
    assert (len(report.added), report.failed, elsewhere.requests) == (4, {}, [])
    host.sent.clear()
    assert len(kb.sync(host.url).unchanged) == 4 and not host.sent
    with open_hashed(tmp_path / "of the folder") as folder:
        folder.sync(tmp_path / "docs", base_url=host.url)
        for each in (kb, folder):
            check_citations(each, host, "guide/%E5%AE%89%E8%A3%85/")
            assert f"[fees]({host.url}search/#adults)" in each.search("From nine.")[0].text

    (tmp_path / "site/orphan/index.html").unlink()
    home = tmp_path / "site/index.html"
    home.write_bytes(home.read_bytes().replace(b"swimmers", b"divers"))
    os.utime(home, (later := home.stat().st_mtime + 5, later))
    host.sent.clear()
    report = kb.sync(host.url)
    assert (len(report.changed), len(report.removed)) == (1, 1)
    assert "/" in host.sent and not [path for path in host.sent if "guide" in path]


@pytest.mark.parametrize(
    ("builder", "hours"), [("html", "guide/setup.html"), ("dirhtml", "guide/setup/")]
)
def test_sphinx(kb, host, write, python, builder, hours):
    for name, text in SPHINX.items():
        write(name, text)
    assert python("-m", "sphinx", "-b", builder, "docs", "site").returncode == 0
    report = kb.sync(host.url)
    assert (len(report.added), report.failed) == (2, {})
    check_citations(kb, host, hours)
