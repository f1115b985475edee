"""A simulated user, for testing and training bots. Its Python API is in `api` and `rl`."""

from rag_dialog.extensions import Command, Plugin
from rag_dialog.plugins.simulator import commands

_SUMMARY = "Test or train a bot with a simulated user."

plugin = Plugin(commands={"simulate": Command(_SUMMARY, commands.add_arguments, commands.run)})
