"""The file: its schema, its guards and its refusals."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlite_utils import Database
from sqlmodel import SQLModel

from reverdict.api import Refusal, debates, reading
from reverdict.api.debates import DebateOptions
from reverdict.migrations import SCHEMA_VERSION, migrate
from reverdict.storage import tables
from reverdict.storage.journal import Journal
from reverdict.storage.log import Log
from tests.support.project import GREEN


@pytest.fixture
def finished(project):
    return debates.debate("Q", DebateOptions(seal=GREEN), repo=project.root)


def test_the_models_match_the_migrated_schema(tmp_path):
    with Log(tmp_path / "log.db", create=True) as log:
        db = Database(log.connection)
        assert {*SQLModel.metadata.tables} == {"events", "blobs", "deltas", "pruned", "runs"}
        for name, table in SQLModel.metadata.tables.items():
            assert [column.name for column in db[name].columns] == table.columns.keys()
        for model in (tables.EventRow, tables.BlobRow):
            assert db[model.__tablename__].pks == model.__table__.primary_key.columns.keys()
        assert db.execute("PRAGMA synchronous").fetchone() == (2,)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET payload = '{}'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events",
        "UPDATE blobs SET content = ''",
        "DELETE FROM blobs",
    ],
)
def test_triggers_refuse_changes_from_any_connection(project, finished, statement):
    with closing(sqlite3.connect(project.db)) as connection:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            connection.execute(statement)
        connection.execute("INSERT OR REPLACE INTO blobs SELECT digest, 'x' FROM blobs")
        connection.commit()
    assert reading.verify(repo=project.root).ok


def test_an_older_schema_is_migrated_with_its_events_unchanged(project, finished):
    old = project.outside / "old.db"
    with closing(Database(old)) as db:
        migrate(db.conn, up_to=1)
        db.attach("today", project.db)
        db.executescript("INSERT INTO events SELECT * FROM today.events")
        db.executescript("INSERT INTO blobs SELECT * FROM today.blobs")
    assert reading.replay(db=old) == finished
    assert [each.head for each in reading.runs(db=old)] == [finished.head]


def test_processes_can_race_to_create_the_log(tmp_path):
    code = "import sys, pathlib, reverdict.storage.log as log; print(); input(); "
    code += "log.Log(pathlib.Path(sys.argv[1]), create=True)"
    argv, pipe = [sys.executable, "-uc", code, tmp_path / "log.db"], subprocess.PIPE
    racers = [subprocess.Popen(argv, stdin=pipe, stdout=pipe, bufsize=0) for _ in range(4)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
    assert [racer.communicate() and racer.returncode for racer in racers] == [0] * 4


def test_a_newer_schema_asks_for_an_upgrade(project, finished):
    with closing(sqlite3.connect(project.db)) as connection:
        connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(Refusal, match="upgrade"):
        reading.show(repo=project.root)


@pytest.mark.parametrize("kind", ["text", "database"])
def test_a_file_that_is_no_log_is_refused_and_left_alone(project, kind):
    file = project.outside / "mine"
    if kind == "text":
        file.write_text("my notes\n" * 100)
    else:
        with closing(Database(file)) as db:
            db["events"].insert({"party": 1})
    before = sorted(project.outside.iterdir()), file.read_bytes()
    with pytest.raises(Refusal, match="not a Reverdict log"):
        debates.debate("Q", DebateOptions(seal=GREEN), repo=project.root, db=file)
    assert (sorted(project.outside.iterdir()), file.read_bytes()) == before


def test_a_full_disk_is_one_line_and_rolls_the_transaction_back(project, finished):
    with Log(project.db) as log:
        log.connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(Refusal, match="disk is full"), log.writing():
            log.append([], {"big": b"x" * 1_000_000})
        assert Journal.open(log, finished.run).last.row.hash == finished.head


def test_one_driver_for_each_run(project, finished):
    with Log(project.db) as first, Log(project.db) as second, first.locks.driving("one"):
        with second.locks.driving("two"):
            assert second.locks.is_driven("one")
        with pytest.raises(Refusal, match="another process"), second.locks.driving("one"):
            pass


def test_a_run_is_named_by_its_id_a_unique_prefix_or_last(project):
    ids = [debates.brief("Q", repo=project.root).run for _ in range(17)]
    with Log(project.db) as log:
        assert [log.find_run(name) for name in (ids[3], ids[3][:9], "last")] == [
            *(ids[3], ids[3], ids[-1])
        ]
        firsts = [id_[0] for id_ in ids]
        with pytest.raises(Refusal, match="several runs"):
            log.find_run(max(firsts, key=firsts.count))
        for name in ("", "%", "_", "' OR 1 --", "\udc80"):
            with pytest.raises(Refusal, match="no run"):
                log.find_run(name)
