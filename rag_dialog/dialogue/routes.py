"""What an owner declares about urgent situations."""

from typing import Self

from pydantic import Field, model_validator

from rag_dialog.classify.examples import MOST_PHRASES, Phrases
from rag_dialog.dialogue.texts import Localized, saying, wordings
from rag_dialog.dialogue.validation import Names, Table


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
