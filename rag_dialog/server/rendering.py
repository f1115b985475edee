"""Markdown as HTML that loads nothing and runs nothing.

An LLM can be talked into putting the conversation into a link, even one to a site that the owner
trusts. So an answer links only to addresses that stand in its sources, character for character.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.texts import saying

_WEB = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_SCHEME = re.compile(r"https?\Z", re.IGNORECASE)
# Chinese puts no space after an address, so its characters count only right after one of these.
_AFTER_SCHEME = re.compile(
    r"://(?=\w)(?:[-A-Za-z0-9À-ÖØ-öø-ÿЀ-ӿ._~:/?#@!$&'*+,;=%]"
    r"|\([-\w.%,]*\)|(?<=[/=#])[一-鿿]+(?=[/&]|\.\w))+"
)
_ENDS_A_SENTENCE = ".,:;!?'*_~"
_CITATIONS = tuple(saying("say.citation").values())


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Each is parsed, so that none is left as raw Markdown. `_html` decides what it becomes."""
        return True


def _bare_link(state: StateInline, silent: bool) -> bool:
    """The parser stops at the colon, by when the scheme is in its pending text."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    if not (scheme := _SCHEME.search(state.pending[-5:])):
        return False
    rest = _AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    if not (rest and _WEB.match(url := scheme[0] + rest[0].rstrip(_ENDS_A_SENTENCE))):
        return False
    state.pending = state.pending[: -len(scheme[0])]
    opening = state.push("link_open", "a", 1)
    opening.attrs, opening.info = {"href": state.md.normalizeLink(url)}, "auto"
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    state.pos += len(url) - len(scheme[0])
    return True


_MARKDOWN = _Parser("js-default", {"breaks": True}).disable("reference")  # "[1]:" is a citation
_PLAIN = _Parser("zero", {"breaks": True}).enable("newline")
for _parser in (_MARKDOWN, _PLAIN):
    _parser.inline.ruler.after("text", "bare_link", _bare_link)


def render_markdown(text: str) -> str:
    """A section's text, with its http and https links."""
    return _html(_MARKDOWN, text, lambda url: True)


def render(reply: Reply) -> str:
    """An answer, with the links that its sources have, and those to the sources themselves."""
    known = _addresses(source.text for source in reply.sources)
    known |= {_MARKDOWN.normalizeLink(source.url) for source in reply.sources if source.url}
    return _html(_MARKDOWN, reply.text, known.__contains__)


def render_plain(text: str, trusted: Iterable[str]) -> str | None:
    """For a text that is no Markdown, if it has an address that a `trusted` text has too."""
    known = _addresses(trusted) & _addresses([text])
    return _html(_PLAIN, text, known.__contains__) if known else None


def _addresses(texts: Iterable[str]) -> set[str]:
    """With those in code, which an LLM may repeat in prose."""
    return {
        str(token.attrs["href"])
        for text in texts
        if "://" in text
        for parser in (_MARKDOWN, _PLAIN)
        for block in parser.parse(text)
        for token in block.children or ()
        if token.type == "link_open"
    }


def _html(parser: MarkdownIt, text: str, allows: Callable[[str], bool]) -> str:
    blocks = parser.parse(text)
    for number, block in enumerate(blocks):
        block.attrs.pop("style", None)  # a column's alignment, which the pages' policy forbids
        if block.children:
            block.children = list(_made_safe(block.children, allows))
            if block.content.startswith(_CITATIONS) and not blocks[number - 1].level:
                blocks[number - 1].attrSet("class", "citation")
    return str(parser.renderer.render(blocks, parser.options, {}))


def _made_safe(tokens: Iterable[Token], allows: Callable[[str], bool]) -> Iterator[Token]:
    """An image leaves its description. Another link leaves its words, and any full address."""
    closings: list[Token | None] = []
    for token in tokens:
        if token.type == "image":
            yield _text(token.content)
        elif token.type == "link_close":
            yield closings.pop() or token
        elif token.type != "link_open":
            yield token
        elif _WEB.match(url := str(token.attrs["href"])) and allows(url):
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
            closings.append(None)
            yield token
        else:
            hidden = token.info != "auto" and re.match(r"\w+:", url)
            closings.append(_text(f" ({unquote(url)})" if hidden else ""))


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
