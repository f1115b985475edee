"""What counts as a usable message or query."""

from rag_dialog.errors import MessageError
from rag_dialog.text.pasted import telling_lines

LONGEST_MESSAGE = 2000
"""In characters."""


def check_message(message: str, noun: str = "message") -> str:
    text = telling_lines(clean_message(message, noun))
    check_length(text, noun)
    return text


def clean_message(message: str, noun: str = "message") -> str:
    """The message without surrounding space, and with `?` for bytes that were not text."""
    if not isinstance(message, str):
        raise MessageError(f"A {noun} must be a string, not {type(message).__name__}.")
    text = message.strip().strip("\ufeff\u200b").strip()
    if not text:
        raise MessageError(f"The {noun} is empty.")
    return text.encode(errors="replace").decode()


def check_length(text: str, noun: str = "message") -> None:
    if len(text) > LONGEST_MESSAGE:
        raise MessageError(
            f"The {noun} has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}."
        )
