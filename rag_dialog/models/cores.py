"""How many cores the models may take, and spreading separate runs over them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")


def cores() -> int:
    """As torch and FAISS count them. Processes that each take all slow each other severalfold."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    if threads.isdecimal() and int(threads):
        return int(threads)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_every_core(function: Callable[[_Given], _Made], items: Sequence[_Given]) -> list[_Made]:
    """Too few to keep every core busy take turns, and each then has them all."""
    if cores() == 1 or len(items) < 2 * cores():
        return [*map(function, items)]
    with ThreadPoolExecutor(cores()) as pool:
        return [*pool.map(function, items)]
