"""Turns a run's own copy of the templates into prompts.

Text from users, files and models enters a prompt only as a value, never as a template, and only
inside a fence that it cannot close.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from reverdict.fsm.answers import IDS
from reverdict.fsm.calls import Assignment
from reverdict.fsm.record import Digest, texts_to_json, to_json, to_utf8
from reverdict.fsm.run import Run

if TYPE_CHECKING:
    from jinja2 import Environment

ReadBlob = Callable[[Digest], str]


@dataclass(frozen=True)
class Prompt:
    text: str
    trimmed: tuple[str, ...] = ()
    """What did not fit whole."""


class Schema(NamedTuple):
    value: Mapping[str, Any]
    text: str


def installed_templates(*protocols: str) -> dict[str, str]:
    """Today's, a later folder's before an earlier's. A run keeps its own copy from planning."""
    top = files("reverdict.prompts") / "templates"
    return {
        entry.name: entry.read_text("utf-8")
        for folder in (top, *(top / protocol for protocol in protocols))
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name)
        if entry.name.endswith(".md")
    }


def fenced(text: str) -> str:
    fence = "`" + max(re.findall("```+", text), key=len) if "```" in text else "```"
    return f"{fence}\n{text.rstrip()}\n{fence}"


def numbered(text: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    return "\n".join(f"{number}| {line}" for number, line in enumerate(lines, start=1))


@lru_cache(maxsize=8)
def _environment(templates: tuple[tuple[str, str], ...]) -> "Environment":
    """Shared between runs, since compiling the templates costs more than a small run does."""
    from jinja2 import DictLoader, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        loader=DictLoader(dict(templates)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,
    )
    environment.filters.update(fenced=fenced, numbered=numbered, json=to_json)
    # By default they are a chain of maps, and every template and include goes through it anew.
    environment.make_globals = lambda _: environment.globals  # type: ignore[method-assign, assignment]
    return environment


class Renderer:
    def __init__(
        self,
        templates: Mapping[str, Digest],
        read: ReadBlob,
        answer_file: Callable[[str], str | None] = lambda _: None,
    ) -> None:
        self._answer_file = answer_file
        self.read = read
        self._templates = templates
        self._kinds_of_id: dict[str, list[str]] = {}
        self._schemas: dict[Hashable, Schema] = {}

    @cached_property
    def _environment(self) -> "Environment":
        return _environment(tuple((n, self.read(blob)) for n, blob in self._templates.items()))

    def schema(self, run: Run, agent: Assignment) -> Schema:
        """Agents whose schemas would list the same ids share one."""
        if agent.role not in self._kinds_of_id:
            plain = to_json(run.plan.schemas[agent.role])
            self._kinds_of_id[agent.role] = re.findall(rf'"{IDS}":"(\w+)"', plain)
        key = (agent.role, *(agent.assigned[kind] for kind in self._kinds_of_id[agent.role]))
        if key not in self._schemas:
            value = run.schema(agent)
            self._schemas[key] = Schema(value, texts_to_json(value).decode())
        return self._schemas[key]

    def render(self, run: Run, agent: Assignment, template: str = "", **values: Any) -> str:
        """By default, the template that is named after the assignment's role."""
        text = self._environment.get_template(f"{template or agent.role}.md").render(
            answer_file=self._answer_file(agent.label) if run.seat_of(agent).is_host else None,
            label=agent.label,
            language=run.plan.language,
            schema=self.schema(run, agent).text,
            error=agent.failures[-1].detail if agent.failures else None,
            **values,
        )
        return to_utf8(text).decode()

    def brief(self, run: Run, agent: Assignment, **values: Any) -> str:
        """The question, the ground rules and the context. Only a host is told the folder."""
        plan = run.plan
        text = self._environment.get_template("_brief.md").render(
            question=plan.question,
            folder=plan.root if run.seat_of(agent).is_host else None,
            context=[(file, self.read(file.text)) for file in plan.context],
            **values,
        )
        return text.rstrip()
