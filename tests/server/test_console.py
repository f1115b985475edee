"""The console in Chromium, at both sizes and by keyboard."""

import re
import threading
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from rag_dialog import Bot
from rag_dialog.dialogue.policy.rules import RULES
from rag_dialog.server.sign_in import SignIn
from tests.server.clients import ADMIN, CHAT, KEYS, bearer

MARKUP = "<img src=x onerror=alert(1)>"
VIEWS = "Knowledge Conversations Gaps Lessons Playground Regression Widget Hand-overs Privacy"
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
both_sizes = pytest.mark.parametrize("size", SIZES)


@pytest.fixture
def visit(browser):
    """Each test also checks that nothing came from elsewhere, ran, or was refused by the policy."""
    contexts, faults = [], []

    def visit(api, size="desktop", path="/admin", key=ADMIN, **device):
        contexts.append(context := browser.new_context(viewport=SIZES[size], **device))
        context.on("request", lambda r: api.url in r.url or faults.append(r.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page = context.new_page()
        page.goto(api.url + path)
        if key:
            page.locator("[type=password]").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator(".frame")).to_be_visible()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def press(page, name, role="button", within=None):
    """Reaches the first control of that name with Tab alone, and presses Enter."""
    expect(page.locator(".loading, .region[aria-busy]")).to_have_count(0)
    target = (within or page).get_by_role(role, name=name, exact=True).first
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach '{name}'")


def go(page, view):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not page.locator("main img, dialog img").count()
    page.locator(".skip").focus()
    if not page.locator("nav").is_visible():
        press(page, "Menu")
    press(page, view, "link")
    expect(page.locator("h1")).to_have_text(view)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_the_key_is_asked_for_once_behind_a_prefix_and_in_either_language(
    served, visit, guide, serve
):
    def forward(request):
        path = request.path.removeprefix("/bots/help")
        key = {"Authorization": request.headers.get("Authorization", "none")}
        passed = api.get(path if path != request.path else "/none", headers=key)
        return (
            passed.status_code,
            passed.content,
            passed.headers.get("content-type", ""),
            *[each for each in passed.headers.items() if each[0] == "location"],
        )

    api = served({"one": guide, MARKUP: Bot(guide.kb, keep_days=7)}, log_text=True, **KEYS)
    assert "frame-ancestors 'none'" in api.get("/admin").headers["content-security-policy"]
    page = visit(serve(forward), path="/bots/help/admin/#/privacy", key=None, locale="zh-CN")
    for key, result in [(CHAT, "这不是此服务器的管理员密钥"), (ADMIN, "已开启 --log-text")]:
        page.get_by_label("管理员密钥").fill(key)
        page.keyboard.press("Enter")
        sees(page, result)
    page.get_by_label("机器人").select_option(MARKUP)
    sees(page, "7 天后删除")
    press(page, "English")
    page.reload()
    sees(page, "deleted 7 days after")
    page.go_back()
    sees(page, "deleted 30 days after")
    page.goto(page.url.replace("privacy", "knowledge/document?name=none.md"))
    expect(page.get_by_role("alert")).to_contain_text("no longer there.There is no document")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Admin key")).to_be_visible()


def test_a_one_time_link_signs_in_every_tab_of_one_browser(served, visit, counter, monkeypatch):
    monkeypatch.setattr("rag_dialog.server.auth.SignIn", lambda: sign_in)
    sign_in = SignIn()
    api, link = served(counter), sign_in.link("")
    page = visit(api, path=link, key=None)
    sees(page, "First steps")
    assert "code" not in page.url
    other = page.context.new_page()
    other.goto(f"{api.url}/admin")
    for view in VIEWS.split():
        go(other, view)
        expect(other.locator(".loading, [role=alert]")).to_have_count(0)
    sees(visit(api, path=link, key=None), "This link has been used")
    sign_in.keys.clear()
    page.get_by_role("link", name="Gaps", exact=True).click()
    sees(page, "Open the one-time link")


@both_sizes
def test_files_and_a_site_are_added_read_and_deleted(served, visit, bot, serve, write, size):
    def respond(request):
        assert request.path != "/b" or free.wait(60)
        markup = f'<h1>Page {request.path}</h1><p>Words of {request.path}.</p><a href="/b">B</a>'
        return (200, markup, "text/html") if request.path in ("/", "/b") else (404, "")

    page, site, free = visit(served(bot, **KEYS), size), serve(respond), threading.Event()
    go(page, "Knowledge")
    folder = write(f"guides/{MARKUP}.md", f"# Parking\nPark **here**. `{MARKUP}`").parent
    write("guides/bad.pdf", "no PDF")
    write("guides/tool.exe", "")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a folder")
    chooser.value.set_files(folder)
    for text in ("1 not read", "guides/bad.pdf", "Files of this type cannot be read"):
        sees(page, text)
    press(page, f"guides/{MARKUP}.md", "link")
    expect(page.locator(".prose")).to_have_text(f"Park here. {MARKUP}")
    press(page, "Delete")
    press(page, "Delete", within=page.get_by_role("dialog"))
    expect(page.locator("a.name")).to_have_text(["handbook.md"])

    dropped = (
        "() => { const d = new DataTransfer(); d.items.add(new File(['Hi.'], 'a.md')); return d }"
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": page.evaluate_handle(dropped)})
    press(page, "Delete handbook.md", within=page.locator(".region", has_text="a.md"))
    press(page, "Delete", within=page.get_by_role("dialog"))
    expect(page.locator("a.name")).to_have_text(["a.md"])
    press(page, "Undo")
    expect(page.locator("a.name")).to_have_text(["a.md", "handbook.md"])

    page.get_by_label("Address").fill(site.url)
    page.keyboard.press("Enter")
    sees(page, "1 page fetched")
    page.reload()
    sees(page, "1 page fetched")
    free.set()
    expect(page.locator("a.name")).to_have_count(4)
    press(page, f"Remove {site.url}/")
    press(page, "Remove", within=page.get_by_role("dialog"))
    page.get_by_label("Search by name").fill("HAND")
    expect(page.locator("a.name")).to_have_text(["handbook.md"])
    sees(page, "The site was removed")
    go(page, "Overview")


@both_sizes
def test_a_gap_is_taught_undone_replayed_and_mended(served, visit, bot, size, tmp_path):
    api, wordings = served(bot, **KEYS), ["Do you sell gift cards?", "Can I buy a gift card?"]
    for message in [*wordings, f"Who wrote Hamlet? {MARKUP}"]:
        assert api.ask(api.start(), message)["status"] == "not_found"
    page = visit(api, size)
    expect(page.locator(".figure strong")).to_have_text(["3", "0%", "3", "–"])
    go(page, "Gaps")
    for then, gaps in [("Undo", 2), ("Close", 1)]:
        press(page, "Teach")
        page.get_by_label("Here is the answer").fill("Gift cards are sold at the north gate.")
        press(page, "Teach this answer")
        sees(page, "Taught 2 wordings")
        assert all("north gate" in api.ask(api.start(), each)["text"] for each in wordings)
        press(page, then)
        expect(page.locator(".gap")).to_have_count(gaps)
    api.headers.update(bearer(ADMIN))
    api.put("/v1/documents/plays.md", content="# Plays\nShakespeare wrote Hamlet.")
    press(page, "Teach")
    press(page, "This section answers it")
    sees(page, "No gaps")

    api.delete("/v1/documents/plays.md").raise_for_status()
    go(page, "Regression")
    press(page, "Replay all")
    sees(page, "Its section is no longer in the documents")
    expect(page.locator(".chart polyline")).to_have_count(2)
    page.get_by_role("slider").fill("0.55")
    press(page, "Use this threshold")
    sees(page, "at the threshold 0.55")
    assert api.get("/v1/threshold").json()["threshold"] == 0.55

    go(page, "Lessons")
    press(page, "Choose another section")
    press(page, "We do not cover this")
    expect(page.locator("main .badge").first).to_have_text("Not covered")
    with page.expect_download() as download:
        press(page, "Export")
    download.value.save_as(saved := tmp_path / "lessons.jsonl")
    press(page, "Undo", within=page.locator("main"))
    expect(page.locator("main li")).to_have_count(2)
    page.locator("[type=file]").set_input_files(saved)
    expect(page.locator("main li")).to_have_count(3)
    go(page, "Overview")


def test_the_wordings_of_an_answer_are_changed_and_undone_with_it(served, visit, bot):
    first = bot.lessons.teach("Do you sell gift cards?", answer="At the north gate.")
    bot.lessons.teach("Can I buy a gift card?", section=first.answer_id)
    bot.lessons.teach("Do you sell gift cards?", answer="Only online.")
    page = visit(served(bot, **KEYS), path="/admin#/lessons")
    expect(page.locator("main .preview")).to_have_text(["Only online."] * 2)
    press(page, "Undo", within=page.locator("main li", has_text="Written answer"))
    sees(page, "No lessons yet")
    press(page, "Undo", within=page.locator(".toast"))
    expect(page.locator("main .preview")).to_have_text(["Only online."] * 2)


def test_the_owner_is_told_that_a_lesson_holds_only_after_its_topic(served, visit, bot):
    bot.lessons.teach("Is it heated?", answer="Yes.", earlier=["When does the pool open?"])
    page = visit(served(bot, **KEYS), path="/admin#/lessons")
    press(page, "Change")
    press(page, "We do not cover this")
    sees(page, "it holds only after that topic")


@both_sizes
def test_turns_are_read_and_explained_and_the_widget_is_set_up(served, visit, bot, size):
    api, question = served(bot, **KEYS), "When does the library open?"
    chat = api.start()
    for message in (question, f"Who wrote Hamlet? {MARKUP}", "I want to talk to a human"):
        api.ask(chat, message)
    api.put(f"{chat}/turns/1/feedback", json={"verdict": "wrong", "comment": MARKUP})
    page = visit(api, size)
    go(page, "Conversations")
    press(page, "Voted wrong")
    expect(page.locator(".question")).to_have_text([question])
    press(page, "Teach")
    press(page, "Confirm")
    sees(page, "added to the regression set")
    page.go_back()
    page.get_by_label("Search questions").fill("hamlet")
    expect(page.locator(".question")).to_have_text([f"Who wrote Hamlet? {MARKUP}"])
    go(page, "Hand-overs")
    press(page, "Transcript", "link")
    sees(page, f"The visitor wrote: {MARKUP}")
    press(page, "Delete")
    press(page, "Delete", within=page.get_by_role("dialog"))
    sees(page, "No conversations yet")
    assert api.get(chat).status_code == 404

    go(page, "Playground")
    for message, text in [
        ("When does the pool open?", "at seven"),
        ("and the library?", "at nine"),
    ]:
        page.get_by_label("Ask a question").fill(message)
        page.keyboard.press("Enter")
        expect(page.locator(".bot[aria-current]")).to_contain_text(text)
    sees(page, "The best section reached the threshold")
    expect(page.locator(".sentence.quoted").first).to_contain_text("opens at nine")

    go(page, "Widget")
    page.get_by_label("Greeting").fill(MARKUP)
    expect(page.locator(".sketch")).to_contain_text(MARKUP)
    page.get_by_label("Show the widget").press("Space")
    page.get_by_label("Sites that may show it").fill("shop.example.com/about")
    press(page, "Save")
    sees(page, "It is on, for https://shop.example.com.")
    sees(page.frame_locator("iframe"), MARKUP)
    tag = f'<script src="{api.url}/widget.js" data-bot="rag-dialog" async></script>'
    expect(page.locator(".tag")).to_have_text(tag)
    go(page, "Overview")


def test_a_hand_over_that_the_webhook_refused_is_sent_again(served, visit, guide, serve):
    statuses = [410]  # after which the server does not try again by itself
    webhook, secret = serve(lambda request: (statuses[-1], "")), "whsec_" + "a" * 44
    api = served(guide, handover_url=webhook.url, handover_secret=secret, **KEYS)
    api.ask(api.start(), "I want to talk to a human")
    page = visit(api, "phone", "/admin#/handovers")
    expect(page.locator(".detail")).to_contain_text("410")
    statuses.append(200)
    press(page, "Send now")
    expect(page.locator(".badge")).to_have_text("Delivered")
    go(page, "Privacy")
    sees(page, "127.0.0.1 is sent the transcript")


def test_every_text_and_rule_is_worded_in_both_languages(served, visit, counter):
    page, folder = visit(served(counter, **KEYS)), files("rag_dialog.server") / "console"
    texts = {}
    for file in (folder / "texts").iterdir():
        texts |= page.evaluate(f"import('./admin/texts/{file.name}').then((m) => m.default)")
    code = "".join(file.read_text("utf-8") for file in folder.rglob("*.js"))
    used = {*re.findall(r'\bt\("([\w.]+)"', code), *(f"rule.{each.__name__}" for each in RULES)}
    assert used <= texts.keys() and code.count("innerHTML") == 1
    for english, chinese in texts.values():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))
