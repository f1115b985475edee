"""The chat page, in Chromium."""

import threading

import pytest
from playwright.sync_api import expect

from rag_dialog import Bot, MultiTurnNode
from rag_dialog.dialogue.scope import Scene
from rag_dialog.testing import ScriptedModel
from tests.server.clients import CHAT, KEYS, wait_until
from tests.server.pages import MESSAGES, PHONE, lose_the_reply, on_both, press, said, say, settle

POOL = """# Pool
## Hours
The pool opens at **nine**. See [the timetable](https://other.example/t), https://other.example/x.
[Odd](javascript:x) [Map](map.md)
## Prices
| The pool's ticket | Price |
|---|--:|
| AdultsWithAVeryLongNameOfATicketThatNeverWrapsAnywhereAtAll | 5 |
"""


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
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line))
        page.goto(page.api.url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert all(asked) and not errors


@on_both
def test_a_conversation_by_keyboard_outlasts_a_reload(visit, guide, device):
    page = visit(guide, **device)
    expect(settle(page)).to_have_text("Hello! How can I help?")
    say(page, "When does it open?")
    expect(settle(page)).to_have_attribute("data-status", "clarify")
    press(page, "Swimming pool")
    expect(settle(page)).to_contain_text("The pool opens at seven")
    expect(settle(page)).not_to_contain_text("Source:")  # its button says that
    press(page, "Wrong")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Wrong")
    page.locator("#message").fill("half a thought")
    page.reload()
    expect(page.get_by_role("button", pressed=True)).to_have_text("Wrong")
    expect(page.locator("#message")).to_have_value("half a thought")
    expect(page.locator(".options button").first).to_be_disabled()
    say(page, "Who wrote Hamlet?")
    expect(settle(page)).to_contain_text("Not here.")
    expect(page.locator("body")).not_to_contain_text("threshold", ignore_case=True)


@on_both
def test_only_the_used_source_is_shown_with_its_links_and_back_closes_it(
    visit, empty_kb, write, device
):
    empty_kb.sync(write("pool.md", POOL), base_url="https://docs.example.org/")
    bot = Bot(empty_kb, rerank=False, threshold=0, clarify=False)
    assert len(bot.conversation().send("When does the pool open?").sources) == 2
    page = visit(bot, **device)
    say(page, "When does the pool open?")
    links = ["https://other.example/t", "https://other.example/x", "https://docs.example.org/map/"]
    cited, read = "https://docs.example.org/pool/#hours", "all => all.map(each => each.href)"
    assert settle(page).locator("a[rel='noopener noreferrer']").evaluate_all(read) == [
        *links,
        cited,
    ]
    expect(page.locator(".sources button")).to_have_text(["Pool › Hours"])
    press(page, "Pool › Hours")
    preview = page.get_by_role("dialog")
    expect(preview.locator("strong")).to_have_text("nine")
    expect(preview).to_contain_text("See the timetable, https://other.example/x.")
    assert preview.locator("a").evaluate_all(read) == [cited, *links]
    page.go_back()
    expect(preview).to_be_hidden()
    expect(said(page)).to_have_count(1)
    say(page, "What is the price of a ticket for adults?")
    expect(settle(page).locator("table")).to_be_visible()
    assert page.evaluate("log.scrollWidth <= innerWidth")
    press(page, "Pool › Prices")
    page.keyboard.press("Escape")
    page.wait_for_function("() => history.state === null")  # so that one Back leaves the page


def test_chinese_on_a_phone_where_enter_first_ends_the_composition(visit, guide):
    page = visit(guide, locale="zh-CN", **PHONE)
    settle(page)
    page.locator("#message").tap()
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "fanka", "selectionStart": 5, "selectionEnd": 5})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    ime.send("Input.insertText", {"text": "饭卡怎么充值"})
    as_in_safari = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    ime.send("Input.dispatchKeyEvent", as_in_safari)
    expect(page.get_by_label("请输入消息")).to_have_value("饭卡怎么充值")
    expect(said(page)).to_have_count(0)
    page.get_by_role("button", name="发送").tap()
    expect(settle(page)).to_contain_text("一楼服务台")
    expect(page.locator("#message")).not_to_be_focused()  # no keyboard covers the reply
    say(page, "x" * 3000)
    expect(page.get_by_role("alert")).to_have_text("消息太长，最多 2000 个字符。修改")
    for width, height in [(320, 480), (640, 240)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("Math.max(document.body.scrollWidth, log.scrollWidth)") <= width
        for control in ("#send", "#restart", "#language"):
            expect(page.locator(control)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="English").tap()
    expect(page.get_by_role("alert")).to_contain_text("This message is too long.")
    press(page, "Edit")
    expect(page.get_by_label("Your message")).to_have_value("x" * 3000)


def test_a_reply_shows_as_it_is_written_and_markup_stays_text(visit, guide):
    markup, free = (
        '<img src=x onerror=alert(1)> "{{setup}}" https://evil.example/',
        threading.Event(),
    )

    class Pausing(ScriptedModel):
        def _stream(self, *arguments, **more):
            *most, last = super()._stream(*arguments, **more)
            yield from most
            free.wait(60)
            yield last

    model = Pausing(
        replies=[f"{markup} ![a](/a.png) " + "Hire one at the **north** gate [1]. " * 5]
    )
    page = visit(Bot(guide.kb, llm=model, threshold=0, check=False), {"name": markup})
    say(page, f"How much is it to hire a bicycle? {markup}")
    expect(page.locator("article[aria-busy]")).to_contain_text("Hire one at")
    free.set()
    expect(settle(page).locator("strong").first).to_have_text("north")
    for shown in ("h1", "article.user", "article.bot"):
        expect(page.locator(shown).last).to_contain_text(markup)
    expect(page.locator("img, a")).to_have_count(0)
    expect(page.locator(".sources button")).to_have_text(["Bicycles › Hiring"])


def test_a_key_is_asked_for_and_a_lost_reply_is_fetched_without_a_second_turn(visit, counter):
    page = visit(counter, KEYS)
    for key, hint in [("密钥", "needs a key"), (CHAT, "not accepted")]:
        expect(page.locator("#login[open]")).to_contain_text(hint)
        page.get_by_role("textbox", name="API key").fill(key)
        page.keyboard.press("Enter")
    page.route(MESSAGES, lose_the_reply, times=1)
    say(page, "go")
    press(page, "Try again")
    expect(settle(page)).to_have_text("Turn 1.")
    page.route(MESSAGES, lose_the_reply, times=1)
    say(page, "on")
    say(page, "more")
    expect(page.locator("article.bot")).to_contain_text(["Turn 1.", "Turn 2.", "Turn 3."])
    expect(said(page)).to_have_text(counter.calls)
    assert counter.calls == ["go", "on", "more"]


@on_both
def test_an_unsent_message_outlasts_the_next_one_and_a_reload(visit, counter, device):
    page = visit(counter, **device)
    page.route(MESSAGES, lambda route: route.abort(), times=1)
    say(page, "one")
    say(page, "two")
    expect(settle(page)).to_have_text("Turn 1.")
    page.reload()
    expect(said(page)).to_have_text(["one", "two"])
    press(page, "Try again")
    expect(settle(page)).to_have_text("Turn 2.")
    expect(said(page)).to_have_text(["two", "one"])
    expect(page.get_by_role("alert")).to_have_count(0)


@on_both
@pytest.mark.parametrize("done_first", [False, True])
def test_a_reload_in_mid_turn_shows_the_turn_once(visit, counter, device, done_first):
    page = visit(counter, **device)
    say(page, "wait")
    wait_until(lambda: counter.calls)
    if done_first:
        page.goto("about:blank")
        counter.free.set()
        wait_until(lambda: 'status="scripted"} 1' in page.api.get("/metrics").text)
        page.go_back()
    else:
        page.reload()
        expect(said(page)).to_have_text(["wait"])
        counter.free.set()
    expect(settle(page)).to_have_text("Turn 1.")
    expect(said(page)).to_have_text(["wait"])
    assert counter.calls == ["wait"]


@on_both
def test_a_silent_request_times_out_and_new_chat_does_not_wait(visit, counter, device):
    page = visit(counter, **device)
    page.clock.install()
    say(page, "wait")
    wait_until(lambda: counter.calls)
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("alert")).to_contain_text("taking too long")
    press(page, "Try again")
    expect(page.locator("article[aria-busy]")).to_be_visible()
    press(page, "New chat")
    say(page, "fresh")
    expect(settle(page)).to_have_text("Turn 1.")
    with page.expect_response(MESSAGES):
        counter.free.set()
    page.reload()
    expect(said(page)).to_have_text(["fresh"])
    assert counter.calls == ["wait", "fresh"]


@on_both
def test_an_unknown_outcome_is_retried_unless_functions_may_have_run(
    visit, guide, counter, monkeypatch, device
):
    def crash(*arguments):
        monkeypatch.undo()
        raise RuntimeError

    acting, answering = visit(counter, **device), visit(guide, **device)
    say(acting, "fail")
    press(acting, "Try again")
    expect(acting.get_by_role("alert")).to_contain_text("it may have been, so check that first")
    assert counter.calls == ["fail"]
    press(acting, "Send it again")
    expect(acting.get_by_role("alert")).to_contain_text("Something went wrong")
    assert counter.calls == ["fail", "fail"]
    monkeypatch.setattr("rag_dialog.dialogue.conversation.finish", crash)
    say(answering, "When does the library open?")
    press(answering, "Try again")
    expect(settle(answering)).to_contain_text("The library opens at nine")


@on_both
def test_a_hand_over_says_who_is_told_and_that_nobody_joins(visit, served, guide, device):
    bot = Bot(guide.kb, handover="Write to us at https://example.org/help.", opening=" ")
    page = visit(bot, **device)
    expect(settle(page)).to_have_text("Hello! How can I help?")
    say(page, "I want to talk to a human")
    expect(settle(page).get_by_role("link")).to_have_text("https://example.org/help")
    expect(page.locator(".note")).to_contain_text("Nobody has been notified, and nobody will join")
    hook = {"handover_url": f"{page.api.url}/hook", "handover_secret": "whsec_" + "c2VjcmV0" * 4}
    page = visit(bot, hook, locale="zh-CN", **device)
    say(page, "我要转人工")
    settle(page)
    page.reload()
    expect(page.locator(".note")).to_contain_text("会转发给本服务的工作人员。不会有人加入")


def test_a_tree_promises_no_person_and_its_next_message_starts_a_new_chat(visit, encoder):
    class Transferring:
        def start(self, turn):
            pass

        def step(self, turn):
            turn.set_scene(Scene(transfer=True))
            turn.hand_over() if turn.ctx.message == "person" else turn.say("Noted.")

    page = visit(Bot(None, flow=Transferring()))
    say(page, "person")
    expect(settle(page)).to_contain_text("I am a bot")
    expect(page.locator(".note")).to_contain_text(["nobody will join", "has ended"])
    say(page, "hello?")
    press(page, "Send in a new chat")
    expect(page.locator("article")).to_have_text(["Hello! How can I help?", "hello?", "Noted."])


@on_both
def test_each_of_several_bots_has_its_own_chat_and_back_returns_to_it(visit, encoder, device):
    bots = {n: Bot(None, flow=MultiTurnNode(), opening=f"I am {n}.") for n in ("a", "乙")}
    page = visit(bots, **device)
    expect(settle(page)).to_have_text("I am a.")
    say(page, "thanks")
    expect(settle(page)).to_have_text("You're welcome.")
    page.get_by_label("Bot", exact=True).select_option("乙")
    expect(page.locator("article")).to_have_text(["I am 乙."])
    page.go_back()
    expect(said(page)).to_have_text("thanks")
    expect(page.get_by_label("Bot", exact=True)).to_have_value("a")
    page.goto(f"{page.api.url}/?bot=c")
    expect(page.locator("article.problem")).to_contain_text("no such bot")
