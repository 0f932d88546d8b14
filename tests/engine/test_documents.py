"""A debate about documents, from a false citation to the closing of a fixed objection."""

import json
from pathlib import Path

import pytest

from reverdict.api import debates, driving, reading, rulings
from reverdict.api.debates import DebateOptions
from reverdict.fsm.errors import Refusal
from tests.support.answers import critique, objection, thesis, verification
from tests.support.project import GREEN

UPHELD = verification("REVISE", {"objection-1": "upheld"})


def debate(project, **options):
    sizes = {"seal": GREEN, "seat": "agent", "thesis": 1, "seals": 1}
    return debates.debate("Is it so?", DebateOptions(**sizes | options), repo=project.root)


def test_a_false_citation_can_be_mended_until_the_run_goes_on(project):
    run = debate(project, seat="host").run

    def save(text="It is right.", evidence="a.py:40"):
        said = thesis(text, [{"claim": "x is 1", "evidence": evidence, "quote": "x = 1"}])
        return driving.save(run, "thesis-1", json.dumps(said), repo=project.root)

    assert save().false_citations == ("a.py:40 (wrong_quote)",)
    with pytest.raises(Refusal, match="never replaced"):
        save("It is wrong.", "a.py:1")
    assert save(evidence="b.py:1").false_citations == ("b.py:1 (no_such_file)",)
    assert save(evidence="a.py:1").false_citations == ()
    assert reading.show(run, repo=project.root).status == "waiting"
    assert driving.resume(run, repo=project.root).theses[0].findings[0].citation == "found"
    with pytest.raises(Refusal, match="never replaced"):
        save(evidence="a.py:2")


def test_a_verifier_sees_what_is_cited_and_a_later_debate_inherits_it(project):
    (project.root / "a.py").write_text("x = 1\ny = 2\n")
    project.script({"critic": critique(objection()), "verifier": UPHELD})
    first = debate(project)
    assert "1| x = 1\n2| y = 2" in project.prompt("seal-1")
    project.script({})
    later = debate(project, after=first.run)
    assert "[upheld] It is wrong." in project.prompt("critic-1")
    assert later.global_verdict.reason.startswith(
        "despite 1 objection (earlier-1: ruled dismissed)"
    )


def test_each_context_file_is_emptied_on_its_own(project):
    (project.root / "notes.md").write_text("Nothing reads this.\n")
    outcome = debate(project, context="a.py,notes.md", seal=f"grep -q x a.py && {GREEN}")
    assert outcome.controls[0].finding.files == {"a.py": "check-1", "notes.md": None}
    assert outcome.global_verdict.outcome == "CONFIRM"
    assert any(each.endswith("emptied: notes.md") for each in outcome.global_verdict.warnings)


def test_one_call_closes_an_objection_whose_document_is_mended(project):
    project.script({"critic": critique(objection()), "verifier": UPHELD})
    first = debate(project, context="a.py", seal=f"grep -q x a.py && {GREEN}")
    (project.root / "a.py").write_text("x = 2\n")
    project.script({})
    closed = rulings.recheck(first.run, ask=True, repo=project.root)
    assert (closed.global_verdict.outcome, closed.budget.executed) == ("CONFIRM", 1)
    assert project.prompt("seal-1").count("1| x = 2") == 2
    reading.verify(closed.run, repo=project.root)


def test_a_host_can_be_the_one_who_closes_but_the_rules_cannot(project):
    debate(project, seat=())
    assert "--ask needs a model" in project.cli("recheck", "--ask", code=4).stderr
    project.script({"critic": critique(objection())})
    waiting = debate(project, seat=["agent", "verifier=host"])
    Path(waiting.pending[0].answer_file).write_text(json.dumps(UPHELD))
    driving.resume(waiting.run, repo=project.root)
    (call,) = rulings.recheck(waiting.run, ask=True, repo=project.root).pending
    Path(call.answer_file).write_text(
        json.dumps(verification("CONFIRM", {"objection-1": "dismissed"}))
    )
    assert driving.resume("last", repo=project.root).global_verdict.outcome == "CONFIRM"
