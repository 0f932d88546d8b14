"""`canary`: do the checks load what the change touches?

A file of a scripting language leaves a mark when it is loaded, mostly in runs that happen anyway.
Any other file is made not to build. A dependency must be installed as the change states it.
"""

from functools import partial

from reverdict.ecosystems import ecosystem_of, known, language_of
from reverdict.ecosystems.ecosystem import Checkout
from reverdict.ecosystems.language import Language
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.fsm.review.results import Canary, Cause, Unloaded
from reverdict.reports.plain import listed
from reverdict.review.change import config
from reverdict.review.change.ignored import ignored_imports
from reverdict.review.change.suite import Narrowing
from reverdict.review.trials.context import (
    Baseline,
    ReviewContext,
    can_mark,
    fails_in_isolation,
    takes_picks,
)
from reverdict.review.trials.picks import Picks

_MOST_UNMET = 5


async def measure(context: ReviewContext, _: str) -> Canary:
    files = context.review.must_load
    to_mark = [file.path for file in files if file.executable and can_mark(file.path)]
    to_break = [file.path for file in files if file.path not in to_mark]
    broke: set[str] = set()
    for baseline in context.baselines:
        if baseline.check.id not in context.marked_whole:
            await _mark(context, baseline, to_mark)
        broke |= await _breaking(
            context, baseline, [path for path in to_break if path not in broke]
        )
    loaded = context.marks | broke
    tree = Checkout(
        context.versions.root,
        context.versions.ids["new"],
        read=partial(context.versions.text, "new"),
        test_files=lambda: context.new_suite.tests,
        changed=context.change.files,
        loaded=context.marks,
        checks=[baseline.check for baseline in context.baselines],
        ask=context.ask,
    )
    unloaded = [await _why_not(tree, file) for file in files if file.path not in loaded]
    unloaded += [
        Unloaded(path=path, cause=Cause.IGNORED_IMPORT, detail=ignored)
        for path, ignored in ignored_imports(context.versions, context.change)
    ]
    return Canary(
        loaded=tuple(file.path for file in context.change.files if file.path in loaded),
        unloaded=(*unloaded, *await _uninstalled(context, tree)),
    )


async def _mark(context: ReviewContext, baseline: Baseline, paths: list[str]) -> None:
    if takes_picks(baseline.real) and not context.marks.issuperset(paths):
        # Most files are loaded when the tests are collected.
        no_tests = Narrowing(picks=Picks())
        await context.run("marked files", baseline, {}, no_tests, marks=context.to_mark)
    if not context.marks.issuperset(paths):
        seen = await context.run("marked files", baseline, {}, marks=context.to_mark)
        if not (seen.passed or seen.is_green or context.marks.issuperset(paths)):
            raise fails_in_isolation(baseline, seen)


async def _breaking(context: ReviewContext, baseline: Baseline, paths: list[str]) -> set[str]:
    """Those of the files that turn the check red when they are broken."""
    if not paths:
        return set()
    edits = {}
    for path in paths:
        language = language_of(path) or Language("data")
        poisoned = language.poisoned(context.versions.read("new", path))
        edits[path] = context.versions.file("new", path, poisoned)
    seen = await context.run("broken files", baseline, edits)
    if seen.is_green:
        return set()
    named = {path for path in paths if _is_named(path, paths, seen.output)}
    if named:  # a compiler stops at the first package that does not build
        return named | await _breaking(
            context, baseline, [path for path in paths if path not in named]
        )
    if len(paths) > 1:
        return {found for path in paths for found in await _breaking(context, baseline, [path])}
    whole = await context.run("new tests, new source", baseline, {})
    if not whole.is_green:
        raise fails_in_isolation(baseline, whole)
    return set(paths)


def _is_named(path: str, paths: list[str], output: str) -> bool:
    """Whether an error points into that file, by enough of its path to mean no other."""
    parts = path.split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    unique = [end for end in endings if sum(f"/{p}".endswith(f"/{end}") for p in paths) == 1]
    return any(f"{start}{end}:" in f"\n{output}" for end in unique for start in ("\n", " ", "./"))


async def _why_not(tree: Checkout, file: ChangedFile) -> Unloaded:
    """A file whose own ecosystem cannot tell, such as data, may be part of any package."""
    for find in ecosystem_of(file.path).other_copy or known().other_copy:
        if other := await find(tree, file):
            return Unloaded(path=file.path, cause=Cause.OTHER_COPY, detail=other)
    return Unloaded(path=file.path, cause=Cause.NEVER_REACHED, detail="")


async def _uninstalled(context: ReviewContext, tree: Checkout) -> list[Unloaded]:
    files, read = context.change.having(Kind.DEPENDENCIES), context.versions.read
    unmet = {
        file.path: ["it does not parse, so nothing can be installed from it"]
        for file in files
        if config.is_broken(file.path, read("new", file.path))
    }
    for file in files:
        old, new = read("old", file.renamed_from or file.path), read("new", file.path)
        for find in known().unmet:
            for why in await find(tree, file.path, old, new):
                unmet.setdefault(file.path, []).append(why)
    return [
        Unloaded(path=path, cause=Cause.NOT_INSTALLED, detail=listed(found, _MOST_UNMET, "; "))
        for path, found in unmet.items()
    ]
