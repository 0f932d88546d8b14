"""Scenarios for probes' results and for linked runs."""

from dataclasses import replace

import pytest

from reverdict.fsm.debate.events import ProbeMeasured
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.debate.rulings import PersonRuling
from reverdict.fsm.errors import BrokenLog
from reverdict.fsm.review.results import WHOLE_COMMAND
from reverdict.fsm.rules import check_link
from tests.fsm.rules.histories import (
    GREEN,
    PROBE,
    PROBES,
    RED,
    World,
    after,
    ran,
    recheck,
    review,
    rule,
)
from tests.support.answers import critique, objection, verification
from tests.support.debates import Table, plan_of

SHOWN = {
    "critic": critique(objection(severity="minor", probe=PROBE)),
    "verifier": verification("REVISE", {"objection-1": "upheld"}),
}
UPHELD = ["REVISE", "objection_upheld:objection-1", "verifier_revise:seal-1"]


def test_the_result_of_each_pair_of_runs():
    assert {name: probe.status for name, probe in PROBES.items()} == {
        "fails": "reproduced",
        "passes": "not_reproduced",
        "flaky": "flaky",
        "passes once": "not_run",
        "skipped": "not_reproduced",
        "breaks another": "reproduced",
        "unloadable": "invalid",
        "hangs": "flaky",
        "not run": "not_run",
    }
    assert ProbeResult(runs=[RED, ran("failed", ["q"], ["p"])]).status == "flaky"


@pytest.mark.parametrize("probe", PROBES)
def test_only_a_probe_that_really_passes_twice_fixes_its_objection(probe):
    later = recheck(review(SHOWN), World(probe=probe, source=1))
    assert later.verdict == (["CONFIRM"] if probe == "passes" else UPHELD)


def test_a_script_with_no_ids_must_count_as_many_cases_as_before():
    first, green = ran("failed", [WHOLE_COMMAND]), ran("passed", [], [WHOLE_COMMAND])
    fewer = green.model_copy(update={"result": green.result.model_copy(update={"cases": 2})})
    fixes = ProbeResult(runs=[first, first]).is_fixed_in
    assert (fixes(ProbeResult(runs=[green] * 2)), fixes(ProbeResult(runs=[fewer] * 2))) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    ("base", "is_old"),
    [
        (ran("failed", ["p"], message="<A at 0x2b> == 2"), True),
        (ran("failed", ["p"], message="None == 2"), False),
        (ran("failed", ["p"], message="ValueError: no"), False),
        (ran("failed", ["p"], message="<A at 0x2b> == 2", lacks_name=True), False),
        (ran("failed", ["q"], ["p"]), False),
        (ran("error", ["p"]), False),
        (GREEN, False),
    ],
)
def test_pre_existing_means_the_same_case_failing_the_same_way(base, is_old):
    red = ran("failed", ["p"], message="<A at 0x1f> == 2")
    assert ProbeResult(runs=[red, red], base=base).is_preexisting == is_old


def test_a_failure_with_no_message_is_pre_existing_only_if_all_the_output_is_the_same():
    other = RED.model_copy(update={"output": "sha256:other"})
    results = [ProbeResult(runs=[RED, RED], base=base) for base in (RED, other)]
    assert [each.is_preexisting for each in results] == [True, False]


def test_rechecking_until_a_flaky_probe_passes_fixes_nothing():
    first = review(SHOWN)
    assert recheck(first, World(probe="passes")).verdict == UPHELD
    edited = recheck(first, World(rest=1))
    assert recheck(edited, World(rest=1, probe="passes")).verdict == UPHELD
    assert after(edited, World(rest=1, probe="passes")).verdict[0] == "INCONCLUSIVE"


def test_a_probe_that_passes_or_is_invalid_never_clears_a_blocking_objection():
    script = {"critic": critique(objection(probe=PROBE)), "verifier": verification()}
    for probe in ("passes", "unloadable", "not run"):
        first = review(script, World(probe=probe))
        assert recheck(first, World(probe="passes")).verdict[1:] == ["objection_open:objection-1"]


def test_a_repeat_in_a_later_round_loses_no_probe():
    other = PROBE | {"command": "other"}
    script = {
        "critic-1": critique(objection(), objection(problem="Two.", probe=PROBE)),
        "critic2-1": critique(objection(probe=PROBE), objection(problem="Two.", probe=other)),
    }
    probes = [each["probe"]["command"] for each in review(script, rounds=3).outcome["objections"]]
    assert probes == ["t", "t", "other"]


def test_a_verifiers_revise_with_no_grounds_in_its_slice_needs_a_person():
    first = review({"verifier": verification("REVISE")})
    again = recheck(first, World(source=1))
    assert again.verdict == ["REVISE", "verifier_revise:seal-1"]
    ruled = rule(again, "verifier_revise")
    assert ruled.verdict == ["CONFIRM"]
    assert "verifiers found" not in ruled.outcome["global_verdict"]["reason"]
    assert recheck(ruled, World(source=1, rest=1)).verdict == again.verdict


def test_a_rules_verifier_is_recomputed():
    script = {"verifier": verification("REVISE")}
    first = review(script, World(checks={"check-1": "failed"}), seats=("rules",))
    assert recheck(first, World()).verdict == ["CONFIRM"]
    later = recheck(first, World(checks={"check-1": "empty"}))
    assert later.verdict == ["INCONCLUSIVE", "check_empty:check-1", "verifier_inconclusive:seal-1"]


def test_a_confirm_on_a_waiver_claims_nothing_that_was_waived():
    ruled = rule(review(world=World(revert="green")), "change_unwitnessed")
    headline = ruled.outcome["global_verdict"]["reason"]
    assert headline.startswith("on a person's waiver of change_unwitnessed")
    assert "a test fails" not in headline


def test_an_uphold_from_a_file_outlives_an_edit():
    script = {"critic": critique(objection(severity="minor"))}
    content = review(script).outcome["objections"][0]["content"]
    filed = PersonRuling(id="x", content=content, ruling="upheld", reason="", by="", channel="file")
    first = World().play(plan_of(thesis=1, more=World().plan | {"rulings": (filed,)}), "r", script)
    assert recheck(first, World(source=1)).verdict == ["REVISE", "objection_upheld:objection-1"]


def test_a_new_debate_cannot_fix_by_probe_what_a_person_upheld_despite_it():
    fixed = recheck(review(SHOWN), World(probe="passes", rest=1))
    ruled = rule(fixed, "objection-1", "upheld")
    later = after(ruled, World(probe="passes", source=1))
    assert later.verdict == ["INCONCLUSIVE", "probe_disputed:earlier-1"]


def test_a_fixed_objection_comes_back_if_its_probe_fails_in_a_new_debate():
    fixed = recheck(review(SHOWN), World(probe="passes", rest=1))
    assert after(fixed, World(probe="passes", rest=1)).verdict == ["CONFIRM"]
    assert after(fixed, World()).verdict == ["INCONCLUSIVE", "probe_disputed:earlier-1"]


def test_a_link_that_departs_from_its_parent_is_broken():
    parent = rule(review(SHOWN), "objection-1", "upheld")
    child = recheck(parent, World()).run
    plan = child.plan
    argued = plan.carried.argued.model_copy(update={"opinions": ()})
    for edit in (
        {"carried": plan.carried.model_copy(update={"objections": ()})},
        {"carried": plan.carried.model_copy(update={"argued": argued})},
        {"rulings": ()},
        {"checks": ()},
        {"question": "Another?"},
        {"sandbox": "off"},
        {"review": None},
        {"review": plan.review.model_copy(update={"warn": ("change_unwitnessed",)})},
    ):
        with pytest.raises(BrokenLog, match="departs from its parent"):
            check_link(parent.run, replace(child, plan=plan.model_copy(update=edit)))


def test_a_run_cannot_carry_things_over_from_nobody():
    plan = recheck(review(SHOWN), World()).run.plan
    with pytest.raises(BrokenLog, match="name its parent"):
        Table(plan.model_copy(update={"parent": None})).play()


def test_a_probe_cannot_be_measured_out_of_turn():
    table = Table(plan_of(thesis=1), SHOWN).play(until="SEAL")
    with pytest.raises(BrokenLog, match="not due"):
        table.give(ProbeMeasured(objection="objection-1", result=PROBES["passes"]))
