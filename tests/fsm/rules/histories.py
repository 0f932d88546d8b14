"""Plays linked runs through the pure core, in a world of scripted files and measurements."""

from dataclasses import dataclass, field

from reverdict.engine.debate.rulings import Given, rulings_for
from reverdict.fsm.catalog import decode
from reverdict.fsm.debate.events import ControlMeasured, DebatePlanned, ProbeMeasured
from reverdict.fsm.debate.jobs import RunProbe
from reverdict.fsm.debate.probes import FailedCase, ProbeResult, ProbeRun
from reverdict.fsm.plan import Link
from reverdict.fsm.project import Drift
from reverdict.fsm.record import digest_of
from reverdict.fsm.review import results
from reverdict.fsm.review.change import Change, ChangedFile, Review
from reverdict.fsm.review.parts import Notice, Part, Parts, TriedEdit
from reverdict.fsm.rules import check_link
from tests.support.debates import BLOB, RESULTS, Table, plan_of

PROBE = {"files": [{"path": "test_p.py", "content": ""}], "command": "t"}


def ran(status, failed=(), passed=(), **more):
    cases = [FailedCase(test=test, **more) for test in failed]
    return ProbeRun(result=RESULTS[status], failed=cases, passed=passed, output=BLOB)


RED, GREEN = ran("failed", ["p"], ["q"]), ran("passed", [], ["p", "q"])
PROBES = {
    "fails": ProbeResult(runs=[RED, RED]),
    "passes": ProbeResult(runs=[GREEN, GREEN]),
    "flaky": ProbeResult(runs=[GREEN, RED]),
    "passes once": ProbeResult(runs=[GREEN]),
    "skipped": ProbeResult(runs=[ran("passed", [], ["q"])] * 2),
    "breaks another": ProbeResult(runs=[ran("failed", ["q"], ["p"])] * 2),
    "unloadable": ProbeResult(runs=[ran("error", [], ["p"])]),
    "hangs": ProbeResult(runs=[GREEN, ran("timeout", [], ["p"])]),
    "not run": ProbeResult(not_run="no sandbox"),
}


@dataclass
class World:
    """The tree and the machine, as one run finds them."""

    checks: dict = field(default_factory=dict)
    probe: str = "fails"
    source: int = 0
    """The version of the changed file, which every objection cites."""
    rest: int = 0
    revert: str = "red"
    moves: bool = False

    @property
    def plan(self):
        file = ChangedFile(path="a.py", old="old", new=f"new {self.source}", kinds=["source"])
        review = Review(change=Change(base="b", base_name="main", files=[file]), diff=BLOB)
        return {"tree": digest_of(b"%d %d" % (self.source, self.rest)), "review": review}

    def play(self, plan, id_, script=None):
        # As the log would give it back.
        plan = decode("debate_planned", 1, DebatePlanned(plan=plan).as_json().encode()).plan
        drift = Drift(changed=["a.py (edited)"], changed_count=1) if self.moves else Drift()
        cited = {f"{kind}-{n}": f"100644 {self.source}" for kind in KINDS for n in range(9)}
        return Table(plan, script or {}, self.checks, drift, id_, self.finish, cited).play()

    def finish(self, job):
        if isinstance(job, RunProbe):
            return ProbeMeasured(objection=job.objection, result=PROBES[self.probe])
        witness = results.Witness(check="check-1", test="t", how="fails")
        reverts = {
            "red": results.Revert(witnesses=[witness]),
            "green": results.Revert(),
            "not run": results.NotRun(cause="no time", fix="Give it some."),
        }
        noticed = TriedEdit(line=1, before="+", after="-", notice=Notice(test="t", by="assertion"))
        part = Part(path="a.py", name="f", first=1, last=2, state="edited", breaks=[noticed])
        finding = {
            "rerun": results.Rerun(),
            "base_tests": results.BaseTests(),
            "canary": results.Canary(),
            "parts": Parts(parts=[part]),
            "revert": reverts[self.revert],
        }[job.control]
        result = results.ControlResult(control=job.control, scope=job.scope, finding=finding)
        return ControlMeasured(result=result)


KINDS = ("objection", "earlier")


def review(script=None, world=None, **plan):
    world = world or World()
    return world.play(plan_of(more=world.plan, **{"thesis": 1, "seals": 1} | plan), "r", script)


def linked(parent, how, world, script=None, new=(), **changed):
    run = parent.run
    link = {"parent": Link(run=run.id, head="h"), "carried": run.rules.carry(run, "h", how)}
    plan = run.plan.model_copy(
        update=link | changed | {"rulings": (*run.rules.inherited_rulings(run), *new)}
    )
    child = world.play(plan, f"{run.id}r", script)
    check_link(run, child.run)
    return child


def recheck(parent, world):
    return linked(parent, "recheck", world, **world.plan)


def after(parent, world, script=None):
    return linked(parent, "after", world, script, **world.plan)


def rule(parent, id_, ruling="dismissed"):
    (given,) = rulings_for(parent.run, Given([id_], ruling, "I looked.", "me", "test"))
    return linked(parent, "rule", World(), new=[given])
