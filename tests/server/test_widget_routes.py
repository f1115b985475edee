"""What the widget's routes give to anybody, and what they keep back."""

import re
from itertools import product

import pytest

from rag_dialog import Bot, MultiTurnNode
from rag_dialog.server.widget_settings import WidgetSettings
from tests.server.clients import ADMIN, CHAT, KEYS, bearer, events, problem

ON = {"enabled": True, "origins": ["https://example.com"]}


def put(api, bot="", **settings):
    return api.put("/v1/widget", params={"bot": bot}, json=settings, headers=bearer(ADMIN))


def start(api, bot="", **more):
    return api.post("/widget/conversations", params={"bot": bot}, **{"json": {}} | more)


def tell(api, id, message, bot="", **more):
    path = f"/widget/conversations/{id}/messages"
    return api.post(path, params={"bot": bot}, json={"message": message}, **more)


@pytest.fixture
def public(served):
    """Serves with keys, and gives a client that has none."""

    def public(bot):
        api = served(bot, **KEYS)
        del api.headers["Authorization"]
        return api

    return public


def test_it_is_off_until_an_admin_gives_an_origin(public, counter):
    api = public(counter)
    assert not api.get("/v1/widget", headers=bearer(ADMIN)).json()["enabled"]
    assert problem(start(api)) == (404, "widget_off") and api.get("/widget").status_code == 404
    assert api.put("/v1/widget", json=ON, headers=bearer(CHAT)).status_code == 403
    assert api.get("/v1/widget").status_code == 401
    assert "at least one origin" in put(api, enabled=True).text
    wrong = "*", "a.com", "https://*.a.com", "https://a.com/shop", "https://a.com; x", "ftp://a.com"
    for origin in (*wrong, "https://a;b.com", "https://me@a.com"):
        assert "an origin is like" in put(api, origins=[origin]).text
    assert put(api, color="red;").status_code == 422
    given = [" HTTPS://Example.com:443/", "https://example.com", "http://例子.cn:81"]
    origins = put(api, enabled=True, origins=given).json()["origins"]
    assert origins == ["https://example.com", "http://xn--fsqu00a.cn:81"]
    frame = api.get("/widget", params={"name": "Forged", "greeting": "Forged"})
    assert frame.headers["Content-Security-Policy"].endswith(f"'self' {' '.join(origins)}")
    assert "Forged" not in frame.text and start(api).status_code == 201
    assert "example.com" not in api.get("/").headers["Content-Security-Policy"]


def test_replicas_share_the_settings_and_the_conversations(public, encoder, location):
    one, two = (public(Bot(None, flow=MultiTurnNode(), conversations=location)) for _ in "12")
    put(one, **ON, greeting="你好\0")
    assert two.get("/v1/widget", headers=bearer(ADMIN)).json()["greeting"] == "你好\0"
    assert events(tell(one, start(two).json()["id"], "thanks").text)[-1][1]["number"] == 1
    assert problem(tell(one, "%00", "thanks")) == (404, "missing")


def test_a_visitor_reaches_only_their_own_conversation_with_that_bot(public, guide, counter):
    api = public({"guide": guide, "counter": counter, "hidden": Bot(guide.kb)})
    put(api, "guide", **ON), put(api, "counter", **ON)
    off = [start(api, name) for name in ("hidden", "nobody", "")]
    assert {each.text for each in off} == {off[0].text} and "guide" not in off[0].text
    for body in ({"items": {"city": "York"}}, {"where": {"a": 1}}):
        assert start(api, "guide", json=body).status_code == 422
    assert start(api, "guide", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    own = start(api, "guide").json()["id"]
    keyed = api.post("/v1/conversations?bot=guide", headers=bearer(CHAT)).json()["id"]
    for id, bot in [(own, "counter"), (keyed, "guide")]:
        assert problem(tell(api, id, "hello", bot)) == (404, "missing")
        assert problem(api.get(f"/widget/conversations/{id}?bot={bot}")) == (404, "missing")
    assert api.get(f"/v1/conversations/{own}", headers=bearer(CHAT)).status_code == 404
    for path in ("/v1/models", "/v1/documents", f"/page/conversations/{own}"):
        assert api.get(path, headers=bearer(own)).status_code == 401


def test_a_visitor_sees_no_score_item_metadata_or_runner_up(public, empty_kb, write):
    text = "---\ndesk: Zed\n---\n# Pool\n## Hours\nIt opens at nine.\n## Prices\nA swim costs five."
    empty_kb.sync(write("pool.md", text))
    flow = MultiTurnNode(function=lambda ctx: ctx.__setitem__("tier", "gold"))
    api = public(Bot(empty_kb, flow=flow, rerank=False, threshold=0, clarify=False))
    put(api, **ON)
    id = start(api).json()["id"]
    sent = tell(api, id, "When does the pool open?").text
    for shown in (sent, api.get(f"/widget/conversations/{id}").text):
        assert "opens at nine" in shown
        assert not re.search("score|threshold|metadata|Zed|gold|costs five", shown)


def test_each_address_has_its_own_rates_and_an_ipv6_network_is_one(public, counter):
    def at(address):
        return {"headers": {"X-Forwarded-For": address}}  # as a proxy on loopback sends it

    api = public(counter)
    put(api, **ON, rate=3)
    id = start(api, **at("2001:db8:0:1::1")).json()["id"]
    refused = start(api, **at("2001:db8:0:1::2"))
    assert problem(refused) == (429, "rate_limit") and int(refused.headers["Retry-After"]) > 0
    others = "2001:db8:0:2::1", "192.0.2.1", "::ffff:192.0.2.1", "::ffff:192.0.2.2"
    assert [start(api, **at(each)).status_code for each in others] == [201, 201, 429, 201]
    sent = [tell(api, id, "go", **at(f"2001:db8:0:1::{n}")).status_code for n in range(4)]
    assert sent == [200, 200, 200, 429] and len(counter.calls) == 3


def test_text_is_readable_on_any_colour():
    def luminance(color):
        parts = [int(color[n : n + 2], 16) / 255 for n in (1, 3, 5)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    for channels in product(range(0, 256, 17), repeat=3):
        color = f"#{bytes(channels).hex()}"
        dark, light = sorted(map(luminance, (color, WidgetSettings(color=color).text_color)))
        assert (light + 0.05) / (dark + 0.05) >= 4.5
