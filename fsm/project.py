"""What the log records about the user's folder."""

from collections.abc import Mapping
from enum import StrEnum

from reverdict.fsm.checks import Check
from reverdict.fsm.record import Record


class Profile(Record):
    stack: str = "unknown"
    stacks: tuple[str, ...] = ()
    test_command: str | None = None
    lint_command: str | None = None
    build_command: str | None = None
    package_manager: str | None = None
    source_dirs: tuple[str, ...] = ()
    test_dirs: tuple[str, ...] = ()
    vcs: str | None = None
    notes: str = ""


class Document(Record):
    """A context or guidelines file, as the agents get it."""

    path: str
    text: str
    clipped: bool = False
    withheld: str | None = None
    """Why no model may see this file. Its text is then empty."""


class Citation(StrEnum):
    """What the engine found when it looked up an agent's `evidence` and `quote`."""

    FOUND = "found"
    MISSING = "missing"
    MALFORMED = "malformed"
    NO_SUCH_FILE = "no_such_file"
    WRONG_QUOTE = "wrong_quote"

    @property
    def is_false(self) -> bool:
        return self not in (Citation.FOUND, Citation.MISSING)


class Drift(Record):
    """How the tree differs from the last look at it. Long lists are cut short."""

    changed: tuple[str, ...] = ()
    """Each a path and what happened to it, such as `a.py (edited)`. Any entry voids a CONFIRM."""
    changed_count: int = 0
    rewritten: tuple[str, ...] = ()
    """Reports that were there at planning and that a check wrote again. These only warn."""
    added: tuple[str, ...] = ()
    """Files that a check made."""


class Status(Record):
    """What `init` and `status` show: the profile in force, and the checks that a run would use."""

    folder: str
    profile: Profile
    sources: Mapping[str, str]
    """For each profile key: `flag`, `reverdict.toml`, `stored` or `detected`."""
    checks: tuple[Check, ...] = ()
    """Those of `reverdict.toml`."""
    guidelines: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    language: str | None = None
    outdated: tuple[str, ...] = ()
    """Keys that `init` stored as it detected them, and that detection now gives otherwise."""
    written: tuple[str, ...] = ()
    """The files that `init` wrote."""
