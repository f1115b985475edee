"""Texts that are given for everybody, or for each language."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator

from rag_dialog.errors import UsageError
from rag_dialog.text.language import LANGUAGES, Language
from rag_dialog.text.lexicon import entries


def _check(text: object) -> object:
    if isinstance(text, Mapping):
        if unknown := [key for key in text if key not in LANGUAGES]:
            raise ValueError(f"'{unknown[0]}' is not a language; use 'en' or 'zh'")
        if text and all(isinstance(value, str) for value in text.values()):
            return text
    elif isinstance(text, str):
        return text
    raise ValueError("expected a string, or a mapping from 'en' and 'zh' to strings")


Localized = Annotated[str | Mapping[str, str], BeforeValidator(_check)]
"""One text for everybody, or one for each language."""


def check_text(text: object, name: str) -> None:
    try:
        _check(text)
    except ValueError as error:
        raise UsageError(f"{name} is {text!r:.80}: {error}.") from error


PLACEHOLDER = re.compile(r"\{\s*([^{}]*[^{}\s])\s*\}")


def localize(text: Localized, language: Language) -> str:
    if isinstance(text, str):
        return text
    return text.get(language, next(iter(text.values())))


def wordings(text: Localized) -> list[str]:
    return [text] if isinstance(text, str) else list(text.values())


def saying(name: str, case: str | None = None) -> Mapping[str, str]:
    """One of the bot's own texts, in each language. Some have several cases."""
    return {language: own[case] if case else own for language, own in entries()[name].items()}


NOT_FOUND, HANDOVER = saying("say.not_found"), saying("say.handover")
