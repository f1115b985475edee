"""What an orchestrator and Prometheus ask."""

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rag_dialog.errors import RagDialogError, UnavailableError
from rag_dialog.server.service import Service
from rag_dialog.server.workers import Workers

_WAITING_PROBES = 8


def make_router(service: Service) -> APIRouter:
    router, probes = APIRouter(tags=["health"]), Workers("probe", 1, _WAITING_PROBES)

    def probe() -> None:
        try:
            service._sessions.tables.rows("SELECT 1 FROM conversations LIMIT 1")
            with service._bot._shelf.reading():
                pass
        except RagDialogError as error:
            raise UnavailableError(str(error)) from error

    @router.get("/healthz")
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @router.get("/readyz")
    async def readiness() -> dict[str, str]:
        """The knowledge and the conversations can be read."""
        await probes.run(probe)
        return {"status": "ok"}

    @router.get(
        "/metrics",
        dependencies=[Depends(service._guard.watching)],
        response_class=PlainTextResponse,
    )
    async def metrics() -> Response:
        return Response(generate_latest(service._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
