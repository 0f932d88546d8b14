"""Where tests load what a package's build script makes, that build joins each check's setup.

Then the real check and every control run on the output of their own source, and never on what an
earlier build left. Output is what git ignores: a build must not rewrite the files under review.
"""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from reverdict.ecosystems import ecosystems, language_of
from reverdict.ecosystems.ecosystem import Ecosystem
from reverdict.ecosystems.paths import is_runner_configuration, is_test_path, package_of
from reverdict.ecosystems.tables import Table, load, table
from reverdict.fsm.checks import Check
from reverdict.review.change.commands import route_of
from reverdict.review.change.versions import Versions, folders_of
from reverdict.workspace.git import join_names, split_names
from reverdict.workspace.litter import cache_folders
from reverdict.workspace.text import decode

_STRING = re.compile(r"""(\b(?:require|import|from)\W{0,3})?["'`]([\w@./-]+)["'`]""")
_JOINED = re.compile(r"""(?<=[\w.])["'], *["'](?=[\w.])""")
"""Between the parts of a path, as in `join("..", "dist")`."""
_NAME = re.compile(r"[\w@./-]+")


def with_builds(checks: Sequence[Check], versions: Versions) -> list[Check]:
    found = [_Packages(each, versions) for each in ecosystems() if each.script_runners]
    done = []
    for check in checks:
        builds = [] if check.gate else [step for each in found for step in each.builds_for(check)]
        steps = [*([f"{{ {check.setup}\n}}"] if check.setup else []), *builds]
        done.append(check.but(setup=" && ".join(steps)) if builds else check)
    return done


class _Packages:
    """Those of one ecosystem. What a file loads is read from its strings, with no parser."""

    def __init__(self, ecosystem: Ecosystem, versions: Versions) -> None:
        self._ecosystem, self._versions, self._files = ecosystem, versions, versions.ids["new"]
        self._manifests: dict[str, Table] = {
            posixpath.dirname(path) or ".": load(path, versions.searchable(path))
            for path in self._files
            if posixpath.basename(path) in ecosystem.manifests
        }
        self._named = {str(each.get("name")): folder for folder, each in self._manifests.items()}
        self._targets = cache(self._words_of_build)
        self._builds = {
            folder: commands
            for folder, manifest in self._manifests.items()
            if table(manifest, "scripts") and (commands := self._commands(folder))
        }

    def builds_for(self, check: Check) -> Iterator[str]:
        if not self._builds:
            return
        route = route_of([check], self._versions)
        if self._runs_a_build(route.commands):
            return
        builders = map(self._builder, self._packages_loaded(check, route.commands))
        for folder in self._in_order({*filter(None, builders)}):
            way = posixpath.relpath(folder, check.cwd)
            for command in self._builds[folder]:
                yield command if way == "." else f"(cd {shlex.quote(f'./{way}')} && {command})"

    def _commands(self, folder: str) -> list[str]:
        sides = [self._versions.package(side, folder) for side in ("old", "new")]
        if not sides[0].files:  # a package that the change adds has only its own word
            sides[0] = sides[1]
        return [command for find in self._ecosystem.builds for command in find(*sides)]

    def _runs_a_build(self, commands: set[str]) -> bool:
        return any(
            table(self._manifests[f], "scripts").get("build") in commands for f in self._builds
        )

    def _builder(self, package: str) -> str | None:
        """A workspace may build its members."""
        while package not in self._builds and package != ".":
            package = posixpath.dirname(package) or "."
        return package if package in self._builds else None

    def _in_order(self, folders: set[str]) -> list[str]:
        """Each after the packages that it depends on, which are built too."""
        ordered: list[str] = []
        seen: set[str] = set()

        def visit(folder: str) -> None:
            seen.add(folder)
            for key, needed in self._manifests[folder].items():
                for name in table(needed) if key.lower().endswith("dependencies") else ():
                    if (other := self._named.get(name)) in self._builds and other not in seen:
                        visit(str(other))
            ordered.append(folder)

        for folder in sorted(folders):
            if folder not in seen:
                visit(folder)
        return ordered

    def _packages_loaded(self, check: Check, commands: set[str]) -> set[str]:
        """Those whose output the tests reach, by way of any of the project's own files."""
        inside = "" if check.cwd == "." else f"{posixpath.normpath(check.cwd)}/"
        code = (p for p in self._files if p.startswith(inside) and self._is_code(p))
        waiting = [path for path in code if is_test_path(path, self._files)]
        seen, unknown = set(waiting), set[str]()
        # The tests themselves may be built, as in `mocha dist/test`.
        for folder in {check.cwd, *(package_of(path, self._files) for path in waiting)}:
            unknown |= {_join(folder, word) for text in commands for word in _NAME.findall(text)}
        while waiting:
            for path in self._paths_in(waiting.pop()):
                unknown.add(path)
                sources = self._sources(path) - seen
                waiting += filter(self._is_code, sources)
                seen |= sources
        return {package_of(path, self._files) for path in self._outputs(unknown)}

    def _paths_in(self, file: str) -> Iterator[str]:
        text = _JOINED.sub("/", decode(self._versions.searchable(file)))
        for is_import, name in _STRING.findall(text):
            package = "/".join(name.split("/")[: 1 + name.startswith("@")])
            if is_import and package in self._named and not self._is_aliased(package):
                yield from self._entries(self._named[package])
            elif is_import and name.startswith("."):
                path = _join(posixpath.dirname(file), name)
                yield from self._entries(path) if path in self._manifests else [path]
            elif "/" in name and self._is_code(name):  # a program that a test starts
                yield _join(posixpath.dirname(file), name)
                yield _join(package_of(file, self._files), name)

    def _sources(self, path: str) -> set[str]:
        """The project's files that an import of this path may mean."""
        stems = (path, posixpath.splitext(path)[0]) if self._is_code(path) else (path,)
        endings = ("", *self._ecosystem.languages[0].import_endings)
        return {stem + end for stem in stems for end in endings} & self._files.keys()

    def _entries(self, folder: str) -> list[str]:
        entries = [self._manifests[folder].get(key, "") for key in self._ecosystem.entry_keys]
        return [_join(folder, name) for name in _NAME.findall(str(entries)) if name != "."]

    def _is_aliased(self, package: str) -> bool:
        """A runner may be set to take the package from its source."""
        return bool(re.search(rf"""["'^]{re.escape(package)}[/($"']\S* *[:,]""", self._settings))

    @cached_property
    def _settings(self) -> str:
        paths = (p for p in self._files if posixpath.basename(p) not in self._ecosystem.manifests)
        own = self._ecosystem.build_settings
        chosen = (p for p in paths if is_runner_configuration(p) or posixpath.basename(p) in own)
        return "\n".join(decode(self._versions.searchable(path)) for path in chosen)

    def _outputs(self, paths: set[str]) -> list[str]:
        """Those that git ignores, and that a build is known to make."""
        inside = (p for p in paths if not p.startswith(("/", "..")) and p not in self._folders)
        made = [
            path if self._is_code(path) else f"{path}/any"  # only that matches a rule like `dist/`
            for path in inside
            if cache_folders().isdisjoint(path.split("/")) and self._is_made(path)
        ]
        asked, repository = ("check-ignore", "-z", "--stdin"), self._versions.repository
        return split_names(repository.run(*asked, stdin=join_names(made), ok=(0, 1, 128)))

    def _is_made(self, path: str) -> bool:
        """It lies beside its source, or its package's settings name it or its folder."""
        if path in self._files:
            return False
        if self._is_code(path) and any(map(self._is_code, self._sources(path))):
            return (self._versions.root / path).is_file()
        package = package_of(path, self._files)
        while (folder := posixpath.dirname(path) or ".") not in self._folders:
            path = folder
        return f"/{posixpath.relpath(path, package)}/" in self._targets(package)

    def _words_of_build(self, package: str) -> str:
        """Each between slashes: of its entry points, its build script, and their settings."""
        manifest = self._manifests.get(package, {})
        words = _NAME.findall(str([manifest.get(key, "") for key in self._ecosystem.entry_keys]))
        for name, script in table(manifest, "scripts").items():
            words += _NAME.findall(str(script)) if name.startswith("build") else []
        files = {*self._versions.package("new", package).files} - {*self._ecosystem.manifests}
        settings = [fnmatch.filter(files, glob) for glob in self._ecosystem.packaging_files]
        for name in files.intersection(words).union(*settings):
            words += _NAME.findall(decode(self._versions.searchable(_join(package, name))))
        return " ".join(f"/{word}/" for word in words)

    def _is_code(self, path: str) -> bool:
        return language_of(path) in self._ecosystem.languages

    @cached_property
    def _folders(self) -> set[str]:
        return {".", *folders_of(self._files)}


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
