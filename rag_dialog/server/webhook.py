"""Posts hand-overs to the owner's webhook, as the Standard Webhooks specification has it."""

import asyncio
import hmac
import json
import logging
import random
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx

from rag_dialog.dialogue.sessions.handovers import Claim, claim_due, read_transcript, settle
from rag_dialog.dialogue.sessions.stored import StoredSessions
from rag_dialog.errors import RagDialogError
from rag_dialog.server.bots import Bots
from rag_dialog.server.options import Options, webhook_key

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15
POLL_SECONDS = 1.0

_MINUTE, _HOUR = 60, 3600
# Short at first, as a visitor is waiting.
_WAITS = 5, 30, 2 * _MINUTE, 10 * _MINUTE, 30 * _MINUTE, 2 * _HOUR, 6 * _HOUR, *[24 * _HOUR] * 2
_LEASE_SECONDS = 60
_AT_ONCE = 8
_STORE_DOWN_SECONDS = 10
_LONGEST_ERROR = 200


@asynccontextmanager
async def delivering(bots: Bots, options: Options) -> AsyncIterator[None]:
    """At its end, the attempts that have begun are finished."""
    if not (options.handover_url and options.handover_secret):
        yield
        return
    # httpx's own time-outs are for each read, so a receiver that trickles would pass them.
    async with httpx.AsyncClient(timeout=None, follow_redirects=False) as client:
        webhook = _Webhook(client, options.handover_url, webhook_key(options.handover_secret))
        tasks = []
        for location, sessions in bots.stores.items():
            names = {
                b.sessions.label: b.name for b in bots if b.sessions.tables.location == location
            }
            tasks.append(asyncio.create_task(webhook.keep_delivering(sessions, names)))
        try:
            yield
        finally:
            webhook.stopping.set()
            await asyncio.wait(tasks, timeout=TIMEOUT_SECONDS + 1)


def sign(key: bytes, id: str, timestamp: int, body: bytes) -> dict[str, str]:
    signature = hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


class _Webhook:
    def __init__(self, client: httpx.AsyncClient, url: str, key: bytes) -> None:
        self._client, self._url, self._key = client, url, key
        self.stopping = asyncio.Event()

    async def keep_delivering(self, sessions: StoredSessions, names: dict[str, str]) -> None:
        """`names` are those of the store's bots, by their labels."""
        while not self.stopping.is_set():
            try:
                claims = await asyncio.to_thread(
                    claim_due, sessions, [*names], _AT_ONCE, _LEASE_SECONDS
                )
                await asyncio.gather(*(self._deliver(sessions, c, names[c.label]) for c in claims))
                pause = 0 if claims else POLL_SECONDS
            except Exception as error:  # whatever it is, later hand-overs must still go out
                logger.warning("Hand-overs could not be sent: %s", error, exc_info=error)
                pause = _STORE_DOWN_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), pause)

    async def _deliver(self, sessions: StoredSessions, claim: Claim, bot: str) -> None:
        error, wait = await self._attempt(sessions, claim, bot)
        await asyncio.to_thread(settle, sessions, claim, error, wait)
        fields = {"bot": bot, "handover": claim.id, "attempt": claim.attempt, "error": error}
        level = logging.WARNING if error else logging.INFO
        logger.log(level, "hand-over failed" if error else "handed over", extra={"fields": fields})

    async def _attempt(
        self, sessions: StoredSessions, claim: Claim, bot: str
    ) -> tuple[str | None, float | None]:
        """What went wrong, if anything, and the seconds until the next attempt, if there is one."""
        try:
            response = await self._post(
                claim.id, await asyncio.to_thread(_body, sessions, claim, bot)
            )
        except TimeoutError:
            return f"Timeout ({TIMEOUT_SECONDS} s)", _wait(claim.attempt)
        except (httpx.HTTPError, OSError, RagDialogError) as error:
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")
            return cause[:_LONGEST_ERROR], _wait(claim.attempt)
        if response.is_success:
            return None, None
        gone = response.status_code == httpx.codes.GONE
        wait = None if gone else _wait(claim.attempt, response.headers.get("retry-after", ""))
        return f"HTTP {response.status_code}", wait

    async def _post(self, id: str, body: bytes) -> httpx.Response:
        """The response's body is not read, so it may be of any size."""
        headers = {"content-type": "application/json"} | sign(self._key, id, int(time.time()), body)
        request = self._client.stream("POST", self._url, content=body, headers=headers)
        async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
            return response


def _body(sessions: StoredSessions, claim: Claim, bot: str) -> bytes:
    data = {
        "id": claim.id,
        "bot": bot,
        "conversation": claim.handle,
        "message": claim.message,
        "transcript": [dict(each) for each in read_transcript(sessions, claim)],
        "items": claim.items,
    }
    event = {"type": "conversation.handed_over", "timestamp": claim.time.isoformat(), "data": data}
    return json.dumps(event, ensure_ascii=False).encode(errors="replace")


def _wait(attempt: int, retry_after: str = "") -> float | None:
    if attempt > len(_WAITS):
        return None
    asked = min(float(retry_after), _WAITS[-1]) if retry_after.isdecimal() else 0
    return max(asked, _WAITS[attempt - 1] * random.uniform(1, 1.2))
