"""What an ecosystem can tell. Every field is a tuple or a dict, so that all ecosystems add up.

Each is empty unless given, and empty fails closed: a file that nothing claims is source, output
that nothing reads is uncounted, and a strict sandbox shows nothing that is not named.
"""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reverdict.ecosystems.grammar import Grammar
from reverdict.ecosystems.language import Language
from reverdict.ecosystems.projects import Stack
from reverdict.ecosystems.runner import Invocation, Runner
from reverdict.ecosystems.tasks import Purpose, Task
from reverdict.fsm.checks import Check
from reverdict.fsm.review.change import ChangedFile, Kind

Names = tuple[str, ...]
Globs = tuple[str, ...]
"""For a file's name, in lower case."""
Patterns = tuple[str, ...]
"""Regular expressions."""
Env = Mapping[str, str]
Read = Callable[[str], bytes]
"""A file of a package, by its name. Empty if it is not there."""
Ask = Callable[[Check], Awaitable[str]]
"""Runs a short command in isolation, and gives its output."""


@dataclass(frozen=True)
class Checkout:
    """The working tree under review, for questions about what is installed."""

    root: Path
    files: Collection[str]
    read: Read
    test_files: Callable[[], Iterable[str]]
    changed: Collection[ChangedFile]
    loaded: Collection[str]
    checks: Collection[Check]
    ask: Ask


@dataclass(frozen=True)
class Package:
    """A folder, as one side of a change has it. Paths count from that folder."""

    place: Path
    """Where it is in the working tree, with what is installed there."""
    files: Collection[str]
    read: Read
    checks: Collection[Check] = ()


class Environments(Protocol):
    """Folders of installed packages that hold an interpreter, and may point into the project."""

    def is_environment(self, folder: Path) -> bool: ...

    def active_environments(self, env: Env) -> list[Path]: ...

    def activated(self, env: Env, root: Path) -> Env:
        """The variables that put a project's own environment to use, if it has one."""

    def interpreters(self, folder: Path) -> list[Path] | None:
        """None for a folder that is no installation."""

    def make_stand_in(self, real: Path, stand_in: Path, original: Path, copy: Path) -> None:
        """An environment with the packages of the real one, which leads to the project's copy."""

    def redirected(self, env: Env, scratch: Path, original: Path, copy: Path) -> Env:
        """The variables that do the same for an interpreter outside any environment."""


@dataclass(frozen=True, kw_only=True)
class Ecosystem:
    languages: tuple[Language, ...] = ()
    grammars: dict[str, Grammar] = field(default_factory=dict)
    """By a language's name. A file of any other is one part, which is put back whole."""
    stacks: tuple[Stack, ...] = ()
    runners: tuple[type[Runner], ...] = ()

    # What a path is for.
    manifests: Names = ()
    """A folder with one of these is a package."""
    test_files: Globs = ()
    test_folders: Globs = ()
    runner_files: Globs = ()
    dependency_files: Globs = ()
    build_files: Globs = ()
    tool_configs: Patterns = ()
    """Build files whose names no glob can tell."""
    stub_files: Globs = ()
    mixed_files: dict[str, dict[Kind, str]] = field(default_factory=dict)
    """The keys of each kind, as `tool/name` globs. Any other key is build configuration."""
    build_settings: Names = ()
    """Besides manifests, the files that name what a build makes."""
    configured_tests: tuple[Callable[[Read], Iterable[str]], ...] = ()
    """The project's own globs for the names of its test files."""
    doc_tests: tuple[Callable[[str], object], ...] = ()
    """The tests inside a document, for comparing."""

    # What tools leave in a folder.
    cache_folders: Names = ()
    cache_suffixes: Names = ()
    cache_markers: Names = ()
    """A folder that holds one of these is a tool's own."""
    output_folders: dict[str, Names] = field(default_factory=dict)
    """Folders that are a build's output when one of these files stands beside them."""
    litter_files: Globs = ()

    # What a package ships.
    entry_keys: Names = ()
    """The keys of a manifest that name a way into the code."""
    library_suffixes: tuple[Callable[[Read], Names], ...] = ()
    """The endings of a package's code, if it is a library that lists what it ships."""
    shipping_lists: tuple[Callable[[Read], Iterable[bytes]], ...] = ()
    script_suffixes: Names = ()
    """Of scripts that may lie beside a library in any language."""
    import_aliases: tuple[Callable[[str, Read], Mapping[str, list[str]]], ...] = ()
    """The imports that a file of settings redirects, and to where from its folder. `*` carries."""
    dead_ends: dict[str, Callable[[Package, str], Iterable[str]]] = field(default_factory=dict)
    """By a manifest's name, which it is given too: the entry points there that lead nowhere."""

    # What shows that types and packaging hold.
    packaging_files: Globs = ()
    type_checks: tuple[Callable[[Package, Package], list[str]], ...] = ()
    """The commands of a package's old side, less those that its new side has done away with."""
    builds: tuple[Callable[[Package, Package], list[str]], ...] = ()
    commented_json: Globs = ()
    """JSON files whose tools allow comments and trailing commas."""

    # What a command goes through on its way to a runner.
    launchers: Patterns = ()
    """Words that only start the program after them."""
    dry_runs: dict[str, str] = field(default_factory=dict)
    """By a wrapper's name, the pattern of a call that runs nothing."""
    task_files: dict[str, Names] = field(default_factory=dict)
    """By a program's name, the files that it takes its tasks from."""
    script_runners: dict[str, str] = field(default_factory=dict)
    """By a program's name, the manifest whose `scripts` it runs."""
    main_task_files: dict[str, str] = field(default_factory=dict)
    """By a program's name, the one file that the rules critic reads for it."""
    steering_files: Names = ()
    """Besides manifests, the task files that count as runner configuration even if unused."""
    commands_in: tuple[Callable[[str, str, Collection[str]], str | None], ...] = ()
    """What a task file runs, from its path, its text and the call's words. None if not its kind."""

    # What wrappers and interpreters print. Each pattern matches the start of a line.
    shells: Patterns = ()
    """Programs that report a missing command as a shell does."""
    missing: dict[str, str] = field(default_factory=dict)
    """A pattern whose last group is what a program stopped for, and the words to put before it."""
    load_errors: Patterns = ()
    idle: dict[str, str] = field(default_factory=dict)
    """A pattern, and why it means that nothing ran."""
    idle_unless_echoed: dict[str, str] = field(default_factory=dict)
    cached: Patterns = ()
    echoes: Patterns = ()
    """What comes before a command that a wrapper shows."""

    # How a check is run.
    hooks: tuple[Path, ...] = ()
    """Folders whose files are copied into `Invocation.hooks`."""
    hook_variables: Names = ()
    """These lose the hooks of a check that is itself running Reverdict."""
    prepare: tuple[Callable[[Invocation], None], ...] = ()
    tap_reports: tuple[Callable[[Invocation], Iterable[tuple[Path, str]]], ...] = ()
    junit_reports: tuple[Callable[[Invocation], Iterable[tuple[Path, str]]], ...] = ()
    """The files that this run wrote, each with its runner."""

    # How tests are written, and how they fail.
    missing_names: Patterns = ()
    """A failure that shows only that a name is not there."""
    skip_markers: Patterns = ()
    focus_markers: Patterns = ()
    assertions: Patterns = ()
    test_words: Patterns = ()
    """Besides "test" and "spec", what shows that a line of a script runs tests."""

    # What a project's gates are made of.
    tasks_in: tuple[Callable[[str, str], Iterable[Task]], ...] = ()
    """All the tasks of a file, from its name and its text."""
    task_programs: Names = ()
    """Besides those with task files or scripts, programs whose arguments name what they run."""
    checkers: dict[str, Purpose] = field(default_factory=dict)
    """Besides the runners, the calls that check something, as patterns."""
    lenient_flags: Patterns = ()
    """With these a checker passes more. Each ends with the flag."""
    lenient_settings: Patterns = ()
    """The same in a configuration, from which quotes are taken out."""
    floors: Patterns = ()
    """The least coverage that passes. Each has two groups: a name, and the number."""
    focus_code: Patterns = ()
    """Focus markers, in the text that `bare_code` gives."""
    picking_flags: Patterns = ()
    """With these a command picks its tests by what has changed or failed."""
    picking_settings: Patterns = ()

    # What is installed.
    packages: tuple[Callable[[Path], Iterable[str]], ...] = ()
    """What tests in that folder can import, each as a name and a version. Nothing is run."""
    unmet: tuple[Callable[[Checkout, str, bytes, bytes], Awaitable[list[str]]], ...] = ()
    """What a file newly asks for and is not installed, from its path, old and new content."""
    other_copy: tuple[Callable[[Checkout, ChangedFile], Awaitable[str | None]], ...] = ()
    """Where the checks get a file's code from, if not from the tree."""
    shadowed: tuple[Callable[[Ask, Check, Mapping[str, Kind]], Awaitable[str | None]], ...] = ()
    """A clause that says which of the tree's code a machine has another copy of."""

    # What a sandbox needs.
    environments: tuple[Environments, ...] = ()
    environment_files: Names = ()
    isolated_env: tuple[Callable[[Env, Path], Env], ...] = ()
    """The variables that keep what a check builds or installs, in that folder, from lasting."""
    uncopied: Names = ()
    """Caches that the copy route leaves out."""
    uncopied_in: dict[str, Names] = field(default_factory=dict)
    """The same, in place of those, right inside a folder of this name."""
    is_linked: tuple[Callable[[Path], bool], ...] = ()
    """Whether a folder is a third party's, which the copy route links."""

    # What a strict sandbox lets in.
    installed_folders: Names = ()
    build_caches: dict[str, str] = field(default_factory=dict)
    """Folders, beside this manifest, that are of use only where they can be written to."""
    generated: Patterns = ()
    """Ignored files that are code."""
    passed_variables: Names = ()
    offline: dict[str, str] = field(default_factory=dict)
    prefix_variables: Names = ()
    """These name an installation."""
    install_parts: Names = ()
    marked_parts: dict[str, Names] = field(default_factory=dict)
    """More parts of an installation, by the file that marks it."""
    stores: tuple[tuple[str, str, Names], ...] = ()
    """Where a package manager keeps what it installed: a variable, its default, and the parts."""
    home_defaults: dict[str, str] = field(default_factory=dict)
    """Variables to set, from the real home folder, where a check gets another."""


def words(text: str) -> Names:
    return tuple(text.split())


def any_of(patterns: Iterable[str], form: str = "{}") -> re.Pattern[str]:
    """The alternatives, put in place of the braces in `form`. With none, nothing matches there."""
    return re.compile(form.replace("{}", f"(?:{'|'.join(patterns) or '(?!)'})"))
