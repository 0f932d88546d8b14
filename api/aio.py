"""The driving functions, for callers with an event loop.

Each run has a thread and a loop of its own, so hashing a tree or syncing the log never stalls the
caller's. `on_event` is called on the caller's loop. Cancelling a call returns once its seats and
checks have stopped, and leaves the run ready to be resumed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import cast

from reverdict.api import driving
from reverdict.engine import lifecycle
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.questions import draft_debate
from reverdict.engine.debate.reviews import ReviewOptions, draft_review
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import Draft
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.kinds import AnyOutcome
from reverdict.storage.history import Moment
from reverdict.storage.journal import OnEvent

__all__ = ["debate", "resume", "review"]

_Work = Callable[[OnEvent], Awaitable[AnyOutcome]]


async def debate(
    question: str,
    options: DebateOptions | None = None,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
) -> DebateOutcome:
    plan = partial(draft_debate, question=question, options=options or DebateOptions())
    return await _start(plan, Paths.find(repo, db), on_event, cluster)


async def review(
    claim: str | None = None,
    options: ReviewOptions | None = None,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
) -> DebateOutcome:
    plan = partial(draft_review, claim=claim, options=options or ReviewOptions())
    return await _start(plan, Paths.find(repo, db), on_event, cluster)


async def resume(
    run: str = "last",
    caps: driving.Caps | None = None,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
    seats: Sequence[str] = (),
) -> AnyOutcome:
    changes = (caps or driving.Caps()).model_dump(exclude_none=True)
    paths = Paths.find(repo, db)
    work = partial(lifecycle.carry_on, paths, run, changes, cluster=cluster, seats=seats)
    return await _apart(work, on_event)


async def _start(
    plan: Callable[[Paths], Draft], paths: Paths, on_event: OnEvent | None, cluster: str | None
) -> DebateOutcome:
    start = partial(lifecycle.start, paths, await asyncio.to_thread(plan, paths), cluster=cluster)
    return cast(DebateOutcome, await _apart(start, on_event))


async def _apart(work: _Work, on_event: OnEvent | None) -> AnyOutcome:
    loop = asyncio.get_running_loop()
    stop: Future[None] = Future()

    def relay(moment: Moment) -> None:
        if on_event:
            loop.call_soon_threadsafe(on_event, moment)

    # Not the loop's shared pool, which a few long runs would fill.
    thread = ThreadPoolExecutor(1)
    ended = loop.run_in_executor(thread, lambda: asyncio.run(_until(stop, work(relay))))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(ended)
    except asyncio.CancelledError:
        stop.cancel()
        await asyncio.gather(ended, return_exceptions=True)
        raise


async def _until(stop: Future[None], work: Awaitable[AnyOutcome]) -> AnyOutcome:
    task = asyncio.ensure_future(work)
    asyncio.wrap_future(stop).add_done_callback(lambda _: task.cancel())
    return await task
