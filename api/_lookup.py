"""Finds the run that a name means, in the log or in a bundle."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reverdict.engine.paths import PathName, Paths
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Digest
from reverdict.reports.data import ReportData, TimedEvent
from reverdict.reports.kinds import AnyOutcome, outcome_of
from reverdict.storage import bundle
from reverdict.storage.garbage import collecting_rarely
from reverdict.storage.history import Moment, RunSource, lineage, moments


@dataclass(frozen=True)
class Found:
    paths: Paths
    source: RunSource
    run_id: str

    def last(self) -> Moment:
        """Once the run, and each that it builds on, is verified."""
        return lineage(self.source, self.run_id)[0]

    def text(self, digest: Digest) -> str:
        return self.source.blob(digest).decode("utf-8", "replace")

    def outcome(self, moment: Moment) -> AnyOutcome:
        run = moment.run
        return outcome_of(run, moment.row.hash, str(self.paths.of(run).prompts(run.id)))

    def report_data(self) -> ReportData:
        """It reads blobs from the source, which must stay open."""
        from reverdict.workspace.tree import Manifest

        entries = [
            TimedEvent(
                row.seq, datetime.fromisoformat(row.at).astimezone(UTC), row.hash, event, run
            )
            for row, event, run in moments(self.source, self.run_id)
        ]
        run = entries[-1].run
        if run.plan.parent:
            self.last()  # its verdict may rest on theirs
        tree = self.source.blob(run.plan.tree) if isinstance(run, Debate) else b""
        # With no path of this machine, as a report is the same wherever it is made.
        outcome = outcome_of(run, entries[-1].hash)
        return ReportData(outcome, entries, self.text, Manifest.from_bytes(tree).files)


def is_file_name(name: PathName) -> bool:
    """What could be an id is one, whatever files lie about. `./NAME` means the file."""
    if not isinstance(name, str):
        return True
    if re.fullmatch(r"last|[0-9a-fA-F]*", name.strip()):
        return False
    return "/" in name or "." in name or os.path.lexists(name)


@contextmanager
def find(name: PathName, repo: PathName, db: PathName | None) -> Iterator[Found]:
    paths = Paths.find(repo, db)
    if is_file_name(name):
        read = bundle.read(Path(name).expanduser())
        yield Found(paths, read, read.run_id)
    else:
        with paths.open_log() as log, log.reading(), collecting_rarely():
            yield Found(paths, log, log.find_run(str(name)))
