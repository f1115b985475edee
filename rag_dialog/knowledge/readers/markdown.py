"""Reads Markdown and MDX. Prose and code stay as written, and a site's own markup becomes text."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from html import unescape
from pathlib import PurePosixPath

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from pydantic import JsonValue

from rag_dialog.knowledge.readers.common import Ids, one_line, text_of, warn
from rag_dialog.knowledge.readers.markdown_code import MARKS, Code
from rag_dialog.knowledge.readers.markdown_containers import IN_TAB, without_containers
from rag_dialog.knowledge.readers.markdown_hidden import without_hidden
from rag_dialog.knowledge.readers.markdown_links import with_targets
from rag_dialog.knowledge.readers.markdown_tables import with_plain_tables
from rag_dialog.knowledge.readers.markdown_tags import without_tags
from rag_dialog.knowledge.readers.markdown_templates import without_templates
from rag_dialog.knowledge.readers.metadata import split_front_matter
from rag_dialog.knowledge.readers.outline import TITLE, Block, anchor_of, parts
from rag_dialog.knowledge.readers.paragraphs import UNHEADED_SECTION_CHARACTERS, paragraphs
from rag_dialog.knowledge.sections import Section, name_in_words

logger = logging.getLogger(__name__)

# A line with more hashes is a list of tags.
_UNSPACED_HEADING = re.compile(r"(#{1,6})[\u3000\xa0]*((?:[^\W\d_]|\d+[.、])[^#]*)")
_PROSE = re.compile("paragraph|inline|hr|html_block|blockquote|(?:bullet_|ordered_)?list")
_COMMENT = re.compile(
    r"^ {,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->"
    r"|^ {,3}\[[^\]\n]*\]: *(?:#|<>) +[(\"'][^\n]*(?:\n|\Z)",  # a link that nothing uses
    re.DOTALL | re.MULTILINE,
)
_WORDINGS = re.compile(r"<!--\s*(?:also asked as|相似问)\s*[:：](.*)-->", re.DOTALL | re.IGNORECASE)
_KEPT = re.compile("<\\?\ufdd9(\\d+)\\?>\n?")
_ID = re.compile(r"\\?\{:? *#([^\s{}]+)[^{}\n]*+\}")
_ID_ABOVE = re.compile(r"^(\{#[^\s{}]+\})\n+(#{1,6} .*)", re.MULTILINE)
_ATTRIBUTES = re.compile(
    r"""\\?\{(?::[^{}\n]*+| *+(?:[#.][^\W\d][^\s{}]*+ *+)++(?:[\w-]+=[^{}\n]*+)?)\}"""
    r"|(?<=\ufdd1)\{ *[\w-]+=[^{}\n]*+\}"
)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_FEW_PARAGRAPHS = 3
_FOLDER_PAGES = ("index", "_index", "readme")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    metadata, text = split_front_matter(MARKS.sub("", text_of(content, encoding)))
    if metadata is None:
        logger.warning("%s: left out the front matter, which is faulty or past a limit", document)
    metadata = metadata or {}
    code = Code(mdx=document.lower().endswith(".mdx"))
    blocks = list(_blocks(_as_shown(text, metadata, code), code))
    missing = list(dict.fromkeys(code.missing))
    warn(logger, document, "left out what it includes from elsewhere", missing)
    levels = {block.level for block in blocks if block.level and block.text}
    title = _title(metadata) or ("" if levels else _name(document))
    if title and levels and 1 not in levels and one_line(blocks[0].text) != title:
        blocks.insert(0, Block(title, TITLE))
    ids = Ids(document)
    sections = []
    for path, (block, *_) in parts(blocks, document):
        headings = tuple(heading.text for heading in path)
        body, wordings = _without_wordings(block.text, code)
        if wordings and not body:
            logger.warning(
                "%s: left out the wording '%s', whose heading has no text", document, wordings[0]
            )
        for piece in filter(None, [body] if headings else _unheaded(body, title, metadata)):
            place = ids.take(headings), document, headings or ((title,) if title else ())
            sections.append(Section(*place, piece, (), wordings, metadata, anchor_of(path)))
    return sections


def _as_shown(text: str, metadata: Mapping[str, JsonValue], code: Code) -> str:
    """The plain Markdown that a reader of the page would see, with marks in place of its code."""
    text = re.sub(r"(?m)(?<=\S) $", "", code.set_aside(text))  # two spaces would break the line
    code.missing += re.findall(r"<!-- *@include: *(\S+?) *-->", text)
    text = _COMMENT.sub(lambda comment: _left_of(comment, code), text)
    text = without_hidden(without_templates(text, metadata, code))
    text = without_containers(without_tags(with_targets(text, code.missing), code))
    text = _ENTITY.sub(lambda entity: code.inline(unescape(entity[0]).replace("\xa0", " ")), text)
    return _ID_ABOVE.sub(r"\2 \1", with_plain_tables(text, code))


def _left_of(comment: re.Match[str], code: Code) -> str:
    """Other wordings stay, as a mark, until their section is known."""
    starts_a_line = comment.string[comment.start() - 1 : comment.start()] in ("", "\n")
    if starts_a_line and (listed := _WORDINGS.fullmatch(comment[0])):
        return code.block(listed[1]).replace("\ufdd2", "\ufdd9")
    return comment[0] if comment[0].lstrip()[0] == "<" and "-->" not in comment[0] else ""


def _without_wordings(body: str, code: Code) -> tuple[str, tuple[str, ...]]:
    lists = (code.restore_inline(code.pieces[int(place)]) for place in _KEPT.findall(body))
    wordings = (each.strip() for listed in lists for each in re.split("[|｜\n]", listed))
    text = code.restore(re.sub(r"\n{3,}", "\n\n", _KEPT.sub("", body)))
    return MARKS.sub("", text).strip("\n").rstrip(), tuple(dict.fromkeys(filter(None, wordings)))


def _unheaded(text: str, title: str, metadata: Mapping[str, JsonValue]) -> list[str]:
    """A short page is about its title, and a long one may be a heap of unrelated paragraphs."""
    pieces = paragraphs(text)
    few = _title(metadata) or (title and len(pieces) <= _FEW_PARAGRAPHS)
    asks = sum(bool(re.match(r".*[?？]\W*\n", piece)) for piece in pieces) > 1
    return [text] if few and not asks and len(text) <= UNHEADED_SECTION_CHARACTERS else pieces


def _title(metadata: Mapping[str, JsonValue]) -> str:
    title = metadata.get("title")
    return one_line(str(title)) if isinstance(title, str | int | float) else ""


def _name(document: str) -> str:
    """A subfolder's own page is named for it. A number in front only orders the pages."""
    path = PurePosixPath(document)
    folder = path.parent.name if len(path.parts) > 2 else ""  # the source's name is no subject
    name = f"{folder}.md" if path.stem.lower() in _FOLDER_PAGES else path.name
    words = name_in_words(re.sub(r"^(?:\d{4}-\d\d-\d\d-|\d{1,2}[-_](?=\D))", "", name))
    return "" if name == ".md" else words.strip()


def _blocks(text: str, code: Code) -> Iterator[Block]:
    """Each heading, and the text between one heading and the next."""
    parser = MarkdownIt().disable(["inline", "fence", "code"])
    parser.block.ruler.before("code", "forget", _forget_prose)
    tokens = parser.parse(text)
    if (spaced := _with_spaced_headings(text.split("\n"), tokens)) != text:
        text, tokens = spaced, parser.parse(spaced)
    lines, start = text.split("\n"), 0
    inline, slugs = MarkdownIt(), Counter[str]()
    for position, token in enumerate(tokens):
        if token.map and token.type == "heading_open" and token.level == 0:
            yield from _body(lines[start : token.map[0]])
            source, _, tab = tokens[position + 1].content.partition(IN_TAB)
            words = _plain(inline, code.restore_inline(_ATTRIBUTES.sub("", _ID.sub("", source))))
            anchor = given[1] if (given := _ID.search(source)) else _slug(words, slugs)
            tab = _plain(inline, code.restore_inline(tab))
            words = f"{words} ({tab})" if words and tab else words or tab
            yield Block(words, int(token.tag[1]), anchor=anchor)
            start = token.map[1]
    yield from _body(lines[start:])


def _body(lines: list[str]) -> Iterator[Block]:
    text = _ATTRIBUTES.sub("", "\n".join(lines))
    if (text := re.sub(r"(?m)^[ \t]+$", "", text)).strip():
        yield Block(text)


def _plain(parser: MarkdownIt, source: str) -> str:
    tokens = parser.parseInline(source)[0].children or []
    words = "".join(" " if token.type.endswith("break") else token.content for token in tokens)
    return one_line(MARKS.sub("", words))


def _slug(heading: str, taken: Counter[str]) -> str:
    """As GitHub makes it."""
    slug = base = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    while slug and slug in taken:
        taken[base] += 1
        slug = f"{base}-{taken[base]}"
    taken[slug] = 0
    return slug


def _forget_prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Runs before each block. The tokens of short paragraphs take 400 times their text's room."""
    tokens = state.tokens
    while tokens and _PROSE.match(tokens[-1].type) and "#" not in tokens[-1].content:
        tokens.pop()
    return False


def _with_spaced_headings(lines: list[str], tokens: list[Token]) -> str:
    """Many editors take `##Fees` for a heading. Beside well-formed headings, `#fees` is a tag."""
    least = 2 if any(token.markup.startswith("#") for token in tokens) else 1
    for token in tokens:
        for at in range(*token.map) if token.map and token.type == "paragraph_open" else ():
            heading = _UNSPACED_HEADING.fullmatch(lines[at])
            if heading and len(heading[1]) >= least:
                lines[at] = f"{heading[1]} {heading[2]}"
    return "\n".join(lines)
