"""A run as SARIF 2.1.0: a result for each reason, at the lines that it concerns."""

import hashlib
import re
from typing import Any
from urllib.parse import quote

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.record import to_json, to_utf8
from reverdict.fsm.run import RunStatus
from reverdict.reports.data import ReportData
from reverdict.reports.places import Place
from reverdict.reports.plain import one_line
from reverdict.reports.problems import Problem, problems_of

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_PLACES = 20


def sarif(data: ReportData) -> str:
    outcome, headline, problems = data.outcome, data.headline, problems_of(data)
    rules = {problem.code: _rule(problem) for problem in problems}
    warnings = outcome.warnings if outcome.kind == "council" else ()
    if outcome.kind == "debate" and (verdict := outcome.global_verdict):
        warnings = (*verdict.warnings, *verdict.limits)
    driver = {"name": "Reverdict", "version": one_line(data.run.plan.tool_version)}
    fallback = _fallback(data)
    run = {
        "tool": {"driver": driver | {"rules": list(rules.values())}},
        "automationDetails": {"id": f"reverdict/{headline.kind}/{outcome.run}"},
        "invocations": [
            {
                "executionSuccessful": outcome.status is RunStatus.FINISHED,
                "toolExecutionNotifications": [
                    {"level": "note", "message": _message(warning)} for warning in warnings
                ],
            }
        ],
        "results": [_result(each, list(rules).index(each.code), fallback) for each in problems],
        "properties": {
            "run": outcome.run,
            "head": outcome.head,
            "outcome": headline.word,
            "headline": one_line(headline.line),
            "question": one_line(headline.question),
            "scope": headline.scope,
        }
        | ({"tree": outcome.tree} if outcome.kind == "debate" else {}),
    }
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return data.anonymous(f"{to_json(document, indent=2)}\n")


def _level(problem: Problem) -> str:
    return "error" if problem.outcome == Verdict.REVISE else "warning"


def _rule(problem: Problem) -> dict[str, Any]:
    words = problem.code.replace("_", " ").capitalize()
    return {
        "id": problem.code,
        "shortDescription": {"text": words},
        "fullDescription": {"text": f"{words}. That makes a run {problem.outcome}."},
        "help": {"text": "Each result says what would settle it."},
        "defaultConfiguration": {"level": _level(problem)},
    }


def _result(problem: Problem, rule_index: int, fallback: Place) -> dict[str, Any]:
    first, *others = problem.places or (fallback,)
    identity = hashlib.sha256(to_utf8(f"{problem.id}\n{first.path}")).hexdigest()
    detail = one_line(problem.detail, most=2000).removesuffix(".")
    return {
        "ruleId": problem.code,
        "ruleIndex": rule_index,
        "level": _level(problem),
        "message": _message(f"{detail}. {one_line(problem.settle, most=1000)}"),
        "locations": [_location(first)],
        "relatedLocations": [
            {"id": number, **_location(place)}
            for number, place in enumerate(others[:_MOST_PLACES], start=1)
        ],
        # GitHub reads only the second. A hash of the line itself would open a new alert at each
        # edit, and make one alert of two reasons that share a line.
        "partialFingerprints": {
            "reverdictReason/v1": identity,
            "primaryLocationLineHash": f"{identity[:16]}:1",
        },
        "properties": {
            "reason": one_line(problem.id),
            "outcome": problem.outcome,
            "events": list(problem.events),
        },
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, brackets make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(text, most=4000))
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", escaped)}


def _location(place: Place) -> dict[str, Any]:
    uri = quote(place.path, errors="surrogateescape")
    region = {"startLine": place.first or 1, "endLine": place.last or place.first or 1}
    artifact = {"uri": uri, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _fallback(data: ReportData) -> Place:
    """GitHub refuses a result with no location, so one about the whole run gets the nearest."""
    outcome = data.outcome
    change = outcome.change if outcome.kind == "debate" else None
    changed = sorted(change.files, key=lambda file: not file.lines) if change else []
    places = [Place(file.path, file.lines[0][0] if file.lines else None) for file in changed]
    paths = (*(file.path for file in data.run.plan.context), "reverdict.toml", "README.md")
    known = (place for place in (*places, *map(Place, paths)) if place.path in data.files)
    return next(known, Place(min(data.files, default="reverdict.toml")))
