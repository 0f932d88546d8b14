"""`blank_context`: do the user's scripts depend on the documents that they are said to check?"""

from collections.abc import Iterable

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.review.results import BlankContext
from reverdict.review.trials.context import Baseline, ControlContext, fails_in_isolation
from reverdict.workspace.edits import File

MOST_FILES = 20


async def measure(context: ControlContext, _: str) -> BlankContext:
    root, sound = context.root, set[str]()
    real = {file.path: (root / file.path).resolve() for file in context.debate.plan.context}
    inside = {p: f.relative_to(root).as_posix() for p, f in real.items() if f.is_relative_to(root)}

    async def require_sound(baseline: Baseline) -> None:
        whole = await context.run("the folder as it is", baseline, {})
        if whole.result.status is not CheckStatus.PASSED:
            raise fails_in_isolation(baseline, whole)
        sound.add(baseline.check.id)

    async def noticer(emptied: Iterable[str]) -> str | None:
        edits = dict.fromkeys(emptied, File(b""))
        for baseline in context.baselines:
            seen = await context.run("blank context", baseline, edits)
            if seen.result.status is not CheckStatus.PASSED:
                if baseline.check.id not in sound:
                    await require_sound(baseline)
                return baseline.check.id
        return None

    check, paths = await noticer(inside.values()), list(inside)
    if check is None or len(paths) == 1:
        return BlankContext(noticed_by=(check,) if check else (), files=dict.fromkeys(paths, check))
    files = {path: await noticer([inside[path]]) for path in paths[:MOST_FILES]}
    return BlankContext(noticed_by=(check,), files=files, untried=tuple(paths[MOST_FILES:]))
