"""A check whose runner stays up, and runs its tests again in a fork for each order.

Before each order, all that the runner has written is cut back to what it was at the fork. So each
one leaves the output and the journal of a whole run, and is read like any other.
"""

import asyncio
import marshal
import os
import re
import select
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from reverdict.checks.command import read_command
from reverdict.checks.measured import Capture, Measured
from reverdict.checks.process import SUPERVISOR, started
from reverdict.checks.reporting import prepare
from reverdict.checks.run import BASH, Wrap, read_run
from reverdict.checks.secrets import Masker
from reverdict.ecosystems import runner_named
from reverdict.fsm.checks import Check, CheckStatus
from reverdict.workspace.temporary import remove, temporary_folder

Point = Literal["start", "tests"]
"""Where the runner waits: before it loads any of the project, or before its first test."""

_CLEARS_UP_S = 3


def can_serve(check: Check) -> bool:
    """Only if the command does nothing but call the runner, with the same words on any tree."""
    command = read_command(check.command)
    others = command.programs - {"cd", "export", "source", "."}
    return (
        sys.platform == "linux"
        and command.runners.total() == len(others) == 1
        and runner_named(min(command.runners)).has_trial_hook
        and not (check.setup or check.gate or command.is_opaque or command.has_branches)
        and not (command.listing or _reads_the_tree(check.command))
    )


def _reads_the_tree(command: str) -> bool:
    unquoted = re.sub(r"""(["']).*?\1""", "", command)
    return bool(re.search(r"`|\$\(", command) or re.search(r"[*?(]", unquoted))


class Server:
    def __init__(
        self, check: Check, root: Path, env: Mapping[str, str], point: Point, wrap: Wrap, lays: Path
    ) -> None:
        """`lays` is a script whose `lay_again` gets the tree ready for an order."""
        self._check, self._began = check, time.monotonic()
        self.start_s, self.is_idle = 0.0, False
        with ExitStack() as stack:
            spool, folder = stack.enter_context(temporary_folder()), (root / check.cwd).resolve()
            self._run = run = prepare(check, folder, spool / "check", env)
            self._own = run.shared / "server"
            self._own.mkdir()
            (self._own / "scripts").write_bytes(marshal.dumps((str(lays), str(SUPERVISOR))))
            self._output = self._own / "stdout", self._own / "stderr"
            for file in self._output:
                file.touch()
            self._given, self._sizes = set(run.shared.iterdir()), dict[Path, int]()
            for name in ("begin", "done"):
                os.mkfifo(self._own / name)
            self._done = self._pipe("done", stack)
            self._lifeline = stack.enter_context(
                started(
                    wrap((*BASH, run.command), run.shared),
                    cwd=folder,
                    env=run.env | {"REVERDICT_SERVES": point},
                    stdout=spool / "unread",
                    stderr=spool / "unread",
                )
            )
            stack.callback(self._let_it_clear_up)
            self._begin = self._pipe("begin", stack)
            self._stack = stack.pop_all()

    def _pipe(self, name: str, stack: ExitStack) -> int:
        handle = os.open(self._own / name, os.O_RDWR | os.O_NONBLOCK)
        stack.callback(os.close, handle)
        return handle

    async def is_ready(self, timeout_s: float) -> bool:
        if await self._reply(timeout_s) != "ready":
            return False
        self.start_s = time.monotonic() - self._began
        self._sizes = {f: f.stat().st_size for f in (*self._output, *self._run.reports.iterdir())}
        return True

    async def run(
        self,
        tree: Path,
        env: Mapping[str, str | None],
        changed: Mapping[str, tuple[bytes, bytes]],
        timeout_s: float,
        masker: Masker,
    ) -> Measured | None:
        """None if it could not. `changed` has each edited file's content at the start, and now."""
        for left in {*self._run.shared.iterdir(), *self._run.reports.iterdir()} - self._given:
            if left not in self._sizes:
                remove(left)
        for file, size in self._sizes.items():
            os.truncate(file, size)
        (self._own / "orders").write_bytes(marshal.dumps((str(tree), dict(env), dict(changed))))
        began, timeout_s = time.monotonic(), max(timeout_s - self.start_s, timeout_s / 2)
        os.write(self._begin, b".")
        reply = await self._reply(timeout_s)
        if reply in ("", "cannot"):
            return None
        late = None if reply else (CheckStatus.TIMEOUT, f"killed after {timeout_s:.3g} s")
        code, took_s = int(reply) if reply else None, time.monotonic() - began
        capture = Capture(*self._output, code, took_s, late, self._run.folder)
        return await asyncio.to_thread(read_run, self._check, self._run, capture, masker)

    async def _reply(self, timeout_s: float) -> str | None:
        """Empty if the runner has ended, and None if it takes too long."""
        loop, has_news = asyncio.get_running_loop(), asyncio.Event()
        handles = (self._done, self._lifeline.fileno())
        self.is_idle = False
        for handle in handles:
            loop.add_reader(handle, has_news.set)
        try:
            async with asyncio.timeout(timeout_s):
                await has_news.wait()
            reply = os.read(self._done, 64).decode()
        except TimeoutError:
            return None
        except BlockingIOError:
            return ""
        finally:
            for handle in handles:
                loop.remove_reader(handle)
        self.is_idle = True
        return reply

    def close(self) -> None:
        self._stack.close()

    def _let_it_clear_up(self) -> None:
        """With no more orders to come, it ends as a run with no tests does."""
        if self.is_idle:
            waiting = select.poll()
            waiting.register(self._lifeline, select.POLLIN)
            waiting.poll(1000 * _CLEARS_UP_S)
