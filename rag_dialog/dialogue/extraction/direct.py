"""Takes free text as a value: the answer to a waiting question, or one given with its label."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rag_dialog.dialogue.extraction.profiles import NAMES, Profile, words
from rag_dialog.dialogue.extraction.stances import clause_stance, is_only_a_stance
from rag_dialog.dialogue.extraction.utterance import Span, Utterance
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.dialogue.understanding.moves import recognise_move
from rag_dialog.language import HAN

_FILLER = r"(?:(?:oh|um+|well|so|and|ok|okay|sure|yes|actually|sorry|just|maybe)\b|[嗯哦那]|\W)*"
_IT_IS = r"(?:it|that)(?:'?s| is| would be)\b|(?:应该|就)?是(?!否)"
_FRAMES = {
    "person": r"(?:(?:my|his|her|the) (?:\w+ )?name(?:'?s| is)|i'?m|i am|this is|call me|for)\b"
    r"|[我他她]?的?(?:名字|姓名)?[叫是]",
    "place": r"(?:[\w' ]*? )?(?:in|to|from|near)\b|(?:我们?)?(?:想|要|打算)?[在去到从]",
    "name": r"(?:i(?:'?d| would)? (?:like|want|prefer)(?: to see)?|with)\b"
    r"|我?(?:想|要|就)[找选去挂看]?",
    "text": r"(?:i'?m|i am|we'?re|we are|i live) (?:at|in|on)\b|我们?(?:现在)?住?在",
}
_LEAD = {kind: re.compile(f"{_FILLER}(?:{_IT_IS}|{each})?\\s*") for kind, each in _FRAMES.items()}
_TRAIL = re.compile(r"(?:[\s,.!?;。]|\b(?:please|thanks|thank you|instead)\b|[吧啊呀]|谢谢)+$")
_NO_NAME = re.compile(
    r"\b(?:i|you|we|it|is|am|are|want|need|have|like|book|not|the|this|that|what)\b|\d"
    r"|[我你吗呢]|[想要不没挂][挂要是有号看]|预约"
)
_WISH = re.compile(
    r"\W*(?:(?:actually|sorry|no)\W+)?(?:i(?:'?d| would)? (?:want|like|need) to "
    r"|(?:can|could) (?:i|you|we) )?(?:change|correct|go back)\b|我?[想要]*(?:修改|改一?下|更改)"
)
_SWAP = re.compile(r"\bnot (?P<old>[^,]+), ?(?:but |it'?s )?(?P<new>[^,.]+)")
_SWAPS = (
    _SWAP,
    re.compile(r"(?:it'?s |it is |i meant? |^|, ?)(?P<new>[^,]+?),? not (?P<old>[^,.]+)"),
    re.compile(r"不是(?P<old>[^,]+?),? ?而?是(?P<new>[^,。]+)"),
    re.compile(r"(?<!不)是(?P<new>[^,]+?),? ?不是(?P<old>[^,。]+)"),
)
_MOST_WORDS_IN_A_NAME, _MOST_CHARACTERS_IN_A_NAME = 6, 20
_LEAST_WORDS_BESIDE_A_VALUE = 2


def direct_answer(user: Utterance, item: Profile, taken: Sequence[Span]) -> Span | None:
    """The first run of clauses that do nothing else. Other items and intents have `taken`."""
    run: list[Span] = []
    for clause in user.clauses:
        if _answers(user, clause, item, taken):
            run.append(clause)
        elif run:
            break
    if not run:
        return None
    if item.kind == "person":
        run = run[:1]
    lead = _LEAD.get(item.kind, _LEAD["text"]).match(user.text, run[0].start, run[-1].end)
    return _value(user, item, lead.end() if lead else run[0].start, run[-1].end)


def labelled(user: Utterance, item: Profile) -> Span | None:
    """As in "my address is 4 Elm Row" and 把姓名改成李四."""
    if not any(label[-2:] in user.text for label in item.labels):
        return None
    if found := _labels(item).search(user.text):
        start = Span(found.end(), found.end())
        end = user.sentence(start).end if item.kind == "text" else user.clause(start).end
        if not user.inquires(start):
            return _value(user, item, found.end(), end)
    return None


def swapped(user: Utterance, item: Profile, current: str) -> Span | None:
    """As in "not Smith, Smyth", where the item holds the word that is taken back."""
    for pattern in _SWAPS:
        found = pattern.search(user.text)
        if found and (place := current.lower().find(old := found["old"].strip())) >= 0:
            new = _value(user, item, *found.span("new"))
            if new and not is_only_a_stance(new.value):
                return Span(
                    *found.span(), current[:place] + new.value + current[place + len(old) :]
                )
    return None


def _answers(user: Utterance, clause: Span, item: Profile, taken: Sequence[Span]) -> bool:
    text = clause.value
    if user.asks(clause) or "?" in text or _WISH.match(text) or re.fullmatch(_FILLER, text):
        return False
    if recognise_courtesy(text) or recognise_move(text) or is_only_a_stance(text):
        return False
    if clause_stance(text) == "decline":
        return False
    if not (inside := [span for span in taken if span.overlaps(clause)]):
        return True
    # "A rash since Monday" tells of a symptom, while "make it Monday" only changes the date.
    left = len(words(text)) - sum(len(words(user.text[a:b])) for a, b, _ in inside)
    beside = left >= _LEAST_WORDS_BESIDE_A_VALUE and not user.puts_forward(clause)
    return item.kind == "text" and beside


def _value(user: Utterance, item: Profile, start: int, end: int) -> Span | None:
    text = _TRAIL.sub("", user.text[start:end])
    if item.kind == "place":
        text = text.removesuffix("出发")
    value = user.raw[start : start + len(text)].strip()
    if item.kind in NAMES:
        long = len(value.split()) > _MOST_WORDS_IN_A_NAME
        long = long or len(re.findall(f"[{HAN}]", value)) > _MOST_CHARACTERS_IN_A_NAME
        if long or (_NO_NAME.search(text) and not (item.kind == "name" and value[0].isupper())):
            return None
    said = set(words(value))
    if not re.search(r"\w", value) or (said and said <= item.cues) or text in ("wrong", "错的"):
        return None
    return Span(start, start + len(text), value)


@lru_cache(8192)
def _labels(item: Profile) -> re.Pattern[str]:
    """A name's last word will do after "my" or "the": "my name is" for the patient's name."""
    whole = "|".join(map(re.escape, item.labels))
    short = "name|姓名|名字" if item.kind == "person" else "(?!)"
    if item.kind == "text":
        short = re.escape(item.labels[0].split()[-1] if item.label.isascii() else item.label[-2:])
    return re.compile(
        rf"(?:(?<![a-z])(?:{whole})|(?:\b(?:my|the|his|her) |(?<![a-z ]))(?:{short}))"
        r"(?: (?:is|should be|to)(?: actually)? |'s |: ?"
        r"|(?:应该)?[是叫为]|[改换][成为到])(?!not|不|什么)"
    )
