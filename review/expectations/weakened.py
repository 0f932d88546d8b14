"""Finds old tests that notice a break which the change's own tests do not.

Only tests whose text may check less are compared, so adding an assertion costs nothing. The breaks
are of whatever source those tests run, changed or not, the likeliest to tell first.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import Definition
from reverdict.ecosystems.paths import is_runner_configuration, kind_by_path, package_of
from reverdict.fsm.record import to_utf8
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.results import Expectations, OldTest, OldTestFate
from reverdict.review.change.suite import Focus, Suite, Written, focus_of, joined
from reverdict.review.expectations.steps import leading_to_lost_lines
from reverdict.review.parts.breaks import breaks_of, skipped_calls
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.judges import Judges
from reverdict.review.parts.outline import Outline, Statement, outline_of
from reverdict.review.parts.tracing import Tracer
from reverdict.review.trials.context import Baseline, ReviewContext, Start
from reverdict.review.trials.old_tests import describe
from reverdict.review.trials.panel import EditKind, Panel
from reverdict.review.trials.trial import name_of
from reverdict.workspace.edits import Edits

FIRST_BREAKS, MOST_BREAKS = 16, 24
"""For one edited test, and for many."""
_MOST_SUSPECTS = 24
_ALL = "*"
_MOST_TRACED_BYTES = 1_500_000
_FAKES = re.compile(r"(?i:patch|mock|\bstub|spyOn)")
_MAY_CHECK_LESS = re.compile(
    r"\b(return|try|catch|except|if|continue|break|skip\w*|xfail|suppress|ignore|should_panic)\b"
    f"|{_FAKES.pattern}"
)
_FOR_EVERY_TEST = re.compile(rb"autouse|(?i:def set_?up)")


async def weakened_tests(judges: Judges, in_question: Collection[str]) -> Expectations:
    context = judges.context
    known = {
        each for id_ in in_question for each in context.old_suite.find(id_.partition("[")[0], None)
    }
    suspects = [each for each in _suspects(context) if each not in known]
    if len(suspects) > _MOST_SUSPECTS:  # as when a helper changes. The edited tests come first.
        today = {test.text for tests in context.new_suite.tests.values() for test in tests}
        edited = [each for each in suspects if each[1].text not in today]
        others = [each for each in suspects if each[1].text in today]
        suspects = edited + others[:: len(others) // _MOST_SUSPECTS + 1]
    found = Expectations(compared=len(suspects))
    for baseline in context.baselines if suspects else ():
        own = await _Comparison(judges, baseline, suspects).run()
        weakened = (
            *found.weakened,
            *(each for each in own.weakened if each.test not in in_question),
        )
        counts = {"breaks": found.breaks + own.breaks, "untried": found.untried + own.untried}
        found = found.but(weakened=weakened, **counts)
    return found


def _suspects(context: ReviewContext) -> Iterator[Written]:
    """The old tests that lost a line, gained a way out, or whose helpers did."""
    old, new = context.old_suite.tests, context.new_suite.tests
    changed = [file for file in context.change.having(Kind.TESTS) if file.executable]
    edited = {file.path for file in changed if file.old}
    today = {t.text: lines_of_test(t) for f in context.change.files for t in new.get(f.path, ())}
    helpers = {file.path: _weaker_helpers(context, file.path) for file in changed}

    def is_kept(test: Definition) -> bool:
        was = lines_of_test(test)
        renamed = context.swaps.follower.renamed(to_utf8("\n".join(was))).decode().split("\n")
        return any(_checks_as_much(w, n) for w in (renamed, was) for n in today.values())

    for path, tests in old.items():
        through = {
            name
            for at, names in helpers.items()
            if names
            for name in _reach(context, at, names, path)
        }
        for test in tests if through or path in edited else ():
            uses_them = _ALL in through or not through.isdisjoint(re.findall(r"\w+", test.text))
            if uses_them or (path in edited and not (test.text in today or is_kept(test))):
                yield path, test


def _weaker_helpers(context: ReviewContext, path: str) -> set[str]:
    """Their names. A new one counts if it fakes something for every test."""
    suites = (context.old_suite, context.new_suite)
    now_at = next((f.path for f in context.change.files if f.renamed_from == path), path)
    sides = [*zip(suites, (path, now_at), strict=True)]
    if len({suite.without(at, suite.tests.get(at, ())) for suite, at in sides}) == 1:
        return set()
    old, new = (helpers_of(context, *each) for each in sides)
    found = {name for name, lines in old.items() if not _checks_as_much(lines, new.get(name, []))}
    was, now = (len(_FOR_EVERY_TEST.findall(suite.text(path))) for suite in suites)
    fakes = any(_FAKES.search(line) for name in new.keys() - old.keys() for line in new[name])
    is_moved = any(file.path == path and file.renamed_from for file in context.change.files)
    return {_ALL} if fakes and now > was and not is_moved else found


def _reach(context: ReviewContext, helpers: str, names: set[str], path: str) -> set[str]:
    """Those of the names that tests in `path` can use."""
    stem = posixpath.splitext(posixpath.basename(helpers))[0].encode()
    if path == helpers or stem in context.versions.text("old", path):
        return {_ALL}
    is_below = is_runner_configuration(helpers) and path.startswith(posixpath.dirname(helpers))
    return names if is_below else set()


def helpers_of(context: ReviewContext, suite: Suite, path: str) -> dict[str, list[str]]:
    """The statements of a test file outside its tests, by the function that they are in."""
    grammar = grammar_of(path)
    outline = outline_of(grammar, suite.text(path)) if grammar else None
    if outline is None or _is_source(context, path):
        return {}
    tests = suite.tests.get(path, ())
    spans = [(test.line, test.line + test.text.count("\n")) for test in tests]
    found: dict[str, list[str]] = {}
    for function in (outline.top, *outline.functions.values()):
        for each in function.statements:
            is_in_test = any(first <= each.line <= last for first, last in spans)
            if not (is_in_test or each.declares or each.stands_for):
                found.setdefault(function.name, []).append(" ".join(each.key))
    return found


def _is_source(context: ReviewContext, path: str) -> bool:
    return kind_by_path(path, package_of(path, context.versions.ids["new"])) is Kind.SOURCE


def lines_of_test(test: Definition) -> list[str]:
    """Without comments, or the line that names it unless the test ends there."""
    spaced = (" ".join(line.split()).rstrip(",") for line in test.text.splitlines())
    lines = [line for line in spaced if line and not line.startswith(("# ", "//"))]
    name = re.compile(rf"(?<!\w){re.escape(test.name)}(?!\w)")
    head = next((at for at, line in enumerate(lines) if name.search(line)), 0)
    return lines[:head] + lines[head + 1 :] if head < len(lines) - 1 else lines


def _checks_as_much(old: Sequence[str], new: Sequence[str]) -> bool:
    if any(line not in new for line in old):  # as for nearly every pair, and quick to tell
        return False
    added = Counter(new) - Counter(old)
    return not Counter(old) - Counter(new) and not any(map(_MAY_CHECK_LESS.search, added))


@dataclass
class _Comparison:
    judges: Judges
    baseline: Baseline
    suspects: Sequence[Written]

    async def run(self) -> Expectations:
        context, tracer = self.judges.context, Tracer()
        reference = await context.reference(self.baseline)
        self.under = context.swaps.old_tests(reference.files)
        named = {word for _, test in self.suspects for word in re.findall(r"\w+", test.text)}
        outlines = dict(self._outlines(named))
        traced: Edits = {
            path: context.versions.file(
                "new", path, tracer.traced(path, grammar, o.content, o.statements())
            )
            for path, o in outlines.items()
            if (grammar := grammar_of(path))
        }
        focus = focus_of(self.suspects)
        old = self._panel(context.old_suite, focus, self._with_old_tests(traced), self.under)
        new = self._panel(context.new_suite, self._successors(), traced, {})
        then = await old.healthy()
        if not then.passed:
            return Expectations()
        now = await new.healthy()
        ran = {
            number: (path, each)
            for (path, each), number in tracer.numbers.items()
            if isinstance(each, Statement) and number in then.trace
        }
        near = await leading_to_lost_lines(old, tracer, {path for path, _ in self.suspects})
        # What a test reaches late is special to one input, and seldom crashes the rest.
        late = [number for number in reversed([*then.trace]) if number in ran]
        groups = ([n for n in late if n not in now.trace], [n for n in late if n in near], late)
        order = dict.fromkeys(n for turn in zip_longest(*groups) for n in turn if n is not None)
        ranked = [
            (rank + 2 * index, number, ran[number][0], edit)
            for rank, number in enumerate(order)
            for index, edit in enumerate(_breaks(*ran[number]))
        ]
        ranked.sort(key=lambda each: each[0])
        return await self._compare(old, new, [each[1:] for each in ranked])

    async def _compare(
        self, old: Panel, new: Panel, breaks: Sequence[tuple[int, str, Edit]]
    ) -> Expectations:
        context, found = self.judges.context, dict[str, OldTest]()
        most = min(FIRST_BREAKS + 2 * (len(self.suspects) - 1), MOST_BREAKS)
        tried, has_tests = 0, bool(await new.steady())
        for number, path, edit in breaks[:most]:
            if len(found) == len(self.suspects):
                break
            tried, broken = tried + 1, self.judges.code.laid(path, edit)
            if has_tests:
                by_new = await new.tries(EditKind.BREAK_FOR_NEW_TESTS, broken, places=[number])
                if not by_new.is_clean:
                    continue
            broken = self._with_old_tests(broken)
            seen = await old.tries(
                EditKind.BREAK_FOR_OLD_TESTS, broken, twice=True, places=[number]
            )
            for notice in seen.notices:
                case = (await old.steady())[notice.test]
                is_suspect = {*context.old_suite.find(name_of(case), case.file)} & {*self.suspects}
                if is_suspect and notice.counts and name_of(case) not in found:
                    was, now = edit.shown
                    proof = f"{path}:{edit.line}: `{was}` becoming `{now}`"
                    fate = OldTestFate.WEAKENED
                    found[name_of(case)] = describe(
                        context, self.baseline.check.id, case, fate, proof
                    )
        return Expectations(
            breaks=tried, untried=len(breaks) - tried, weakened=tuple(found.values())
        )

    def _panel(self, suite: Suite, focus: Focus, placebo: Edits, under: Edits) -> Panel:
        context = self.judges.context
        narrowing = context.narrow(suite, focus, self.baseline.real)
        panel = Panel(context, self.baseline, suite, narrowing, placebo, True, under)
        if narrowing and narrowing.picks:
            panel.start = Start({**under, **placebo}, tuple(context.to_mark), narrowing.picks)
        return panel

    def _successors(self) -> Focus:
        """The change's new and edited tests, those that it moved, and the suspects as they are."""
        names = {(path, test.group, test.name) for path, test in self.suspects}
        today = self.judges.context.new_suite.tests.items()
        added = {file.path for file in self.judges.context.change.files if not file.old}
        same = (
            (p, t)
            for p, tests in today
            for t in tests
            if p in added or (p, t.group, t.name) in names
        )
        return joined(focus_of(same), self.judges.panels.changed_tests)

    def _with_old_tests(self, edits: Edits) -> Edits:
        """For source files that hold tests."""
        found = dict(edits)
        for path, file in edits.items():
            if file and (old := self.under.get(path)) and (language := language_of(path)):
                found[path] = replace(file, content=language.with_tests(file.content, old.content))
        return found

    def _outlines(self, named: Collection[str]) -> Iterator[tuple[str, Outline]]:
        """Of the source in the suspects' languages, that which defines what they name first."""
        context, room = self.judges.context, _MOST_TRACED_BYTES
        versions, kinds = context.versions, {type(grammar_of(path)) for path, _ in self.suspects}
        shipped = {file.path for file in context.change.having(Kind.SOURCE)}
        paths = [p for p in versions.ids["new"] if grammar_of(p) and type(grammar_of(p)) in kinds]
        paths = [
            p for p in paths if (p in shipped or _is_source(context, p)) and not versions.is_link(p)
        ]
        heads = " ".join(
            context.old_suite.text(path)[:4000].decode(errors="replace")
            for path in {p for p, _ in self.suspects}
        )
        near = {*re.findall(r"\w+", heads), *named}
        paths.sort(
            key=lambda path: (
                -len(near.intersection(re.findall(r"\w+", posixpath.splitext(path)[0])))
            )
        )
        for path in paths:
            content, grammar = versions.text("new", path), grammar_of(path)
            if (room := room - len(content)) < 0:
                return
            if grammar and (outline := outline_of(grammar, content)):
                yield path, outline


def _breaks(path: str, statement: Statement) -> list[Edit]:
    grammar = grammar_of(path)
    edits = breaks_of(grammar, [statement]) if grammar else []
    return [edit for turn in zip_longest(edits, skipped_calls(statement)) for edit in turn if edit]
