"""Moves a position: back to an earlier node, or over to another topic. No node runs here."""

from collections.abc import Collection, Sequence

from rag_dialog.plugins.tree.code_inspection import names_item
from rag_dialog.plugins.tree.keywords import CONDITIONS, WAITING, Type
from rag_dialog.plugins.tree.nodes import Node, source_of, subtree
from rag_dialog.plugins.tree.position import DETOUR, MUST_ASK, RETEST, Frame, Position, Walk


def revisit(position: Position, nodes: Collection[Node], askers: Sequence[Node]) -> None:
    """Has these nodes and their subtrees run again, the earliest first, and then the `askers`.

    Conditions elsewhere that name their items, and on which the walk got here, are tested anew.
    """
    detours, again = [], set[Node]()
    for node in [*(each for each in position.passed if each in nodes), *askers]:
        if node not in again:
            again.update(subtree(node))
            forget(position, node)
            if not _rewind(position, node, marks=0, keep_flows=True):
                detours.append(Frame(node, marks=DETOUR))
    frames = [frame for walk in position.walks for frame in walk.frames]
    holding = (f.node for f in frames if f.node.type in CONDITIONS and f.next >= 0)
    skipped = {*again, *(frame.node for frame in frames if frame.marks & RETEST)}
    names = {item.name for node in again if node in nodes or askers for item in node.items}
    retests = [
        Frame(node, marks=DETOUR | RETEST)
        for node in dict.fromkeys([*position.untrue, *holding])
        if node not in skipped and any(names_item(node, name) for name in names)
    ]
    position.walks[-1].frames += reversed(detours + retests if detours else [])


def retested(position: Position, frame: Frame, holds: bool) -> bool:
    """Whether its children run. If the walk is among them, it stays or leaves."""
    for depth, walk in enumerate(position.walks):
        for place, other in enumerate(walk.frames):
            if other.node is frame.node and other is not frame:
                if not holds:
                    other.next = len(other.node.children)
                    del walk.frames[place + 1 :], position.walks[depth + 1 :]
                return False
    return holds


def ask_again(position: Position, target: Node) -> None:
    forget(position, target)
    if not _rewind(position, target, MUST_ASK, keep_flows=False):
        frames = position.walks[-1].frames
        _drop_branch(frames, target)
        frames.append(Frame(target, marks=DETOUR | MUST_ASK))


def forget(position: Position, root: Node) -> None:
    for node in subtree(root):
        position.passed.pop(node, None)
        position.untrue.pop(node, None)


def park_topic(position: Position, topic_node: Node) -> None:
    """Sets aside whichever of its topics is running, with all that was started from that."""
    for depth, walk in enumerate(position.walks):
        if walk.root.topic_node is topic_node:
            position.parked[walk.root], position.walks[depth:] = position.walks[depth:], []
            return


def enter_topic(position: Position, topic: Node) -> None:
    """A finished topic that has items is opened only for corrections: it must not book twice."""
    if topic in position.parked:
        position.walks += position.parked.pop(topic)
    elif topic in position.passed and any(node.type == Type.SINGLE for node in subtree(topic)):
        position.walks.append(Walk(topic, []))
    else:
        position.walks.append(Walk.of(topic))


def _rewind(position: Position, node: Node, marks: int, keep_flows: bool) -> bool:
    """Goes back to the node if the way to the present one leads through it."""
    for depth in reversed(range(len(position.walks))):
        frames = position.walks[depth].frames
        place = next((i for i, frame in enumerate(frames) if frame.node is node), None)
        if place is None:
            continue
        under, later = set(subtree(node)), frames[place + 1 :]
        apart = (i for i, f in enumerate(later) if f.marks & DETOUR and f.node not in under)
        detour = later[next(apart, len(later)) :]
        frames[place:] = [Frame(node, marks=marks | frames[place].marks & DETOUR), *detour]
        above = position.walks[depth + 1 :]
        flows = (i for i, walk in enumerate(above) if keep_flows and walk.root not in under)
        position.walks[depth + 1 :] = above[next(flows, len(above)) :]
        return True
    return False


def _drop_branch(frames: list[Frame], target: Node) -> None:
    """Up to the condition or intent that it hangs from. One on the item is tested anew."""
    while frames and frames[-1].node.type not in (*WAITING, Type.START):
        node = frames.pop().node
        if node.type in CONDITIONS:
            test = node.values.get("description") or source_of(node.values["function"])
            if target.summary in test:
                frames.append(Frame(node))
        if node.type in (*CONDITIONS, Type.INTENT):
            return
