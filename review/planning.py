"""The change in a folder, and the checks that are to judge it. Nothing here writes."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from reverdict.fsm.checks import Check
from reverdict.fsm.debate.plan import ChecksFrom
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import Digest
from reverdict.fsm.review.change import Review
from reverdict.review.change.base import find_base, open_repository
from reverdict.review.change.broken import broken_files
from reverdict.review.change.build_gates import build_gates
from reverdict.review.change.builds import with_builds
from reverdict.review.change.classify import classify
from reverdict.review.change.commands import why_unrunnable
from reverdict.review.change.diff import write_diff
from reverdict.review.change.judges import needed_checks
from reverdict.review.change.versions import Versions
from reverdict.review.change.weakened_gates import weakened_gates
from reverdict.review.change.whole import require_settled, require_whole
from reverdict.workspace.profile import detect
from reverdict.workspace.settings import ReviewSettings, Settings, load_settings
from reverdict.workspace.tree import Manifest, scan
from reverdict.workspace.view import View

_MOST_SUBJECTS = 20


@dataclass(frozen=True)
class ChosenChecks:
    checks: Sequence[Check]
    """Not yet numbered."""
    source: ChecksFrom
    changed: str | None = None
    """Why they are the change's own."""


class FolderChange:
    """From the merge base with `ref` to the working tree, less the files in `skip`."""

    def __init__(self, root: Path, ref: str | None, skip: Sequence[str]) -> None:
        repository = open_repository(root)
        require_settled(repository)
        self.base = find_base(repository, ref)
        self._view, self._files = View(root, skip=skip), scan(root, skip=skip).files
        self.versions = Versions.compare(repository, self.base.commit, self._files, skip)
        require_whole(self.versions, self._files)

    @property
    def claim(self) -> str:
        # Cut between words only, as half of a secret would not be masked.
        cut = partial(textwrap.shorten, width=200, placeholder="…", break_on_hyphens=False)
        subjects = [cut(each) for each in dict.fromkeys(self.base.subjects) if each.strip()]
        more = len(subjects) - _MOST_SUBJECTS
        subjects[_MOST_SUBJECTS:] = [f"and {more} more commits"] if more > 0 else []
        return "; ".join(subjects) or "The uncommitted changes work, and break nothing"

    def checks(
        self, settings: Settings, test_command: str | None, seals: Sequence[Check]
    ) -> ChosenChecks:
        """`seals` add to the base's checks. The change's own run only if the base has none."""
        versions, chosen = self.versions, self._named(settings, None if seals else test_command)
        counted = [check for check in chosen.checks if not check.gate]
        obstacles = [why for check in counted if (why := why_unrunnable(check, versions))]
        if obstacles or not (counted or seals):
            today = load_settings(versions.root)
            command = today.profile.get("test_command") or detect(versions.root).test_command
            brought = self._named(today, command)
            commands = [check.command for check in brought.checks if not check.gate]
            if commands and commands != [check.command for check in counted]:
                why = f"the base's checks cannot run, as {obstacles[0]}" if obstacles else ""
                why = f"{why or 'the base has no checks'}; the change brings its own: "
                chosen = ChosenChecks(brought.checks, brought.source, why + "; ".join(commands))
        known = {(check.command, check.cwd) for check in chosen.checks if not check.gate}
        seals = [check for check in seals if (check.command, check.cwd) not in known]
        source = "flags" if seals and not known else chosen.source
        return ChosenChecks(with_builds([*chosen.checks, *seals], versions), source, chosen.changed)

    def _named(self, settings: Settings, test_command: str | None) -> ChosenChecks:
        checks = needed_checks(settings.checks, self.versions.changed)
        if any(not check.gate for check in checks):
            return ChosenChecks(checks, "reverdict.toml")
        if test_command:
            return ChosenChecks([Check(id="", command=test_command), *checks], "profile")
        return ChosenChecks(checks, "nowhere")

    def snapshot(
        self,
        checks: Sequence[Check],
        tree: Manifest,
        keep: Callable[[str], Digest],
        policy: ReviewSettings,
    ) -> Review:
        """Without the caller's terms. `tree` is the folder as the plan records it."""
        change = classify(self.versions, self.base, checks, policy)
        diff = write_diff(self.versions, change, self._view.withheld)
        if not self._files.items() <= tree.files.items():
            raise Refusal("the folder changed while the review was planned; start it again")
        return Review(
            change=change,
            diff=keep(diff.text),
            unseen=diff.unseen,
            weakened_gates=weakened_gates(self.versions, change),
            broken=broken_files(self.versions, change),
            build_gates=build_gates(self.versions, change, checks),
            needs_person=tuple(
                GitIgnoreSpec.from_lines(policy.needs_person).match_files(self.versions.changed)
            ),
            quarantine=policy.quarantine,
            warn=policy.warn,
        )
