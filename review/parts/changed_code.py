"""The parts of all changed source, and that source with their statements traced."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import spliced
from reverdict.fsm.record import to_utf8
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.finding import ChangedPart, parts_of
from reverdict.review.parts.outline import Statement
from reverdict.review.parts.tracing import Traced, Tracer
from reverdict.review.parts.unparsed import unparsed_part
from reverdict.review.trials.context import ReviewContext
from reverdict.workspace.edits import Edits, File


class ChangedCode:
    def __init__(self, context: ReviewContext, collected: Collection[str]) -> None:
        self.context, self.collected = context, collected
        self.tracer, change = Tracer(), context.change
        self.old: Edits = {}
        for package in sorted({file.package for file in change.files}):
            self.old = {**self.old, **context.swaps.old_source(package, collected)}
        self.parts = {
            file.path: self._parts(file) for file in change.having(Kind.SOURCE) if file.new
        }
        self.untraced = context.swaps.placebo(self.parts)
        self.traced = {**self.untraced, **{p: f for p in self.untraced if (f := self._traced(p))}}
        self.path_of = {part: path for path, parts in self.parts.items() for part in parts or ()}
        self.part_at = {
            number: part
            for part, path in self.path_of.items()
            for number in self.numbers(path, [*traced_in(part), *part.handlers])
        }

    def _parts(self, file: ChangedFile) -> list[ChangedPart] | None:
        """None for data, and for code in which no part shows what changed."""
        versions, path = self.context.versions, file.path
        language, grammar, new = language_of(path), grammar_of(path), versions.text("new", path)
        if not (language and file.executable and new):
            return None
        old = self.old.get(path) or File(versions.text("old", file.renamed_from or path))
        lines = {line for first, last in file.lines for line in range(first, last + 1)}
        found = parts_of(language, grammar, old.content, new, lines) if grammar else None
        if found is None:
            return [unparsed_part(old.content, new)]
        tests = {test.name for test in language.tests(new)} if path in self.collected else ()
        found = [part for part in found if part.name.rpartition(".")[2] not in tests]
        # It is source for some reason, so if no part shows that, the whole file must.
        return found if found or file.removed or file.renamed_from else None

    def _traced(self, path: str) -> File | None:
        grammar, parts = grammar_of(path), self.parts[path]
        if not (grammar and parts):
            return None
        what = [each for part in parts for each in (*traced_in(part), *part.handlers)]
        content = self.tracer.traced(path, grammar, self.context.versions.read("new", path), what)
        return self.context.versions.file("new", path, content)

    def laid(self, path: str, edit: Edit) -> Edits:
        versions = self.context.versions
        return {path: versions.file("new", path, spliced(versions.read("new", path), edit.splices))}

    def places(self, path: str, edit: Edit, around: Iterable[Traced | None]) -> set[int]:
        """The first of `around` that is traced, and that holds all that the edit changes."""
        content = self.context.versions.read("new", path)
        for each in filter(None, around):
            node = each.node if isinstance(each, Statement) else each
            if (numbers := self.numbers(path, [each])) and edit.is_inside(node, content):
                return numbers
        return set()

    def numbers(self, path: str, what: Sequence[Traced]) -> set[int]:
        found = (self.tracer.numbers.get((path, each)) for each in what)
        return {number for number in found if number is not None}

    def is_traced_whole(self, path: str, part: ChangedPart) -> bool:
        """What cannot be traced, such as a docstring that code reads, may act before the body."""
        return all(self.numbers(path, [each]) for each in part.statements)

    @cached_property
    def is_only_in_bodies(self) -> bool:
        """Whether a run that leaves no trace, and loads no new script, would go as on the base."""
        return all(
            {*file.kinds} <= {Kind.DOCS, Kind.TESTS, Kind.SOURCE}
            and (Kind.SOURCE not in file.kinds or self._edits_bodies(file))
            for file in self.context.change.files
            if file.path not in self.new_scripts
        )

    @cached_property
    def new_scripts(self) -> set[str]:
        """Those that leave a mark when they are loaded."""
        added = (
            f.path for f in self.context.change.files if f.kinds == (Kind.SCRIPT,) and not f.old
        )
        return set(added).intersection(self.context.to_mark)

    def _edits_bodies(self, file: ChangedFile) -> bool:
        path, parts = file.path, self.parts.get(file.path)
        return bool(parts and file.old and not file.removed) and all(
            self.is_traced_whole(path, part)
            and (
                self.places(path, part.put_backs[0], [part.body])
                if part.put_backs
                else self._is_unknown(path, part)
            )
            for part in parts or ()
        )

    def _is_unknown(self, path: str, part: ChangedPart) -> bool:
        """Whether it is a new function for which nothing old can be looking."""
        name, suite = part.name.rpartition(".")[2], self.context.old_suite
        if not (part.is_plainly_defined and part.body and self.numbers(path, [part.body])):
            return False
        texts = map(suite.text, (path, *suite.tests))
        return not (name.endswith("__") or any(to_utf8(name) in text for text in texts))


def traced_in(part: ChangedPart) -> list[Traced]:
    return [*part.statements, *([part.body] if part.body else [])]
