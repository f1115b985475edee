"""Chooses which routes a message is matched against."""

from collections.abc import Sequence

from rag_dialog.dialogue.understand.subject.reader import Clause
from rag_dialog.dialogue.urgent.alarms import Alarm, Watch
from rag_dialog.dialogue.urgent.routes import Route, Urgent
from rag_dialog.dialogue.urgent.screening import Screen
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import Scale

CLEAR = 0.7
"""What a route must score to take over from the emergency at hand on a few words."""


class Watches:
    """One for the routes that always hold, and one for each that holds only after others."""

    def __init__(self, urgent: Urgent, encoder: Encoder, scale: Scale) -> None:
        def watch(routes: dict[str, Route], harmless: tuple[str, ...]) -> Watch:
            some = urgent.model_copy(update={"routes": routes, "harmless": harmless})
            return Watch(some, encoder, scale, self._screen)

        self.routes = routes = urgent.routes
        self._screen = Screen(route.examples for route in routes.values() if route.examples)
        always = {n: r for n, r in routes.items() if r.examples and not r.after}
        self._always = watch(always, urgent.harmless)
        self._later = [(r.after, watch({n: r}, r.harmless)) for n, r in routes.items() if r.after]

    def excerpt(self, message: str, current: str | None) -> str:
        """The message, or of a long one the parts that are likeliest to be urgent."""
        watches = [self._always, *(watch for after, watch in self._later if current in after)]
        return self._screen.excerpt(message, lambda text: max(w.level(text) for w in watches))

    def alarms(self, clauses: Sequence[Clause], current: str | None) -> list[Alarm]:
        """`current` is the last route that the conversation raised, if any."""
        alarms = self._always.alarms(clauses)
        if alarms and alarms[0].clearness >= CLEAR and alarms[0].route != current:
            return alarms
        later = (watch.alarms(clauses) for after, watch in self._later if current in after)
        return next((each for each in later if each and each[0].clearness >= CLEAR), alarms)
