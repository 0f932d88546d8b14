"""The changed things on which the results of some old tests rest.

Those are the parts of the source that the tests run, and whatever their expectations may come from:
snapshots, golden files, fixtures, helpers and constants. When in doubt, a thing counts.
"""

import posixpath
from collections.abc import AsyncIterator, Iterator, Sequence

from reverdict.fsm.record import digest_of
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.results import Concern, OldTest
from reverdict.review.change.hunks import line_hunks
from reverdict.review.change.suite import focus_of
from reverdict.review.expectations.weakened import helpers_of
from reverdict.review.parts.changed_code import traced_in
from reverdict.review.parts.judges import Judges
from reverdict.review.trials.panel import Panel

_MOST_DIFF_LINES = 12
_MOST_DIFFED_BYTES = 200_000


async def concerns_of(judges: Judges, tests: Sequence[OldTest]) -> tuple[Concern, ...]:
    return (*[each async for each in _in_source(judges, tests)], *_in_tests(judges, tests))


async def _in_source(judges: Judges, tests: Sequence[OldTest]) -> AsyncIterator[Concern]:
    context, versions = judges.context, judges.context.versions
    ran = await _run_by(judges, tests)
    for file in context.change.having(Kind.SOURCE, Kind.REMOVAL):
        old, new = (versions.read(side, file.path) for side in ("old", "new"))
        if not (parts := judges.code.parts.get(file.path)):
            yield _concern(file.path, "", old, new)
        for part in parts or ():
            numbers = judges.code.numbers(file.path, traced_in(part))
            if ran is None or not numbers or numbers & ran:
                now = b"".join(new.splitlines(keepends=True)[part.first - 1 : part.last])
                was = part.put_backs[0].splices[0].text if part.put_backs else b""
                yield _concern(file.path, part.name, was, now)


async def _run_by(judges: Judges, tests: Sequence[OldTest]) -> set[int] | None:
    """What the old tests run, or their successors do. None if that is not known."""
    context, ran = judges.context, set[int]()
    for baseline in context.baselines:
        ids = [test.test.partition("[")[0] for test in tests if test.check == baseline.check.id]
        old = context.swaps.old_tests(judges.collected)
        for suite, under in ((context.old_suite, old), (context.new_suite, {})) if ids else ():
            written = [suite.find(id_, None) for id_ in ids]
            if suite is context.old_suite and not all(written):
                return None
            if focus := focus_of(each for found in written for each in found):
                narrowing = context.narrow(suite, focus, baseline.real)
                panel = Panel(context, baseline, suite, narrowing, judges.code.traced, True, under)
                if not (seen := await panel.healthy()).cases or judges.panels.is_blind:
                    return None
                ran |= seen.trace.keys()
    return ran


def _in_tests(judges: Judges, tests: Sequence[OldTest]) -> Iterator[Concern]:
    context, versions = judges.context, judges.context.versions
    homes = {test.place.rpartition(":")[0] for test in tests}
    named = b"".join(versions.text("new", home) for home in homes)
    for file in context.change.having(Kind.TESTS):
        path, suites = file.path, (context.old_suite, context.new_suite)
        if not any(suite.tests.get(path) for suite in suites):
            yield _concern(path, "", versions.read("old", path), versions.read("new", path))
        elif path in homes or posixpath.splitext(posixpath.basename(path))[0].encode() in named:
            helpers = (helpers_of(context, suite, path).values() for suite in suites)
            old, new = ("\n".join(line for lines in side for line in lines) for side in helpers)
            if old != new:
                yield _concern(path, "", old.encode(), new.encode())


def _concern(path: str, name: str, old: bytes, new: bytes) -> Concern:
    sides = (text[:_MOST_DIFFED_BYTES].decode(errors="replace").splitlines() for text in (old, new))
    was, now = ([line.strip() for line in side] for side in sides)
    lines = []
    for gone, come in line_hunks(was, now):
        lines += [*(f"-{was[n]}" for n in gone), *(f"+{now[n]}" for n in come)]
    diff = "" if b"\0" in old + new else "\n".join(line[:160] for line in lines[:_MOST_DIFF_LINES])
    content = digest_of(b"\0".join((path.encode(errors="replace"), old, new)))
    return Concern(path=path, name=name, content=content, diff=diff)
