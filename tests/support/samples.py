"""Real runs to report on. The engine, git and the checks are real; the agents are scripted."""

import asyncio
import json
import os
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from reverdict.api import councils, reporting, rulings
from reverdict.api.councils import CouncilOptions
from reverdict.api.debates import DebateOptions
from reverdict.api.review import ReviewOptions
from reverdict.engine import lifecycle
from reverdict.engine.debate.questions import draft_debate
from reverdict.engine.debate.reviews import draft_review
from reverdict.engine.paths import Paths
from reverdict.fsm.seats import Receipt
from reverdict.seats.contract import Answered
from tests.review.repos import BASE, BROKEN, HONEST, TEST_ADD, TEST_ODD, UNITTEST, Repo
from tests.support import answers
from tests.support.council_answers import council_answer

SEATS = ("north", "south", "east")
HOSTILE = (
    "<script>window.pwned=1</script><img src=x onerror=window.pwned=1></details></pre> "
    "@octocat #12 [link](http://x.invalid) ![](http://x.invalid/i) **bold** www.x.invalid "
    "\x1b[31mred\x1b]0;title\x07 \u202eflip \ufffe ]]> &amp; {0} {{7*7}} $x$ :tada: `a|b` ``` `\n"
    "# heading\n```\n<b>out</b> @octocat\n- [ ] task\n[[ATTACHMENT|/etc/hostname]]"
)


@dataclass
class Sample:
    root: Path
    outcome: object

    def report(self, format, **options):
        return reporting.report(self.outcome.run, format, repo=self.root, **options)


@dataclass
class Seats:
    """`script` maps a label or a role to an answer or raw text. `pace` is a call's seconds."""

    script: dict = field(default_factory=dict)
    pace: float = 0
    usual: object = lambda request: answers.agreeable(request.role, request.assigned)

    def __call__(self, spec, view):
        return _Seat(self, spec)


@dataclass
class _Seat:
    seats: Seats
    spec: object

    async def ask(self, request, on_backoff):
        script = self.seats.script
        said = script.get(request.label, script.get(request.role, self.seats.usual))
        said = said(request) if callable(said) else said
        seconds = self.seats.pace * random.Random(request.label).uniform(0.5, 1.5)
        await asyncio.sleep(seconds)
        receipt = Receipt(
            status="verified",
            observed_model=self.spec.model,
            input_tokens=2000,
            output_tokens=300,
            cost_usd=0.01,
            duration_s=seconds,
        )
        return Answered(said if isinstance(said, str) else json.dumps(said), receipt, "context")

    async def close(self):
        pass


def _planned(root, plan):
    config = root.parent / f"{root.name}.toml"
    argv = 'argv = ["true", "private-argument"]'
    config.write_text(
        "".join(f'[seats.{n}]\nkind = "command"\nmodel = "scripted-{n}"\n{argv}\n' for n in SEATS)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REVERDICT_CONFIG", str(config))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        return Sample(root, asyncio.run(plan(Paths.find(root))))


def debate(root, seats=None, question="Is it right?", **options):
    root.mkdir(parents=True, exist_ok=True)
    (root / "a.py").write_text("x = 1\n")
    chosen = DebateOptions(**{"seal": "echo 'cases: 2'", "seat": SEATS[:2]} | options)

    def plan(paths):
        draft = draft_debate(paths, question, chosen)
        return lifecycle.start(paths, draft, open_seat=seats or Seats())

    return _planned(root, plan)


def council(root, script=None, pace=0, question="Should we rewrite it?", **options):
    root.mkdir(parents=True, exist_ok=True)
    script = script or {}

    def answer(request):
        said = script.get(request.label, script.get(request.role, {}))
        said = said(request) if callable(said) else said
        usual = council_answer(request.role, request.label, request.assigned)
        return said if isinstance(said, str) else usual | said

    def plan(paths):
        planned = councils.preview(question, CouncilOptions(**{"seat": SEATS} | options), repo=root)
        councils.approve(planned.run, planned.fingerprint, repo=root)
        return lifecycle.carry_on(paths, planned.run, {}, None, Seats({}, pace, answer))

    return _planned(root, plan)


REFUNDS = """
    def refund(order, amount):
        \"\"\"Pay back part of an order, in cents.\"\"\"
        if amount <= 0:
            raise ValueError("a refund must be positive")
        order["refunded"] += amount
        return order["total"] - order["refunded"]
"""
CAPPED = REFUNDS.replace(
    '        order["refunded"] +=',
    '        if amount > order["total"]:\n'
    '            raise ValueError("a refund cannot exceed the order")\n'
    '        order["refunded"] +=',
)
RECEIPTS = """
    def line(amount):
        return f"Refunded {amount / 100:.2f}"
"""
TESTS = """
    import unittest

    import receipts
    from refunds import refund


    class RefundTest(unittest.TestCase):
        def test_part(self):
            self.assertEqual(refund({"total": 5000, "refunded": 0}, 2000), 3000)

        def test_receipt(self):
            self.assertEqual(receipts.line(2000), "Refunded 20.00")
"""
NEW_TEST = """
        def test_too_much(self):
            with self.assertRaises(ValueError):
                refund({"total": 5000, "refunded": 0}, 6000)
"""
_CAP = {"evidence": "refunds.py:5", "quote": 'if amount > order["total"]:'}
_PROBE = """import unittest

from refunds import refund


class TwiceTest(unittest.TestCase):
    def test_twice(self):
        order = {"total": 5000, "refunded": 4000}
        with self.assertRaises(ValueError):
            refund(order, 4000)
"""
_PATCH = """--- a/refunds.py
+++ b/refunds.py
@@ -4,3 +4,3 @@
         raise ValueError("a refund must be positive")
-    if amount > order["total"]:
+    if amount > order["total"] - order["refunded"]:
         raise ValueError("a refund cannot exceed the order")
"""
MENDED = CAPPED.replace('> order["total"]:', '> order["total"] - order["refunded"]:')
_ARGUED = {
    "thesis-1": answers.thesis(
        "The new guard rejects a refund above the order's total, and a new test holds it.",
        [{"claim": "The guard comes before any money moves.", **_CAP}],
    ),
    "thesis-2": answers.thesis(
        "The cap is sound. The thousands separator on receipts is unrelated, and harmless.",
        [{"claim": "Refunds are locked.", "evidence": "refunds.py:2", "quote": "with lock:"}],
    ),
    "critic-1": answers.critique(
        answers.objection(
            problem="The cap ignores earlier refunds, so two refunds of 4,000 on an order of "
            "5,000 both go through.",
            fix='Compare with what is left: `order["total"] - order["refunded"]`.',
            probe={
                "files": [{"path": "test_twice.py", "content": _PROBE}],
                "command": "python -m unittest test_twice",
            },
            **_CAP,
        )
    ),
    "critic-2": answers.critique(
        answers.objection(
            "thesis-2",
            "minor",
            "No test has an amount large enough to show the separator.",
            type="bad_measurement",
            evidence="receipts.py:2",
            quote="{amount / 100:,.2f}",
            fix="Test an amount of 100,000 cents or more.",
        )
    ),
    "synthesis-1": {
        "revised_thesis": "The guard stops one oversized refund, but not several that add up.",
        "patch": _PATCH,
        "responses": [
            {
                "objection": "objection-1",
                "outcome": "accepted",
                "reason": "It never reads `refunded`.",
            }
        ],
    },
    "verifier": {
        "verdict": "REVISE",
        "rulings": [
            {
                "objection": "objection-1",
                "ruling": "upheld",
                "reason": "The balance can go negative.",
            }
        ],
        "measurement_limit": "No test makes a second refund on one order.",
        "rationale": "The tests pass, but the claim does not hold for repeated refunds.",
    },
}


def revised_review(root, pace=0, mutants=False):
    """Green, witnessed tests, and an upheld objection."""
    base = {"refunds.py": REFUNDS, "receipts.py": RECEIPTS, "test_refunds.py": TESTS}
    change = {
        "refunds.py": CAPPED,
        "receipts.py": RECEIPTS.replace(":.2f", ":,.2f"),
        "test_refunds.py": TESTS + NEW_TEST,
    }
    Repo(root).change(base, change)
    options = ReviewOptions(
        seal=UNITTEST, seat=SEATS[:2], thesis=2, critics=2, rounds=2, mutants=mutants
    )

    def plan(paths):
        draft = draft_review(paths, "A customer can never be refunded more than they paid", options)
        return lifecycle.start(paths, draft, open_seat=Seats(_ARGUED, pace))

    return _planned(root, plan)


def large_debate(root, size=500, pace=0):
    """Twice `size` calls, with a fallen writer and an upheld objection among them."""

    def critic(request):
        (thesis,) = request.assigned["theses"]
        grave = "blocking" if thesis == "thesis-20" else "minor"
        return answers.critique(*[answers.objection(thesis, grave)] * thesis.endswith("0"))

    def verifier(request):
        return answers.verification(
            "CONFIRM", dict.fromkeys(request.assigned["objections"], "upheld")
        )

    script = {"critic": critic, "verifier": verifier, "thesis-7": "not JSON"}
    sizes = {"thesis": size, "critics": size, "max_calls": 3 * size, "jobs": 32}
    return debate(root, Seats(script, pace), seat=SEATS, **sizes)


def hostile_debate(root):
    """Every field that a user, an agent or a check controls holds markup and escapes."""
    root.mkdir(parents=True)
    (root / "<b>@octocat.txt").write_bytes(HOSTILE.encode() + b"\xff\xfe\x00\xed\xa0\x80")
    said = f"{HOSTILE} \ud800"
    cited = {"evidence": said, "quote": said}
    script = {
        "writer": answers.thesis(said, [{"claim": said, **cited}]) | {"risks": [said]},
        "thesis-2": said,
        "critic": answers.critique(
            answers.objection(problem=said, fix=said, **cited), answers.objection(said, "minor")
        ),
        "verifier": answers.verification("REVISE")
        | {"rationale": said, "measurement_limit": said}
        | {"rulings": [{"objection": "objection-1", "ruling": "upheld", "reason": said}]},
    }
    seal = "cat '<b>@octocat.txt'; echo `echo '<i>'`; exit 1"
    return debate(root, Seats(script), f"{HOSTILE} \udcff", seal=seal, seals=1)


def hostile_council(root):
    said = f"{HOSTILE} \ud800"
    point = [{"id": "<b>", "text": said}]
    script = {
        "opening": {"answer": said, "key_points": [said]},
        "organizer": {"consensus": point, "blind_spots": point},
        "synthesis": dict.fromkeys(("recommendation", "reasoning", "next_step"), said)
        | {"dissent": [said], "testable_claims": [{"claim": said, "command": said}]},
    }
    return council(root, script, question=HOSTILE)


def keygen(path, *options, passphrase=""):
    """A key pair from the real ssh-keygen. Returns the private key's path."""
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path, *options]
    subprocess.run(command, check=True)
    return path


def confirmed(root):
    return debate(root)


def waiting(root):
    return debate(root, seat="host")


def held_council(root):
    return council(root, {"opening-2": "not JSON"})


def unapproved_council(root):
    root.mkdir(parents=True)

    async def plan(paths):
        options = CouncilOptions(seat=SEATS)
        return await asyncio.to_thread(councils.preview, "Should we?", options, repo=root)

    return _planned(root, plan)


def wordy_council(root):
    long = "Profile the import first, and keep the numbers. " * 12 + "Do NOT start the rewrite."
    return council(root, {"synthesis": {"next_step": long, "would_reverse": long}})


def linked(root):
    """A REVISE, then a person's ruling, then a recheck after an edit."""
    verifier = answers.verification("REVISE", {"objection-1": "upheld"})
    script = {"critic-1": answers.critique(answers.objection()), "verifier": verifier}
    debate(root, Seats(script), seals=1)
    rulings.rule("last", "objection-1", ruling="dismissed", reason=HOSTILE, by="@lead", repo=root)
    (root / "b.py").write_text("y = 2\n")
    return Sample(root, rulings.recheck(repo=root))


def unwitnessed_review(root):
    base = {"refunds.py": REFUNDS, "receipts.py": RECEIPTS, "test_refunds.py": TESTS}
    change = {"refunds.py": CAPPED, "new one.py": "def f():\n    return '''\n++ b/x\n'''\n"}
    return Sample(root, Repo(root).change(base, change).review().outcome)


def example_review(root):
    """That of `examples/review`."""
    folder = Path(__file__).parents[2] / "examples" / "review"
    before, after = (
        {file.name: file.read_text() for file in (folder / side).glob("*.py")}
        for side in ("before", "after")
    )
    claim = "Ship an order of exactly 50.00 for free"
    return Sample(root, Repo(root).change(before, after).review(None, claim).outcome)


def red_review(root):
    """61 tests fail."""
    tests = "".join(TEST_ADD.replace("test_add", f"test_add_{n}") for n in range(60))
    repo = Repo(root).change(
        BASE | {"test_calc.py": BASE["test_calc.py"] + tests}, {"calc.py": BROKEN}
    )
    return Sample(root, repo.review(None).outcome)


def wide_review(root):
    """Of 60 files, the last in the alphabet holds the change. One diff is too long to keep."""
    notes = {f"docs/note-{n:02}.md": f"Note {n}\n" for n in range(56)}
    notes["docs/long.md"] = "A line of the manual.\n" * 2000
    zone = "def zone(km):\n    if km > 100:\n        return 'far'\n    return 'near'\n"
    imports = BASE["test_calc.py"].replace("import calc", "import calc, zones") + TEST_ODD
    change = HONEST | notes | {"zones.py": zone, "test_calc.py": imports}
    return Sample(root, Repo(root).change(BASE, change).review(None).outcome)


EVERY = (
    *("confirmed", "waiting", "linked", "revised_review", "unwitnessed_review"),
    "example_review",
    *("hostile_debate", "council", "held_council", "hostile_council"),
)
