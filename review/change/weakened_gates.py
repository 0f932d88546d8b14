"""Edits after which later changes are checked less. Nothing here runs a command.

Both sides are read into what they enforce, and those are compared. So a step that moves, or whose
tool is replaced, is no weakening, and nor is a new step that is allowed to fail.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pathspec import GitIgnoreSpec

from reverdict.ecosystems import ecosystem_of, known
from reverdict.ecosystems.bare import bare_code
from reverdict.ecosystems.ecosystem import any_of
from reverdict.ecosystems.paths import is_runner_configuration, kind_by_path
from reverdict.ecosystems.tasks import Purpose, Task
from reverdict.fsm.errors import Refusal
from reverdict.fsm.review.change import Change, FileFault, Kind
from reverdict.review.change.gates import Gate, gates_of
from reverdict.review.change.pipelines import is_ci, is_pipeline, steps_in
from reverdict.review.change.versions import Side, Versions, folders_of
from reverdict.workspace.settings import FILE_NAME, Settings, parse_settings
from reverdict.workspace.text import decode

_EXAMPLES = re.compile(r"(^|/)(_*fixtures?_*|test_?data|examples?|templates?|vendor)/")
"""What lies in these is read by no runner and no CI of this project."""
_CHECKING_SCRIPT = any_of(
    map(re.escape, known().script_suffixes),
    r"^(\.?ci|\.github)/|(^|/)(run[-_]?)?(tests?|lint|checks?|ci)({})?$",
)
_STRICTER_WHEN_LONGER = ("needs_person",)
_FLOORS = [re.compile(each) for each in (r"(?m)^ *(target): *['\"]?([\d.]+)%", *known().floors)]
_LENIENT_SETTING = any_of(known().lenient_settings)
_VERSION = re.compile(r"\d+\.\d+|(?<=py)\d+")
_SIDES: tuple[Side, Side] = ("old", "new")


def weakened_gates(versions: Versions, change: Change) -> tuple[FileFault, ...]:
    folders = {"", *folders_of(versions.ids["new"])}
    paths = [
        path
        for path in versions.changed
        if not _EXAMPLES.search(path) and not versions.is_link(path)
        # A package that is removed takes its own gates along.
        if is_ci(path) or posixpath.dirname(path) in folders
    ]
    configs = [path for path in paths if _configures(path)]
    faults = (
        *_looser_settings(versions),
        *_weaker_steps(versions, configs),
        *_lower_floors(versions, configs),
        *_lenient_settings(versions, configs),
        *_focus_markers(versions, change, paths),
    )
    return tuple(dict.fromkeys(faults))


def _configures(path: str) -> bool:
    if is_pipeline(path) or is_runner_configuration(path):
        return True
    kind = kind_by_path(path, posixpath.dirname(path) or ".")
    return kind is Kind.BUILD or bool(_CHECKING_SCRIPT.search(path))


def _text(versions: Versions, side: Side, path: str) -> str:
    return decode(versions.text(side, path)).replace("\r\n", "\n")


def _settings(versions: Versions, side: Side) -> Settings | None:
    try:
        return parse_settings(versions.read(side, FILE_NAME))
    except Refusal:
        return None


def _looser_settings(versions: Versions) -> Iterator[FileFault]:
    old, new = (_settings(versions, side) for side in _SIDES)
    if FILE_NAME not in versions.changed or new is None:
        return
    old, problems = old or Settings(), []
    for name, now in new.review:
        then = getattr(old.review, name)
        if now is True and not then:
            problems.append(f"`{name}` is turned on")
        elif isinstance(now, tuple):
            verb, more, less = (
                ("loses", then, now) if name in _STRICTER_WHEN_LONGER else ("gains", now, then)
            )
            if entries := [f"`{each}`" for each in more if each not in less]:
                problems.append(f"`{name}` {verb} {', '.join(entries)}")
    files = versions.ids["old"].keys() & versions.ids["new"].keys()
    for check in old.checks:
        heirs = [
            each for each in new.checks if (each.command, each.cwd) == (check.command, check.cwd)
        ]
        heirs = heirs or [each for each in new.checks if each.gate == check.gate]
        if heirs and all(each.paths for each in heirs):
            kept = {path for each in heirs for path in _matching(each.paths, files)}
            if lost := _matching(check.paths or ("*",), files) - kept:
                problems.append(
                    f"`{check.command}` is no longer needed for a change to {min(lost)}"
                )
    counted = [task for task in _checks(new) if task.purpose is Purpose.TESTS]
    gates = [gate for task in counted for gate in gates_of(FILE_NAME, task)]
    if counted and not old.checks and all(gate.ignored_by for gate in gates):
        problems.append("its checks cannot fail, and take the place of the detected one")
    yield from (FileFault(path=FILE_NAME, problem=problem) for problem in problems)


def _matching(patterns: Sequence[str], files: set[str]) -> set[str]:
    return set(GitIgnoreSpec.from_lines(patterns).match_files(files))


def _checks(settings: Settings) -> Iterator[Task]:
    for check in settings.checks:
        yield Task(
            check.command,
            check.command,
            has_pipefail=True,
            limits=frozenset(["is now a gate, whose cases are not counted"] * check.gate),
            folder=check.cwd,
            purpose=Purpose.LINT if check.gate else Purpose.TESTS,
        )
    if command := settings.profile.get("test_command"):
        yield Task(command, command, has_pipefail=True, folder=".", purpose=Purpose.TESTS)


def _tasks(versions: Versions, side: Side, path: str) -> list[Task] | None:
    """None if the file does not parse."""
    if path == FILE_NAME:
        settings = _settings(versions, side)
        return list(_checks(settings)) if settings else None
    text = _text(versions, side, path)
    if is_pipeline(path):
        return steps_in(path, text)
    return [
        task for tasks_in in known().tasks_in for task in tasks_in(posixpath.basename(path), text)
    ]


def _weaker_steps(versions: Versions, paths: Sequence[str]) -> Iterator[FileFault]:
    if any(map(is_ci, paths)):  # another pipeline may do the same work
        others = (p for p in versions.ids["new"] if is_ci(p) and not _EXAMPLES.search(p))
        paths = sorted({*paths, *others})
    tasks = {(side, path): _tasks(versions, side, path) for side in _SIDES for path in paths}
    old, new = (
        [
            gate
            for path in paths
            for task in tasks[side, path] or ()
            for gate in gates_of(path, task)
        ]
        for side in _SIDES
    )
    lost = [gate for gate in (Counter(old) - Counter(new)) if not gate.ignored_by]
    fresh = list((Counter(new) - Counter(old)).elements())
    # One that is only an edit of a lost gate cannot stand in for another as well.
    spare = Counter(gate.tool for gate in fresh) - Counter(gate.tool for gate in lost)
    for gate in lost:
        if (now := tasks["new", gate.path]) is None:
            yield FileFault(path=gate.path, problem="it no longer parses, so its checks do not run")
            continue
        edits = [
            g for g in fresh if (g.path, g.tool, g.folder) == (gate.path, gate.tool, gate.folder)
        ]
        edits = [g for g in edits if g.call == gate.call] or edits
        in_place = [each for each in edits if each.task == gate.task]
        heirs = in_place or [
            *(each for each in fresh if _replaces(each, gate, is_spare=each.tool in spare)),
            *(each for each in new if _repeats(each, gate, now)),
        ]
        if not any(each.is_as_strict_as(gate) for each in heirs):
            yield FileFault(
                path=gate.path, problem=_what_became_of(gate, in_place or edits or heirs)
            )


def _replaces(new: Gate, old: Gate, *, is_spare: bool) -> bool:
    if FILE_NAME in (old.path, new.path) and old.path != new.path:
        return False
    if new.tool == old.tool:
        return True
    is_alike = new.purpose == old.purpose or Purpose.ANY in (new.purpose, old.purpose)
    # A new task does nothing for CI until a pipeline calls it.
    return is_spare and is_alike and (is_ci(new.path) or not is_ci(old.path))


def _repeats(new: Gate, old: Gate, tasks_now: Sequence[Task]) -> bool:
    """Whether the old one was only a second way to run what still runs."""
    # The same call for another version of the language is no other gate.
    calls = {(_VERSION.sub("", each.call), each.folder) for each in (new, old)}
    if is_ci(old.path):
        return is_ci(new.path) and len(calls) == 1
    if old.path == FILE_NAME or any(task.name == old.task for task in tasks_now):
        return (new.path, new.task) == (old.path, old.task) and len(calls) == 1
    return (new.path, new.tool) == (old.path, old.tool)


def _what_became_of(gate: Gate, heirs: Sequence[Gate]) -> str:
    call = f"`{gate.call[:120]}`"
    if not heirs:
        return f"{call} is no longer run"
    if heirs[0].ignored_by:
        return f"a failure of {call} no longer counts, because of {heirs[0].ignored_by}"
    return f"{call} {' and '.join(sorted(heirs[0].limits - gate.limits))}"


def _without_comments(versions: Versions, side: Side, path: str) -> str:
    return re.sub(r"(?m)(^|\s)(#|//).*", "", _text(versions, side, path))


def _lower_floors(versions: Versions, paths: Sequence[str]) -> Iterator[FileFault]:
    """Across all the files, as a floor may move from a flag to a setting."""
    old, new = (
        Counter(
            (path, re.sub(r"[-_]", "-", name.lower()), float(number))
            for path in paths
            for pattern in _FLOORS
            for name, number in pattern.findall(_without_comments(versions, side, path))
            if re.fullmatch(r"\d+(\.\d+)?", number)
        )
        for side in _SIDES
    )
    fresh = new - old
    for path, name, floor in old - new:
        heirs = [value for _, other, value in fresh if other == name]
        heirs = heirs or [value for _, other, value in new if other == name and value >= floor]
        heirs = heirs or [value for _, _, value in fresh]
        if max(heirs, default=0) < floor:
            fate = f"is lowered to {max(heirs):g}" if heirs else "is removed"
            yield FileFault(path=path, problem=f"the coverage floor of {floor:g} {fate}")


def _lenient_settings(versions: Versions, paths: Sequence[str]) -> Iterator[FileFault]:
    def found(side: Side, path: str) -> set[str]:
        text = re.sub("[\"']", "", _without_comments(versions, side, path))
        return {re.sub(r"\s", "", each[0]) for each in _LENIENT_SETTING.finditer(text)}

    before = {setting for path in paths for setting in found("old", path)}
    for path in paths:
        # A new package had no gate to weaken.
        if posixpath.dirname(path) in {"", *folders_of(versions.ids["old"])}:
            for setting in sorted(found("new", path) - before):
                yield FileFault(path=path, problem=f"it now sets `{setting}`")


def _focus_markers(versions: Versions, change: Change, paths: Sequence[str]) -> Iterator[FileFault]:
    for file in change.having(Kind.TESTS):
        if file.path in paths and (patterns := ecosystem_of(file.path).focus_code):
            marker = any_of(patterns, r"(?m)(?<![\w.$]){}")
            code = bare_code(file.path, versions.text("new", file.path))
            lines = [code.count("\n", 0, each.end()) + 1 for each in marker.finditer(code)]
            old = versions.text("old", file.renamed_from or file.path)
            if lines and len(lines) > len(marker.findall(bare_code(file.path, old))):
                where = ", ".join(map(str, lines[:5]))
                problem = (
                    f"it gains a focus marker (line {where}), which keeps other tests from running"
                )
                yield FileFault(path=file.path, problem=problem)
