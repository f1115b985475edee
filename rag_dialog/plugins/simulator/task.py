"""Runs an agent against the simulated user, in acts."""

from pathlib import Path
from random import Random

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.agents import AGENTS, Agent
from rag_dialog.plugins.simulator.acts.dialogue import Dialogue
from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.outcomes import Summary, check_episodes, summarize
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.learning.policy import Policy


def simulate_task(
    domain: Domain,
    agent: str | Path | Agent = "rule",
    *,
    episodes: int = 2000,
    seed: int = 0,
    **settings: object,
) -> Summary:
    """`agent` is a rule agent's name, a saved policy, or a function. See docs/simulator.md."""
    check_episodes(episodes)
    checked, random = Settings.checked(settings), Random(seed)
    act = agent if callable(agent) else _find(agent, domain)
    goals = (random.choice(domain.goals) for _ in range(episodes))
    return summarize(Dialogue(domain, goal, checked, random).play(act) for goal in goals)


def _find(name: str | Path, domain: Domain) -> Agent:
    if isinstance(name, str) and name in AGENTS:
        return AGENTS[name]
    if not Path(name).is_file():
        raise UsageError(f"An agent is {', '.join(AGENTS)} or a saved policy, not '{name}'.")
    return Policy.load(Path(name), domain)
