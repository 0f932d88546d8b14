"""Each mode makes exactly its planned calls, and each role sees only what it may."""

import re

import pytest

from reverdict.api import reading
from reverdict.engine.paths import Paths
from reverdict.fsm.core import evolve
from reverdict.fsm.council.events import StepSkipped
from reverdict.fsm.errors import BrokenLog
from reverdict.fsm.events import PhaseChanged
from reverdict.fsm.seats import Fault, Receipt
from reverdict.seats.contract import Answered, Failed
from tests.support.councils import SEATS, Chamber
from tests.support.crashes import survives_every_crash


def three(prefix, count=3):
    return [f"{prefix}-{number}" for number in range(1, count + 1)]


OPEN, JUDGES = three("opening"), three("judge", 2)
GAPS = {"organizer": {"material_gaps": True}}
AGREED = {"fully_agree": True, "disagreements": []}
FULL = {
    "poll": (GAPS, {}),
    "debate": ({}, {"mode": "debate", "rounds": 3}),
    "personas": ({}, {"mode": "personas", "seat": "north"}),
}


@pytest.mark.parametrize(
    ("options", "script", "calls", "planned"),
    [
        ({}, {}, [*OPEN, "organizer", *JUDGES], (7, 3)),
        ({}, GAPS, [*OPEN, "organizer", *three("repair"), *JUDGES], (7, 3)),
        ({"profile": "lean"}, {}, [*OPEN, "organizer"], (5, 5)),
        ({"mode": "debate", "rounds": 1}, {}, OPEN, (4, 0)),
        ({"mode": "debate"}, {}, [*OPEN, "moderator-2", *three("round2")], (5, 3)),
        ({"mode": "debate", "rounds": 3}, {"moderator": AGREED}, [*OPEN, "moderator-2"], (5, 7)),
        (
            {"mode": "debate", "rounds": 3},
            {"moderator-3": AGREED},
            [*OPEN, "moderator-2", *three("round2"), "moderator-3"],
            (5, 7),
        ),
        ({"mode": "personas"}, {}, [*three("advisor", 5), *three("reviewer", 5)], (11, 0)),
        ({"mode": "personas", "peer_review": False}, {}, three("advisor", 5), (6, 0)),
    ],
)
def test_exactly_the_planned_calls(project, options, script, calls, planned):
    chamber = Chamber(project, script, **options)
    outcome = chamber.sit()
    assert chamber.asked[:-1] == calls
    assert (outcome.plan.base_calls, outcome.plan.conditional_calls) == planned
    assert outcome.budget.max_calls == 2 * sum(planned)
    assert (outcome.recommendation, outcome.answer_confidence) == ("Trial", 80)
    assert {step.status for step in outcome.steps} <= {"answered", "conditional-not-needed"}
    seats = {role.label: role.seat for role in outcome.plan.roles}
    assert all(seats[request.label] == seat for seat, request in chamber.requests)
    assert reading.replay(repo=project.root).to_json() == outcome.to_json()


MAY_READ = {
    "opening": set(),
    "advisor": set(),
    "organizer": {"opening"},
    "gap_repair": {"organizer"},
    "judge": {"opening", "organizer", "repair"},
    "moderator": {"opening", "round2"},
    "later_round": {"moderator"},
    "reviewer": {"advisor"},
}


@pytest.mark.parametrize("mode", FULL)
def test_no_prompt_names_a_seat_or_holds_a_history_that_it_may_not_see(project, mode):
    script, options = FULL[mode]
    signed = {f"opening-{n}": {"assumptions": [f"I am {s}-9B."]} for n, s in enumerate(SEATS, 1)}
    chamber = Chamber(project, script | signed, **options)
    chamber.sit()
    for _, request in chamber.requests:
        assert not re.search(r"(?i)\b(north|south|east)\b", request.prompt)
        read = set(re.findall(r"\[said by (\w+)", request.prompt))
        assert read <= MAY_READ.get(request.role, read)
        assert bool(read) != (request.role in ("opening", "advisor"))
        if request.role in ("gap_repair", "later_round"):
            assert re.fullmatch(f"(<(opening|round2)-{request.label[-1]}>)+", request.context)
        else:
            assert request.context is None


def test_answers_are_shuffled_by_the_logged_seed(project):
    chamber, orders = Chamber(project, mode="personas", peer_review=False), set()
    for _ in range(4):
        chamber.sit()
        orders.add(tuple(re.findall(r"said by advisor-(\d)", chamber.request("chairman").prompt)))
    assert len(orders) > 1


def test_no_stance_is_shared_in_a_round_or_repeated_by_a_seat(project):
    chamber = Chamber(project, mode="debate", rounds=3)
    chamber.sit()
    rounds = [
        [re.search(r"stance is \*\*(.+?)\*\*", chamber.request(label).prompt)[1] for label in row]
        for row in (OPEN, three("round2"), three("round3"))
    ]
    assert {len(set(line)) for line in (*rounds, *zip(*rounds, strict=True))} == {3}
    assert {chamber.request(label).reply_cap_tokens for label in OPEN} == {8000}


@pytest.mark.parametrize(
    "trigger",
    [
        {"material_gaps": True},
        {"contradictions": [{"id": "u1", "text": "It is fast."}]},
        {"high_risk": True},
        {"confidence": 69},
    ],
)
def test_each_lean_trigger_alone_starts_both_judges(project, trigger):
    chamber = Chamber(project, {"organizer": trigger}, profile="lean")
    decision = chamber.sit().lean_decision
    assert (chamber.asked[-3:-1], sum(decision.triggers.values())) == (JUDGES, 1)


def test_with_no_trigger_the_judges_are_logged_as_not_needed(project):
    outcome = Chamber(project, profile="lean").sit()
    assert [s.status for s in outcome.steps if s.role == "judge"] == ["conditional-not-needed"] * 2
    skips = [m.event for m in reading.events(repo=project.root) if m.row.type == "step_skipped"]
    assert {skip.answer for skip in skips} == {outcome.lean_decision.organizer_answer}


@pytest.mark.parametrize(("profile", "confidence"), [("lean", 69), ("standard", 100)])
def test_a_log_that_skips_the_judges_otherwise_fails_verification(project, profile, confidence):
    Chamber(project, {"organizer": {"confidence": confidence}}, profile=profile).sit()
    last_skip = [m for m in reading.events(repo=project.root) if m.row.type == "step_skipped"][-1]
    for forged in (
        StepSkipped(**dict(last_skip.event) | {"label": "judge-1"}),
        PhaseChanged(source="ORGANIZER", dest="SYNTHESIS", trigger="synthesize"),
    ):
        with pytest.raises(BrokenLog, match="JUDGES"):
            evolve(last_skip.run, forged)


def failed(fault):
    return Failed(fault, f"it was {fault}", Receipt())


@pytest.mark.parametrize(
    ("label", "said", "attempts"),
    [
        ("opening-2", failed(Fault.TIMEOUT), 2),
        ("opening-2", failed(Fault.MISMATCH), 2),
        ("judge-1", {"rulings": []}, 2),
        ("repair-2", {"responses": [{"point": "zz", "response": "No."}]}, 2),
        ("repair-2", failed(Fault.CONTEXT_LOST), 1),
    ],
)
def test_a_lost_seat_ends_in_hold_and_nobody_takes_its_place(project, label, said, attempts):
    chamber = Chamber(project, GAPS | {label: said})
    outcome = chamber.sit()
    assert (outcome.recommendation, outcome.quorum) == ("Hold: insufficient evidence", False)
    assert (chamber.asked.count(label), "synthesis" in chamber.asked) == (attempts, False)
    assert "west" not in {seat for seat, _ in chamber.requests}
    assert outcome.revised_plan.endswith("--seat north --seat west --seat east")
    assert "[said by opening-1]" in (
        project.db.parent / "runs" / outcome.run / "report.md"
    ).read_text().replace("\\", "")


def test_a_context_that_was_never_saved_is_a_failure_and_not_a_fresh_start(project):
    forgetful = '{"answer": "Yes.", "key_points": [], "assumptions": [], "confidence": 1}'
    chamber = Chamber(project, GAPS | {"opening-1": Answered(forgetful, Receipt())})
    assert [(each.label, each.fault) for each in chamber.sit().fallen_agents] == [
        ("repair-1", "context_lost")
    ]
    assert "repair-1" not in chamber.asked


def test_a_retry_resumes_the_seats_own_context(project):
    chamber = Chamber(project, {"opening-1": [{"confidence": 101}, {}]})
    assert chamber.sit().quorum
    retry = chamber.request("opening-1")
    assert (retry.context, "less than or equal to 100" in retry.prompt) == ("<opening-1>", True)


@pytest.mark.parametrize(
    ("served", "options", "diversity"),
    [
        ({}, {}, "high"),
        ({"east": ("unverified", "east-9b")}, {}, "medium"),
        ({"east": ("verified", "north-9b")}, {}, "medium"),
        (dict.fromkeys(SEATS[1:], ("unverified", "x")), {"seat": [*SEATS, "judge=west"]}, "low"),
        ({}, {"mode": "personas"}, "low"),
    ],
)
def test_only_verified_openings_raise_diversity(project, served, options, diversity):
    chamber = Chamber(project, **options)
    chamber.served |= served
    assert chamber.sit().diversity_confidence == diversity


def test_split_judges_are_both_shown(project):
    rulings = [{"point": id_, "ruling": "refuted", "reason": "No."} for id_ in ("u1", "b1")]
    (first, _) = Chamber(project, {"judge-2": {"rulings": rulings}}).sit().split_judges
    assert [each.ruling for each in first.rulings.values()] == ["supported", "refuted"]


@pytest.mark.parametrize(
    ("said", "grade"),
    [
        ({"recommendation": "Adopt"}, "Adopt"),
        ({"recommendation": "Adopt", "confidence": 49}, "Hold: insufficient evidence"),
        ([{"recommendation": "Go!"}, {"recommendation": "Reject"}], "Reject"),
    ],
)
def test_adoption_grades(project, said, grade):
    assert Chamber(project, {"synthesis": said}, adoption=True).sit().recommendation == grade


def test_a_follow_up_gets_the_findings_but_no_names_and_needs_its_own_approval(project):
    first = Chamber(project).sit()
    chamber = Chamber(project, after=first.run)
    assert chamber.preview().waiting_for == "approval"
    assert chamber.sit().plan.after.head == first.head
    prompt = chamber.request("opening-2").prompt
    assert ("Profile it." in prompt, "north" in prompt) == (True, False)


@pytest.mark.parametrize("mode", [*FULL, "lean"])
@pytest.mark.slow
def test_every_mode_survives_a_crash_at_every_commit(project, mode):
    script, options = FULL.get(mode, ({}, {"profile": "lean"}))
    chamber = Chamber(project, script, **options)

    def gist(outcome):
        return outcome.recommendation, [(step.status, step.answer) for step in outcome.steps]

    paths = Paths.find(project.root)
    assert survives_every_crash(paths, chamber.approved, chamber.answer, 7, gist) > 15
