"""The rule agents, and the actions that a learner chooses among."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import BOOKING, PLACEHOLDER, Frame
from rag_dialog.plugins.simulator.acts.tracker import Tracker

Agent = Callable[[Tracker, Random], Frame]

_THANKS = Frame("thanks")


@lru_cache(8)
def actions_of(domain: Domain) -> Sequence[Frame]:
    informable = [slot for slot in domain.requestable if slot not in domain.unsearched]
    return [
        *map(Frame, ("confirm_question", "confirm_answer", "thanks", "deny")),
        *map(_inform, [*informable, BOOKING, domain.result]),
        *map(_request, domain.requestable),
    ]


def request_basics(tracker: Tracker, random: Random) -> Frame:
    basics, step = tracker.domain.basics, len(tracker.frames) // 2
    return _inform(BOOKING) if step == len(basics) else _in_turn(tracker, _request, basics)


def inform_all(tracker: Tracker, random: Random) -> Frame:
    return _in_turn(tracker, _inform, tracker.domain.slots)


def request_all(tracker: Tracker, random: Random) -> Frame:
    return _in_turn(tracker, _request, tracker.domain.requestable)


def act_at_random(tracker: Tracker, random: Random) -> Frame:
    return random.choice(actions_of(tracker.domain))


def echo(tracker: Tracker, random: Random) -> Frame:
    last = tracker.frames[-1]
    return _inform(last.requests[0]) if last.act == "request" and last.requests else _THANKS


AGENTS: dict[str, Agent] = {
    "rule": request_basics,
    "inform": inform_all,
    "request-all": request_all,
    "random": act_at_random,
    "echo": echo,
}


def _in_turn(tracker: Tracker, make: Callable[[str], Frame], slots: Sequence[str]) -> Frame:
    step = len(tracker.frames) // 2
    return make(slots[step]) if step < len(slots) else _THANKS


def _inform(slot: str) -> Frame:
    return Frame("inform", {slot: PLACEHOLDER})


def _request(slot: str) -> Frame:
    return Frame("request", requests=(slot,))
