"""Changes to the knowledge that run in the background."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from pydantic import Field

from rag_dialog.errors import ConflictError, MissingError, UsageError
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.uploads import check_name
from rag_dialog.knowledge.website.urls import Site, is_web
from rag_dialog.server import job_steps
from rag_dialog.server.bodies import Body
from rag_dialog.server.failures import RefusalError
from rag_dialog.server.jobs import Job, Jobs
from rag_dialog.server.options import LARGEST_UPLOAD_BYTES
from rag_dialog.server.routes.knowledge import FILE_BODY, checked, chosen_base, file_of
from rag_dialog.server.service import Service

_SPARE_BYTES = 2**28  # of the temporary folder, which indexing needs too
_Batch = Annotated[str | None, Query(max_length=64, description="Files of one batch are one job.")]


class Website(Body):
    # It has no example, which a tool that tests from the schema would have the server crawl.
    url: str = Field(max_length=2000, description="An http or https URL.")


class Crawl(Website):
    exclude: list[str] | None = Field(None, max_length=200)
    max_pages: int | None = Field(None, ge=1)


class Named(Body):
    name: str = Field(max_length=4096, pattern=r"^[^\x00]+$")


def make_router(service: Service) -> APIRouter:
    jobs, base = Jobs(), Depends(chosen_base(service))
    waiting_room = cache(lambda: TemporaryDirectory(prefix="rag-dialog-"))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await jobs.close()
        if waiting_room.cache_info().currsize:
            waiting_room().cleanup()
            waiting_room.cache_clear()

    admin = [Depends(service._guard.managing)]
    router = APIRouter(prefix="/v1/jobs", tags=["jobs"], dependencies=admin, lifespan=lifespan)

    @router.get("")
    async def list_jobs(kb: Annotated[KnowledgeBase, base]) -> list[Job]:
        """Those under way and the last that ended, newest first."""
        return await service._owner.run(lambda: jobs.listed(kb._store))

    @router.delete("/{id}", status_code=204)
    async def dismiss_job(kb: Annotated[KnowledgeBase, base], id: str) -> None:
        """One that is under way is stopped, and the documents that it has finished stay."""
        if not id.isalnum():
            raise MissingError("There is no job with that id.")
        await jobs.dismiss(kb._store, id)

    @router.post(
        "/files", status_code=202, max_body_size=LARGEST_UPLOAD_BYTES, openapi_extra=FILE_BODY
    )
    async def add_file(
        kb: Annotated[KnowledgeBase, base], name: str, request: Request, batch: _Batch = None
    ) -> Job:
        """The body is the file itself, which may be a zip. The name's suffix says its type."""
        checked(partial(check_name, name))()
        file = await asyncio.to_thread(_put_aside, await file_of(request), waiting_room().name)
        try:
            step = partial(job_steps.add_file, kb, name, file)
            return jobs.start(kb._store, "files", name, step, batch)
        except (ConflictError, RefusalError):
            file.unlink()
            raise

    @router.post("/crawl", status_code=202)
    async def crawl_site(kb: Annotated[KnowledgeBase, base], body: Crawl) -> Job:
        """Adds a website, or refreshes it."""
        name, options = _site(body).name, body.model_dump(exclude={"url"})
        sources = checked(lambda: Sources.checked([body.url.strip()], **options))()
        return jobs.start(kb._store, "crawl", name, partial(job_steps.sync, kb, sources), None)

    @router.post("/remove-site", status_code=202)
    async def remove_site(kb: Annotated[KnowledgeBase, base], body: Website) -> Job:
        if (site := _site(body)).start in kb._store.synced:
            raise ConflictError(
                f"The bot is started with {site.name}, which would undo this. Take it out of the "
                "command or the bot's TOML file."
            )
        step = partial(job_steps.remove_site, kb, site.start)
        return jobs.start(kb._store, "remove_site", site.name, step, None)

    @router.post("/delete", status_code=202)
    async def delete_for_good(kb: Annotated[KnowledgeBase, base], body: Named) -> Job:
        """A document of a folder or a site stays out of later syncs, until it is restored."""
        return jobs.start(kb._store, "delete", body.name, partial(job_steps.delete, kb), None)

    @router.post("/restore", status_code=202)
    async def restore_document(kb: Annotated[KnowledgeBase, base], body: Named) -> Job:
        return jobs.start(kb._store, "restore", body.name, partial(job_steps.restore, kb), None)

    return router


def _site(body: Website) -> Site:
    """Anything but a URL would be taken for a path on the server."""
    try:
        return Site.at(body.url if is_web(body.url.strip()) else "")
    except UsageError as error:
        raise RefusalError(422, str(error)) from error


def _put_aside(content: bytes, folder: str) -> Path:
    """Files wait on disk, so that memory holds one of them and not a whole folder."""
    if shutil.disk_usage(folder).free < len(content) + _SPARE_BYTES:
        raise RefusalError(503, "The server's temporary folder has no room for another file.")
    (file := Path(folder, token_hex(16))).write_bytes(content)
    return file
