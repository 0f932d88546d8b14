"""Over random stories: what must stay does, and a ruling lapses when its content changes.

The expected reasons come from a model of the rules that shares no code with the rollup.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reverdict.fsm.debate.rulings import PersonRuling
from reverdict.fsm.errors import Refusal
from reverdict.fsm.seats import Fault
from tests.fsm.rules.histories import PROBE, PROBES, World, linked, recheck, review, rule
from tests.support.answers import critique, objection, verification
from tests.support.debates import BLOB, RESULTS

UNTIL_A_NEW_DEBATE = ("verifier_fallen", "phase_silent", "thesis_unreviewed")
NEVER_RULED_AWAY = (
    *("no_counted_check", "tree_changed", "check_", "verifier_inconclusive"),
    *UNTIL_A_NEW_DEBATE,
)


def mostly(usual, *others):
    return st.sampled_from([usual] * len(others) + list(others))


worlds = st.builds(
    World,
    checks=st.fixed_dictionaries({"check-1": st.just("passed") | mostly("passed", *RESULTS)}),
    probe=st.sampled_from(["fails", "passes"]) | st.sampled_from(list(PROBES)),
    source=st.integers(0, 1),
    rest=st.integers(0, 1),
    revert=mostly("red", "green", "not run"),
    moves=st.sampled_from([False] * 5 + [True]),
)
attacks = st.lists(st.tuples(st.sampled_from(["blocking", "minor"]), st.booleans()), max_size=2)


@st.composite
def debates(draw):
    raised = [
        objection(severity=severity, problem=f"No. {n}", probe=PROBE if has_probe else None)
        for n, (severity, has_probe) in enumerate(draw(attacks))
    ]
    verdict = draw(mostly("CONFIRM", "REVISE", "REVISE", "INCONCLUSIVE", None))
    words = draw(st.lists(st.sampled_from(["upheld", "dismissed", None]), min_size=2, max_size=2))

    def verifier(assignment):
        rulings = {
            id_: w for id_, w in zip(assignment.assigned["objections"], words, strict=False) if w
        }
        return verification(verdict, rulings) if verdict else Fault.INVALID

    critic = draw(st.sampled_from([critique(*raised)] * 6 + [Fault.INVALID]))
    world = draw(worlds)
    checks = draw(st.sampled_from([1] * 7 + [0]))
    return review({"critic": critic, "verifier": verifier}, world, checks=checks), world


def reasons(table):
    return {each["id"]: each for each in table.outcome["global_verdict"]["reasons"]}


class Model:
    def __init__(self, first, world):
        self.first, self.reasons, self.given, self.failed_on = first.outcome, reasons(first), [], []
        self.move_to(world)

    def move_to(self, world):
        self.now = world
        if world.probe in ("fails", "flaky", "breaks another"):
            self.failed_on.append((world.source, world.rest))

    def content(self, id_):
        return (self.now.source, self.now.rest if id_.startswith("verifier") else None)

    def is_fixed(self, each):
        was_shown = each["probe"] and each["probe"]["result"] == "reproduced"
        is_new = (self.now.source, self.now.rest) not in self.failed_on
        return was_shown and is_new and self.now.probe == "passes"

    def word_on(self, id_, *, is_objection):
        for about, content, word, was_fixed in reversed(self.given):
            if about == id_ and (
                content == self.content(id_) or (is_objection and word == "upheld")
            ):
                return word, was_fixed
        return None, False

    def stands(self, each):
        word, despite_probe = self.word_on(each["id"], is_objection=True)
        if word == "upheld":
            return despite_probe or not self.is_fixed(each)
        stood = any(id_.endswith(f":{each['id']}") for id_ in self.reasons)
        return stood and not word and not self.is_fixed(each)

    def verifier_stands(self, code):
        (seal,) = self.first["seal_verdicts"]
        red = ("failed", "error")
        was = [check["status"] for check in seal["checks"] if check["status"] != "passed"]
        was = [status for status in was if (status in red) == (code == "verifier_revise")]
        upheld = [o for o in self.first["objections"] if o["ruling"] == "upheld"]
        upheld = upheld if code == "verifier_revise" else []
        is_mended = not was or self.now.checks["check-1"] == "passed"
        has_lapsed = (was or upheld) and is_mended and not any(map(self.stands, upheld))
        word, _ = self.word_on(f"{code}:seal-1", is_objection=False)
        return not has_lapsed and word != "dismissed"

    def check(self, table):
        found = reasons(table)
        for each in self.first["objections"]:
            assert any(id_.endswith(f":{each['id']}") for id_ in found) == self.stands(each)
        for id_, reason in self.reasons.items():
            if id_.startswith(UNTIL_A_NEW_DEBATE) or id_ == "no_counted_check":
                assert id_ in found
            elif id_.startswith("verifier"):
                assert (id_ in found) == self.verifier_stands(reason["code"])
        status = self.now.checks["check-1"] if self.first["checks"] else None
        assert any(id_.startswith("check_") for id_ in found) == (status not in ("passed", None))
        assert ("tree_changed" in found) == self.now.moves
        if status not in ("failed", "error"):
            is_waived = self.word_on("change_unwitnessed", is_objection=False)[0] == "dismissed"
            assert ("change_unwitnessed" in found) == (self.now.revert == "green" and not is_waived)
            is_waived = self.word_on("control_not_run", is_objection=False)[0] == "dismissed"
            assert ("control_not_run" in found) == (self.now.revert == "not run" and not is_waived)


@settings(max_examples=150)
@given(debates(), st.data())
def test_a_story_keeps_exactly_the_reasons_that_the_rules_keep(begun, data):
    table, model = begun[0], Model(*begun)
    for _ in range(4):
        objections = {each["id"]: each for each in model.first["objections"]}
        ids = [*objections, *(id_ for id_ in reasons(table) if ":objection" not in id_)]
        if not ids or data.draw(st.booleans()):
            model.move_to(data.draw(worlds))
            table = recheck(table, model.now)
        elif (id_ := data.draw(st.sampled_from(ids))).startswith(NEVER_RULED_AWAY):
            with pytest.raises(Refusal, match="nobody can rule"):
                rule(table, id_)
        else:
            word = data.draw(mostly("dismissed", "dismissed", "upheld"))
            was_fixed = id_ in objections and model.is_fixed(objections[id_])
            model.given.append((id_, model.content(id_), word, was_fixed))
            table = rule(table, id_, word)
        assert table.asked == [] or table is begun[0]
        model.check(table)


@settings(max_examples=40)
@given(debates())
def test_no_forged_ruling_removes_a_reason_that_nobody_can_rule_on(begun):
    table, _ = begun
    before = reasons(table)
    contents = {BLOB, table.run.plan.tree, *filter(None, (r["content"] for r in before.values()))}
    forged = [
        PersonRuling(id=id_, content=each, ruling="dismissed", reason="", by="", channel="")
        for id_ in before
        for each in contents
    ]
    kept = {id_ for id_ in before if id_.startswith(NEVER_RULED_AWAY)}
    assert set(reasons(linked(table, "rule", World(), new=forged))) == kept


@settings(max_examples=40)
@given(debates())
def test_a_recheck_of_the_same_world_changes_nothing(begun):
    table, world = begun
    assert recheck(table, world).verdict == table.verdict


@given(st.builds(World, source=st.integers(0, 1), rest=st.integers(0, 1)))
def test_a_dismissal_holds_exactly_while_its_content_is_unchanged(later):
    script = {"critic": critique(objection()), "verifier": verification("CONFIRM")}
    first = review(script, World(revert="green"))
    ruled = rule(rule(first, "objection-1"), "change_unwitnessed")
    assert ruled.verdict == ["CONFIRM"]
    again = recheck(ruled, World(source=later.source, rest=later.rest, revert="green"))
    lapsed = ["INCONCLUSIVE", "objection_open:objection-1", "change_unwitnessed"]
    assert again.verdict == (lapsed if later.source else ["CONFIRM"])
    assert {each["state"] for each in again.outcome["rulings"]} == {
        "lapsed" if later.source else "applied"
    }
