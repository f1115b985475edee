"""What a Python tree is written with: `ChatTree`, and nodes that `>>` joins."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rag_dialog.plugins.tree.drafts import Draft, DraftNode
from rag_dialog.plugins.tree.faults import Faults


@dataclass(frozen=True)
class Chain:
    """One node or more, which is entered at its heads and goes on from its tails."""

    heads: Sequence[DraftNode]
    tails: Sequence[DraftNode]

    def __rshift__(self, other: object) -> "Chain":
        following = _as_chain(other)
        for tail in self.tails:
            tail.children |= dict.fromkeys(following.heads)
        return Chain(self.heads, following.tails)

    def __rrshift__(self, other: object) -> "Chain":
        return _as_chain(other) >> self


class ChatTree:
    def __init__(self) -> None:
        self._nodes: list[DraftNode] = []

    def create_node(self, type: str, attrs: dict[str, object] | None = None) -> Chain:
        """Nothing is checked here, so that `tree check` can list every fault."""
        frame = inspect.currentframe()
        assert frame and frame.f_back
        place = f"{Path(frame.f_back.f_code.co_filename).name}:{frame.f_back.f_lineno}"
        node = DraftNode(type, dict(attrs) if isinstance(attrs, dict) else attrs or {}, place)
        self._nodes.append(node)
        return Chain([node], [node])

    def render(self, file: str | Path) -> Path:
        """Writes a picture of the tree beside `file`, the tree's own."""
        from rag_dialog.plugins.tree.render import render_tree

        path = Path(file)
        return render_tree(Draft(path, self._nodes, ""), path.with_suffix(".html"), Faults())


def _as_chain(value: object) -> Chain:
    if isinstance(value, Chain):
        return value
    if not isinstance(value, list | tuple):
        raise TypeError(f">> joins nodes and lists of nodes, not {value!r:.60}")
    chains = [_as_chain(each) for each in value]
    heads = dict.fromkeys(head for chain in chains for head in chain.heads)
    tails = dict.fromkeys(tail for chain in chains for tail in chain.tails)
    return Chain(list(heads), list(tails))
