"""Which links and sources of a reply are shown."""

import re
from html import unescape

import pytest

from rag_dialog import Bot, Reference, Reply, Source
from rag_dialog.server.rendering import render, render_markdown, render_plain
from rag_dialog.testing import ScriptedModel


def links(html):
    return [unescape(each) for each in re.findall(r'href="([^"]*)"', html)]


def source(text, **more):
    return Source(**{"id": "a", "document": "a.md", "headings": [], "score": 1} | more, text=text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See https://a.org/x_y_/z?b=1&c=2#d.", ["https://a.org/x_y_/z?b=1&c=2#d"]),
        (
            "(http://a.org/Set_(maths)), **https://b.org**",
            ["http://a.org/Set_(maths)", "https://b.org"],
        ),
        ("请访问https://a.cn/x了解，或https://b.cn/。", ["https://a.cn/x", "https://b.cn/"]),
        ("见 https://a.cn/帮助/x.html。", ["https://a.cn/%E5%B8%AE%E5%8A%A9/x.html"]),
        ("<https://a.org> [https://b.org](https://c.org)", ["https://a.org", "https://c.org"]),
        ("| a |\n|--:|\n| https://a.org |", ["https://a.org"]),
        ('https://a.org/"onclick="x', ["https://a.org/"]),
        ("`https://a.org` https:// ftp://a.org ![a](https://a.org/a.png)", []),
        ("[a](javascript:x) [b](data:text/html,x) [c](//a.org) [d](/admin) <script>", []),
    ],
)
def test_only_web_addresses_become_links(text, expected):
    html = render_markdown(text)
    assert links(html) == expected and not re.search("<img|<script|style=", html)


def test_an_answer_links_only_to_what_stands_in_its_sources():
    found = source("[Book](https://a.org/book) or `https://a.org/api`", url="https://d.org/a#b")
    known = ["https://a.org/book", "https://a.org/api", "https://d.org/a#b"]
    leaks = ["https://a.org/book?said=secret", "https://d.org/secret", "https://a.org.evil.example"]
    text = " ".join(f"{url} [here]({url}) <{url}>" for url in known + leaks)
    assert set(links(render(Reply(text=text, sources=[found])))) == set(known)


def test_a_plain_text_links_only_to_the_owners_addresses():
    html = render_plain("*a* <b> https://a.org https://b.org", ["Ask at https://a.org."])
    assert links(html) == ["https://a.org"] and "*a* &lt;b&gt;" in html
    assert render_plain("https://b.org", ["https://a.org"]) is None


def cited(bot, message):
    reply = bot.conversation().send(message)
    return [each.headings[-1] for each in reply.cited_sources], reply


def test_a_quote_cites_each_section_that_it_gives(guide):
    headings, reply = cited(
        guide, "What does an overdue book cost? What do I do if my tyre goes flat?"
    )
    assert sorted(headings) == ["Late fees", "Punctures"] and len(reply.sources) == 3
    stored_earlier = Reply.model_validate_json(reply.model_dump_json(exclude={"cited"}))
    assert stored_earlier.cited_sources == reply.sources[:1]


@pytest.mark.parametrize(("written", "number"), [("At nine [1].", 0), ("At seven [2].", 1)])
def test_a_written_answer_cites_what_it_marks(guide, written, number):
    model = ScriptedModel(replies=[written])
    bot = Bot(guide.kb, llm=model, threshold=0, check=False, clarify=False, judge=False)
    _, reply = cited(bot, "When does it open?")
    assert reply.cited_sources == [reply.sources[number]]


def test_a_reference_is_cited_and_its_link_is_kept(guide):
    live = Reference("what is the weather today", lambda ctx: "Sunny, says https://w.example/now.")
    headings, reply = cited(Bot(guide.kb, references=[live]), "What is the weather today?")
    assert headings == [live.intent] and links(render(reply)) == ["https://w.example/now"]
