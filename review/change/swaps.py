"""The files that each control lays over the working tree."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from reverdict.ecosystems import language_of
from reverdict.ecosystems.paths import kind_by_path
from reverdict.fsm.checks import Check
from reverdict.fsm.review.change import Change, ChangedFile, Kind
from reverdict.review.change import config
from reverdict.review.change.commands import CommandRoute, route_of
from reverdict.review.change.following import Follower
from reverdict.review.change.version_strings import with_version
from reverdict.review.change.versions import Versions, folders_of, is_text
from reverdict.workspace.edits import EXECUTABLE_MODE, Edits, File

_CODE = (Kind.SOURCE, Kind.REMOVAL, Kind.ANNOTATIONS)


class Swaps:
    """`collected` names the files that a runner took tests from, whatever kind they seemed."""

    def __init__(self, versions: Versions, change: Change, checks: Sequence[Check]) -> None:
        self.versions, self.change, self._checks = versions, change, checks
        self.follower = Follower(change)

    @cached_property
    def _route(self) -> CommandRoute:
        return route_of(self._checks, self.versions)

    def base(self) -> Edits:
        """All of the base."""
        paths = (file.path for file in self.change.files)
        edits = {
            p: self.versions.file("old", p) for p in paths if not self.versions.is_submodule(p)
        }
        return self._without_emptied_folders(edits)

    def old_source(self, package: str, collected: Collection[str] = ()) -> Edits:
        """One package's old source, with the new tests and the new version string."""
        edits: dict[str, File | None] = {}
        for file in self.change.files:
            # An added `__init__.py` does nothing, but it would hide the module that it replaced.
            comes_or_goes = file.kinds == (Kind.COSMETIC,) and not (file.old and file.new)
            is_code = any(kind in file.kinds for kind in _CODE) or comes_or_goes
            if file.package == package and is_code and not config.is_mixed(file.path):
                old, new = (self.versions.read(side, file.path) for side in ("old", "new"))
                if file.new and file.executable and is_text(old + new):
                    old = _with_tests(file, with_version(old, new), new, collected)
                edits[file.path] = self.versions.file("old", file.path, old)
        return self._without_emptied_folders(edits)

    def old_tests(self, collected: Collection[str] = ()) -> Edits:
        """The new source, with the base's tests, which follow what was renamed or moved."""
        edits: dict[str, File | None] = {}
        for file in self.change.files:
            is_tests = Kind.TESTS in file.kinds or file.path in collected
            if is_tests and not self._is_in_new_package(file):
                edit = self._with_old_tests(file, collected)
                if edit != self.versions.file("new", file.path):
                    edits[file.path] = edit
        return self._without_emptied_folders(edits)

    def placebo(self, paths: Iterable[str]) -> Edits:
        """Those files, touched so that git sees an edit and no behaviour changes."""
        files = ((p, self.versions.file("new", p)) for p in paths if not self.versions.is_link(p))
        # A script must stay executable, and a last empty line does nothing to it.
        return {
            path: File(file.content + b"\n" * (file.mode == EXECUTABLE_MODE), EXECUTABLE_MODE)
            for path, file in files
            if file
        }

    def _without_emptied_folders(self, edits: Edits) -> Edits:
        """Ignored files would keep a folder alive: its bytecode, or what was built from it."""
        gone = {path for path, file in edits.items() if file is None}
        left = (self.versions.ids["new"].keys() | edits.keys()) - gone
        return {**edits, **dict.fromkeys(sorted(folders_of(gone) - folders_of(left) - left))}

    def _with_old_tests(self, file: ChangedFile, collected: Collection[str]) -> File | None:
        versions, path = self.versions, file.path
        old, new = versions.read("old", path), versions.read("new", path)
        role = kind_by_path(path, file.package)
        if config.is_mixed(path) and role is not Kind.TESTS and file.new:
            return versions.file("new", path, config.with_old_tests(path, old, new, self._scripts))
        is_whole = file.kinds == (Kind.TESTS,) and (
            role is not Kind.SOURCE or self._is_runner(file)
        )
        if is_whole or not file.executable or Kind.DOCS in file.kinds:
            heir = next((f.path for f in self.change.files if f.renamed_from == path), path)
            return versions.file(
                "old", path, self.follower.followed(path, old, versions.read("new", heir))
            )
        # Tests inside a source file. If the file is gone, they went with the code.
        tests = self.follower.followed(path, versions.read("old", file.renamed_from or path), new)
        return versions.file("new", path, _with_tests(file, new, tests, collected))

    @property
    def _scripts(self) -> set[str]:
        return self._route.scripts

    def _is_runner(self, file: ChangedFile) -> bool:
        """For a file that is only tests, though its path says source: is it so as a whole?"""
        language = language_of(file.path)
        old, new = (self.versions.read(side, file.path) for side in ("old", "new"))
        same_code = language and language.shape(with_version(old, new)) == language.shape(new)
        return file.path in self._route.files or not same_code

    def _is_in_new_package(self, file: ChangedFile) -> bool:
        """A runner that found no tests in a package would stop before it got to the others."""
        return file.package in self._new_packages

    @cached_property
    def _new_packages(self) -> set[str]:
        old = self.versions.ids["old"]
        packages = {file.package for file in self.change.files} - {"."}
        return {name for name in packages if not any(path.startswith(f"{name}/") for path in old)}


def _with_tests(file: ChangedFile, code: bytes, tests: bytes, collected: Collection[str]) -> bytes:
    language = language_of(file.path)
    if language and language.inner_tests(code) != language.inner_tests(tests):
        code = language.with_tests(code, tests)
    return (
        language.with_test_functions(code, tests) if language and file.path in collected else code
    )
