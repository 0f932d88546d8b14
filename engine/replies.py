"""A seat's or a host's reply, as the event that records it.

The raw text is kept whether or not it was valid. It is masked before it is read or clipped, so
that what is validated is what is stored.
"""

from typing import assert_never

from reverdict.engine.inbox import Entry
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.engine.sources import Sources
from reverdict.fsm.answers import MAX_ANSWER_BYTES
from reverdict.fsm.calls import Assignment
from reverdict.fsm.errors import InvalidAnswer
from reverdict.fsm.events import AnswerRecorded, AttemptFailed, CallReleased
from reverdict.fsm.plan import Plan
from reverdict.fsm.run import Run
from reverdict.fsm.seats import Fault
from reverdict.seats.contract import Answered, Failed, Reply, Unavailable
from reverdict.storage.journal import Blobs
from reverdict.workspace.view import View

_DETAIL_CHARS = 2000


class Replies:
    def __init__(self, paths: Paths, plan: Plan, masks: RunMasker) -> None:
        self.view = View(paths.root, skip=masks.real(plan.skip))
        self._masker = masks.masker
        self._sources = Sources(self.view, masks.real(plan), masks.masker)

    def entry(self, run: Run, agent: Assignment, reply: Reply) -> Entry:
        match reply:
            case Answered():
                try:
                    return self.answer(run, agent, reply)
                except InvalidAnswer as error:
                    failed = Failed(
                        Fault.INVALID, str(error), reply.receipt, reply.text, reply.context
                    )
                    return self._failure(agent, failed)
            case Failed():
                return self._failure(agent, reply)
            case Unavailable():
                detail = self.detail(reply.detail)
                return Entry(
                    [CallReleased(label=agent.label, detail=detail, receipt=reply.receipt)]
                )
            case _:
                assert_never(reply)

    def answer(self, run: Run, agent: Assignment, reply: Answered) -> Entry:
        """Raises `InvalidAnswer`."""
        blobs, text = Blobs(), self._masker.mask(reply.text)
        answer = run.read(agent, text)
        event = AnswerRecorded(
            label=agent.label,
            answer=answer.model_dump(mode="json"),
            citations=tuple(self._sources.look_up(*cited) for cited in answer.cited()),
            raw=blobs.put(text),
            receipt=reply.receipt,
            context=blobs.put(reply.context) if reply.context else None,
        )
        return Entry([event], blobs)

    def detail(self, text: str) -> str:
        return self._masker.mask(text)[:_DETAIL_CHARS]

    def _failure(self, agent: Assignment, reply: Failed) -> Entry:
        blobs = Blobs()
        event = AttemptFailed(
            label=agent.label,
            fault=reply.fault,
            detail=self.detail(reply.detail),
            raw=blobs.put(self._masker.mask(reply.text)[:MAX_ANSWER_BYTES]) if reply.text else None,
            receipt=reply.receipt,
            context=blobs.put(reply.context) if reply.context else None,
        )
        return Entry([event], blobs)
