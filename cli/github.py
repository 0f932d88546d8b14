"""`github`: the steps of the GitHub Action."""

import secrets
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import click

from reverdict.cli.common import emit
from reverdict.cli.review import review as review_command
from reverdict.fsm.errors import Refusal

_results = click.option(
    "--results",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that passes from the job that reviews to the job that posts.",
)
_folder = click.option("--folder", default=".", help="The project, from the repository's top.")


@click.group()
def github() -> None:
    """The steps of the GitHub Action."""


@github.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def rulings(file: Path) -> None:
    """Write the rulings in maintainers' comments to FILE."""
    from reverdict.integrations.github.steps import fetch_rulings

    _warn(fetch_rulings(file))


@github.command()
@_results
@_folder
@click.option("--rulings", "rulings_file", required=True, metavar="FILE", help="Of `rulings`.")
@click.option("--flags", default="", help="More of review's flags, quoted as for a shell.")
@click.option("--refactor-label", default="", metavar="NAME", help="It stands for --refactor.")
def review(results: Path, folder: str, rulings_file: str, flags: str, refactor_label: str) -> None:
    """Review the pull request, keep the results, and exit with the verdict."""
    from reverdict.integrations.github.steps import BUNDLE, keep_results, subject

    asked = subject(rulings_file, refactor_label)
    try:
        chosen = shlex.split(flags)
    except ValueError as error:
        raise Refusal(f"the review's flags cannot be read ({error}); mend their quoting") from None
    (results / BUNDLE).unlink(missing_ok=True)
    # A log of its own, since the checkout may have brought one.
    with tempfile.TemporaryDirectory() as private:
        db = Path(private, "log.db")
        args = ["--base", asked.base] if asked.base else []
        args += ["--refactor"] if asked.refactor else []
        args += [f"--objective={asked.description}"] if asked.description else []
        args += [*chosen, "--repo", folder, "--db", str(db), "--rulings", rulings_file]
        code = _run_review([*args, "--", asked.claim] if asked.claim else args)
        keep_results(results, folder, db=db)
    emit(f"That log ends with this job. Its artifact has the run: reverdict show {BUNDLE}")
    sys.exit(code)


@github.command()
@_results
@_folder
@click.option("--sarif", type=bool, default=True, help="Upload SARIF too.  [default: true]")
def publish(results: Path, folder: str, sarif: bool) -> None:
    """Post or update the comment, and upload the SARIF. A failure to do so only warns."""
    from reverdict.integrations.github.steps import publish as post

    _warn(post(results, folder, sarif=sarif))


def _run_review(args: list[str]) -> str | int | None:
    with _as_plain_text(), review_command.make_context("reverdict review", args) as context:
        try:
            review_command.invoke(context)
        except SystemExit as done:
            return done.code
    raise RuntimeError("review gave no exit code")


@contextmanager
def _as_plain_text() -> Iterator[None]:
    """The runner would obey a title or a test's message that reads `::error::…`."""
    token = secrets.token_hex(16)
    emit(f"::stop-commands::{token}")
    try:
        # It reads the two streams apart, so progress on stderr could overtake the line above.
        with redirect_stderr(sys.stdout):
            yield
    finally:
        emit(f"::{token}::")


def _warn(warnings: list[str]) -> None:
    from reverdict.integrations.github.comment import warning

    for text in warnings[:10]:
        emit(warning(text))
