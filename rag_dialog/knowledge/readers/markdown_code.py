"""Sets Markdown's code aside, so that nothing which rewrites the prose can touch it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from rag_dialog.knowledge.readers.callouts import role_text
from rag_dialog.knowledge.readers.common import one_line
from rag_dialog.knowledge.readers.html_widgets import label
from rag_dialog.knowledge.readers.outline import join
from rag_dialog.knowledge.readers.paragraphs import closes, fenced

MARKS = re.compile("[\ufdd0-\ufddf]")
"""Noncharacters, which stand in the text for what is set aside or is yet to be laid out."""

_SPAN = re.compile(
    r"(?:\{(?P<role>[a-z][\w:+-]{,40})\})?(?<![`\\])(?P<ticks>`{1,9}+)"
    r"(?P<code>(?:[^\n]|\n(?![ \t]*(?:[\n|#]|[-*] |<\?))){1,2000}?)(?<!`)(?P=ticks)(?!`)"
)
_INLINE = re.compile("\ufdd0(\\d+)\ufdd1")
# To Markdown, a processing instruction is a block of one line.
_BLOCK = re.compile("^(.*?)<\\?\ufdd2(\\d+)\\?>", re.MULTILINE)
_ROW = re.compile(r"^\|.*", re.MULTILINE)
_ITEM = r"(?:[-*+]|\d{1,9}[.)]) +"
_OPENING = re.compile(
    rf"(?P<lead>[ \t>]*+)(?P<item>{_ITEM})?"
    r"(?:(?P<fence>`{3,}+(?=[^`]*$)|~{3,}+|:{3,}+(?=\{[a-z]))\s*(?P<info>.*)"
    r"|(?:\{%-?|\{\{[<%]) *highlight +(?P<language>\w+).*\}\s*)"
)
_END_OF_HIGHLIGHT = re.compile(r"\s*(?:\{%-? *end|\{\{[<%] */ *)highlight")
_HOLDS_PROSE = re.compile(r"!!!|\?\?\?|===\W* \"|:::|///|\[\^|: |<[a-zA-Z]|\{[{%]|.*[\"}]>$|>$")
_DIRECTIVE = re.compile(r"\{([a-z][\w:-]*)\}\s*(.*)|(mdx-code-block)|ad-(\w+)")
_CODE_DIRECTIVES = re.compile(r"code(?:-block|-cell)?|sourcecode|math|mermaid|r|python|bash|sql")
_RESTRUCTURED = re.compile(r"(?:list|csv)-table|toctree|(?:literal)?include|auto\w+|raw|contents")
_OPTION = re.compile(r"\s*:([\w-]+):(?: +(.*))?")
# Mintlify's name of a tab or file, which stands where other sites put their switches.
_BARE_TITLE = re.compile(
    r"\w+ ++(?!showLineNumbers|live|twoslash|copy|wrap|lines|npm2yarn|switcher)"
    r"([\w.+# /-]{1,40}?)(?: +\w+=.*)?"
)
_TITLE = re.compile(r"""\b(?:title|tab|filename|label)=(["'])(.+?)\1|^\S* +\[(.+)\]""")


@dataclass
class Code:
    mdx: bool
    pieces: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What the page includes from other files."""

    def set_aside(self, text: str) -> str:
        return _SPAN.sub(self._span, "\n".join(self._lines(text.split("\n"))))

    def inline(self, text: str) -> str:
        self.pieces.append(text)
        return f"\ufdd0{len(self.pieces) - 1}\ufdd1"

    def block(self, text: str) -> str:
        self.pieces.append(text)
        return f"<?\ufdd2{len(self.pieces) - 1}?>"

    def restore(self, text: str) -> str:
        def block(match: re.Match[str]) -> str:
            piece = _ROW.sub(self._row, self.pieces[int(match[2])])
            piece = self.restore_inline(piece, nested=True)
            lead = match[1].rstrip(" \t>")
            indent = "" if lead or piece.startswith("|") or ">" in match[1] else match[1]
            lines = (indent + line if line else line for line in piece.split("\n"))
            return (f"{lead}\n" if lead else "") + "\n".join(lines)

        return self.restore_inline(_BLOCK.sub(block, text) if "\ufdd2" in text else text)

    def restore_inline(self, text: str, nested: bool = False) -> str:
        text = _INLINE.sub(lambda match: self.restore_inline(self.pieces[int(match[1])]), text)
        return self.restore(text) if nested and "\ufdd2" in text else text

    def _row(self, row: re.Match[str]) -> str:
        return _INLINE.sub(lambda m: one_line(self.restore_inline(m[0])).replace("|", "｜"), row[0])

    def _span(self, match: re.Match[str]) -> str:
        role = match["role"]
        return self.inline(role_text(role, match["code"]) if role else match[0])

    def _lines(self, lines: list[str]) -> Iterator[str]:
        """With a mark in place of each block of code."""
        parents: list[tuple[int, int | None]] = []  # each one's indent, and where its code begins
        last_comment = max((at for at, line in enumerate(lines) if "-->" in line), default=-1)
        at = 0
        while at < len(lines):
            line, end = lines[at], at + 1
            indent, words = _indent(line), line.strip()
            while words and parents and parents[-1][0] >= indent:
                parents.pop()
            least = parents[-1][1] if parents else 4
            apart = at == 0 or not lines[at - 1].strip() or lines[at - 1].startswith("#")
            opening = _OPENING.fullmatch(line)
            if words and apart and not self.mdx and least is not None and indent >= least:
                while end < len(lines) and (_indent(lines[end]) >= least or not lines[end].strip()):
                    end += 1
                while not lines[end - 1].strip():
                    end -= 1
                code = dedent("\n".join(lines[at:end]).expandtabs(4))
                yield " " * (least - 4) + self.block(code if opening else fenced(code))
            elif opening:
                code, end = _enclosed(lines, at, opening)
                lead = opening["lead"] + " " * len(opening["item"] or "")
                if opening["item"]:
                    yield opening["lead"] + opening["item"].rstrip()
                yield from (lead + each for each in self._fence(opening, code))
            else:
                if words.startswith("<!--") and at < last_comment:
                    while "-->" not in lines[end - 1]:
                        end += 1
                if words:
                    item = re.match(_ITEM, words)
                    begins = indent + 4 + (item.end() if item else 0)
                    parents.append((indent, None if _HOLDS_PROSE.match(words) else begins))
                yield from lines[at:end]
            at = end

    def _fence(self, opening: re.Match[str], code: str) -> Iterator[str]:
        fence, info = opening["fence"] or "```", (opening["info"] or opening["language"] or "")
        if directive := _DIRECTIVE.fullmatch(info.strip()):
            name = directive[1] or directive[3] or directive[4]
            yield from self._directive(name, directive[2] or "", code)
            return
        if title := _TITLE.search(info):
            yield from ("", label(title[2] or title[3]), "")
        elif self.mdx and (named := _BARE_TITLE.fullmatch(info.strip())):
            yield from ("", label(named[1]), "")
        if re.fullmatch(r"\s*(?:-+8<-+ .*|\{[!*].*[!*]\})\s*", code):
            yield code.strip()
        else:
            language = re.match(r"[\w+#-]*", info.lstrip("{ ."))
            yield self.block(f"{fence}{language[0] if language else ''}\n{code}\n{fence}")

    def _directive(self, name: str, argument: str, content: str) -> Iterator[str]:
        """One of MyST's, which may hold prose."""
        if name == "eval-rst" or _RESTRUCTURED.fullmatch(name):
            # Imported here because few pages need docutils.
            from rag_dialog.knowledge.readers.restructured import source_blocks

            parted = re.sub(r"\A((?::.*\n)*+)", r"\1\n", f"{content}\n").replace("\n", "\n   ")
            source = content if name == "eval-rst" else f".. {name}:: {argument}\n   {parted}"
            blocks, missing = source_blocks(source)
            self.missing += missing
            text = join([block for block in blocks if block.text])
            yield from ("", self.block(text), "") if text else ()
            return
        lines, options = content.split("\n"), {}
        for line in lines:
            if not (option := _OPTION.fullmatch(line)):
                break
            options[option[1]] = option[2] or ""
        lines = lines[len(options) :]
        if _CODE_DIRECTIVES.fullmatch(name):
            yield from (label(options["caption"]), "") if "caption" in options else ()
            yield self.block(fenced("\n".join(lines).strip("\n"), argument.partition(" ")[0]))
        else:
            titled = not re.fullmatch(r"figure.*|image|grid|only|container|div|tab-set", name)
            yield f"::: {name} {argument if titled else ''}"
            yield from self._lines(lines)
            yield ":::"


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _enclosed(lines: list[str], start: int, opening: re.Match[str]) -> tuple[str, int]:
    """The code in a fence, and the place of the line after it. Its list or quotation may end it."""
    lead, fence = opening["lead"], opening["fence"]
    quotes = re.compile(rf"(?:[ \t]*>){{{lead.count('>')}}}")
    inset = _indent(lead.rpartition(">")[2]) + len(opening["item"] or "")
    margin = re.compile(rf" {{,{inset}}}")
    code: list[str] = []
    for at in range(start + 1, len(lines)):
        if not (quoted := quotes.match(lines[at])):
            return "\n".join(code), at
        line = lines[at][quoted.end() :]
        ends = closes(line, fence) if fence else _END_OF_HIGHLIGHT.match(line)
        if ends and _indent(line) < inset + 4:
            return "\n".join(code), at + 1
        if inset > 1 and not lines[at - 1].strip() and re.match(rf"##+ |{_ITEM}", line):
            return "\n".join(code).rstrip(), at
        line = re.sub(r"^\t+", lambda tabs: tabs[0].expandtabs(4), line) if "\t" in lead else line
        code.append(margin.sub("", line, count=1))
    return "\n".join(code).rstrip(), len(lines)
