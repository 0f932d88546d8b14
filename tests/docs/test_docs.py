"""The docs say what the code does."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from docs.generate import DOCS, generated
from reverdict.api import debates, driving
from reverdict.api.debates import DebateOptions
from tests.ecosystems.test_captures import ROWS, SETTLED, result_of
from tests.support.answers import critique, objection
from tests.support.councils import Chamber
from tests.support.project import GREEN

CHECKOUT = DOCS.parent
PAGES = [*CHECKOUT.glob("*.md"), *DOCS.glob("*.md"), *CHECKOUT.glob("examples/*/README.md")]


def test_generated_parts_are_current():
    stale = [path.name for path, text in generated() if path.read_text("utf-8") != text]
    assert not stale, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_captures_that_the_score_leaves_out_are_read_as_the_checks_page_says(tmp_path):
    left_out = [row for row in ROWS if row not in SETTLED]
    assert (len(ROWS), len(left_out)) == (285, 12)
    statuses = {result_of(row, tmp_path).status for row in left_out}
    assert statuses == {"uncounted", "empty", "incomplete"}


def test_outcomes_fit_the_published_schema(project):
    project.script({"critic-1": critique(objection()), "thesis-2": {"exit": 1}})
    outcomes = [
        debates.debate("Q", DebateOptions(seal=GREEN, seat="agent", rounds=2), repo=project.root),
        debates.debate("Q", DebateOptions(seat="host"), repo=project.root),
        driving.cancel("last", repo=project.root),
        Chamber(project).preview(),
        Chamber(project, profile="lean").sit(),
    ]
    schema = json.loads((DOCS / "outcome.schema.json").read_text("utf-8"))
    for outcome in outcomes:
        jsonschema.validate(json.loads(outcome.to_json()), schema)


@pytest.mark.slow
def test_the_demo_gives_the_verdicts_that_it_promises():
    tour = subprocess.run([Path(CHECKOUT, "examples/demo.sh")], capture_output=True, text=True)
    assert tour.returncode == 0, tour.stderr
    verdicts = re.findall(r"(?m)^(CONFIRM|REVISE|INCONCLUSIVE) ", tour.stdout)
    assert verdicts[-4:] == ["REVISE", "CONFIRM", "INCONCLUSIVE", "REVISE"]
