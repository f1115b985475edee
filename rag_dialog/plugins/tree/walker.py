"""Walks a tree, depth first, until a node waits or the dialogue ends."""

from rag_dialog import DYNAMIC_PROMPT, EXIT_REASON, RagDialogError
from rag_dialog.flows import EndReason, Turn, Understood, fill
from rag_dialog.plugins.tree import jumps
from rag_dialog.plugins.tree.changes import Changes
from rag_dialog.plugins.tree.http_failures import AGAIN, FAILED, GIVEN_UP, RETRY, checks_result
from rag_dialog.plugins.tree.keywords import CONDITIONS, WAITING, Type
from rag_dialog.plugins.tree.nodes import Node, reachable, subtree
from rag_dialog.plugins.tree.outputs import call_http, fill_payload
from rag_dialog.plugins.tree.position import (
    BEGUN,
    BRANCHED,
    MUST_ASK,
    RETEST,
    Frame,
    Position,
    Walk,
)
from rag_dialog.plugins.tree.scope import Scope, open_items, setting

_SPARE_STEPS, _STEPS_A_NODE = 10_000, 10


class Walker:
    """For one turn."""

    def __init__(self, scope: Scope, position: Position, turn: Turn) -> None:
        self._scope, self._position, self._turn, self._ctx = scope, position, turn, turn.ctx
        self.changes = Changes(scope, position, turn)
        self.understood: Understood | None = None
        self.addressed: Node | None = None
        """The multi-turn node that has yet to respond to the message."""
        self.silent: Frame | None = None
        """The one that waits on without restating its question, unless the walk leaves it."""
        self._waiting = False

    def run(self) -> None:
        walks = self._position.walks
        limit = _SPARE_STEPS + _STEPS_A_NODE * len(self._scope.loaded.nodes)
        for _ in range(limit):
            if self._turn.ended or self._waiting:
                return
            frames = walks[-1].frames
            if not frames:
                self._leave()
            elif frames[-1].next >= 0:
                self._descend(frames)
            elif not self._start_delayed(frames[-1].node is self._position.interrupted):
                self._work(frames[-1])
            self.changes.run_triggers()
            if (self._waiting or not self.changes.held_by) and self._go_back():
                self._waiting = False
        node = (walks[-1].frames[-1].node if walks[-1].frames else walks[-1].root).label
        raise RagDialogError(f"{node} failed: the walk took {limit:,} steps without waiting.")

    def finish(self) -> None:
        remarks = setting(self._scope.trees(self._position), "fixed_closing_remarks")
        self._ctx.say(fill(remarks or "", self._ctx))
        self._turn.end()

    def prepare_flow(self, flow: Node) -> None:
        """Clears a trigger flow's items, apart from those that the message gives."""
        shared = set(self._scope.singles(self._position))
        for node in subtree(flow):
            if node.type == Type.SINGLE and node not in shared:
                del self._ctx[node.item.name]
                self._position.passed.pop(node, None)
        self._read_for(flow)

    def set_aside(self) -> None:
        """The dynamic prompt is the waiting node's, and must not steer another."""
        frames = self._position.walks[-1].frames
        if frames and frames[-1].node.type == Type.MULTI and frames[-1].marks & BEGUN:
            frames[-1].prompt = self._ctx[DYNAMIC_PROMPT].as_str() or frames[-1].prompt
            del self._ctx[DYNAMIC_PROMPT]

    def _work(self, frame: Frame) -> None:
        node, runs = frame.node, self._position.runs
        arrived = not frame.marks & BEGUN
        if node.type == Type.MULTI:  # it runs once for each message that it takes
            runs[node.id] = runs.get(node.id, 0) + (node is self.addressed)
        else:
            runs[node.id] = runs.get(node.id, 0) + arrived
        self._turn.visit(node.label, runs[node.id] or 1)
        if frame is not self.silent:
            self.silent = None
        if arrived:
            frame.marks |= BEGUN
            self._call(node, "before_execution")
        if node.type == Type.SINGLE:
            goes_on = self._obtain(frame)
        elif node.type == Type.MULTI:
            goes_on = self._converse(frame, arrived)
        elif node.type == Type.HTTP:
            goes_on = self._request(node, arrived)
        elif node.type in CONDITIONS:
            goes_on = self._test(frame)
        else:
            self._act(node)
            goes_on = True
        if goes_on is not None:
            frame.next = 0 if goes_on else len(node.children)
            self._call(node, "after_execution")
            self.changes.run_triggers()
            if goes_on and self.changes.pending and _handles_clearing(node):
                self.changes.held_by = self.changes.held_by or frame

    def _act(self, node: Node) -> None:
        turn, values, position = self._turn, node.values, self._position
        match node.type:
            case Type.INFORM:
                self._scope.speech.say(turn, values["inform_content"])
            case Type.OUTPUT:
                self._send(values["output_content"])
            case Type.SCRIPT:
                self._note_action()
                turn.call(values["function"])
            case Type.ASK_AGAIN:
                self._ask_again(node)
            case Type.SUB_TREE:
                assert node.callee
                jumps.forget(position, node.callee)
                position.walks.append(Walk.of(node.callee))
                turn.set_scene(self._scope.scene(position))
                self._read_for(node.callee)
            case Type.TRANSFER if self._scope.scene(position).transfer:
                turn.end(EndReason.HANDED_OVER)
            case Type.TERMINATE:
                self.finish()

    def _test(self, frame: Frame) -> bool:
        """Whether its children run."""
        node, untrue = frame.node, self._position.untrue
        if node.type == Type.IF_SCRIPT:
            holds = self._turn.call(lambda ctx: bool(node.values["function"](ctx)))
        else:
            holds = self._turn.judge(node.values["description"])
        untrue.pop(node, None)
        if not holds:
            untrue[node] = None
        return jumps.retested(self._position, frame, holds) if frame.marks & RETEST else holds

    def _note_action(self) -> None:
        position = self._position
        position.acted_on = [item.name for node in position.passed for item in node.items]
        self._turn.note_action()

    def _request(self, node: Node, arrived: bool) -> bool | None:
        """None after a failure that the tree does not check for. The user says what follows."""
        again = self.understood.values.pop(RETRY.name, None) if self.understood else None
        if arrived or again == "yes" or (self.understood and AGAIN.fullmatch(self._ctx.message)):
            self._note_action()
            url, ctx = node.values["url"], self._ctx
            if call_http(url, ctx, node.label) or checks_result(node, self._position, ctx):
                return True
        if not arrived and again == "no":
            self._turn.say(GIVEN_UP)
            self._turn.end()
        elif self._may_wait(node):
            self._turn.say(FAILED)
            self._waiting = True
        return None

    def _obtain(self, frame: Frame) -> bool | None:
        """None while the item is not settled."""
        node, askings = frame.node, self._position.askings
        state = self._ctx[node.item.name].state()
        missing = state < 0 or (not state and "required" in node.modifiers)
        if not (missing or frame.marks & MUST_ASK):
            self._position.passed[node] = None
            return state == 1
        if not self._may_wait(node):
            return None
        if frame is not self.silent:
            self._call(node, "execute_script_before_asking")
            settled = state < 1 and self._ctx[node.item.name].state() == 1
            if not self._may_wait(node) or (settled and not frame.marks & MUST_ASK):
                return None  # the script has cleared an earlier item, or given this one
            speech = self._scope.speech
            speech.say(self._turn, node.values.get("inform_user_before_asking", ""))
            self._send(node.values.get("structured_output_before_asking", ""))
            questions, asked = node.values["system_question"], askings.get(node.id, 0)
            speech.say(self._turn, questions[asked % len(questions)], node.item)
            askings[node.id] = asked + 1
        self._waiting = True
        return None

    def _converse(self, frame: Frame, arrived: bool) -> bool | None:
        node, turn, ctx = frame.node, self._turn, self._ctx
        loop = self._scope.loops[node]
        if frame.prompt and DYNAMIC_PROMPT not in ctx:
            ctx[DYNAMIC_PROMPT] = frame.prompt
        frame.prompt = ""
        if node in self.changes.reopened:
            self.changes.reopened.remove(node)
            self.addressed = node
            del ctx[EXIT_REASON]
        if self.understood and node is self.addressed:
            self.addressed = None
            if loop.respond(turn, self.understood):
                return True
        elif not arrived and ctx[EXIT_REASON].as_str():
            del ctx[DYNAMIC_PROMPT]
            return True
        else:
            del ctx[EXIT_REASON]
            if not self._may_wait(node):
                return None
            if self.understood and arrived:
                turn.store(self.understood, node.items)
            if frame is not self.silent and not self._scope.speech.follow(ctx):
                loop.enter(turn)
        self._waiting = True
        return None

    def _may_wait(self, node: Node) -> bool:
        """Not while an earlier node must be asked again, or a trigger flow is due."""
        self.changes.run_triggers()
        return not (self._go_back() or self._start_delayed(node not in self._position.earlier))

    def _go_back(self) -> bool:
        """That may leave a sub-tree, and its settings with it."""
        if went := self.changes.go_back():
            self._turn.set_scene(self._scope.scene(self._position))
        return went

    def _start_delayed(self, due: bool) -> bool:
        position = self._position
        if not (due and position.delayed):
            return False
        self.set_aside()
        for flow in reversed(position.delayed):
            position.walks.append(Walk.of(flow))
        trigger = next(each for each in position.delayed[0].parents if each.type == Type.TRIGGER)
        self._turn.visit(trigger.label)
        self._call(trigger, "before_execution")
        self._call(trigger, "after_execution")
        position.delayed, position.interrupted, position.earlier = [], None, []
        return True

    def _descend(self, frames: list[Frame]) -> None:
        frame = frames[-1]
        node = frame.node
        if frame.next >= len(node.children):
            frames.pop()
            if frame is self.changes.held_by:
                self.changes.held_by = None
            return
        child = node.children[frame.next]
        frame.next += 1
        if child.type == Type.INTENT:
            if frame.marks & BRANCHED or self._ctx[node.item.name] != child.intent.text:
                return
            frame.marks |= BRANCHED
        if child.topic_node is node:
            self._enter_topic(child)
        else:
            frames.append(Frame(child))

    def _enter_topic(self, topic: Node) -> None:
        jumps.enter_topic(self._position, topic)
        self._turn.set_scene(self._scope.scene(self._position))
        self._read_for(topic)

    def _leave(self) -> None:
        position = self._position
        if len(position.walks) == 1:
            if not self._go_back() and not self._start_delayed(due=True):
                self.finish()
            return
        root = position.walks.pop().root
        if root.topic_node:
            position.passed[root] = None
            left = [topic for topic in position.parked if topic.topic_node is root.topic_node]
            if left:
                self._ctx[root.topic_node.item.name] = left[-1].intent.text
                jumps.enter_topic(position, left[-1])
        self._turn.set_scene(self._scope.scene(position))

    def _ask_again(self, node: Node) -> None:
        name = node.values["infoitem"]
        trees = [*self._scope.loaded.trees.values(), *self._scope.trees(self._position)]
        target = next(tree.owners[name] for tree in reversed(trees) if name in tree.owners)
        if not (target.item.incremental or target.item.json):
            del self._ctx[name]
        self.changes.run_triggers()  # those of a sub-tree that is about to be left
        jumps.ask_again(self._position, target)
        self.changes.held_by = None
        self._turn.set_scene(self._scope.scene(self._position))

    def _read_for(self, root: Node) -> None:
        if self.understood:
            self._turn.store(self.understood, open_items(self._scope.region(root)))

    def _send(self, template: str) -> None:
        if (payload := fill_payload(template, self._ctx)).strip():
            self._turn.send(payload)

    def _call(self, node: Node, key: str) -> None:
        if function := node.values.get(key):
            self._turn.call(function)


def _handles_clearing(node: Node) -> bool:
    """A validator may clear an item, say what was wrong, and only then have it asked again."""
    if node.type in CONDITIONS:
        return True
    below = reachable([node], lambda each: () if each.type in WAITING else each.children)
    return any(each.type == Type.ASK_AGAIN for each in below)
