"""ChatTree's three HTTP routes. Whatever fails, they answer with status 200."""

import json
import re
from collections.abc import AsyncIterator, Callable
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from rag_dialog import Reply, UsageError
from rag_dialog.flows import EndReason
from rag_dialog.server import Service

Event = dict[str, object]

_WAIT = "wait_result"
_CODES = {
    None: "go_on_chat",
    EndReason.FINISHED: "end_chat",
    EndReason.HANDED_OVER: "end_chat_by_redirect_to_human",
}
_ASSIGNMENT = re.compile(r"\s*(\{[^{}]+\})\s*=(.*)", re.DOTALL)
_ESCAPE = re.compile(r"%(?:3F|3D|26|7C|25)", re.IGNORECASE)


class _Caller(BaseModel):
    """Every parameter is optional text, so that a wrong one is an `error` too."""

    user_name: str = ""
    access_key: str = ""


class _Begin(_Caller):
    start_tree: str = ""
    infoitem_params: str = ""
    sse: str = "False"
    audio_back: str = "False"


class _Result(_Caller):
    session_id: str = ""


class _Chat(_Result):
    user_input: str = ""
    sse: str = "False"


class _WrongCallError(UsageError):
    pass


def make_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/sapi", tags=["chattree"])

    def admit(request: Request, call: _Caller) -> str:
        if not call.user_name or not call.access_key:
            raise _WrongCallError("Give user_name and access_key.")
        return service.admit(request, call.access_key, call.user_name)

    def explain(error: Exception) -> str:
        return str(error) if isinstance(error, _WrongCallError) else service.explain(error)

    @router.get("/intentchat_begin")
    async def begin(request: Request, call: Annotated[_Begin, Query()]) -> Response:
        async def events() -> AsyncIterator[Event]:
            owner = admit(request, call)
            if not call.start_tree:
                raise _WrongCallError(f"Give start_tree, one of: {', '.join(service.names)}.")
            if _is_true(call.audio_back):
                raise _WrongCallError("This server makes no speech. Give audio_back=False.")
            items = _items(call.infoitem_params)
            session_id, opening = await service.start(owner, items, bot=call.start_tree)
            yield _event(session_id, _WAIT, "", "")
            yield _ending(session_id, opening, new=True)

        return await _respond(events(), _is_true(call.sse), explain)

    @router.get("/intentchat_chat")
    async def chat(request: Request, call: Annotated[_Chat, Query()]) -> Response:
        async def events() -> AsyncIterator[Event]:
            text = ""
            async for each in service.stream(
                admit(request, call), call.session_id, call.user_input
            ):
                if isinstance(each, str):
                    yield _event(call.session_id, _WAIT, text := text + each, each)
                else:
                    yield _ending(call.session_id, each, new=True) | {"return_content_delta": ""}

        return await _respond(events(), _is_true(call.sse), explain)

    @router.get("/intentchat_result")
    async def result(request: Request, call: Annotated[_Result, Query()]) -> Response:
        try:
            reply, first = await service.poll(admit(request, call), call.session_id)
        except Exception as error:
            return JSONResponse(_error(explain(error)))
        return JSONResponse(_ending(call.session_id, reply, new=first))

    return router


async def _respond(
    events: AsyncIterator[Event], sse: bool, explain: Callable[[Exception], str]
) -> Response:
    """A client that polls is answered once the turn is stored, so any replica can take its poll."""

    async def safely() -> AsyncIterator[Event]:
        try:
            async for event in events:
                yield event
        except Exception as error:
            yield _error(explain(error))

    if sse:
        lines = (f"data: {json.dumps(event)}\n\n" async for event in safely())
        headers = {"X-Accel-Buffering": "no"}
        return StreamingResponse(lines, headers=headers, media_type="text/event-stream")
    async for event in safely():
        last = event
    failed = last["return_code"] == "error"
    return JSONResponse(last if failed else _event(str(last["session_id"]), _WAIT, "", ""))


def _event(session_id: str, code: str, text: str, delta: str) -> Event:
    said = {"return_content": text, "return_content_delta": delta}
    return {"return_code": code, **said, "session_id": session_id}


def _ending(session_id: str, reply: Reply | None, new: bool) -> Event:
    reply = reply or Reply()
    event = _event(session_id, _CODES[reply.end_reason], reply.text, reply.text if new else "")
    sends = new and reply.structured_output is not None
    return event | {"structured_output": reply.structured_output} if sends else event


def _error(message: str) -> Event:
    return {"return_code": "error", "return_content": message}


def _is_true(flag: str) -> bool:
    return flag.lower() == "true"


def _items(parameters: str) -> dict[str, str]:
    """Callers percent-encode `?`, `=`, `&` and `|` in a value. Any other % stays as it is."""
    items = {}
    for part in filter(str.strip, parameters.split("|")):
        if not (found := _ASSIGNMENT.fullmatch(part)):
            raise _WrongCallError("infoitem_params is like {a}=1|{b}=2. In a value, | is %7C.")
        items[found[1]] = _ESCAPE.sub(lambda escape: unquote(escape[0]), found[2].strip())
    return items
