"""Which changed files need no test: those that the base's policy lists, and some by default."""

import re
from collections.abc import Callable

from pathspec import GitIgnoreSpec

from reverdict.ecosystems import grammar_of, language_of
from reverdict.review.change.styles import follows_styles, is_only_restyled
from reverdict.review.change.versions import Versions
from reverdict.review.parts.outline import outline_of
from reverdict.workspace.settings import ReviewSettings


def _patterns(text: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(text.split())


_ALWAYS = _patterns("""
    *.css *.scss *.sass *.less *.styl *.pcss *.css.map
    *.png *.jpg *.jpeg *.gif *.svg *.webp *.avif *.ico *.icns *.bmp *.tif *.tiff
    *.woff *.woff2 *.ttf *.otf *.eot
    *.po *.pot *.mo *.xlf *.xliff *.ftl *.arb *.strings *.stringsdict *.xcstrings
    **/res/values*/strings.xml
    *.min.js *.min.js.map
    **/fuzz/fuzz_targets/
""")
_VENDORED = _patterns("vendored/ _vendor/ _vendored/ third_party/ third-party/ thirdparty/")
_MAYBE_VENDORED = re.compile(r"((^|/)(static|assets|public|js|javascripts?)/|^)vendor/")
"""Elsewhere, as in `shop/vendor/models.py`, a vendor may be someone who sells."""
_UNLESS_SHIPPED = _patterns("""
    example/ examples/ demo/ demos/ samples/ stories/ *.stories.* *.story.*
    bench/ benches/ benchmark/ benchmarks/ /bench.* /benchmark*.* *.bench.* *_bench.* *_benchmark.*
""")
_TRANSLATION = re.compile(
    r"(^|/)(_?locales?|i18n|l10n|langs?|languages|translations?|messages)/"
    r"(.*[/._-])?[a-z]{2}([-_][A-Za-z]{2,4}){0,2}[/.]"
    r"|(^|/)messages(_[a-z]{2}\w*)?\.properties$|\.[a-z]{2}(-\w+)?\.resx$"
)


class Policy:
    def __init__(self, settings: ReviewSettings, versions: Versions) -> None:
        self._listed = GitIgnoreSpec.from_lines(settings.no_test_needed)
        self._versions = versions

    def needs_no_test(self, path: str, is_aside: Callable[[], bool]) -> bool:
        """`is_aside` tells whether the file is no part of what the project ships."""
        if (is_listed := self._listed.check_file(path).include) is not None:
            return is_listed
        name = path.lower()
        if _ALWAYS.match_file(name) or _VENDORED.match_file(name) or _MAYBE_VENDORED.search(name):
            return True
        if is_only_restyled(path, self._versions):
            return True
        if _TRANSLATION.search(path):
            return self._holds_only_words(path)
        return _UNLESS_SHIPPED.match_file(name) and is_aside()

    def spares_snapshot(self, path: str) -> bool:
        is_taken_back = self._listed.check_file(path).include is False
        return not is_taken_back and follows_styles(path, self._versions)

    def _holds_only_words(self, path: str) -> bool:
        if (grammar := grammar_of(path)) is None:
            return language_of(path) is None
        sides = (outline_of(grammar, self._versions.text(side, path)) for side in ("old", "new"))
        return all(each is not None and not each.functions for each in sides)
