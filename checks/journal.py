"""Reads the journal that a hook keeps of one run of a runner: a JSON object on each line.

{"runner": "pytest"}                                  first
{"id": …, "outcome": …, "file": …, "message": …, "trace": …, "retried": …}     as each case ends
{"exit": 0, "unfinished": "why", "doubt": …, "nothing": …}    last; a run that died never wrote it
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.tally import MESSAGE_CHARS, Tally, last_lines

_MOST_LINE_BYTES = 1 << 20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_journal(path: Path) -> Tally:
    tally = Tally("report", runs=1, unfinished="stopped before its last case")
    try:
        if not path.is_file():
            raise ValueError("not a plain file")
        with path.open("rb") as file:
            while line := file.readline(_MOST_LINE_BYTES):
                _read_entry(json.loads(line), tally)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        tally.unknown, tally.unfinished = "its report is damaged", ""
    return tally


def _read_entry(entry: dict[str, Any], tally: Tally) -> None:
    if "runner" in entry:
        tally.runner = str(entry["runner"])[:20]
    elif "exit" in entry:
        tally.unfinished = str(entry.get("unfinished") or "")
        tally.doubt = str(entry.get("doubt") or "")
        tally.nothing = str(entry.get("nothing") or "")
        if entry["exit"] and not tally.is_red and not tally.unfinished:
            tally.fault = f"exited {entry['exit']}"
    else:
        file = sys.intern(entry["file"]) if entry.get("file") else None
        message = _COLOUR.sub("", entry.get("message") or "")[:MESSAGE_CHARS]
        trace = last_lines(_COLOUR.sub("", entry["trace"])) if entry.get("trace") else ""
        outcome, retried = CaseOutcome(entry["outcome"]), bool(entry.get("retried"))
        tally.count(Case(str(entry["id"]), outcome, file, message, retried, trace=trace))
