"""The pull request comment around a Markdown report, and the lines that GitHub's runner reads."""

from urllib.parse import quote

from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.formats.markdown import MARKER, next_block
from reverdict.reports.markup import block, code, inline
from reverdict.reports.plain import one_line
from reverdict.reports.summary.steps import next_steps

COMMAND = "/reverdict"
_MOST_OFFERS = 10
_MOST_ID_CHARS = 200


def comment_opening(folder: str) -> str:
    return f"{MARKER}\n<!-- folder {quote(folder)} -->\n"


def comment(folder: str, report: str, outcome: DebateOutcome, commit: str, job_url: str) -> str:
    """The report's commands need the job's log, so what a reader can do here takes their place."""
    body = report.removeprefix(MARKER).strip()
    if commands := next_block(next_steps(outcome)):
        before, _, after = body.partition(commands)
        body = f"{before.rstrip()}\n\n{_next(outcome)}{after}"
    return comment_opening(folder) + f"{body}\n\n{_origin(folder, commit, job_url)}"


def no_verdict_comment(folder: str, why: str, commit: str, job_url: str) -> str:
    """It takes the place of an earlier push's verdict, which must not stand for this one."""
    parts = ("## ⚠️ Reverdict: no verdict", inline(why, most=600), _origin(folder, commit, job_url))
    return comment_opening(folder) + "\n\n".join(parts)


def warning(text: str) -> str:
    return f"::warning title=Reverdict::{one_line(text, most=1000).replace('%', '%25')}"


def _next(outcome: DebateOutcome) -> str:
    reasons = outcome.global_verdict.reasons if outcome.global_verdict else ()
    lines = [
        f"{COMMAND} dismiss {one_line(reason.id)} {reason.content} "
        for reason in reasons
        if reason.content and len(reason.id) <= _MOST_ID_CHARS
    ]
    parts = ["### Next", "Push a fix, and it is reviewed again."] if reasons else []
    if lines:
        parts[-1] += (
            " Or, if this is as intended, a maintainer can start a comment with the line, add the "
            "reason at its end, and re-run the workflow. It holds until that part of the change is "
            "edited."
        )
        parts.append(block("\n".join(lines[:_MOST_OFFERS])))
    if any(each.is_shown_by_test for each in outcome.objections):
        parts.append("To run or keep the critic's test, import the job's bundle.")
    return "\n\n".join(parts)


def _origin(folder: str, commit: str, job_url: str) -> str:
    where = "" if folder == "." else f" in {code(folder, most=200)}"
    return f"<sub>For {code(commit[:12])}{where}. [The job, and its bundle]({job_url}).</sub>\n"
