"""Trains a policy with Stable-Baselines3's DQN, from a warm start on the rule agent's dialogues."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

import numpy as np
import torch
from gymnasium.wrappers import TransformReward
from pydantic import BaseModel
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from rag_dialog import UsageError
from rag_dialog.extensions import counting
from rag_dialog.plugins.simulator.acts.agents import request_basics
from rag_dialog.plugins.simulator.acts.dialogue import Dialogue
from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.outcomes import summarize
from rag_dialog.plugins.simulator.learning.environment import DialogueEnv
from rag_dialog.plugins.simulator.learning.policy import Policy

STEPS = 400_000
_ENVIRONMENTS = 16
_WARM_STEPS = 120  # of each environment
_POINTS = 20
_CHECKED_EPISODES = 512


class Point(BaseModel, frozen=True):
    """The greedy policy after so many steps, on the training goals."""

    steps: int
    success_rate: float
    mean_turns: float
    mean_reward: float


@dataclass(frozen=True)
class Training:
    policy: Policy
    """That of the point with the best reward."""
    curve: list[Point]


def train_policy(
    domain: Domain, *, steps: int = STEPS, seed: int = 0, progress: bool = False, **settings: object
) -> Training:
    """`steps` counts the agent's acts. See docs/simulator.md."""
    if steps < _POINTS * _ENVIRONMENTS:
        raise UsageError(f"Training takes at least {_POINTS * _ENVIRONMENTS} steps, not {steps}.")
    environments = [DialogueEnv(domain, None, **settings) for _ in range(_ENVIRONMENTS)]
    with _one_thread(), counting("Training", _POINTS, progress) as advance:
        model = _make_model(environments, seed)
        _warm_start(model, environments)
        watcher = _Watcher(environments[0], steps // _POINTS, seed, advance)
        model.learn(steps, watcher)
    return Training(watcher.best, watcher.curve)


def _make_model(environments: list[DialogueEnv], seed: int) -> DQN:
    scale = environments[0]._settings.max_turn
    scaled = [TransformReward(each, lambda reward: float(reward) / scale) for each in environments]
    model = DQN(
        "MlpPolicy",
        DummyVecEnv([iter(scaled).__next__] * len(scaled)),
        learning_rate=lambda left: 1e-3 * max(left, 0.02),
        buffer_size=50_000,
        learning_starts=0,
        batch_size=128,
        gamma=0.93,
        train_freq=1,
        n_steps=3,  # with 1 it settles for answering before it knows the constraints
        target_update_interval=3200,
        exploration_initial_eps=0.1,
        exploration_final_eps=0.02,
        exploration_fraction=0.5,
        policy_kwargs={"net_arch": [128, 128], "optimizer_kwargs": {"fused": True}},
        seed=seed % 2**32,
        device="cpu",
    )
    model.set_logger(Logger(None, []))  # its own would leave a folder behind
    return model


def _warm_start(model: DQN, environments: list[DialogueEnv]) -> None:
    """Fills the replay buffer with the rule agent's transitions."""
    together, buffer, unused = model.get_env(), model.replay_buffer, Random()
    assert together and buffer
    before = np.array(together.reset())
    for _ in range(_WARM_STEPS):
        frames = [request_basics(each._dialogue.tracker, unused) for each in environments]
        actions = np.array([environments[0].actions.index(frame) for frame in frames])
        after, rewards, ended, infos = together.step(actions)
        buffer.add(before, after := np.array(after), actions, rewards, ended, infos)
        before = after


class _Watcher(BaseCallback):
    def __init__(self, like: DialogueEnv, every: int, seed: int, done: Callable[[], None]) -> None:
        super().__init__()
        self._like, self._every, self._seed, self._done = like, every, seed, done
        self.curve: list[Point] = []

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._every * (len(self.curve) + 1):
            assert isinstance(self.model, DQN)
            arrays = [each.detach().numpy().copy() for each in self.model.q_net.parameters()]
            policy = Policy(self._like._domain, self._like._features, arrays)
            self.curve.append(point := self._measure(policy))
            if point.mean_reward == max(each.mean_reward for each in self.curve):
                self.best = policy
            self._done()
        return True

    def _measure(self, policy: Policy) -> Point:
        """Every point has the same goals, each about equally often."""
        domain, settings, random = self._like._domain, self._like._settings, Random(self._seed)
        count = min(_CHECKED_EPISODES, self._every // 10)
        goals = islice(cycle(random.sample(domain.goals, len(domain.goals))), count)
        played = (Dialogue(domain, goal, settings, random).play(policy) for goal in goals)
        return Point(steps=self.num_timesteps, **dict(summarize(played, kept=0)))


@contextmanager
def _one_thread() -> Iterator[None]:
    """More are slower for so small a network, and would make it depend on the machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
