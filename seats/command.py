"""The `command` kind: any program, with a request on stdin and the answer on stdout."""

import json
import os

from reverdict.checks.secrets import Masker
from reverdict.fsm.seats import Fault, SeatSpec
from reverdict.seats.attempt import MAX_ANSWER_BYTES, Attempt
from reverdict.seats.contract import Request
from reverdict.seats.faults import Unusable
from reverdict.seats.program import Launch, find_program, new_spool
from reverdict.seats.transcript import context_after, resumed_prompt
from reverdict.seats.tree_copy import TreeCopy
from reverdict.workspace.text import decode
from reverdict.workspace.view import View

_MAX_STDOUT_BYTES = 4 * MAX_ANSWER_BYTES + 8  # enough to be over the limit in any encoding


def program_of(spec: SeatSpec) -> str:
    return find_program(spec.argv[0], f"correct the argv of seat {spec.name}")


class CommandTransport:
    def __init__(self, spec: SeatSpec, view: View | None, masker: Masker) -> None:
        self._spec = spec
        self._tree = TreeCopy(view, masker)
        self._mask = masker.mask

    async def prepare(self) -> None:
        await self._tree.folder()

    async def exchange(self, request: Request, attempt: Attempt) -> None:
        argv = [program_of(self._spec), *self._spec.argv[1:]]
        stdin = _encoded(request)
        launch = Launch(argv, os.environ, await self._tree.folder(), stdin)
        with new_spool() as spool:
            try:
                exit_code = await spool.run(launch, attempt.left_s)
            finally:
                attempt.text = decode(spool.stdout(_MAX_STDOUT_BYTES))
            if exit_code != 0:
                said = spool.stderr() or attempt.text or "no output"
                raise Unusable(Fault.CRASHED, f"{argv[0]} exited with {exit_code}: {said}")
        attempt.context = context_after(request, self._mask(attempt.text))

    async def close(self) -> None:
        await self._tree.remove()


def _encoded(request: Request) -> bytes:
    fields = {
        "run": request.run,
        "label": request.label,
        "phase": request.phase,
        "role": request.role,
        "attempt": request.attempt,
        "prompt": resumed_prompt(request),
        "schema": dict(request.schema),
        "assigned": {group: list(ids) for group, ids in request.assigned.items()},
    }
    return json.dumps(fields).encode() + b"\n"
