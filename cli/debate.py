"""`debate` and `brief`: plan a debate, and run it or not."""

from typing import Any

import click

from reverdict.cli.common import (
    cap_options,
    cluster_option,
    list_option,
    number_option,
    options,
    set_option,
)
from reverdict.cli.screen import Progress, Terminal, in_folder, with_report
from reverdict.reports.plain import printable

_objective = click.option("--objective", default="", help="What the agents work toward.")
_context = list_option("--context", "A,B", "Files or folders that every agent is shown.")
_seal = list_option("--seal", "CMD", "A check whose executed cases are counted.")
_after = click.option(
    "--after", metavar="RUN", help="Show the critics that run's objections and rulings."
)
check_timeout_option = click.option(
    "--check-timeout", type=float, metavar="S", help="For each check.  [default: 900]"
)
sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(["auto", "strict", "off"]),
    default="auto",
    help="auto confines what models wrote; strict confines your checks too, for a stranger's "
    "change; off runs nothing that a model wrote, and controls in a copy.  [default: auto]",
)
debate_options = options(
    _objective,
    _context,
    _seal,
    list_option("--seal-file", "FILE", "Such checks, one on each line."),
    list_option("--gate", "CMD", "A check judged by exit code alone: it can fail, never confirm."),
    list_option("--seat", "SEAT", "A name, a kind or kind:model; ROLE=SEAT pins a role."),
    number_option("--thesis", "Writers, 1 to 500.  [default: 2; in a review with a model, none]"),
    number_option("--critics", "Critics, 1 to 500.  [default: 2; in such a review, 1]"),
    number_option("--seals", "Verifiers, 1 to 500.  [default: 2; in such a review, 1]"),
    number_option("--rounds", "1 to 3.  [default: 1]"),
    cap_options,
    number_option("--check-jobs", "Checks that run at once.  [default: 1]"),
    check_timeout_option,
    sandbox_option,
    set_option,
    with_report,
)
"""Each is the field of `DebateOptions` that has its name."""


@click.command()
@click.argument("question")
@_after
@cluster_option
@debate_options
def debate(cli: Terminal, question: str, cluster: str | None, **chosen: Any) -> None:
    """Debate a question, run its checks, and give a verdict.

    QUESTION is what the verdict answers. With no --seat, built-in rules take every role: no key,
    network or cost.
    """
    from reverdict.api import debates

    asked = debates.DebateOptions(**chosen)
    with Progress(cli) as progress:
        outcome = debates.debate(question, asked, **cli.at, on_event=progress, cluster=cluster)
    cli.conclude(outcome)


@click.command()
@click.option("--verdict-question", required=True, help="What the verdict answers.")
@_after
@debate_options
def brief(cli: Terminal, verdict_question: str, **chosen: Any) -> None:
    """Plan a debate, and print the plan and its run id.

    Nothing is sent or run until `reverdict run`.
    """
    from reverdict.api import debates

    cli.show(debates.brief(verdict_question, debates.DebateOptions(**chosen), **cli.at))


@click.command()
@click.option(
    "--role", required=True, type=click.Choice(["writer", "critic", "synthesis", "verifier"])
)
@click.option("--verdict-question", default="(the question)", help="What the verdict answers.")
@_objective
@_context
@_seal
@set_option
@in_folder
def prompt(cli: Terminal, role: str, verdict_question: str, **chosen: Any) -> None:
    """Print the prompt that a role would get in this folder."""
    from reverdict.api import debates

    text = debates.prompt(role, verdict_question, debates.DebateOptions(**chosen), repo=cli.repo)
    cli.answer({"role": role, "prompt": text}, printable(text))
