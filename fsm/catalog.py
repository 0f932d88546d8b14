"""Every event type that this version can read, and how a run's first event opens its state."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from reverdict.fsm import events
from reverdict.fsm.council import events as council_events
from reverdict.fsm.council.state import Council
from reverdict.fsm.debate import events as debate_events
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.fsm.events import Event
from reverdict.fsm.record import explain
from reverdict.fsm.rules import VERSIONS
from reverdict.fsm.run import Run

EVENT_TYPES: Mapping[str, type[Event]] = {
    found.TYPE: found
    for module in (events, debate_events, council_events)
    for found in vars(module).values()
    if isinstance(found, type) and issubclass(found, Event) and hasattr(found, "TYPE")
}

Planned = debate_events.DebatePlanned | council_events.CouncilPlanned

_OF_EVERY_CALL = (events.CallReserved.TYPE, events.AnswerRecorded.TYPE)
"""Validated as they are parsed. That could pick another member of a union, and they have none."""


def decode(type_name: str, version: int, payload: bytes) -> Event:
    """For a payload whose hash has been checked, so that what is unknown is new, not damaged."""
    kind = EVENT_TYPES.get(type_name)
    if kind is None or version > kind.VERSION:
        raise _too_new(f"a {type_name!r} event of version {version}")
    if type_name in _OF_EVERY_CALL:
        try:
            event: Event = kind.__pydantic_validator__.validate_json(payload)
            return event
        except ValidationError:  # invalid, or with a lone surrogate: the slow way tells which
            pass
    try:
        data = _parsed(payload)
        if type_name.endswith("_planned") and (protocol := data["plan"]["protocol"]) > max(
            VERSIONS
        ):
            raise _too_new(f"protocol {protocol}")
        return kind.model_validate(data)
    except ValidationError as error:
        raise BrokenLog(f"its payload is invalid: {explain(error)}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BrokenLog("its payload is not the JSON of such an event") from None


def _parsed(payload: bytes) -> Any:
    try:
        return from_json(payload)
    except ValueError:  # the quick reader takes no lone surrogate
        return json.loads(payload)


def _too_new(what: str) -> Refusal:
    return Refusal(f"this run uses {what}, from a newer Reverdict; upgrade to read it")


def open_run(run_id: str, first: Event, stored: bytes | None = None) -> Run:
    """`stored` is the event's payload, if the event was read from a log."""
    if not isinstance(first, Planned):
        raise BrokenLog("a run must begin with its plan")
    plan, stored = first.plan, stored or first.as_json().encode()
    if (version := VERSIONS.get(plan.protocol)) is None:
        raise BrokenLog(f"there is no protocol {plan.protocol}")
    run: Run
    if isinstance(plan, DebatePlan):
        seats = {seat for _, pool in plan.pools for seat in pool}
        run = Debate(id=run_id, plan=plan, stored=stored, rules=version.debate, limits=plan.limits)
    else:
        seats = {step.seat for step in plan.steps}
        run = Council(
            id=run_id, plan=plan, stored=stored, rules=version.council, limits=plan.limits
        )
    if not seats <= plan.seats.keys():
        raise BrokenLog("its plan assigns a seat that it does not define")
    return replace(run, masked=first.masked)
