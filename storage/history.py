"""Reading a run, which asks two questions apart.

Are the bytes intact? `chain` and `evidence` check every hash, and need no rules, so `log` and
`export` work on any undamaged run. Do the rules agree? `fold` passes every event through the
rules that the plan names, so no state can be had from a log that would fail verification.
"""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, Protocol

from reverdict.fsm.catalog import Planned, decode, open_run
from reverdict.fsm.core import evolve
from reverdict.fsm.errors import BrokenLog, RulesDisagree
from reverdict.fsm.events import Event
from reverdict.fsm.plan import Link
from reverdict.fsm.record import Digest
from reverdict.fsm.rules import check_link
from reverdict.fsm.run import Run
from reverdict.storage.chain import GENESIS, Row, link
from reverdict.storage.garbage import collecting_rarely

RUN_ID = re.compile(r"(?!last$)[a-z0-9][a-z0-9_-]{0,63}")
"""An id names files and appears in suggested commands, and the log may be a stranger's."""


class RunSource(Protocol):
    """Where runs are read from: a log or a bundle."""

    def rows(self, run_id: str) -> Iterator[Row]: ...

    def blob(self, digest: Digest) -> bytes:
        """Raises `BrokenLog` if it is missing or altered."""

    def doubtful(self, digests: Collection[Digest]) -> Iterable[Digest]:
        """In order, those that `blob` must still be asked for. All the others are intact."""


class Moment(NamedTuple):
    """An event, and the run just after it."""

    row: Row
    event: Event
    run: Run


def chain(rows: Iterable[Row], since: Row | None = None) -> Iterator[Row]:
    seq, head = (since.seq, since.hash) if since else (0, GENESIS)
    for row in rows:
        if row.seq != (seq := seq + 1):
            raise BrokenLog(f"run {row.run_id}: event {seq} is missing, or out of its place")
        try:
            if not isinstance(row.payload, bytes) or link(head, *row[:6]) != row.hash:
                raise BrokenLog("it does not match its hash, so it was edited or moved")
            _check_columns(row)
        except BrokenLog as error:
            raise BrokenLog(f"{_place(row)}: {error}") from None
        head = row.hash
        yield row


def fold(rows: Iterable[Row], since: Moment | None = None) -> Iterator[Moment]:
    run = since.run if since else None
    for row in chain(rows, since.row if since else None):
        try:
            event = decode(row.type, row.version, row.payload)
            run = evolve(run, event) if run else open_run(row.run_id, event, row.payload)
        except BrokenLog as error:
            raise RulesDisagree(f"{_place(row)}: {error}") from None
        yield Moment(row, event, run)


def _place(row: Row) -> str:
    return f"run {row.run_id}, event {row.seq} ({row.type})"


def _check_columns(row: Row) -> None:
    if row.seq == 1 and not RUN_ID.fullmatch(str(row.run_id)):
        raise BrokenLog("that is no run id")
    try:
        row.payload.decode()
        is_sound = isinstance(row.version, int) and bool(datetime.fromisoformat(row.at).tzinfo)
    except (ValueError, TypeError):
        is_sound = False
    if not is_sound:
        raise BrokenLog("its version, time or text is malformed")


def moments(log: RunSource, run_id: str) -> Iterator[Moment]:
    """The whole run. Before it ends, each blob that it names is checked against its digest."""
    named: dict[Digest, int] = {}
    try:
        for moment in fold(log.rows(run_id)):
            for digest in moment.event.blobs():
                if digest and digest not in named:
                    named[digest] = moment.row.seq
            yield moment
    except BrokenLog:
        _check_blobs(log, run_id, named)  # damage to one of these would come first
        raise
    _check_blobs(log, run_id, named)


def _check_blobs(log: RunSource, run_id: str, named: Mapping[Digest, int]) -> None:
    for digest in log.doubtful(named):
        _blob(log, run_id, named[digest], digest)


def _blob(log: RunSource, run_id: str, seq: int, digest: Digest) -> bytes:
    try:
        return log.blob(digest)
    except BrokenLog as error:
        raise BrokenLog(f"run {run_id}, event {seq}: {error}") from None


def latest(log: RunSource, run_id: str) -> Moment:
    with collecting_rarely():
        last = deque(moments(log, run_id), maxlen=1)
    if not last:
        raise BrokenLog(f"run {run_id} has no events")
    return last[0]


def lineage(log: RunSource, run_id: str) -> list[Moment]:
    """The last moment of a run, then of each run that it builds on, checked against its child."""
    found = [latest(log, run_id)]
    while pin := (child := found[-1].run).plan.parent:
        _require_parent(log, child.id, pin)
        found.append(latest(log, pin.run))
        check_link(found[-1].run, child)
    return found


def _require_parent(log: RunSource, child: str, pin: Link) -> None:
    heads = [row.hash for row in log.rows(pin.run)]
    if not heads:
        raise BrokenLog(f"run {child} builds on run {pin.run}, which is missing")
    if heads[-1] != pin.head:
        raise BrokenLog(
            f"run {child} builds on run {pin.run} at head {pin.head}, "
            f"but that run ends at {heads[-1]}"
        )


class Evidence(NamedTuple):
    runs: dict[str, list[Row]]
    """A run, then each that it builds on."""
    blobs: dict[Digest, bytes]


def evidence(log: RunSource, run_id: str) -> Evidence:
    """All that is stored of a run, checked against its hashes, whatever the rules say of it."""
    found = Evidence({}, {})
    while rows := list(chain(log.rows(run_id))):
        found.runs[run_id], pin = rows, None
        for row in rows:
            try:
                event = decode(row.type, row.version, row.payload)
            except BrokenLog:  # which of its digests name blobs, only the source can tell now
                for digest in re.findall(r"sha256:[0-9a-f]{64}", row.payload.decode()):
                    with suppress(BrokenLog):
                        found.blobs[digest] = log.blob(digest)
                continue
            named = (digest for digest in event.blobs() if digest and digest not in found.blobs)
            found.blobs.update((each, _blob(log, run_id, row.seq, each)) for each in named)
            pin = event.plan.parent if row.seq == 1 and isinstance(event, Planned) else pin
        if pin is None:
            return found
        _require_parent(log, run_id, pin)
        run_id = pin.run
    raise BrokenLog(f"run {run_id} has no events")
