"""Takes out of Markdown what is struck, and what its raw HTML hides."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from rag_dialog.knowledge.readers.html import parse
from rag_dialog.knowledge.readers.visibility import apply_styles

# Between digits, as in 3~~5, tildes mark a range.
_STRUCK = re.compile(
    r"(?<![~\\])(?:(?<!\d)|(?!~~\d))~~(?![\s~])(?:[^~\n]|\n(?!\n)|~(?!~))++(?<!\s)~~(?!~)"
)
_TAG = re.compile(r"(?<!\\)<(?P<end>/?)(?P<name>[a-zA-Z][\w-]*+)(?:\s[^<>]*+)?>")
# In a Vue component, a template that names a slot is shown.
_SLOT = re.compile(
    r"<template\s+(?:#|v-slot)[^<>]*+>((?:(?!</?template).)*+)</template>", re.DOTALL
)
_MAY_HIDE = re.compile(
    r"(?i)<(?:del|s|strike|script|style|template|font)\b|\s(?:hidden\b|style\s*=)"
)
_NEVER_SHOWN = ("script", "style", "template")
_MARK = re.compile("\ue000(\\d+)\ue001")


def without_hidden(text: str) -> str:
    """Of text whose code is set aside."""
    text = _SLOT.sub(r"<div>\1</div>", _STRUCK.sub("", text))
    if not _MAY_HIDE.search(text):
        return text
    pieces = list(_pieces(text))
    tags = _paired([tag for _, tag in pieces])
    if not tags:
        return text
    # A mark stands inside each tag and with each text. The marks that are left tell what is seen.
    page, unseen, raw = ["<body>"], set(), ""
    for at, (text, _) in enumerate(pieces):
        mark, tag = f"\ue000{at}\ue001", tags.get(at)
        if raw or (tag and tag.lstrip("/") in _NEVER_SHOWN):
            unseen.add(at)
            page.append(text)
            raw = "" if tag == f"/{raw}" else raw or str(tag)
        elif tag:
            page.append(mark + text if tag.startswith("/") else text + mark)
        else:
            page.append(mark + escape(text.replace("\0", "")))
    root = parse("".join(page))
    apply_styles(root, {})
    seen = {int(number) for number in _MARK.findall("".join(root.itertext()))}
    seen -= unseen
    return "".join(text for at, (text, _) in enumerate(pieces) if at in seen)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each tag with its name, and each text between tags."""
    start = 0
    for tag in _TAG.finditer(text):
        yield text[start : tag.start()], ""
        yield tag[0], tag["end"] + tag["name"].lower()
        start = tag.end()
    yield text[start:], ""


def _paired(names: list[str]) -> dict[int, str]:
    """A tag that is never closed is more likely a mention of one, or a placeholder."""
    opened, paired = defaultdict(list), dict[int, str]()
    for at, name in enumerate(names):
        if not name.startswith("/"):
            opened[name].append(at)
        elif opened[name[1:]]:
            paired |= {opened[name[1:]].pop(): name[1:], at: name}
    return paired
