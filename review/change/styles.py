"""Edits that only change how something looks, and the snapshots that follow them."""

import re
from collections import Counter

from reverdict.ecosystems import language_of
from reverdict.ecosystems.paths import is_test_path
from reverdict.review.change.versions import Versions

_STYLES = re.compile(rb'(<style\b[^>]*>|\s(?:class|className|style)=)((?<=>)[^<]*|(?<==)"[^"]*")')


def is_only_restyled(path: str, versions: Versions) -> bool:
    language = language_of(path)
    old, new = (versions.text(side, path) for side in ("old", "new"))
    bare = [language.without_styles(each) for each in (old, new)] if language else [old, new]
    if language is None or bare == [old, new] or language.shape(old) == language.shape(new):
        return False
    before, after = map(language.shape, bare)
    return before is not None and before == after


def follows_styles(path: str, versions: Versions) -> bool:
    """Whether saved markup differs only by styles that the source lost or gained, word for word.

    A style that comes out otherwise because some logic changed is an expectation like any other.
    """
    old, new = (_STYLES.split(versions.text(side, path)) for side in ("old", "new"))
    if language_of(path) or old == new or (old[::3], old[1::3]) != (new[::3], new[1::3]):
        return False
    source = [each for each in versions.changed if not is_test_path(each, versions.ids["new"])]
    was, now = (b"\n".join(versions.text(side, each) for each in source) for side in ("old", "new"))
    for styles in {pair for pair in zip(old[2::3], new[2::3], strict=True) if pair[0] != pair[1]}:
        before, after = (Counter(filter(None, map(bytes.strip, s.splitlines()))) for s in styles)
        is_lost = all(was.count(line) > now.count(line) for line in before - after)
        is_gained = all(now.count(line) > was.count(line) for line in after - before)
        if before == after or not (is_lost and is_gained):
            return False
    return True
