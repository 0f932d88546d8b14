"""How a verb answers. A terminal gets colour, wrapping and live progress; a pipe gets plain lines.

`--help` loads this module, so what needs a run or a terminal is imported where it is used.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, TypedDict

from reverdict.cli.common import (
    Exit,
    db_option,
    emit,
    emit_json,
    json_option,
    options,
    repo_option,
    verbose_option,
)
from reverdict.fsm.errors import Refusal
from reverdict.reports.page import Page
from reverdict.reports.plain import one_line, where

if TYPE_CHECKING:
    from rich.console import Console

    from reverdict.api.reading import Moment
    from reverdict.reports.kinds import AnyOutcome

_STYLES = {
    "plain": "",
    "good": "bold green",
    "bad": "bold red",
    "unsure": "bold yellow",
    "quiet": "dim",
    "heading": "bold",
}


class Location(TypedDict):
    repo: Path
    db: Path | None


@dataclass(frozen=True)
class Terminal:
    """Where a verb works, and whether it answers in JSON."""

    repo: Path
    db: Path | None
    as_json: bool
    verbose: bool = False

    @property
    def at(self) -> Location:
        """As the functions of `reverdict.api` take it."""
        return {"repo": self.repo, "db": self.db}

    @property
    def flags(self) -> str:
        return where(self.repo, self.db)

    def answer(self, result: object, text: str | Page) -> None:
        """Print the result for a program, or the text for a person."""
        if self.as_json:
            emit_json(result)
        elif isinstance(text, Page):
            print_page(text)
        else:
            emit(text)

    def show(self, outcome: AnyOutcome, run: str | None = None) -> None:
        """`run` is the name that it was found by, which may be a bundle's."""
        from reverdict.api.reading import diff_of
        from reverdict.reports.kinds import page_of

        if self.as_json:
            emit(outcome.to_json())
        else:
            diff = diff_of(outcome, run, **self.at)
            print_page(page_of(outcome, self.flags, diff, verbose=self.verbose))

    def conclude(self, outcome: AnyOutcome) -> NoReturn:
        """Show the outcome, and exit with its code."""
        self.show(outcome)
        sys.exit(_exit_code(outcome))


def _invoked(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def verb(
        repo: Path, as_json: bool, db: Path | None = None, verbose: bool = False, **given: Any
    ) -> None:
        command(Terminal(repo, db, as_json, verbose), **given)

    return verb


# A verb with one of these gets those options as its first argument, an `Terminal`.
in_folder = options(repo_option, json_option, _invoked)
in_log = options(repo_option, db_option, json_option, _invoked)
with_report = options(verbose_option, in_log)


def _console(stream: TextIO) -> Console:
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _draw(console: Console, page: Page) -> None:
    from rich.text import Text

    for row in page.aligned():
        lead = Text.assemble(" " * row.indent, (row.tag, _STYLES[row.tone]), "  " * bool(row.tag))
        for line in row.wrapped(console.width):
            text = Text(line, style="" if row.tag else _STYLES[row.tone])
            console.print(lead + text, soft_wrap=True)
            lead = Text(" " * row.lead)


def print_page(page: Page) -> None:
    if sys.stdout.isatty():
        _draw(_console(sys.stdout), page)
    else:
        emit(str(page))


def note(text: str) -> None:
    """To stderr. A watcher who has gone away must not stop the run."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def agrees(page: Page, question: str) -> bool:
    """Show the page on stderr, and ask. Anything but a yes is a no."""
    _draw(_console(sys.stderr), page)
    print(f"\n{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class Progress:
    """Follows a run's events on stderr. If it is interrupted, it says how to go on.

    With no model there is little to wait for and nothing to pay, so it leaves no trail.
    """

    def __init__(self, cli: Terminal) -> None:
        self._flags, self._verbose = cli.flags, cli.verbose
        self._has_told = False
        self.run_id: str | None = None
        self._console = _console(sys.stderr) if sys.stderr.isatty() else None
        self._spinner = self._console.status("planning") if self._console else None

    def __enter__(self) -> Progress:
        if self._spinner:
            self._spinner.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._spinner:
            self._spinner.stop()
        if self._has_told:
            note("")
        if self.run_id and isinstance(error, KeyboardInterrupt):
            resume = f"reverdict resume {self.run_id}{self._flags}"
            raise KeyboardInterrupt(f"interrupted; continue with `{resume}`") from None

    def __call__(self, moment: Moment) -> None:
        from reverdict.reports.event_lines import activity, has_model, progress_line
        from reverdict.reports.kinds import outcome_of, plan_page

        self.run_id = moment.run.id
        page, is_first = Page(), moment.row.seq == 1
        if self._verbose or has_model(moment.run):
            page = plan_page(outcome_of(moment.run, "")) if is_first else page
            if line := progress_line(moment.event, moment.run):
                page.add(line, tone="quiet", indent=len(line) - len(line.lstrip()))
            self._has_told |= bool(page.rows)
        elif is_first and not self._spinner:
            page.add(f"Run {self.run_id} has started.", indent=0)
        if self._console and self._spinner:
            _draw(self._console, page)
            self._spinner.update(one_line(activity(moment.run)))
        elif page.rows:
            note(str(page))


def _exit_code(outcome: AnyOutcome) -> Exit:
    if outcome.status == "cancelled":
        raise Refusal(f"run {outcome.run} was cancelled, so it has no result; start a new one")
    if outcome.kind == "council":
        return {True: Exit.OK, False: Exit.INCONCLUSIVE, None: Exit.WAITING}[outcome.quorum]
    if outcome.global_verdict is None:
        return Exit.WAITING
    verdict = outcome.global_verdict.outcome
    return Exit.OK if verdict == "CONFIRM" else Exit[verdict]
