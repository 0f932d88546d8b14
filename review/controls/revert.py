"""`revert`: the new tests on all of one package's old source."""

from reverdict.fsm.review.results import Revert
from reverdict.review.parts.judges import Judges
from reverdict.review.trials.context import ReviewContext
from reverdict.review.trials.panel import EditKind

_MOST_WITNESSES = 200


async def measure(context: ReviewContext, package: str) -> Revert:
    sources = [file.path for file in context.change.source_of(package)]
    judges = await Judges.of(context)
    old = context.swaps.old_source(package, judges.collected)
    failures = (await judges.tries(EditKind.OLD_SOURCE, old, twice=True)).failures
    needed = sources if failures and len(sources) == 1 else []
    return Revert(witnesses=tuple(failures[:_MOST_WITNESSES]), needed=tuple(needed))
