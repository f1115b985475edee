"""Clients of a real bot, in this process or over HTTP."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

import httpx

from rag_dialog import Bot, Conversation, RagDialogError, Reply, UsageError


class BotReply(NamedTuple):
    text: str
    items: Mapping[str, object]
    ended: bool


Send = Callable[[str | None], BotReply]
"""One conversation. The first call, with None, starts it and gives any opening."""
Connect = Callable[[], AbstractContextManager[Send]]


def in_process(bot: Bot, timeout: float) -> AbstractContextManager[Connect]:
    def connect() -> AbstractContextManager[Send]:
        chat: Conversation

        def send(message: str | None) -> BotReply:
            nonlocal chat
            if message is None:
                chat = bot.conversation()
            reply = chat.opening or Reply() if message is None else chat.send(message)
            return BotReply(reply.text, chat.items, bool(chat.end_reason))

        return nullcontext(lambda message: _within(timeout, lambda: send(message)))

    return nullcontext(connect)


@contextmanager
def over_http(url: str, key: str | None, timeout: float) -> Iterator[Connect]:
    """It uses the native API, and deletes each conversation afterwards."""

    def call(method: str, path: str, body: object = None) -> Any:
        response = client.request(method, f"v1/{path}", json=body)
        if not response.is_success:
            raise RagDialogError(f"HTTP {response.status_code}: {response.text!r:.200}")
        return response.json() if response.content else None

    @contextmanager
    def connect() -> Iterator[Send]:
        chat = call("POST", "conversations", {})
        path = f"conversations/{chat['id']}"

        def send(message: str | None) -> BotReply:
            if message is None:
                reply, now = chat["opening"] or {"text": ""}, chat
            else:
                reply = call("POST", f"{path}/messages", {"message": message})["reply"]
                now = call("GET", path)
            return BotReply(reply["text"], now["items"], bool(now["end_reason"]))

        yield send
        with suppress(httpx.HTTPError, RagDialogError):
            call("DELETE", path)

    try:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        call("GET", "models")
    except (httpx.HTTPError, httpx.InvalidURL, RagDialogError, ValueError) as error:
        cause = error if isinstance(error, RagDialogError) else type(error).__name__
        raise UsageError(f"No rag-dialog server takes calls at that URL ({cause}).") from None
    with closing(client):
        yield connect


def _within(timeout: float, work: Callable[[], BotReply]) -> BotReply:
    """A thread that hangs is left behind, and does not keep the process alive."""
    result = Future[BotReply]()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:  # even sys.exit() is only this episode's failure
            result.set_exception(error if isinstance(error, Exception) else RuntimeError(error))

    (thread := threading.Thread(target=run, daemon=True)).start()
    thread.join(timeout)
    if not result.done():
        raise TimeoutError(f"no reply in {timeout:g} s")
    return result.result()
