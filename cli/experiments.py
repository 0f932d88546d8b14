"""`probes` and `apply`: what the critics and the writers handed in."""

import click

from reverdict.cli.common import emit, emit_json, run_argument
from reverdict.cli.screen import Terminal, in_log, print_page
from reverdict.reports.page import Page
from reverdict.reports.plain import one_line, printable


@click.command()
@run_argument
@click.argument("ids", metavar="[OBJECTION]...", nargs=-1)
@click.option("--write", is_flag=True, help="Copy them into the tree. Nothing is overwritten.")
@click.option("--run", "again", is_flag=True, help="Run them on today's tree, in the sandbox.")
@in_log
def probes(cli: Terminal, run: str, ids: tuple[str, ...], write: bool, again: bool) -> None:
    """List the tests that critics handed in, run them, or keep them.

    Name an objection to see its probe's files and output. --write and --run take the reproduced
    probes, or those that you name. Read a probe before you keep it: a model wrote it, and in your
    tree it runs unconfined.
    """
    if write and again:
        raise click.UsageError("Give --write or --run, not both.")
    (_write if write else _run if again else _list)(cli, run, ids)


def _list(cli: Terminal, run: str, ids: tuple[str, ...]) -> None:
    from reverdict.api import experiments
    from reverdict.reports.debate.experiments_text import probe_page

    found = experiments.probes(run, ids, **cli.at)
    if cli.as_json:
        emit_json(found)
        return
    if not found:
        emit("No objection of this run has a probe.")
    for each in found:
        print_page(probe_page(each))
        if ids and each.probe:
            texts = [(file.path, file.content) for file in each.probe.files]
            for name, text in (*texts, ("its output", each.output or "(none)")):
                emit(f"\n--- {one_line(name)}\n{printable(text).rstrip()}")


def _run(cli: Terminal, run: str, ids: tuple[str, ...]) -> None:
    from reverdict.api import experiments

    seen = experiments.run_probes(run, ids, **cli.at)
    lines = []
    for each in seen:
        lines.append(f"$ {one_line(each.command)}\n{printable(each.output).rstrip()}")
        lines.append(one_line(f"{each.objection}: {each.status}; {each.detail}"))
    cli.answer(seen, "\n".join(lines) or "No probe of this run was reproduced.")


def _write(cli: Terminal, run: str, ids: tuple[str, ...]) -> None:
    from reverdict.api import experiments

    written, page = experiments.write_probes(run, ids, **cli.at), Page()
    for each in written:
        text = f"{each.objection}: {each.why or ', '.join(each.files)}"
        page.add(text, tag=each.state, tone="unsure" if each.why else "good", indent=0)
    if not written:
        page.add("No probe of this run was reproduced, so there is none to write.", indent=0)
    cli.answer(written, page)


@click.command()
@click.argument("run")
@click.argument("thesis", metavar="LABEL")
@in_log
def apply(cli: Terminal, run: str, thesis: str) -> None:
    """Put a critic's or a writer's patch into the tree.

    LABEL is the agent's, such as critic-1. This refuses if the tree has moved on since RUN. It
    stages and commits nothing. Read the result before you run it: a model wrote it.
    """
    from reverdict.api import experiments, reading

    run = reading.replay(run, **cli.at).run
    patch, page = experiments.apply(run, thesis, **cli.at), Page()
    for file in patch.files:
        page.add(file.path, tag=file.state, tone="good", indent=0)
    if patch.result != "passed":
        page.add(f"in the sandbox: {patch.detail}", tag=patch.result, tone="unsure", indent=0)
    page.add(f"reverdict recheck {run}{cli.flags}", tag="next:", tone="quiet", indent=0)
    cli.answer(patch, page)
