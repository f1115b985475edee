"""Reads plain text, under those of its headings that cannot be mistaken."""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent

from rag_dialog.knowledge.readers.common import Ids, one_line, text_of
from rag_dialog.knowledge.readers.outline import Block, build_sections
from rag_dialog.knowledge.readers.paragraphs import paragraphs, prose_and_code
from rag_dialog.knowledge.sections import Section

_LONGEST_HEADING = 100
_RULE = re.compile(r"""[ \t]*([-=~*^#_+"'`—─═])\1{2,}[ \t]*""")
_TILDES = re.compile(r"^[ \t]*~{3,}[ \t]*$", re.MULTILINE)
_NOT_A_TITLE = re.compile(r"\S(?: {3}|\t)|\||[.,;。，；{}]$|^[-*•] ")
_DIRECTIVE = re.compile(r"^\.\. (?:[\w:-]+::(?: |$)|_[\w -]+:$)", re.MULTILINE)
_DIVISION = re.compile(
    r"(第[\d〇零一二三四五六七八九十百千两]+(编|部分|章|节|節|条|條))(?:[\s:：]+(.*))?"
)
_CAPITALS = re.compile(
    r"(?:(?:ARTICLE|SECTION|CHAPTER|PART) [\dIVXLC]+[.:]?|(\d{1,2}(?:\.\d{1,2})*)\.?) +"
    r"(?=.*[A-Z]{3})[A-Z][A-Z\d ,&/'’()–—-]+"
)
_HASHED = re.compile(r"(#{1,6}) +(\w[^#]*)")
_FIRST_INDENT = re.compile(r"(?:\A|(?<=\n\n)) {1,5}(?=[A-Z\"].{50,}\n\w)")
_CJK = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_WRAPPED = range(55, 101)  # the widths of a line that an editor broke

_Heading = tuple[str, str, str]
"""Its style, its text, and any other text on its line."""


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    text = dedent(text_of(content, encoding).replace("\f", "\n")).strip("\n").rstrip()
    if (_DIRECTIVE.search(text) and "\n```" not in text) or document.lower().endswith(".rst.txt"):
        # Imported here because few text files need docutils.
        from rag_dialog.knowledge.readers import restructured

        return restructured.read(content, document, encoding)
    blocks = list(_blocks(text))
    if any(b.level is None for b in blocks) and any(b.level for b in blocks):
        return build_sections(blocks, document)
    ids = Ids(document)
    pieces = paragraphs("\n\n".join(block.text for block in blocks))
    return [Section(ids.take(()), document, (), piece) for piece in pieces]


def _blocks(text: str) -> Iterator[Block]:
    """A style of heading ranks below those that are open where it first appears."""
    styles: list[str] = []
    # In a text file, tildes underline or divide far more often than they fence code.
    text = _TILDES.sub(lambda rule: rule[0].replace("~", "^"), text)
    for run, is_code in prose_and_code(text):
        for part in [run] if is_code else _parts(run.split("\n")):
            if isinstance(part, tuple):
                style, heading, _ = part
                styles = styles[: styles.index(style)] if style in styles else styles
                styles.append(style)
                yield Block(heading, len(styles))
            elif body := (part if is_code else _unwrapped(dedent(part))).strip("\n").rstrip():
                yield Block(body)


def _parts(lines: list[str]) -> Iterator[str | _Heading]:
    body: list[str] = []
    padded = ["", "", *lines, "", ""]
    for at in range(2, len(padded) - 2):
        line = padded[at]
        if heading := _underlined(*padded[at - 1 : at + 3]) or _numbered(*padded[at - 1 : at + 2]):
            yield "\n".join(body)
            yield heading
            body = [heading[2]]
        elif not _RULE.fullmatch(line):
            body.append(line.rstrip())
    yield "\n".join(body)


def _underlined(above: str, line: str, below: str, after: str) -> _Heading | None:
    title, rule = line.strip(), _RULE.fullmatch(below)
    if not rule or not _could_be_title(title):
        return None
    if above.strip() == below.strip():
        return rule[1] * 2, one_line(title), ""
    fits = abs(len(below.strip()) - _width(title)) <= 3
    # A long rule between two lines of text parts them, and underlines neither.
    apart = not above.strip() and (rule[1] == "=" or len(below) < 2 * _width(title) or not after)
    return (rule[1], one_line(title), "") if fits or apart else None


def _numbered(above: str, line: str, below: str) -> _Heading | None:
    title = line.strip()
    if division := _DIVISION.fullmatch(title):
        rest = division[3] or ""
        if len(rest) <= 20 and not re.search("[。，；：]", rest):
            return division[2], one_line(title), ""
        return division[2], division[1], rest
    if above.strip() or not _could_be_title(one_line(title)):
        return None
    if (capitals := _CAPITALS.fullmatch(title)) and not _CAPITALS.fullmatch(below.strip()):
        style = f"{capitals[1].count('.')}." if capitals[1] else title.split()[0]
        return style, one_line(title), ""
    if (hashed := _HASHED.fullmatch(line)) and not below.strip():
        return f"{hashed[1]} ", one_line(hashed[2]), ""
    return None


def _could_be_title(text: str) -> bool:
    words = re.sub(r"^[\d.]+\s+", "", text)
    short = len(text) <= _LONGEST_HEADING and any(map(str.isalpha, text))
    return short and not _NOT_A_TITLE.search(words)


def _width(text: str) -> int:
    return len(text) + len(_CJK.findall(text))


def _unwrapped(text: str) -> str:
    """Joins the lines that were broken in the middle of a sentence."""
    lines = _FIRST_INDENT.sub("", text).split("\n")
    parts = lines[:1]
    for before, line in pairwise(lines):
        joint = _joint(before.rstrip(), line.strip())
        if joint is None:
            parts += ["\n", line]
        else:
            parts[-1:] = [parts[-1].rstrip(), joint, line.lstrip()]
    return re.sub(r"\n{3,}", "\n\n", "".join(parts))


def _joint(before: str, after: str) -> str | None:
    if not after or _width(before) not in _WRAPPED or re.search(r"\S {3}|\S\t|[|\\={}$]", before):
        return None
    if _CJK.match(before[-1]) and _CJK.match(after):
        begins = re.match(r".{1,8}[:：]|[（(]?[一二三四五六七八九十\d]+[、）)]", after)
        return None if begins or before[-1] in "。！？：；" else ""
    words = before.split()
    prose = sum(word.strip(",.;()\"'").isalpha() for word in words) >= max(6, len(words) * 0.7)
    goes_on = re.match(r"[a-z]{2,}[ ,.]|[a-z]+$|a ", after) and before[-1] not in ".:!?"
    if not prose or not goes_on:
        return None
    return "" if re.search(r"[a-z]-$", before) else " "
