"""The steps of the GitHub Action. Each reads its job from the runner's variables.

The job that reviews hands the job that posts one bundle. That job verifies it and renders it anew,
so whatever the change's code did to it, only text is posted. Trouble with GitHub's API is returned
as a warning: it never changes a verdict.
"""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reverdict.api import bundles, reading, reporting
from reverdict.engine.outputs import write_output
from reverdict.engine.paths import PathName
from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.fsm.record import to_json, to_utf8
from reverdict.integrations.github.client import GitHub, connect
from reverdict.integrations.github.comment import comment, no_verdict_comment
from reverdict.integrations.github.job import ActionsJob, append_to, variable
from reverdict.integrations.github.posting import put_comment, put_sarif
from reverdict.integrations.github.rulings import gather_rulings
from reverdict.reports.debate.outcome import DebateOutcome

__all__ = ["ReviewTarget", "fetch_rulings", "keep_results", "publish", "subject"]

BUNDLE = "review.tar.gz"
_DESCRIPTION_CHARS = 16_000


@dataclass(frozen=True)
class ReviewTarget:
    claim: str | None
    base: str | None
    """None leaves it to `review`, which knows a pull request's target branch."""
    refactor: bool
    description: str = ""


class _Fetched(BaseModel):
    """What the step with the token hands the step without. `review --rulings` reads it as it is."""

    rulings: list[dict[str, str]] = []
    title: str = ""
    labels: list[str] = []


def subject(rulings_file: PathName, refactor_label: str = "") -> ReviewTarget:
    """What this job is to review. Refuses an event on which no change's code should run."""
    job = ActionsJob.current()
    job.require_unprivileged()
    try:
        fetched = _Fetched.model_validate_json(Path(rulings_file).read_bytes())
    except (OSError, ValidationError):
        fetched = _Fetched()  # `review` takes other forms too, and says what is wrong with one
    title = job.pull_request.title if job.pull_request else fetched.title
    body = (job.pull_request.body or "").replace("\0", "") if job.pull_request else ""
    if len(body) > _DESCRIPTION_CHARS:  # between words, as half of a secret would not be masked
        body = " ".join(body[:_DESCRIPTION_CHARS].split()[:-1]) + " …"
    return ReviewTarget(
        description=body.strip(),
        claim=title.strip() or None,
        base=job.merge_group.base_sha if job.merge_group else None,
        refactor=refactor_label.casefold() in map(str.casefold, fetched.labels),
    )


def fetch_rulings(file: PathName) -> list[str]:
    """Write the pull request's rulings, title and labels: all, or none. Returns warnings."""
    job = ActionsJob.current()
    try:
        fetched, warnings = _fetch(job)
    except Refusal as failure:
        fetched, warnings = _Fetched(), [f"No ruling or label counts. {failure}"]
    write_output(file, to_utf8(to_json(fetched.model_dump(), indent=2)))
    return warnings


def _fetch(job: ActionsJob) -> tuple[_Fetched, list[str]]:
    group = job.merge_group
    if job.number is None:
        if group:
            raise Refusal(f"The queue's branch {group.head_ref} names no pull request.")
        return _Fetched(), []
    with connect() as github:
        gathered, pull = gather_rulings(github, job.number), github.pull_request(job.number)
    fetched = _Fetched(rulings=gathered.rulings)
    # A ruling's digest binds it to what was seen. A label would cover the others' changes too.
    if group is None or group.is_one_pull_request:
        fetched.title, fetched.labels = pull.title, [label.name for label in pull.labels]
    return fetched, [f"Not a ruling: {why}" for why in gathered.ignored]


def keep_results(results: PathName, folder: str, *, db: PathName) -> None:
    """Write the last run's bundle and reports, the job's summary and the step's output."""
    bundle = Path(results, BUNDLE)
    bundles.export("last", bundle, repo=folder, db=db)
    outcome = _outcome(bundle)
    write_output(Path(results, "outcome.json"), to_utf8(f"{outcome.to_json()}\n"))
    reporting.report(bundle, "html", file=Path(results, "report.html"))
    append_to("GITHUB_STEP_SUMMARY", _comment(bundle, outcome, _tidy(folder), ActionsJob.current()))
    verdict = outcome.global_verdict
    append_to("GITHUB_OUTPUT", f"verdict={verdict.outcome if verdict else ''}")


def publish(results: PathName, folder: str = ".", *, sarif: bool = True) -> list[str]:
    """Post or update the comment, and upload the SARIF. Returns warnings."""
    job, bundle, folder = ActionsJob.current(), Path(results, BUNDLE), _tidy(folder)
    try:
        body, is_judged = _comment(bundle, _outcome_of_this_job(bundle), folder, job), True
    except (Refusal, BrokenLog) as error:
        body, is_judged = no_verdict_comment(folder, str(error), _commit(job), job.url), False

    def post(github: GitHub) -> None:
        # An older push's job can end after a newer one's.
        if (asked := job.pull_request) and github.pull_request(asked.number).head == asked.head:
            put_comment(github, asked.number, folder, body)

    def upload(github: GitHub) -> None:
        # A queue's branch is deleted as soon as its required checks end.
        if sarif and is_judged and not job.merge_group:
            put_sarif(github, folder, reporting.report(bundle, "sarif"))

    return [
        *_attempt(post, "The comment was not posted; the review job's summary has it"),
        *_attempt(upload, "The SARIF was not uploaded"),
    ]


def _attempt(action: Callable[[GitHub], None], otherwise: str) -> list[str]:
    try:
        with connect() as github:
            action(github)
    except Refusal as failure:
        return [f"{otherwise}. {failure}"]
    return []


def _outcome(bundle: Path) -> DebateOutcome:
    outcome = reading.show(bundle)
    if outcome.kind != "debate" or outcome.change is None:
        raise Refusal("The bundle holds no review.")
    return outcome


def _outcome_of_this_job(bundle: Path) -> DebateOutcome:
    if not bundle.is_file():
        raise Refusal("The review job ended without a result. Its log says why.")
    outcome, job = _outcome(bundle), ActionsJob.current()
    if outcome.commit not in (variable("GITHUB_SHA"), _commit(job)):
        raise Refusal("The review job judged another commit than this one.")
    return outcome


def _comment(bundle: Path, outcome: DebateOutcome, folder: str, job: ActionsJob) -> str:
    return comment(folder, reporting.report(bundle, "md"), outcome, _commit(job), job.url)


def _commit(job: ActionsJob) -> str:
    """The one that people see in the pull request, not the merge that was checked out."""
    return job.pull_request.head.sha if job.pull_request else variable("GITHUB_SHA")


def _tidy(folder: str) -> str:
    return posixpath.normpath(folder)
