"""The chat page, in Chromium."""

import threading

import pytest
from playwright.sync_api import expect

from rag_dialog import Bot, MultiTurnNode
from rag_dialog.testing import ScriptedModel
from tests.server.clients import CHAT, KEYS


@pytest.fixture
def visit(browser, served):
    """Every test also checks that the page asked no other host for anything, and had no error."""
    pages, asked, errors = [], [], []

    def visit(bot, options=None, **device):
        page = browser.new_page(**device)
        pages.append(page)
        page.api = served(bot, **options or {})
        page.on("request", lambda request: asked.append(request.url.startswith(page.api.url)))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(page.api.url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert all(asked) and not errors


def settle(page):
    expect(page.locator("#send")).to_have_attribute("aria-disabled", "false")
    return page.locator("article.bot").last


def say(page, message):
    settle(page)
    page.keyboard.insert_text(message)
    page.keyboard.press("Enter")


def press(page, name):
    """Reaches the last button of that name with the keyboard alone."""
    target = page.get_by_role("button", name=name).last
    for _ in range(12):
        if not target.evaluate("button => button === document.activeElement"):
            page.keyboard.press("Shift+Tab")
    expect(target).to_be_focused()
    page.keyboard.press("Enter")


def test_a_conversation_by_keyboard_outlasts_a_reload(visit, guide):
    page = visit(guide)
    say(page, "When does it open?")
    expect(settle(page)).to_have_attribute("data-status", "clarify")
    press(page, "Swimming pool")
    expect(settle(page)).to_contain_text("The pool opens at seven")
    expect(page.locator("#topic")).to_have_text("Swimming pool")
    expect(page.locator("#score")).to_contain_text(f"≥ threshold {guide.threshold:.2f}")
    press(page, "Swimming pool › Opening hours")
    expect(page.get_by_role("dialog")).to_contain_text("closes at ten in the evening")
    page.keyboard.press("Escape")
    page.locator("#message").focus()
    press(page, "Wrong")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Wrong")
    page.reload()
    expect(page.get_by_role("button", pressed=True)).to_have_text("Wrong")
    say(page, "Who wrote Hamlet?")
    expect(settle(page)).to_contain_text("Not here.")
    expect(page.locator("#score")).to_contain_text("< threshold")
    page.get_by_role("button", name="New chat").click()
    expect(page.locator("article")).to_have_count(0)


def test_chinese_on_a_phone_where_enter_first_ends_the_composition(visit, guide):
    phone = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    page = visit(guide, locale="zh-CN", **phone)
    settle(page)
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "fanka", "selectionStart": 5, "selectionEnd": 5})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    ime.send("Input.insertText", {"text": "饭卡怎么充值"})
    expect(page.get_by_label("请输入消息")).to_have_value("饭卡怎么充值")
    expect(page.locator("article")).to_have_count(0)
    page.get_by_role("button", name="发送").tap()
    expect(settle(page)).to_contain_text("一楼服务台")
    say(page, "x" * 300)
    settle(page)
    assert page.evaluate("[document.documentElement.scrollWidth, log.scrollWidth]") <= [360, 360]
    expect(page.locator("#send")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="English").tap()
    expect(page.locator("#send")).to_have_text("Send")


def test_a_reply_shows_as_it_is_written_and_markup_stays_text(visit, guide):
    markup, free = "<img src=x onerror=alert(1)> ![a](/a.png) [b](/b)", threading.Event()

    class Pausing(ScriptedModel):
        def _stream(self, *arguments, **more):
            *most, last = super()._stream(*arguments, **more)
            yield from most
            free.wait(60)
            yield last

    model = Pausing(replies=[f"{markup} " + "Hire one at the **north** gate [1]. " * 5])
    page = visit(Bot(guide.kb, llm=model, threshold=0, check=False), {"name": markup})
    say(page, f"How much is it to hire a bicycle? {markup}")
    expect(page.locator("article[aria-busy]")).to_contain_text("Hire one at")
    free.set()
    expect(settle(page).locator("strong").first).to_have_text("north")
    for shown in ("h1", "article.user", "article.bot"):
        expect(page.locator(shown)).to_contain_text(markup)
    expect(page.locator("img, a")).to_have_count(0)


def test_a_key_is_asked_for_and_a_lost_reply_is_fetched_without_a_second_turn(visit, counter):
    page = visit(counter, KEYS)
    for key, hint in [("wrong", "needs a key"), (CHAT, "not accepted")]:
        expect(page.locator("#login-hint")).to_contain_text(hint)
        page.get_by_role("textbox", name="API key").fill(key)
        page.keyboard.press("Enter")
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    say(page, "go")
    page.get_by_role("button", name="Try again").click()
    expect(settle(page)).to_have_text("Turn 1.")
    assert counter.calls == ["go"]


def test_only_the_cited_site_is_linked(visit, empty_kb, write):
    text = "# Pool\nThe pool opens at nine. [Odd](javascript:x) [Other](https://other.example/)"
    empty_kb.sync(write("pool.md", text), base_url="https://docs.example.org/")
    page = visit(Bot(empty_kb, rerank=False, threshold=0))
    page.get_by_role("textbox").fill("When does the pool open?")
    page.keyboard.press("Enter")
    link = page.locator(".words a")
    expect(link).to_have_attribute("href", "https://docs.example.org/pool/#pool")
    expect(link).to_have_attribute("rel", "noopener noreferrer")
    page.locator(".sources button").click()
    expect(page.locator("#passage-place a")).to_have_text("pool.md")


def test_each_of_several_bots_has_its_own_chat(visit, encoder):
    page = visit({n: Bot(None, flow=MultiTurnNode(), opening=f"I am {n}.") for n in ("a", "乙")})
    expect(page.locator("article.bot")).to_contain_text("I am a.")
    page.locator("#message").fill("thanks")
    page.locator("#message").press("Enter")
    expect(page.locator("article.bot")).to_have_count(2)
    settle(page)
    page.get_by_label("Bot", exact=True).select_option("乙")
    expect(page.locator("article")).to_have_text(["I am 乙."])
    page.get_by_label("Bot", exact=True).select_option("a")
    expect(page.locator("article.user")).to_have_text("thanks")
    page.goto(f"{page.api.url}/?bot=c")
    expect(page.locator("article.problem")).to_contain_text("no such bot")
