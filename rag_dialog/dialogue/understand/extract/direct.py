"""Takes free text as a value: the answer to a waiting question, or the correction of an old one."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rag_dialog.dialogue.understand.courtesy import recognise_courtesy
from rag_dialog.dialogue.understand.extract.names import is_chinese_name
from rag_dialog.dialogue.understand.extract.profiles import NAMES, Profile
from rag_dialog.dialogue.understand.extract.stances import clause_stance, gives_up, is_only_a_stance
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import HAN, fold, plain_words
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

_FILLER = r"(?:(?:oh|um+|well|so|and|ok|okay|sure|yes|actually|sorry|just|maybe)\b|[嗯哦那]|\W)*"
_IT_IS = r"(?:it|that)(?:'?s| is| would be)\b|i meant?\b|(?:应该|就)?是(?!否)"
_FRAMES = {
    "person": r"(?:(?:my|his|her|the) (?:\w+ )?name(?:'?s| is)|i'?m|i am|this is|call me"
    r"|(?:it'?s |it is )?for|(?:(?:put|book) it |it'?s )?under)\b"
    r"|[我他她]?的?(?:名字|姓名)?[叫是]",
    "place": r"(?:[\w' ]* )?(?:in|to|from|near)\b|(?:我们?)?(?:想|要|打算)?[在去到从]",
    "name": r"(?:i(?:'?d| would)? (?:like|want|prefer)(?: to see)?|with)\b"
    r"|我?(?:想|要|就)[找选去挂看]?",
    "text": r"(?:i'?m|i am|we'?re|we are|i live) (?:at|in|on)\b|我们?(?:现在)?住?在",
}
_LEAD = {kind: re.compile(f"{_FILLER}(?:{each}|{_IT_IS})?\\s*") for kind, each in _FRAMES.items()}
_TRAIL = re.compile(r"(?:[\s,.!?;。]|\b(?:please|thanks|thank you|instead)\b|[吧啊呀]|谢谢){1,20}$")
_NO_NAME = re.compile(
    r"\b(?:i|you|we|it|me|my|her|him|his|is|am|are|want|need|have|like|book|not|the|this|that|what"
    r"|\w+self|same|let|with|wrong|oops|mistake|(?:some|any)\w+)\b|'s\b|\d|[我你吗呢]|[想要不没挂][挂要是有号看想]|预约|随便|哪"
)
_MENDS = re.compile(r"\W*(?:(?:oh|no)\W+)?(?:sorry\b|i meant?\b|不对|说错了|打错了)\W*")
_WRONG = re.compile(
    r"\b(?:no|sorry|actually|wait|the|my|his|her|its|is|was|i|id|we|want|need|like|to|can|could|you"
    r"|please|change|correct|fix|got|wrong|incorrect|misspelt|misspelled|not|right|number)\b"
    r"|不对|号码|一下|[我的想要修更改写说填弄错了 ]"
)
_SHORT_LABELS = {
    "person": ("name", "姓名", "名字"),
    "phone": ("phone", "电话", "手机"),
    "date": ("date", "day", "日期"),
    "time": ("time", "时间"),
}
_SWAPS = (
    re.compile(r"\bnot (?P<old>[^,]+?)(?:, ?(?:but |it'?s )?| but )(?P<new>[^,.]+)"),
    re.compile(r"(?:it'?s |it is |i meant? |^|, ?)(?P<new>[^,]+?),? not (?P<old>[^,.]+)"),
    re.compile(r"不是(?P<old>[^,]+?),? ?而?是(?P<new>[^,。]+)"),
    re.compile(r"(?<!不)是(?P<new>[^,]+?),? ?不是(?P<old>[^,。]+)"),
)
_TWICE = re.compile(rf"(\S+ .+|[{HAN}]{{2,}}) ?\1")
_MOST_WORDS_IN_A_NAME, _MOST_CHARACTERS_IN_A_NAME = 6, 20
_LONGEST_RETRACTION = 60
_LEAST_WORDS_BESIDE_A_VALUE = 2


def answer(user: Utterance, item: Profile, taken: Sequence[Span]) -> Span | None:
    """The first run of clauses that do nothing else. Other items and intents have `taken`."""
    clauses = [clause for clause in user.clauses if _answers(user, clause, item, taken)]
    if item.kind == "person":  # "my daughter, Lily Chen"
        names = [name for each in clauses if (name := _value(user, item, *each[:2]))]
        fuller = (name for name in reversed(names) if names[0].value in name.value)  # "Bo, Bo Li"
        return next(fuller, None)
    run = clauses[:1]
    for clause in clauses[1:]:
        run += [clause] * (clause.start == run[-1].end)
    return _value(user, item, run[0].start, run[-1].end) if run else None


def bare_name(user: Utterance) -> Span | None:
    """A clause that is a Chinese name and nothing else."""
    for start, _, text in user.clauses:
        if is_chinese_name(name := text.rstrip(" ,。!")):
            return Span(start, start + len(name), name)
    return None


def correction(inputs: ExtractorInput, item: Profile, taken: Sequence[Span]) -> Span | None:
    """As in "my address is 4 Elm Row", "not Smith, Smyth" and "sorry, 7 High Street"."""
    user, held = inputs.user, inputs.values.get(item.item.name)
    if any(label[-2:] in user.text for label in (*item.labels, *_short_labels(item))):
        found = _labels(item).search(user.text)
        start = Span(found.end(), found.end()) if found else None
        if start and not user.inquires(start):
            end = user.sentence(start).end if item.kind == "text" else user.clause(start).end
            return _value(user, item, start.start, end)
    if not isinstance(held, str):
        return None
    if re.search(r"\bnot\b|不是", user.text) and (swapped := _swapped(user, item, held)):
        return swapped
    mends = _MENDS.match(user.text)
    if mends and not taken and held in inputs.previous:
        new = _value(user, item, mends.end(), len(user.text))
        alike = new and (item.kind in NAMES or set(words(new.value)) & set(words(held)))
        return new if alike and not any(map(user.asks, user.clauses)) else None
    return None


def retracted(inputs: ExtractorInput, items: Sequence[Profile]) -> list[str]:
    """The item that a message only names, as "the name is wrong" does, so that it is asked anew."""
    text = inputs.user.text
    if len(text) > _LONGEST_RETRACTION or ("?" in text and not re.search("change|改", text)):
        return []
    named = _WRONG.sub("", plain_words(text))
    found = [
        item.item.name
        for item in (items if named else ())
        if item.item.name in inputs.values
        if named in (label.replace(" ", "") for label in (*item.labels, *_short_labels(item)))
    ]
    return found if len(found) == 1 else []


def add_to(held: str, more: str) -> str:
    if fold(held) in fold(more):
        return more
    return held if fold(more) in fold(held) else f"{held}{', ' if held.isascii() else '，'}{more}"


def _swapped(user: Utterance, item: Profile, held: str) -> Span | None:
    for pattern in _SWAPS:
        found = pattern.search(user.text)
        if found and (place := fold(held).find(old := found["old"].strip())) >= 0:
            new = _value(user, item, *found.span("new"))
            if new and not is_only_a_stance(new.value):
                whole = item.kind in NAMES and _parts(new.value) >= _parts(held)
                head, tail = ("", "") if whole else (held[:place], held[place + len(old) :])
                # "Not Smith, Anna Smyth" gives again the parts that stay.
                head = head[: _repeated(head, new.value)]
                tail = tail[::-1][: _repeated(tail[::-1], new.value[::-1])][::-1]
                return Span(*found.span(), head + new.value + tail)
    return None


def _parts(name: str) -> int:
    return len(re.findall(rf"[{HAN}]|[^\s{HAN}]+", name))


def _repeated(kept: str, new: str) -> int:
    """Where the words begin that end `kept` and also begin `new`."""
    starts = (found.start() for found in re.finditer(rf"(?<!\S)\S|[{HAN}]", kept))
    return next((at for at in starts if fold(f"{new} ").startswith(fold(kept[at:]))), len(kept))


def _answers(user: Utterance, clause: Span, item: Profile, taken: Sequence[Span]) -> bool:
    text = clause.value
    if user.asks(clause) or "?" in text or re.fullmatch(_FILLER, text):
        return False
    if recognise_courtesy(text) or is_only_a_stance(text):
        return False
    if clause_stance(text) in ("decline", "wait") or gives_up(text):
        return False
    if re.search(r"\b(?:is wrong|(?:to|you|i) change)\W*$|错了\W*$|[想要]修?改", text):
        return False
    if not (inside := [span for span in taken if span.overlaps(clause)]):
        return True
    # "A rash since Monday" tells of a symptom, while "make it Monday" only changes the date.
    left = len(words(text)) - sum(len(words(user.text[a:b])) for a, b, _ in inside)
    beside = left >= _LEAST_WORDS_BESIDE_A_VALUE and not user.puts_forward(clause)
    return item.kind == "text" and beside


def _value(user: Utterance, item: Profile, start: int, end: int) -> Span | None:
    lead = _LEAD.get(item.kind, _LEAD["text"]).match(user.text, start, end)
    start = lead.end() if lead else start
    text = _TRAIL.sub("", user.text[start:end])
    if item.kind == "place":
        text = text.removesuffix("出发")
    value = user.raw[start : start + len(text)].strip()
    if item.kind == "person" and (twice := _TWICE.fullmatch(value)):
        value = twice[1]
    if item.kind in NAMES and not _is_a_name(value, item):
        return None
    said = set(words(value))
    if not re.search(r"\w", value) or (said and said <= item.cues) or text in ("wrong", "错的"):
        return None
    return Span(start, start + len(text), value)


def _is_a_name(value: str, item: Profile) -> bool:
    characters = len(re.findall(f"[{HAN}]", value))
    if len(value.split()) > _MOST_WORDS_IN_A_NAME or characters > _MOST_CHARACTERS_IN_A_NAME:
        return False
    if item.kind == "person" and characters:
        return is_chinese_name(value, any_surname=True)
    return not _NO_NAME.search(fold(value)) or (item.kind != "person" and value.istitle())


def _short_labels(item: Profile) -> tuple[str, ...]:
    """ "My name" will do for the patient's name, and 地址 for 收货地址."""
    last = item.labels[0].split()[-1] if item.label.isascii() else item.label[-2:]
    return _SHORT_LABELS.get(item.kind, (last,) if item.kind == "text" else ())


@lru_cache(8192)
def _labels(item: Profile) -> re.Pattern[str]:
    whole = "|".join(map(re.escape, item.labels))
    short = "|".join(map(re.escape, _short_labels(item))) or "(?!)"
    return re.compile(
        rf"(?:(?<![a-z])(?:{whole})|(?:\b(?:my|the|his|her) |(?<![a-z ]))(?:{short}))"
        r"(?: (?:is|should be|to)(?: actually)? |'s |: ?"
        r"|(?:应该)?[是叫为]|[改换][成为到])(?!not|不|什么)"
    )
