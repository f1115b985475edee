from hashlib import sha256
from urllib.parse import unquote

import pytest

from tests.knowledge.hashing import open_hashed


@pytest.fixture
def kb(tmp_path):
    with open_hashed(tmp_path / "index") as kb:
        yield kb


@pytest.fixture
def site(serve):
    """Serves its `pages`: markup, a status, or a status, a body, a type and headers."""

    def respond(request):
        page = server.pages.get(unquote(request.path), server.otherwise)
        if isinstance(page, int):
            return page, ""
        status, body, *headers = (200, page, "text/html") if isinstance(page, str) else page
        tag = f'"{sha256(repr(page).encode()).hexdigest()}"'
        if status == 200 and request.headers.get("If-None-Match") == tag:
            return 304, ""
        server.sent += [unquote(request.path)] * (status == 200)
        return status, body, *headers, ("ETag", tag)

    server = serve(respond)
    server.pages, server.sent, server.otherwise = {}, [], 404
    server.asked = lambda: [unquote(request.path) for request in server.requests]
    server.host = server.url.removeprefix("http://")
    return server
