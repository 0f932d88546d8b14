"""The change under review, as the plan snapshots it."""

from collections.abc import Iterable
from enum import StrEnum

from reverdict.fsm.checks import Check
from reverdict.fsm.record import Digest, Record, digest_of, to_json
from reverdict.fsm.review.results import ControlResult

Lines = tuple[tuple[int, int], ...]
"""Ranges of line numbers, counted from 1, with both ends included."""


class Kind(StrEnum):
    """What a file's change is. A file of mixed use has several kinds."""

    DOCS = "docs"
    COSMETIC = "cosmetic"
    """Comments, formatting, type stubs or a version string."""
    ANNOTATIONS = "annotations"
    TESTS = "tests"
    """Test files, fixtures, tests inside source files, and runner configuration."""
    DEPENDENCIES = "dependencies"
    BUILD = "build"
    SCRIPT = "script"
    """A program that the project does not ship, such as a benchmark."""
    REMOVAL = "removal"
    """Files or definitions that are gone, and that no remaining source names."""
    NO_TEST_NEEDED = "no_test_needed"
    """What would be source, a script or a removal, but for the base's policy."""
    SOURCE = "source"


class ChangedFile(Record):
    path: str
    old: str | None
    """Its mode and blob id on the base. None when the change adds it."""
    new: str | None
    kinds: tuple[Kind, ...]
    package: str = "."
    lines: Lines = ()
    """The lines of the new source that differ."""
    executable: bool = False
    """Code, which can be loaded, as opposed to data."""
    is_judge: bool = False
    """It decides what the checks run: runner configuration, or a script that they go through."""
    renamed_from: str | None = None
    removed: tuple[str, ...] = ()
    """What it loses with no proof that nothing needs it: definitions and imports, or its path."""

    @property
    def status(self) -> str:
        if self.old is None:
            return "renamed" if self.renamed_from else "added"
        return "removed" if self.new is None else "edited"

    @property
    def place(self) -> str:
        """Such as `a.py:3-5,9`."""
        spans = [str(first) if first == last else f"{first}-{last}" for first, last in self.lines]
        shown = ",".join(spans[:8]) + (",…" if len(spans) > 8 else "")
        return f"{self.path}:{shown}" if spans else self.path


class Rename(Record):
    """A definition that has another name or another file, and is otherwise as it was."""

    path: str
    name: str
    now_at: str
    now: str
    is_public: bool = False


class Change(Record):
    base: str
    """The commit that the change starts from."""
    base_name: str
    files: tuple[ChangedFile, ...]
    removed_names: tuple[str, ...] = ()
    renames: tuple[Rename, ...] = ()

    def having(self, *kinds: Kind) -> list[ChangedFile]:
        return [file for file in self.files if any(kind in file.kinds for kind in kinds)]

    def source_of(self, package: str) -> list[ChangedFile]:
        return [file for file in self.having(Kind.SOURCE) if file.package == package]

    @property
    def packages(self) -> list[str]:
        """Those whose source changed."""
        return sorted({file.package for file in self.having(Kind.SOURCE)})

    @property
    def only_removes(self) -> bool:
        return bool(self.having(Kind.REMOVAL)) and not self.having(Kind.SOURCE)

    @property
    def only_scripts(self) -> bool:
        return not self.having(Kind.SOURCE, Kind.REMOVAL, Kind.TESTS)


class FileFault(Record):
    path: str
    problem: str
    """A clause, such as `it no longer parses: line 1`."""


class EarlierControls(Record):
    """Of a review of the same source and tests. They stand if the checks give the same again."""

    checks: dict[str, Digest]
    """Of each counted check's results."""
    controls: tuple[ControlResult, ...]


class Review(Record):
    """The part of a debate's plan that makes it a review."""

    change: Change
    diff: Digest
    """The diff as the agents get it."""
    unseen: tuple[str, ...] = ()
    """Changed files that the diff withholds or clips, each with the cause."""
    refactor: bool = False
    mutants: bool = False
    quarantine: tuple[str, ...] = ()
    time_budget_s: float | None = None
    caller_chose_checks: bool = False
    """The base names no checks, and `--seal` or `--set` does."""
    checks_changed: str | None = None
    """Why the checks are the change's own, if they are."""
    given_checks: tuple[Check, ...] | None = None
    """The caller's own, with no ids, which a recheck keeps on a new base. None in version 1."""
    weakened_gates: tuple[FileFault, ...] = ()
    """Edits after which later changes would be checked less."""
    broken: tuple[FileFault, ...] = ()
    """Data that no longer parses, and entry points that lead nowhere."""
    build_gates: tuple[Check, ...] = ()
    """The base's own type-check and build commands, where the change bears on them."""
    needs_person: tuple[str, ...] = ()
    """The changed files on which the base's policy has a person rule."""
    warn: tuple[str, ...] = ()
    """The codes of the reasons that the base's policy reports without holding the change."""
    earlier: EarlierControls | None = None

    @property
    def terms(self) -> dict[str, object]:
        """What the caller and the base's settings chose. A recheck keeps these."""
        names = ("refactor", "mutants", "quarantine", "time_budget_s", "caller_chose_checks")
        return {name: getattr(self, name) for name in (*names, "checks_changed", "warn")}

    def is_quarantined(self, test: str) -> bool:
        """A quarantined id covers its parameters too."""
        return test in self.quarantine or test.partition("[")[0] in self.quarantine

    @property
    def must_load(self) -> list[ChangedFile]:
        """The files that the checks must be seen to load."""
        kinds = [Kind.SOURCE, Kind.ANNOTATIONS]
        kinds += [Kind.SCRIPT] if self.change.only_scripts else []
        present = [file for file in self.change.having(*kinds) if file.new]
        # Nothing else vouches for a refactor's data files, as it has no `revert`.
        return [
            file
            for file in present
            if file.executable or self.refactor or Kind.SCRIPT in file.kinds
        ]


def content_digest(files: Iterable[ChangedFile], *facts: object) -> Digest:
    """Names the content that a reason concerns. A ruling on the reason holds while it stays."""
    contents = [[file.path, file.old, file.new] for file in files]
    return digest_of(to_json([contents, *facts]).encode())
