"""The errors that a user can act on. Each message says what failed and what to do next."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class RagDialogError(Exception):
    """The work failed: a model, a file or an index could not be used."""


class UsageError(RagDialogError, ValueError):
    """The call itself was wrong: a missing path, a bad setting or an unusable message."""


class MessageError(UsageError):
    """A message or a query is empty, too long, or not text."""


class ConflictError(UsageError):
    """The call does not fit what has gone before, such as the end of a conversation."""


class MissingError(UsageError):
    """What the call names is not there: it never was, has been deleted, or has expired."""


class OutcomeUnknownError(RagDialogError):
    """A turn with this idempotency key began and stored no reply. Its functions may have run."""


class UnavailableError(RagDialogError):
    """A database is out of reach, or something is busy. The same call may succeed later."""


class FlowError(RagDialogError):
    """An author's function raised. The message may quote what the user said."""


class ModelError(RagDialogError):
    """An LLM gave no usable reply. `status` is the HTTP status, if its server gave one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def explain(error: ValidationError) -> str:
    """Pydantic's findings on one line, each led by the key that it concerns."""
    findings = []
    for found in error.errors():
        key = ".".join(str(part) for part in found["loc"])
        reason = found["msg"].removeprefix("Value error, ")
        findings.append(f"{key}: {reason}" if key else reason)
    return "; ".join(findings)
