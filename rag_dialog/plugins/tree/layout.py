"""Gives each node of a graph a column and a row."""

from collections.abc import Sequence

from rag_dialog.plugins.tree.nodes import Node, reachable


def arrange(nodes: Sequence[Node]) -> dict[Node, tuple[float, int]]:
    """A node is centred over its children. A join goes under the lowest of its parents."""
    order = _parents_first(nodes)
    rows: dict[Node, int] = {}
    below: dict[Node | None, list[Node]] = {None: []}
    for node in order:
        parent = max(
            (each for each in node.parents if each in rows), key=rows.__getitem__, default=None
        )
        rows[node], below[node] = rows[parent] + 1 if parent else 0, []
        below[parent].append(node)
    for node in order:
        own = set(below[node])
        below[node] = [child for child in node.children if child in own]

    drawn = list(reachable(below[None], below.__getitem__))
    leaves = (node for node in drawn if not below[node])
    columns: dict[Node, float] = {leaf: column for column, leaf in enumerate(leaves)}
    for node in reversed(drawn):
        if below[node]:
            columns[node] = (columns[below[node][0]] + columns[below[node][-1]]) / 2
    return {node: (columns[node], rows[node]) for node in nodes}


def _parents_first(nodes: Sequence[Node]) -> list[Node]:
    """The nodes in a cycle, and those under it, come last."""
    waiting = {node: len(node.parents) for node in nodes}
    order = [node for node in nodes if not node.parents]
    for node in order:
        for child in node.children:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    return order + [node for node in nodes if waiting[node]]
