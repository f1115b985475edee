"""Search, documents and records."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Request, Response

from rag_dialog.errors import ConflictError, MissingError, UsageError
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.records import RECORDS
from rag_dialog.knowledge.indexing.uploads import Uploads
from rag_dialog.knowledge.sections import Source
from rag_dialog.server import bodies
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.options import LARGEST_UPLOAD_BYTES
from rag_dialog.server.service import Service

T = TypeVar("T")

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _BYTES}}


def make_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["knowledge"])
    bots, run = service._bots, service._workers.run

    admin, base = [Depends(service._guard.managing)], Depends(chosen_base(service))

    @router.post("/search", dependencies=[Depends(service._guard.chatting)])
    async def search(body: bodies.Query, bot: bodies.BotName = None) -> list[Source]:
        """The best sections, with no history and no gate."""
        return await run(lambda: bots.named(bot).bot._search(body.query, body.k, body.where))

    @router.get("/documents", dependencies=admin, response_model_exclude_defaults=True)
    async def list_documents(kb: Annotated[KnowledgeBase, base]) -> list[bodies.Document]:
        def work() -> list[bodies.Document]:
            losses = {each.name: list(each.losses) for each in kb._store.documents()}
            sizes = dict.fromkeys(losses, (0, 0)) | kb._store.sizes()
            sizes.pop(RECORDS, None)
            return [
                bodies.Document(name=n, sections=s, passages=p, partial=losses.get(n, []))
                for n, (s, p) in sizes.items()
            ]

        return await run(work)

    @router.put(
        "/documents/{name:path}",
        dependencies=admin,
        status_code=201,
        response_class=Response,
        responses={201: {"description": "Added"}, 204: {"description": "Replaced"}},
        max_body_size=LARGEST_UPLOAD_BYTES,
        openapi_extra=FILE_BODY,
    )
    async def put_document(
        kb: Annotated[KnowledgeBase, base], name: str, request: Request, encoding: str | None = None
    ) -> Response:
        """The body is the file itself, and the name's suffix says its type."""
        uploads, content = Uploads(kb._store, kb._encoder), await file_of(request)
        new = await service._uploads.run(checked(lambda: uploads.put(name, content, encoding)))
        return Response(status_code=201 if new else 204)

    @router.delete("/documents/{name:path}", dependencies=admin, status_code=204)
    async def delete_document(kb: Annotated[KnowledgeBase, base], name: str) -> None:
        await service._uploads.run(lambda: Uploads(kb._store, kb._encoder).delete(name))

    @router.put("/records/{id:path}", dependencies=admin, status_code=204)
    async def put_record(kb: Annotated[KnowledgeBase, base], id: str, body: bodies.Record) -> None:
        await service._records.run(checked(lambda: kb.upsert(id, **dict(body))), id)

    @router.delete("/records/{id:path}", dependencies=admin, status_code=204)
    async def delete_record(kb: Annotated[KnowledgeBase, base], id: str) -> None:
        if not await service._records.run(checked(lambda: kb.delete(id)), id):
            raise MissingError("There is no record with that id.")

    return router


def chosen_base(service: Service) -> Callable[..., Awaitable[KnowledgeBase]]:
    """A dependency that gives the first base of the bot that a request names."""

    async def choose(bot: bodies.BotName = None) -> KnowledgeBase:
        bots = service._bots
        if not (chosen := bots.named(bot).bot)._has_base:
            remedy = "Serve it with --index" if bots.only else "Set `index` in a TOML file for it"
            raise ConflictError(f"This bot has no knowledge base. {remedy}.")
        return chosen.kb

    return choose


async def file_of(request: Request) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise RefusalError(415, "Send the file itself as the body, as `curl -T FILE` does.")
    return await request.body()


def checked(work: Callable[[], T]) -> Callable[[], T]:
    """In these routes, a wrong call can only be the client's."""

    def run() -> T:
        try:
            return work()
        except UsageError as error:
            status = 409 if isinstance(error, ConflictError) else 422
            raise RefusalError(status, str(error)) from error

    return run
