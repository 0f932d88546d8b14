"""Sets an old test beside what the change made of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import dedent

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems.language import Definition
from reverdict.fsm.record import digest_of, to_utf8
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.results import OldTest, OldTestFate
from reverdict.review.change.hunks import line_hunks
from reverdict.review.trials.context import ReviewContext
from reverdict.review.trials.failures import gist
from reverdict.review.trials.trial import Observation, name_of
from reverdict.workspace.text import decode

_MOST_LINES = 8
_MOST_CHARS = 800
_ASSERTION = re.compile(r"assert|expect|raises|should|\bt\.(Error|Fatal|is|equal)", re.IGNORECASE)


def describe(
    context: ReviewContext, check: str, case: Case, fate: OldTestFate, message: str
) -> OldTest:
    test = OldTest(check=check, test=case.id, fate=fate, message=gist(message))
    found = context.old_suite.find(name_of(case), case.file)
    if len(found) == 1:
        path, written = found[0]
        twin = _twin(context, path, written)
        place, old, new = f"{path}:{written.line}", written.text, twin.text if twin else None
    elif file := next((each for each in context.change.files if each.path == case.file), None):
        # A doctest, a table of cases, or a file that does not load.
        place, old = file.path, decode(context.versions.text("old", file.path))
        new = decode(context.versions.text("new", file.path)) if file.new else None
    else:
        return test
    content = digest_of(to_utf8(repr((old, new))))
    if new is None:
        lines = old.splitlines()
        shown = _shown([line for line in lines if _ASSERTION.search(line)] or lines)
        update = {"now": "removed", "old": shown}
    else:
        before, after = _differing(old, new)
        now = "unchanged" if old == new else "edited"
        update = {"now": now, "old": _shown(before), "new": _shown(after)}
    return test.model_copy(update={**update, "place": place, "content": content})


def edited_behind(
    context: ReviewContext, check: str, failing: Sequence[Case], seen: Observation
) -> Iterator[OldTest]:
    """Old tests that do not even build cannot fail one by one, so their text must tell."""
    homes = {case.file for case in failing if case.outcome is CaseOutcome.LOAD_ERROR}
    if not homes:
        return
    ran = {w for c in seen.passed.values() for w in context.old_suite.find(name_of(c), c.file)}
    for file in context.change.having(Kind.TESTS):
        tests = context.old_suite.tests.get(file.path, ()) if homes & {None, file.path} else ()
        for test in (each for each in tests if (file.path, each) not in ran):
            twin = _twin(context, file.path, test)
            lines = context.swaps.follower.renamed(to_utf8(test.text)).decode().splitlines()
            if twin is None or not {*lines} <= {*twin.text.splitlines()}:
                case = Case(
                    ".".join(filter(None, (test.group, test.name))), CaseOutcome.FAILED, file.path
                )
                yield describe(context, check, case, OldTestFate.FAILS, "it does not build or load")


def leaves_other_tests_alone(context: ReviewContext) -> bool:
    """Whether, in the test files that stay, the change took out only tests of what it removed."""
    for file in context.change.having(Kind.TESTS):
        for test in context.old_suite.tests.get(file.path, ()) if file.new else ():
            twin = _twin(context, file.path, test)
            if twin.text != test.text if twin else not names_removed(context, test.text):
                return False
    return True


def names_removed(context: ReviewContext, text: str) -> bool:
    names = context.change.removed_names
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)


def _twin(context: ReviewContext, path: str, test: Definition) -> Definition | None:
    moved = next((file.path for file in context.change.files if file.renamed_from == path), path)
    twins = [
        other
        for other in context.new_suite.tests.get(moved, ())
        if (other.name, other.group) == (test.name, test.group)
    ]
    return next((twin for twin in twins if twin.text == test.text), twins[-1] if twins else None)


def _differing(old: str, new: str) -> tuple[list[str], list[str]]:
    before, after = old.splitlines(), new.splitlines()
    hunks = line_hunks(before, after)
    # Lines that were only added matter when nothing else changed, as for a new skip.
    hunks = [hunk for hunk in hunks if hunk.old] or hunks
    hunks = [h for h in hunks if any(_ASSERTION.search(before[n]) for n in h.old)] or hunks
    return [before[n] for h in hunks for n in h.old], [after[n] for h in hunks for n in h.new]


def _shown(lines: Iterable[str]) -> str:
    kept = [line.rstrip() for line in lines if line.strip()]
    text = dedent("\n".join(kept[:_MOST_LINES]))[:_MOST_CHARS]
    return text + ("\n…" if len(kept) > _MOST_LINES else "")
