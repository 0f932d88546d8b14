"""The loop that takes a run as far as it can go. Starting and resuming are the same thing.

Each turn is one transaction: record what came in, take the steps that follow, and reserve the
calls that may start. Nothing is sent until that commit is on disk.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Coroutine, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from reverdict.engine import host_answers
from reverdict.engine.caller import Caller, OpenSeat
from reverdict.engine.council.protocol import CouncilProtocol
from reverdict.engine.debate.protocol import DebateProtocol
from reverdict.engine.inbox import Entry, Inbox
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.engine.protocols import Protocol
from reverdict.fsm.calls import Assignment, CallStatus
from reverdict.fsm.core import pending
from reverdict.fsm.council.state import Council
from reverdict.fsm.errors import DiskFull
from reverdict.fsm.events import AttemptLost, CallReleased, RunSuspended, WaitingFor
from reverdict.fsm.run import CANCELLED, Job
from reverdict.reports.messages.runs import awaited_approval, awaited_budget, awaited_seats
from reverdict.storage.journal import Journal

if TYPE_CHECKING:
    from reverdict.cluster.connection import Scheduler

_GLANCE_S = 0.25
"""How often an idle driver looks for a `save` or a `cancel` from another process."""
_ROOM_WAIT_S = 1
_ROOM_TRIES = 3600

_logger = logging.getLogger("reverdict")


def _protocol_of(
    journal: Journal, paths: Paths, inbox: Inbox, masks: RunMasker, scheduler: "Scheduler | None"
) -> Protocol:
    if isinstance(journal.run, Council):
        return CouncilProtocol(journal, paths, masks)
    return DebateProtocol(journal, paths, inbox, masks, scheduler)


class Driver:
    """The caller holds the run's lock."""

    def __init__(
        self,
        journal: Journal,
        paths: Paths,
        masks: RunMasker,
        open_seat: OpenSeat | None = None,
        scheduler: "Scheduler | None" = None,
    ) -> None:
        self._journal = journal
        self._inbox = Inbox()
        self._protocol = _protocol_of(journal, paths, self._inbox, masks, scheduler)
        self._caller = Caller(journal, paths, self._inbox, masks, self._protocol, open_seat)
        self._tasks: dict[asyncio.Task[None], Job | Assignment] = {}
        self._has_host = any(seat.is_host for seat in journal.run.seats.values())
        self._collect = partial(host_answers.collect, journal, paths, masks)
        self._refused: list[str] = []
        """Why the host's answers that were written could not be taken."""
        self._down: dict[str, str] = {}
        """The seats that were unavailable, and why. They are not asked again until a resume."""

    async def drive(self) -> None:
        try:
            self._caller.open()
            self._refused = self._collect()
            self._reconcile()
            while await self._patient_turn():
                while not (await self._inbox.wait(_GLANCE_S) or self._journal.is_behind):
                    pass
        except asyncio.CancelledError:
            with self._journal.transaction():
                self._record(self._inbox.take())
            raise
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            self._protocol.close()
            await self._caller.close()

    def _reconcile(self) -> None:
        """Settle the calls that an earlier driver left in flight. A host's outlive the process."""
        journal, recoverable = self._journal, []
        with journal.transaction():
            self._protocol.reconcile()
            run = journal.run
            for agent in (
                [] if run.phase == CANCELLED else list(run.calls.having(CallStatus.RESERVED))
            ):
                if run.seat_of(agent).is_rules:  # its answer follows from the log and the tree
                    recoverable.append(agent)
                elif not run.seat_of(agent).is_host:
                    journal.record(AttemptLost(label=agent.label))
        for agent in recoverable:
            self._start(agent, self._caller.send(agent, prompt=""))

    async def _patient_turn(self) -> bool:
        """While the disk is full, hold what was paid for, and start nothing."""
        for tried in range(_ROOM_TRIES):
            entries = self._inbox.take()
            try:
                return self._turn(entries)
            except DiskFull as error:
                self._inbox.put_back(entries)
                if not self._holds_paid_work():
                    raise
                if not tried:
                    _logger.warning("%s. Answers are held until then, for up to an hour", error)
            await asyncio.sleep(_ROOM_WAIT_S)
        return self._turn(self._inbox.take())

    def _holds_paid_work(self) -> bool:
        run = self._journal.run
        seats = map(run.seat_of, run.calls.having(CallStatus.RESERVED))
        return any(not (seat.is_rules or seat.is_host) for seat in seats)

    def _turn(self, entries: Sequence[Entry]) -> bool:
        """Returns whether anything is still under way."""
        journal = self._journal
        with journal.transaction():
            self._record(entries)
            for task in [task for task in self._tasks if task.done()]:
                del self._tasks[task]
                task.result()
            journal.advance()
            jobs, calls = self._reserve()
            if not (jobs or calls or self._tasks or journal.run.is_over):
                journal.record(self._why_stuck())
        self._inbox.committed()
        for agent in self._with_host():
            self._caller.hand_to_host(agent)
        for job in jobs:
            self._start(job, self._protocol.perform(job))
        for agent, prompt in calls:
            self._start(agent, self._caller.send(agent, prompt))
        return bool(self._tasks) and not journal.run.is_over

    def _record(self, entries: Sequence[Entry]) -> None:
        for entry in [] if self._journal.run.phase == CANCELLED else entries:
            for event in entry.events:
                self._journal.record(event, entry.blobs)
                if isinstance(event, CallReleased):
                    self._down[self._journal.run.calls.current[event.label].seat] = event.detail

    def _reserve(self) -> tuple[list[Job], list[tuple[Assignment, str]]]:
        run = self._journal.run
        busy = Counter(work.seat for work in self._tasks.values() if isinstance(work, Assignment))
        room = run.limits.jobs - busy.total()
        jobs, calls = [], []
        for work in pending(run):
            if isinstance(work, Job):
                if work not in self._tasks.values():
                    jobs.append(work)
            elif (seat := run.seat_of(work)).is_host:
                self._caller.reserve(work)
            elif room <= 0 and not self._has_host:
                break
            elif room > 0 and seat.name not in self._down and busy[seat.name] != seat.concurrency:
                calls.append((work, self._caller.reserve(work)))
                busy[seat.name] += 1
                room -= 1
        return jobs, calls

    def _start(self, work: Job | Assignment, coroutine: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(coroutine)
        task.add_done_callback(self._ended)
        self._tasks[task] = work

    def _ended(self, task: asyncio.Task[None]) -> None:
        if task in self._tasks:  # else the turn that recorded its result has seen to it
            self._inbox.wake()

    def _with_host(self) -> list[Assignment]:
        run = self._journal.run
        reserved = (
            run.calls.having(CallStatus.RESERVED) if self._has_host and not run.is_over else ()
        )
        return [agent for agent in reserved if run.seat_of(agent).is_host]

    def _why_stuck(self) -> RunSuspended:
        run = self._journal.run
        down = [f"seat {seat}: {detail}" for seat, detail in sorted(self._down.items())]
        if self._with_host():
            due = f"the host has prompts to answer in {run.phase}"
            detail = "; ".join([due, *self._refused, *down])
            return RunSuspended(waiting_for=WaitingFor.HOST, detail=detail)
        if awaited := awaited_approval(run) or awaited_budget(run):
            return awaited
        if down:
            return awaited_seats(run, self._down)
        raise RuntimeError(f"run {run.id} has nothing to do in {run.phase}, yet is not over")
