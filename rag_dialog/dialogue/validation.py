"""What every table of settings shares."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, model_validator


def listed(value: object) -> object:
    """One name or path stands for a list of it."""
    return [value] if isinstance(value, str | Path) else value


Names = Annotated[tuple[str, ...], BeforeValidator(listed)]


class Table(BaseModel, frozen=True):
    """A misspelt key is an error that names it."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: object) -> object:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                close = get_close_matches(str(key), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                hint = f"did you mean '{close[0]}'?" if close else f"the settings are {known}"
                raise ValueError(f"'{key}' is not a setting; {hint}")
        return values
