"""A call: its prompt is rendered and reserved, and only after that commit is it sent."""

import asyncio
from collections.abc import Callable
from typing import cast

from reverdict.engine.host_answers import answer_path
from reverdict.engine.inbox import Entry, Inbox
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.engine.protocols import Protocol
from reverdict.engine.replies import Replies
from reverdict.fsm.calls import Assignment
from reverdict.fsm.events import CallDelayed, CallReserved
from reverdict.fsm.run import Run
from reverdict.fsm.seats import Fault, Receipt, SeatSpec
from reverdict.prompts.rendering import Prompt
from reverdict.seats.contract import Failed, Reply, Request, Seat
from reverdict.storage.journal import Blobs, Journal
from reverdict.workspace.view import View
from reverdict.workspace.writing import replace_file

OpenSeat = Callable[[SeatSpec, View], Seat]


class Caller:
    def __init__(
        self,
        journal: Journal,
        paths: Paths,
        inbox: Inbox,
        masks: RunMasker,
        protocol: Protocol,
        open_seat: OpenSeat | None,
    ) -> None:
        self._journal = journal
        self._paths = paths
        self._inbox = inbox
        self._protocol = protocol
        self._open_seat = open_seat
        self._replies = Replies(paths, journal.run.plan, masks)
        self._seats: dict[str, Seat] = {}
        self._handed: set[str] = set()

    def open(self) -> None:
        """Before anything is reserved, so that a seat that cannot be opened costs no call."""
        for spec in self._journal.run.seats.values():
            if self._open_seat and not (spec.is_host or spec.is_rules):
                self._seats[spec.name] = self._open_seat(spec, self._replies.view)
            elif not spec.is_host:
                self._seats[spec.name] = self._protocol.open_seat(spec, self._replies.view)

    async def close(self) -> None:
        await asyncio.gather(*(seat.close() for seat in self._seats.values()))

    def reserve(self, agent: Assignment) -> str:
        """Within a transaction. Returns the prompt as it is stored, which is what is sent."""
        run = self._journal.run
        seat = run.seat_of(agent)
        if seat.is_host:  # what was written before the question is no answer to it
            answer_path(self._paths, run, agent.label).unlink(missing_ok=True)
        # The rules answer from the run's state, and would read no prompt.
        prompt, blobs = Prompt("") if seat.is_rules else self._protocol.prompt(agent), Blobs()
        event = CallReserved(
            label=agent.label,
            attempt=agent.attempt,
            seat=agent.seat,
            prompt=blobs.put(prompt.text),
            trimmed=prompt.trimmed,
        )
        (stored,) = self._journal.record(event, blobs)
        return self._journal.text(cast(CallReserved, stored).prompt)

    async def send(self, agent: Assignment, prompt: str) -> None:
        def on_backoff(detail: str, wait_s: float) -> None:
            delayed = CallDelayed(
                label=agent.label, detail=self._replies.detail(detail), wait_s=wait_s
            )
            self._inbox.post(Entry([delayed]))

        run = self._journal.run
        request = self._request(run, agent, prompt)
        if request.context is None and agent.context_id not in (None, agent.label):
            why = f"the context of {agent.context_id} was not saved, so it cannot be resumed"
            reply: Reply = Failed(Fault.CONTEXT_LOST, why, Receipt())
        else:
            reply = await self._seats[agent.seat].ask(request, on_backoff)
        self._inbox.post(self._replies.entry(run, agent, reply))

    def hand_to_host(self, agent: Assignment) -> None:
        """Each driver writes the file afresh from the log, in case it was lost or edited."""
        if agent.reserved and agent.label not in self._handed:
            self._handed.add(agent.label)
            path = self._paths.prompts(self._journal.run.id) / f"{agent.label}.md"
            replace_file(path, self._journal.text(agent.reserved.prompt))
            answer_path(self._paths, self._journal.run, agent.label).parent.mkdir(exist_ok=True)

    def _request(self, run: Run, agent: Assignment, prompt: str) -> Request:
        context = run.calls.contexts.get(agent.context_id or "")
        return Request(
            run=run.id,
            label=agent.label,
            phase=str(agent.phase),
            role=str(agent.role),
            attempt=agent.attempt,
            prompt=prompt,
            schema=self._protocol.schema(agent),
            assigned=agent.assigned,
            context=self._journal.text(context) if context else None,
            keep_context=agent.context_id is not None,
            reply_cap_tokens=self._protocol.reply_cap_tokens(agent),
        )
