"""Which of the base's tests could give another result than they did in the real check.

A test whose text and surroundings are unchanged gives the same, unless a changed test leaves
something behind for it. So the runner must give each file a process of its own, or be able to watch
for that. When in doubt, all of them run.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems import language_of, runner_named
from reverdict.ecosystems.language import Definition, Language
from reverdict.ecosystems.paths import is_runner_configuration
from reverdict.fsm.record import to_utf8
from reverdict.review.change.suite import Focus, Suite
from reverdict.review.trials.context import ReviewContext, takes_picks
from reverdict.review.trials.trial import Observation, name_of


class EditedTests:
    """`paths` are the files that differ between the base's tests and the change's."""

    def __init__(
        self, context: ReviewContext, paths: Collection[str], reference: Observation
    ) -> None:
        self._context, self._reference = context, reference
        self.old: dict[str, frozenset[Definition] | None] = {}
        self.new: dict[str, frozenset[Definition] | None] = {}
        change = context.change
        runners = reference.result.runners
        self.needs_watching = not all(runner_named(each).isolates_files for each in runners)
        is_plain = not (change.renames or any(file.renamed_from for file in change.files))
        is_known = reference.is_green and all(case.file for case in reference.tests)
        self.are_all = not (is_plain and is_known and all(map(self._is_told_apart, paths)))

    def with_the_rest(self, edited: Observation | None) -> Observation | None:
        """A run of `old`, with the real check's results for the others. None if it is amiss."""
        old_suite, reference = self._context.old_suite, self._reference
        own = [
            case for case in (edited.tests if edited else ()) if _is_in(self.old, old_suite, case)
        ]
        seen = {each for case in own for each in old_suite.find(name_of(case), case.file)}
        wanted = {(path, test) for path, tests in self.old.items() for test in tests or ()}
        whole = {path for path, tests in self.old.items() if tests is None}
        if edited and not (edited.is_green and wanted <= seen and whole <= edited.files):
            return None
        rest = [c for c in reference.tests if not _is_in(self.new, self._context.new_suite, c)]
        skipped = sum(case.outcome is CaseOutcome.SKIPPED for case in (*rest, *own))
        result = reference.result.but(cases=len(rest) + len(own) - skipped, skipped=skipped)
        return replace(reference, result=result, tests=[*rest, *own])

    def come_too_late(self, seen: Observation) -> bool:
        """Whether the change only adds tests, and in that run they came after all the others."""
        are_new = [_is_in(self.new, self._context.new_suite, case) for case in seen.tests]
        return not self.old and are_new == sorted(are_new)

    def _is_told_apart(self, path: str) -> bool:
        suites = self._context.old_suite, self._context.new_suite
        old, new = (suite.tests.get(path, []) for suite in suites)
        language = language_of(path)
        if not (language and language.has_modules and (old or new)):
            return False
        if is_runner_configuration(path):
            return False
        gone, come = _only_in(old, new), _only_in(new, old)
        if self.needs_watching:
            if not takes_picks(self._reference) or self._loads_otherwise(language, path):
                return False
            is_same = self._is_same_around(language, path, gone, come)
            is_one_by_one = is_same and self._is_told_by_name(path, gone, come)
        else:
            is_one_by_one = False
        self.new[path] = frozenset(come) if is_one_by_one else None
        if gone if is_one_by_one else old:
            self.old[path] = frozenset(gone) if is_one_by_one else None
        return is_one_by_one or not self._is_used_by_others(path)

    def _loads_otherwise(self, language: Language, path: str) -> bool:
        """Whether one version does something, as it is imported, that the other side does not."""
        context, suites = self._context, (self._context.old_suite, self._context.new_suite)
        before, after = (language.acts_of_tests(suite.text(path)) for suite in suites)
        if before is None or before != after:
            return True
        for one, other in (suites, suites[::-1]):
            imported = language.imports(one.text(path)) - language.imports(other.text(path))
            modules = (each for name in imported for each in language.modules_meant(name, path))
            for file in (module + end for module in modules for end in language.import_endings):
                if not language.only_defines(context.versions.text("new", file)):
                    return True
        return False

    def _is_same_around(
        self, language: Language, path: str, gone: Iterable[Definition], come: Iterable[Definition]
    ) -> bool:
        """But for comments, and imports of names that the old file never spelled."""
        context = self._context
        old = context.old_suite.without(path, gone)
        new = context.new_suite.without(path, come)
        if old == new:
            return True
        if not old:
            return False
        words = set(re.findall(r"\w+", context.old_suite.text(path).decode(errors="replace")))
        imported = (each.name for each in language.bindings(new, path) if each.text)
        fresh = {name for name in imported if name.isidentifier() and name not in words}
        shape = language.shape(old)
        return shape is not None and shape == language.shape(new, fresh)

    def _is_told_by_name(
        self, path: str, gone: Collection[Definition], come: Collection[Definition]
    ) -> bool:
        """Whether the cases of those tests can be told from the others of that file."""
        suite, edited = self._context.new_suite, {test.name for test in (*gone, *come)}
        tests = suite.tests.get(path, ())
        names = Counter((test.group, test.name) for test in tests if test.name in edited)
        cases = {name_of(case) for case in self._reference.tests if case.file == path}
        found = [suite.find(name, path) for name in cases if any(each in name for each in edited)]
        is_seen = {(path, test) for test in come} <= {each for some in found for each in some}
        return is_seen and {*names.values(), *map(len, found)} <= {1}

    def _is_used_by_others(self, path: str) -> bool:
        stem = to_utf8(posixpath.splitext(posixpath.basename(path))[0])
        named, suite = re.compile(rb"\b%s\b" % re.escape(stem)), self._context.old_suite
        return any(named.search(suite.text(other)) for other in suite.tests if other != path)


def _only_in(one: Iterable[Definition], other: Iterable[Definition]) -> list[Definition]:
    there = {(test.group, test.text) for test in other}
    return [test for test in one if (test.group, test.text) not in there]


def _is_in(focus: Focus, suite: Suite, case: Case) -> bool:
    if focus.get(case.file or "", ()) is None:
        return True
    found = suite.find(name_of(case), case.file)
    return any(test in (focus.get(path) or ()) for path, test in found)
