"""Runs the owner's changes to an index in the background, and keeps their progress in it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from secrets import token_hex
from threading import Event
from typing import Literal

from pydantic import BaseModel, Field

from rag_dialog.errors import ConflictError, RagDialogError, UsageError
from rag_dialog.knowledge.indexing.spool import StoppedError
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import SYNC_STATE
from rag_dialog.knowledge.website.errors import SiteError
from rag_dialog.progress import Stage, listening
from rag_dialog.server.failures import Problem, RefusalError, as_refusal
from rag_dialog.server.options import DRAIN_SECONDS
from rag_dialog.server.workers import Workers

logger = logging.getLogger(__name__)

Kind = Literal["files", "crawl", "remove_site", "delete", "restore"]

_PREFIX = f"{SYNC_STATE}job "
_MOST_OPEN = 1000
_MOST_KEPT = 20
_SAVE_SECONDS = 1
_SILENT_SECONDS = 120  # after which the server that ran it is taken to be gone


class Job(BaseModel):
    id: str = Field(default_factory=lambda: token_hex(8))
    kind: Kind
    name: str = Field(description="Of the site or the document, or of the file now being read.")
    state: Literal["waiting", "running", "done", "failed", "interrupted"] = "waiting"
    stage: Stage | None = None
    done: int = Field(default=0, description="The pages or sections of this stage so far.")
    total: int = Field(default=0, description="0 while it is not known.")
    steps: int = Field(default=0, description="The files that it has been given, or else 1.")
    steps_done: int = 0
    documents: int = Field(default=0, description="Those that it added, changed or removed.")
    failures: int = 0
    failed: dict[str, str] = Field(
        default={}, description="The first that failed, each with the cause."
    )
    error: Problem | None = None
    started: float = Field(default_factory=time.time)
    updated: float = Field(default_factory=time.time)

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "running")


Step = Callable[[Job, Event], None]
"""It notes its results in the job, and ends early once the event is set."""


@dataclass
class _Run:
    job: Job
    store: Store
    batch: str | None
    steps: deque[Step] = field(default_factory=deque)
    stop: Event = field(default_factory=Event)
    task: asyncio.Task[None] | None = None
    saved: bool = False


class Jobs:
    """One thread takes the jobs' steps in turn, so a deletion does not wait for a whole folder."""

    def __init__(self) -> None:
        self._worker = Workers("work", 1, _MOST_OPEN)
        self._saver = Workers("work", 1, _MOST_OPEN)  # it may wait for the worker's commit
        self._runs: dict[str, _Run] = {}

    def start(self, store: Store, kind: Kind, name: str, step: Step, batch: str | None) -> Job:
        """Steps of one `batch` make one job."""
        alike = (r for r in self._runs.values() if (r.store, r.batch) == (store, batch))
        run = next((each for each in alike if batch and not each.job.error), None)
        if run and run.stop.is_set():
            raise ConflictError("This job has been cancelled.")
        if sum(bool(each.task) for each in self._runs.values()) >= _MOST_OPEN:
            raise RefusalError(503, f"{_MOST_OPEN:,} jobs are waiting. Try later.", "overloaded")
        run = run or _Run(Job(kind=kind, name=name), store, batch)
        self._runs[run.job.id] = run
        run.steps.append(step)
        run.job.steps += 1
        run.job.state = run.job.state if run.job.is_open else "waiting"
        run.task = run.task or asyncio.create_task(self._carry_out(run))
        return run.job.model_copy(deep=True)

    def listed(self, store: Store) -> list[Job]:
        """Those of every replica, newest first."""
        runs = [each for each in list(self._runs.values()) if each.store is store]
        unsaved = [each for each in runs if each.task or not each.saved]
        jobs = {job.id: job for job in _stored(store)}
        jobs |= {each.job.id: each.job.model_copy(deep=True) for each in unsaved}
        for run in (each for each in runs if each.stop.is_set()):
            jobs.pop(run.job.id, None)
        return sorted(jobs.values(), key=lambda job: -job.started)

    async def dismiss(self, store: Store, job_id: str) -> None:
        """The replica that runs it stops when it finds its row gone."""

        def drop() -> None:
            with store.writing() as writes:
                writes.drop_setting(_PREFIX + job_id)

        if (run := self._runs.get(job_id)) and run.store is store:
            if run.task:
                run.stop.set()
            else:
                del self._runs[job_id]
        await self._saver.run(drop)

    async def close(self) -> None:
        runs = [each for each in self._runs.values() if each.task and not each.stop.is_set()]
        for run in runs:
            run.stop.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await asyncio.gather(*(each.task for each in self._runs.values() if each.task))
                for run in runs:
                    run.job.state = "interrupted" if run.job.is_open else run.job.state
                    await self._save(run)
                for pool in (self._worker, self._saver):
                    await pool.drain()

    async def _carry_out(self, run: _Run) -> None:
        job = run.job
        while run.steps:
            saving = asyncio.create_task(self._keep_saving(run))
            try:
                while run.steps:  # a stopped step still runs, to let go of its file
                    await self._worker.run(partial(_take, run.steps.popleft(), run))
            finally:
                saving.cancel()
            if not run.stop.is_set():
                job.state, job.stage = "failed" if job.error else "done", None
                await self._save(run)
        run.task = None
        for ended in [id for id, each in self._runs.items() if not each.task][:-_MOST_KEPT]:
            del self._runs[ended]

    async def _keep_saving(self, run: _Run) -> None:
        await asyncio.sleep(_SAVE_SECONDS * run.saved)
        while not run.stop.is_set():
            await self._save(run)
            await asyncio.sleep(_SAVE_SECONDS)

    async def _save(self, run: _Run) -> None:
        try:
            await self._saver.run(partial(_save, run))
        except RagDialogError as error:
            logger.warning("A job's progress could not be saved: %s", error)


def _take(step: Step, run: _Run) -> None:
    def advance(stage: Stage, done: int, total: int) -> None:
        if run.stop.is_set():
            raise StoppedError
        job.stage, job.done, job.total = stage, done, total

    job = run.job
    job.state, job.stage, job.done, job.total = "running", None, 0, 0
    try:
        with suppress(StoppedError), listening(advance):
            step(job, run.stop)
    except Exception as error:
        job.error = _refusal(error).body().error
    job.steps_done += 1


def _refusal(error: Exception) -> RefusalError:
    """Only an admin sees it, so it names the cause even if that is the server's."""
    if isinstance(error, SiteError):
        return RefusalError(422, str(error), "site_unreadable")
    status = 422 if type(error) is UsageError else as_refusal(error).status
    if isinstance(error, RagDialogError | OSError):
        return RefusalError(status, str(error))
    return RefusalError(status, f"It failed with {type(error).__name__}. The log says more.")


def _save(run: _Run) -> None:
    store, name = run.store, _PREFIX + run.job.id
    with store.writing() as writes:
        if run.saved and store.setting(name) is None:
            run.stop.set()
            return
        run.job.updated = time.time()
        writes.save_settings({name: run.job.model_copy(deep=True).model_dump_json()})
        if not run.job.is_open:
            ended = sorted((j for j in _stored(store) if not j.is_open), key=lambda j: j.updated)
            for job in ended[:-_MOST_KEPT]:
                writes.drop_setting(_PREFIX + job.id)
    run.saved = True


def _stored(store: Store) -> list[Job]:
    rows = store.database.rows("SELECT value FROM settings WHERE name LIKE ?", f"{_PREFIX}%")
    jobs = [Job.model_validate_json(value) for (value,) in rows]
    for job in jobs:
        if job.is_open and job.updated < time.time() - _SILENT_SECONDS:
            job.state = "interrupted"
    return jobs
