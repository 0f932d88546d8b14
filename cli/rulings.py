"""`rule` and `recheck`: bring a review to an end with no further model call."""

import click

from reverdict.cli.common import cluster_option, run_argument
from reverdict.cli.screen import Progress, Terminal, note, with_report
from reverdict.reports.plain import one_line


@click.command()
@click.argument("run")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--uphold", is_flag=True, help="The objection or the reason is right.")
@click.option("--dismiss", is_flag=True, help="It is wrong, or you accept it.")
@click.option("--reason", required=True, help="Why. It goes on the record.")
@click.option("--by", metavar="NAME", help="Who rules.  [default: your user name]")
@with_report
def rule(
    cli: Terminal,
    run: str,
    ids: tuple[str, ...],
    uphold: bool,
    dismiss: bool,
    reason: str,
    by: str | None,
) -> None:
    """Rule on objections or waivable reasons.

    An ID is as in the outcome, such as objection-1, or a code, such as check_flaky, for all the
    reasons that have it. A linked run recomputes the verdict, and runs nothing. A dismissal holds
    while what it concerns is unchanged.
    """
    from reverdict.api import driving, rulings

    if uphold == dismiss:
        raise click.UsageError("Give either --uphold or --dismiss.")
    with Progress(cli):
        outcome = rulings.rule(
            run,
            ids,
            ruling="upheld" if uphold else "dismissed",
            reason=reason,
            by=by,
            channel="cli",
            **cli.at,
        )
        if changed := driving.changes_since(outcome.run, **cli.at).changed:
            listed = one_line(", ".join(changed), most=300)
            note(f"Until a recheck, the verdict does not cover these changes: {listed}\n")
    cli.conclude(outcome)


@click.command()
@run_argument
@click.option("--refactor", is_flag=True, help="No behaviour is meant to change.")
@click.option(
    "--ask", is_flag=True, help="Ask one verifier which objections with no probe are fixed."
)
@cluster_option
@with_report
def recheck(cli: Terminal, run: str, refactor: bool, ask: bool, cluster: str | None) -> None:
    """Judge today's tree again, with no model call unless you --ask.

    A linked run repeats RUN's checks, controls and reproduced probes. An objection whose probe now
    passes is fixed; whatever else stood against the verdict carries over.
    """
    from reverdict.api import rulings

    with Progress(cli) as progress:
        outcome = rulings.recheck(
            run, refactor=refactor, ask=ask, **cli.at, on_event=progress, cluster=cluster
        )
    cli.conclude(outcome)
