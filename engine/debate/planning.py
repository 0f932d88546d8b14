"""From a question and options to a plan. Every refusal comes before anything is written."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar, get_args

from pathspec import GitIgnoreSpec

from reverdict.engine import planning
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import checked_text, in_range
from reverdict.fsm import rules
from reverdict.fsm.checks import Check
from reverdict.fsm.debate.answers import ANSWERS, schemas_of
from reverdict.fsm.debate.phases import CRITIC_PHASES, Phase, route
from reverdict.fsm.debate.plan import (
    MAX_GROUP,
    MAX_ROUNDS,
    ChecksFrom,
    DebatePlan,
    Pools,
    SandboxMode,
    Sizes,
)
from reverdict.fsm.errors import Refusal
from reverdict.fsm.plan import Limits
from reverdict.fsm.project import Profile
from reverdict.fsm.seats import SeatSpec
from reverdict.seats.config import Config, load_config, resolve_seat
from reverdict.seats.kinds import preflight, vendor
from reverdict.seats.providers import AGENT_CLIS
from reverdict.storage.journal import Blobs
from reverdict.workspace.context import read_documents
from reverdict.workspace.settings import Settings
from reverdict.workspace.text import decode
from reverdict.workspace.tree import head_commit, scan
from reverdict.workspace.view import View

MAX_CHECKS = 500
_SEAL_FILE_BYTES = 1_000_000
_GUIDELINE_CHARS = 20_000
_OUTLINE_FILES = 60
_TEMPLATE_CHARS = 6_000

T = TypeVar("T")


def plan_debate(
    paths: Paths,
    question: str,
    options: DebateOptions,
    settings: Settings,
    profile: Profile,
    checks: Sequence[Check],
    blobs: Blobs,
    with_a_model: Sizes | None = None,
) -> DebatePlan:
    """`with_a_model` takes the place of the default sizes, if any seat has one."""
    question = checked_text("the question", question)
    require_sandbox(options.sandbox)
    config = load_config()
    seats, pools = _seating(config, options.seat)
    has_model = not all(seat.is_rules for seat in seats.values())
    sizes = _sizes(options, settings, (has_model and with_a_model) or Sizes())
    limits = Limits(
        max_calls=_first(options.max_calls, settings.max_calls, 15),
        max_cost_usd=options.max_cost,
        max_tokens=options.max_tokens,
        jobs=_first(options.jobs, settings.jobs, 8),
    )
    sizes.fit(planning.checked_limits(limits, seats.values()).max_calls)
    check_timeout_s = _first(options.check_timeout, settings.check_timeout, 900.0)
    planning.positive("--check-timeout", check_timeout_s)
    check_jobs = _first(options.check_jobs, settings.check_jobs, 1)

    skip = paths.own_files()
    view = planning.MaskedView(paths.root, skip, config.key_names)
    context = read_documents(view, options.context, most_chars=planning.CONTEXT_CHARS)
    guidelines = read_documents(view, settings.guidelines, most_chars=_GUIDELINE_CHARS)
    tree = scan(paths.root, skip=skip, also=[document.path for document in context])
    plan = DebatePlan(
        protocol=rules.latest(),
        tool_version=planning.tool_version(),
        origin="",
        root=str(paths.root),
        question=question,
        objective=checked_text("--objective", options.objective, may_be_blank=True),
        context=planning.attach(context, blobs),
        guidelines=planning.attach(guidelines, blobs),
        exclude=settings.exclude,
        outline=_outline(view, settings.exclude),
        language=settings.language,
        seats=seats,
        vendors={name: vendor(seat) for name, seat in seats.items()},
        pools=pools,
        key_names=tuple(sorted(config.key_names)),
        sizes=sizes,
        limits=limits,
        checks=tuple(checks),
        check_timeout_s=check_timeout_s,
        check_jobs=in_range("--check-jobs", check_jobs, MAX_CHECKS),
        worker_setup=settings.cluster.setup,
        sandbox=options.sandbox,
        profile=profile,
        templates=planning.snapshot_templates("debate", blobs),
        schemas=schemas_of(ANSWERS),
        skip=skip,
        tree=blobs.put(tree.to_bytes()),
        commit=head_commit(paths.root),
    )
    return estimated(plan, blobs)


def require_able_seats(plan: DebatePlan) -> None:
    """A program that cannot start is refused now. A provider that is down makes the run wait."""
    for seat in plan.seats.values():
        if seat.kind in ("command", *AGENT_CLIS) and (problem := preflight(seat).problem):
            raise Refusal(f"seat {seat.name}: {problem}")


def require_sandbox(mode: SandboxMode) -> None:
    if mode not in get_args(SandboxMode):
        raise Refusal(f"--sandbox takes auto, strict or off, not {mode}")
    if mode == "strict":
        from reverdict.sandbox.strict import NoSandbox, find_strict

        if isinstance(found := find_strict(), NoSandbox):
            raise Refusal(f"--sandbox strict runs nothing unconfined, and {found.why}")


def _first(flag: T | None, setting: T | None, default: T) -> T:
    return flag if flag is not None else setting if setting is not None else default


def _sizes(options: DebateOptions, settings: Settings, defaults: Sizes) -> Sizes:
    chosen = {
        name: _first(getattr(options, name), getattr(settings, name), n) for name, n in defaults
    }
    for name, default in defaults:
        if chosen[name] != default:
            in_range(f"--{name}", chosen[name], MAX_ROUNDS if name == "rounds" else MAX_GROUP)
    return Sizes(**chosen)


def _seating(config: Config, values: Sequence[str]) -> tuple[dict[str, SeatSpec], Pools]:
    """A role that is not pinned gets the unpinned seats, or else the rules."""
    seats: dict[str, SeatSpec] = {}
    named: dict[str, list[str]] = {}
    for value in values:
        role, equals, name = value.partition("=")
        if not equals or ":" in role:
            role, name = "", value
        elif role.strip() not in Pools.model_fields:
            raise Refusal(f"--seat can pin writer=, critic= or verifier=, but not {role}=")
        seat = resolve_seat(config, name)
        seats[seat.name] = seat
        named.setdefault(role.strip(), []).append(seat.name)
    pools = {
        role: tuple(dict.fromkeys(named.get(role) or named.get("") or ["rules"]))
        for role in Pools.model_fields
    }
    used = dict.fromkeys(name for pool in pools.values() for name in pool)
    return {name: seats.get(name) or resolve_seat(config, name) for name in used}, Pools(**pools)


def flagged_checks(options: DebateOptions) -> tuple[list[Check], list[Check]]:
    """The counted checks and the gates that flags name, not yet numbered."""
    seals = [*options.seal, *(line for file in options.seal_file for line in _commands_in(file))]
    return (
        [Check(id="", command=checked_text("a --seal command", command)) for command in seals],
        [
            Check(id="", command=checked_text("a --gate command", c), gate=True)
            for c in options.gate
        ],
    )


def choose_checks(
    options: DebateOptions, settings: Settings, profile: Profile
) -> tuple[list[Check], ChecksFrom]:
    seals, gates = flagged_checks(options)
    if seals:
        return numbered([*seals, *gates]), "flags"
    if settings.checks:
        return numbered([*settings.checks, *gates]), "reverdict.toml"
    if profile.test_command:
        return numbered([Check(id="", command=profile.test_command), *gates]), "profile"
    return numbered(gates), "nowhere"


def numbered(checks: Sequence[Check]) -> list[Check]:
    if len(checks) > MAX_CHECKS:
        raise Refusal(f"the plan has {len(checks)} checks, and the limit is {MAX_CHECKS}")
    return [c.but(id=f"check-{n}") for n, c in enumerate(checks, start=1)]


def _commands_in(file: PathName) -> list[str]:
    try:
        with Path(file).expanduser().open("rb") as stream:
            content = stream.read(_SEAL_FILE_BYTES + 1)
    except OSError as error:
        raise Refusal(f"cannot read --seal-file {file}: {error.strerror}") from None
    if len(content) > _SEAL_FILE_BYTES:
        raise Refusal(f"--seal-file {file} is larger than 1 MB; it should hold a command a line")
    lines = [line.strip() for line in decode(content).replace("\\\n", "").split("\n")]
    if commands := [line for line in lines if line and not line.startswith("#")]:
        return commands
    raise Refusal(f"--seal-file {file} holds no command; write one on each line")


def _outline(view: View, exclude: Sequence[str]) -> str:
    excluded = GitIgnoreSpec.from_lines(exclude)
    paths = list(excluded.match_files(view.files(), negate=True)) if exclude else view.files()
    shallow = sorted(paths, key=lambda path: (path.startswith("."), path.count("/")))
    lines = sorted(shallow[:_OUTLINE_FILES])
    if len(paths) > _OUTLINE_FILES:
        lines.append(f"and {len(paths) - _OUTLINE_FILES} more files")
    return "\n".join(lines)


def estimated(plan: DebatePlan, blobs: Blobs) -> DebatePlan:
    sizes, pools, seats = plan.sizes, plan.pools, plan.seats
    chars = _TEMPLATE_CHARS + len(plan.question) + len(plan.objective)
    chars += sum(len(blobs[file.text]) for file in (*plan.context, *plan.guidelines))
    if dossier := plan.dossier:
        read = sum(
            len(blobs[each.diff]) + len(blobs[each.callers]) for each in dossier.shares.values()
        )
        chars += read // len(dossier.shares) + len(blobs[dossier.messages]) + len(dossier.installed)

    def calls() -> Iterator[tuple[SeatSpec, float, int]]:
        for phase in route(sizes.rounds):
            if phase is Phase.SEAL:
                pool, answers_read = pools.verifier, 4
            elif phase in CRITIC_PHASES:
                pool, answers_read = pools.critic, min(-(-sizes.thesis // sizes.critics), 14)
            else:
                pool, answers_read = pools.writer, 0 if phase is Phase.THESIS else 2
            for name in pool:
                yield seats[name], sizes.group(phase) / len(pool), answers_read

    return plan.but(estimate=planning.estimate(calls(), chars))
