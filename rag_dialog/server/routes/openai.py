"""OpenAI's chat completions and list of models."""

import time
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Response
from pydantic import BaseModel, Field, JsonValue

from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.sessions.session import Taken
from rag_dialog.server.bodies import Body, IdempotencyKey
from rag_dialog.server.events import EVENT_STREAM, finished, streamed
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.resuming import Resumption, Transcript
from rag_dialog.server.service import Service

MOST_MESSAGES = 2000


class ContentPart(BaseModel):
    type: str
    text: str | None = None


class ChatMessage(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None


class CompletionRequest(Body, extra="ignore"):
    """System messages and the parameters of sampling and tools have no effect."""

    model: JsonValue = Field(None, description="A bot's name. A server with one bot ignores it.")
    messages: list[ChatMessage] = Field(max_length=MOST_MESSAGES)
    stream: bool | None = None
    n: Literal[1] | None = None
    user: str | None = Field(None, description="Keeps apart users who say the same things.")


class Details(Reply, frozen=True):
    conversation_id: str
    turn: int
    threshold: float | None
    topic: str | None
    opening: str | None


class Choice(BaseModel):
    index: int = 0
    message: ChatMessage
    finish_reason: Literal["stop"] = "stop"


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    rag_dialog: Details


class _Delta(BaseModel):
    index: int = 0
    delta: dict[str, str]
    finish_reason: Literal["stop"] | None = None


class _Chunk(BaseModel):
    id: str
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    created: int
    model: str
    choices: list[_Delta]
    rag_dialog: Details | None = None


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "rag-dialog"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


def make_router(service: Service) -> APIRouter:
    router, caller = APIRouter(prefix="/v1", tags=["openai"]), Depends(service._guard.chatting)
    bots, created = service._bots, int(time.time())

    @router.get("/models", dependencies=[caller])
    async def list_models() -> Models:
        return Models(data=[Model(id=name, created=created) for name in bots.names])

    @router.get("/models/{id:path}", dependencies=[caller])
    async def read_model(id: str) -> Model:
        return Model(id=bots.named(id).name, created=created)

    @router.post("/chat/completions", response_model=Completion, responses={200: EVENT_STREAM})
    async def complete(
        owner: Annotated[str, caller],
        body: CompletionRequest,
        idempotency_key: IdempotencyKey = None,
        x_stainless_retry_count: Annotated[str, Header(include_in_schema=False)] = "0",
    ) -> Completion | Response:
        """The status and the sources are in `rag_dialog`, which a stream's last chunk has."""
        retried = x_stainless_retry_count != "0"  # OpenAI's SDKs count their attempts
        served = bots.only or bots.named(str(body.model or ""))
        resumption = Resumption(service, served, owner, _read(body, idempotency_key, retried))
        writer = _Writer(resumption, served.name)
        if body.stream:
            return await streamed(resumption.turn(), writer.events, None)
        return writer.completion(await finished(resumption.turn()))

    return router


class _Writer:
    def __init__(self, resumption: Resumption, model: str) -> None:
        self._resumption, self._role = resumption, {"role": "assistant"}
        self._created, self._model = int(time.time()), model

    @property
    def _head(self) -> dict[str, object]:
        id = f"chatcmpl-{self._resumption.id}"
        return {"id": id, "created": self._created, "model": self._model}

    def completion(self, taken: Taken) -> Completion:
        choice = Choice(message=ChatMessage(role="assistant", content=taken.reply.text))
        rest = {"choices": [choice], "rag_dialog": self._details(taken)}
        return Completion.model_validate(self._head | rest)

    def events(self, each: str | Taken) -> Iterator[tuple[None, str]]:
        role, self._role = self._role, {}  # clients add up the deltas, so it is said once
        if isinstance(each, str):
            yield None, self._chunk(_Delta(delta={**role, "content": each}), None)
        else:
            yield None, self._chunk(_Delta(delta=role, finish_reason="stop"), self._details(each))
            yield None, "[DONE]"

    def _chunk(self, delta: _Delta, details: Details | None) -> str:
        chunk = _Chunk.model_validate(self._head | {"choices": [delta], "rag_dialog": details})
        return chunk.model_dump_json(exclude=None if details else {"rag_dialog"})

    def _details(self, taken: Taken) -> Details:
        return Details(
            **dict(taken.reply),
            conversation_id=self._resumption.id,
            turn=taken.number,
            threshold=taken.threshold,
            topic=taken.topic,
            opening=self._resumption.opening,
        )


def _read(request: CompletionRequest, key: str | None, retried: bool) -> Transcript:
    spoken = [each for each in request.messages if each.role in ("user", "assistant")]
    messages = [_text(each) for each in spoken if each.role == "user"]
    if messages and spoken[-1].role != "user":
        raise RefusalError(400, "The last message must be the user's.")
    if messages and not messages[-1]:
        raise RefusalError(400, "The last message has no text. This bot reads no images or files.")
    said = [(each.role, text) for each in spoken if (text := _text(each))]
    last = max((at for at, (role, _) in enumerate(said) if role == "assistant"), default=-1)
    answered = sum(role == "user" for role, _ in said[: last + 1])
    answers = [text for role, text in said if role == "assistant"]
    user = request.user or ""
    told = "\n".join(
        _text(each) for each in request.messages if each.role in ("system", "developer")
    )
    return Transcript([*filter(None, messages)], answered, answers, told, user, key, retried)


def _text(message: ChatMessage) -> str:
    if isinstance(message.content, list):
        return "\n".join(part.text for part in message.content if part.text).strip()
    return (message.content or "").strip()
