"""Writing a run: catch up with the log, decide, and append at the head that was read.

The driver and `save`, `fall` and `cancel` in other processes all write this way, so none of them
can act on a stale state. Everything that one transaction records shares one commit.

This is the one way into the log for a run's own events and blobs, so here is where they are masked.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Self

from reverdict.fsm.catalog import open_run
from reverdict.fsm.core import Advance, Input, decide, evolve
from reverdict.fsm.events import Event, Step
from reverdict.fsm.record import Digest, digest_of, to_utf8
from reverdict.fsm.run import Run
from reverdict.storage.chain import GENESIS, Row, link, stamp
from reverdict.storage.history import Moment, fold, latest
from reverdict.storage.log import Log
from reverdict.storage.masking import Mask, Secrets, masked

OnEvent = Callable[[Moment], None]
"""Told of each event once it is on disk."""


class Blobs(dict[Digest, bytes]):
    """Content on its way into the log, to be committed with the event that names it."""

    def put(self, content: bytes | str) -> Digest:
        data = to_utf8(content) if isinstance(content, str) else content
        self[digest := digest_of(data)] = data
        return digest


class Journal:
    def __init__(self, log: Log, last: Moment, on_event: OnEvent | None = None) -> None:
        self.log = log
        self.last = last
        self.on_event = on_event
        self.secrets: Secrets | None = None
        """Until it is set, only steps can be recorded, which repeat what the log holds."""
        self._new: list[Moment] = []
        self._blobs: dict[Digest, bytes] = {}

    @classmethod
    def open(cls, log: Log, run_id: str, on_event: OnEvent | None = None) -> Self:
        return cls(log, latest(log, run_id), on_event)

    @classmethod
    def begin(
        cls,
        log: Log,
        run_id: str,
        planned: Event,
        blobs: Mapping[Digest, bytes],
        mask: Mask,
        mark: Callable[[Event], Event],
        on_event: OnEvent | None = None,
    ) -> Self:
        """`mark` comes after masking, as a mark of origin covers the plan as it is stored."""
        planned, blobs = masked(planned, blobs, mask)
        planned = mark(planned)
        first = _moment(GENESIS, planned, open_run(run_id, planned))
        with log.writing():
            if parent := first.run.plan.parent:
                log.require_kept(parent.run)  # it may have been pruned since the plan was drafted
            log.append([first.row], blobs)
        if on_event:
            on_event(first)
        return cls(log, first, on_event)

    @property
    def run(self) -> Run:
        return self.last.run

    @property
    def is_behind(self) -> bool:
        return self.log.last_seq(self.run.id) != self.run.seq

    def text(self, digest: Digest) -> str:
        """A blob's text, even if this very transaction brought it."""
        if digest in self._blobs:
            return self._blobs[digest].decode("utf-8", "replace")
        return self.log.text(digest)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What was recorded is committed even if the block then raises: it may be paid for."""
        failure, before = None, self.last
        try:
            with self.log.writing():
                foreign = list(fold(self.log.rows(self.run.id, after=self.run.seq), self.last))
                self.last = foreign[-1] if foreign else self.last
                self._new, self._blobs = [], {}
                try:
                    yield
                except Exception as error:
                    failure = error
                self.log.append([moment.row for moment in self._new], self._blobs)
        except BaseException:
            # Never ahead of the log. If the commit did land, the next transaction reads it back.
            self.last, self._new, self._blobs = before, [], {}
            raise
        if self.on_event:
            for moment in (*foreign, *self._new):
                self.on_event(moment)
        if failure:
            raise failure

    def record(self, given: Input, blobs: Mapping[Digest, bytes] | None = None) -> Sequence[Event]:
        """Within a transaction. Raises `Refusal` for an input that the core will not take."""
        if isinstance(given, Event) and not isinstance(given, Step):
            if self.secrets is None:
                raise RuntimeError(f"{given.TYPE} would be stored unmasked")
            if self.secrets.values:
                given, blobs = masked(given, blobs or {}, self.secrets.mask)
        events = decide(self.run, given)
        for event in events:
            self.last = _moment(self.last.row.hash, event, evolve(self.run, event))
            self._new.append(self.last)
        if events and blobs:
            self._blobs.update(blobs)
        return events

    def advance(self) -> None:
        """Record every step that follows from the events so far."""
        while self.record(Advance()):
            pass


def _moment(previous: str, event: Event, run: Run) -> Moment:
    at = stamp(datetime.now(UTC))
    columns = (run.id, run.seq, event.TYPE, event.VERSION, at, event.as_json().encode())
    return Moment(Row(*columns, link(previous, *columns)), event, run)
