"""What an owner declares about urgent situations, and the sections that they lead to."""

import logging
from typing import Self

from pydantic import Field, model_validator

from rag_dialog.classify.examples import MOST_PHRASES, Phrases
from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.state import Background
from rag_dialog.dialogue.texts import Localized, localize, saying, wordings
from rag_dialog.dialogue.validation import Names, Table
from rag_dialog.errors import UsageError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.language import LANGUAGES, Language

logger = logging.getLogger(__name__)


class Route(Table, frozen=True):
    examples: Phrases = ()
    section: Localized | None = None
    """A heading path or a record id."""
    in_topic: Localized | None = None
    """A heading of the topic at hand. Such a route takes the alarms that no other clearly fits."""
    text: Localized | None = None
    """Said after the call for help, and before the section if there is one."""
    call: Localized | None = None
    """In place of the bot's usual call for help."""
    after: Names = ()
    """It is watched for only while one of these is the last route that was raised."""
    harmless: Phrases = ()
    """With `after`, these take the place of the bot's."""
    covers: Names = ()
    """Routes that are not added to this one for the same person."""
    signs: Names = ()
    """Routes that are taken for signs of this one, and so do not take over from it."""
    critical: bool = False
    """It is raised in doubt: nothing replaces it, and a clear sign takes over from it."""
    warnings: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.in_topic:
            if self.examples or self.section or self.after:
                raise ValueError("with `in_topic`, it takes no `examples`, `section` or `after`")
            return self
        if not self.examples:
            raise ValueError("it has no examples")
        if self.harmless and not self.after:
            raise ValueError("without `after`, its harmless phrases belong under [urgent]")
        if not (self.section or self.text):
            raise ValueError("it leads nowhere; give it a `section` or a `text`")
        return self


class Urgent(Table, frozen=True):
    routes: dict[str, Route] = Field(min_length=1)
    """The most urgent first."""
    call: Localized = saying("say.call_for_help")
    harmless: Phrases = ()
    threshold: float = Field(0.47, gt=0, le=0.9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in {n for r in self.routes.values() for n in (*r.covers, *r.signs, *r.after)}:
            if name not in self.routes:
                raise ValueError(
                    f"`covers`, `signs` or `after` names '{name}', which is not a route"
                )
        if not all(wording.strip() for wording in wordings(self.call)):
            raise ValueError("`call` is empty, and every urgent reply starts with it")
        if all(route.after or route.in_topic for route in self.routes.values()):
            raise ValueError("every route has `after` or `in_topic`, so none could ever be raised")
        if sum(bool(route.in_topic) for route in self.routes.values()) > 1:
            raise ValueError("only one route may have `in_topic`")
        count = len(self.harmless) + sum(len(r.examples + r.harmless) for r in self.routes.values())
        if count > MOST_PHRASES:
            raise ValueError(f"there are {count:,} phrases, and the limit is {MOST_PHRASES:,}")
        return self

    def call_for(self, route: str) -> Localized:
        return self.routes[route].call or self.call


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
