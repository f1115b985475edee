"""The sections that urgent routes lead to."""

import logging

from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.routes import Route, Urgent
from rag_dialog.dialogue.state import Background
from rag_dialog.dialogue.texts import localize, wordings
from rag_dialog.errors import UsageError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.language import LANGUAGES, Language

logger = logging.getLogger(__name__)


class RouteSections:
    def __init__(self, urgent: Urgent | None, outline: Outline) -> None:
        routes = urgent.routes if urgent else {}
        self._routes, self._outline = routes, outline
        self.fallback = next((name for name, route in routes.items() if route.in_topic), None)
        self._ids = {
            (name, language): outline.named(localize(route.section, language))
            for name, route in routes.items()
            for language in LANGUAGES
            if route.section
        }
        self.topics = {
            name: [entry.topic for each in LANGUAGES if (entry := self._own(name, each))]
            for name in routes
        }
        self.pressing = [topic for each in self.topics.values() for topic in each]
        """Topics that are answered before any others, the most pressing first."""
        for name, route in routes.items():
            outline.check_headings(wordings(route.in_topic or {}), f"The route '{name}'")

    def __getitem__(self, route: str) -> Route:
        return self._routes[route]

    def find(self, route: str, known: Background) -> Entry | None:
        """If it has gone from the documents, the call for help is still made."""
        if (heading := self._routes[route].in_topic) is None:
            return self._own(route, known.language)
        given = known.thread.given if known.thread else ()
        if not given or not (entry := self._outline.find(given[0], known.language)):
            return None
        wanted = localize(heading, entry.language)
        return next((e for e in self._outline.topic(entry) if wanted in e.section.headings), None)

    def danger_signs(self, known: Background) -> Entry | None:
        """The fallback's section in the topic at hand."""
        current = self.fallback if known.thread and not known.thread.interrupted else None
        return self.find(current, known) if current else None

    def _own(self, route: str, language: Language) -> Entry | None:
        if (name := self._routes[route].section) is None:
            return None
        outline = self._outline
        try:
            found = outline.find(self._ids[route, language], language)
            return found or outline.find(outline.named(localize(name, language)), language)
        except UsageError as error:
            logger.warning("The urgent route '%s' has lost its section. %s", route, error)
            return None
