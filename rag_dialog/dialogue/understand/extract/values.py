"""What an extractor is given, and what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import JsonValue

from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.understand.acts import Act
from rag_dialog.dialogue.understand.extract.profiles import Profile, profile
from rag_dialog.dialogue.understand.extract.utterance import Utterance
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import words

_ASKS_FOR = {
    "date": "asking.date",
    "time": "asking.time",
    "phone": "asking.phone",
    "place": "asking.place",
    "person": "asking.person",
    "number": "asking.number",
}


@dataclass(frozen=True)
class ExtractorInput:
    message: str
    today: date
    items: Sequence[InfoItem] = ()
    values: Mapping[str, JsonValue] = field(default_factory=dict)
    intents: Sequence[Intent] = ()
    waiting: InfoItem | None = None
    """The item that the bot asked for, if that is known."""
    said: str = ""
    """The bot's last words of its own. A quoted document offers nothing."""
    previous: str = ""
    """The user's message before this one."""
    after_answer: bool = False
    """Whether the last reply also dealt with a question."""
    shown: str = ""
    """The last reply's payload."""
    time_of_day: time = time.min
    act: Act | None = None

    @cached_property
    def user(self) -> Utterance:
        return Utterance(self.message)

    @cached_property
    def bot(self) -> Utterance:
        return Utterance(self.said)

    @cached_property
    def profiles(self) -> list[Profile]:
        return [profile(item) for item in self.items]

    @cached_property
    def question(self) -> str:
        """What the bot asked last, folded."""
        questions = [each.value for each in self.bot.sentences if "?" in each.value]
        return "".join(questions[-2:]) or self.bot.sentences[-1].value

    @cached_property
    def open_question(self) -> bool:
        """Whether it takes more than a yes or a no."""
        return bool(cue("asking.open").search(self.question))

    @cached_property
    def asked(self) -> list[Profile]:
        """The item that is waited for, or else those that the bot's words ask for."""
        if self.waiting or not self.said:
            return [profile(self.waiting)] if self.waiting else []
        question, said = self.question, set(words(self.question))
        if not self.open_question:
            pairs = [each for each in self.profiles if each.options.poles and each.cues & said]
            return pairs if "?" in question and len(pairs) == 1 else []
        asked = [
            each
            for each in self.profiles
            if (each.kind in _ASKS_FOR and cue(_ASKS_FOR[each.kind]).search(question))
            or each.options.find(question, bool(each.options.numbers))[1:]
            or (each.cues and each.cues <= said)
        ]
        return [each for each in asked if each.name not in self.values] or asked


class Value(NamedTuple):
    text: JsonValue
    evidence: str
    """The user's words, or those of the offer that they accepted."""
    span: Span | None = None
    """Where it stands in the message."""


class Unclear(NamedTuple):
    what: Literal["number", "date", "time", "half of the day", "option", "meaning"]
    said: str


@dataclass
class Extracted:
    values: dict[str, Value] = field(default_factory=dict)
    unclear: dict[str, Unclear] = field(default_factory=dict)
    """Items for which the message has words that may mean several values."""
    intents: list[Intent] = field(default_factory=list)
    retracted: list[str] = field(default_factory=list)
    """Items whose values the user calls wrong, without giving others."""
    missed_correction: bool = False
    """Whether the user puts something right, and it could not be told what."""
    declined: bool = False
    """Whether the user will not or cannot give the item that was asked for."""
    question: str = ""
    """What the message asks, apart from any intent."""
    remark: str = ""
    """What it says besides, which documents may have something on but need not."""
