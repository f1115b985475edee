"""Tells an age or a word that is said of a person from one that describes a thing.

Things cannot be listed, so it goes by the place in the clause. "The baby" is a person where its
phrase ends with it or a verb follows; before any other word it is a modifier, as in "baby oil".
"""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass

from rag_dialog.text.language import HAN
from rag_dialog.text.terms import terms

_AUXILIARY = r"(?:is|are|was|were|has|have|had|do|does|did|ca|can|could|will|wo|would)(?:nt|not)?"
_PERSON = (
    r"(?:girl|twin|triplet|one|patient|victim|person|cousin|sibling|youngest|eldest|oldest|preemie"
    r"|(?:fe)?male|(?:grand|step|god)(?:child|kid|baby|son|daughter)|student|pupil|lad)s?"
)
_BODY = (
    r"(?:head|face|forehead|eye|ear|nose|mouth|lip|tongue|throat|neck|chest|back(?! \w+s\b)|tummy"
    r"|belly|stomach|arm|hand|finger|thumb|leg|knee|foot|feet|toe|skin|body|heart|pulse|airway"
    r"|breath|temp|temperature|age)s?"
)
_ENDS_A_PHRASE = re.compile(
    rf"\s*(?:$|[^a-z\s-]|- |(?:{_AUXILIARY}|{_PERSON}|{_BODY}|should|may|might|must|not|no|never"
    r"|and|but|or|so|because|if|when|while|who|whos|whose|that|which|what|how|with|without|in|into"
    r"|on|onto|at|to|from|of|off|for|by|out|up|down|over|under|after|before|about|since|near|as"
    r"|a|an|the|my|his|her|some|any|i|im|s?hes?|it|its|just|also|still|now|then|too|again|already"
    r"|almost|only|even|once|very|here|there|today|tonight|yesterday|last|this|next|alone|\w+stairs|\w+side"
    r"|please|pls|help|btw|instead|actually|though)\b)"
)
_PREDICATE = re.compile(
    r" (?:\w+(?:ed|ing|ly)|ate|drank|drunk|fell|got|took|hit|cut|bit|burnt|broke|went|gone|been|put"
    r"|threw|woke|stuck|shut|came|became|found|lost|kept|felt|swam|ran|slept|spat|began|bled|stung"
    r"|(?:feel|look|seem|keep|need|sound|appear|get|goe|cough|choke|turn|stop)s|un\w+|a(?:sleep|wake)"
    r"|blue|purple|grey|pale|limp|floppy|stiff|cold|hot|sick|ill|dead|lifeless|drowsy)\b"
)
_DETERMINERS = re.compile(
    r"(?:\b(?P<own>my|our)\b ?|\b(?P<other>an?|the|this|his|her|their|your)\b ?)?"
    r"(?:(?:little|lil|small|tiny|young|poor|sick|new|own|other|almost|nearly|aged?) )*$"
)
_OPENS = re.compile(
    r"(?:^(?:\s*(?!\w+(?:ed|ing) |ate |drank |took |its |thats )[a-z]+ (?=$))?|[^a-z\s]"
    r"|\b(?:and|but|so|because|if|when|while|that|now|then|help|please|pls|quick|hi|hello|omg"
    r"|think|thinks|says?|said|worried|afraid|found|find|saw|see|noticed|heard))\s*$"
)
_GAVE = re.compile(r"\b(?:g[ai]ve[ns]?|giving|fed|feed(?:s|ing)?|served) ")
_GIVES = re.compile(rf"{_GAVE.pattern}$")
_TOOK = re.compile(r"\b(?:took|taken) (?:\w+ ){0,2}$")
_TAKES_IN = re.compile(
    r"\b(?:ate|eat(?:s|en|ing)?|dr[aiu]nk(?:s|ing)?|(?:swallow|inhal|chew|lick|sipp)\w+"
    r"|(?:chok|gagg|overdos)\w+ on) (?!by )(?P<more>(?:\w+ ){0,3})$"
)
_PREPOSITION = re.compile(r"\b(?:in|into|on|over|off|from|with|by|of|at|under|out|against) $")
_ACTED = re.compile(rf"{_PREPOSITION.pattern}|\b(?:\w+ed|had|has|have|took|got|was|some) $")
_SOMEBODY = re.compile(r"\b(?:s?hes?|him)\b|(?<!其)[他她]")
_ME = re.compile(r"\bme\b")
_A_SUBJECT_FOLLOWS = re.compile(rf" (?:\w+ ){{1,2}}?(?:{_AUXILIARY}|looks|smells|made|gave)\b")
_ACTS = re.compile(rf" \w+ing\b(?! {_AUXILIARY}\b)| \w+ly\b| \w+ (?:and|but|s?he|i|what|how)\b")
_COPULA = re.compile(
    r"(?:(?P<phrase>\b(?:the|my|our|his|her|this|that|some) (?:\w+ ){0,2})?\b(?P<subject>\w+)"
    r" (?P<verb>is|are|was|were)|\b(?P<short>it|that)s)"
    r"(?: (?:only|just|about|nearly|almost|like|over|already|at least|more than|maybe))* $"
)
_PERSONAL = re.compile(rf"s?he|i|who|and|but|{_PERSON}|age")

_HAN_PERSON = re.compile(
    r"[男女]|双胞胎|患|病人|[弟妹]|小?[头脸额眼耳鼻嘴口舌喉嗓脖胸背肚胃手胳腿膝脚皮身全心脉](?![膏霜油巾水粉药])"
    r"|体温|呼吸|气[管道]|年龄|情况|话"
)
_HAN_MEASURE = r"(?:[一两几半\d]*[点些个瓶片口勺块袋包粒颗罐盒])?(?:我[的家]?)?$"
_HAN_TAKES_IN = re.compile(
    rf"(?:[吃喝吞咽服舔嚼]|误食|吸入)(?:[下掉进用光完]?了|[下掉进用的])?{_HAN_MEASURE}"
)
_HAN_OBJECT = re.compile(rf"[了着过把被用涂抹擦买是]{_HAN_MEASURE}")
_HAN_AGE_ENDS = re.compile(r"[大龄多半]*(?:左右)?")
_HAN_PREDICATE = re.compile("[能可是有被会]")


@dataclass(frozen=True)
class Phrase:
    """Adjacent ages and words for people, in a normalised clause."""

    before: str
    word: str
    """The last of them."""
    after: str
    age: bool
    """Whether it ends in an age."""
    in_days: bool
    """Whether that is under a month, as that of a meal or a wound usually is."""
    plural: bool
    """Whether it is as in "3 days old", which seldom stands before a noun."""
    named: bool
    """Whether a capitalised word follows."""
    owned: bool
    """Whether it is somebody's: "my friend's baby"."""
    follows_a_person: bool
    """Whether a word for a person comes just before it, or before its "is"."""
    beside_another: bool
    """Whether its clause names somebody whom it cannot describe."""
    about_another: bool
    """Whether the conversation is about such a person."""


class Referents:
    def __init__(self, topics: Callable[[], Set[str]]) -> None:
        """`topics` gives the terms of what differs by person: "infant CPR" is for an infant."""
        self._topics = topics

    def is_a_person(self, phrase: Phrase) -> bool:
        return self._in_english(phrase) if phrase.word[-1].isascii() else self._in_chinese(phrase)

    def _in_english(self, phrase: Phrase) -> bool:
        after = phrase.after.removeprefix("s")
        found = _DETERMINERS.search(phrase.before)
        assert found  # every part of it is optional
        lead, own = phrase.before[: found.start()], bool(found["own"] or phrase.owned)
        bare, opens = not (own or found["other"]), bool(_OPENS.search(lead))
        beside = phrase.beside_another or bool(_SOMEBODY.search(lead) or _ME.search(after))
        rival, ends = beside or phrase.about_another, _ENDS_A_PHRASE.match(after)
        verb = _PREDICATE.match(after)
        if not opens and (taken := _TAKES_IN.search(lead)):
            anew = re.match(rf" {_AUXILIARY}\b", after) or (own and verb and not phrase.age)
            return bool(anew or (ends and taken["more"] and not (phrase.in_days and bare)))
        if phrase.age and bare:
            if (
                phrase.follows_a_person
                and (ends or verb or phrase.plural)
                and not _GAVE.search(lead)
            ):
                return True
            if copula := _COPULA.search(lead):
                return _is_personal(copula, rival and phrase.in_days)
            if phrase.in_days and rival and not after.strip(" ,.!?"):
                return not phrase.about_another  # "he ate rice, 3 days old"
        if ends or (opens and phrase.named) or (_GIVES.search(lead) and not (bare and rival)):
            return True
        if not (beside and not opens) and self._is_a_topic(after.split()[0]):
            return True
        if phrase.age and _A_SUBJECT_FOLLOWS.match(after) and not _ACTS.match(after):
            return own and not (phrase.in_days or beside)  # "my 3 day old tattoo is sore"
        if verb:
            thing = phrase.age and bare and (phrase.in_days or _ACTED.search(lead))
            return opens or own or not (beside or thing)
        if after != phrase.after:  # "the baby's nail", and "the baby's milk"
            return not _TOOK.search(lead) and (opens or not rival)
        if own:
            return not phrase.age or not (beside or (phrase.in_days and not opens))
        if opens:
            return not (beside or (rival and (bare or _A_SUBJECT_FOLLOWS.match(after))))
        return not (bare or rival or phrase.in_days or _PREPOSITION.search(lead))

    def _in_chinese(self, phrase: Phrase) -> bool:
        import rjieba  # its dictionary takes time and memory that English does not need

        ends = _HAN_AGE_ENDS.match(phrase.after) if phrase.age else None
        before, rest = phrase.before, phrase.after[ends.end() if ends else 0 :]
        after = rest.removeprefix("的")
        if not re.match(f"[{HAN}]", after):  # 吃了老干妈
            return phrase.age or not re.search(r"[吃喝]了[^我的]{1,3}$", before)
        if _HAN_TAKES_IN.search(before):
            return False
        (word, tag), (second, next_tag), *_ = [*rjieba.tag(after), ("", "")]
        placed = _HAN_OBJECT.search(before)
        beside = phrase.beside_another or _SOMEBODY.search(before)
        if _HAN_PERSON.match(after) or (not beside and self._is_a_topic(word)):
            return True
        whole, kind = rjieba.tag(phrase.word + phrase.after)[0]
        if beside and len(whole) > len(phrase.word) and kind.startswith("n") and whole[-1] != "们":
            return False  # the dictionary has 婴儿车 as one word
        compound = placed and beside and len(word) > 1 and next_tag.startswith("n")
        if not (tag.startswith("n") or compound or rest != after) or second == "了":
            return True
        spoken_of = phrase.about_another and _HAN_PREDICATE.search(after, len(word))
        if rest != after and not (phrase.age and tag.startswith("n")):  # 宝宝的指甲
            return not (beside or spoken_of or (placed and phrase.about_another))
        return not (placed or beside or spoken_of or rest != after)

    def _is_a_topic(self, word: str) -> bool:
        return not self._topics().isdisjoint(terms(word)[:1])


def _is_personal(copula: re.Match[str], doubted: bool) -> bool:
    """Of "X is 3 days old". A bare word that is not known may be a name."""
    subject = copula["subject"] or copula["short"]
    if _PERSONAL.fullmatch(subject):
        return True
    named = subject not in ("it", "that", "which", "this") and copula["verb"] in ("is", "are")
    return named and not (copula["phrase"] or doubted)
