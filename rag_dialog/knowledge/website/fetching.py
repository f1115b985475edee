"""Makes single requests, within limits of size and time. It follows no redirect."""

import gzip
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.website.urls import Site, normalise

AGENT = "rag-dialog"
LARGEST_RESPONSE_BYTES = 100 * 2**20
LONGEST_SILENCE_SECONDS = 20
LONGEST_RESPONSE_SECONDS = 120
LONGEST_PAUSE_SECONDS = 60
MOST_REDIRECTS = 10
GONE = 404, 410

_LOOPBACK = "localhost", "127.0.0.1", "::1"


class FetchError(RagDialogError):
    """Its message completes "Cannot read NAME: "."""


class ServerError(FetchError):
    """The server is down, slow or overloaded."""


class Response(NamedTuple):
    status: int
    headers: httpx.Headers
    charset: str | None
    redirect: str | None
    body: bytes


class Fetcher:
    def __init__(self, site: Site) -> None:
        self._client = httpx.Client(
            auth=site.credentials,
            headers={"User-Agent": AGENT, "Accept-Encoding": "gzip"},
            timeout=LONGEST_SILENCE_SECONDS,
            verify=_authorities(),
            limits=httpx.Limits(max_connections=1),
            trust_env=urlsplit(site.start).hostname not in _LOOPBACK,  # no proxy can reach those
        )
        self._socket: socket.socket | None = None
        self._last = 0.0
        self.delay = 0.0
        """The seconds between two requests."""
        self.downloaded = 0

    def get(
        self,
        url: str,
        headers: Mapping[str, str],
        wanted: Callable[[httpx.Headers], object] = lambda headers: True,
    ) -> Response:
        """A body that is not `wanted` is not downloaded."""
        response = self._request(url, headers, wanted, self.delay)
        pause = response.headers.get("Retry-After", "")
        if response.status in (429, 503) and pause.isdecimal() and len(pause) < 3:
            waited = min(max(int(pause), self.delay), LONGEST_PAUSE_SECONDS)
            response = self._request(url, headers, wanted, waited)
        if response.status >= 500 or response.status in (408, 429):
            raise ServerError(refusal(response.status))
        return response

    def close(self) -> None:
        self._client.close()

    def _request(
        self,
        url: str,
        headers: Mapping[str, str],
        wanted: Callable[[httpx.Headers], object],
        pause: float,
    ) -> Response:
        time.sleep(max(0, self._last + pause - time.monotonic()))
        trace = {"trace": self._trace}
        try:
            with (
                self._deadline(),
                self._client.stream("GET", url, headers=headers, extensions=trace) as response,
            ):
                # Reading a 304's empty body keeps the connection open.
                unchanged = response.status_code == 304
                read = unchanged or (response.is_success and wanted(response.headers))
                body = _read(response) if read else b""
        except httpx.TimeoutException as error:
            raise ServerError(f"the server was silent for {LONGEST_SILENCE_SECONDS} s") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ServerError(_failure(error)) from error
        finally:
            self._last = time.monotonic()
        self.downloaded += len(body)
        moved = response.has_redirect_location
        target = normalise(response.headers["Location"], url) if moved else None
        charset = response.charset_encoding
        return Response(response.status_code, response.headers, charset, target, body)

    def _trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """httpx limits only each wait, so a server could drip a response for ever."""
        late = threading.Event()

        def hang_up() -> None:
            late.set()
            with suppress(OSError):
                if self._socket:
                    self._socket.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(LONGEST_RESPONSE_SECONDS, hang_up)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if late.is_set():
                raise ServerError(f"it took over the limit of {LONGEST_RESPONSE_SECONDS} s")


def refusal(status: int) -> str:
    return f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".strip()


def _authorities() -> ssl.SSLContext:
    """A client that ignores the environment's proxies would also ignore its SSL_CERT_FILE."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise RagDialogError(
            f"Cannot read the certificates in SSL_CERT_FILE ({error.strerror}). "
            "Set it to a PEM file, or unset it."
        ) from error


def _failure(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return f"the request failed ({str(error).rstrip('.')[:200]})"
    return (
        f"its TLS certificate is not trusted ({cause.verify_message.rstrip('.')}); "
        "if it comes from a private authority, set SSL_CERT_FILE to that authority's PEM file"
    )


def gunzip(packed: bytes) -> bytes:
    try:
        body = gzip.GzipFile(fileobj=BytesIO(packed)).read(LARGEST_RESPONSE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FetchError("its compressed data is damaged") from error
    _check_size(len(body))
    return body


def _read(response: httpx.Response) -> bytes:
    """httpx would decompress without a limit."""
    raw = BytesIO()
    for chunk in response.iter_raw():
        raw.write(chunk)
        _check_size(raw.tell())
    coding = response.headers.get("Content-Encoding", "").lower()
    if coding in ("br", "deflate", "zstd", "compress") and raw.tell():
        raise FetchError(f"the server compressed it with {coding}, though asked for gzip")
    return gunzip(raw.getvalue()) if "gzip" in coding else raw.getvalue()


def _check_size(size: int) -> None:
    if size > LARGEST_RESPONSE_BYTES:
        raise FetchError(f"it is over the limit of {LARGEST_RESPONSE_BYTES >> 20} MB")
