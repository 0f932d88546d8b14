"""The policy that would have cleared the holds that a backtest met more than once.

A path is offered only if no test was seen to run it, and it cannot be the project's main source.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from pathspec import GitIgnoreSpec

from reverdict.ecosystems import language_of
from reverdict.ecosystems.paths import kind_by_path, package_of
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.parts import PartGrade
from reverdict.fsm.review.results import Canary, Cause, Control, NotRun
from reverdict.reports.review.backtest import PastCommit, Suggestion

_LEAST_COMMITS = 2
_SOURCE_FOLDERS = {"src", "source", "lib", "app", "apps", "cmd", "pkg", "internal", "bin"}

Mentions = Callable[[str], Collection[str]]
"""The project's files that hold a word."""


def suggest(
    commits: Sequence[PastCommit], files: Collection[str], mentions: Mentions
) -> list[Suggestion]:
    """`files` are those of today."""
    commits = [past for past in commits if not past.error]
    paths = list(_paths(commits, _Layout(files, mentions)))
    exempt = GitIgnoreSpec.from_lines(each.value for each in paths)
    left: defaultdict[Code, dict[str, None]] = defaultdict(dict)
    for past in commits:
        for reason in past.holds:
            held = _held_for(reason.code, past)
            is_cleared = held and all(map(exempt.match_file, held))
            # The policy itself asks for a person, so that is no hold to tune away.
            if reason.content and not is_cleared and reason.code != "needs_person":
                left[reason.code][past.commit] = None
    codes = [Suggestion(key="warn", value=code, commits=tuple(ids)) for code, ids in left.items()]
    return [*paths, *(each for each in codes if len(each.commits) >= _LEAST_COMMITS)]


def _paths(commits: Sequence[PastCommit], layout: "_Layout") -> Iterator[Suggestion]:
    held: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for past in commits:
        for path in sorted({p for reason in past.holds for p in _held_for(reason.code, past)}):
            held[_pattern(path, layout)][past.commit] = None
    run = {path for past in commits for path in _run_by_tests(past)}
    for pattern, ids in held.items():
        is_repeated = pattern and len(ids) >= _LEAST_COMMITS
        if is_repeated and not any(GitIgnoreSpec.from_lines([pattern]).match_files(run)):
            yield Suggestion(key="no_test_needed", value=pattern, commits=tuple(ids))


def _pattern(path: str, layout: "_Layout") -> str:
    """Empty where none is plausible."""
    folder, suffix = layout.top_folder(path), posixpath.splitext(path)[1]
    if folder and layout.stands_apart(folder):
        return f"/{_escaped(folder)}/"
    if language_of(path) or not suffix or suffix == layout.main_suffix:
        return ""
    place = posixpath.dirname(path)
    return f"/{_escaped(place)}/*{_escaped(suffix)}" if place else f"/{_escaped(path)}"


def _escaped(name: str) -> str:
    return re.sub(r"[][*?\\]", r"\\\g<0>", name)


class _Layout:
    def __init__(self, files: Collection[str], mentions: Mentions) -> None:
        self._files, self._mentions = files, mentions
        source = [p for p in files if kind_by_path(p, package_of(p, files)) is Kind.SOURCE]
        code = [path for path in source if language_of(path)]
        suffixes = Counter(posixpath.splitext(path)[1] for path in code or source)
        self.main_suffix = max(suffixes, key=suffixes.__getitem__, default="")
        self._sizes = Counter((package_of(p, files), self.top_folder(p)) for p in code or source)
        self._apart: dict[str, bool] = {}

    def top_folder(self, path: str) -> str:
        """The first below its package. Empty for a file right in the package."""
        package = package_of(path, self._files)
        first, is_inside, _ = posixpath.relpath(path, package).partition("/")
        return posixpath.normpath(f"{package}/{first}") if is_inside else ""

    def stands_apart(self, folder: str) -> bool:
        """Its package has a larger folder of code, and no code or test outside it names it."""
        if folder not in self._apart:
            package, name = posixpath.dirname(folder) or ".", posixpath.basename(folder)
            largest = max((n for (p, _), n in self._sizes.items() if p == package), default=0)
            self._apart[folder] = (
                self._sizes[package, folder] < largest
                and name not in _SOURCE_FOLDERS
                and not any(
                    language_of(path) and not path.startswith(f"{folder}/")
                    for path in self._mentions(name)
                )
            )
        return self._apart[folder]


def _held_for(code: Code, past: PastCommit) -> set[str]:
    """The files that a reason is about, if it would go once they need no test."""
    if code is Code.CHANGE_UNWITNESSED:
        return {part.path for part in past.parts if part.lacks}
    if code is Code.CODE_REMOVED:
        return {part.path for part in past.parts if part.state == "removed" and not part.witnesses}
    if code is Code.CHANGE_NOT_LOADED:
        unloaded = [each for canary in _canaries(past) for each in canary.unloaded]
        are_unreached = all(each.cause is Cause.NEVER_REACHED for each in unloaded)
        return {each.path for each in unloaded if are_unreached}
    left = [each for each in past.controls if isinstance(each.finding, NotRun)]
    are_files = code is Code.CONTROL_NOT_RUN and all(e.control is Control.PARTS for e in left)
    return {each.scope for each in left if are_files}


def _run_by_tests(past: PastCommit) -> Iterator[str]:
    noticed = (PartGrade.WITNESSED, PartGrade.GUARDED)
    yield from (part.path for part in past.parts if part.runs or part.grade in noticed)
    yield from (path for canary in _canaries(past) for path in canary.loaded)


def _canaries(past: PastCommit) -> list[Canary]:
    return [each.finding for each in past.controls if isinstance(each.finding, Canary)]
