"""Which files moved, and which definitions got another name or another file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from reverdict.ecosystems import language_of
from reverdict.ecosystems.language import Binding
from reverdict.ecosystems.paths import is_test_path
from reverdict.fsm.review.change import Rename
from reverdict.review.change.versions import Side, Versions

_MOST_FILE_PAIRS = 2500
_MOST_DEFINITIONS = 60
_ALIKE = 0.9


def moved_files(versions: Versions) -> dict[str, str]:
    """New path to old, for files that kept at least half of their lines."""
    old, new = versions.ids["old"], versions.ids["new"]
    added = [path for path in versions.changed if path not in old]
    removed = [path for path in versions.changed if path not in new]
    by_id = {old[path]: path for path in removed}
    found = {path: by_id.pop(new[path]) for path in added if new[path] in by_id}
    if len(added) * len(removed) > _MOST_FILE_PAIRS:
        return found
    left = {path: set(versions.text("old", path).splitlines()) for path in by_id.values()}
    for path in (path for path in added if path not in found and left):
        lines = set(versions.text("new", path).splitlines())
        shares = {p: len(lines & was) / (len(lines | was) or 1) for p, was in left.items()}
        best = max(shares, key=shares.__getitem__)
        if shares[best] >= 0.5:
            found[path] = best
            del left[best]
    return found


class _Defined(NamedTuple):
    path: str
    binding: Binding


def renamed_definitions(versions: Versions, moves: Mapping[str, str]) -> tuple[Rename, ...]:
    """`moves` is as `moved_files` gives it."""
    gone, come = list[_Defined](), list[_Defined]()
    for path in versions.changed:
        if path not in moves.values() and not is_test_path(path, versions.ids["new"]):
            was = moves.get(path, path)
            old, new = _names(versions, "old", was), _names(versions, "new", path)
            gone += [_Defined(was, each) for each in _only_in(old, new)]
            come += [_Defined(path, each) for each in _only_in(new, old)]
    if not gone or not come or len(gone) + len(come) > _MOST_DEFINITIONS:
        return ()
    changing = {each.binding.name for each in (*gone, *come)}
    left = {each: _words(versions, "new", each, changing) for each in come}
    found = []
    for each in gone:
        words, before = _words(versions, "old", each, changing), each.binding
        alike = [new for new, theirs in left.items() if _are_alike(words, theirs)]
        alike = [new for new in alike if new.binding.owner == before.owner]
        alike = [new for new in alike if new.binding.name == before.name] or alike
        if len(alike) == 1:
            del left[heir := alike[0]]
            names = {"name": before.qualified, "now": heir.binding.qualified}
            is_public = before.seen_in is None
            found.append(Rename(path=each.path, now_at=heir.path, is_public=is_public, **names))
    return tuple(found)


def _names(versions: Versions, side: Side, path: str) -> dict[str, Binding]:
    language = language_of(path)
    found = language.bindings(versions.text(side, path), path) if language else []
    return {each.qualified: each for each in found}


def _only_in(one: Mapping[str, Binding], other: Mapping[str, Binding]) -> Iterator[Binding]:
    """Definitions, but no member of one that is itself missing."""
    for name, each in one.items():
        if not (each.text or name in other or (each.owner in one and each.owner not in other)):
            yield each


def _words(versions: Versions, side: Side, of: _Defined, less: Collection[str]) -> Counter[str]:
    """Those that the file would lose with that definition."""
    language, content = language_of(of.path), versions.text(side, of.path)
    shapes = (language and language.shape(content, names) for names in ((), {of.binding.qualified}))
    whole, rest = (Counter(re.findall(r"\w+|[-+*/%<>!&|]", shape or "")) for shape in shapes)
    return Counter({word: n for word, n in (whole - rest).items() if word not in less})


def _are_alike(one: Counter[str], other: Counter[str]) -> bool:
    return bool(one) and (one & other).total() >= _ALIKE * (one | other).total()
