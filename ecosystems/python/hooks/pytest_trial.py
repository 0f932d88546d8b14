"""What pytest does otherwise in a trial: it runs the picked tests, and may stay up for the next."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Any

from pytest import hookimpl

SERVES = "REVERDICT_SERVES"


class TrialPlugin:
    def __init__(self, shared: str, loaded: Any, compiled_once: Any) -> None:
        """Before pytest has read its options, or loaded any of the project."""
        self.loaded, self.picks_for = loaded, loaded("pytest_picks.py")["picks_for"]
        self.point = os.environ.pop(SERVES, "")
        self.session: Any = None
        if not self.point:
            return
        if sys.version_info < (3, 10):  # noqa: UP036
            os._exit(0)
        self.server_file = loaded("python_server.py")
        self.server = self.server_file["Forker"](shared, compiled_once)
        if self.point == "start":
            for plugin in import_module("_pytest.config").default_plugins:
                import_module(f"_pytest.{plugin}")
            if not self.forks():
                os._exit(0)

    def forks(self) -> bool:
        is_fork: bool = self.server.serve(swaps=self.point == "tests")
        if is_fork:
            atexit.register(self.leave)
        return is_fork

    def leave(self) -> None:
        """What was there before the fork is the server's to clear away."""
        if self.session:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(self.session.exitstatus)

    def join(self, config: Any, journal: Any) -> None:
        self.wanted_workers = bool(getattr(config.option, "numprocesses", 0))
        self.journal = journal
        self.read_picks()
        config.option.tbstyle = "native"  # nobody reads them, and the usual ones are slow to make
        if self.wanted_workers and (self.picks or self.point == "tests"):
            vars(config.option).update(numprocesses=0, dist="no", tx=[])
        config.pluginmanager.register(self, "reverdict-trial")

    def read_picks(self) -> None:
        """An order is not worth doing without the workers."""
        picks = self.picks_for(self.journal)
        self.picks = None if picks and picks.go_last and self.wanted_workers else picks

    @hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> Any:
        return [] if self.picks and self.picks.leaves_out(collector, name, obj) else None

    @hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        self.session = session
        if self.point == "tests":
            if not self.forks():
                session.items.clear()
                return
            self.journal.go_on_in_fork()
            self.read_picks()
            if self.wanted_workers and not self.picks:
                os._exit(self.server_file["CANNOT"])
        if self.point:  # what was collected stays, so nothing need look for garbage in it
            gc.freeze()
            gc.enable()
        if self.picks:
            picked = self.picks.among(session.items)
            if self.picks.neighbours is not None:
                watch = self.loaded("pytest_state.py")["StateWatch"]
                watching = watch(session.items, set(picked), self.journal.journal)
                session.config.pluginmanager.register(watching, "reverdict-state")
                picked = self.picks.with_neighbours(picked, session.items)
            session.items[:] = picked

    def pytest_sessionfinish(self, session: Any) -> None:
        if self.picks and session.exitstatus == 5:  # no test ran
            session.exitstatus = 0
