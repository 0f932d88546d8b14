"""Rewrites the parts of the docs that come from the code: `make docs`. A test fails on drift."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pydantic import TypeAdapter

from reverdict.cli.main import reverdict
from reverdict.fsm.catalog import EVENT_TYPES
from reverdict.fsm.phases import CANCEL, Table
from reverdict.fsm.rules import VERSIONS, latest
from reverdict.fsm.rules.v1 import tables
from reverdict.fsm.rules.v1.council import TABLES
from reverdict.fsm.rules.v2 import reviewing
from reverdict.reports.kinds import AnyOutcome

DOCS = Path(__file__).parent
README = DOCS.parent / "README.md"
REGION = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
IDS_AND_TIMES = re.compile(r"\b[0-9a-f]{7,}\b|\b[\d.]+ ?m?s\b")


def diagram(table: Table, seal: Table | None = None, *, guards: bool = False) -> str:
    """Without the moves that every working phase has: `cancel`, and a council's `hold`."""
    guards = guards or seal is not None
    lines = [f"    {line}" for line in _moves(table, guards=guards)]
    if seal:
        inner = ["[*] --> CHECKS", *_moves(seal, guards=True)]
        lines += ["    state SEAL {", *(f"        {line}" for line in inner), "    }"]
    return "\n".join(
        ["```mermaid", "stateDiagram-v2", *["    direction LR"] * (not guards), *lines, "```"]
    )


def _moves(table: Table, *, guards: bool) -> Iterator[str]:
    for source, trigger, dest, guard in table.moves:
        if trigger not in (CANCEL, "hold"):
            when = f" [{guard.__name__.replace('_', ' ')}]" if guard and guards else ""
            yield f"{source} --> {dest}: {trigger}{when}"


def events() -> str:
    rows = [
        f"| `{name}` | {(kind.__doc__ or '').splitlines()[0]} | "
        + ", ".join(f"`{field.alias or key}`" for key, field in kind.model_fields.items())
        + " |"
        for name, kind in EVENT_TYPES.items()
    ]
    return "\n".join(["| `type` | Meaning | Payload |", "|---|---|---|", *rows])


def commands() -> str:
    top = click.Context(
        reverdict, None, "reverdict", terminal_width=100, **reverdict.context_settings
    )
    sections = []
    for name in reverdict.list_commands(top):
        context = click.Context(reverdict.get_command(top, name), top, name)
        text = re.sub(
            r"(?m)^  (--repo|--db|--json|(-h, )?--help) .*\n( {8,}.*\n)*",
            "",
            context.get_help() + "\n",
        )
        sections.append(
            f"### {name}\n\n```text\n{text.removesuffix('Options:' + chr(10)).rstrip()}\n```"
        )
    return "\n\n".join(sections)


def transcript() -> str:
    """What a review of `examples/review` prints on stdout."""
    with TemporaryDirectory() as state:
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        env |= {"HOME": state, "PYTHONUTF8": "1"}  # none of this user's settings, or of a CI job's
        demo = [sys.executable, DOCS.parent / "examples/review/demo.py"]
        done = subprocess.run(demo, env=env, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(f"the example's change was not caught:\n{done.stdout}{done.stderr}")
    return f"```console\n{done.stdout[done.stdout.index('$ reverdict review') :]}```"


def filled(page: Path, parts: dict[str, str]) -> str:
    text = page.read_text("utf-8")
    return REGION.sub(lambda found: f"{found[1]}{parts[found[2]]}\n{found[3]}", text)


def readme() -> str:
    """Each run has other ids and times, which are no reason to rewrite it."""
    old, new = README.read_text("utf-8"), filled(README, {"transcript": transcript()})
    return old if IDS_AND_TIMES.sub("", old) == IDS_AND_TIMES.sub("", new) else new


def generated() -> Iterator[tuple[Path, str]]:
    rules = VERSIONS[latest()].debate
    parts = {
        "debate": diagram(tables.PHASES, rules.stages),
        "review": diagram(reviewing.PHASES, guards=True),
        "events": events(),
        "commands": commands(),
    }
    parts |= {f"council-{mode}": diagram(table) for mode, table in TABLES.items()}
    for page in sorted(DOCS.glob("*.md")):
        yield page, filled(page, parts)
    yield README, readme()
    schema = TypeAdapter(AnyOutcome).json_schema(mode="serialization")
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Outcome"}
    yield DOCS / "outcome.schema.json", json.dumps(heading | schema, indent=1) + "\n"


if __name__ == "__main__":
    for path, text in generated():
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")
