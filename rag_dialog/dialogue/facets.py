"""What an owner declares about the ways in which one procedure differs, such as by age."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from rag_dialog.dialogue.texts import Localized
from rag_dialog.dialogue.validation import Names, Table


class Value(Table, frozen=True):
    headings: Names = ()
    """A section is marked with this value if one of these is on its heading path."""
    words: Names = ()
    people: Names = ()
    """Words too, but each is a particular person: "my wife" is not "my dad"."""
    years: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    """The ages that it covers, from the first up to but not including the second."""
    within: str | None = None
    """A wider value, whose words may loosely mean this one."""


class Facet(Table, frozen=True):
    values: dict[str, Value] = Field(min_length=1)
    default: str | None = None
    """Assumed when nothing is known and the bot does not ask."""
    question: Localized | None = None
    """Without one, it is never asked for."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in (self.default, *(value.within for value in self.values.values())):
            if name is not None and name not in self.values:
                raise ValueError(f"'{name}' is not one of the values {', '.join(self.values)}")
        for name, value in self.values.items():
            if value.within == name or (value.years and value.years[0] >= value.years[1]):
                raise ValueError(f"'{name}' must be within another value, and its years must rise")
        return self

    @property
    def by_age(self) -> bool:
        return any(value.years for value in self.values.values())

    @property
    def personal(self) -> bool:
        """Whether another value means another person."""
        return self.by_age or any(value.people for value in self.values.values())

    def marks(self, headings: Sequence[str]) -> list[str]:
        return [name for name, value in self.values.items() if set(value.headings) & set(headings)]

    def overlap(self, one: str, other: str) -> bool:
        return other in (one, self.values[one].within) or self.values[other].within == one


Facets = Mapping[str, Facet]


class Subject(BaseModel, frozen=True):
    """Whom or what the conversation is about."""

    person: str | None = None
    values: dict[str, str] = {}
    exact: tuple[str, ...] = ()
    """The facets whose value was given as an age or chosen, and not guessed from a word."""

    def choosing(self, name: str, facet: Facet, headings: Sequence[str]) -> "Subject":
        """After the user has picked the section under these headings."""
        marks = facet.marks(headings)
        if not marks:
            return self
        widest = [value for value in marks if facet.values[value].within not in marks]
        value = facet.default if facet.default in marks else (widest or marks)[0]
        exact = (*self.exact, name) if len(marks) == 1 else self.exact
        return self.model_copy(update={"values": {**self.values, name: value}, "exact": exact})
