"""How the driver prompts a council's seats."""

from typing import cast

from reverdict.engine.council.approval import staleness
from reverdict.engine.protocols import Protocol
from reverdict.fsm.calls import Assignment
from reverdict.fsm.council.events import ApprovalVoided
from reverdict.fsm.council.phases import CouncilPhase
from reverdict.fsm.council.state import Council
from reverdict.fsm.seats import SeatSpec
from reverdict.prompts.council import council_prompt
from reverdict.prompts.rendering import Prompt
from reverdict.seats.contract import Seat
from reverdict.seats.kinds import open_seat
from reverdict.workspace.view import View


class CouncilProtocol(Protocol):
    @property
    def _council(self) -> Council:
        return cast(Council, self._journal.run)

    def reconcile(self) -> None:
        if self._council.approved and (stale := staleness(self._paths, self._council, self._masks)):
            self._journal.record(ApprovalVoided(detail=stale))

    def prompt(self, agent: Assignment) -> Prompt:
        return council_prompt(self._renderer, self._council, agent)

    def open_seat(self, spec: SeatSpec, view: View) -> Seat:
        return open_seat(spec, view, tools=self._council.plan.tools, masker=self._masks.masker)

    def reply_cap_tokens(self, agent: Assignment) -> int | None:
        return self._council.plan.reply_cap_tokens if agent.phase == CouncilPhase.OPENING else None
