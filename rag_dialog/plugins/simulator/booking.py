"""Runs the simulated user, in words, against a real bot."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from random import Random

from rag_dialog import Bot, UsageError
from rag_dialog.extensions import counting
from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.outcomes import Episode, Summary, check_episodes, summarize
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.rewording import Reworder
from rag_dialog.plugins.simulator.text.bot_clients import Connect, in_process, over_http
from rag_dialog.plugins.simulator.text.episode import TextEpisode
from rag_dialog.plugins.simulator.text.nlu_nlg import Speaker
from rag_dialog.plugins.simulator.text.speech_file import read_speech
from rag_dialog.plugins.simulator.text.user import TextUser

_LONGEST_TIMEOUT = 3600


class BotSummary(Summary, frozen=True):
    repeat_rate: float
    """The share of episodes in which the user had to give a value again."""
    answer_rate: float | None
    """The share of side questions whose reply had the knowledge base's value."""


def simulate_bot(
    bot: Bot | str,
    domain: Domain,
    *,
    episodes: int = 100,
    seed: int = 0,
    tries: int = 4,
    speech: str | Path | None = None,
    today: date | None = None,
    timeout: float = 60,
    key: str | None = None,
    user_llm: object = None,
    user_llm_url: str | None = None,
    max_turn: int = 40,
    patience: int = 3,
    most_acts: int = 3,
    progress: bool = False,
) -> BotSummary:
    """`bot` is a Bot or a server's URL. Each goal has `tries` episodes. See docs/simulator.md."""
    check_episodes(episodes)
    if tries < 1 or not 0 < timeout <= _LONGEST_TIMEOUT:
        raise UsageError(f"Give 1 or more tries, and a timeout of up to {_LONGEST_TIMEOUT} s.")
    given = {"max_turn": max_turn, "patience": patience, "most_acts": most_acts}
    settings, words = Settings.checked(given), read_speech(domain, speech)
    goals = Random(seed).sample(domain.goals, len(domain.goals))
    reword = Reworder(user_llm, user_llm_url)
    repeats, answers = list[bool](), list[bool]()

    def play(connect: Connect) -> Iterator[Episode]:
        for number in range(episodes):
            # Its own numbers, so that what a bot does in one episode changes no other.
            random, day = Random(f"{seed} {number}"), today or date.today()
            goal = goals[number // tries % len(goals)]
            user = TextUser(domain, goal, settings, random, bool(words.confirm_cues))
            episode = TextEpisode(user, Speaker(words, day, random, reword), words, day)
            yield episode.play(connect)
            repeats.append(episode.repeated)
            answers.extend(episode.answered)
            advance()

    client = over_http(bot, key, timeout) if isinstance(bot, str) else in_process(bot, timeout)
    with client as connect, counting("Simulating", episodes, progress) as advance:
        summary = summarize(play(connect))
    return BotSummary(
        **dict(summary),
        repeat_rate=sum(repeats) / episodes,
        answer_rate=sum(answers) / len(answers) if answers else None,
    )
