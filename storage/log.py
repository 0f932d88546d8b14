"""The SQLite file: rows and blobs in, rows and blobs out.

A commit is on disk when it returns (`synchronous=FULL`). Appends happen only at the head that the
writer has just read, inside the same `BEGIN IMMEDIATE`. SQLite's errors end here, as one line.
"""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from reverdict.fsm.errors import BrokenLog, DiskFull, Refusal
from reverdict.fsm.record import Digest, digest_of, to_utf8
from reverdict.migrations import APPLICATION_ID, SCHEMA_VERSION, migrate, stand_ins
from reverdict.storage.chain import Row
from reverdict.storage.deltas import applied, delta_of, is_long_list

if TYPE_CHECKING:
    from reverdict.storage.locks import Locks

_BUSY_S = 60
_BASES_TRIED = 3


class BlankLog(Refusal):
    """A file that a kill or a race left before it became a log."""


class PrunedRun(NamedTuple):
    """All that is left of a run that `prune` removed."""

    run: str
    outcome: str | None
    head: str
    pruned_at: str


class Pruned(Refusal):
    """The run that was named is no longer in the log. `left` is what is known of it."""

    def __init__(self, left: PrunedRun) -> None:
        super().__init__(left)
        self.left = left

    def __str__(self) -> str:
        run, outcome, head, at = self.left
        ending = f"ended with {outcome}" if outcome else "been cancelled"
        return (
            f"run {run} was pruned on {at!s:.10}; it had {ending}, at head {head}. If you "
            "exported it, name that bundle or import it"
        )


class Log:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.resolve()
        if create:
            _make_folder(self.path.parent)
        elif not self.path.exists():
            raise Refusal(
                f"there is no log at {path}; start a run with `reverdict debate`, or name the "
                "log with --repo or --db"
            )
        _require_locks(self.path)
        with self.translating():
            self.connection = sqlite3.connect(
                f"{self.path.as_uri()}?{self._access(create)}",
                uri=True,
                timeout=_BUSY_S,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._prepare(create)
        except BaseException:
            self.connection.close()
            raise

    def _access(self, create: bool) -> str:
        if create:
            return "mode=rwc"
        if os.access(self.path.parent, os.W_OK) or Path(f"{self.path}-wal").exists():
            return "mode=rw"
        return "immutable=1"  # WAL's side files cannot be made beside a read-only copy

    def _prepare(self, create: bool) -> None:
        self.connection.text_factory = lambda stored: stored.decode("utf-8", "replace")
        self.query("PRAGMA synchronous = FULL")
        self.query("PRAGMA recursive_triggers = ON")
        ((application_id, version, tables),) = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        is_blank = application_id == 0 and tables == 0
        if application_id != APPLICATION_ID and not is_blank:
            raise self._no_log()
        if version > SCHEMA_VERSION:
            raise Refusal(f"{self.path} was written by a newer Reverdict; upgrade to read it")
        if version == 0 and not create:
            raise BlankLog(f"{self.path} holds no run yet; start one with `reverdict debate`")
        is_writable = all(os.access(each, os.W_OK) for each in (self.path, self.path.parent))
        if not (is_writable or create):
            for statement in stand_ins(version):
                self.query(statement)
        elif version < SCHEMA_VERSION:
            with self.locks.writing(), self.translating():
                # Of a new log only. Two answers of 2 KB do not fit into the default page.
                self.query("PRAGMA page_size = 8192")
                self.query("PRAGMA journal_mode = WAL")
                migrate(self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @cached_property
    def locks(self) -> Locks:
        from reverdict.storage.locks import Locks

        return Locks(self.path)

    def rows(self, run_id: str, *, after: int | None = None) -> Iterator[Row]:
        with self.translating():
            yield from map(
                Row._make,
                self.connection.execute(
                    "SELECT run_id, seq, type, version, at, CAST(payload AS BLOB), hash FROM events"
                    " WHERE run_id = ?1 AND seq > coalesce(?2, -1e999) ORDER BY seq",
                    (run_id, after),
                ),
            )

    def last_seq(self, run_id: str) -> int:
        return int(self.query("SELECT max(seq) FROM events WHERE run_id = ?", run_id)[0][0] or 0)

    def blob(self, digest: Digest) -> bytes:
        found = self.query("SELECT CAST(content AS BLOB) FROM blobs WHERE digest = ?", digest)
        content: bytes = (found[0][0] or b"") if found else self._rebuilt(digest)
        if digest_of(content) != digest:
            raise BrokenLog(f"blob {digest} was altered")
        return content

    def doubtful(self, digests: Collection[Digest]) -> list[Digest]:
        """Those that are not stored whole and intact. One query costs far less than one each."""
        asked = list(digests)
        with self.translating():
            found = self.connection.execute(
                "SELECT key, CAST(content AS BLOB) FROM json_each(?)"
                " CROSS JOIN blobs ON digest = value AND content IS NOT NULL",
                (json.dumps(asked),),
            )
            intact = {place for place, content in found if digest_of(content) == asked[place]}
        return [digest for place, digest in enumerate(asked) if place not in intact]

    def _rebuilt(self, digest: Digest) -> bytes:
        found = self.query(
            "SELECT base, CAST(deltas.content AS BLOB), CAST(blobs.content AS BLOB) FROM deltas"
            " LEFT JOIN blobs ON blobs.digest = base WHERE deltas.digest = ?",
            digest,
        )
        if not found:
            raise BrokenLog(f"blob {digest} is missing")
        base, delta, whole = found[0]
        if whole is None:
            raise BrokenLog(f"blob {digest} is built on blob {base}, which is missing")
        return applied(delta or b"", whole)

    def text(self, digest: Digest) -> str:
        return self.blob(digest).decode("utf-8", "replace")

    def run_ids(self) -> list[str]:
        """Oldest first."""
        rows = self.query("SELECT run_id FROM events GROUP BY run_id ORDER BY min(rowid)")
        return [run_id for (run_id,) in rows]

    def rulings_given(self) -> list[tuple[str, str]]:
        """Oldest first: each run that `rule` started, with its rulings as JSON, unverified.

        Every review asks this, so it is not among the typed queries, which are slow to import.
        """
        return self.query(
            "SELECT run_id, json_extract(payload, '$.plan.rulings') FROM events WHERE seq = 1 AND"
            " iif(json_valid(payload), json_extract(payload, '$.plan.carried.how'), NULL) = 'rule'"
            " ORDER BY rowid"
        )

    def find_run(self, name: str) -> str:
        """The id for an id, a unique prefix or `last`. Raises `Pruned` for a removed run."""
        start = to_utf8(name.strip().lower()).decode()
        if name == "last":
            found = self.query(
                "SELECT run_id FROM events AS e WHERE seq = "
                "(SELECT min(seq) FROM events WHERE run_id = e.run_id) ORDER BY rowid DESC LIMIT 1"
            )
        else:
            found = self._ids_from(start, "events", "run_id")
            found = found or self._ids_from(start, "pruned", "run")
        ids = [str(run_id) for (run_id,) in found]
        if not ids:
            raise Refusal(f"{self.path} has no run {name!r}; `reverdict runs` lists them")
        if len(ids) > 1 and ids[0] != name:
            raise Refusal(f"{name!r} begins several runs ({', '.join(ids)}); type more of the id")
        self.require_kept(ids[0])
        return ids[0]

    def _ids_from(self, start: str, table: str, key: str) -> list[Any]:
        return self.query(
            f"SELECT DISTINCT {key} FROM {table} WHERE {key} >= ?1 "
            f"AND {key} < ?1 || char(1114111) AND ?1 != '' ORDER BY {key} LIMIT 4",
            start,
        )

    def pruned(self, run_id: str) -> PrunedRun | None:
        """None too for a run that has been imported again."""
        found = self.query(
            "SELECT run, outcome, head, pruned_at FROM pruned WHERE run = ?1"
            " AND NOT EXISTS (SELECT 1 FROM events WHERE run_id = ?1)",
            run_id,
        )
        return PrunedRun(*found[0]) if found else None

    def require_kept(self, run_id: str) -> None:
        if left := self.pruned(run_id):
            raise Pruned(left)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The log as of one moment, so that a run that is pruned meanwhile never looks damaged."""
        self.query("BEGIN")
        try:
            yield
        finally:
            self.connection.rollback()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. Nobody else can append until it ends."""
        with self.locks.writing(), self.translating():
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    def append(self, rows: Sequence[Row], blobs: Mapping[Digest, bytes]) -> None:
        """Within `writing`. The table's key refuses a row at a place that is taken."""
        others = []
        for digest, content in blobs.items():
            if is_long_list(content):
                self._append_list(digest, content)
            else:
                others.append((digest, content))
        self.connection.executemany("INSERT INTO blobs VALUES (?, ?)", others)
        self.connection.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, CAST(? AS TEXT), ?)", rows
        )

    def _append_list(self, digest: Digest, content: bytes) -> None:
        """As a delta if that pays. A base is always whole, so there are no chains to follow."""
        if self.query(
            "SELECT 1 FROM blobs WHERE digest = ?1 UNION SELECT 1 FROM deltas WHERE digest = ?1",
            digest,
        ):
            return
        if best := min(self._deltas(content), key=lambda each: len(each[1]), default=None):
            self.query("INSERT INTO deltas VALUES (?, ?, ?)", digest, *best)
        else:
            self.query("INSERT INTO blobs VALUES (?, ?)", digest, content)

    def _deltas(self, content: bytes) -> Iterator[tuple[Digest, bytes]]:
        """From the lists that are nearest in length.

        Deltas grow as a tree moves on, so a base is given up once its own would outweigh it.
        """
        for base, spent in self.query(
            "SELECT digest, (SELECT total(length(content)) FROM deltas WHERE base = blobs.digest)"
            " FROM blobs WHERE rowid IN (SELECT rowid FROM blobs WHERE substr(content, -1) = x'00'"
            " AND length(content) BETWEEN ?1 / 2 AND ?1 * 2"
            " ORDER BY abs(length(content) - ?1), rowid DESC LIMIT ?2)",
            len(content),
            _BASES_TRIED,
        ):
            with suppress(BrokenLog):  # nothing new is built on damage
                delta = delta_of(content, whole := self.blob(base))
                if applied(delta, whole) != content:
                    raise RuntimeError(f"a delta from {base} does not give its list back")
                if spent + 2 * len(delta) < len(content):
                    yield base, delta

    def query(self, sql: str, *parameters: object) -> list[Any]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError:
            with self.translating():
                raise

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from None

    def _explain(self, error: sqlite3.DatabaseError) -> Exception:
        is_lock = error.sqlite_errorname.endswith(("LOCK", "SHMOPEN", "SHMMAP"))
        match error.sqlite_errorcode & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._no_log()
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                return BrokenLog(f"{self.path} is damaged: {error}")
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR if not is_lock:
                advice = "the disk is full or failing; free some space"
                return DiskFull(f"cannot use {self.path} ({error}): {advice}")
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                advice = "another program holds it; close that program"
            case _:
                advice = "put the log on a local, writable disk with --db"
        return Refusal(f"cannot use {self.path} ({error}): {advice}")

    def _no_log(self) -> Refusal:
        return Refusal(f"{self.path} is not a Reverdict log; name another file with --db")


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"cannot make {folder} ({error.strerror}); put the log on a local, writable disk "
            "with --db"
        ) from None


def _require_locks(log: Path) -> None:
    """SQLite takes a disk that cannot lock for a busy one, and waits.

    Tried on a file of our own, as closing the log's would drop this process's locks on it.
    """
    with suppress(OSError), tempfile.TemporaryFile(dir=log.parent) as probe:
        try:
            fcntl.lockf(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(probe, fcntl.LOCK_UN)
        except OSError as error:
            raise Refusal(
                f"cannot lock {log} ({error.strerror}), as on a network disk; put the log on a "
                "local disk with --db"
            ) from None
