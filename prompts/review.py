"""What the agents of a review with a model are shown of the change."""

from collections.abc import Sequence
from typing import Any

from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.dossier import Dossier, Share
from reverdict.fsm.debate.state import Debate
from reverdict.prompts.findings import measured
from reverdict.prompts.rendering import ReadBlob
from reverdict.prompts.trimming import Trimmer


def shown_change(
    run: Debate, dossier: Dossier, agent: Assignment, read: ReadBlob, trimmer: Trimmer
) -> dict[str, Any]:
    review, room = run.plan.review, run.plan.section_chars
    shares = _shares(run, dossier, agent)
    mine = {path for share in shares for path in share.files}
    others = (f for f in (review.change.files if review else ()) if f.path not in mine)
    callers = "".join(read(share.callers) for share in shares[:1])
    return {
        "review": review,
        "messages": trimmer.cut("the commit messages", read(dossier.messages), room // 3),
        "diff": "".join(trimmer.cut("the diff", read(each.diff), 2 * room) for each in shares),
        "callers": callers,
        "other_files": trimmer.first(
            "the changed files", (f"{file.path} ({file.status})" for file in others), room // 12
        ),
        "unseen": trimmer.first("the unseen files", dossier.unseen, room // 12),
        "installed": dossier.installed,
        "measured": trimmer.first("the measurements", measured(run, mine), room // 6),
    }


def _shares(run: Debate, dossier: Dossier, agent: Assignment) -> Sequence[Share]:
    """A critic's own. Anyone else gets the first two in which its objections were raised."""
    critics = (run.calls.find(run.objections[id_].critic) for id_ in agent.assigned["objections"])
    ids = [id_ for each in (agent, *critics) if each for id_ in each.assigned.get("shares", ())]
    return [dossier.shares[id_] for id_ in list(dict.fromkeys(ids or dossier.shares))[:2]]
