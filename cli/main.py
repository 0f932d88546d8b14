"""The `reverdict` command: finds the verb, and turns every error into one line and an exit code.

A verb's module imports `reverdict.api` inside its function, so that `--help` stays quick.
"""

import atexit
import gc
import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import click

from reverdict.cli.common import Exit
from reverdict.cli.completion import COMPLETE_VARIABLE
from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.reports.plain import one_line

SECTIONS = {
    "Get a verdict, or advice": {
        "review": "review backtest",
        "debate": "debate brief",
        "council": "council approve",
    },
    "Settle what it found": {"rulings": "recheck rule", "experiments": "probes apply"},
    "Continue a run": {"driving": "resume run save fall cancel"},
    "Read and audit": {
        "reading": "runs show log replay verify",
        "reporting": "report diff stats",
        "bundles": "export import",
        "pruning": "prune",
    },
    "Set up": {
        "project": "init status",
        "seats": "seats",
        "measure": "measure",
        "debate": "prompt",
        "validate": "validate",
    },
    "Connect": {"mcp": "mcp", "hook": "hook", "github": "github", "completion": "completion"},
}
"""The help page's sections, each with its modules and their verbs."""

VERBS = {
    verb: module
    for modules in SECTIONS.values()
    for module, verbs in modules.items()
    for verb in verbs.split()
}


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        module = importlib.import_module(f"reverdict.cli.{VERBS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in VERBS and not ctx.resilient_parsing:
            raise click.NoSuchCommand(args[0], possibilities=VERBS, ctx=ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in SECTIONS.items():
            rows = [
                (verb.ljust(max(map(len, VERBS))), command.get_short_help_str(limit=80))
                for verb in " ".join(modules.values()).split()
                if (command := self.get_command(ctx, verb))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="reverdict")
def reverdict() -> None:
    """Decide whether to trust a change or a plan: agents argue, the engine measures.

    Exit codes: 0 CONFIRM, 1 REVISE, 2 waiting, 3 INCONCLUSIVE, 4 refused, 5 broken log.
    """


def main() -> NoReturn:
    atexit.register(gc.freeze)  # or the last collection walks every module, for nothing
    gc.set_threshold(500_000)  # at the default, collecting takes a tenth of our time
    if request := os.environ.get(COMPLETE_VARIABLE):
        from click.shell_completion import shell_complete

        sys.exit(shell_complete(reverdict, {}, "reverdict", COMPLETE_VARIABLE, request))
    if not Path(os.path.expanduser("~")).is_absolute():  # noqa: PTH111 (Path would raise)
        os.environ["HOME"] = "/"  # as Docker does for a user id with no passwd entry
    noted: dict[str, Path] = {}

    def fail(message: str, code: Exit, details: str = "") -> NoReturn:
        _fail(message, code, details, noted.get("repo", Path()))

    # Not `reverdict.main()`: on a closed pipe click exits 1, which here means REVISE.
    try:
        if sys.platform == "win32":
            importlib.import_module("reverdict.api")  # refuses, before any verb starts
        with reverdict.make_context("reverdict", sys.argv[1:], obj=noted) as context:
            reverdict.invoke(context)
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        sys.exit(Exit.REFUSED)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "reverdict"
        fail(f"{error.format_message()} See `{command} --help`.", Exit.REFUSED)
    except click.ClickException as error:
        fail(error.format_message(), Exit.REFUSED)
    except Refusal as error:
        fail(str(error), Exit.REFUSED)
    except BrokenLog as error:
        fail(f"the log fails verification: {error}", Exit.BROKEN_LOG)
    except (KeyboardInterrupt, click.Abort) as stop:
        fail(str(stop) or "interrupted", Exit.INTERRUPTED)
    except OSError as error:
        fail(str(error), Exit.REFUSED)
    except Exception:
        message = "this is a bug in Reverdict; please report it with the lines above"
        fail(message, Exit.BUG, traceback.format_exc())
    sys.exit(Exit.OK)


def _fail(message: str, code: Exit, details: str, repo: Path) -> NoReturn:
    if sys.platform != "win32":  # where the library refuses to load, and nothing has been read
        from reverdict.api.masking import masked

        message, details = masked((message, details), repo)
    click.echo(f"{details}reverdict: {one_line(message)}", err=True)
    sys.exit(code)
