"""What an owner sets for a bot's widget. See docs/widget.md."""

import re
from contextlib import suppress
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    HttpUrl,
    StringConstraints,
    ValidationError,
    model_validator,
)

from rag_dialog.dialogue.sessions.preferences import read_preference, save_preference
from rag_dialog.server.bodies import Body
from rag_dialog.server.bots import ServedBot

_PREFERENCE = "widget"
_ORIGIN = re.compile(r"(https?://[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::\d+)?)/")  # all that a CSP can name


def _as_origin(text: str) -> str:
    """As a browser spells it: in lower case and Punycode, and without a default port."""
    with suppress(ValidationError):
        if found := _ORIGIN.fullmatch(str(HttpUrl(text))):
            return found[1]
    raise ValueError(
        f"an origin is like https://www.example.com, with no path and no *, not '{text:.80}'"
    )


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


_Origin = Annotated[str, StringConstraints(max_length=300), AfterValidator(_as_origin)]
_Starter = Annotated[str, StringConstraints(max_length=200)]


class WidgetSettings(Body, str_strip_whitespace=True):
    enabled: bool = False
    origins: Annotated[list[_Origin], AfterValidator(_distinct)] = Field(
        [], max_length=50, description="The sites that may show it."
    )
    name: str = Field("", max_length=100, description="By default the bot's.")
    color: str = Field("#2457d6", pattern="^#[0-9a-fA-F]{6}$")
    greeting: str = Field("", max_length=2000)
    starters: Annotated[list[_Starter], AfterValidator(_distinct)] = Field([], max_length=10)
    rate: int = Field(30, ge=1, le=100_000, description="Messages a minute from one address.")

    @model_validator(mode="after")
    def _refuse_to_show_it_nowhere(self) -> Self:
        if self.enabled and not self.origins:
            raise ValueError("to enable the widget, give at least one origin")
        return self

    @property
    def text_color(self) -> str:
        """White or black, whichever contrasts more by WCAG 2. That is always over 4.5 to 1."""
        channels = (each / 255 for each in bytes.fromhex(self.color[1:]))
        red, green, blue = (
            each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4
            for each in channels
        )
        lightness = 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
        return "#ffffff" if 1.05 / lightness >= lightness / 0.05 else "#000000"


def read_settings(served: ServedBot) -> WidgetSettings:
    stored = read_preference(served.sessions, _PREFERENCE)
    settings = WidgetSettings.model_validate_json(stored or "{}")
    return settings.model_copy(update={"name": settings.name or served.name[:100]})


def save_settings(served: ServedBot, settings: WidgetSettings) -> WidgetSettings:
    save_preference(served.sessions, _PREFERENCE, settings.model_dump_json())
    return read_settings(served)
