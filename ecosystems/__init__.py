"""All that is known of each language and its tools. No code elsewhere names one of them.

An ecosystem is a module with an `ECOSYSTEM`, and a line of `REGISTRY`. None is imported before
something is looked up, so commands that only read the log start quickly.
"""

from dataclasses import fields
from functools import cache, reduce
from importlib import import_module
from operator import add, or_
from pathlib import PurePosixPath

from reverdict.ecosystems.ecosystem import Ecosystem
from reverdict.ecosystems.grammar import Grammar
from reverdict.ecosystems.language import Language
from reverdict.ecosystems.runner import Runner

REGISTRY = [
    "reverdict.ecosystems.python",
    "reverdict.ecosystems.javascript",
    "reverdict.ecosystems.rust",
    "reverdict.ecosystems.go",
    "reverdict.ecosystems.java",
    "reverdict.ecosystems.ruby",
    "reverdict.ecosystems.php",
    "reverdict.ecosystems.c",
    "reverdict.ecosystems.dotnet",
    "reverdict.ecosystems.make",
    "reverdict.ecosystems.shell",
    "reverdict.ecosystems.perl",
    "reverdict.ecosystems.other",
]
"""Where two could claim a line of output, a command or a project, the earlier one has it."""

_NOTHING = Ecosystem()


@cache
def ecosystems() -> tuple[Ecosystem, ...]:
    return tuple(import_module(name).ECOSYSTEM for name in REGISTRY)


@cache
def known() -> Ecosystem:
    """All of them as one: each field holds what any of them gives."""
    parts = {f.name: [getattr(each, f.name) for each in ecosystems()] for f in fields(Ecosystem)}
    return Ecosystem(
        **{name: reduce(or_ if isinstance(v[0], dict) else add, v) for name, v in parts.items()}
    )


def language_of(path: str) -> Language | None:
    """None for data."""
    return _languages().get(PurePosixPath(path).suffix.lower())


def grammar_of(path: str) -> Grammar | None:
    language = language_of(path)
    return known().grammars.get(language.name) if language else None


def ecosystem_of(path: str) -> Ecosystem:
    """An empty one for data."""
    language = language_of(path)
    return next((each for each in ecosystems() if language in each.languages), _NOTHING)


@cache
def runner_named(name: str) -> type[Runner]:
    """The defaults, for a format such as TAP or another package's reader."""
    return next((kind for kind in known().runners if kind.runner == name), Runner)


@cache
def _languages() -> dict[str, Language]:
    return {suffix: language for language in known().languages for suffix in language.suffixes}
