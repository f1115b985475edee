"""Finds a person's age in a message, and tells it from other spans of time."""

import re
from typing import NamedTuple

from rag_dialog.text.language import plain_words
from rag_dialog.text.lexicon import table

NUMBER_WORDS = table("numbers.ones") | table("numbers.teens") | table("numbers.tens")
ONES = " ".join(table("numbers.ones"))
TENS = " ".join(table("numbers.tens"))

_WORDS = {word: n for word, n in NUMBER_WORDS.items() if n} | {"a": 1, "a few": 3}
_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "几": 3}
_YEARS = {"y": 1, "s": 1, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365}
_YEARS |= {"岁": 1, "歲": 1, "月": 1 / 12, "周": 1 / 52, "天": 1 / 365}

_NUMBER = (
    rf"(?<![\w.])(?P<number>\d{{1,3}}(?:\.\d)?|(?:{TENS.replace(' ', '|')})[ -]"
    rf"(?:{'|'.join(ONES.split()[1:])})|{'|'.join(sorted(_WORDS, key=len, reverse=True))})"
)
_UNIT = r"(?P<unit>years?|yrs?|months?|mths?|mos?|weeks?|wks?|days?)"
_END = r"(?=\s*(?:$|[,;!?)]|\.(?!\d))| (?:and|but|with|now|btw|actually|not|he|she|so|has|is)\b)"
_HAN_NUMBER = r"(?P<number>(?<![\d.])\d{1,3}(?:\.\d)?|[一二两三四五六七八九十几]{1,3}|半)"
_BEFORE = r"(?:^|[,，]\s*|{people}|[他她])(?:现在|今年|已经|才|刚|只有|只|满|快|是|有|\s)*"
_BARE_NUMBER = re.compile(
    r"(?:(?:me|myself|im?|am|s?hes?|is|about|around|roughly|like|maybe|think|idk|dunno"
    r"|[我他她]|自己|今年|大[概约]|差不多) ?){0,5}(\d{1,3}) ?(?:ish|左右|吧)*"
)

_PATTERNS = (
    rf"{_NUMBER}(?: and a half)?[ -]?{_UNIT}[ -]?(?:olds?\b|of age)",
    rf"{_NUMBER} ?(?P<unit>y/?o|m/o)s?\b",
    rf"\b(?:aged?|turned) {_NUMBER}(?: ?{_UNIT})?\b",
    r"\bin (?:his|her|my|their) (?:early |mid |late )?(?P<number>\d0)(?P<unit>s)\b",
    rf"\b(?:s?hes|im|i am|(?:s?he|who|{{people}})(?: is|s| was))(?: only| just| about| nearly"
    rf"| almost| like| actually)* (?P<under>under )?(?!a\b){_NUMBER}(?: ?{_UNIT})?{_END}",
    rf"\b(?:{{people}})(?:, | \(| of )(?!a\b){_NUMBER}(?: ?{_UNIT})?{_END}",
    rf"{_NUMBER}[ -]?{_UNIT}(?= (?:{{people}})s?\b)",
    rf"\bmy {_NUMBER}(?P<unit>mo|m|yr)\b",
    rf"\b(?:meant?|sorry|no)\W+{_NUMBER} ?(?P<unit>months?|weeks?|years?){_END}",
    rf"^\W*(?:only |just |about )?{_NUMBER} ?(?P<unit>months?|years?)"
    r"(?:\W+(?:i meant?|sorry|not\b.*))?\W*$",
    rf"(?P<under>不到|未满|不满|没满)?{_HAN_NUMBER}[多来]? ?周?(?P<unit>[岁歲])[半多]?"
    r"(?P<below>以[下内])?",
    rf"{_HAN_NUMBER}[个個]?[多半]?(?P<unit>[月周天])[多半]?(?=大(?![概约出量便])|龄|的?(?:{{people}}))",
    rf"{_BEFORE}{_HAN_NUMBER}[个個][多半]?(?P<unit>月)(?![前后内来没都])",
    rf"(?:{{people}}|[他她])(?:才|刚|只有|出生|满)+{_HAN_NUMBER}多?(?P<unit>[天周])(?=\W*$)",
)
_SAYS_AGE = re.compile("old|age|/|大|龄")
_MAY_BE_A_TEMPERATURE = re.compile(r"3[7-9]|4[0-2]|9[6-9]|1\d\d|\d+\.\d")


class Age(NamedTuple):
    start: int
    end: int
    years: float
    doubtful: bool
    """It is in months or less, and nothing says "old"."""


class AgeReader:
    def __init__(self, people: str) -> None:
        """`people` is a pattern for the words that may stand beside a bare age: "my son is 4"."""
        self._patterns = [re.compile(each.replace("{people}", people)) for each in _PATTERNS]

    def find(self, text: str) -> list[Age]:
        """In normalised text."""
        ages: list[Age] = []
        for match in (match for pattern in self._patterns for match in pattern.finditer(text)):
            found, start, end = match.groupdict(), match.start("number"), match.end()
            unit, says_age = found.get("unit"), _SAYS_AGE.search(text, match.start(), end + 1)
            if not (unit or says_age) and _MAY_BE_A_TEMPERATURE.fullmatch(found["number"]):
                continue
            if not any(start < age.end and age.start < end for age in ages):
                length = _YEARS[(unit or "y")[0]]
                share = 0.99 if found.get("under") or found.get("below") else 1
                years = _number(found["number"]) * length * share
                ages.append(Age(start, end, years, doubtful=length < 1 and not says_age))
        return ages


def _number(text: str) -> float:
    if text[0].isdecimal():
        return float(text)
    if text.isascii():
        return _WORDS.get(text) or sum(_WORDS[word] for word in re.split("[ -]", text))
    if text == "半":
        return 0.5
    tens, ten, ones = text.rpartition("十")
    return (10 * _DIGITS.get(tens[:1], 1) if ten else 0) + _DIGITS.get(ones[:1], 0)


def as_age(message: str) -> str:
    """For the reply when an age was asked for: "1" is one year, and not the first option."""
    number = _BARE_NUMBER.fullmatch(plain_words(message))
    return f"{number[1]} years old" if number else message
