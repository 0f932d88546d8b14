"""A debate's plan: its question, its checks, its groups and the tree that it judges."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from reverdict.fsm.checks import Check
from reverdict.fsm.debate.carried import Carried
from reverdict.fsm.debate.dossier import Dossier
from reverdict.fsm.debate.phases import CRITIC_PHASES, Phase, route
from reverdict.fsm.debate.rulings import PersonRuling
from reverdict.fsm.errors import Refusal
from reverdict.fsm.plan import Attachment, Plan
from reverdict.fsm.project import Profile
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.review.change import Review

MAX_GROUP = 500
MAX_ROUNDS = 3
COMFORTABLE_THESES = 8
"""The most that one critic can be expected to read with care."""

Group = Annotated[int, Field(ge=1, le=MAX_GROUP)]
SandboxMode = Literal["auto", "strict", "off"]
ChecksFrom = Literal["flags", "reverdict.toml", "profile", "nowhere"]
Pool = Annotated[tuple[str, ...], Field(min_length=1)]


class Sizes(Record):
    thesis: Annotated[int, Field(ge=0, le=MAX_GROUP)] = 2
    """0 only in a review with a model, where the author's claim is the thesis."""
    critics: Group = 2
    seals: Group = 2
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] = 1

    def group(self, phase: Phase) -> int:
        if phase is Phase.SEAL:
            return self.seals
        if phase in CRITIC_PHASES:
            return self.critics
        return self.thesis if phase is Phase.THESIS else max(self.thesis, 1)

    @property
    def worst_case(self) -> int:
        return sum(self.group(phase) for phase in route(self.rounds))

    def fit(self, max_calls: int) -> None:
        if self.worst_case > max_calls:
            raise Refusal(
                f"the plan can need {self.worst_case} calls, but --max-calls is {max_calls}; "
                f"pass --max-calls {self.worst_case} or more, or use smaller groups"
            )


class Pools(Record):
    """The names of the seats that each role is assigned from."""

    writer: Pool
    critic: Pool
    verifier: Pool


class DebatePlan(Plan):
    objective: str = ""
    sizes: Sizes
    pools: Pools
    checks: tuple[Check, ...]
    checks_from: ChecksFrom = "flags"
    check_timeout_s: float = 900
    check_jobs: int = 1
    worker_setup: str | None = None
    """Run in the tree by each worker of a cluster, if the run is driven with one."""
    profile: Profile
    guidelines: tuple[Attachment, ...] = ()
    exclude: tuple[str, ...] = ()
    outline: str = ""
    """The start of a list of the folder's files, so that agents know where to look."""
    section_chars: int = 48_000
    """The room that a prompt gives to theses, to objections and to checks' output, each."""
    tree: Digest
    """The blob that lists every file, with its content id."""
    commit: str | None = None
    review: Review | None = None
    dossier: Dossier | None = None
    """Of a review with a model. A linked run that calls no critic keeps its parent's."""
    sandbox: SandboxMode = "auto"
    carried: Carried | None = None
    """Of a linked run."""
    rulings: tuple[PersonRuling, ...] = ()
    """Oldest first. In the run that a ruling starts, the last is that ruling."""
    unverified_rulings: tuple[PersonRuling, ...] = ()
    """Those in the log that this user's key does not vouch for. They never lift a verdict."""
    unread: tuple[str, ...] = ()
    """After a recheck, the files that differ from the tree that the agents had."""
    closes: bool = False
    """A recheck in which one verifier says which objections with no probe are fixed."""

    @property
    def has_agents(self) -> bool:
        return self.carried is None or self.carried.how == "after"

    @property
    def asks_closer(self) -> bool:
        return self.closes and self.carried is not None and self.carried.how == "recheck"

    @property
    def worst_case(self) -> int:
        return self.sizes.worst_case if self.has_agents else int(self.asks_closer)

    def has_model(self, pool: Pool) -> bool:
        return any(not self.seats[name].is_rules for name in pool)

    @property
    def has_counted_check(self) -> bool:
        return any(not check.gate for check in self.checks)

    def blobs(self) -> Iterator[Digest]:
        yield from super().blobs()
        yield from (file.text for file in self.guidelines)
        yield self.tree
        if self.review:
            yield self.review.diff
        if self.dossier:
            yield from self.dossier.blobs()
        if self.carried:
            yield from self.carried.blobs()

    @property
    def given_checks(self) -> tuple[Check, ...]:
        """The caller's own. A plan that does not say which those were counts them all."""
        given = self.review.given_checks if self.review else None
        return tuple(check.but(id="") for check in self.checks) if given is None else given
