"""`init` and `status`: store a folder's profile, and show it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reverdict.cli.common import set_option
from reverdict.cli.screen import Terminal, in_folder
from reverdict.reports.plain import one_line

if TYPE_CHECKING:
    from reverdict.fsm.project import Status

_OFFER = "To set a policy for reviews, start a reverdict.toml: `reverdict init --starter`."


@click.command()
@click.option(
    "--gitignore", is_flag=True, help="Also list .reverdict/ in the project's .gitignore."
)
@click.option("--starter", is_flag=True, help="Also write a first reverdict.toml, to edit.")
@set_option
@in_folder
def init(cli: Terminal, gitignore: bool, starter: bool, overrides: tuple[str, ...]) -> None:
    """Detect how the project is tested, and store that profile.

    It goes to .reverdict/profile.json. Running init again keeps the values that you set.
    """
    from reverdict.api import project
    from reverdict.workspace.settings import FILE_NAME

    found = project.init(cli.repo, overrides=overrides, gitignore=gitignore, starter=starter)
    offer = [] if Path(found.folder, FILE_NAME).exists() else [_OFFER]
    cli.answer(found, "\n".join([*_lines(found), *offer]))


@click.command()
@set_option
@in_folder
def status(cli: Terminal, overrides: tuple[str, ...]) -> None:
    """Show the profile in force, and where each value comes from."""
    from reverdict.api import project

    found = project.status(cli.repo, overrides=overrides)
    cli.answer(found, "\n".join(_lines(found)))


def _lines(found: "Status") -> Iterator[str]:
    yield f"Profile of {one_line(found.folder)}"
    for key, value in found.profile.model_dump().items():
        yield _row(key, found.sources[key], value)
    for key in ("guidelines", "exclude", "language"):
        if value := getattr(found, key):
            yield _row(key, "reverdict.toml", value)
    for check in found.checks:
        place = "" if check.cwd == "." else f"  (in {check.cwd})"
        yield _row(check.id + " (gate)" * check.gate, "reverdict.toml", check.command + place)
    if found.written:
        yield f"Wrote {' and '.join(found.written)}."
    if found.outdated:
        yield f"Out of date: {', '.join(found.outdated)}. Run `reverdict init` again."
    if not found.profile.test_command and all(check.gate for check in found.checks):
        yield "No test command. Name one with --seal CMD, or under [[checks]] in reverdict.toml."


def _row(key: str, source: str, value: str | tuple[str, ...] | None) -> str:
    text = ", ".join(value) if isinstance(value, tuple) else value
    return f"  {key:<16} {source:<15} {one_line(text or '-')}"
