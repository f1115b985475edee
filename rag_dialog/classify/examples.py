"""Example phrases, as an owner gives them."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from rag_dialog.text.language import Language, detect_language
from rag_dialog.textfiles import read_text_file

MOST_PHRASES = 20_000
"""The fit takes memory that grows with their square."""

LONGEST_PHRASE = 500

_WORD = re.compile(r"\w")


def _read_if_a_file(value: object, info: ValidationInfo) -> object:
    if not isinstance(value, str | Path):
        return value
    folder: Path = info.context or Path()
    lines = read_text_file(folder / Path(value).expanduser()).split("\n")
    return [line for line in lines if not line.lstrip().startswith("#")]


def _tidy(phrases: tuple[str, ...]) -> tuple[str, ...]:
    for phrase in phrases:
        if len(phrase) > LONGEST_PHRASE:
            raise ValueError(f"'{phrase[:30]}...' is longer than {LONGEST_PHRASE} characters")
    return tuple(dict.fromkeys(" ".join(each.split()) for each in phrases if _WORD.search(each)))


Phrases = Annotated[tuple[str, ...], BeforeValidator(_read_if_a_file), AfterValidator(_tidy)]
"""A list, or the path of a file with one a line."""


def everyday_phrases(language: Language) -> list[str]:
    """Questions and remarks on no subject in particular, to tell an owner's examples from."""
    lines = files(__package__).joinpath("everyday.txt").read_text("utf-8").splitlines()
    return [text for text in lines if detect_language(text) == language]
