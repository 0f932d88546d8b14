"""What the verbs share: exit codes, common options and writing to stdout."""

import os
import sys
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


class Exit(IntEnum):
    OK = 0
    REVISE = 1
    WAITING = 2
    INCONCLUSIVE = 3
    REFUSED = 4
    BROKEN_LOG = 5
    BUG = 70
    INTERRUPTED = 130


def options(*declared: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator, in the order of the help page."""

    def declare(command: F) -> F:
        for option in reversed(declared):
            command = option(command)
        return command

    return declare


def number_option(flag: str, text: str) -> Callable[[F], F]:
    return click.option(flag, type=int, metavar="N", help=text)


def list_option(flag: str, metavar: str, text: str) -> Callable[[F], F]:
    return click.option(flag, multiple=True, metavar=metavar, help=f"{text} Repeatable.")


run_argument = click.argument("run", default="last")

_OF_THE_PROJECT = ("review", "backtest")
_OF_THIS_FOLDER = ("debate", "brief", "council", "mcp")
"""With a log, the other verbs look up a run, which may be of either."""


def _target(context: click.Context, _: click.Parameter, repo: Path) -> Path:
    is_default = context.get_parameter_source("repo") is click.core.ParameterSource.DEFAULT
    if is_default and not context.resilient_parsing and not os.path.lexists(".git"):
        repo = _default_target(context.command)
    if isinstance(context.obj, dict):  # an error is masked with that folder's secrets
        context.obj["repo"] = repo
    return repo


def _default_target(verb: click.Command) -> Path:
    has_log = any(option.name == "db" for option in verb.params)
    if verb.name not in _OF_THE_PROJECT and (verb.name in _OF_THIS_FOLDER or not has_log):
        return Path()
    from reverdict.engine.paths import folder_of_last_run
    from reverdict.workspace.profile.folder import project_around

    here = Path.cwd()
    target = project_around(here)
    if verb.name not in _OF_THE_PROJECT and target != here:
        target = folder_of_last_run(here, target)
    return Path(os.path.relpath(target, here))


repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    is_eager=True,
    callback=_target,
    help="The target folder.  [default: ., or for a review, the project around it]",
)
db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The log.  [default: $REVERDICT_DB, else .reverdict/log.db in the target folder]",
)
cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    help="A Dask scheduler, whose workers run the controls, the probes and the parallel checks.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Show every item, the measurements and the record."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a profile key."
)
spend_options = options(
    click.option(
        "--max-cost", type=float, metavar="USD", help="Start no call once this much is spent."
    ),
    number_option("--max-tokens", "Start no call once this many tokens are spent."),
    number_option("--jobs", "Calls in flight at once.  [at first: 8]"),
)
cap_options = options(
    number_option("--max-calls", "The cap on calls, retries included.  [at first: 15]"),
    spend_options,
)


def emit(text: str) -> None:
    """Print a result. A reader that stops early, such as `head`, never changes the exit code."""
    try:
        sys.stdout.buffer.write(f"{text}\n".encode("utf-8", "backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def emit_json(result: object) -> None:
    """`result` is a record, a list of them, or plain data."""
    from reverdict.fsm.record import Record, to_json

    def plain(value: object) -> object:
        return value.model_dump(mode="json") if isinstance(value, Record) else value

    emit(to_json([*map(plain, result)] if isinstance(result, list) else plain(result), indent=2))
