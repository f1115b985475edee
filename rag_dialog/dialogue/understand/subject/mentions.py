"""Finds the people and ages in a clause, and tells whom it is about from who only appears in it."""

import re
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

from rag_dialog.dialogue.facets import Facets, Subject
from rag_dialog.dialogue.understand.subject.ages import AgeReader
from rag_dialog.dialogue.understand.subject.referents import Phrase, Referents
from rag_dialog.text.language import normalize

SPEAKER = "I"

_DETERMINER = r"(?: (?:a|an|the|my|our|his|her|their))? "
_DENIED = re.compile(
    r"(?:\b(?:not|isnt|arent|no longer|dont (?:have|use))(?: (?:a|an|the|my|for|on|even|really))* "
    r"|(?:不是|没有?|未|非)(?:我[的家]?|个|给)?)$"
)
_BESIDE = re.compile(
    rf"(?:\b(?:with|of|from|by|near|beside|like|ask|tell|call|send|get){_DETERMINER}"
    rf"|^\W*(?:should|can|could|shall){_DETERMINER}|\b(?:im|i am) (?:his|her|their|the) "
    r"|(?:跟|陪|像|着(?!的)|吃了|喝了|被|让|叫|找|听)我?的?|我是\w*的)$"
)
_ADVISES = re.compile(
    r"s? (?:always |just |also |has |is )?(?:says?|said|saying|thinks?|told|tells|wants|reckons"
    r"|suggest|recommend|swears|gave|put|used?s?\b|call|phon|ring|help|please|driv|went to|gone to"
    r"|(?<=is )(?:at|here|away|out|not here|coming|on the|holding|doing|panicking)"
    r"|\w+ (?:him|them)\b)"
    r"|[妈爸]?(?:总是?|老|一直|非|刚|已经)?(?:说(?!不|话)|让|认为|建议|给|叫(?!不)|要|去|不在|抱|扶|在[拍打做按压开帮旁])"
)
_OWNS = re.compile(r"s (?!\w+ing\b|(?:not|been|got|just|gone|had)\b)|[妈爸]?的|家|他[爸妈]")
_I_AM = re.compile(
    r"(?:\b(?:im|i am)(?: \w+ (?:weeks|months)| also| an?)* |我(?:是|今年|已经|现在)*)$"
)
_APPOSED = re.compile(
    r"(?:s|(?:s| \w+)? (?:is|are|was))?(?: (?:only|just|about|nearly|almost|like|now|aged?))*\W+"
)
_ANOTHER = re.compile(r"\b(?:my|our|the|his|her|their|(?<!is )(?<!^s )(?<!was )an?)$|[着给]$")
_BUSY_WITH = re.compile(
    r"\b(?:(?:while|whilst|after|(?!started|tried|stopped|finished)\w+ed) \w+ing|had|s?he has"
    rf"|birth to|next to){_DETERMINER}$|生完$"
)
_CONTEXT = 60  # characters before a mention

Values = Mapping[str, str]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    values: Mapping[str, str]
    person: str | None = None
    exact: bool = False
    also: frozenset[str] = frozenset()
    """Every value under which its word is listed."""
    years: float | None = None

    @property
    def describes(self) -> bool:
        """Whether it is an age, or a word for a state that implies one, and so not a person."""
        return self.exact or len(self.values) > 1


@dataclass(frozen=True)
class Description:
    """What one clause says of whom it is about."""

    values: Mapping[str, str]
    exact: frozenset[str]
    person: str | None
    owned: bool
    """They are somebody's: "my friend's baby"."""
    aside: bool
    """They only advise, help or stand by."""
    also: frozenset[str] = frozenset()


class MentionReader:
    """It reads normalised text."""

    def __init__(self, facets: Facets, topics: Callable[[], Set[str]]) -> None:
        self._facets, self._referents = facets, Referents(topics)
        self._meanings: dict[str, dict[str, str]] = {}
        self._listed: dict[str, frozenset[str]] = {}
        self._people: set[str] = set()
        for name, facet in facets.items():
            for label, value in facet.values.items():
                for word in filter(None, map(normalize, (*value.words, *value.people))):
                    self._meanings.setdefault(word, {}).setdefault(name, label)
                    self._listed[word] = self._listed.get(word, frozenset()) | {label}
                self._people.update(map(normalize, value.people))
        words = "|".join(map(re.escape, sorted(self._meanings, key=len, reverse=True))) or "(?!)"
        start, end = "(?:(?<![a-z])|(?![a-z]))", "(?:(?=s?(?![a-z]))|(?<![a-z]))"
        self._words = re.compile(f"{start}({words}){end}")
        self._ages = AgeReader(words)

    def find(self, text: str, subject: Subject, names: Set[str]) -> list[Mention]:
        """Those that are said of a person. `names` are the words that were capitalised."""
        words = [
            Mention(
                *match.span(),
                self._meanings[word],
                word if word in self._people else None,
                also=self._listed[word],
            )
            for match in self._words.finditer(text)
            if (word := match[1])
        ]
        about = [each.values for each in words] or [subject.values] * bool(subject.person)
        ages = []
        for age in self._ages.find(text):
            values = {
                name: label
                for name, facet in self._facets.items()
                for label, value in facet.values.items()
                if value.years and value.years[0] <= age.years < value.years[1]
            }
            # Beside somebody who cannot be so young, "8 months" is how long something has lasted.
            if values and not (
                age.doubtful and about and all(self._clash(values, a) for a in about)
            ):
                ages.append(Mention(age.start, age.end, values, exact=True, years=age.years))
        found = sorted(words + ages, key=lambda mention: mention.start)
        runs = _runs(text, found)
        return [
            each
            for place, run in enumerate(runs)
            if self._is_a_person(text, run, runs[max(place - 1, 0) : place + 2], subject, names)
            for each in run
        ]

    def _is_a_person(
        self,
        text: str,
        run: list[Mention],
        around: list[list[Mention]],
        subject: Subject,
        names: Set[str],
    ) -> bool:
        """Other facets' words may well describe things: "the Mac driver"."""
        first, last = run[0], run[-1]
        if not all(self._facets[name].personal for name in last.values):
            return True
        others = [each for near in around if near is not run for each in near]
        gaps = [text[last.end : each.start] for each in others if each.start >= last.end]
        if any(gap.strip() in ("", "s", "的") for gap in gaps):
            return True
        leads = [text[each.end : first.start] for each in others if each.end <= first.start]
        plural = bool(re.search("s[ -]?old", text[last.start : last.end]))
        phrase = Phrase(
            before=_before(text, first),
            word=text[last.start : last.end],
            after=text[last.end : last.end + _CONTEXT],
            age=last.exact,
            in_days=last.years is not None and last.years < 1 / 12,
            plural=plural,
            named=not names.isdisjoint(text[last.end : last.end + _CONTEXT].split()[:1]),
            owned="s " in leads and not plural,
            follows_a_person=any(_APPOSED.fullmatch(lead) for lead in leads),
            beside_another=any(self._clash(last.values, each.values) for each in others),
            about_another=self._clash(last.values, subject.values),
        )
        return self._referents.is_a_person(phrase)

    def denied(self, text: str, mentions: list[Mention]) -> list[Mention]:
        return [each for each in mentions if _DENIED.search(_before(text, each))]

    def describe(self, text: str, mentions: list[Mention], fell: bool) -> Description | None:
        """Of several people, it is about the last who neither stands by nor owns something.

        If somebody `fell`, one whom they were holding may be hurt too, and does not stand by.
        """
        groups = _group(text, mentions, self._clash)
        if not groups:
            return None
        owners = [group for group in groups if _OWNS.match(text, group[-1].end)]
        present = [group for group in groups if not _stands_by(text, group, fell)]
        said = next(reversed([g for g in present if g not in owners]), (present or groups)[0])
        owner = next((g[0].person for g in owners if 0 < said[0].start - g[-1].end < 3), None)

        exact = frozenset(name for each in said if each.exact for name in each.values)
        values: dict[str, str] = {}
        for mention in sorted(said, key=lambda each: (not each.exact, bool(each.person))):
            for name, label in mention.values.items():
                narrower = self._facets[name].values[label].within == values.setdefault(name, label)
                if narrower and name not in exact:
                    values[name] = label
        person = owner or next((each.person for each in said if each.person), None)
        if not person and said not in owners and _I_AM.search(_before(text, said[0])):
            person = SPEAKER
        return Description(values, exact, person, bool(owner), not present, said[-1].also)

    def _clash(self, one: Values, other: Values) -> bool:
        shared = one.keys() & other.keys()
        return any(not self._facets[name].overlap(one[name], other[name]) for name in shared)


def _runs(text: str, mentions: list[Mention]) -> list[list[Mention]]:
    """Those of one phrase: "2 day old baby". A person ends it: "I gave dad baby aspirin"."""
    runs: list[list[Mention]] = []
    for mention in mentions:
        last = runs[-1][-1] if runs else None
        open_ended = last and last.person in (None, mention.person)
        if last and open_ended and text[last.end : mention.start].strip() in ("", "大", "大的"):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return runs


def _group(
    text: str, mentions: list[Mention], clash: Callable[[Values, Values], bool]
) -> list[list[Mention]]:
    """Mentions that describe one person: "my pregnant wife", "my son who is 4"."""
    groups: list[list[Mention]] = []
    for mention in mentions:
        if groups:
            last = groups[-1][-1]
            gap = text[last.end : mention.start].strip()
            theirs = mention.describes and not (mention.exact and _ANOTHER.search(gap))
            fits = last.describes or not (last.person or clash(last.values, mention.values))
            if gap in ("", "is") or theirs or (gap in ("的", "大的") and fits):
                groups[-1].append(mention)
                continue
        groups.append([mention])
    return groups


def _stands_by(text: str, group: list[Mention], fell: bool) -> bool:
    before, after = _before(text, group[0]), text[group[-1].end :][:_CONTEXT]
    busy = _BUSY_WITH.search(before) and not re.match(r"s? (?:who|that|\w+ing)", after)
    return bool((busy and not fell) or _ADVISES.match(after) or _BESIDE.search(before))


def _before(text: str, mention: Mention) -> str:
    return text[max(mention.start - _CONTEXT, 0) : mention.start]
