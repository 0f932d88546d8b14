"""Approval is of one fingerprint, for one run, and holds only while the preview is still true."""

import hmac

from reverdict.engine import planning
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.fsm import rules
from reverdict.fsm.council.events import CouncilApproved
from reverdict.fsm.council.phases import CouncilPhase
from reverdict.fsm.council.state import Council
from reverdict.fsm.errors import Refusal
from reverdict.fsm.events import RunSuspended, WaitingFor
from reverdict.fsm.record import to_utf8
from reverdict.storage.journal import Blobs, Journal
from reverdict.workspace.context import read_documents


def approve(
    journal: Journal, paths: Paths, masks: RunMasker, fingerprint: str, channel: str
) -> None:
    with journal.transaction():
        run = journal.run
        if not isinstance(run, Council):
            raise Refusal(f"run {run.id} is no council, and needs no approval")
        if not hmac.compare_digest(to_utf8(fingerprint.strip().lower()), run.fingerprint.encode()):
            raise Refusal(
                f"that is not the fingerprint of run {run.id}'s plan; read the plan with "
                f"`reverdict show {run.id}`, which prints it"
            )
        if stale := staleness(paths, run, masks):
            raise Refusal(stale)
        if run.needs_approval:
            journal.record(CouncilApproved(fingerprint=run.fingerprint, channel=channel))
            journal.record(
                RunSuspended(waiting_for=WaitingFor.START, detail="the plan is approved")
            )


def staleness(paths: Paths, run: Council, masks: RunMasker) -> str | None:
    """What has changed since the preview. Once the first call is out, the snapshot alone counts."""
    if run.phase is not CouncilPhase.PLANNED:
        return None
    plan, what = run.plan, None
    # A plan of earlier rules goes on with its own copy, which is what its preview showed.
    is_current = plan.protocol == rules.latest()
    if is_current and planning.snapshot_templates("council", Blobs()) != plan.templates:
        what = "a prompt template"
    shown = [file for file in plan.context if not file.withheld]
    try:
        view = planning.MaskedView(paths.root, masks.real(plan.skip), plan.key_names)
        attached = masks.real([file.path for file in shown])
        documents = read_documents(view, attached, most_chars=planning.CONTEXT_CHARS)
        today = planning.attach(documents, Blobs())
        what = next((file.path for file in shown if masks.real(file) not in today), what)
    except Refusal as refusal:
        what = f"a context file ({refusal})"
    return what and (
        f"{what} has changed since the preview, so that plan cannot be approved; "
        "run `reverdict council` again for a new one"
    )
