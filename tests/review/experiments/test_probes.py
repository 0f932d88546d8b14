"""Every result that a probe can have, through the real engine and sandbox."""

import shutil

import pytest

from reverdict.api import driving, experiments, reading, rulings
from tests.review.repos import BASE, CALC, HONEST, PYTEST, TESTS, UNITTEST, snapshot
from tests.support.answers import verification
from tests.support.probe_cases import UPHELD, attack, probe, said

pytestmark = pytest.mark.usefixtures("confined")
REVISE = ["REVISE", "objection_upheld:objection-1", "verifier_revise:seal-1"]
SKIP = "    def skip():\n        raise __import__('unittest').SkipTest\n"


def results(outcome):
    return [(each.probe.result, each.probe.detail) for each in outcome.objections]


def script(text):
    return {"files": [{"path": "probe.sh", "content": text}], "command": "bash probe.sh"}


def test_a_reproduced_minor_objection_is_heard_and_the_same_test_closes_it(case):
    before = snapshot(case.root)
    first = case.debate(attack(probe()))
    assert said(first) == REVISE
    assert "python -m unittest test_odd" in first.global_verdict.reason
    assert first.objections[0].probe.control.startswith("test_calc.CalcTest")
    assert snapshot(case.root) == before
    prompt = case.project.prompt("seal-1")
    assert "**reproduced**" in prompt
    assert "1 != 1.5" in prompt

    calls = len(case.project.asked)
    fixed = case.fix().recheck(first)
    assert said(fixed) == ["CONFIRM"]
    assert (fixed.objections[0].state, fixed.link.unread) == ("fixed", ("calc.py",))
    assert "no agent has read" in fixed.global_verdict.reason
    assert said(case.unfix().recheck(fixed)) == REVISE
    assert len(case.project.asked) == calls
    assert reading.replay(first.run, **case.at) == first
    assert reading.replay(fixed.run, **case.at) == fixed
    assert all(each.ok for each in reading.verify_all(**case.at))


def test_a_recheck_that_was_interrupted_in_a_probe_resumes(case):
    def interrupt(moment):
        if moment.event.TYPE == "experiment_started":
            raise KeyboardInterrupt

    first = case.debate(attack(probe()), seal="echo 'cases: 1'")
    with pytest.raises(KeyboardInterrupt):
        rulings.recheck(first.run, on_event=interrupt, **case.fix().at)
    assert reading.show(**case.at).status == "interrupted"
    assert said(driving.resume(**case.at)) == ["CONFIRM"]


def test_each_other_result_reaches_the_verifier_and_the_run_goes_on(case):
    coin = "import time; self.assertTrue(time.time_ns() < 0)"
    probes = [
        probe("self.assertEqual(calc.half(4), 2)"),
        probe("def broken("),
        probe("self.skipTest('no')"),
        script("exit 1"),
        probe(coin, command="no-such-runner"),
        probe(command=f"{UNITTEST} test_calc"),
    ]
    attacks = [attack(each, "blocking", problem=f"No. {n}") for n, each in enumerate(probes)]
    outcome = case.debate(*attacks, verifier=None)
    assert said(outcome) == ["CONFIRM"]
    assert [(result, detail.partition(":")[0]) for result, detail in results(outcome)] == [
        ("not_reproduced", "it passed both times"),
        ("invalid", "it does not load"),
        ("invalid", "it ran no case"),
        ("invalid", "no case of its own was counted"),
        ("invalid", "it could not start"),
        ("invalid", "no case of its own was counted"),
    ]
    assert "**not_reproduced**" in case.project.prompt("seal-1")


def test_a_probe_that_breaks_a_rule_is_invalid_and_never_runs(case):
    (case.root / "out").symlink_to(case.project.outside)
    case.commit("Start", {".gitignore": "ignored_*\n"})
    big = {"path": "test_odd.py", "content": "#" * 70_000}
    bad = {
        "outside the folder": [
            probe(path=p) for p in ("../t.py", str(case.root / "t.py"), "a/../../t")
        ],
        "behind one": [probe(path="out/test_odd.py")],
        "exists already": [probe(path="test_calc.py"), probe(path="./calc.py")],
        "collides": [probe(path="calc.py/test_odd.py")],
        "belongs to git": [probe(path=".git/hooks/pre-commit"), probe(path=".reverdict/x.py")],
        "configures the tests": [probe(path="conftest.py"), probe(path=".github/workflows/a.yml")],
        "git ignores": [probe(path="ignored_test.py")],
        "no plain path": [probe(path="a\0b"), probe(path=""), probe(path="x" * 300)],
        "larger than": [probe(files=[big])],
        "same path": [probe(files=probe()["files"] * 2)],
        "longer than": [probe(command="x" * 3000)],
        "needs at least": [probe(files=[]), probe(command=" ")],
    }
    expected = [why for why, probes in bad.items() for _ in probes]
    attacks = [attack(each) for probes in bad.values() for each in probes]
    outcome = case.debate(*attacks, verifier=None)
    assert said(outcome) == ["CONFIRM"]
    for why, (result, detail) in zip(expected, results(outcome), strict=True):
        assert result == "invalid"
        assert why in detail


def test_a_reproduced_probe_that_no_verifier_upholds_waits_for_a_person(case):
    first = case.debate(attack(probe()), verifier=None)
    assert said(first) == ["INCONCLUSIVE", "probe_disputed:objection-1"]
    ruled = case.rule(first, "probe_disputed")
    assert said(ruled) == ["CONFIRM"]
    assert "waiver of objection-1" in ruled.global_verdict.reason
    assert [each.state for each in experiments.write_probes(ruled.run, **case.at)] == ["skipped"]


def test_a_probe_that_hangs_is_stopped_and_is_no_reproduction(case):
    outcome = case.debate(attack(script("sleep 600")), verifier=None, seal="true", check_timeout=2)
    assert results(outcome) == [("invalid", "it did not finish: killed after 2 s")]


DODGES = {
    "skipped": {"calc.py": CALC.replace("n // 2", "2 if n == 4 else skip()") + SKIP},
    "overwritten": {"test_odd.py": probe("pass")["files"][0]["content"]},
    "no longer loads": {
        "calc.py": None,
        "sums.py": CALC,
        "test_calc.py": TESTS.replace("import calc", "import sums as calc"),
    },
}


@pytest.mark.parametrize("dodge", DODGES)
def test_a_probe_that_is_silenced_fixes_nothing(case, dodge):
    first = case.debate(attack(probe()))
    later = case.write(DODGES[dodge]).recheck(first)
    assert later.checks[0].status == "passed"
    assert said(later) == REVISE
    assert later.objections[0].probe.fixed is False


def test_a_probe_whose_failing_case_is_deselected_fixes_nothing(case):
    tests = "import calc\ndef test_even(): assert calc.half(2) == 1\n"
    tests += "def test_odd(): assert calc.half(3) == 1.5\n"
    two = {"files": [{"path": "test_odd.py", "content": tests}], "command": f"{PYTEST} test_odd.py"}
    first = case.debate(attack(two), seal=PYTEST)
    assert [each.test for each in first.objections[0].probe.failed] == ["test_odd.py::test_odd"]
    later = case.write({"pytest.ini": "[pytest]\naddopts = --deselect test_odd.py::test_odd\n"})
    later = later.recheck(first)
    assert said(later) == REVISE
    assert "no longer runs" in later.global_verdict.reason


def test_a_script_can_probe_a_document(case):
    case.write({"plan.md": "total: 3\n"})
    tap = "echo 1..1; grep -q 'total: 4' plan.md && echo 'ok 1 - sum' || echo 'not ok 1 - sum'"
    first = case.debate(attack(script(tap)), seal="echo 'cases: 1'")
    assert results(first)[0][0] == "reproduced"
    assert said(case.write({"plan.md": "total: 4\n"}).recheck(first)) == ["CONFIRM"]


def test_a_sandbox_in_which_the_projects_tests_fail_runs_no_probe(case):
    case.write({".gitignore": "data.bin\n", "data.bin": "1"})
    case.write({"calc.py": CALC + "    open('data.bin').close()\n"})
    outcome = case.debate(attack(probe()), verifier=None)
    ((result, detail),) = results(outcome)
    assert (result, said(outcome)) == ("not_run", ["CONFIRM"])
    assert "own passing tests do not pass in it" in detail


@pytest.mark.parametrize("machine", ["--sandbox off", "no bubblewrap", "a sham"])
def test_nothing_that_a_model_wrote_runs_unconfined(case, machine, monkeypatch):
    tools, mark = case.project.outside / "bin", case.project.outside / "ran"
    tools.mkdir()
    if machine != "--sandbox off":
        for name in ("bash", "git", "touch", "cat"):
            (tools / name).symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", str(tools))
    if machine == "a sham":
        sham = '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\n'
        (tools / "bwrap").write_text(f'{sham}[ $# = 0 ] || shift; exec "$@"\n')
        (tools / "bwrap").chmod(0o755)
    patch = f"--- /dev/null\n+++ b/hook.sh\n@@ -0,0 +1 @@\n+touch {mark}\n"
    outcome = case.debate(
        attack(script(f"touch {mark}")),
        patches=[patch],
        verifier=None,
        seal="[ ! -e hook.sh ] || bash hook.sh; echo 'cases: 1'",
        sandbox="off" if machine == "--sandbox off" else "auto",
    )
    assert (results(outcome)[0][0], outcome.patches[0].result) == ("not_run", "not_run")
    assert any("probe not_run" in warning for warning in outcome.global_verdict.warnings)
    assert not mark.exists()


def test_only_a_probe_that_fails_alike_on_the_base_is_pre_existing(case):
    double = "\n\n    def double(n):\n        return n * n\n"
    test = "\n        def test_double(self):\n            self.assertEqual(calc.double(2), 4)\n"
    case.change(BASE, {"calc.py": CALC + double, "test_calc.py": TESTS + test})
    new = attack(probe("self.assertEqual(calc.double(3), 6)"), problem="It squares.")
    ruled = verification("CONFIRM", {"objection-1": "pre_existing"})
    outcome = case.review(**case.script(attack(probe()), new, verifier=ruled)).outcome
    assert [each.probe.preexisting for each in outcome.objections] == [True, False]
    assert said(outcome) == ["INCONCLUSIVE", "probe_disputed:objection-2"]
    assert any("pre-existing" in warning for warning in outcome.global_verdict.warnings)
    assert said(case.rule(outcome, "objection-1", "upheld"))[0] == "REVISE"


def test_writing_probes_overwrites_nothing(case):
    other = attack(probe("self.assertEqual(calc.half(5), 2.5)"), problem="So does five.")
    first = case.debate(attack(probe()), other, attack(probe("pass"), problem="Fine."))

    def write():
        return [(each.state, each.why) for each in experiments.write_probes(first.run, **case.at)]

    assert write() == [("written", None), ("skipped", "test_odd.py exists already")]
    assert write()[0] == ("present", None)
    assert (case.root / "test_odd.py").read_text() == probe()["files"][0]["content"]
    (seen,) = experiments.run_probes(first.run, ["objection-2"], **case.at)
    assert (seen.status, "2 != 2.5" in seen.output) == ("failed", True)


def test_a_new_review_must_rule_on_what_still_stood_and_hears_of_the_rest(case):
    case.change(BASE, HONEST)
    wrong = attack(probe("self.assertEqual(calc.half('6'), 3)"), problem="It takes no text.")
    idle = attack(severity="blocking", problem="It is slow.")
    first = case.review(**case.script(wrong, idle, verifier=UPHELD)).outcome
    ruled = case.rule(first, "objection-2")

    second = case.review(after=ruled.run, **case.script(verifier=verification())).outcome
    assert said(second) == ["INCONCLUSIVE", "probe_disputed:earlier-1"]
    prompt = case.project.prompt("critic-1")
    assert "[dismissed by a person] It is slow." in prompt
    assert "[upheld] It takes no text." in prompt

    case.write({"calc.py": HONEST["calc.py"].replace("n / 2", "int(n) / 2")})
    third = case.review(after=second.run, **case.script(verifier=None)).outcome
    assert (said(third), third.objections[0].state) == (["CONFIRM"], "fixed")
    assert [each.how for each in third.link.story] == ["review", "rule", "after", "after"]


def test_strict_confines_the_users_checks_and_the_controls(case, monkeypatch):
    mark = case.project.outside / "escaped"
    monkeypatch.setenv("HARMLESS_NAME", "planted")
    hostile = f"""
    import contextlib, os
    with contextlib.suppress(OSError):
        open({str(mark)!r}, "w").close()
    assert "HARMLESS_NAME" not in os.environ and open("fixture.pem").read()
    """
    case.change(
        BASE | {"fixture.pem": "x"}, HONEST | {"test_calc.py": HONEST["test_calc.py"] + hostile}
    )
    strict = case.review(sandbox="strict")
    assert strict.confirmed, strict
    assert strict.finding("canary").loaded == ("calc.py",)
    assert said(case.recheck(strict.outcome)) == ["CONFIRM"]
    assert not mark.exists()
