"""What a change takes away, and which of it nothing can be shown to miss.

That is proved only for what is private, does nothing unless it is named, and is named nowhere.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from reverdict.ecosystems import language_of
from reverdict.ecosystems.language import Binding, Language
from reverdict.ecosystems.paths import is_named_as_test, kind_by_path, package_of
from reverdict.fsm.review.change import Kind, Rename
from reverdict.review.change.references import References, module_path
from reverdict.review.change.shipped import Shipped
from reverdict.review.change.versions import Side, Versions


@dataclass(frozen=True)
class Loss:
    """Of one file."""

    gone: tuple[Binding, ...] = ()
    unproved: tuple[str, ...] = ()
    is_still_named: bool = False
    """Code that remains may now mean something else by a name, so it is more than a removal."""

    @property
    def names(self) -> set[str]:
        return {each.name for each in self.gone if not each.text or each.seen_in is None}


class Removals:
    def __init__(
        self,
        versions: Versions,
        shipped: Shipped,
        references: References,
        moves: Mapping[str, str],
        renames: Sequence[Rename],
    ) -> None:
        """`moves` leads from the new path of each renamed file to its old one."""
        self._versions, self._shipped, self._references = versions, shipped, references
        self._moved_to = {old: new for new, old in moves.items()}
        self._renames = renames
        self._bound = cache(self._bindings)

    def of_file(self, path: str) -> Loss:
        """For a file that is gone."""
        language, files = language_of(path), self._versions.ids["new"]
        heirs = [self._moved_to.get(path, ""), *(p for p in self._added if _same_module(p, path))]
        heir = next((p for p in reversed(heirs) if p and self._has_role_of(p, path)), None)
        loss = self.within(path, heir or path)
        if language and language.shares_definitions:  # nothing names the file itself
            folder = posixpath.dirname(path)
            has_company = any(posixpath.dirname(p) == folder and language_of(p) for p in files)
            is_named = not has_company and self._shipped.uses(path)
            is_plain = bool(heir) or self._only_defines(path) or bool(loss.unproved)
            unproved = loss.unproved if has_company and is_plain else (path,)
            unproved = loss.unproved if heir and not is_named else unproved
            return Loss(loss.gone, unproved, is_named or loss.is_still_named)
        if heir and _same_module(heir, path):
            return loss
        is_used = self._shipped.uses(path)
        if heir and not is_used and not self._is_spelled(path):
            return Loss(loss.gone, loss.unproved)
        is_private = language is not None and self._is_private_module(language, path)
        is_idle = (
            is_private
            and self._only_defines(path)
            and not any(each.acts for each in loss.gone if not each.owner)
        )
        is_proved = is_idle and not is_used and not self._is_spelled(path)
        return Loss(loss.gone, () if is_proved else (path,), is_used)

    def within(self, path: str, now_at: str) -> Loss:
        """Between the old `path` and the new `now_at`."""
        language = language_of(path)
        if language is None or not language.parses(self._versions.text("new", now_at)):
            return Loss()
        before, after = self._bound("old", path), self._bound("new", now_at)
        gone = [each for name, each in before.items() if _is_lost(each, after.get(name), language)]
        unproved, is_still_named = [], False
        for each in gone:
            owner = after.get(each.owner)
            if each.owner in before and (owner is None or owner.text):
                continue  # it goes, or moves, with its class
            is_moved = self._is_moved(each, language, path, after)
            is_named = self._is_named(each, language, path, now_at)
            is_still_named |= is_moved or is_named
            if not is_moved and not self._is_spare(each, language, path, now_at, is_named=is_named):
                unproved.append(each.text or each.qualified)
        return Loss(tuple(gone), tuple(sorted(unproved)), is_still_named)

    def _is_spare(
        self, gone: Binding, language: Language, path: str, now_at: str, *, is_named: bool
    ) -> bool:
        if gone.name.endswith("*") and gone.seen_in is None:
            return gone.module in self._references.imports_of(now_at)  # now by name, it may be
        is_top = not gone.owner
        is_renamed = self._is_renamed(gone, path, now_at)
        if is_renamed and gone.text:
            return not is_named
        is_private = gone.seen_in is not None or (
            is_top and self._is_private_module(language, path)
        )
        if not (is_private or is_renamed):
            return False
        if gone.text:
            is_passed_on = is_named and self._is_named_elsewhere(gone, language, path, now_at)
            return not is_passed_on and self._loses_no_effect(gone, language, path, now_at)
        # A member that other files called was there for them, and not for some library.
        callers = (self._versions.text("old", p) for p in self._changed_code if p != path)
        was_called = not is_top and any(f".{gone.name}(".encode() in each for each in callers)
        return not is_named and (was_called or not gone.acts)

    def _is_renamed(self, gone: Binding, path: str, now_at: str) -> bool:
        """Or, for an import that passes a name on, whether it now passes on the new one."""
        if gone.text:
            return any(
                r.name == gone.name and r.now in self._bound("new", now_at) for r in self._renames
            )
        return any((each.path, each.name) == (path, gone.qualified) for each in self._renames)

    def _is_moved(
        self, gone: Binding, language: Language, path: str, after: Mapping[str, Binding]
    ) -> bool:
        """Whether the change adds it in a place from which its old name still reaches it."""
        is_open = not gone.owner and any(name.endswith("*") for name in after)
        names = {*gone.stand_ins, *[gone.name] * is_open}
        return any(
            not names.isdisjoint(
                self._bound("new", other).keys() - self._bound("old", other).keys()
            )
            for other in (self._changed_code if names else ())
            if not language.shares_definitions
            or posixpath.dirname(other) == posixpath.dirname(path)
        )

    def _is_named(self, gone: Binding, language: Language, path: str, now_at: str) -> bool:
        code = self._references.code(now_at)
        first, *rest = gone.name.split(".") if gone.name.replace(".", "").isidentifier() else [""]
        if rest and any(n.split(".")[0] == first for n in self._bound("new", now_at)):
            word = rf" \. {rest[-1]}"  # another import still binds the first part
        else:
            # `response.json` and "text/json" are no use of the name `json`.
            start = "" if gone.owner else r"(?<! \. )(?<![/-])" if gone.text else r"(?<! \. )"
            word = rf"{start}(?<!\w){re.escape(first or gone.name)}"
        if gone.name.endswith("*") or re.search(rf"{word}(?!\w)", code):
            return True
        return self._is_named_elsewhere(gone, language, path, now_at)

    def _is_named_elsewhere(
        self, gone: Binding, language: Language, path: str, now_at: str
    ) -> bool:
        others = (p for p in self._readers if p != now_at and p.startswith(gone.seen_in or ""))
        others = (p for p in others if language_of(p) or not gone.seen_in)
        naming = list(self._references.naming(gone.name, others))
        is_moved = any(r.name == r.now == gone.qualified and r.path == path for r in self._renames)
        if is_moved and language.index_name and not (gone.owner or language.has_dotted_modules):
            return any(self._references.importers(path, naming))  # the others mean its new place
        if gone.owner or not language.has_dotted_modules:
            return any(language_of(p) or not language.compiled for p in naming)
        # A name at the top of a module is reached only by way of that module.
        stem = posixpath.basename(module_path(path))
        dotted = re.compile(rf"(?<!\w){re.escape(stem)}[.:]{re.escape(gone.name)}(?!\w)")
        if any(dotted.search(self._references.code(other)) for other in naming):
            return True
        importers = self._references.importers(path, naming)
        return any(self._takes(other, gone.name, path) for other in importers)

    def _takes(self, importer: str, name: str, path: str) -> bool:
        """For a file that imports `path` and has that name: may it mean the one there?"""
        references, own = self._references, self._bound("new", importer).get(name)
        parts = (each.rpartition("/") for each in references.imports_of(importer))
        taken = {last for head, _, last in parts if path in references.files_meant(head, importer)}
        is_looked_up = f" . {name}\n" in references.code(importer) and not (own and own.text)
        return bool({name, "*"} & taken) or is_looked_up or not (own or taken)

    def _loses_no_effect(self, gone: Binding, language: Language, path: str, now_at: str) -> bool:
        loaded = self._loaded_by(gone, language, path)
        if not loaded:  # the standard library's, or a third party's
            code = self._references.mentioning(gone.module.split("/")[0], self._shipped.code)
            is_kept = (gone.module in self._references.imports_of(other) for other in code)
            return not gone.acts and (not gone.may_act or any(is_kept))
        kept = self._bound("new", now_at).values()
        still = {file for each in kept for file in self._loaded_by(each, language, now_at)}
        left = [f for f in loaded if f in self._versions.ids["new"] and f not in still]
        if all(self._only_defines(file, frozenset(still | {path})) for file in left):
            return True
        # It was there for a name, and other code still loads that module.
        is_whole = not gone.member or loaded != self._references.files_meant(gone.module, path)
        is_for_name = not gone.acts and (gone.is_used or not is_whole)
        return is_for_name and any(self._references.importers(left[0], self._shipped.code))

    def _loaded_by(self, binding: Binding, language: Language, path: str) -> list[str]:
        names = [f"{binding.module}/{binding.member}"] * language.has_dotted_modules
        names = [*(names if binding.member else ()), binding.module] if binding.module else []
        found = next(filter(None, (self._references.files_meant(n, path) for n in names)), [])
        return [each for each in found if not (language.compiled and is_named_as_test(each))]

    def _only_defines(self, path: str, loaded: frozenset[str] = frozenset()) -> bool:
        """On the base, with all that it imports of the project, but for what is `loaded` anyway."""
        waiting, seen = [path], {path, *loaded}
        while waiting:
            language = language_of(file := waiting.pop())
            if language is None or not language.only_defines(self._versions.text("old", file)):
                return False
            # What a file that is going imports is no concern of those that never loaded it.
            for each in self._bound("old", file).values() if loaded else ():
                files = set(self._loaded_by(each, language, file))
                if each.text and each.acts and not files:
                    return False
                waiting += files - seen
                seen |= files
        return True

    def _is_private_module(self, language: Language, path: str) -> bool:
        if not language.is_private_module(path, partial(self._versions.text, "old")):
            return False
        others = self._references.importers(path, self._shipped.code)
        stars = ((o, b) for o in others for n, b in self._bound("new", o).items() if n[-1] == "*")
        return not any(path in self._references.files_meant(b.module, o) for o, b in stars)

    def _is_spelled(self, path: str) -> bool:
        """Whether settings, a script or a template still has its path or its dotted name."""
        dotted = ".".join(module_path(path).split("/")[-2:])
        spellings = ["/".join(path.split("/")[-2:]), *[dotted] * ("." in dotted)]
        return any(any(self._references.naming(each, self._readers)) for each in spellings)

    def _bindings(self, side: Side, path: str) -> dict[str, Binding]:
        language = language_of(path)
        content = self._references.text(path) if side == "new" else self._versions.text(side, path)
        found = language.bindings(content, path) if language else []
        # Where a name is bound twice, what says the most against removing it comes last.
        found.sort(key=lambda each: (each.seen_in is None, each.acts))
        return {each.qualified: each for each in found}

    def _has_role_of(self, heir: str, path: str) -> bool:
        """A module that becomes a test, or a text, has not moved."""
        is_akin = bool(language_of(heir)) == bool(language_of(path))
        return is_akin and self._kind(heir) in (Kind.SOURCE, self._kind(path))

    def _kind(self, path: str) -> Kind:
        return kind_by_path(path, package_of(path, self._versions.ids["new"]))

    @cached_property
    def _added(self) -> list[str]:
        return [path for path in self._versions.changed if path not in self._versions.ids["old"]]

    @cached_property
    def _changed_code(self) -> list[str]:
        return sorted({*self._versions.changed} & {*self._shipped.code})

    @cached_property
    def _readers(self) -> list[str]:
        """Not tests, which go red by themselves if they miss something."""
        aside = (Kind.TESTS, Kind.DOCS, Kind.DEPENDENCIES, Kind.COSMETIC)
        return [path for path in self._versions.ids["new"] if self._kind(path) not in aside]


def _is_lost(old: Binding, new: Binding | None, language: Language) -> bool:
    """Gone, or no longer public. A dotted name reaches whatever a module imports."""
    if new is None:
        return True
    is_passed_on = language.has_dotted_modules and bool(new.text and not old.text)
    return old.seen_in is None and new.seen_in is not None and not is_passed_on


def _same_module(one: str, other: str) -> bool:
    """As when a file becomes a package, or gets types."""
    is_code = bool(language_of(one) and language_of(other))
    return is_code and module_path(one) == module_path(other)
