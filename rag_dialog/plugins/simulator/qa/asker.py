"""A user whose agenda is drawn from a bot's own topics."""

from collections.abc import Sequence
from random import Random

from pydantic import BaseModel

from rag_dialog import Source
from rag_dialog.flows import Topic
from rag_dialog.plugins.simulator.qa.wording import Wording
from rag_dialog.plugins.simulator.rewording import Reworder

_TURNS = 4, 7
_MOVES = {"follow_up": 8, "switch": 3, "return": 4, "near_miss": 3, "off_topic": 2}
_TYPOS = 0.2
_HELD_OUT = 2  # topics in a conversation
_NEIGHBOURS = 10  # on each side, among which they are drawn
_TRIES = 20


class AskedTurn(BaseModel, frozen=True):
    user: str
    gold: list[str]
    kind: str


class Asked(BaseModel, frozen=True):
    """A line of the evaluation format."""

    id: str
    turns: list[AskedTurn]
    without: list[str] = []


class Asker:
    """For one conversation, on topics of one language."""

    def __init__(
        self, topics: Sequence[Topic], wording: Wording, random: Random, reword: Reworder
    ) -> None:
        self._topics, self._wording, self._random, self._reword = topics, wording, random, reword
        self._turns: list[AskedTurn] = []
        self._visited: list[Topic] = []
        """The current one is last."""
        self._held_out: list[Topic] = []
        self._asked: set[str] = set()

    def converse(self, id: str) -> Asked:
        self._turn_to(self._random.choice(self._topics), "opening", "")
        wanted = self._random.randint(*_TURNS)
        for move in self._random.choices(list(_MOVES), list(_MOVES.values()), k=_TRIES):
            if len(self._turns) < wanted:
                self._make(move)
        hidden = [[*(s.id for s in each.sections), *each.translations] for each in self._held_out]
        return Asked(id=id, turns=self._turns, without=[id for ids in hidden for id in ids])

    def _make(self, move: str) -> None:
        """Does nothing where the base or the conversation so far does not allow it."""
        *earlier, current = self._visited
        earlier = [topic for topic in earlier if self._fresh(topic)]
        kinds = [turn.kind for turn in self._turns if turn.kind != "off_topic"]
        after_a_miss = kinds[-1] == "near_miss"  # "it" would then be the missing topic
        if move == "follow_up" and self._fresh(current) and not after_a_miss:
            self._ask(current, move, "", named=False)
        elif move == "switch" and (new := self._unused(self._random.choice(self._topics))):
            self._turn_to(new, move, self._wording.phrase("switch"))
        elif move == "return" and earlier:
            self._turn_to(self._random.choice(earlier), move, self._wording.phrase("back"))
        elif move == "near_miss" and (absent := self._hold_out_one_near(current)):
            self._ask(absent, move, self._wording.phrase("switch"), named=True)
        elif move == "off_topic" and self._wording.is_foreign(asked := self._wording.phrase(move)):
            self._say(asked, [], move)

    def _turn_to(self, topic: Topic, kind: str, lead: str) -> None:
        self._visited = [*(each for each in self._visited if each is not topic), topic]
        self._ask(topic, kind, lead, named=True)

    def _ask(self, topic: Topic, kind: str, lead: str, named: bool) -> None:
        section = self._random.choice(self._fresh(topic))
        self._asked.add(section.id)
        message, exact = self._wording.ask(topic, section, named, vague=kind != "return")
        gold = [] if kind == "near_miss" else [section] if exact else topic.sections
        self._say(lead + message, [each.id for each in gold], kind)

    def _say(self, message: str, gold: list[str], kind: str) -> None:
        message = self._reword(message, self._turns[-1].user if self._turns else "")
        if self._random.random() < _TYPOS:
            message = self._wording.mistyped(message)
        self._turns.append(AskedTurn(user=message, gold=gold, kind=kind))

    def _hold_out_one_near(self, topic: Topic) -> Topic | None:
        """An urgent route would answer even without its topic."""
        at = next(place for place, each in enumerate(self._topics) if each is topic)
        near = self._random.choice(self._topics[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1])
        if len(self._held_out) == _HELD_OUT or near.urgent or not self._unused(near):
            return None
        self._held_out.append(near)
        return near

    def _unused(self, topic: Topic) -> Topic | None:
        return None if any(topic is each for each in self._visited + self._held_out) else topic

    def _fresh(self, topic: Topic) -> list[Source]:
        return [section for section in topic.sections if section.id not in self._asked]
