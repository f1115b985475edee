"""Limits how often each client may call."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from ipaddress import IPv6Address, ip_network

from fastapi import Request

from rag_dialog.server.failures import RefusalError

_REMEMBERED_CLIENTS = 10_000


def address_of(request: Request) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    host = request.client.host if request.client else ""
    try:
        address = IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ip_network((address.packed, 64), strict=False))


class RateLimiter:
    """A token bucket for each, which holds a minute's worth."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit, self._clock = a_minute, clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, client: str) -> None:
        now, refill = self._clock(), self._limit / 60
        left, then = self._buckets.pop(client, (self._limit, now))
        left = min(self._limit, left + (now - then) * refill)
        self._buckets[client] = left - (left >= 1), now
        if len(self._buckets) > _REMEMBERED_CLIENTS:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) / refill)
            message = f"The limit is {self._limit:,} requests a minute. Try again in {wait} s."
            raise RefusalError(429, message, wait=wait)
