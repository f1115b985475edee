"""Finds the names of people, places and things, by how they are introduced."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from rag_dialog.dialogue.understand.extract.stances import is_only_a_stance
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.text.language import HAN
from rag_dialog.text.spans import Span, longest
from rag_dialog.text.terms import terms, words

_DEGREE = r"(?:M\.D\.?|Ph\.D\.?|D\.D\.S\.?|MD|PhD|DDS|DMD)(?![A-Za-z])"
_WORD = rf"(?:{_DEGREE}|(?:Dr|Mr|Mrs|Ms|Prof|St|Jr|[A-Z](?=\. [A-Z]))\.|[A-ZÀ-Þ][a-zß-ÿA-Z'’-]*)"
_CAPITALS = re.compile(rf"(?<![\w'’]){_WORD}(?:(?: | & |, (?={_DEGREE})){_WORD})*")
_PRONOUN = re.compile(r"(?:^| )I(?:['’]\w+)?$")
_PLACE_LEAD = re.compile(r"\b(?:in|to|from|near|around) $")
_HAN_PLACE = re.compile(rf"(?<=[从去到在往飞])[{HAN}]{{2,}}")
_HAN_TO = re.compile("[到飞去]|出发")
_NO_PLACE = (
    r"(?!(?:to|from|in|on|at|by|for|and|or|the|a|my|next|this|please|to(?:day|night|morrow)|\w+day"
    r"|fly|go|get|leave|travel|book|be|see|visit|say|know|change|cancel|want|need|like|i|(?:some|any)\w+"
    r"|\w{2,}(?<!j)(?<!q)(?<!nn)ing)\b)"
)
_LOWER = rf"({_NO_PLACE}[a-z]+(?: {_NO_PLACE}[a-z]+){{0,2}})\b(?!')"
_ANY_CASE = (re.compile(rf"\b(?:from|to) {_LOWER}"), re.compile(rf"^{_LOWER}(?= to {_LOWER}\W*$)"))
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任"
    "卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫"
    "孔向常汤康易乔赖文施洪辛柯庄司诸"
)
_SELF = re.compile(r"\b(?:i'?m|i am|this is|call me) $")
_HAN_SELF = re.compile(rf"我叫(?![了车你他她救])([{HAN}]{{2,4}})(?=[\W\d]|$)")
_CALLED = re.compile(r"(?:名叫|叫做|名为|[个家]叫)([^,。?!]{2,40}?)的")
_TITLED = re.compile(r"(?:Dr|Prof)\b")
_LEAST_ECHO = 3
_PARTICLES = re.compile(r"^[\W的是有去在了和]+|(?:[^\w)]|[的是有吧呢啊在都])+$")


def capitalised(utterance: Utterance) -> list[Span]:
    """Runs of capitalised words, without one that merely begins a sentence."""
    spans = []
    for found in _CAPITALS.finditer(utterance.raw):
        start, run = found.start(), _PRONOUN.sub("", found[0])
        first, _, rest = run.partition(" ")
        opens = not re.search(r"[\w,:] *$", utterance.raw[max(start - 3, 0) : start])
        if opens and (not rest or not terms(first) or is_only_a_stance(first)):
            start, run = start + len(first) + 1, rest
        if run and terms(run):
            spans.append(Span(start, start + len(run), run))
    return spans


def is_chinese_name(text: str, any_surname: bool = False) -> bool:
    """A common surname and a given name. With `any_surname`, also one that the dictionary knows."""
    if not re.fullmatch(f"[{HAN}]{{2,4}}|[{HAN}]+·[{HAN}·]+", text):
        return False
    if re.fullmatch(
        "周[一二三四五六日天末](?:[上下中]午|[早晚]上|[吧的啊])?|.*[吗呢吧了]|谢谢.*", text
    ):
        return False
    import rjieba  # its dictionary takes time and memory that English does not need

    tags = [tag for _, tag in rjieba.tag(text)]
    known = all(tag.startswith("nr") for tag in tags)
    if any_surname:
        no_word = len(tags) > 1 or (len(text) > 2 and tags != ["n"])
        return known or "·" in text or (text[0] in SURNAMES and no_word)
    return text[0] in SURNAMES and len(text) < 4 and (known or len(tags) > 1)


def find_places(utterance: Utterance, asked: bool) -> list[Span]:
    """One in lower case counts only if a place was `asked` for."""
    spans = [each for each in capitalised(utterance) if _PLACE_LEAD.search(utterance.before(each))]
    if asked and utterance.raw.isascii():
        found = (each for pattern in _ANY_CASE for each in pattern.finditer(utterance.text))
        spans += [Span(*each.span(1), utterance.raw[slice(*each.span(1))]) for each in found]
    if _HAN_PLACE.search(utterance.raw):
        import rjieba  # its dictionary takes time and memory that English does not need

        start = 0
        for word, tag in rjieba.tag(utterance.raw):
            if (
                tag == "ns"
                and len(word) > 1
                and (
                    _HAN_PLACE.match(utterance.raw, start)
                    or _HAN_TO.match(utterance.raw, start + len(word))
                )
            ):
                spans.append(Span(start, start + len(word), word))
            start += len(word)
    return [each for each in longest(spans) if not _TITLED.match(each.value)]


def find_own_name(utterance: Utterance) -> list[Span]:
    spans = [each for each in capitalised(utterance) if _SELF.search(utterance.before(each))]
    spans = [each for each in spans if not re.search("['’]s$", each.value)]
    return spans + [Span(*found.span(1), found[1]) for found in _HAN_SELF.finditer(utterance.raw)]


def find_names(utterance: Utterance, offered: bool) -> list[Span]:
    """Of a user's names, only one with a title or that is said to be a name is sure to be one."""
    spans = [
        each
        for each in capitalised(utterance)
        if " " in each.value
        and (offered or _TITLED.match(each.value))
        and not re.search(r"(?:\b(?:in|near)|\d) $", utterance.before(each))
    ]
    called = (found.span(1) for found in _CALLED.finditer(utterance.text))
    return spans + [Span(start, end, utterance.raw[start:end]) for start, end in called]


def find_echoes(utterance: Utterance, said: Utterance, common: Collection[str]) -> list[Span]:
    """A name that the bot gave and the user says back. `common` words make no name."""
    if said.raw.isascii():
        found = ((utterance.text.find(n.value.lower()), n.value) for n in find_names(said, True))
        return [Span(start, start + len(name), name) for start, name in found if start >= 0]
    matcher = SequenceMatcher(None, utterance.text, said.text, autojunk=False)
    start, _, size = matcher.find_longest_match()
    shared = utterance.text[start : start + size]
    name = _PARTICLES.sub("", shared)
    own = [word for word in words(name) if word not in common and not word.isdecimal()]
    if len(name) < _LEAST_ECHO or 2 * len("".join(own)) < len(name) or re.search("[,。?]", name):
        return []
    start += shared.index(name)
    return [Span(start, start + len(name), utterance.raw[start : start + len(name)])]
