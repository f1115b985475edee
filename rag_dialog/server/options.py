"""How a server is set up, and its fixed limits."""

import re
from collections.abc import Mapping
from typing import Self

from pydantic import Field, ValidationError, model_validator

from rag_dialog.dialogue.validation import Names, Table
from rag_dialog.errors import UsageError, explain

LARGEST_BODY_BYTES = 2 * 2**20
LARGEST_UPLOAD_BYTES = 50 * 2**20
DEEPEST_JSON = 64
BODY_PAUSE_SECONDS = 30
DRAIN_SECONDS = 30
WAITING_UPLOADS = 8
RECORD_WRITERS = 2
OWNER_READERS = 2
PROBE_SECONDS = 3

CHAT_KEYS, ADMIN_KEYS = "RAG_DIALOG_CHAT_KEYS", "RAG_DIALOG_ADMIN_KEYS"


class Options(Table, frozen=True):
    name: str = Field("rag-dialog", min_length=1)
    chat_keys: Names = Field((), repr=False)
    admin_keys: Names = Field((), repr=False)
    anonymous: bool = False
    origins: Names = ()
    review: bool = False
    log_text: bool = False
    rate: int = Field(6000, ge=1)
    workers: int = Field(16, ge=1, le=1024)
    queue: int = Field(256, ge=0)
    handover_url: str | None = Field(None, repr=False)
    handover_secret: str | None = Field(None, repr=False)

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:  # which would quote the keys
            raise UsageError(f"In the server's options: {explain(error)}") from None

    @model_validator(mode="after")
    def _refuse_unsafe_keys(self) -> Self:
        if not all(re.fullmatch(r"[!-~]{16,}", key) for key in self.chat_keys + self.admin_keys):
            raise ValueError(
                "a key needs 16 or more ASCII characters and no space; "
                "`openssl rand -hex 30` makes one"
            )
        if set(self.chat_keys) & set(self.admin_keys):
            raise ValueError("a key is for chat or for admin, not for both")
        if self.anonymous and self.chat_keys:
            raise ValueError("`anonymous` lets anybody chat, so it goes with no chat keys")
        if self.review and not self.admin_keys:
            raise ValueError(f"`review` is read with an admin key, so set {ADMIN_KEYS}")
        return self

    @model_validator(mode="after")
    def _refuse_what_is_no_origin(self) -> Self:
        for origin in self.origins:
            if not re.fullmatch(r"[a-z][\w+.-]*://[^/\s*]+", origin):
                raise ValueError(f"an origin is like https://example.com, not '{origin}'")
        return self
