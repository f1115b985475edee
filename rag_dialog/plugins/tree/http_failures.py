"""Whether a tree deals with a failed HTTP request itself, and what is said if it does not."""

import re
from contextlib import suppress
from copy import deepcopy
from itertools import takewhile

from rag_dialog import Context, InfoItem
from rag_dialog.plugins.tree.code_inspection import wording
from rag_dialog.plugins.tree.keywords import CONDITIONS, WAITING, Type
from rag_dialog.plugins.tree.nodes import Node, reachable
from rag_dialog.plugins.tree.position import Position

RETRY = InfoItem("_try_again_", options=["yes", "no"])
AGAIN = re.compile(
    r"(?:please )?(?:retry|try again)(?: please)?\W*|请?[再重]试一?[次下]?吧?\W*", re.I
)
FAILED = {
    "en": "Sorry, something went wrong, and I cannot tell whether that went through. "
    "Shall I try again?",
    "zh": "抱歉，出了点问题，无法确定是否办理成功。要再试一次吗？",
}
GIVEN_UP = {"en": "Then I will stop here.", "zh": "好的，那就先到这里。"}

_RESULT = "http_result_1", "http结果1"


def checks_result(request: Node, position: Position, ctx: Context) -> bool:
    """Whether a test for a missing result is sure to come before the walk waits or calls again."""
    frames = [frame for walk in position.walks for frame in walk.frames][::-1]
    ahead = (child for frame in frames for child in frame.node.children[max(frame.next, 0) :])
    stops = (*WAITING, *CONDITIONS, Type.HTTP)
    following = reachable(
        takewhile(lambda node: node.type != Type.HTTP, ahead),
        lambda node: () if node.type in stops else node.children,
    )
    nodes = [request, *(node for node in following if node.type != Type.HTTP)]
    return any(_notices_failure(node, ctx) for node in nodes)


def _notices_failure(node: Node, ctx: Context) -> bool:
    """A comparison with "declined" does not: it takes no result for a good one."""
    text = "\n".join(wording(node))
    if not any(name in text for name in _RESULT):
        return False
    if ".state(" in text or node.type == Type.IF_DESCRIPTION:
        return True
    if node.type == Type.IF_SCRIPT:
        failed, succeeded = deepcopy(ctx), deepcopy(ctx)
        succeeded[_RESULT[0]] = "ok"
        with suppress(Exception):  # it expects a result of some form
            return bool(node.values["function"](failed)) != bool(node.values["function"](succeeded))
    return False
