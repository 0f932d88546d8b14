"""Numbered, forward-only steps that build the log's schema.

A step never rewrites an event. It runs in one transaction, and ends by setting `user_version` to
its number, which is all that a reader needs to look at.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from reverdict.migrations import m001_events, m002_runs, m003_deltas_and_pruned

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = 0x52564443
"""`RVDC`, in the file's header: it tells our log from any other SQLite file."""

STEPS = (m001_events, m002_runs, m003_deltas_and_pruned)
SCHEMA_VERSION = len(STEPS)


def migrate(connection: sqlite3.Connection, *, up_to: int = SCHEMA_VERSION) -> None:
    """The caller holds the log's write lock, so two processes never run the same step."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version == 0:
        _create(connection, up_to)
    elif version < up_to:
        _upgrade(connection, range(version + 1, up_to + 1))


def _create(connection: sqlite3.Connection, version: int) -> None:
    """In one commit, and without sqlite-utils, which imports numpy and pandas if it finds them."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        for number in range(1, version + 1):
            _run(number, connection)


def _upgrade(connection: sqlite3.Connection, numbers: range) -> None:
    from sqlite_utils import Database, Migrations

    migrations = Migrations("reverdict")
    for number in numbers:
        name = STEPS[number - 1].__name__.rpartition(".")[2]
        migrations(name=name)(partial(_run, number))  # type: ignore[type-var]
    migrations.apply(Database(connection, execute_plugins=False))


def stand_ins(version: int) -> Iterator[str]:
    """For reading an older log that cannot be written: what it lacks, for one connection only."""
    for step in STEPS[version:]:
        for statement in step.STATEMENTS:
            if statement.startswith(("CREATE TABLE", "CREATE VIEW")):
                yield statement.replace("CREATE", "CREATE TEMP", 1)


def _run(number: int, db: Database | sqlite3.Connection) -> None:
    for statement in STEPS[number - 1].STATEMENTS:
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {number}")
