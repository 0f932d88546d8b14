"""Source whose path makes it look like a test, such as a statistician's `t_test`."""

import posixpath
import re
from functools import cache, cached_property

from reverdict.ecosystems import known, language_of
from reverdict.ecosystems.ecosystem import any_of
from reverdict.ecosystems.paths import depth_of_tests, is_runner_configuration, is_test_path
from reverdict.review.change.references import References
from reverdict.review.change.shipped import Shipped
from reverdict.review.change.versions import Versions
from reverdict.workspace.text import decode

_HELPER = re.compile(
    r"(?i)helper|util|fixture|mock|fake|stub|factor(y|ies)|setup|support|common|harness|snapshot"
    r"|test.?(data|base|case|lib|kit|settings)|(settings|config)/test"
)
_ASSERTS = any_of((r"assert", *known().assertions), "(?i){}")
_TEST_TOOL = any_of(
    (r"test|mock|assert", *known().test_words), r"(?im)^.*\b(import|require|from|use)\b.*{}"
)


class Lookalikes:
    def __init__(self, versions: Versions, shipped: Shipped, references: References) -> None:
        self._versions, self._shipped, self._references = versions, shipped, references
        self._has_tests = cache(self._holds_tests)

    def is_source(self, path: str, package: str) -> bool:
        """For a file that no shipped code imports, and that its path makes a test."""
        inner, language = posixpath.relpath(path, package), language_of(path)
        depth = depth_of_tests(posixpath.dirname(inner))
        folder = posixpath.normpath("/".join([package, *inner.split("/")[:depth]])) + "/"
        if is_runner_configuration(path) or self._has_tests(path):
            return False
        if depth and any(self._has_tests(p) for p in self._tests if p.startswith(folder)):
            return False  # it lies beside tests
        if language is None:
            return bool(depth) and self._shipped.uses(path)
        if _HELPER.search(inner) or _TEST_TOOL.search(decode(self._content(path))):
            return False
        if language.compiled and not depth:  # there, the name keeps it out of what is built
            return False
        top = language.top_of_package(path, self._versions.ids["new"])
        is_packaged = top is not None and top in self._shipped.code
        if is_packaged and not _ASSERTS.search(decode(self._content(path))):
            return True
        return any(map(self._has_tests, self._references.importers(path, self._tests)))

    def _holds_tests(self, path: str) -> bool:
        language, content = language_of(path), self._content(path)
        if language is None:
            return False
        text = decode(content)
        checks = bool(_ASSERTS.search(text))
        if language.tests(content):
            return checks or bool(_TEST_TOOL.search(text))
        # A plain script of assertions is a test too. What tests import is none.
        is_imported = any(self._references.importers(path, self._tests)) if checks else False
        return checks and not is_imported

    def _content(self, path: str) -> bytes:
        """As on the base, so that adding or cutting tests cannot alter what a file is."""
        return self._versions.text("old" if path in self._versions.ids["old"] else "new", path)

    @cached_property
    def _tests(self) -> list[str]:
        files = self._versions.ids["old"].keys() | self._versions.ids["new"].keys()
        return [path for path in sorted(files) if language_of(path) and is_test_path(path, files)]
