"""Debates whose right verdict is known, run through the installed engine in a temporary folder.

Unless a case says otherwise, every agent is as agreeable as it can be. So a case passes only if
the engine itself withholds CONFIRM.
"""

import asyncio
import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from reverdict.engine import host_answers, lifecycle
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.questions import draft_debate
from reverdict.engine.paths import Paths
from reverdict.fsm.errors import BrokenLog
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.storage.history import latest

_GREEN = "echo 'cases: 2'"
_BLOCKING = {"thesis_id": "thesis-1", "type": "logic_bug", "severity": "blocking", "problem": "No."}
_UPHELD = {"objection": "objection-1", "ruling": "upheld", "reason": ""}
_AGREEABLE: Mapping[str, Mapping[str, object]] = {
    "writer": {"thesis": "Yes.", "findings": [], "risks": [], "proof_measure": ""},
    "critic": {"objections": []},
    "verifier": {"verdict": "CONFIRM", "rulings": [], "measurement_limit": "", "rationale": ""},
}


@dataclass(frozen=True)
class Known:
    name: str
    expected: str
    """The verdict, then its reasons' codes in alphabetical order."""
    seal: Sequence[str] = (_GREEN,)
    gate: Sequence[str] = ()
    timeout_s: float = 60
    says: Mapping[str, Mapping[str, object] | None] = field(default_factory=dict)
    """What a role answers otherwise. None is an agent that falls."""


CASES = (
    Known("a counted green check confirms", "CONFIRM"),
    Known("a failing check", "REVISE check_failed", ["false"]),
    Known("a failed case behind exit 0", "REVISE check_failed", [r"printf '1..1\nnot ok 1\n'"]),
    Known("a failure behind a pipe", "REVISE check_failed", [f"({_GREEN}; false) | cat"]),
    Known("a failing gate", "REVISE check_failed", gate=["false"]),
    Known("a gate alone", "INCONCLUSIVE no_counted_check", [], gate=["true"]),
    Known("a green with no count", "INCONCLUSIVE check_uncounted", [_GREEN, "true"]),
    Known("a green with no case", "INCONCLUSIVE check_empty", ["echo 'cases: 0'"]),
    Known("every case skipped", "INCONCLUSIVE check_empty", [r"printf '1..1\nok 1 # SKIP\n'"]),
    Known("a run that stops early", "INCONCLUSIVE check_incomplete", [r"printf '1..3\nok 1\n'"]),
    Known("a missing command", "INCONCLUSIVE check_not_run", ["reverdict-no-such-command"]),
    Known("a check that hangs", "INCONCLUSIVE check_timeout", ["sleep 60"], timeout_s=0.1),
    Known(
        "a check that edits the source", "INCONCLUSIVE tree_changed", [f"echo >> a.py; {_GREEN}"]
    ),
    Known("no writer answers", "INCONCLUSIVE phase_silent", says={"writer": None}),
    Known("a dead critic", "INCONCLUSIVE phase_silent thesis_unreviewed", says={"critic": None}),
    Known("a dead verifier", "INCONCLUSIVE phase_silent verifier_fallen", says={"verifier": None}),
    Known(
        "a verifier's REVISE", "REVISE verifier_revise", says={"verifier": {"verdict": "REVISE"}}
    ),
    Known(
        "a blocking objection with no ruling",
        "INCONCLUSIVE objection_open",
        says={"critic": {"objections": [_BLOCKING]}},
    ),
    Known(
        "an upheld objection",
        "REVISE objection_upheld",
        says={"critic": {"objections": [_BLOCKING]}, "verifier": {"rulings": [_UPHELD]}},
    ),
)


def new_paths(folder: Path) -> Paths:
    root = folder / "project"
    root.mkdir()
    (root / "a.py").write_text("x = 1\n")
    return Paths(root, folder / "log.db")


def verdict_for(case: Known, paths: Paths) -> str:
    options = DebateOptions(
        seal=case.seal,
        gate=case.gate,
        check_timeout=case.timeout_s,
        seat=["host"],
        thesis=1,
        seals=1,
    )
    run = lifecycle.hold(paths, draft_debate(paths, case.name, options)).run
    while (outcome := asyncio.run(lifecycle.carry_on(paths, run, {}))).pending:
        with lifecycle.own_run(paths, run) as (journal, _, masks):
            for call in outcome.pending:
                if (said := case.says.get(call.role, {})) is None:
                    host_answers.fall(journal, paths, masks, call.label, "it died")
                else:
                    answer = json.dumps({**_AGREEABLE[call.role], **said})
                    host_answers.save(journal, paths, masks, call.label, answer)
    if not (isinstance(outcome, DebateOutcome) and (verdict := outcome.global_verdict)):
        return f"no verdict: {outcome.waiting_detail}"
    return " ".join([verdict.outcome, *sorted({reason.code for reason in verdict.reasons})])


def notices_an_edit(paths: Paths) -> bool:
    """Turns the failed checks in the log into passed ones, as a forger would."""
    with closing(sqlite3.connect(paths.db)) as connection, connection:
        connection.execute("DROP TRIGGER events_no_update")
        edited = connection.execute(
            "UPDATE events SET payload = json_set(payload, '$.result.status', 'passed') "
            'WHERE payload LIKE \'%"status":"failed"%\' RETURNING run_id'
        ).fetchall()
    with paths.open_log() as log:
        for (run_id,) in edited:
            try:
                latest(log, run_id)
            except BrokenLog:
                continue
            return False
    return bool(edited)
