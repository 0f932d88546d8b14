"""Opens a seat of any kind. A transport is imported only when its seat is opened.

Another package adds a kind with an entry point in the group `reverdict.seats`. It names a function
`(spec, view, *, tools) -> Seat`.
"""

from importlib.metadata import entry_points
from urllib.parse import urlsplit

from reverdict.checks.secrets import Masker
from reverdict.fsm.errors import Refusal
from reverdict.fsm.seats import SeatSpec
from reverdict.seats.attempt import GuardedSeat, Transport
from reverdict.seats.config import PLUGIN_GROUP
from reverdict.seats.contract import Seat
from reverdict.seats.preflight import Preflight, preflight
from reverdict.seats.providers import (
    AGENT_CLIS,
    APIS,
    DEFAULT_KEY_NAMES,
    PROVIDERS,
    is_loopback,
    uses_own_endpoint,
)
from reverdict.workspace.view import View

__all__ = ["Preflight", "open_seat", "preflight", "vendor"]


def open_seat(
    spec: SeatSpec, view: View, *, tools: bool = True, masker: Masker | None = None
) -> Seat:
    """Open any seat but `rules` and `host`. It connects to nothing until it is asked.

    `masker` is that of the run, which knows the other seats' keys too.
    """
    if spec.kind != "command" and spec.kind not in PROVIDERS:
        return _open_added_kind(spec, view, tools)
    masker = masker or Masker.of_folder(view.root, {*DEFAULT_KEY_NAMES, spec.api_key_env or ""})
    readable = view if tools and spec.tools else None
    seat = GuardedSeat(spec, _transport(spec, readable, masker), masker)
    if spec.kind == "codex" and spec.api_key_env is None:
        from reverdict.seats.agents.codex_login import SharedLoginSeat

        return SharedLoginSeat(seat, spec.timeout_s)
    return seat


def vendor(spec: SeatSpec) -> str:
    """Whose model answers, as far as the seat's settings tell."""
    if spec.kind not in PROVIDERS:
        return spec.kind
    if spec.base_url is None or uses_own_endpoint(spec):
        return PROVIDERS[spec.kind].vendor
    host = urlsplit(spec.base_url).hostname or ""
    if host == "openrouter.ai" and "/" in (spec.model or ""):
        return (spec.model or "").partition("/")[0]
    return "local" if is_loopback(spec.base_url) else host


def _transport(spec: SeatSpec, view: View | None, masker: Masker) -> Transport:
    if spec.kind in APIS:
        from reverdict.seats.api.transport import ApiTransport

        return ApiTransport(spec, view, masker)
    if spec.kind in AGENT_CLIS:
        from reverdict.seats.agents.transport import AgentTransport

        return AgentTransport(spec, view, masker)
    from reverdict.seats.command import CommandTransport

    return CommandTransport(spec, view, masker)


def _open_added_kind(spec: SeatSpec, view: View, tools: bool) -> Seat:
    for entry in entry_points(group=PLUGIN_GROUP, name=spec.kind):
        seat: Seat = entry.load()(spec, view, tools=tools and spec.tools)
        return seat
    raise Refusal(f"no installed package provides the kind {spec.kind!r} of seat {spec.name}")
