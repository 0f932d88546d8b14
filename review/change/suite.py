"""The tests of one side of a change as they are written, and how to run only some of them.

Narrowing tells the runner's hook, or else edits the test files in isolation. It leaves the command
alone, so it works through `make`, `npm` and scripts. It only saves time: a narrowed run may
well run more than was asked for.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from reverdict.ecosystems import language_of
from reverdict.ecosystems.language import Definition, Language
from reverdict.ecosystems.paths import is_named_as_test, is_test_path
from reverdict.ecosystems.runner import Runner
from reverdict.fsm.record import to_utf8
from reverdict.fsm.review.change import Change, Kind
from reverdict.review.change.versions import Side, Versions
from reverdict.review.trials.picks import Picks
from reverdict.workspace.edits import File

_A_TEST = rb"[Tt]est|TEST|\bit\b|specify|Example|Fuzz"

Written = tuple[str, Definition]
"""A test and its file."""

Focus = Mapping[str, frozenset[Definition] | None]
"""The tests to run, by file. None stands for all of that file's."""


@dataclass(frozen=True)
class Narrowing:
    edits: dict[str, File | None] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    """Words to add to these variables."""
    picks: Picks | None = None
    files: frozenset[str] = frozenset()
    """Those that are left to give tests, where that is known."""


class Suite:
    def __init__(self, versions: Versions, side: Side, change: Change) -> None:
        self._versions, self._side, self._change = versions, side, change

    @cached_property
    def tests(self) -> dict[str, list[Definition]]:
        files = self._versions.ids[self._side]
        shipped = {file.path for file in self._change.having(Kind.SOURCE)}
        found = {}
        for path in files:
            language = language_of(path)
            if language is None or self._versions.is_link(path):
                continue
            if (is_test_path(path, files) and path not in shipped) or language.has_tests_in_source:
                found[path] = _tests_in(language, self._versions.text(self._side, path))
        return found

    def text(self, path: str) -> bytes:
        return self._versions.text(self._side, path)

    def without(self, path: str, tests: Iterable[Definition]) -> bytes:
        return _without(self.text(path), tests)

    def find(self, name: str, file: str | None) -> list[Written]:
        """The definitions that a case's id, without its parameters, may stand for."""
        found = [each for each in self._by_last_word.get(_last_word(name), ()) if _ends(name, each)]
        words = set(re.findall(r"\w+", name))
        found = [each for each in found if each[0] == file] or found
        found = [each for each in found if _is_grouped(each[1], name, words)] or found
        longest = max((len(test.name) for _, test in found), default=0)
        return [each for each in found if len(each[1].name) == longest]

    def focus_on(self, cases: Iterable[tuple[str, str | None]]) -> Focus:
        """For cases given as in `find`."""
        written: list[Written] = []
        whole, touched = set[str](), set[str]()
        for name, file in cases:
            found = self.find(name, file)
            written += found
            if file:
                # A file that did not load, or a test that is made at run time.
                (touched if found else whole).add(file)
        none: Focus = dict.fromkeys(touched, frozenset())
        return {**none, **focus_of(written), **dict.fromkeys(whole)}

    def narrowed(self, focus: Focus, collected: Collection[str]) -> Narrowing:
        """`collected` names the files that a full run took tests from."""
        edits = self._without_data_tests(focus, collected)
        picked: dict[type[Runner], set[str]] = {}
        for path, tests in self.tests.items():
            language, kept = language_of(path), focus.get(path, frozenset())
            if language is None:
                continue
            if runner := language.narrowed_by:
                for test in tests if kept is None else kept:
                    picked.setdefault(runner, set()).add(test.name)
            elif path not in focus and path in collected and not language.needs_test_files:
                edits[path] = None
            elif kept is not None and tests:
                content = self._versions.read(self._side, path)
                if (narrow := language.keeping(content, kept)) != content:
                    edits[path] = self._versions.file(self._side, path, narrow)
        envs = (runner.only(sorted(names)) for runner, names in picked.items())
        env = {name: words for env in envs for name, words in env.items()}
        left = [path for path in collected if edits.get(path, True)]
        return Narrowing(edits, env, files=frozenset(left if focus.keys() <= {*left} else ()))

    def picked(self, focus: Focus) -> Picks:
        written = {(p, t.group.rpartition(".")[2], t.name) for p in focus for t in focus[p] or ()}
        names = {test.name for path, _, _ in written for test in self.tests.get(path, ())}
        return Picks(
            files=frozenset(path for path, tests in focus.items() if tests is None),
            written=frozenset(written),
            not_picked=frozenset(names - {name for _, _, name in written}),
        )

    def listed(self, focus: Focus, collected: Collection[str], marker: str) -> Narrowing:
        """The tests outside the focus are skipped, so that the runner still names them."""
        edits = self._without_data_tests(focus, collected)
        for path, tests in self.tests.items():
            language, kept = language_of(path), focus.get(path, frozenset())
            if language and tests and kept is not None:
                content = language.skipping(self._versions.read(self._side, path), kept, marker)
                if content is not None:
                    edits[path] = self._versions.file(self._side, path, content)
        return Narrowing(edits)

    def listings(self, loaded: Collection[str]) -> dict[str, File | None]:
        """The files whose tests the source may decide, as `Language.listing` gives them.

        `loaded` are those that are known to give some test.
        """
        return {
            path: self._versions.file(self._side, path, language.listing(text))
            for path in self.tests
            if (language := language_of(path)) and language.makes_tests(text := self.text(path))
            if not (path in loaded and language.makes_tests_alone(text))
        }

    def _without_data_tests(
        self, focus: Focus, collected: Collection[str]
    ) -> dict[str, File | None]:
        """Some suites take a test from each file of a folder of examples."""
        files = self._versions.ids[self._side]
        return {
            path: None
            for path in collected
            if path in files and path not in focus and not is_named_as_test(path)
            if is_test_path(path, files)
            if not ((language := language_of(path)) and language.needs_test_files)
        }

    @cached_property
    def _by_last_word(self) -> dict[str, list[Written]]:
        index: dict[str, list[Written]] = {}
        for path, tests in self.tests.items():
            for test in tests:
                index.setdefault(_last_word(test.name), []).append((path, test))
        return index


def focus_of(written: Iterable[Written]) -> Focus:
    by_file: dict[str, set[Definition]] = {}
    for path, test in written:
        by_file.setdefault(path, set()).add(test)
    return {path: frozenset(tests) for path, tests in by_file.items()}


def joined(one: Focus, other: Focus) -> Focus:
    both = {**one, **other}
    for path in one.keys() & other.keys():
        first, second = one[path], other[path]
        both[path] = None if first is None or second is None else first | second
    return both


def changed_tests(
    versions: Versions, change: Change, new: Suite, collected: Collection[str]
) -> Focus:
    """The tests whose text the change adds or edits."""
    focus: dict[str, frozenset[Definition] | None] = {}
    for file in change.having(Kind.TESTS):
        # An example's expected output often sits beside it, under a longer name.
        example = file.path if file.path in collected else file.path.rpartition(".")[0]
        if example in collected and not new.tests.get(example):
            focus[example] = None
        elif (language := language_of(file.path)) and file.new:
            was = versions.text("old", file.renamed_from or file.path)
            old, tests = _tests_in(language, was), new.tests.get(file.path, ())
            known = {(test.group, test.text) for test in old}
            focus[file.path] = frozenset(t for t in tests if (t.group, t.text) not in known)
            makes_tests = language.makes_tests(new.text(file.path))
            if makes_tests and _without(was, old) != new.without(file.path, tests):
                focus[file.path] = None
    return focus


@lru_cache(maxsize=1024)
def _tests_in(language: Language, content: bytes) -> list[Definition]:
    """Most files are the same on both sides."""
    return language.tests(content) if re.search(_A_TEST, content) else []


def _without(text: bytes, tests: Iterable[Definition]) -> bytes:
    """Less those tests, and less the lines that hold nothing."""
    for test in tests:
        text = text.replace(to_utf8(test.text), b"", 1)
    return b"".join(line for line in text.splitlines(keepends=True) if line.strip(b"; \t\r\n"))


def _last_word(name: str) -> str:
    return next(iter(re.findall(r"\w+", name)[-1:]), "")


def _ends(name: str, written: Written) -> bool:
    return name.rstrip().endswith(written[1].name.rstrip())


def _is_grouped(test: Definition, name: str, words: Collection[str]) -> bool:
    last = test.group.rpartition(".")[2]
    return last in words if last.isidentifier() else bool(test.group) and test.group in name
