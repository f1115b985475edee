"""Shows the owner where the knowledge comes from, and each document as it was read."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from rag_dialog.errors import MissingError
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.deleting import deleted_documents
from rag_dialog.knowledge.indexing.files import FILE_TYPES, printable
from rag_dialog.knowledge.indexing.unread import Unread, read_unread
from rag_dialog.knowledge.stores.rows import PLACED_COLUMNS, read_placed
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.urls import is_web, readable
from rag_dialog.server import bodies
from rag_dialog.server.options import LARGEST_UPLOAD_BYTES
from rag_dialog.server.rendering import render_markdown
from rag_dialog.server.routes.knowledge import chosen_base
from rag_dialog.server.service import Service

Origin = Literal["folder", "site", "upload"]
_Limit = Annotated[int, Query(ge=1, le=200)]
_Offset = Annotated[int, Query(ge=0, le=2**31)]


class SourceSummary(BaseModel):
    kind: Origin
    name: str
    url: str | None
    documents: int
    configured: bool = Field(description="Whether the bot syncs it each time that it starts.")
    unread: Unread


class SourceList(BaseModel):
    sources: list[SourceSummary]
    documents: int
    deleted: list[str] = Field(description="The documents that syncs leave out until restored.")
    types: list[str] = Field(
        default=FILE_TYPES.split(", "), description="The suffixes that can be read."
    )
    largest_bytes: int = LARGEST_UPLOAD_BYTES


class DocumentSummary(BaseModel):
    name: str
    origin: Origin
    url: str | None
    sections: int
    partial: list[str] = Field(description="What was left out when it was read.")


class DocumentPage(BaseModel):
    documents: list[DocumentSummary]
    total: int


class ReadSection(BaseModel):
    id: str
    headings: list[str]
    html: str
    pages: list[int]
    questions: list[str]


class FoundSection(BaseModel):
    id: str
    document: str
    headings: list[str]
    html: str


class SectionPage(BaseModel):
    document: DocumentSummary
    sections: list[ReadSection]


def make_router(service: Service) -> APIRouter:
    router = APIRouter(
        prefix="/v1/sources", tags=["knowledge"], dependencies=[Depends(service._guard.managing)]
    )
    base, run = Depends(chosen_base(service)), service._owner.run

    @router.get("")
    async def list_sources(kb: Annotated[KnowledgeBase, base]) -> SourceList:
        return await run(lambda: _sources(kb._store))

    @router.get("/documents")
    async def find_documents(
        kb: Annotated[KnowledgeBase, base],
        q: Annotated[str, Query(max_length=500, description="Words of the name.")] = "",
        partial: Annotated[bool, Query(description="Only those with something left out.")] = False,
        limit: _Limit = 50,
        offset: _Offset = 0,
    ) -> DocumentPage:
        def work() -> DocumentPage:
            words, store = q.casefold().split(), kb._store
            found = [each for each in store.documents() if each.losses or not partial]
            found = [each for each in found if all(w in each.name.casefold() for w in words)]
            page = [_summary(store, each) for each in found[offset : offset + limit]]
            return DocumentPage(documents=page, total=len(found))

        return await run(work)

    @router.get("/sections")
    async def read_sections(
        kb: Annotated[KnowledgeBase, base], name: str, limit: _Limit = 50, offset: _Offset = 0
    ) -> SectionPage:
        """A document as it was read."""
        return await run(lambda: _sections(kb._store, name, limit, offset))

    @router.post("/search")
    async def find_sections(body: bodies.Query, bot: bodies.BotName = None) -> list[FoundSection]:
        """Those of /v1/search, rendered."""

        def work() -> list[FoundSection]:
            found = service._bots.named(bot).bot._search(body.query, body.k, body.where)
            return [FoundSection(**dict(each), html=render_markdown(each.text)) for each in found]

        return await run(work)

    return router


def _sources(store: Store) -> SourceList:
    query, deleted = (
        "SELECT source, count(*) FROM documents GROUP BY source",
        deleted_documents(store),
    )
    counts, synced = Counter(dict(store.database.rows(query))), set(map(str, list(store.synced)))
    sources = [
        SourceSummary(
            kind=_origin(source),
            name=readable(source) if is_web(source) else printable(Path(source).name),
            url=source if is_web(source) else None,
            documents=counts[source],
            configured=source in synced,
            unread=read_unread(store, source),
        )
        for source in sorted({*counts, *synced, *filter(is_web, deleted.values())})
    ]
    return SourceList(sources=sources, documents=counts.total(), deleted=sorted(deleted))


def _sections(store: Store, name: str, limit: int, offset: int) -> SectionPage:
    query = f"SELECT {PLACED_COLUMNS} FROM sections WHERE document = ? ORDER BY position, key"
    with store.database.transaction(write=False):
        if "\0" in name or not (document := store.document(name)):
            raise MissingError("There is no document of that name.")
        rows = store.database.rows(f"{query} LIMIT ? OFFSET ?", name, limit, offset)
        summary = _summary(store, document)
    sections = [
        ReadSection(
            id=each.id,
            headings=list(each.headings),
            html=render_markdown(each.text),
            pages=list(each.pages),
            questions=each.wordings,
        )
        for each in (read_placed(row).section for row in rows)
    ]
    return SectionPage(document=summary, sections=sections)


def _summary(store: Store, document: Document) -> DocumentSummary:
    query = "SELECT count(*) FROM sections WHERE document = ?"
    [(sections,)] = store.database.rows(query, document.name)
    return DocumentSummary(
        name=document.name,
        origin=_origin(document.source),
        url=document.url or None,
        sections=sections,
        partial=list(document.losses),
    )


def _origin(source: str) -> Origin:
    return "site" if is_web(source) else "folder" if source else "upload"
