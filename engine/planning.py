"""What planning any kind of run needs: an id, checked limits, and snapshots as blobs."""

import math
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from reverdict.checks.secrets import Masker
from reverdict.fsm.catalog import Planned
from reverdict.fsm.council.events import CouncilPlanned
from reverdict.fsm.council.plan import CouncilPlan
from reverdict.fsm.debate.events import DebatePlanned
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.errors import Refusal
from reverdict.fsm.plan import Attachment, Estimate, Limits
from reverdict.fsm.project import Document
from reverdict.fsm.record import Digest
from reverdict.fsm.seats import SeatSpec
from reverdict.prompts.rendering import installed_templates
from reverdict.seats.prices import can_be_capped, is_paid, prices_for
from reverdict.storage.journal import Blobs
from reverdict.workspace.view import View

MAX_TEXT_CHARS = 20_000
MAX_JOBS = 500
CONTEXT_CHARS = 100_000
_CHARS_A_TOKEN = 3.5
_ANSWER_TOKENS = 1_000


@dataclass(frozen=True)
class Draft:
    """A run that is planned, and not yet masked, marked or in the log."""

    run_id: str
    planned: Planned
    blobs: Mapping[Digest, bytes]


def draft(plan: DebatePlan | CouncilPlan, blobs: Blobs) -> Draft:
    event = DebatePlanned(plan=plan) if isinstance(plan, DebatePlan) else CouncilPlanned(plan=plan)
    return Draft(secrets.token_hex(6), event, blobs)


def tool_version() -> str:
    return version("reverdict")


def checked_text(what: str, text: str, *, may_be_blank: bool = False) -> str:
    if not (text.strip() or may_be_blank):
        raise Refusal(f"{what} is blank")
    if len(text) > MAX_TEXT_CHARS:
        raise Refusal(
            f"{what} has {len(text)} characters, and the limit is {MAX_TEXT_CHARS}; "
            "put the long part in a file"
        )
    if "\0" in text:
        raise Refusal(f"{what} holds a NUL character, so it is not text")
    return text.strip()


def in_range(flag: str, value: int, most: int) -> int:
    if not 1 <= value <= most:
        raise Refusal(f"{flag} must be from 1 to {most}, not {value}")
    return value


def positive(flag: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise Refusal(f"{flag} must be a number above 0, not {value:g}")


def checked_limits(limits: Limits, seats: Iterable[SeatSpec]) -> Limits:
    positive("--max-calls", limits.max_calls)
    positive("--max-cost", limits.max_cost_usd)
    positive("--max-tokens", limits.max_tokens)
    in_range("--jobs", limits.jobs, MAX_JOBS)
    for seat in seats if limits.max_cost_usd is not None else ():
        if not can_be_capped(seat):
            raise Refusal(
                f"--max-cost cannot hold seat {seat.name}, whose price is unknown; give it "
                "`prices` in your config, or use --max-tokens"
            )
    return limits


class MaskedView(View):
    """For documents, which are clipped as they are read."""

    def __init__(self, root: Path, skip: Collection[str], key_names: Iterable[str]) -> None:
        super().__init__(root, skip=skip)
        self._masker = cache(lambda: Masker.of_folder(root, key_names))

    def read(self, path: str, *, exact: bool = False) -> str:
        return self._masker().mask(super().read(path, exact=exact))


def attach(documents: Iterable[Document], blobs: Blobs) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(
            path=document.path,
            text=blobs.put(document.text),
            clipped=document.clipped,
            withheld=document.withheld,
        )
        for document in documents
    )


def snapshot_templates(protocol: str, blobs: Blobs, *over: str) -> dict[str, Digest]:
    return {name: blobs.put(text) for name, text in installed_templates(protocol, *over).items()}


def estimate(calls: Iterable[tuple[SeatSpec, float, int]], prompt_chars: int) -> Estimate | None:
    """From each seat's number of calls, and how many earlier answers such a call reads."""
    tokens, cost_usd, priced = 0.0, 0.0, True
    for seat, count, answers_read in calls:
        if seat.is_rules:
            continue
        read = prompt_chars / _CHARS_A_TOKEN + answers_read * _ANSWER_TOKENS
        tokens += count * (read + _ANSWER_TOKENS)
        if is_paid(seat) and (prices := prices_for(seat)):
            cost_usd += count * (read * prices.input + _ANSWER_TOKENS * prices.output) / 1e6
        elif is_paid(seat):
            priced = False
    if not tokens:
        return None
    return Estimate(tokens=round(tokens), cost_usd=round(cost_usd, 4) if priced else None)
