"""What a review with no model must not pay for."""

import json
import subprocess
import sys

from reverdict.api import debates, reading
from reverdict.fsm.events import CallReserved
from reverdict.fsm.record import digest_of
from tests.review.repos import Repo
from tests.support.project import GREEN

REVIEW_TWICE = """
import json, sys
from reverdict.api.review import ReviewOptions, review
for _ in range(2):
    review(None, ReviewOptions(seal=sys.argv[1]))
print(json.dumps(list(sys.modules)))
"""


def test_a_review_with_no_model_imports_no_library_that_it_does_not_use(project):
    Repo(project.root).change({"README.md": "Old.\n"}, {"README.md": "New.\n"})
    printed = subprocess.check_output([sys.executable, "-c", REVIEW_TWICE, GREEN], cwd=project.root)
    unused = {"jinja2", "sqlalchemy", "sqlite_utils", "reverdict.seats.agents.transport"}
    assert not unused & set(json.loads(printed))


def test_only_a_model_is_given_a_prompt(project):
    debates.debate("Q", debates.DebateOptions(seal=GREEN, seat="critic=agent"), repo=project.root)
    events = (moment.event for moment in reading.events(repo=project.root))
    blank = {(e.seat, e.prompt == digest_of(b"")) for e in events if isinstance(e, CallReserved)}
    assert blank == {("rules", True), ("agent", False)}
