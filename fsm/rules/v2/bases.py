"""A recheck on a new merge base takes that base's checks and terms, and keeps the caller's.

On any base, it may declare the change a refactor.
"""

from collections.abc import Iterable, Iterator

from reverdict.fsm.debate.plan import DebatePlan

_OF_THE_BASE = ("quarantine", "caller_chose_checks", "checks_changed", "warn")


def departures(old: DebatePlan, new: DebatePlan, on_one_base: Iterable[str]) -> Iterator[str]:
    """`on_one_base` is how the new plan departs from the old, were the base not allowed to move."""
    then, now = old.review, new.review
    if not (then and now and new.carried and new.carried.how == "recheck"):
        yield from on_one_base
        return
    if (then.given_checks, then.change.base_name) != (now.given_checks, now.change.base_name):
        yield "what its caller chose"
    is_moved = then.change.base != now.change.base
    freed = ("its review", *(("its checks", "its checks_from") if is_moved else ()))
    yield from (what for what in on_one_base if what not in freed)
    kept = {(check.command, check.cwd, check.gate) for check in new.checks}
    if any((check.command, check.cwd, check.gate) not in kept for check in old.given_checks):
        yield "its checks"
    terms = then.terms | {"refactor": then.refactor or now.refactor}
    if any(now.terms[n] != terms[n] for n in terms if not (is_moved and n in _OF_THE_BASE)):
        yield "its review"
