"""A trial as one machine runs it: with the files in which it leaves its marks and its trace."""

import os
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from reverdict.checks.measured import Measured
from reverdict.ecosystems import language_of
from reverdict.ecosystems.grammar import NO_TEST, TEST_VARIABLE, TRACE_FILE
from reverdict.review.trials import picks
from reverdict.review.trials.surroundings import CACHE_VARIABLE
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.route import Isolation
from reverdict.workspace.edits import File


class Prepared:
    def __init__(self, trial: Trial, isolation: Isolation, cache: Path) -> None:
        folder = Path(tempfile.mkdtemp(prefix="marks-", dir=isolation.scratch))
        self._marks = {path: folder / str(number) for number, path in enumerate(trial.marks)}
        self.trace_file = folder / "trace"
        self.env = {**trial.env, CACHE_VARIABLE: str(cache), "REVERDICT_TRIAL": "1"}
        self.edits = dict(trial.edits)
        if trial.picks:
            (folder / "picks").write_text(trial.picks.as_json(trial.check.cwd))
            self.env[picks.VARIABLE] = str(folder / "picks")
        if trial.is_traced:
            self.trace_file.touch()
            self.env[TEST_VARIABLE] = NO_TEST
            place = TRACE_FILE.encode(), os.fsencode(self.trace_file)
            for path, file in trial.edits.items():
                self.edits[path] = file and replace(file, content=file.content.replace(*place))
        for path, mark in self._marks.items():
            file = self.edits[path] if path in self.edits else File.read(isolation.original / path)
            language = language_of(path)
            if file and language and (marked := language.marked(file.content, str(mark))):
                self.edits[path] = File(marked, file.mode)

    def observed(self, trial: Trial, measured: Measured) -> Observation:
        left = frozenset(path for path, mark in self._marks.items() if mark.exists())
        seen = Observation.of(trial.check, measured, left)
        return replace(seen, trace=self.trace()) if trial.is_traced else seen

    def trace(self) -> dict[int, set[str]]:
        found: defaultdict[int, set[str]] = defaultdict(set)
        with self.trace_file.open(errors="replace") as lines:
            for line in lines:
                number, _, test = line.rstrip().partition(" ")
                if number.isdecimal():
                    found[int(number)].add(sys.intern(test))
        return dict(found)
