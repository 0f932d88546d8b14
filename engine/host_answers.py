"""What other processes add to a run, whether or not a driver is at work on it."""

from pathlib import Path

from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.engine.replies import Replies
from reverdict.fsm.answers import MAX_ANSWER_BYTES
from reverdict.fsm.calls import Assignment, CallStatus
from reverdict.fsm.errors import DiskFull, InvalidAnswer, Refusal
from reverdict.fsm.run import CANCELLED, Run
from reverdict.fsm.seats import Fault, Receipt
from reverdict.reports.outcome import answer_file
from reverdict.seats.contract import Answered, Failed
from reverdict.storage.journal import Journal
from reverdict.workspace.reading import read_start
from reverdict.workspace.text import decode

MOST_FILE_BYTES = 2 * MAX_ANSWER_BYTES + 8  # even in UTF-16


def save(journal: Journal, paths: Paths, masks: RunMasker, label: str, answer: str | bytes) -> bool:
    """Whether the answer was new. An invalid one is refused, and costs no attempt."""
    run = journal.run
    agent = _hosted(run, label)
    if run.seat_of(agent).receipt == "required":
        raise Refusal(f"seat {agent.seat} requires a verified receipt, which no host can give")
    text = decode(answer) if isinstance(answer, bytes) else answer
    try:
        entry = Replies(paths, run.plan, masks).answer(
            run, agent, Answered(text, _receipt(run, agent))
        )
    except InvalidAnswer as error:
        raise InvalidAnswer(f"{label} was not saved: {error}") from None
    with journal.transaction():
        return bool(journal.record(entry.events[0], entry.blobs))


def answer_path(paths: Paths, run: Run, label: str) -> Path:
    return Path(answer_file(str(paths.prompts(run.id)), label))


def collect(journal: Journal, paths: Paths, masks: RunMasker) -> list[str]:
    """Saves each answer that stands where its prompt said to write it. Says why of any other."""
    run, refused = journal.run, []
    for agent in [] if run.phase == CANCELLED else list(run.calls.having(CallStatus.RESERVED)):
        file = answer_path(paths, run, agent.label)
        if run.seat_of(agent).is_host and file.is_file() and not file.is_symlink():
            try:
                save(journal, paths, masks, agent.label, read_start(file, MOST_FILE_BYTES))
            except DiskFull:
                raise
            except (Refusal, OSError) as error:
                refused.append(masks.masker.mask(str(error)))
    return refused


def to_mend(run: Run, label: str) -> list[str]:
    """The false citations of an answer that can still be handed in again."""
    agent = run.calls.find(label)
    if not (agent and agent.answer and agent.recorded and run.may_mend(agent)):
        return []
    cited = zip(agent.answer.cited(), agent.recorded.citations, strict=True)
    return [f"{evidence[:200]} ({found})" for (evidence, _), found in cited if found.is_false]


def fall(journal: Journal, paths: Paths, masks: RunMasker, label: str, reason: str) -> bool:
    """Whether the agent had not fallen before."""
    if not reason.strip():
        raise Refusal("say with --reason why the agent gave no answer")
    run = journal.run
    agent = _hosted(run, label)
    failed = Failed(Fault.REPORTED, reason, _receipt(run, agent))
    entry = Replies(paths, run.plan, masks).entry(run, agent, failed)
    with journal.transaction():
        return bool(journal.record(entry.events[0], entry.blobs))


def _hosted(run: Run, label: str) -> Assignment:
    agent = run.calls.find(label)
    if agent is None or agent.status is CallStatus.READY:
        due = [s.label for s in run.calls.having(CallStatus.RESERVED) if run.seat_of(s).is_host]
        hint = f"pending: {', '.join(due[:10])}" if due else f"`reverdict run {run.id}` goes on"
        raise Refusal(f"run {run.id} has no call pending for {label!r}; {hint}")
    if not run.seat_of(agent).is_host:
        raise Refusal(f"{label} belongs to seat {agent.seat}; only a host's calls are handed in")
    return agent


def _receipt(run: Run, agent: Assignment) -> Receipt:
    model = run.seat_of(agent).model
    return Receipt(configured_model=model, requested_model=model)
