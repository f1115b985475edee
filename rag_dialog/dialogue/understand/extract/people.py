"""Finds a person's name in a sentence that says more, as in "put it under Ana Ray"."""

import re

from rag_dialog.dialogue.understand.extract.names import SURNAMES, is_chinese_name
from rag_dialog.dialogue.understand.extract.profiles import Profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.text.language import HAN
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

_WORD = r"(?!(?:I|Dr|Prof|Doctor|Professor)\b)[A-ZÀ-Þ][^\W\d]*(?:['’-][A-ZÀ-Þ][^\W\d]*)?"
_LATIN = re.compile(
    rf"(?:\b(?:is|[Ii]t['’]?s|be|says?|to|for|under|actually)|:) +"
    rf"({_WORD}(?: (?:(?:van|von|de|der|da|del|al|bin) )*{_WORD}){{0,3}})"
    r"(?= *(?:[,.!?;]|$)| (?:instead|please|pls|thanks|not)\b)"
)
_CHINESE = re.compile(
    rf"(?<=[叫是为成给帮写填名人者:])(?=([{SURNAMES}][{HAN}]{{1,3}}?)"
    r"(?:[\W\d]|$|[的吧啊挂订约看报]|就[行好可]|预[约订]))"
)
_NO_NAME = re.compile("医生|大夫|主任|教授|老师|先生|女士|小姐")
_NAMING = re.compile(r"\bname\b|名字|姓名|人[叫是换改]|[我他她][叫是]")
_CALLED = re.compile(r"(?:名字|姓名)(?:.{0,7}[是成为:])?$|叫$")
_BOOKED_FOR = re.compile(
    r"(?:\b(?:it'?s|it is|(?:booking|appointment|reservation) is) for|\bunder) $|[给帮]$"
)


def find_people(user: Utterance, item: Profile, asked: bool) -> list[Span]:
    """Unless it was `asked` for, its sentence must speak of a name or of the item's person."""
    found = [*_LATIN.finditer(user.raw), *_CHINESE.finditer(user.text)]
    people = []
    for span in (Span(*each.span(1), each[1]) for each in found):
        before = user.text[user.sentence(span).start : span.start]
        named = _NAMING.search(before) or not item.cues.isdisjoint(words(before))
        if span.value[0] in SURNAMES:
            # 高兴 is also a word, and so is a name only where it is called one.
            likely = is_chinese_name(span.value, any_surname=True) or bool(_CALLED.search(before))
            likely &= not _NO_NAME.search(user.text, span.start, span.end + 1)
        else:  # one word alone may be a month or a ward
            likely = " " in span.value or asked or bool(_NAMING.search(before))
        if likely and (asked or named or _BOOKED_FOR.search(before)):
            people.append(span)
    return people
