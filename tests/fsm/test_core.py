"""The rules that all protocols share: the budget, retries, hand-ins and legal moves."""

from dataclasses import replace

import pytest

from reverdict.fsm import events
from reverdict.fsm.calls import Calls
from reverdict.fsm.catalog import open_run
from reverdict.fsm.core import Advance, Cancel, evolve, pending
from reverdict.fsm.debate.events import CheckMeasured, VerifiersCalled
from reverdict.fsm.debate.plan import Sizes
from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.fsm.plan import Limits
from reverdict.fsm.record import replaced
from reverdict.fsm.seats import Fault, Receipt
from reverdict.reports.messages.runs import awaited_budget
from tests.support.answers import thesis
from tests.support.debates import BLOB, RESULTS, Table, plan_of, played

FLAKY = {"thesis-1": [Fault.TIMEOUT, None], "thesis-2": [Fault.TIMEOUT, None]}


def started(script=None, **plan):
    table = Table(plan_of(**plan), script or {})
    table.reserve()
    return table


def test_a_plan_over_budget_is_refused_with_both_numbers():
    with pytest.raises(Refusal, match=r"18 calls.*is 15"):
        Sizes(thesis=3, critics=3, seals=3, rounds=3).fit(15)


def test_retries_draw_only_on_what_later_phases_do_not_need():
    table = played({"thesis-1": [Fault.TIMEOUT, None]}, max_calls=6)
    assert table.asked.count("thesis-1") == 1
    assert "no call to spare" in table.outcome["fallen_agents"][0]["reason"]


def test_the_last_spare_call_goes_by_assignment_order_not_by_arrival():
    table = Table(plan_of(max_calls=7), FLAKY).play(pick=lambda work: work[-1])
    assert [each["label"] for each in table.outcome["fallen_agents"]] == ["thesis-2"]


def test_a_stand_in_needs_budget_too():
    table = played({"critic-1": Fault.REPORTED}, max_calls=6)
    assert table.verdict == ["INCONCLUSIVE", "thesis_unreviewed:thesis-1"]


def test_a_prompt_that_is_too_long_is_not_sent_again():
    assert played({"thesis-1": Fault.PROMPT_TOO_LONG}).asked.count("thesis-1") == 1


def test_a_lost_call_is_charged_but_keeps_its_retry():
    table = started(FLAKY)
    table.give(events.AttemptLost(label="thesis-1"))
    assert table.play().outcome["fallen_agents"] == []
    assert (table.outcome["budget"]["executed"], table.outcome["budget"]["lost"]) == (8, 1)


def test_a_crash_that_leaves_too_little_waits_for_a_higher_cap():
    table = started(max_calls=6)
    table.give(events.AttemptLost(label="thesis-1"))
    assert list(pending(table.run)) == []
    assert "--max-calls 7" in awaited_budget(table.run).detail
    table.give(events.LimitsChanged(limits=Limits(max_calls=7)))
    assert table.play().verdict == ["CONFIRM"]


def test_the_cap_on_calls_is_never_lowered():
    with pytest.raises(Refusal, match="only be raised"):
        started().give(events.LimitsChanged(limits=Limits(max_calls=6)))


def test_a_call_that_the_provider_rejected_is_not_charged():
    table = started(max_calls=6)
    table.give(events.CallReleased(label="thesis-1", detail="401"))
    assert table.play().outcome["budget"]["executed"] == 5


@pytest.mark.parametrize(
    ("cap", "flag"), [({"max_cost_usd": 0.5}, "--max-cost"), ({"max_tokens": 30}, "--max-tokens")]
)
def test_spending_caps_stop_new_calls_and_count_failed_ones(cap, flag):
    table = started(more={"limits": Limits(max_calls=15, **cap)})
    spent = Receipt(input_tokens=20, output_tokens=10, cost_usd=0.5)
    table.give(events.AttemptFailed(label="thesis-1", fault="cut_off", detail="", receipt=spent))
    assert table.play().asked == ["thesis-1", "thesis-2"]
    assert flag in awaited_budget(table.run).detail


def test_the_same_answer_twice_is_harmless_and_another_is_refused():
    table = started()
    first = table.reply(table.assignment("thesis-1"))
    assert table.give(first) == [first]
    assert table.give(first) == []
    with pytest.raises(Refusal, match="already answered"):
        table.give(first.model_copy(update={"answer": thesis("Other.")}))
    assert table.play().give(first) == []


def test_a_cancelled_run_has_no_verdict_and_takes_nothing_more():
    table = started()
    late = table.reply(table.assignment("thesis-1"))
    table.give(Cancel())
    assert (table.outcome["status"], table.outcome["global_verdict"]) == ("cancelled", None)
    assert (table.give(Cancel()), table.give(Advance()), list(pending(table.run))) == ([], [], [])
    with pytest.raises(Refusal, match="cancelled"):
        table.give(late)
    with pytest.raises(Refusal, match="finished"):
        played().give(Cancel())


def test_the_table_lets_nobody_skip_a_phase():
    table = started()
    for label in ("thesis-1", "thesis-2"):
        table.give(table.reply(table.assignment(label)))
    for trigger, dest in (("conclude", "FINISHED"), ("seal", "SEAL"), ("no_thesis", "SEAL")):
        with pytest.raises(BrokenLog, match=r"the rules give phase_changed .*ANTITHESIS"):
            evolve(table.run, events.PhaseChanged(source="THESIS", dest=dest, trigger=trigger))


def test_seal_passes_through_its_stages_in_order():
    table = Table(plan_of()).play()
    run, stages = open_run("run", table.events[0]), []
    for event in table.events[1:]:
        stages.append((run := evolve(run, event)).stage)
    assert list(dict.fromkeys(stages)) == [None, "CHECKS", "VERIFIERS", "LAST_LOOK", "DONE"]


@pytest.mark.parametrize(
    "forged",
    [
        events.PhaseChanged(source="THESIS", dest="ANTITHESIS", trigger="attack"),
        events.PhaseChanged(source="THESIS", dest="FINISHED", trigger="cancel"),
        events.RunFinished(outcome="CONFIRM"),
        events.AgentFell(label="thesis-1", retried=False),
        events.RetryGranted(label="thesis-1"),
        events.CallReserved(label="thesis-1", attempt=1, seat="a", prompt=BLOB),
        events.CallReserved(label="seal-1", attempt=1, seat="a", prompt=BLOB),
        events.AnswerRecorded(label="thesis-1", answer={}, raw=BLOB, receipt=Receipt()),
        CheckMeasured(check="check-1", result=RESULTS["passed"], output=BLOB),
        VerifiersCalled(),
    ],
    ids=lambda event: event.TYPE,
)
def test_an_event_out_of_turn_is_illegal(forged):
    with pytest.raises(BrokenLog):
        evolve(started().run, forged)


def test_the_recorded_verdict_is_a_claim_that_replay_checks():
    table = played(results={"check-1": "failed"})
    run = Table(table.plan).run
    for event in table.events[1:-1]:
        run = evolve(run, event)
    assert run.status != "finished"
    with pytest.raises(BrokenLog, match=r"CONFIRM.*rules give.*REVISE"):
        evolve(run, events.RunFinished(outcome="CONFIRM"))


def test_a_quick_copy_of_a_state_keeps_nothing_that_was_cached():
    run = played().run
    assert run.opinions
    quick = replaced(run, calls=Calls())
    assert quick == replace(run, calls=Calls())
    assert not quick.opinions


def test_a_finished_run_has_the_reasons_that_a_fresh_copy_of_it_has():
    run = played({"seal-1": [Fault.TIMEOUT, Fault.TIMEOUT]}).run
    assert run.is_over
    assert run.reasons
    assert run.reasons == replace(run).reasons
