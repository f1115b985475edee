"""Reinforcement learning from Python. It needs the `rl` extra. See docs/simulator.md."""

from rag_dialog import UsageError

try:
    from rag_dialog.plugins.simulator.learning.environment import DialogueEnv
    from rag_dialog.plugins.simulator.learning.training import train_policy
except ModuleNotFoundError as error:
    raise UsageError(
        "Learning needs the `rl` extra. In the project's folder: pip install '.[rl]'"
    ) from error

__all__ = ["DialogueEnv", "train_policy"]
