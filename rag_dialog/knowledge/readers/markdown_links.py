"""Gives each of Markdown's links its target, and each footnote its text, where it is read."""

import re

from rag_dialog.knowledge.readers.common import link, one_line

_LABEL = r"(?:[^\[\]\n]|\n(?!\n)|\[[^\[\]]{,300}+\]){,1000}+"
_TARGET = (
    r"\(\s*+(?:<(?P<angled>[^<>\n]*+)>|(?P<address>(?:[^\s()]++|\([^\s()]*+\))*+))"
    r"""(?:\s++(?:"[^"\n]*+"|'[^'\n]*+'|=\d*x\d*))?\s*+\)"""
)
_LINK = re.compile(
    rf"(?<!\\)(?P<picture>!?)\[(?P<label>{_LABEL})\](?:{_TARGET}|\[(?P<name>[^\[\]]{{,300}}+)\])?"
    r"(?:(?<=\))\{ *[\w-]+=[^{}\n]*+\})?"
)
_DEFINITION = re.compile(
    r"^ {,3}\[([^\[\]\n^][^\[\]\n]*+)\]: *+\n? *+<?((?=\S*?[./#:])[^\s<>]++)>?"
    r"""(?:\s+["'(].*["')])? *(?:\n|\Z)""",
    re.MULTILINE,
)
_NOTE = re.compile(r"^\[\^([^\]\s]++)\]:(.*(?:\n+(?: {2}|\t).*)*)\n?", re.MULTILINE)
_NOTE_REFERENCE = re.compile(r"\[\^([^\[\]\s]++)\]")
_WIKI_LINK = re.compile(r"(!?)\[\[(?=[^\W\d]|#|\d+[^\d,\]])([^\[\]|\n]++)(?:\|([^\[\]\n]++))?\]\]")
_BADGE = re.compile(r"(?i)shields\.io|badge|travis-ci|codecov|coveralls|circleci|appveyor")
_NO_DESCRIPTION = re.compile(
    r"(?i)(?:image|img|picture|alt(?: text)?|图片?|logo)?[\d\s_-]*|.*\.\w{3,4}"
)
_MOST_COPIED = 20  # times a page's length, in the notes and targets that its references stand for


def picture(description: str, address: str) -> str:
    unsaid = _BADGE.search(address) or _NO_DESCRIPTION.fullmatch(description)
    return "" if unsaid else description


def with_targets(text: str, missing: list[str]) -> str:
    """`missing` gains the pages that it embeds."""
    room = _MOST_COPIED * len(text)
    targets = {_key(name): address for name, address in reversed(_DEFINITION.findall(text))}
    notes = {name: one_line(note) for name, note in _NOTE.findall(text)}

    def copied(value: str | None) -> str | None:
        nonlocal room
        room -= len(value or "")
        return value if room > 0 else None

    def noted(match: re.Match[str]) -> str:
        return f" ({note})" if (note := copied(notes.get(match[1]))) else match[0]

    def wiki(match: re.Match[str]) -> str:
        if match[1] and not re.search(r"\.(?:png|jpe?g|gif|svg|webp)$", match[2]):
            missing.append(match[2])
        return "" if match[1] else match[3] or match[2].rstrip("\\").replace("#", " ").strip()

    def linked(match: re.Match[str]) -> str:
        words = _LINK.sub(linked, match["label"])
        address = match["angled"] if match["address"] is None else match["address"]
        if address is None:
            address = copied(targets.get(_key(match["name"] or match["label"])))
        if address is None and match["picture"] and match["name"]:
            return ""  # its address is in a file that the site adds to every page
        if address is None:
            return match[0].replace(match["label"], words, 1)
        return picture(words, address) if match["picture"] else link(words, address)

    cited = set(_NOTE_REFERENCE.findall(_NOTE.sub("", text)))
    text = _NOTE.sub(lambda note: "" if note[1] in cited else note[0], _DEFINITION.sub("", text))
    return _LINK.sub(linked, _WIKI_LINK.sub(wiki, _NOTE_REFERENCE.sub(noted, text)))


def _key(name: str) -> str:
    return one_line(name).casefold()
