"""Each way in which a worker can differ from the driver, and the verdict that must not."""

import json
import os
from textwrap import dedent

import pytest

from reverdict.api import rulings
from reverdict.api.debates import DebateOptions, debate
from reverdict.sandbox.strict import NoSandbox, find_strict
from tests.cluster.reviews import PARALLEL, both, on, probed, warned, workers
from tests.review.repos import BASE, BROKEN, CALC, FIXED, HEAD, HONEST, TEST_ODD, TESTS, UNITTEST
from tests.support.probe_cases import Case, attack, probe, said

pytestmark = pytest.mark.runners

NEEDS_EXTRA = """
    import unittest

    import extra


    class ExtraTest(unittest.TestCase):
        def test_extra(self):
            self.assertEqual(extra.VALUE, 1)
"""
OPTIONAL = """
    import importlib.util
    import unittest

    import calc


    class OptionalTest(unittest.TestCase):
        @unittest.skipUnless(importlib.util.find_spec("extra"), "needs extra")
        def test_sum(self):
            self.assertEqual(calc.add(2, 2), {sum})
"""


@pytest.fixture
def extra(tmp_path, monkeypatch):
    """A dependency that only the driver has."""
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed" / "extra.py").write_text("VALUE = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"), prepend=os.pathsep)


@pytest.fixture
def confined():
    if isinstance(found := find_strict(), NoSandbox):
        pytest.skip(found.why)


@pytest.mark.parametrize("sandbox", ["auto", "off", "strict"])
def test_like_workers_do_the_controls_and_the_driver_makes_the_second_red_run(farm, repo, sandbox):
    shared = both(farm, repo.change(BASE, HONEST), sandbox=sandbox)
    assert shared.confirmed
    assert not shared.verdict.warnings
    runs = shared.controls["parts:calc.py"].runs
    assert [bool(run.worker) for run in runs] == [True, True, False, True, True]
    assert workers(shared, "base_tests") - {None}


def test_what_a_worker_finds_against_a_change_is_measured_again_here(farm, repo):
    shared = both(farm, repo.change(BASE, {"calc.py": BROKEN, "test_calc.py": HEAD + TEST_ODD}))
    assert shared.codes == {"expectations_changed", "change_unwitnessed"}
    assert workers(shared, "base_tests") == workers(shared, "parts:calc.py") == {None}


def test_a_worker_that_lacks_a_dependency_is_not_used_until_a_setup_installs_it(farm, repo, extra):
    repo.change({**BASE, "test_extra.py": NEEDS_EXTRA, ".gitignore": "extra.py"}, HONEST)
    shared = both(farm, repo)
    assert shared.confirmed
    assert workers(shared) == {None}
    assert "check-1 gives another result" in warned(shared)

    count = farm.site / "setups"
    setup = f"echo VALUE=1 > extra.py; echo $ON_WORKER >> {count}"
    repo.change(BASE | {"reverdict.toml": f"[cluster]\nsetup = '{setup}'"}, HONEST)
    for _ in range(2):
        assert workers(on(farm, repo, mutants=True)) - {None}
    names = count.read_text().split()
    assert len(names) == len(set(names))


def test_old_source_that_is_red_only_on_a_worker_witnesses_nothing(farm, repo, extra):
    old = CALC.replace(
        "n // 2", "n / 2 if __import__('importlib.util').util.find_spec('extra') else 0"
    )
    repo.change({"calc.py": old, "test_calc.py": TESTS}, HONEST)
    assert both(farm, repo).codes == {"change_unwitnessed"}


def test_a_mutant_that_is_killed_only_on_a_worker_vouches_for_nothing(farm, repo):
    test = """
        def test_twice(self):
            doubled = calc.twice(4)
            if "ON_WORKER" in __import__("os").environ:
                self.assertEqual(doubled, 8)
"""
    change = {"calc.py": CALC + "\n    def twice(n):\n        return n * 2\n"}
    repo.change(BASE, change | {"test_calc.py": TESTS + test})
    assert both(farm, repo).codes == {"change_unwitnessed"}


def test_an_old_test_that_a_worker_skips_cannot_hide_there(farm, repo, extra):
    base = {**BASE, "test_optional.py": OPTIONAL.format(sum=5)}
    shared = both(farm, repo.change(base, {**HONEST, "test_optional.py": None}))
    assert shared.codes == {"expectations_changed"}
    assert "an old test was skipped on" in warned(shared)


def under(folder, files):
    """The tests take an installed copy if there is one. In `app`, nobody would look for one."""
    tests = f"import sys\nsys.path.append('{folder}')\n{dedent(files['test_calc.py'])}"
    return {f"{folder}/calc.py": files["calc.py"], "test_calc.py": tests}


@pytest.mark.parametrize(
    ("folder", "why"), [("src", "another copy of calc"), ("app", "not load the tree's app/calc.py")]
)
def test_a_worker_that_imports_an_installed_copy_is_not_used(farm, repo, folder, why):
    (farm.site / "calc.py").write_text(dedent(FIXED))
    shared = both(farm, repo.change(under(folder, BASE), under(folder, HONEST)))
    assert shared.confirmed
    assert workers(shared) == {None}
    assert why in warned(shared)


def test_an_installed_copy_cannot_pass_the_old_test_that_a_change_loosened(farm, repo):
    (farm.site / "calc.py").write_text(dedent(FIXED))
    base = {"calc.py": BROKEN, "test_calc.py": TESTS}
    loosened = TESTS.replace("assertEqual(calc.add(1, 2), 3)", "assertTrue(calc.add(1, 2))")
    repo.change(under("app", base), under("app", base | {"test_calc.py": loosened}))
    assert both(farm, repo).codes == {"expectations_changed"}


def test_a_parallel_check_cannot_pass_on_an_installed_copy(farm, repo):
    (farm.site / "calc.py").write_text(dedent(FIXED))
    base = {**under("src", BASE), "reverdict.toml": PARALLEL}
    shared = both(farm, repo.change(base, under("src", HONEST | {"calc.py": BROKEN})), seal=None)
    assert shared.codes == {"check_failed"}
    assert "another copy of calc" in shared.outcome.checks[0].kept_here


def test_a_pass_on_a_worker_that_nothing_bears_out_confirms_nothing(farm, repo):
    (farm.site / "calc.py").write_text(dedent(FIXED))
    base = {**under("app", BASE), "reverdict.toml": PARALLEL}
    shared = on(farm, repo.change(base, under("app", HONEST | {"calc.py": BROKEN})), seal=None)
    assert shared.codes == {"control_not_run"}
    assert (
        "here test_calc.CalcTest.test_add ends as failed"
        in shared.finding("parts:app/calc.py").cause
    )


def test_the_driver_can_take_over_the_controls_of_a_check_that_ran_on_a_worker(farm, repo):
    hides = {"calc.py": BROKEN, "test_calc.py": HEAD + TEST_ODD}
    shared = both(farm, repo.change({**BASE, "reverdict.toml": PARALLEL}, hides), seal=None)
    assert shared.outcome.checks[0].worker
    assert shared.codes == {"expectations_changed", "change_unwitnessed"}


def test_parallel_checks_run_at_once_each_on_a_worker(farm, repo):
    meet = farm.site
    waits = "touch {0}/{1}; until [ -e {0}/{2} ]; do sleep 0.1; done; echo cases: 1"
    checks = [waits.format(meet, *pair) for pair in ("ab", "ba")]
    toml = "".join(f'[[checks]]\ncommand = "{each}"\nparallel = true\n' for each in checks)
    repo.write({"reverdict.toml": toml + '[[checks]]\ncommand = "echo cases: 3"\n'})
    options = DebateOptions(check_timeout=60)
    outcome = debate("Do they meet?", options, repo=repo.root, cluster=farm.address)
    assert said(outcome) == ["CONFIRM"]
    names = [check.worker and check.worker.split()[0] for check in outcome.checks]
    assert (sorted(names[:2]), names[2]) == (["ant", "bee"], None)


@pytest.mark.parametrize(
    ("files", "verdict", "why"),
    [
        ({"test_extra.py": NEEDS_EXTRA}, "CONFIRM", "its status on"),
        ({"test_optional.py": OPTIONAL.format(sum=5)}, "REVISE", "it skipped 1 on"),
        ({"tests/server.pem": "x"}, "CONFIRM", "tests/server.pem, which does not travel"),
    ],
)
def test_only_a_whole_pass_of_a_parallel_check_stands(farm, repo, extra, files, verdict, why):
    repo.write({**BASE, **files, "reverdict.toml": PARALLEL})
    outcome = debate("Does it add?", repo=repo.root, cluster=farm.address)
    assert outcome.global_verdict.outcome == verdict
    assert outcome.checks[0].worker is None
    assert why in outcome.checks[0].kept_here


def test_no_key_ignored_file_or_variable_reaches_a_worker(farm, repo, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "planted-in-a-variable")
    monkeypatch.setenv("PLAIN_SETTING", "planted-too")
    look = "env; grep -r planted- . ; cat .env; echo cases: 1"
    files = {".env": "planted-by-name", ".gitignore": "local.txt", "local.txt": "planted-ignored"}
    toml = f'[[checks]]\ncommand = "({look}) > {farm.site}/seen; echo cases: 1"\nparallel = true'
    repo.write({**files, "reverdict.toml": toml.replace("planted-", "plante[d]-")})
    outcome = debate("What is there?", repo=repo.root, cluster=farm.address)
    assert outcome.checks[0].worker
    seen = (farm.site / "seen").read_text()
    assert "ON_WORKER=" in seen
    assert "planted" not in seen


@pytest.mark.parametrize(
    ("setup", "why"),
    [("echo no index; exit 3", "its setup failed"), ("echo >> calc.py", "setup changed calc.py")],
)
def test_a_bad_setup_costs_only_the_workers(farm, repo, setup, why):
    repo.change({**BASE, "reverdict.toml": f"[cluster]\nsetup = '{setup}'"}, HONEST)
    shared = on(farm, repo)
    assert shared.confirmed
    assert why in warned(shared)


def test_a_strangers_change_gets_no_setup_and_stays_confined(farm, repo, confined):
    escapes = f"import contextlib\nwith contextlib.suppress(OSError): open('{farm.site}/b', 'w')\n"
    base = {**BASE, "reverdict.toml": f"{PARALLEL}[cluster]\nsetup = 'touch {farm.site}/a'"}
    repo.change(base, {**HONEST, "test_escape.py": escapes})
    shared = on(farm, repo, seal=None, sandbox="strict")
    assert shared.outcome.checks[0].worker
    assert workers(shared) - {None}
    assert not list(farm.site.iterdir())


def test_probes_run_confined_on_workers_and_a_reproduced_one_is_repeated_here(
    farm, project, confined
):
    case = Case(project)
    (farm.site / "planted").write_text("x")
    held = probe(f"self.assertFalse(__import__('os').path.exists('{farm.site}/planted'))")
    outcome = probed(farm, case, attack(probe()), attack(held, problem="It can see out."))
    shown, harmless = outcome.objections
    assert (shown.probe.result, shown.probe.worker) == ("reproduced", None)
    assert shown.probe.kept_here == "it was reproduced on a worker"
    assert (harmless.probe.result, bool(harmless.probe.worker)) == ("not_reproduced", True)
    assert said(outcome)[0] == "REVISE"
    case.fix()
    assert said(rulings.recheck(outcome.run, **case.at, cluster=farm.address)) == ["CONFIRM"]


def test_a_driver_with_no_sandbox_takes_a_workers_probe(farm, project, confined, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    Case(project).script(attack(probe()))
    groups = ("--seat", "agent", "--thesis", 1, "--critics", 1, "--seals", 1)
    command = ("debate", "Does it halve?", "--seal", UNITTEST, *groups, "--cluster", farm.address)
    (objection,) = json.loads(project.cli(*command, "--json", code=1, env=env).stdout)["objections"]
    assert objection["probe"]["result"] == "reproduced"
    assert objection["probe"]["worker"]
    project.cli("verify", "--all")
