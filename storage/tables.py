"""The log's tables as SQLModel declares them, and the typed queries. Slow to import."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, StaticPool, case, exists, func, literal_column, or_
from sqlalchemy.exc import DBAPIError
from sqlmodel import Field, Session, SQLModel, col, create_engine, select
from sqlmodel.sql.expression import SelectOfScalar

from reverdict.storage.chain import stamp
from reverdict.storage.filters import RunFilter
from reverdict.storage.log import Log

_SEAT_NAMES = ("kind", "model")


class EventRow(SQLModel, table=True):
    __tablename__ = "events"
    run_id: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    type: str
    version: int
    at: str
    payload: str
    hash: str


class BlobRow(SQLModel, table=True):
    __tablename__ = "blobs"
    digest: str = Field(primary_key=True)
    content: bytes


class DeltaRow(SQLModel, table=True):
    __tablename__ = "deltas"
    digest: str = Field(primary_key=True)
    base: str
    content: bytes


class PrunedRow(SQLModel, table=True):
    __tablename__ = "pruned"
    run: str = Field(primary_key=True)
    outcome: str | None
    head: str
    pruned_at: str


class RunRow(SQLModel, table=True):
    """The `runs` view. It repeats what the events claim, so nothing is ever decided from it."""

    __tablename__ = "runs"
    run: str = Field(primary_key=True)
    position: int
    kind: str
    started_at: str
    updated_at: str
    question: str | None
    status: str
    outcome: str | None
    events: int
    head: str


def list_runs(log: Log, only: RunFilter) -> list[tuple[RunRow, str]]:
    """Newest first, each with its kind, in which a review is told from other debates.

    `status` and `limit` are left to the caller, who knows what is running.
    """
    is_review = col(RunRow.run).in_(_planned(_plan_field("review").is_not(None)))
    kind = case((is_review, "review"), else_=col(RunRow.kind))
    query = select(RunRow, kind).order_by(col(RunRow.position).desc())
    if only.outcome:
        wanted = [outcome.upper() for outcome in only.outcome]
        query = query.where(func.upper(col(RunRow.outcome)).in_(wanted))
    if only.since:
        query = query.where(col(RunRow.started_at) >= stamp(only.since))
    if only.until:
        query = query.where(col(RunRow.started_at) < stamp(only.until))
    if only.kind:
        query = query.where(kind.in_(only.kind))
    if only.seat:
        seats = func.json_each(_plan_field("seats")).table_valued("key", "value")
        names = (seats.c.key, *(func.json_extract(seats.c.value, f"$.{k}") for k in _SEAT_NAMES))
        has_seat = exists().select_from(seats).where(or_(*(name == only.seat for name in names)))
        query = query.where(col(RunRow.run).in_(_planned(has_seat)))
    with _session(log) as session:
        rows = list(session.exec(query))
    # Here, as SQLite folds the case of ASCII letters only.
    text = only.text.casefold()
    return [row for row in rows if text in (row[0].question or "").casefold()]


def follow_ups_of(log: Log, run_id: str) -> list[str]:
    """The runs that build on this one, directly or not. Oldest first."""
    history = func.json_each(_plan_field("carried.story")).table_valued("value")
    lists_it = (
        exists().select_from(history).where(func.json_extract(history.c.value, "$.run") == run_id)
    )
    query = _planned(or_(_plan_field("parent.run") == run_id, lists_it))
    with _session(log) as session:
        return list(session.exec(query.order_by(literal_column("rowid"))))


@contextmanager
def _session(log: Log) -> Iterator[Session]:
    engine = create_engine("sqlite://", creator=lambda: log.connection, poolclass=StaticPool)
    # The transaction is the log's own, and outlasts a query.
    engine.dialect.do_rollback = lambda _: None  # type: ignore[method-assign, assignment]
    with log.translating(), Session(engine) as session:
        try:
            yield session
        except DBAPIError as error:
            raise error.orig or error from None


def _plan_field(name: str) -> ColumnElement[str]:
    payload = col(EventRow.payload)
    return func.json_extract(case((func.json_valid(payload), payload)), f"$.plan.{name}")


def _planned(condition: ColumnElement[bool]) -> SelectOfScalar[str]:
    return select(EventRow.run_id).where(EventRow.seq == 1, condition)
