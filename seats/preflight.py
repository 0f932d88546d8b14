"""Checks a seat before a run. It sends no prompt, spends nothing and contacts no other machine."""

import importlib.util
import os
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from reverdict.checks.secrets import Masker
from reverdict.fsm.seats import SeatSpec
from reverdict.seats.faults import Refused
from reverdict.seats.providers import GOOGLE_EXTRA, is_loopback, key_name, key_of

_CONNECT_TIMEOUT_S = 2


@dataclass(frozen=True)
class Preflight:
    checked: tuple[str, ...]
    """What was found in order, one phrase for each."""
    problem: str | None = None
    """One line with the cause and the fix."""


def preflight(spec: SeatSpec) -> Preflight:
    checked: list[str] = []
    try:
        for finding in _findings(spec):
            checked.append(finding)
    except Refused as problem:
        masked = Masker(os.environ, {key_name(spec) or ""}).mask(str(problem))
        return Preflight(tuple(checked), " ".join(masked.split()))
    return Preflight(tuple(checked))


def _findings(spec: SeatSpec) -> Iterator[str]:
    from reverdict.seats.agents.transport import CLIS, command_of
    from reverdict.seats.command import program_of
    from reverdict.seats.program import new_spool

    if spec.kind == "command":
        yield f"{program_of(spec)} is installed"
    if spec.kind == "google" and not _is_installed("google.genai"):
        raise Refused(GOOGLE_EXTRA)
    if key_of(spec):
        yield f"${key_name(spec)} is set"
    if spec.kind in CLIS:
        command = command_of(spec)
        yield f"{command[0]} is installed"
        with new_spool() as spool:
            yield from CLIS[spec.kind].check(spec, command, spool.folder)
    if spec.base_url and is_loopback(spec.base_url):
        _knock(spec.base_url)
        yield f"a server listens at {spec.base_url}"


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def _knock(url: str) -> None:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    try:
        socket.create_connection((parts.hostname, port), _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        why = (error.strerror or str(error)).lower()
        raise Refused(f"cannot reach {url}: {why} (start the server, or check base_url)") from error
