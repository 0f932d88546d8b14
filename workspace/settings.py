"""`reverdict.toml`: a project's checks, sizes and profile keys.

The file arrives with a cloned repository, so it can never name a seat, an endpoint or a key, nor
a path outside the folder.
"""

import difflib
import posixpath
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from reverdict.fsm.checks import Check
from reverdict.fsm.errors import Refusal
from reverdict.fsm.project import Profile
from reverdict.fsm.record import Record, explain
from reverdict.workspace.text import decode

FILE_NAME = "reverdict.toml"
MOST_BYTES = 1_000_000

# What a command pasted from a web page brings along, and NUL, which no command can hold.
_ODD_SPACE = re.compile(r"[\0\u00a0\u200b\u202f]")
_SEAT_KEY = re.compile(
    r"seats?|models?|provider|kind|argv|endpoint|base_url|url|token|.*key(_env)?"
)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _inside(path: str) -> str:
    tidy = posixpath.normpath(path.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", tidy):
        raise ValueError("it must be a relative path inside the folder")
    return tidy


def _patterns(lines: tuple[str, ...]) -> tuple[str, ...]:
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            raise ValueError(f"{line!r} is not a pattern as .gitignore takes them") from None
    return lines


def _waivable(codes: tuple[str, ...]) -> tuple[str, ...]:
    from reverdict.fsm import rules

    allowed = [str(code) for code in rules.VERSIONS[rules.latest()].debate.waivable]
    if unknown := [code for code in codes if code not in allowed]:
        raise ValueError(f"{unknown[0]!r} is no reason that can be waived: {', '.join(allowed)}")
    return codes


def _runnable(command: str) -> str:
    if odd := _ODD_SPACE.search(command):
        raise ValueError(f"it holds {odd[0]!a} in place of a space; retype it")
    return command


_Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Patterns = Annotated[_Names, AfterValidator(_patterns)]
_Command = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_runnable)
]
_Group = Annotated[int, Field(ge=1, le=500, strict=True)]
_Count = Annotated[int, Field(ge=1, strict=True)]


class ReviewSettings(Record):
    quarantine: _Names = ()
    """Ids of tests that are known to be flaky."""
    allow_refactor_trailer: bool = False
    no_test_needed: _Patterns = ()
    """Paths that no test could show, besides the defaults. `!` takes one of those back."""
    needs_person: _Patterns = ()
    warn: Annotated[_Names, AfterValidator(_waivable)] = ()


class ClusterSettings(Record):
    setup: _Command | None = None
    """Installs the project's dependencies, once, in each worker's copy of the tree."""


class Settings(Record):
    checks: tuple[Check, ...] = ()
    guidelines: _Names = ()
    exclude: _Patterns = ()
    language: str | None = None
    thesis: _Group | None = None
    critics: _Group | None = None
    seals: _Group | None = None
    rounds: Annotated[int, Field(ge=1, le=3, strict=True)] | None = None
    max_calls: _Count | None = None
    jobs: _Count | None = None
    check_jobs: _Count | None = None
    check_timeout: Annotated[float, Field(gt=0, strict=True, allow_inf_nan=False)] | None = None
    profile: Mapping[str, Any] = Field(default_factory=dict)
    """Only the profile keys that the file sets."""
    review: ReviewSettings = ReviewSettings()
    cluster: ClusterSettings = ClusterSettings()


class _CheckEntry(Record):
    command: _Command
    gate: bool = False
    cwd: Annotated[str, AfterValidator(_inside)] = "."
    setup: _Command | None = None
    paths: _Patterns = ()
    parallel: bool = False


def load_settings(root: Path) -> Settings:
    file = root / FILE_NAME
    if not file.exists() and not file.is_symlink():
        return Settings()
    if not file.is_file():
        raise Refusal(f"{file} is not a file; remove it or make it one")
    with file.open("rb") as stream:
        return parse_settings(stream.read(MOST_BYTES + 1))


def parse_settings(content: bytes) -> Settings:
    if len(content) > MOST_BYTES:
        raise Refusal(f"{FILE_NAME} is larger than 1 MB; move long commands into scripts")
    text = decode(content)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise Refusal(f"{FILE_NAME} is not valid TOML: it is nested too deeply") from None
    except ValueError as error:  # a huge number raises no TOMLDecodeError
        hint = "; is that a no-break space?" if "\u00a0" in text else ""
        raise Refusal(f"{FILE_NAME} is not valid TOML: {error}{hint}") from None
    table = _known(table, [*Settings.model_fields, *Profile.model_fields], "")
    profile = _known(table.pop("profile", {}), Profile.model_fields, "[profile]")
    for key in Profile.model_fields.keys() & table.keys():
        if key in profile:
            raise Refusal(f"{FILE_NAME} sets {key} twice; keep the one under [profile]")
        profile[key] = table.pop(key)
    table["profile"] = profile_values(profile, FILE_NAME)
    table["review"] = _known(table.get("review", {}), ReviewSettings.model_fields, "[review]")
    table["cluster"] = _known(table.get("cluster", {}), ClusterSettings.model_fields, "[cluster]")
    table["checks"] = _checks(table.get("checks", []))
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        raise Refusal(f"{FILE_NAME}: {explain(error)}") from None


def profile_values(values: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Profile keys as people write them: a list may be `a,b`, and an empty value means none."""
    tidy = dict(values)
    for key, value in values.items():
        if key not in Profile.model_fields:
            raise Refusal(
                f"{where}: unknown profile key {key!r}; {_hint(key, Profile.model_fields)}"
            )
        if not isinstance(value, str):
            continue
        if key.endswith("_command") and (odd := _ODD_SPACE.search(value)):
            raise Refusal(f"{where}: {key} holds {odd[0]!a} in place of a space; retype it")
        default = Profile.model_fields[key].default
        if default == ():
            tidy[key] = [name.strip() for name in value.split(",") if name.strip()]
        elif default is None and value.strip().lower() in ("", "null", "none"):
            tidy[key] = None
        else:
            tidy[key] = value.strip() or default
    try:
        return Profile.model_validate(tidy).model_dump(include=set(tidy))
    except ValidationError as error:
        raise Refusal(f"{where}: {explain(error)}") from None


def _checks(entries: object) -> list[Check]:
    if not isinstance(entries, list):
        raise Refusal(f"{FILE_NAME}: start each check with [[checks]], in double brackets")
    checks = []
    for number, entry in enumerate(entries, start=1):
        where = f"[[checks]] number {number}"
        try:
            read = _CheckEntry.model_validate(_known(entry, _CheckEntry.model_fields, where))
        except ValidationError as error:
            raise Refusal(f"{FILE_NAME}, {where}: {explain(error)}") from None
        checks.append(Check(id=f"check-{number}", **read.model_dump()))
    return checks


def _known(table: object, keys: Collection[str], where: str) -> dict[str, Any]:
    """The table, if all its keys are known. `max-calls`, as the flag is spelled, is `max_calls`."""
    place = f"{FILE_NAME}, {where}" if where else FILE_NAME
    if not isinstance(table, dict):
        raise Refusal(f'{place}: expected a table, with lines such as {next(iter(keys))} = "…"')
    known = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key in known:
            raise Refusal(f"{place} sets {key} twice; keep one")
        if key in keys:
            known[key] = value
        elif _SEAT_KEY.fullmatch(key.lower()):
            raise Refusal(
                f"{place}: {written!r} is not allowed in a project; seats, endpoints and key names "
                "belong in your own config.toml (or the file that $REVERDICT_CONFIG names)"
            )
        elif where and (key in Settings.model_fields or key in Profile.model_fields):
            raise Refusal(f"{place}: unknown key {written!r}; move it above the first [table]")
        else:
            raise Refusal(f"{place}: unknown key {written!r}; {_hint(key, keys)}")
    return known


def _hint(key: str, keys: Collection[str]) -> str:
    close = difflib.get_close_matches(key.lower(), keys, n=1)
    return f"did you mean {close[0]}?" if close else f"the keys are {', '.join(keys)}"
