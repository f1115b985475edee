"""How a server is set up, and its fixed limits."""

import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

import httpx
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
HANDOVER_SECRET = "RAG_DIALOG_HANDOVER_SECRET"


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

    @model_validator(mode="after")
    def _refuse_an_unusable_webhook(self) -> Self:
        if self.handover_url is not None:
            if not _is_web_address(self.handover_url):  # which is not quoted, as it may be secret
                raise ValueError("the hand-over URL must be like https://example.com/hook")
            webhook_key(self.handover_secret or "")
        return self


def webhook_key(secret: str) -> bytes:
    """From a secret as the Standard Webhooks specification writes it."""
    with suppress(ValueError):
        key = b64decode(secret.removeprefix("whsec_"), validate=True)
        if secret.startswith("whsec_") and 24 <= len(key) <= 64:
            return key
    raise ValueError(
        f"hand-overs are signed, so {HANDOVER_SECRET} (`handover_secret`) must be whsec_ and then "
        "24 to 64 bytes in base64; `echo whsec_$(openssl rand -base64 32)` makes one"
    )


def _is_web_address(text: str) -> bool:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        return url.scheme in ("http", "https") and bool(url.host) and 0 <= (url.port or 0) < 2**16
    return False
