"""Reads Markdown. A section's text is its lines as they are written."""

import logging
import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from rag_dialog.knowledge.readers.common import Ids, one_line, text_of
from rag_dialog.knowledge.readers.metadata import from_yaml
from rag_dialog.knowledge.readers.plain import paragraphs
from rag_dialog.knowledge.sections import Section

log = logging.getLogger(__name__)

# A file may also begin with a rule.
_FRONT_MATTER = re.compile(r"""---+ *\n(?:#.*\n)*["']?[\w-]+["']? *:""")
_VERBATIM = ("front_matter", "fence", "code_block")
_COMMENT = re.compile(r"(`[^`\n]+`)|<!--(?:(?!<!--).)*?-->", re.DOTALL)


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    text = text_of(content, encoding)
    parser = MarkdownIt().disable("inline")
    tokens = (parser.use(front_matter_plugin) if _FRONT_MATTER.match(text) else parser).parse(text)
    if "<!--" in text:
        text = _without_comments(text.split("\n"), tokens)
        tokens = parser.parse(text)
    metadata = from_yaml(tokens[0].content) if tokens and tokens[0].type == "front_matter" else {}
    if metadata is None:
        log.warning("%s: left out the front matter, which is not plain YAML or too long", document)
    title = (metadata or {}).get("title")
    titled = (one_line(title),) if isinstance(title, str) and title.strip() else ()
    ids = Ids(document)
    return [
        Section(ids.take(headings), document, headings or titled, piece, metadata=metadata or {})
        for headings, lines in _parts(text.split("\n"), tokens)
        if (body := "\n".join(lines).strip("\n").rstrip())
        for piece in ([body] if headings else paragraphs(body))
    ]


def _without_comments(lines: list[str], tokens: list[Token]) -> str:
    """A reader does not see them, except in code."""
    spans = [token.map for token in tokens if token.map and token.type in _VERBATIM]
    edges = [0, *(edge for span in spans for edge in span), len(lines)]
    runs = ("".join(f"{line}\n" for line in lines[start:end]) for start, end in pairwise(edges))
    return "".join(run if place % 2 else _COMMENT.sub(r"\1", run) for place, run in enumerate(runs))


def _parts(lines: list[str], tokens: list[Token]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each heading path with the lines under it."""
    path: dict[str, str] = {}
    start = 0
    for position, token in enumerate(tokens):
        if token.map and token.type == "front_matter":
            start = token.map[1]
        elif token.map and token.type == "heading_open" and token.level == 0:
            yield tuple(filter(None, path.values())), lines[start : token.map[0]]
            path = {tag: heading for tag, heading in path.items() if tag < token.tag}
            path[token.tag] = " ".join(tokens[position + 1].content.split("\n"))
            start = token.map[1]
    yield tuple(filter(None, path.values())), lines[start:]
