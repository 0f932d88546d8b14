"""`runs`, `show`, `log`, `replay` and `verify`. An intact run exits 0, whatever its verdict."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

from reverdict.cli.bundles import key_option
from reverdict.cli.common import F, emit, emit_json, options, run_argument
from reverdict.cli.screen import Terminal, in_log, note, print_page, with_report
from reverdict.fsm.errors import BrokenLog
from reverdict.reports.plain import one_line, printable

if TYPE_CHECKING:
    from reverdict.api.reading import Verification

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_CHOICES = {
    "status": ("finished", "waiting", "running", "interrupted", "cancelled"),
    "outcome": ("CONFIRM", "REVISE", "INCONCLUSIVE", "RECOMMENDED", "HELD"),
    "kind": ("debate", "review", "council"),
}


def _time(_: click.Context, __: click.Parameter, text: str | None) -> datetime | None:
    """A time with no zone is UTC, as the list prints it."""
    if text is None:
        return None
    try:
        if ago := re.fullmatch(r"(\d+) ?([hdw])", text.strip().lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        time = datetime.fromisoformat(text.strip())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("give 2030-01-31, 2030-01-31T14:00, 12h, 7d or 2w.") from None


def time_option(flag: str, text: str) -> Callable[[F], F]:
    return click.option(flag, metavar="WHEN", callback=_time, help=text)


filter_options = options(
    *(
        click.option(
            f"--{name}",
            *(["--verdict"] if name == "outcome" else []),
            type=click.Choice(choices, case_sensitive=False),
            multiple=True,
            help=f"Only runs of this {name}. Repeat it for several.",
        )
        for name, choices in _CHOICES.items()
    ),
    click.option("--seat", metavar="NAME", help="Only runs with this seat, kind or model."),
    click.option("--grep", "text", default="", help="Only runs whose question holds this."),
    time_option("--since", "A UTC date or time, or 7d."),
    time_option("--until", "Only runs started before it."),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N."),
)
"""Each is the field of `RunFilter` that has its name."""


@click.command()
@filter_options
@in_log
def runs(cli: Terminal, **chosen: Any) -> None:
    """List the runs in the log, newest first."""
    from reverdict.api import reading

    found = reading.runs(reading.RunFilter(**chosen), **cli.at)
    lines = (
        f"{each.run}  {each.started_at[:16]}Z  {each.kind:<7}  {each.outcome or each.status:<12}  "
        f"{one_line(each.question or '', most=70)}"
        for each in found
    )
    none = "No run matches." if any(chosen.values()) else "No runs yet."
    cli.answer(found, "\n".join(map(one_line, lines)) or none)


@click.command()
@run_argument
@click.option(
    "--output", metavar="NAME", help="Print a check's or a probe's output, or a raw answer."
)
@with_report
def show(cli: Terminal, run: str, output: str | None) -> None:
    """Show a run's outcome, and why.

    RUN is an id, a unique prefix, `last` or a bundle's path.
    """
    from reverdict.api import reading

    if output is None:
        try:
            cli.show(reading.show(run, **cli.at), run)
        except reading.Pruned as pruned:
            if cli.as_json:
                emit_json({"status": "pruned"} | pruned.left._asdict())
            raise
        if not cli.as_json and (later := reading.follow_ups(run, **cli.at)):
            note(one_line(f"A later run builds on it: reverdict show {later[-1]}{cli.flags}"))
    else:
        text = reading.output(run, output, **cli.at)
        cli.answer({"name": output, "text": text}, printable(text).rstrip())


@click.command()
@run_argument
@in_log
def log(cli: Terminal, run: str) -> None:
    """List a run's events."""
    from reverdict.api import reading
    from reverdict.reports.event_lines import describe

    rows, moments = reading.stored_events(run, **cli.at)
    if len(moments) < len(rows):
        note(
            f"The run's rules disagree with event {len(moments) + 1}; `reverdict verify` says how."
        )
    if cli.as_json:
        emit_json([row._asdict() | {"payload": _parsed(row.payload)} for row in rows])
        return
    for row, moment in zip_longest(rows, moments):
        told = describe(moment.event, moment.run) if moment else row.payload.decode()
        at, kind = one_line(row.at[11:23]), one_line(row.type)
        emit(f"{row.seq:>4}  {at}  {kind:<16}  {one_line(told, most=200)}")
    emit(f"head {rows[-1].hash}")


def _parsed(payload: bytes) -> object:
    try:
        return json.loads(payload)
    except (ValueError, RecursionError):
        return payload.decode()


@click.command()
@run_argument
@click.option("--at", type=int, metavar="SEQ", help="Stop just after this event.")
@click.option(
    "--rules",
    type=click.Choice(["recorded", "latest"]),
    default="recorded",
    help="With latest, also show what today's rules would give.  [default: recorded]",
)
@with_report
def replay(cli: Terminal, run: str, at: int | None, rules: str) -> None:
    """Recompute a run's outcome from its events alone.

    This writes nothing, and needs no tree, seat or network. RUN may be a bundle's path.
    """
    from reverdict.api import reading
    from reverdict.reports.replay import moment_page, rejudged_page

    if at is not None and rules == "latest":
        raise click.UsageError("--rules latest judges a whole run, so it takes no --at.")
    outcome = reading.replay(run, at=at, **cli.at)
    if rules == "latest":
        now = reading.rejudge(run, **cli.at)
        result = outcome.model_dump(mode="json") | {"latest_rules": now.model_dump()}
        cli.answer(result, rejudged_page(outcome, now, cli.flags))
    elif at is not None and not cli.as_json and outcome.status not in ("finished", "cancelled"):
        moment = reading.events(run, **cli.at)[at - 1]
        print_page(moment_page(outcome, moment.event, moment.run))
    else:
        cli.show(outcome, run)


@click.command()
@click.argument("run", metavar="[RUN|FILE]", required=False)
@click.option("--all", "every", is_flag=True, help="Verify every run in the log.")
@click.option("--head", metavar="HASH", help="The hash that the run must end at.")
@key_option
@click.option("--commit", metavar="REF", help="A commit that must hold exactly the judged files.")
@in_log
def verify(cli: Terminal, run: str | None, every: bool, **pins: str | None) -> None:
    """Check the chain, moves and verdict of a run or a bundle.

    It exits 0 for an intact run, whatever the verdict. A chain cannot show that its tail was cut,
    or that all of it was rewritten. For that, keep the head hash that `show --verbose` prints and
    pass it as --head, or have the bundle signed and pass --key.
    """
    from reverdict.api import reading

    if every and (run or any(pin is not None for pin in pins.values())):
        raise click.UsageError("--all takes no RUN, --head, --key or --commit.")
    if every:
        results = reading.verify_all(**cli.at)
    else:
        results = [reading.verify("last" if run is None else run, **pins, **cli.at)]
    text = "\n".join(one_line(line) for each in results for line in _findings(each))
    cli.answer(results if every else results[0], text)
    if problems := [result.problem for result in results if result.problem]:
        more = f" (and {len(problems) - 1} more runs)" if len(problems) > 1 else ""
        raise BrokenLog(f"{problems[0]}{more}")


def _findings(found: "Verification") -> list[str]:
    if found.rules_agree is False:
        return [f"run {found.run} matches its hashes, but its rules DISAGREE with its events"]
    if not found.ok:
        return [f"run {found.run} {'is BROKEN' if found.status == 'broken' else 'does NOT match'}"]
    state = " ".join(filter(None, (found.status, found.outcome and f"with {found.outcome}")))
    lines = [f"run {found.run} is intact: {state}, {found.events} events, head {found.head}"]
    if found.linked:
        lines.append(f"it builds on {', '.join(found.linked)}, intact too")
    if found.signed_by:
        whose = "a key that you gave" if found.key_matches else "anyone's key until --key checks it"
        lines.append(f"signed by {found.signed_by}, which is {whose}")
    if found.commit:
        lines.append(f"commit {found.commit} holds exactly the files that were judged")
    return lines
