"""`review` and `backtest`: judge a change by whether its tests could have failed."""

from pathlib import Path
from typing import Any

import click

from reverdict.cli.common import cluster_option, emit, list_option, number_option, set_option
from reverdict.cli.debate import check_timeout_option, debate_options, sandbox_option
from reverdict.cli.screen import Progress, Terminal, in_folder, note

_time_budget = click.option(
    "--time-budget", type=float, metavar="S", help="Seconds for all of the controls of a review."
)


@click.command()
@click.argument("claim", required=False)
@click.option(
    "--base", metavar="REF", help="What the change builds on.  [default: the default branch]"
)
@click.option(
    "--refactor", is_flag=True, help="No behaviour changes, so no test need fail without it."
)
@click.option("--mutants", is_flag=True, help="Try up to 24 small breaks of each changed part.")
@_time_budget
@click.option(
    "--rulings",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A JSON file of a person's rulings, from outside the change.",
)
@click.option("--after", metavar="RUN", help="Show the critics that run's objections and rulings.")
@cluster_option
@debate_options
def review(cli: Terminal, claim: str | None, cluster: str | None, **chosen: Any) -> None:
    """Review a change: CONFIRM only if its tests could have failed.

    The change runs from the merge base to the working tree, with uncommitted and untracked files.
    CLAIM defaults to the subjects of its commits. No model is needed.
    """
    from reverdict.api import review as api

    asked = api.ReviewOptions(**chosen)
    _note_project(cli)
    with Progress(cli) as progress:
        outcome = api.review(claim, asked, **cli.at, on_event=progress, cluster=cluster)
    cli.conclude(outcome)


@click.command()
@click.argument("commits", default="HEAD")
@number_option("--last", "Only the newest commits.  [default: 20, or all of a range]")
@click.option("--source-only", is_flag=True, help="Pass over commits that change no source code.")
@click.option("--fresh", is_flag=True, help="Do not go on from an interrupted backtest.")
@click.option(
    "--jsonl", is_flag=True, help="Print a line of JSON as each commit ends, then totals."
)
@list_option("--seal", "CMD", "A counted check.")
@check_timeout_option
@_time_budget
@sandbox_option
@set_option
@in_folder
def backtest(
    cli: Terminal,
    commits: str,
    last: int | None,
    source_only: bool,
    fresh: bool,
    jsonl: bool,
    **chosen: Any,
) -> None:
    """Show what `review` would have said of past commits, and suggest a policy.

    COMMITS is a range such as v1.0..main, or the newest commit. Each first-parent commit is
    reviewed against its parent, in a copy, with today's installed packages and no model. It exits
    0 whatever the verdicts.
    """
    from reverdict.api import review as api
    from reverdict.fsm.record import to_json
    from reverdict.reports.review.backtest import PastCommit, backtest_page, progress_line

    def on_commit(past: PastCommit) -> None:
        note(progress_line(past))
        if jsonl:
            emit(past.as_json())

    if jsonl and cli.as_json:
        raise click.UsageError("give --json or --jsonl, not both")
    _note_project(cli)
    try:
        found = api.backtest(
            last,
            api.ReviewOptions(**chosen),
            repo=cli.repo,
            on_commit=on_commit,
            commits=commits,
            source_only=source_only,
            fresh=fresh,
        )
    except KeyboardInterrupt:
        raise KeyboardInterrupt("interrupted; the same command goes on from here") from None
    if jsonl:
        emit(to_json(found.model_dump(mode="json", exclude={"commits"})))
        return
    if not cli.as_json:
        note("")
    cli.answer(found, backtest_page(found))


def _note_project(cli: Terminal) -> None:
    source = click.get_current_context().get_parameter_source("repo")
    if source is click.core.ParameterSource.DEFAULT and cli.repo != Path():
        note(f"The project is at {cli.repo}; `--repo .` keeps to this folder.")
