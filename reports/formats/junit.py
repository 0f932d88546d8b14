"""A run as JUnit XML: a failure for each reason, and a pass for each check that raised none."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reverdict.fsm.checks import CheckStatus
from reverdict.reports.data import ReportData
from reverdict.reports.failures import failures_in_full
from reverdict.reports.messages.checks import tally
from reverdict.reports.plain import one_line, printable
from reverdict.reports.problems import UNFINISHED, Problem, problems_of

_NO_XML = re.compile("[\ufffe\uffff]")
_TAIL_CHARS = 20_000


def junit(data: ReportData) -> str:
    outcome, headline, problems = data.outcome, data.headline, problems_of(data)
    suite = Element("testsuite", name=f"reverdict {headline.kind}")
    facts = {"run": outcome.run, "head": outcome.head, "outcome": headline.word}
    facts |= {"question": headline.question, "scope": headline.scope}
    facts |= {"tree": outcome.tree} if outcome.kind == "debate" else {}
    properties = SubElement(suite, "properties")
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=_line(value))
    if not problems:
        SubElement(_case(suite, "verdict", headline.word), "system-out").text = _text(headline.line)
    for problem in problems:
        _add_problem(suite, data, problem)
    blamed = {problem.subject for problem in problems}
    if outcome.kind == "debate":
        for check in outcome.checks:
            if check.status is CheckStatus.PASSED and check.id not in blamed:
                case = _case(suite, "checks", f"{check.id}: {check.command}", check.duration_s)
                SubElement(case, "system-out").text = tally(check)
    seconds = (data.entries[-1].at - data.entries[0].at).total_seconds()
    totals = {
        "tests": str(len(suite.findall("testcase"))),
        "failures": str(len(suite.findall("testcase/failure"))),
        "errors": str(len(suite.findall("testcase/error"))),
        "time": f"{max(seconds, 0):.3f}",
    }
    suite.attrib |= totals | {"timestamp": f"{data.entries[0].at:%Y-%m-%dT%H:%M:%S}"}
    root = Element("testsuites", totals, name="reverdict")
    root.append(suite)
    indent(root)
    return data.anonymous(f"{tostring(root, 'utf-8', xml_declaration=True).decode()}\n")


def _add_problem(suite: Element, data: ReportData, problem: Problem) -> None:
    case = _case(suite, "reasons", problem.id)
    if problem.places:
        case.set("file", _line(problem.places[0].path))
    tag = "error" if problem.code == UNFINISHED else "failure"
    fault = SubElement(case, tag, type=problem.outcome, message=_line(problem.detail))
    events = ", ".join(map(str, problem.events))
    fault.text = _text(
        f"{problem.detail}\n\nWhat would settle it: {problem.settle}\nEvents: {events}"
    )
    for check in data.outcome.checks if data.outcome.kind == "debate" else ():
        if check.id == problem.subject:
            case.set("time", f"{check.duration_s:.3f}")
            said = failures_in_full(check)[:_TAIL_CHARS]
            SubElement(case, "system-out").text = _text(
                data.text(check.output)[-_TAIL_CHARS:] + said
            )


def _case(suite: Element, group: str, name: str, seconds: float = 0) -> Element:
    attributes = {"classname": f"reverdict.{group}", "name": _line(name), "time": f"{seconds:.3f}"}
    return SubElement(suite, "testcase", attributes)


def _line(text: str) -> str:
    return _text(one_line(text, most=500))


def _text(text: str) -> str:
    # GitLab and Jenkins take this mark for the name of a file to publish.
    text = text.replace("\r\n", "\n").replace("[[ATTACHMENT|", "[[ ATTACHMENT|")
    return _NO_XML.sub(lambda found: ascii(found[0])[1:-1], printable(text))
