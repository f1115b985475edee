"""Turns errors into HTTP statuses, and into bodies of the shape that OpenAI's clients read."""

import logging

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rag_dialog import errors
from rag_dialog.server.options import LARGEST_BODY_BYTES, LARGEST_UPLOAD_BYTES

logger = logging.getLogger(__name__)

_CODES = {
    400: "bad_request",
    401: "no_key",
    403: "forbidden",
    404: "missing",
    405: "wrong_method",
    408: "timeout",
    409: "conflict",
    413: "too_large",
    415: "wrong_type",
    422: "invalid",
    429: "rate_limit",
    502: "llm_failed",
    503: "unavailable",
}
_STATUSES = {errors.MissingError: 404, errors.ConflictError: 409, errors.MessageError: 422}
_FINDINGS_SHOWN = 5


class Problem(BaseModel):
    message: str
    code: str
    type: str


class Failure(BaseModel):
    error: Problem


class RefusalError(errors.RagDialogError):
    """Its message is for the client."""

    def __init__(self, status: int, message: str, code: str = "", wait: int = 1) -> None:
        super().__init__(message)
        self.status, self.code, self.wait = status, code or _CODES.get(status, "failed"), wait

    def body(self) -> Failure:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        message = str(self).encode(errors="replace").decode()
        return Failure(error=Problem(message=message, code=self.code, type=kind))

    def response(self) -> JSONResponse:
        # OpenAI's clients retry a 409 or a 500 unasked, which would run a turn's functions again.
        again = self.status in (429, 503)
        headers = {"Retry-After": str(self.wait)} if again else {"X-Should-Retry": "false"}
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        return JSONResponse(self.body().model_dump(), self.status, headers)


def as_refusal(error: Exception) -> RefusalError:
    """What is not the client's doing goes to the log, as it can name the server's files."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, RequestValidationError):
        return RefusalError(422, _findings(error))
    if isinstance(error, HTTPException):
        return RefusalError(error.status_code, str(error.detail))
    if isinstance(error, errors.OutcomeUnknownError):
        return RefusalError(409, str(error), "outcome_unknown")
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return RefusalError(status, str(error))
    logger.error("A request failed: %s", error, exc_info=error)
    if isinstance(error, errors.UnavailableError):
        return RefusalError(503, "The server's store is busy or out of reach. Try again.")
    if isinstance(error, errors.ModelError):
        return RefusalError(502, "The bot's LLM gave no usable reply. The server's log says why.")
    return RefusalError(500, "The request failed. The server's log says why.")


def too_large() -> RefusalError:
    return RefusalError(
        413,
        f"The body is over the limit: {LARGEST_UPLOAD_BYTES >> 20} MB for a document, "
        f"and {LARGEST_BODY_BYTES >> 20} MB for anything else.",
    )


def _findings(error: RequestValidationError) -> str:
    if isinstance(error.body, bytes):
        return "Send the body as JSON, with the header Content-Type: application/json."
    return "; ".join(
        f"{'.'.join(map(str, each['loc'])):.100}: {each['msg'].removeprefix('Value error, ')}"
        for each in error.errors()[:_FINDINGS_SHOWN]
    )
