"""The widget on another origin's pages, in Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.server.clients import ADMIN, CHAT, KEYS, bearer
from tests.server.pages import DESKTOP, PHONE, on_both, press, said, say, settle

LOOK = {
    "name": 'Town <b>"hall"</b>',
    "color": "#ffd400",
    "greeting": "Welcome <i>in</i>.",
    "starters": ["When does the library open?", "饭卡怎么充值"],
}
HOSTILE = """body { transform: scale(1); height: 3000px; } a { display: block; }
* { color: red !important; font-size: 40px !important; }
div, button, iframe, dialog, svg, :not(:defined) { display: none !important; }"""
NO_STORAGE_IN_FRAMES = """const get = () => { throw new DOMException("", "SecurityError"); };
if (parent !== window) Object.defineProperty(window, "sessionStorage", { get });"""


@pytest.fixture
def api(served, guide):
    return served(guide, name="town", **KEYS)


@pytest.fixture
def site(api):
    """The port of an owner's site with a strict policy. Only as `localhost` is it an origin."""
    page = f"""<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1">
        <link rel="stylesheet" href="/site.css"><a href="/next">Next</a>
        <script src="{api.url}/widget.js" data-bot="town" async></script>"""
    policy = f"default-src 'none'; style-src 'self'; script-src {api.url}; frame-src {api.url}"

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            own = {"/site.css": HOSTILE, "/framing": f'<iframe src="{api.url}/widget"></iframe>'}
            self.send_response(200)
            self.send_header("Content-Type", "text/css" if ".css" in self.path else "text/html")
            self.send_header(
                "Content-Security-Policy", f"{policy}; require-trusted-types-for 'script'"
            )
            self.send_header("Referrer-Policy", "no-referrer")
            self.end_headers()
            self.wfile.write(own.get(self.path, page).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        configure(api, server.server_port)
        yield server.server_port
        server.shutdown()


def configure(api, port, **more):
    settings = {"enabled": True, "origins": [f"http://localhost:{port}"], **LOOK, **more}
    api.put("/v1/widget", json=settings, headers=bearer(ADMIN)).raise_for_status()


@pytest.fixture
def visit(browser, site):
    pages, errors = [], []

    def visit(script="", host="localhost", **device):
        pages.append(page := browser.new_page(**device))
        page.add_init_script(script)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line))
        page.goto(f"http://{host}:{site}/")
        return page, page.locator("[aria-haspopup]"), page.frame_locator("iframe")

    yield visit
    for page in pages:
        page.close()
    assert not errors


@on_both
def test_one_tag_gives_the_owners_chat_by_keyboard(visit, device):
    page, bubble, chat = visit(**device)
    responses, size = [], device["viewport"]
    page.on("response", lambda response: responses.append(response))
    expect(bubble).to_have_accessible_name(f"Chat with {LOOK['name']}")
    corner = {"x": size["width"] - 76, "y": size["height"] - 76, "width": 56, "height": 56}
    assert bubble.bounding_box() == corner
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(settle(chat)).to_have_text(LOOK["greeting"])
    expect(chat.locator("#log" if device is PHONE else "#message")).to_be_focused()
    expect(chat.locator("h1")).to_have_text(LOOK["name"])
    for coloured in (bubble, chat.locator("header")):
        expect(coloured).to_have_css("background-color", "rgb(255, 212, 0)")
        expect(coloured).to_have_css("color", "rgb(0, 0, 0)")
    assert (page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **size}) == (device is PHONE)
    press(chat, "When does the library open?")
    expect(settle(chat)).to_contain_text("The library opens at nine")
    expect(chat.locator(".starters")).to_have_count(0)
    press(chat, "Library › Opening hours")
    page.keyboard.press("Escape")
    expect(chat.get_by_role("dialog")).to_be_hidden()
    press(chat, "Helpful")
    expect(chat.get_by_role("button", pressed=True)).to_have_text("Helpful")
    page.keyboard.press("Escape")
    expect(page.locator("iframe")).to_be_hidden()
    expect(bubble).to_be_focused()
    page.keyboard.press("Space")
    press(chat, "Close the chat")
    expect(bubble).to_have_attribute("aria-expanded", "false")
    expect(bubble).to_be_focused()
    assert not any("authorization" in each.request.headers for each in responses)
    pages = [each.text() for each in responses if each.request.method == "GET"]
    assert pages and not any(key in text for text in pages for key in (CHAT, ADMIN))


@on_both
@pytest.mark.parametrize("script", ["", NO_STORAGE_IN_FRAMES], ids=["storage", "no storage"])
def test_the_conversation_follows_the_visitor_to_the_next_page(visit, api, site, device, script):
    host = "localhost" if script else "127.0.0.1"  # a private window denies it to another site
    configure(api, site, origins=[f"http://{host}:{site}"])
    page, bubble, chat = visit(script, host, locale="zh-CN", **device)
    bubble.click()
    chat.get_by_role("button", name="饭卡怎么充值").click()
    expect(settle(chat)).to_contain_text("一楼服务台")
    assert ("conversation" in page.evaluate("JSON.stringify(sessionStorage)")) == bool(script)
    page.goto(f"{page.url}next")
    expect(bubble).to_have_attribute("aria-expanded", "true" if device is DESKTOP else "false")
    if device is PHONE:
        bubble.tap()
    expect(said(chat)).to_have_text(["饭卡怎么充值"])
    assert page.evaluate("document.activeElement === document.body") == (device is DESKTOP)


def test_a_frame_that_fails_to_load_can_be_closed_on_a_phone(visit):
    page, bubble, _ = visit(**PHONE)
    page.route("**/widget?*", lambda route: route.abort())
    bubble.tap()
    page.get_by_role("button", name="Close").tap()
    expect(page.locator("iframe")).to_be_hidden()


def test_another_origin_gets_no_bubble_and_cannot_frame_it(browser, site):
    with browser.new_page() as page:
        with page.expect_console_message(lambda line: "not one of its origins" in line.text):
            page.goto(f"http://127.0.0.1:{site}/")
        expect(page.locator("rag-dialog-widget")).to_have_count(0)
        with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
            page.goto(f"http://127.0.0.1:{site}/framing")
        page.goto(f"http://localhost:{site}/framing")
        expect(settle(page.frame_locator("iframe"))).to_have_text(LOOK["greeting"])


def test_a_visitor_is_told_of_the_rate_and_of_a_widget_that_is_off(visit, api, site):
    configure(api, site, rate=1)
    page, bubble, chat = visit(locale="zh-CN")
    bubble.click()
    say(chat, "你好")
    say(chat, "食堂几点开门")
    expect(chat.get_by_role("alert")).to_contain_text("操作太频繁")
    configure(api, site, enabled=False)
    press(chat, "重试")
    expect(chat.get_by_role("alert")).to_contain_text("在线咨询已关闭")
    with page.expect_console_message(lambda line: "the widget is off" in line.text):
        page.reload()
    expect(bubble).to_have_count(0)
    page.goto(f"{api.url}/widget")
    expect(page.get_by_role("alert")).to_contain_text("在线咨询已关闭")


def test_opening_the_bubble_logs_nothing_on_the_owners_site(visit):
    page, bubble, chat = visit()
    lines = []
    page.on("console", lambda line: lines.append(line.text))
    bubble.click()
    settle(chat)
    expect(chat.locator("#message")).to_be_focused()
    assert not lines
