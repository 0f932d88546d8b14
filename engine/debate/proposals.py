"""What a user may do with a model's proposals: see a probe fail, keep it, or take a patch.

A patch goes in only on the very tree that it was tried on, and a probe never over a file that
exists.
"""

import os
from collections.abc import Sequence
from typing import Literal

from reverdict.engine.debate.follow_ups import Parent
from reverdict.engine.debate.staleness import drift_since
from reverdict.engine.masks import RunMasker
from reverdict.fsm.checks import CheckResult
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import Record
from reverdict.reports.plain import listed
from reverdict.review.experiments.measuring import patched_files
from reverdict.review.experiments.patches import (
    Unfit,
    check_new,
    check_place,
    patched,
    write_edits,
    write_new,
)
from reverdict.review.experiments.probes import StrictExecutor, files_of
from reverdict.sandbox.route import IsolationFailed
from reverdict.storage.log import Log
from reverdict.workspace.view import View


class Written(Record):
    objection: str
    state: Literal["written", "present", "skipped"]
    """`present`: its very files were there already."""
    files: tuple[str, ...]
    command: str
    why: str | None = None


class ProbeRerun(CheckResult):
    objection: str
    command: str
    output: str


async def rerun(parent: Parent, objections: Sequence[Objection]) -> list[ProbeRerun]:
    plan, seen = parent.run.plan, []
    masker = RunMasker.of(parent.paths.root, parent.run).masker
    executor = StrictExecutor(parent.paths.root, os.environ, masker)
    try:
        for each in objections:
            probe = each.attack.probe
            if probe is None or each.probe is None or each.probe.invalid:
                raise Refusal(f"the probe of {each.id} is invalid, so it is never run")
            ran = await executor.run_probe(probe, {}, plan.check_timeout_s)
            about = {"objection": each.id, "command": probe.command, "output": ran.output}
            seen.append(ProbeRerun(**dict(ran.result) | about))
    except IsolationFailed as error:
        raise Refusal(f"nothing that a model wrote runs unconfined: {error}") from None
    finally:
        executor.close()
    return seen


def apply_patch(parent: Parent, log: Log, thesis_id: str) -> None:
    run, root = parent.run, parent.paths.root
    tried = run.patches.get(thesis_id)
    if tried is None:
        raise Refusal(f"run {run.id} tried no patch of {thesis_id!r}; {_patches_in(run)}")
    if tried.invalid:
        raise Refusal(f"the patch of {thesis_id} is invalid: {tried.invalid}")
    during = [change for _, look in run.looks for change in look.drift.changed]
    if moved := [*during, *drift_since(parent.paths, log, run).changed]:
        raise Refusal(
            f"the tree has moved on since run {run.id} began: {listed(moved, 5)}; undo that, or "
            f"start a new run. `reverdict show {run.id} --json` has the patch"
        )
    edits = patched(View(root, skip=run.plan.skip), run.proposed_patches[thesis_id])
    if tried.files and patched_files(root, edits) != tried.files:
        raise Refusal(f"the patch of {thesis_id} no longer gives the files that were tried")
    write_edits(root, edits)


def _patches_in(run: Debate) -> str:
    if run.patches:
        return f"those with one are {listed(list(run.patches))}"
    if run.proposed_patches:
        return f"a recheck tries none, so name run {run.debate_id}"
    return "no agent attached one"


def write_probe(parent: Parent, objection: Objection, *, is_named: bool) -> Written:
    """A dismissed probe would fail for ever, so it is written only if the user names it."""
    probe, root = objection.attack.probe, parent.paths.root
    files = files_of(probe) if probe else {}

    def entry(state: Literal["written", "present", "skipped"], why: str | None = None) -> Written:
        command = probe.command if probe else ""
        return Written(
            objection=objection.id, state=state, files=(*files,), command=command, why=why
        )

    if not objection.is_reproduced:
        return entry("skipped", "it was not reproduced")
    if parent.run.decisions[objection.id].fate is Fate.DISMISSED and not is_named:
        return entry("skipped", "its objection was dismissed; name it to write it all the same")
    try:
        for path in files:
            check_place(root, path)
        present = {p for p in files if (root / p).is_file() and (root / p).read_bytes() == files[p]}
        check_new(root, files.keys() - present)
    except Unfit as why:
        return entry("skipped", str(why))
    write_new(root, {path: content for path, content in files.items() if path not in present})
    return entry("present" if len(present) == len(files) else "written")
