"""What a visitor does on the chat page, or in the widget's frame."""

import pytest
from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
on_both = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])

MESSAGES = "**/messages?*"


def settle(chat):
    """The last reply, once the page takes another message."""
    expect(chat.locator("#send")).to_have_attribute("aria-disabled", "false")
    return chat.locator("article.bot").last


def say(chat, message):
    settle(chat)
    chat.locator("#message").fill(message)
    chat.locator("#message").press("Enter")


def press(chat, name):
    """Reaches the last button of that name with the keyboard alone, going back from the box."""
    target = chat.get_by_role("button", name=name).last
    expect(target).to_be_enabled()
    chat.locator("#message").focus()
    for _ in range(20):
        if target.evaluate("button => button === document.activeElement"):
            break
        target.page.keyboard.press("Shift+Tab")
    expect(target).to_be_focused()
    target.page.keyboard.press("Enter")


def said(chat):
    return chat.locator("article.user")


def lose_the_reply(route):
    route.fetch()
    route.abort()
