"""A runner that stays up in an isolation. Each of its trials begins with a clean tree."""

import os
from collections.abc import Mapping
from typing import Self

from reverdict.checks.measured import Measured
from reverdict.checks.secrets import Masker
from reverdict.checks.server import Point, Server
from reverdict.fsm.checks import Check
from reverdict.sandbox.route import LAUNCH, Isolation, Undo
from reverdict.workspace.edits import Edits, File


class Served:
    server: Server

    def __init__(
        self, isolation: Isolation, check: Check, edits: Edits, env: Mapping[str, str]
    ) -> None:
        self._isolation, self._check, self._edits, self._env = isolation, check, edits, env
        self._overlays: list[Undo] = []

    async def started(self, point: Point, timeout_s: float) -> Self | None:
        isolation, originals = self._isolation, self._isolation.originals()
        if originals is None:
            return None
        check = await isolation.order(self._check, self._edits)
        since_ns = isolation.orders.stat().st_ctime_ns
        self._overlays = [(str(a), str(b), since_ns) for a, b in originals.items()]
        env = isolation.variables(check, self._env)
        self.server = Server(check, isolation.root, env, point, isolation.launched, LAUNCH)
        try:
            await self.server.is_ready(timeout_s)
        finally:
            if not self.server.is_idle:
                self.server.close()
        return self if self.server.is_idle else None

    async def run(
        self, edits: Edits, env: Mapping[str, str], timeout_s: float, masker: Masker
    ) -> Measured | None:
        """With `edits` over those that it started with. None if it cannot take them on."""
        isolation = self._isolation
        await isolation.order(self._check, {**self._edits, **edits}, self._overlays)
        changed = {
            os.path.normpath(isolation.root / path): (_bytes(self._edits.get(path)), _bytes(file))
            for path, file in edits.items()
            if path not in self._edits or file != self._edits[path]
        }
        other = {k: env.get(k) for k in {*env, *self._env} if env.get(k) != self._env.get(k)}
        return await self.server.run(isolation.orders, other, changed, timeout_s, masker)


def _bytes(file: File | None) -> bytes:
    return file.content if file else b""
