"""Each model's record over many runs. A call counts once, in the run that made it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from reverdict.fsm.calls import Assignment, CallStatus
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.project import Citation
from reverdict.fsm.record import Record
from reverdict.fsm.run import Run
from reverdict.fsm.seats import Attestation, SeatSpec
from reverdict.reports.plain import one_line

_FALSE = (Citation.NO_SUCH_FILE, Citation.WRONG_QUOTE)


class ModelRecord(Record):
    model: str
    """As the seat names it. A seat with no model goes by its own name."""
    runs: int = 0
    calls: int = 0
    """Attempts that ended, in an answer or a failure."""
    failed_calls: int = 0
    mismatches: int = 0
    falls: int = 0
    tokens: int = 0
    cost_usd: float = 0.0
    unpriced_calls: int = 0
    """Those that `cost_usd` leaves out."""
    citations: int = 0
    false_citations: int = 0
    """The file does not exist, or does not hold the quote."""
    uncited: int = 0
    """Findings and objections whose citation is missing or malformed."""
    objections: int = 0
    upheld: int = 0
    dismissed: int = 0
    pre_existing: int = 0
    minor: int = 0
    """These four by a verifier."""
    reproduced: int = 0


def records_of(runs: Iterable[Run]) -> list[ModelRecord]:
    """The busiest first."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    costs: defaultdict[str, float] = defaultdict(float)
    for run in runs:
        models = {agent.label: _name(run.seat_of(agent)) for agent in run.calls}
        for model in set(models.values()):
            counts[model]["runs"] += 1
        for agent in run.calls:
            counts[models[agent.label]].update(_of_assignment(agent, run.seat_of(agent)))
            costs[models[agent.label]] += sum(each.cost_usd or 0 for _, each in agent.receipts)
        for objection in run.objections.values() if isinstance(run, Debate) else ():
            if objection.critic in models and not objection.is_carried:
                ruling = [objection.ruling.ruling] if objection.ruling else []
                shown = ["reproduced"] if objection.is_reproduced else []
                counts[models[objection.critic]].update(["objections", *ruling, *shown])
    records = [
        ModelRecord(model=model, cost_usd=round(costs[model], 6), **count)
        for model, count in counts.items()
    ]
    return sorted(records, key=lambda record: (-record.calls, record.model))


def _name(seat: SeatSpec) -> str:
    return "rules" if seat.is_rules else seat.model or seat.name


def _of_assignment(agent: Assignment, seat: SeatSpec) -> dict[str, int]:
    ended = [each.receipt for each in (*agent.failures, agent.recorded) if each]
    receipts = [receipt for _, receipt in agent.receipts]
    citations = agent.recorded.citations if agent.recorded else ()
    false = sum(citation in _FALSE for citation in citations)
    looked_up = false + citations.count(Citation.FOUND)
    return {
        "calls": len(ended),
        "failed_calls": len(agent.failures),
        "mismatches": sum(receipt.status is Attestation.MISMATCH for receipt in receipts),
        "falls": int(agent.status is CallStatus.FALLEN),
        "tokens": sum((each.input_tokens or 0) + (each.output_tokens or 0) for each in receipts),
        "unpriced_calls": 0 if seat.is_rules else sum(each.cost_usd is None for each in ended),
        "citations": looked_up,
        "false_citations": false,
        "uncited": len(citations) - looked_up,
    }


def stats_table(records: Iterable[ModelRecord]) -> str:
    heads = "model,runs,calls,falls,tokens,cost,false citations,objections,upheld,reproduced"
    rows = [heads.split(","), *map(_cells, records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def _cells(record: ModelRecord) -> list[str]:
    cost = f"${record.cost_usd:.4f}"
    if record.unpriced_calls:
        cost = f"over {cost}" if record.cost_usd else "unknown"
    return [
        one_line(record.model, most=48),
        *(f"{n:,}" for n in (record.runs, record.calls, record.falls, record.tokens)),
        cost,
        f"{record.false_citations:,} of {record.citations:,}",
        *(f"{n:,}" for n in (record.objections, record.upheld, record.reproduced)),
    ]
