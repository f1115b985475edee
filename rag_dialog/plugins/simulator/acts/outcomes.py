"""What episodes come to."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import comb
from statistics import mean, median_high
from typing import Literal, NamedTuple

from pydantic import BaseModel

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.frames import Frame, Goal

MOST_EPISODES = 10_000_000
KEPT_FAILURES = 1000
_MOST_TRIES = 8


class Line(BaseModel, frozen=True):
    speaker: Literal["user", "agent"]
    text: str
    frame: Frame | None = None
    """What was meant. For a real bot's words, what the user took them for."""


class Episode(NamedTuple):
    goal: Goal
    fault: str
    """Empty on success."""
    turns: int
    reward: int
    transcript: Callable[[], list[Line]]


class Failure(BaseModel, frozen=True):
    episode: int
    goal: Goal
    fault: str
    transcript: list[Line]


class Summary(BaseModel, frozen=True):
    episodes: int
    success_rate: float
    mean_turns: float
    mean_reward: float
    pass_k: dict[int, float]
    """The chance that k tries of a goal all succeed, over the goals that had that many."""
    failures: list[Failure]
    """The first 1,000."""


def check_episodes(episodes: int, most: int = MOST_EPISODES) -> None:
    if not 1 <= episodes <= most:
        raise UsageError(f"The episodes must number 1 to {most:,}, not {episodes}.")


def summarize(episodes: Iterable[Episode], kept: int = KEPT_FAILURES) -> Summary:
    tries, wins = Counter[int](), Counter[int]()
    turns, reward, failures = 0, 0, list[Failure]()
    for number, each in enumerate(episodes):
        tries[each.goal.number] += 1
        wins[each.goal.number] += not each.fault
        turns, reward = turns + each.turns, reward + each.reward
        if each.fault and len(failures) < kept:
            lines = each.transcript()
            failures.append(
                Failure(episode=number, goal=each.goal, fault=each.fault, transcript=lines)
            )
    count = tries.total()
    return Summary(
        episodes=count,
        success_rate=wins.total() / count,
        mean_turns=turns / count,
        mean_reward=reward / count,
        pass_k={
            k: mean(comb(wins[goal], k) / comb(n, k) for goal, n in tries.items() if n >= k)
            for k in range(1, min(median_high(tries.values()), _MOST_TRIES) + 1)
        },
        failures=failures,
    )
