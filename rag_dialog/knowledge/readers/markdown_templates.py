"""Takes out what a site's generator would run: imports, template tags, shortcodes and includes."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from rag_dialog.knowledge.readers.callouts import icon
from rag_dialog.knowledge.readers.markdown_code import Code
from rag_dialog.knowledge.readers.markdown_tags import attributes

_IMPORT = re.compile(
    r"""^import (?:[\w*, ]*+(?:\{[^{}]*+\}\s*from )?)["'][^"'\n]+["'];? *$"""
    r"|^export (?:(?:const|let|var) [\w{\[].*=|default [\w({]"
    r"|(?:async )?function \w+\(|[{*].* from )"
    r".*(?:\n.+|\n+(?=[ \t}\])]).+)*",
    re.MULTILINE,
)
_CONSTANT = re.compile(
    r"""^export const (\w+) *= *(?:([\d.]+)|(["'])([^"'\n]{,200})\3);? *$""", re.MULTILINE
)
_NAMED_VALUE = re.compile(r"(?<![={])\{ *(\w+) *\}(?! from )")
_HEADING_ID = re.compile(r"\{/\* *(#[\w-]+) *\*/\}")
_COMMENT = re.compile(
    r"\{\s*/\*(?:(?!\{\s*/\*).)*?\*/\s*\}|\{#\s(?:(?!\{#).)*?\s#\}"
    r"|(?<![\w%])%%(?:[^%\n]++| *\n(?:(?!%%).)++)%%(?!\w)"
    r"|\{%-? *comment *-?%\}(?:(?!\{%-? *comment).)*?\{%-? *endcomment *-?%\}",
    re.DOTALL,
)
_RAW = re.compile(r"\{%-? *raw *-?%\}((?:(?!\{%-? *raw).)*?)\{%-? *endraw *-?%\}", re.DOTALL)
_INCLUDE = re.compile(
    r"^[ \t]*(?:-+8<-+ +(.+)|-+8<-+\n((?:.+\n){1,20}?)[ \t]*-+8<-+|\{[!*]>? *(\S+).*[!*]\}"
    r"|<<< +(\S+).*|::: +(\w+\.[\w.]+)(?:\n {2,}.*)*) *$",
    re.MULTILINE,
)
_TAG = re.compile(
    r"(?:\{\{[<%]|\{%-?)\s*+(?P<end>/ *|end)?(?P<name>[\w./-]++)"
    r"(?P<rest>(?:(?!\{[{%]).){,2000}?)(?:[>%]\}\}|-?%\})",
    re.DOTALL,
)
_VALUE = re.compile(
    r"(?<!=)\{\{-? *+([\w$][\w.$-]*+) *+(\|[^{}\n]*+)?-?\}\}|\{(frontMatter\.\w+)\}"
)
_QUOTED_VALUE = re.compile(r"""\{\{ *(["'])([^"'\n]*+)\1 *(?:\|[^{}\n]*+)?\}\}|\{(["'])( ?)\3\}""")
_OF_THE_PAGE = re.compile(r"^(?:page(?:\.meta)?|\$?front[mM]atter)\.")
_FURNITURE = re.compile(
    r"(?im)^ {,3}(?:\[\[?_?toc_?\]\]?|[*-] toc\n\{:toc\}|\*\[[^\]\n]+\]:.*) *$| \^[a-z\d]{6}$"
)
_ICON = re.compile(
    r":(?:material|octicons|fontawesome|simple)-([\w-]{1,60}):"
    r"|(?<![\w:]):(x|(?:white|heavy)_check_mark|heavy_multiplication_x):(?![\w:])"
)
_MYST_TARGET = re.compile(r"^\(([\w:./-]+)\)= *$", re.MULTILINE)
_MYST = re.compile(r"^(?:::: |\([\w:./-]+\)= *$)", re.MULTILINE)


def without_templates(text: str, metadata: Mapping[str, JsonValue], code: Code) -> str:
    """A shortcode that encloses text becomes a component, to be read as those are."""

    def included(match: re.Match[str]) -> str:
        code.missing.append(next(filter(None, match.groups())).strip("\"' \n"))
        return ""

    def valued(match: re.Match[str]) -> str:
        name = match[1] or match[3]
        if isinstance(value := metadata.get(_OF_THE_PAGE.sub("", name)), str | int | float):
            return str(value)[:200]
        if "." not in name and not match[2]:
            return match[0]  # a placeholder, as in "Dear {{name}}"
        if not name.endswith("url"):
            code.missing.append(name)
        return ""

    text = _RAW.sub(lambda raw: re.sub(r"\{[{%]", lambda m: code.inline(m[0]), raw[1]), text)
    constants = {name: number or words for name, number, _, words in _CONSTANT.findall(text)}
    text = _NAMED_VALUE.sub(lambda named: constants.get(named[1], named[0]), text)
    text = _COMMENT.sub("", _HEADING_ID.sub(r"{\1}", _IMPORT.sub("", text)))
    text = _FURNITURE.sub("", _INCLUDE.sub(included, text))
    text = _ICON.sub(lambda found: icon(found[1] or found[2]), text)
    if _MYST.search(text):
        text = re.sub(r"(?m)^% .*\n?", "", _MYST_TARGET.sub(r"{#\1}", text))
    text = _VALUE.sub(valued, _QUOTED_VALUE.sub(r"\2\4", text))
    enclosing = {tag["name"] for tag in _TAG.finditer(text) if tag["end"]}
    return _TAG.sub(lambda tag: _component(tag, enclosing, code), text)


def _component(tag: re.Match[str], enclosing: set[str], code: Code) -> str:
    name, rest = tag["name"], tag["rest"].strip()
    quoted = re.findall(r"""(?:^|\s)["']([^"']*)["']""", rest)
    given = attributes(rest)
    if name in ("ref", "relref", "link", "post_url"):
        return str(quoted[0] if quoted else given.get("path", rest))
    if name.startswith(("include", "readfile", "snippet")) or name in ("param", "data"):
        code.missing.append(" ".join([name, *(quoted or rest.split())[:1]]))
        return ""
    if name in ("if", "for", "unless", "case", "block", "with", "capture", "raw"):
        return ""
    if name not in enclosing:
        words = next(filter(None, map(given.get, ("text", "caption", "title", "url"))), "")
        return words or given.get("term_id", "")
    component = "".join(map(str.capitalize, re.findall(r"[a-zA-Z]+", name))) or "Box"
    if tag["end"]:
        return f"</{component}>"
    if name in ("tabs", "tabpane"):
        return f"<{component}>"
    if "=" not in rest and rest:
        # Arguments by position: a callout's kind and then its title, or only a title.
        typed = name in ("hint", "notice", "admonition", "alert", "callout")
        first = rest.split()[0].strip("\"'")
        title = " ".join(each for each in quoted if not typed or each != first)
        rest = f'type="{first}" title="{title}"' if typed else f'title="{title or rest}"'
    return f"<{component} {rest}>"
