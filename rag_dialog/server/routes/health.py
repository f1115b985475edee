"""What an orchestrator and Prometheus ask."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rag_dialog.errors import RagDialogError, UnavailableError
from rag_dialog.server import options
from rag_dialog.server.service import Service


class _Readiness:
    """All who ask during a probe share it, so a store that hangs holds one thread."""

    def __init__(self, service: Service) -> None:
        self._service, self._thread = service, ThreadPoolExecutor(1, "rag-dialog-probe")
        self._probe: asyncio.Future[str | None] | None = None

    async def check(self) -> None:
        if self._probe is None or self._probe.done():
            self._probe = asyncio.wrap_future(self._thread.submit(self._fault))
        done, _ = await asyncio.wait([self._probe], timeout=options.PROBE_SECONDS)
        late = f"A store has not answered for {options.PROBE_SECONDS} s."
        if fault := done.pop().result() if done else late:
            raise UnavailableError(fault)

    def _fault(self) -> str | None:
        bots = self._service._bots
        try:
            for sessions in bots.stores.values():
                sessions.tables.rows("SELECT 1 FROM conversations LIMIT 1")
                sessions.tables.check_room()
            for bot in (each.bot for each in bots):
                with bot._bases.reading():
                    pass
                if bot._has_base and self._service._options.admin_keys:
                    bot.kb._store.database.check_room()
        except RagDialogError as error:
            return str(error)
        return None


def make_router(service: Service) -> APIRouter:
    router, stores = APIRouter(tags=["health"]), _Readiness(service)

    @router.get("/healthz")
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @router.get("/readyz")
    async def readiness() -> dict[str, str]:
        """Every bot's knowledge and conversations can be read, and have room for more."""
        await stores.check()
        return {"status": "ok"}

    @router.get(
        "/metrics",
        dependencies=[Depends(service._guard.watching)],
        response_class=PlainTextResponse,
    )
    async def metrics() -> Response:
        return Response(generate_latest(service._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
