"""Takes a message at the waiting node, and prepares the walk that follows."""

from rag_dialog import InfoItem, Status
from rag_dialog.flows import Intent, Turn, Understood, clarification
from rag_dialog.plugins.tree import jumps
from rag_dialog.plugins.tree.http_failures import RETRY
from rag_dialog.plugins.tree.keywords import Type
from rag_dialog.plugins.tree.nodes import Node, subtree
from rag_dialog.plugins.tree.position import MUST_ASK, Position
from rag_dialog.plugins.tree.scope import Scope, open_items
from rag_dialog.plugins.tree.walker import Walker


class MessageHandler:
    def __init__(self, scope: Scope, position: Position, turn: Turn, walker: Walker) -> None:
        self._scope, self._position, self._turn, self._walker = scope, position, turn, walker
        self._frame = position.walks[-1].frames[-1]
        self._node = self._frame.node
        self._singles = scope.singles(position)
        self._topic_nodes = [node for node in self._singles if "topic" in node.modifiers]
        running = {*(walk.root for walk in position.walks), *position.delayed}
        self._flows = [f for tree in scope.trees(position) for f in tree.flows if f not in running]
        self._triggers = [
            (Intent(entry["intent"], entry.get("intent_constraint", "")), tree, entry["function"])
            for tree, entry in scope.entries(position, "intent_trigger")
        ]

    def take(self) -> None:
        turn, walker = self._turn, self._walker
        turn.visit(f"The message, at {self._node.label}")
        understood = walker.understood = self._understand()
        switched = self._switch_topic(understood)
        flows = [flow for flow in self._flows if flow.intent in understood.intents]
        diverted = bool(switched or flows)
        self._store(understood, flows, diverted)
        self._run_intent_triggers(understood)
        if understood.wants_to_stop:
            return walker.finish()
        if understood.wants_person:
            turn.hand_over()
        if turn.ended:
            return None
        self._delay(flows)
        went_back = walker.changes.go_back()
        question = "" if went_back or diverted else clarification(understood, turn.ctx.language)
        if self._node.type == Type.MULTI and not (diverted or question):
            walker.addressed = self._node
        if went_back or not walker.addressed:
            status = turn.answer(understood, not_found=self._scope.not_found(self._node))
            once = "never_ask_repeatedly" in self._node.modifiers and not understood.declined
            waits = self._node.type != Type.MULTI and (once or status == Status.CLARIFY)
            walker.silent = self._frame if waits or question else None
            turn.say(question)
        return turn.set_scene(self._scope.scene(self._position))

    def _understand(self) -> Understood:
        node = self._node
        intents = [intent for intent, _, _ in self._triggers] + [f.intent for f in self._flows]
        intents += [t.re_entry for each in self._topic_nodes for t in each.branches if t.re_entry]
        if node.type == Type.MULTI:
            intents += self._scope.loops[node].intents
        own = [RETRY] if node.type == Type.HTTP else node.items
        return self._turn.understand(
            _distinct([*open_items(self._singles), *own]),
            intents,
            waiting=None if node.type == Type.MULTI else own[0],
            later=self._scope.all_items,
        )

    def _switch_topic(self, understood: Understood) -> bool:
        position, ctx = self._position, self._turn.ctx
        for node in self._topic_nodes:
            name = node.item.name
            anew = next((t for t in node.branches if t.re_entry in understood.intents), None)
            named = next(
                (t for t in node.branches if t.intent.text == understood.values.get(name)), None
            )
            if node not in position.passed:
                if anew and not named:
                    ctx[name] = anew.intent.text
            elif topic := anew or (named if named and ctx[name] != named.intent.text else None):
                self._walker.set_aside()
                jumps.park_topic(position, node)
                if anew:
                    self._clear(topic)
                understood.values[name] = ctx[name] = topic.intent.text
                jumps.enter_topic(position, topic)
                return True
        return False

    def _clear(self, topic: Node) -> None:
        """With the trees that it calls, their trigger flows included."""
        position, trees = self._position, self._scope.loaded.trees
        shared = set(self._scope.singles(position))
        nodes = [
            each
            for node in subtree(topic)
            for each in (trees[node].nodes if node in trees else [node])
        ]
        for node in (each for each in nodes if each not in shared):
            for item in node.items:
                del self._turn.ctx[item.name]
            for marks in (position.passed, position.parked):
                marks.pop(node, None)
            for counts in (position.runs, position.askings):
                counts.pop(node.id, None)

    def _store(self, understood: Understood, flows: list[Node], diverted: bool) -> None:
        """After a switch, the items are those of the new topic, and not of the one left."""
        turn, node, frame = self._turn, self._node, self._frame
        for flow in flows:
            self._walker.prepare_flow(flow)
        here = frame in self._position.walks[-1].frames[-1:]
        own = node.items if here and not (diverted and node.type == Type.MULTI) else []
        turn.store(understood, _distinct([*open_items(self._scope.singles(self._position)), *own]))
        if here and node.type == Type.SINGLE:
            declined = understood.declined and "required" not in node.modifiers
            if declined and turn.ctx[node.item.name].state() < 0:
                turn.ctx[node.item.name] = None
            if declined or node.item.name in understood.values:
                frame.marks &= ~MUST_ASK
        self._walker.changes.run_triggers(by_user=True)

    def _run_intent_triggers(self, understood: Understood) -> None:
        for intent, tree, function in self._triggers:
            if intent in understood.intents:
                self._turn.visit(f"The intent trigger for '{intent.text}' ({tree.start.place})")
                self._turn.call(function)
        self._walker.changes.run_triggers()

    def _delay(self, flows: list[Node]) -> None:
        position = self._position
        if flows and not position.delayed:
            position.interrupted, position.earlier = self._node, list(position.passed)
        position.delayed += flows


def _distinct(items: list[InfoItem]) -> list[InfoItem]:
    """Of two with one name the later counts, which is the innermost."""
    return list({item.name: item for item in items}.values())
