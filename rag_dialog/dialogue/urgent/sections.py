"""The sections that urgent routes lead to."""

import logging
from collections.abc import Mapping, Sequence

from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import localize, wordings
from rag_dialog.dialogue.urgent.routes import Route
from rag_dialog.errors import UsageError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.language import LANGUAGES, Language
from rag_dialog.text.terms import terms

logger = logging.getLogger(__name__)

_NAMING = 0.3  # of a title's words: "chest" alone does not name "Heart attack (chest pain)"


class RouteSections:
    def __init__(self, routes: Mapping[str, Route], outline: Outline) -> None:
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
        for name, route in routes.items():
            outline.check_headings(wordings(route.in_topic or {}), f"The route '{name}'")

    def find(self, route: str, state: State) -> Entry | None:
        """If it has gone from the documents, the call for help is still made."""
        if (heading := self._routes[route].in_topic) is None:
            return self._own(route, state.language)
        given = state.thread.given if state.thread else ()
        if not given or not (entry := self._outline.find(given[0], state.language)):
            return None
        wanted = localize(heading, entry.language)
        return next((e for e in self._outline.topic(entry) if wanted in e.section.headings), None)

    def danger_signs(self, state: State) -> Entry | None:
        """The fallback's section in the topic at hand."""
        current = self.fallback if state.thread and not state.thread.interrupted else None
        return self.find(current, state) if current else None

    def signs_of(self, route: str) -> Sequence[str]:
        return self._routes[route].signs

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


def names_it(message: str, entry: Entry) -> bool:
    title = {term for term in entry.title_terms if len(term) > 1}
    return len(title & set(terms(message))) > _NAMING * len(title)
