"""Sorts each changed file into the kinds of change, which decide what a review must show."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath

from reverdict.ecosystems import known, language_of
from reverdict.ecosystems.language import Language
from reverdict.ecosystems.paths import (
    is_image_recipe,
    is_in_script_folder,
    is_runner_configuration,
    kind_by_path,
    package_of,
)
from reverdict.fsm.checks import Check
from reverdict.fsm.review.change import Change, ChangedFile, Kind, Lines, Rename
from reverdict.review.change import config
from reverdict.review.change.base import Base
from reverdict.review.change.commands import route_of
from reverdict.review.change.data import holds_the_same
from reverdict.review.change.hunks import line_hunks
from reverdict.review.change.lookalikes import Lookalikes
from reverdict.review.change.policy import Policy
from reverdict.review.change.references import References, module_path
from reverdict.review.change.removals import Loss, Removals
from reverdict.review.change.renames import moved_files, renamed_definitions
from reverdict.review.change.shipped import Shipped
from reverdict.review.change.version_strings import with_version
from reverdict.review.change.versions import Versions, is_text
from reverdict.workspace.settings import FILE_NAME, ReviewSettings
from reverdict.workspace.text import decode

_NO_POLICY = ReviewSettings()


def classify(
    versions: Versions, base: Base, checks: Sequence[Check], settings: ReviewSettings = _NO_POLICY
) -> Change:
    renamed = moved_files(versions)
    renames = renamed_definitions(versions, renamed)
    sorter = _Sorter(versions, checks, renamed, renames, Policy(settings, versions))
    files = tuple(sorter.file(path, renamed.get(path)) for path in versions.changed)
    names = tuple(sorted(sorter.removed_names))
    return Change(
        base=base.commit, base_name=base.name, files=files, removed_names=names, renames=renames
    )


class _Sorter:
    def __init__(
        self,
        versions: Versions,
        checks: Sequence[Check],
        renamed: Mapping[str, str],
        renames: Sequence[Rename],
        policy: Policy,
    ) -> None:
        self.versions, self.policy = versions, policy
        self.moves = {**renamed, **{old: new for new, old in renamed.items()}}
        self.route = route_of(checks, versions)
        references = References(versions)
        self.shipped = Shipped(versions, references, self.route.files)
        self.removals = Removals(versions, self.shipped, references, renamed, renames)
        self.lookalikes = Lookalikes(versions, self.shipped, references)
        self.all_paths = versions.ids["old"].keys() | versions.ids["new"].keys()
        read = partial(versions.text, "old")
        self.test_patterns = [glob for find in known().configured_tests for glob in find(read)]
        self.removed_names: set[str] = set()
        self.unproved: dict[str, tuple[str, ...]] = {}

    def file(self, path: str, renamed_from: str | None) -> ChangedFile:
        package = package_of(path, self.all_paths)
        kinds = self._kinds(path, package)
        old, new = self.versions.text("old", renamed_from or path), self.versions.text("new", path)
        return ChangedFile(
            path=path,
            old=self.versions.ids["old"].get(path),
            new=self.versions.ids["new"].get(path),
            kinds=tuple(kind for kind in Kind if kind in kinds),
            package=package,
            lines=changed_lines(old, new) if Kind.SOURCE in kinds else (),
            executable=language_of(path) is not None and not self.versions.is_link(path),
            is_judge=path in (FILE_NAME, *self.route.files) or is_runner_configuration(path),
            renamed_from=renamed_from,
            removed=self.unproved.get(path, ()),
        )

    def _kinds(self, path: str, package: str) -> set[Kind]:
        versions = self.versions
        if versions.is_submodule(path):
            return {Kind.DEPENDENCIES}
        old, new = versions.read("old", path), versions.read("new", path)
        role = self._role(path, package)
        if config.is_mixed(path) and role is not Kind.TESTS:
            return config.kinds_of(path, old, new, self.route.scripts)
        if role is Kind.DOCS and is_text(old + new):
            has_other_examples = any(f(decode(old)) != f(decode(new)) for f in known().doc_tests)
            return {Kind.DOCS, Kind.TESTS} if has_other_examples else {Kind.DOCS}
        is_program = role is Kind.BUILD and new.startswith(b"#!")
        if role is Kind.SCRIPT or (is_program and is_in_script_folder(path, package)):
            if self._only_serves_an_image(path):
                return {Kind.BUILD}
            if is_program:
                return {Kind.SCRIPT}
        if role is Kind.TESTS and self.policy.spares_snapshot(path):
            return {Kind.NO_TEST_NEEDED}
        if role not in (Kind.SOURCE, Kind.SCRIPT):
            return {role}
        if self._needs_no_test(path) and self._needs_no_test(self.moves.get(path, path)):
            return {Kind.NO_TEST_NEEDED}
        language = language_of(path)
        if language and is_text(old) and is_text(new) and not versions.is_link(path):
            return self._kinds_of_code(path, language, role)
        if path not in versions.ids["new"]:
            return {self._kind_of_removed_file(path, role)}
        if path in versions.ids["old"] and old == new:  # only its mode
            return {Kind.BUILD}
        return {Kind.COSMETIC if holds_the_same(path, old, new) else role}

    def _only_serves_an_image(self, path: str) -> bool:
        """A shell script that a Dockerfile runs is as good as a part of that file.

        An old one must have been run before too, or adding that line would exempt any script.
        """
        name, versions = re.escape(os.fsencode(posixpath.basename(path))), self.versions
        runs = re.compile(rb"(?m)^(ENTRYPOINT|CMD|RUN|HEALTHCHECK) .*[\s/\"']%s\b" % name)
        is_shell = path.endswith(known().script_suffixes) and path in versions.ids["new"]
        return is_shell and all(
            any(runs.search(versions.text(side, each)) for each in filter(is_image_recipe, files))
            for side, files in versions.ids.items()
            if path in files
        )

    def _needs_no_test(self, path: str) -> bool:
        package = package_of(path, self.all_paths)

        def is_aside() -> bool:
            is_story = not {"stories", "story"}.isdisjoint(path.split(".")[1:])
            if is_story or kind_by_path(path, package) is not Kind.SOURCE:
                return not self.shipped.uses(path)
            return self._role(path, package) is not Kind.SOURCE

        return self.policy.needs_no_test(path, is_aside)

    def _role(self, path: str, package: str) -> Kind:
        role, name = kind_by_path(path, package), posixpath.basename(path)
        if path in self.route.files or any(fnmatchcase(name, p) for p in self.test_patterns):
            role = Kind.TESTS
        is_code = language_of(path) is not None
        if role is Kind.SOURCE and self.shipped.is_left_out(path, package):
            return role if self.shipped.uses(path) else Kind.SCRIPT if is_code else Kind.BUILD
        # A name or a folder can mislead. What shipped code imports or reads is shipped too.
        if is_code and role not in (Kind.SOURCE, Kind.COSMETIC) and self.shipped.uses(path):
            return Kind.SOURCE
        is_plain_test = role is Kind.TESTS and path not in self.route.files
        if is_plain_test and self.lookalikes.is_source(path, package):
            return Kind.SOURCE
        is_tools_data = role is Kind.BUILD and not is_code and is_in_script_folder(path, package)
        if is_tools_data and not config.is_mixed(path) and self.shipped.uses(path):
            return Kind.SOURCE
        return Kind.SOURCE if role is Kind.DOCS and self._is_package_data(path) else role

    def _is_package_data(self, path: str) -> bool:
        """Such as a Markdown template beside the code that reads it."""
        file = PurePosixPath(path)
        if re.match(r"(?i)readme|licen[cs]e|change|contributing|agents|claude", file.name):
            return False
        in_package = any(each.top_of_package(path, self.all_paths) for each in known().languages)
        is_in_docs = file.parts[0].lower() in ("doc", "docs")
        return not is_in_docs and (in_package or self.shipped.uses(path))

    def _kinds_of_code(self, path: str, language: Language, role: Kind) -> set[Kind]:
        new = self.versions.read("new", path)
        old = with_version(self.versions.read("old", path), new)
        stays = path in self.versions.ids["new"]
        kinds = {Kind.TESTS} if language.inner_tests(old) != language.inner_tests(new) else set()
        if self._is_cosmetic(path, language, old, new):
            return kinds or {Kind.COSMETIC}
        if not stays:
            return kinds | {self._kind_of_removed_file(path, role)}
        if role is Kind.SCRIPT:
            return kinds | {role}
        loss = self.removals.within(path, path)
        self.unproved[path] = loss.unproved
        return kinds | {self._kind_of_edit(path, language, old, new, loss)}

    def _is_cosmetic(self, path: str, language: Language, old: bytes, new: bytes) -> bool:
        if all(language.is_version_file(path, content) for content in (old or new, new)):
            return True
        modes = [ids.get(path, "")[:6] for ids in self.versions.ids.values()]
        if new.startswith(b"#!") and modes == ["100755", "100644"]:  # it no longer starts
            return False
        if old == new:
            return True
        if language.surely_differs(old, new) or self._has_other_docs(path, language, old, new):
            return False
        shape = language.shape(new)
        return shape is not None and shape == language.shape(old)

    def _has_other_docs(self, path: str, language: Language, old: bytes, new: bytes) -> bool:
        """Of those that code reads."""
        names = language.rewritten_docs(old, new, path)
        return bool(names) and self.shipped.reads_docs(names, path)

    def _kind_of_edit(
        self, path: str, language: Language, old: bytes, new: bytes, loss: Loss
    ) -> Kind:
        shape = None if language.surely_differs(old, new) else language.shape(new)
        if shape is None or self._has_other_docs(path, language, old, new):
            return Kind.SOURCE
        if language.untyped_shape(old) == language.untyped_shape(new):
            # With the same shape too, it is the file's mode that keeps it from being cosmetic.
            return Kind.SOURCE if shape == language.shape(old) else Kind.ANNOTATIONS
        gone = {each.qualified for each in loss.gone}
        if not gone or loss.is_still_named or language.shape(old, gone) != shape:
            return Kind.SOURCE
        self.removed_names |= loss.names
        return Kind.REMOVAL

    def _kind_of_removed_file(self, path: str, role: Kind) -> Kind:
        loss = self.removals.of_file(path)
        self.unproved[path] = loss.unproved
        if role is Kind.SOURCE and loss.is_still_named:
            return Kind.SOURCE
        name = module_path(path) if language_of(path) else path
        self.removed_names |= {posixpath.basename(name), *loss.names}
        return Kind.REMOVAL


def changed_lines(old: bytes, new: bytes) -> Lines:
    """Where lines were only taken out, the line that follows stands for them."""
    after = new.splitlines()
    spans = (hunk.new for hunk in line_hunks(old.splitlines(), after)) if after else ()
    last = len(after)
    return tuple((min(s.start + 1, last), min(max(s.stop, s.start + 1), last)) for s in spans)
