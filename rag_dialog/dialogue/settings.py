"""A bot's settings, checked in the same way from Python, a TOML file and the command line."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from rag_dialog.classify.examples import MOST_PHRASES, Phrases
from rag_dialog.dialogue.facets import Facet
from rag_dialog.dialogue.items.startup import declare
from rag_dialog.dialogue.routes import Urgent
from rag_dialog.dialogue.texts import (
    HANDOVER,
    NOT_FOUND,
    PLACEHOLDER,
    Localized,
    localize,
    wordings,
)
from rag_dialog.dialogue.validation import Names, Table, listed
from rag_dialog.errors import UsageError, explain
from rag_dialog.knowledge.filters import make_filter
from rag_dialog.models.adapter import SUFFIX, is_adapter
from rag_dialog.models.chat import LLM_TIMEOUT
from rag_dialog.models.names import DEFAULT_RERANKER
from rag_dialog.text.language import LANGUAGES, Language

MOST_SOURCES = 100
KEEP_DAYS = 30.0


def _none_for_false(value: object) -> object:
    return None if value is False else value  # TOML has no None


def _check_history(value: object) -> object:
    if value in ("topics", "last", "all") or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"expected 'topics', 'last', 'all' or a number of messages, not {value!r}")


def _check_where(where: object) -> object:
    make_filter(where)
    return where


def _beside_the_bot(file: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path()
    if not is_adapter(str(found := (folder / file.expanduser()).resolve())):
        raise ValueError(
            f"expected a {SUFFIX} file that `rag-dialog tune` made, and {found} is none"
        )
    return found


HistoryStrategy = Literal["topics", "last", "all"] | int
LanguagePolicy = Literal["quote", "refuse"]


class Settings(Table, frozen=True):
    not_found: Annotated[Localized | None, BeforeValidator(_none_for_false)] = NOT_FOUND
    opening: Localized | None = None
    handover: Localized = HANDOVER
    contacts: dict[str, Localized] = Field(default_factory=dict)
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    top_k: int = Field(3, ge=1, le=MOST_SOURCES)
    history: Annotated[HistoryStrategy, BeforeValidator(_check_history)] = "topics"
    rerank: bool = True
    reranker: str = DEFAULT_RERANKER
    clarify: bool = True
    other_language: LanguagePolicy = "quote"
    urgent: Urgent | None = None
    classifier: Annotated[Path, AfterValidator(_beside_the_bot)] | None = None
    uncovered: Phrases = Field((), max_length=MOST_PHRASES)
    facets: dict[str, Facet] = Field(default_factory=dict)
    warnings: dict[str, str] = Field(default_factory=dict)
    where: Annotated[dict[str, Any], BeforeValidator(_check_where)] = Field(default_factory=dict)
    public_metadata: Names = ()
    startup_items: Annotated[
        tuple[Annotated[Any, BeforeValidator(declare)], ...], BeforeValidator(listed)
    ] = ()
    llm: Any = Field(None, repr=False)
    llm_url: str | None = Field(None, repr=False)
    llm_timeout: float = Field(LLM_TIMEOUT, gt=0, le=3600)
    llm_context: Annotated[int, Field(ge=1024)] | None = None
    write: bool = True
    check: bool = True
    judge: bool = True
    rewrite: bool = False
    second_opinion: bool = False
    background: str = ""
    conversations: str | Path | None = Field(None, repr=False)
    keep_days: float = Field(KEEP_DAYS, gt=0, le=36_500)

    @property
    def refusal(self) -> Localized:
        """For when no LLM answers in place of a text that is not set."""
        return NOT_FOUND if self.not_found is None else self.not_found

    @property
    def scoring(self) -> dict[str, object]:
        """What changes a turn's score, or what follows from it, apart from the models."""
        return {
            "clarify": self.clarify,
            "other_language": self.other_language,
            "uncovered": self.uncovered,
            "facets": {name: list(facet.values) for name, facet in self.facets.items()},
            "where": make_filter(self.where),
            "rewrite": self.rewrite,
        }

    @model_validator(mode="after")
    def _refuse_a_missing_llm(self) -> Self:
        for name in ("llm_url", "rewrite", "second_opinion"):
            if self.llm is None and getattr(self, name):
                raise ValueError(f"`{name}` needs `llm`, such as 'openai:NAME'")
        return self

    @model_validator(mode="after")
    def _refuse_routes_that_nothing_raises(self) -> Self:
        if self.urgent and not self.classifier:
            routes = self.urgent.routes
            for name in (name for name, route in routes.items() if route.label):
                raise ValueError(f"the route '{name}' has a `label`, which needs `classifier`")
            if all(route.after or route.in_topic for route in routes.values()):
                raise ValueError(
                    "every route has `after` or `in_topic`, so none could ever be raised"
                )
        return self

    @model_validator(mode="after")
    def _refuse_unknown_contacts(self) -> Self:
        """An urgent reply must never tell somebody to call "{ambulanse}"."""
        for name, contact in self.contacts.items():
            if name in type(self).model_fields:
                raise ValueError(f"'{name}' is a setting, so it must come before [contacts]")
            if not all(wording.strip() for wording in wordings(contact)):
                raise ValueError(f"the contact '{name}' is empty")
        routes = self.urgent.routes.values() if self.urgent else ()
        texts = (
            [self.urgent.call, self.urgent.caution, self.urgent.meanwhile] if self.urgent else []
        )
        texts += [text for route in routes for text in (route.call, route.text, route.question)]
        for wording in (each for text in texts if text for each in wordings(text)):
            if unknown := set(PLACEHOLDER.findall(wording)) - self.contacts.keys():
                raise ValueError(
                    f"an urgent text has {{{unknown.pop()}}}, which is not in `contacts`"
                )
        return self

    @classmethod
    def checked(cls, values: Mapping[str, object], file: Path | None = None) -> Self:
        """`file` is where the values are from. Files of phrases are looked for beside it."""
        try:
            return cls.model_validate(values, context=file and file.parent)
        except ValidationError as error:
            where = file or "the bot's settings"
            raise UsageError(f"In {where}: {explain(error)}") from error

    def say(self, text: Localized, language: Language) -> str:
        """A configured text, with its contacts filled in. Other braces stay as they are."""

        def fill(match: re.Match[str]) -> str:
            return localize(self.contacts.get(match[1], match[0]), language)

        return PLACEHOLDER.sub(fill, localize(text, language))

    def say_to_anyone(self, text: Localized) -> str:
        """For what is said before the user's language is known."""
        written = ["en"] if isinstance(text, str) else list(text)
        languages = sorted((each for each in LANGUAGES if each in written), key=written.index)
        return "\n\n".join(self.say(text, language) for language in languages)
