"""Answers with a turn, whole or as server-sent events."""

from collections.abc import AsyncIterator, Callable, Iterable

from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event

from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.server.failures import as_refusal

_EVENT = {"type": "object", "properties": {name: {"type": "string"} for name in ("event", "data")}}
EVENT_STREAM = {"content": {"text/event-stream": {"schema": _EVENT}}}
"""For OpenAPI."""


async def finished(turn: AsyncIterator[str | Taken]) -> Taken:
    [taken] = [each async for each in turn if isinstance(each, Taken)]
    return taken


async def streamed(
    turn: AsyncIterator[str | Taken],
    events: Callable[[str | Taken], Iterable[tuple[str | None, str]]],
    error_event: str | None,
) -> StreamingResponse:
    """`events` gives names and data. A failure before any text still gets its HTTP status."""
    first = await anext(turn)

    async def body() -> AsyncIterator[bytes]:
        each: str | Taken | None = first
        try:
            while each is not None:
                for name, data in events(each):
                    yield format_sse_event(data_str=data, event=name)
                each = await anext(turn, None)
        except Exception as error:
            data = as_refusal(error).body().model_dump_json()
            yield format_sse_event(data_str=data, event=error_event)

    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(body(), headers=headers, media_type="text/event-stream")
