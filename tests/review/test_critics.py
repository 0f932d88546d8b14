"""A review with a model, for real: what its agents are shown, and a host's way through it."""

import json
from pathlib import Path

import pytest

from reverdict.api import driving, experiments, reading, reporting
from reverdict.api.review import ReviewOptions, review
from reverdict.checks.secrets import Masker
from reverdict.engine.debate.reviews import draft_review
from reverdict.engine.paths import Paths
from reverdict.engine.sources import Sources
from reverdict.fsm.errors import Refusal
from reverdict.reports.kinds import page_of
from reverdict.review.dossier import shares
from reverdict.workspace.view import View
from tests.review.repos import BASE, BROKEN, FIXED, HONEST, UNITTEST
from tests.support.answers import critique, verification
from tests.support.probe_cases import UPHELD, attack, probe

PATCH = """\
--- a/calc.py
+++ b/calc.py
@@ -6 +6 @@
-    return n / 2
+    return n // 2 if n % 2 == 0 else n / 2
"""
FORMATS = ("md", "html", "junit", "sarif", "in-toto")


def drafted(repo, **options):
    chosen = ReviewOptions(**{"seal": UNITTEST, "seat": "host"} | options)
    draft = draft_review(Paths.find(repo.root), None, chosen)
    return draft.planned.plan, lambda digest: draft.blobs[digest].decode()


def hosted(repo, **options):
    return review(None, ReviewOptions(seal=UNITTEST, seat="host", **options), repo=repo.root)


def answer(outcome, said, repo):
    """As a host does it, by writing the file that the prompt names."""
    (call,) = outcome.pending
    prompt = Path(call.prompt_file).read_text()
    assert json.dumps(call.answer_file) in prompt
    Path(call.answer_file).write_text(said if isinstance(said, str) else json.dumps(said))
    return prompt, driving.resume(outcome.run, repo=repo.root)


def test_a_host_takes_a_regression_from_a_bad_probe_to_its_patch(repo, confined):
    repo.change(BASE, HONEST).commit("Halve exactly\n\nAs billing asks.")
    outcome = hosted(repo, base="HEAD^")
    Path(outcome.pending[0].answer_file).with_name("seal-1.json").write_text(
        json.dumps(verification())
    )
    _, outcome = answer(outcome, "{}", repo)
    assert "critic-1 was not saved" in outcome.waiting_detail

    cited = {"evidence": "base:calc.py:6", "quote": "return n // 2", "severity": "major"}
    said = critique(attack(probe("("), **cited)) | {"patch": PATCH}
    prompt, outcome = answer(outcome, said, repo)
    assert "As billing asks." in prompt
    assert "-6|     return n // 2\n+6|     return n / 2" in prompt
    assert "test_odd fails without it" in prompt

    mended = attack(probe("self.assertEqual('ab'[calc.half(2)], 'b')"), **cited)
    prompt, outcome = answer(outcome, critique(mended), repo)
    assert "SyntaxError" in prompt
    prompt, outcome = answer(outcome, UPHELD, repo)
    assert "**reproduced, and a regression: it passes on the base**" in prompt
    assert "\n6|     return n // 2" in prompt

    assert (outcome.global_verdict.outcome, outcome.budget.executed) == ("REVISE", 3)
    assert outcome.objections[0].citation == "found"
    for text in (
        str(page_of(outcome, "")),
        *(reporting.report("last", f, repo=repo.root) for f in FORMATS[:4]),
    ):
        assert "passed before the change, and fails now" in text
        assert f"reverdict probes {outcome.run} objection-1 --write" in text
    assert experiments.apply("last", "critic-1", repo=repo.root).result == "passed"
    assert reading.verify(outcome.run, repo=repo.root)


def test_a_confirm_that_a_critic_spoke_against_says_so_in_every_format(repo):
    repo.change(BASE, {"README.md": "Halves."})
    outcome = hosted(repo)
    _, outcome = answer(outcome, critique(attack()), repo)
    assert outcome.global_verdict.outcome == "CONFIRM"
    reports = [reporting.report("last", each, repo=repo.root) for each in FORMATS]
    for text in (str(page_of(outcome, "")), outcome.to_json(), *reports):
        assert "despite 1 objection" in text


def test_a_red_change_asks_nobody(repo):
    outcome = repo.change(BASE, {"calc.py": BROKEN}).review(seat="host").outcome
    assert (outcome.global_verdict.outcome, outcome.budget.executed) == ("REVISE", 0)


def test_a_critic_gets_each_changed_function_entire_with_its_callers(repo):
    filler = "".join(f"def other_{n}():\n    return {n}\n" for n in range(70))
    body = "".join(f"        step_{n} = {n}\n" for n in range(30))
    box = f"class Box:\n    def __init__(self):\n{body}        self.size = 1\n{filler}"
    users = {"use.py": "import box\n\n\ndef pack():\n    return box.Box()\n"}
    key = {"keys.py": 'Box()\nKEY = """-----BEGIN RSA PRIVATE KEY-----\n' + "A" * 64 + '\n"""\n'}
    repo.change(
        BASE | {"box.py": box} | users | key, {"box.py": box.replace("size = 1", "size = 2")}
    )
    plan, read = drafted(repo)
    (share,) = plan.dossier.shares.values()
    assert " 2|     def __init__(self):\n 3|         step_0 = 0\n" in read(share.diff)
    assert "other_50" not in read(share.diff)
    assert read(share.callers) == "=== use.py\n 4| def pack():\n 5|     return box.Box()\n"
    assert "pytest " in plan.dossier.installed


def test_a_large_change_is_split_so_that_every_line_has_a_critic(repo):
    files = {
        f"part_{n}.py": "".join(f"v{n}_{i} = '{'x' * 400}'\n" for i in range(size))
        for n, size in enumerate((250, 100, 100))
    }
    small, _ = drafted(repo.change(BASE, {"calc.py": FIXED}))
    plan, read = drafted(repo.write(files | {"poetry.lock": "# a lock\n" * 9000}))
    diffs = [read(share.diff) for share in plan.dossier.shares.values()]
    assert plan.sizes.critics == len(diffs) == 3
    assert max(map(len, diffs)) < shares.SHARE_CHARS + 100
    shown = {line.partition("| ")[2] for diff in diffs for line in diff.splitlines()}
    assert shown >= {line for text in files.values() for line in text.splitlines()}
    assert plan.dossier.unseen == ("poetry.lock (clipped)",)
    assert plan.estimate.tokens > small.estimate.tokens + sum(map(len, diffs)) / 4
    with pytest.raises(Refusal, match=r"takes 3 critics to read.*--max-calls 4"):
        drafted(repo, max_calls=2)


def test_only_a_model_changes_the_plan_and_writers_come_when_asked_for(repo):
    repo.change(BASE, HONEST)
    assert drafted(repo, seat=())[0].dossier is None
    options = ({}, {"thesis": 2}, {"seat": ["host", "writer=host"]})
    assert [drafted(repo, **each)[0].sizes.thesis for each in options] == [0, 2, 1]


def test_what_can_be_cited(repo):
    gone = {"old.py": "GONE = 1\n", ".env": "TOKEN=hunter2\n"}
    scripts = {".reverdict/scratch/sum.py": "print('cases: 1')\n", ".reverdict/scratch/x.py": "x\n"}
    repo.change(BASE | gone, HONEST | dict.fromkeys(gone)).write(scripts)
    plan, _ = drafted(repo, seal="python .reverdict/scratch/sum.py")
    sources = Sources(View(repo.root), plan, Masker.of_folder(repo.root, ()))
    expected = {
        ("base:old.py:1", "GONE = 1"): "found",
        ("base:calc.py:6", "n / 2"): "wrong_quote",
        ("base:.env:1", "TOKEN"): "no_such_file",
        ("base:../config.toml:1", "seats"): "no_such_file",
        (".reverdict/scratch/sum.py:1", "cases: 1"): "found",
        (".reverdict/scratch/x.py:1", "x"): "no_such_file",
    }
    assert {cited: sources.look_up(*cited) for cited in expected} == expected
    assert [sources.text_at(f"base:{path}:1") for path in gone] == ["1| GONE = 1", ""]
