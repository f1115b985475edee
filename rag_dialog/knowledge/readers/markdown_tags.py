"""Reads the HTML and the components in Markdown. A tag that is never closed is a placeholder."""

import re
from collections import defaultdict
from html import unescape

from rag_dialog.knowledge.readers.callouts import callout_title, icon
from rag_dialog.knowledge.readers.common import link, one_line
from rag_dialog.knowledge.readers.glyphs import lowered, raised
from rag_dialog.knowledge.readers.html import fragment_text
from rag_dialog.knowledge.readers.html_widgets import label
from rag_dialog.knowledge.readers.markdown_code import Code
from rag_dialog.knowledge.readers.markdown_containers import BOX, END, END_OF_TAB, TAB
from rag_dialog.knowledge.readers.markdown_links import picture

_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_VALUE = rf"""(?:"[^"]{{,2000}}+"|'[^']{{,2000}}+'|{_BRACES})"""
_TAG = re.compile(
    r"(?<!\\)<(?P<end>/?)(?P<name>[a-zA-Z][\w.-]*+)"
    rf"""(?P<attributes>(?:\s(?:{_VALUE}|[^<>"'{{}}/]++|/(?!>)){{,200}}+)?)(?P<closed>/?)>"""
)
_ATTRIBUTE = re.compile(rf"""(?<![\w:-])([\w:-]++)(?:=({_VALUE}|[^\s"']+))?""")
_WHOLE = ("table", "pre", "ul", "ol", "dl")
_BOXES = re.compile(
    "div|p|section|article|details|summary|center|figure|figcaption|blockquote|aside|header|footer"
    "|main|template|video|audio|iframe|picture"
)
_INLINE = re.compile(
    "a|b|i|u|em|strong|span|font|kbd|mark|small|big|abbr|ins|cite|q|var|samp|tt|dfn|time|label"
    "|button|nobr|code|su[bp]|h[1-6]|li|[ou]l|pre"
)
_VOID = ("br", "hr", "img", "source", "wbr")
_TABS = re.compile(r"(?i)(?:code-?|el-|v-)?tab-?(?:item|pane|panel)?|code-?group-?item|tabs\.tab")
# A component that stands alone and says nothing may be text from another file.
_PARTIAL = re.compile(r"(?!.*(?:Icon|Image|Img|Logo|Badge|TOC|Card|Divider|Spacer))[A-Z][a-z].*")
_TITLES = ("title", "label", "header", "heading", "summary", "caption", "tab", "text", "name")
_FIELDS = ("path", "query", "body", "name")


def attributes(source: str) -> dict[str, str]:
    """Those that are text. An expression in braces has a value only when the site is built."""
    found = {}
    for name, value in _ATTRIBUTE.findall(source):
        value = value[1:-1].strip() if re.match(r"""\{\s*(?:["']|[\d.]+\s*\})""", value) else value
        if not value.startswith("{"):
            found[name.lower()] = one_line(value[1:-1] if value[:1] in "\"'" else value)
    return found


def without_tags(text: str, code: Code) -> str:
    tags = list(_TAG.finditer(text))
    ends = _ends(tags)
    written: dict[int, str] = {}  # what stands for each closing tag
    parts, start = [], 0
    for at, tag in enumerate(tags):
        if tag.start() < start:
            continue
        parts.append(text[start : tag.start()])
        name, start = tag["name"], tag.end()
        before = text[max(tag.start() - 200, 0) : tag.start()].rpartition("\n")[2]
        indent = before[: len(before) - len(before.lstrip())]
        # In a table's row or a heading, nothing may break the line.
        in_line = before.lstrip().startswith(("|", "#")) or " | " in before
        end = tags[ends[at]] if at in ends else None
        if tag["end"]:
            parts.append(written.get(at, tag[0]).replace("\n", f"\n{indent}"))
        elif end and name.lower() in _WHOLE and name[1:].islower() and not in_line:
            whole = fragment_text(text[tag.start() : end.end()])
            parts.append(f"\n\n{indent}{code.block(whole)}\n\n" if whole else "")
            start = end.end()
        elif end and (element := _element(tag, text, end.start(), code)) is not None:
            parts.append(element.replace("\n", " ") if in_line else element)
            start = end.end()
        elif (pair := _replacement(tag, end is not None, in_line, bool(before.strip()))) is None:
            parts.append(tag[0])
        else:
            if not end and not pair[0] and not before.strip() and _PARTIAL.fullmatch(name):
                code.missing.append(name)
            parts.append(pair[0].replace("\n", f"\n{indent}"))
            if end:
                written[ends[at]] = pair[1]
    return "".join([*parts, text[start:]])


def _ends(tags: list[re.Match[str]]) -> dict[int, int]:
    opened, ends = defaultdict(list), {}
    for at, tag in enumerate(tags):
        if not tag["end"] and not tag["closed"]:
            opened[tag["name"].lower()].append(at)
        elif tag["end"] and opened[tag["name"].lower()]:
            ends[opened[tag["name"].lower()].pop()] = at
    return ends


def _element(tag: re.Match[str], text: str, end: int, code: Code) -> str | None:
    """What stands for an element that is rewritten as a whole."""
    name = tag["name"].lower()
    if not re.fullmatch(r"h[1-6]|a|link|su[bp]|code|summary|svg|head", name):
        return None
    given = attributes(tag["attributes"])
    if name in ("svg", "head"):
        return ""
    if end - tag.end() > 2000:
        return None
    inside = text[tag.end() : end]
    if name == "code":
        return code.inline(f"`{unescape(_TAG.sub('', inside))}`")
    words = one_line(without_tags(inside, code).translate(dict.fromkeys(map(ord, BOX + END))))
    if name in ("sup", "sub"):
        return (raised if name == "sup" else lowered)(words) if words else ""
    if name == "summary":
        return f"\n{BOX}{words.strip('*# ')}\n"
    if name in ("a", "link"):
        anchor = given.get("id") or given.get("name")
        address = given.get("href") or given.get("to", "")
        return link(words, address) + (f"{{#{anchor}}}" if anchor else "")
    anchor = f" {{#{given['id']}}}" if given.get("id") else ""
    return f"\n\n{'#' * int(name[1])} {words}{anchor}\n\n"


def _replacement(
    tag: re.Match[str], paired: bool, in_line: bool, after_text: bool
) -> tuple[str, str] | None:
    """What stands for an opening tag and for its end, unless they are to stay as they are."""
    name, given = tag["name"], attributes(tag["attributes"])
    if name.lower() in _VOID and (name.islower() or name == "BR"):
        if name == "img":
            return picture(given.get("alt", ""), given.get("src", "")), ""
        return ("" if name not in ("br", "BR") else " " if in_line else "\n"), ""
    if not paired and not tag["closed"]:
        return None
    if _INLINE.fullmatch(name):
        anchor = given.get("id") or given.get("name") if name == "a" else ""
        return (f"{{#{anchor}}}" if anchor else " " * (name in _WHOLE)), "; " * (name == "li")
    boxed = _BOXES.fullmatch(name.lower() if name.isupper() else name)
    if not boxed and name.islower() and "-" not in name and not _TABS.fullmatch(name.rstrip("s")):
        return None  # XML that the text speaks of
    title = "" if boxed else _title(name, given)
    if not paired and name in ("Check", "Cross"):
        return icon(name), ""
    if in_line or not paired or (after_text and not boxed and not _TABS.fullmatch(name)):
        return (f"{label(title)} " if paired and title else title), ""
    opening, closing = (TAB, END_OF_TAB) if _TABS.fullmatch(name) else (BOX, END)
    return f"\n{opening}{title}\n", f"\n{closing}\n"


def _title(name: str, given: dict[str, str]) -> str:
    if name.endswith("Field") and (field := next(filter(None, map(given.get, _FIELDS)), "")):
        facts = [given.get("type"), "required" if "required" in given else ""]
        facts.append(f"default {given['default']}" if given.get("default") else "")
        return f"{field} ({', '.join(filter(None, facts))})" if any(facts) else field
    if re.search("Image|Img|Icon", name):
        return icon(f"{name} {given.get('icon', '')}") or picture(
            given.get("alt", ""), given.get("src", "")
        )
    title = next(filter(None, map(given.get, _TITLES)), "")
    if _TABS.fullmatch(name):
        return title or given.get("value", "")
    kind = next(filter(None, map(given.get, ("type", "style", "variant", "color"))), "")
    if not re.search("(?i)callout|admonition|alert|aside|hint|notice", name):
        kind = name
    title = link(callout_title(kind, title), given.get("href") or given.get("url", ""))
    return (
        " ".join(filter(None, [label(title), given["description"]]))
        if given.get("description")
        else title
    )
