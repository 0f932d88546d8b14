"""`run`, `resume`, `save`, `fall` and `cancel`: moving a run that exists."""

import sys
from typing import Any, BinaryIO

import click

from reverdict.cli.common import Exit, cap_options, cluster_option, emit, run_argument
from reverdict.cli.screen import Progress, Terminal, agrees, can_ask, in_log, note, with_report
from reverdict.reports.page import Page
from reverdict.reports.plain import one_line

_MOST_ANSWER_FILE_BYTES = 2 * 1024 * 1024 + 8  # 1 MiB of text, even in UTF-16

label_option = click.option("--label", required=True, help="A pending call, such as thesis-1.")


@click.command()
@run_argument
@cap_options
@click.option(
    "--seat",
    "seats",
    multiple=True,
    metavar="NAME[=SEAT]",
    help="Read this seat from your config again, or put SEAT in its place. Repeatable.",
)
@click.option("--adopt", is_flag=True, help="Take over another user's run, once its plan is shown.")
@click.option("--fingerprint", help="With --adopt and no terminal: as the preview printed it.")
@cluster_option
@with_report
def resume(
    cli: Terminal,
    run: str,
    seats: tuple[str, ...],
    adopt: bool,
    fingerprint: str | None,
    cluster: str | None,
    **caps: Any,
) -> None:
    """Continue a run as far as it can go.

    RUN is an id, a unique prefix or `last`. A cap or a seat that is given here goes on the
    record. For a finished run, this prints its result and says whether the folder has changed
    since.
    """
    from reverdict.api import driving, reading

    if fingerprint is not None and not adopt:
        raise click.UsageError("--fingerprint goes with --adopt; a council takes `approve`.")
    if adopt:
        run = _adopt(cli, run, fingerprint)
    limits = driving.Caps(max_cost_usd=caps.pop("max_cost"), **caps)
    with Progress(cli) as progress:
        before = reading.replay(run, **cli.at)
        if before.status != "finished":
            progress.run_id = before.run
        elif changed := driving.changes_since(before.run, **cli.at).changed:
            listed = one_line(", ".join(changed), most=300)
            note(f"The tree has changed since this run, whose verdict does not cover: {listed}")
        outcome = driving.resume(
            before.run, limits, **cli.at, on_event=progress, cluster=cluster, seats=seats
        )
    cli.conclude(outcome)


def _adopt(cli: Terminal, name: str, fingerprint: str | None) -> str:
    """Returns the run's id once it is this user's. Exits if a person has yet to agree."""
    from reverdict.api import driving

    shown = driving.preview_adoption(name, **cli.at)
    if shown.needed and fingerprint is None:
        page = Page()
        page.heading(f"Run {shown.run} was planned by someone else. If you adopt it:")
        for term in shown.terms:
            page.add(term.text, tag=term.about, tone="unsure", most=sys.maxsize)
        if not can_ask():
            page.heading("If a person accepts exactly this")
            flags = f"{cli.flags} --adopt --fingerprint {shown.fingerprint}"
            page.add(f"reverdict resume {shown.run}{flags}")
            cli.answer({"waiting_for": "adoption", **shown.model_dump(mode="json")}, page)
            sys.exit(Exit.WAITING)
        if not agrees(page, "Adopt it?"):
            sys.exit(Exit.WAITING)
        fingerprint = shown.fingerprint
    if fingerprint is not None:
        driving.adopt(shown.run, fingerprint, **cli.at)
    return shown.run


run = click.Command(
    "run",
    params=resume.params,
    callback=resume.callback,
    help="Start a planned run, or collect a host's answers and go on.\n\nThe same as `resume`.",
)


@click.command()
@click.argument("run")
@label_option
@click.option("--file", type=click.File("rb"), required=True, help="The answer; - is stdin.")
@in_log
def save(cli: Terminal, run: str, label: str, file: BinaryIO) -> None:
    """Hand in the answer of a host's agent.

    An invalid answer is refused with the reason, and can be handed in again. The same answer
    twice is harmless. A different second one is refused, unless it only mends false citations.
    """
    from reverdict.api import driving

    done = driving.save(run, label, file.read(_MOST_ANSWER_FILE_BYTES), **cli.at)
    cli.answer(done, f"{label} {'is saved' if done.new else 'was saved already'}")
    if false := one_line(", ".join(done.false_citations), most=1000):
        note(f"False citations: {false}. To mend them, save the same answer again before `run`.")


@click.command()
@click.argument("run")
@label_option
@click.option("--reason", required=True, help="Why the agent gave no answer.")
@in_log
def fall(cli: Terminal, run: str, label: str, reason: str) -> None:
    """Record that a host's agent failed for good.

    A fallen agent never counts as agreement.
    """
    from reverdict.api import driving

    done = driving.fall(run, label, reason, **cli.at)
    cli.answer(done, f"{label} {'has fallen' if done.new else 'had fallen already'}")


@click.command()
@click.argument("run")
@in_log
def cancel(cli: Terminal, run: str) -> None:
    """End a run with no verdict.

    A process that is driving it stops, with its calls and checks.
    """
    from reverdict.api import driving

    outcome = driving.cancel(run, **cli.at)
    emit(outcome.to_json() if cli.as_json else f"run {outcome.run} is cancelled")
