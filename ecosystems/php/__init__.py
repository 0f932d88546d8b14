"""PHP. PHPUnit's summary follows the `Time:` line, which follows all that the tests printed."""

import re
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED, labelled_counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.ecosystem import Ecosystem
from reverdict.ecosystems.members import grammars_of
from reverdict.ecosystems.php.language import Php
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack
from reverdict.ecosystems.runner import CALL, Invocation, Runner
from reverdict.ecosystems.tables import table
from reverdict.ecosystems.tasks import Purpose

_HEADER = r"PHPUnit \d[\w.-]* .*by Sebastian Bergmann"
_TIME = r"Time: .+, Memory: "
_OK = rf"OK \(({NUMBER}) tests?, \d+ assertions?\)$"
_TOTALS = r"Tests: \d+, Assertions: \d+"
_MARKS = re.compile(r"([.FEWRSIDN]+)(?: +\d+ / \d+ \( *\d+%\))?$")
_CALL = re.compile(rf"{CALL}(?:php +)?(?:[\w./-]*/)?phpunit(?:\.phar)?(?=[ ;&|)]|$)")
_CONFIGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


class Phpunit(Runner):
    runner = "phpunit"
    call = r"phpunit(?:\.phar)?"
    lists_only = r"--list-[\w-]+"
    sign = rf"{_HEADER}|{_TIME}|{_OK}|{_TOTALS}"

    @staticmethod
    def without_parameters(id_: str) -> str:
        return id_.partition(" with data set ")[0]

    @staticmethod
    def tidied(case: Case) -> Case:
        return replace(case, file=None)  # an absolute path, which differs in a copy

    def begin(self) -> None:
        self._timed = self._lists_failures = False
        self._failures = self._stand_ins = 0

    def feed(self, line: str) -> None:
        if re.match(_HEADER, line):
            self.close()
            self.running = True
        elif re.match(_TIME, line):
            self._timed = True
        elif line.startswith(("No tests executed!", "Available test")):
            self.end(Tally(nothing="executed no test"))
        elif self._timed or not self.running:
            self._result(line)
        elif marks := _MARKS.match(line):
            self._failures += marks[1].count("F") + marks[1].count("E")

    def _result(self, line: str) -> None:
        if found := re.match(_OK, line):
            self.end(Tally(passed=int(found[1])))
        elif re.match(_TOTALS, line):
            counts = labelled_counts_in(line)
            run = Tally(failed=counts["failures"] + counts["errors"])
            run.skipped = counts["skipped"] + counts["incomplete"]
            run.passed = max(0, counts["tests"] - run.failed - run.skipped - self._stand_ins)
            self.end(run)
        elif line.startswith(("There was ", "There were ")):
            self._lists_failures = bool(re.search(r"\d (?:failure|error)s?:$", line))
        elif self._lists_failures and (found := re.match(r"\d+\) (\S+::.+)", line)):
            self.facts.name(Case(found[1], CaseOutcome.FAILED))
        elif self._timed and re.match(r"\d+\) Warning$", line):
            self._stand_ins += 1  # before version 10, a class with no tests counts as one

    def close(self) -> None:
        if self.running:
            self.end(Tally(failed=self._failures, unfinished=STOPPED))


def _tools(folder: Folder) -> InstalledTools:
    package = folder.load("composer.json")
    scripts = table(package, "scripts")
    required = table(package, "require") | table(package, "require-dev")
    configured = folder.has(*_CONFIGS)
    vendored = "phpunit/phpunit" in required or folder.is_installed("vendor/bin/phpunit")
    phpunit = "vendor/bin/phpunit" if vendored else "phpunit"
    tops = sorted({file.partition("/")[0] for file in folder.files if file.endswith("Test.php")})
    places = [top for top in tops if top.lower() in ("test", "tests")]
    test = None
    if scripts.get("test"):
        test = "composer test"
    elif "pestphp/pest" in required:
        test = "vendor/bin/pest"
    elif configured:
        test = phpunit
    elif places:
        test = f"{phpunit} {places[0]}"
    return InstalledTools(
        test,
        lint="composer lint" if "lint" in scripts else None,
        package_manager="composer" if folder.has("composer.json") else None,
    )


def _prepare(run: Invocation) -> None:
    """Only a report names the tests that pass. Ours would replace one that the user asks for."""
    if run.counted and "junit" not in run.command + Folder(run.folder, run.folder).text(*_CONFIGS):
        reports = (shlex.quote(str(run.reports / f"phpunit-{n}.xml")) for n in count())
        run.command = _CALL.sub(lambda call: f"{call[0]} --log-junit {next(reports)}", run.command)


def _reports(run: Invocation) -> list[tuple[Path, str]]:
    """With each failure's message in an attribute, where other runners have it."""
    found = []
    for path in sorted(run.reports.glob("phpunit-*.xml")):
        try:
            report = ElementTree.parse(path)
        except (ElementTree.ParseError, OSError, ValueError, LookupError):
            continue  # the run stopped early, as the console tells
        for parent in report.iter():
            parent.attrib.pop("errors", None)
            parent[:] = [each for each in parent if not _is_only_a_warning(each)]
        for failure in (*report.iter("failure"), *report.iter("error")):
            said = (failure.text or "").partition("\n")[2].partition("\n\n")[0]
            failure.set("message", said.removeprefix(f"{failure.get('type')}: "))
        report.write(path)
        found.append((path, Phpunit.runner))
    return found


def _is_only_a_warning(element: ElementTree.Element) -> bool:
    """Before version 10, a risky test has an error, and a class with no tests has a case."""
    is_risky = element.tag == "error" and "Risky" in element.get("type", "")
    return is_risky or (element.tag == "testcase" and element.get("name") == "Warning")


_PHP = Php("php", ".php", grammar="tree_sitter_php:language_php")
ECOSYSTEM = Ecosystem(
    languages=(_PHP,),
    grammars=grammars_of(_PHP),
    prepare=(_prepare,),
    junit_reports=(_reports,),
    missing_names=(
        r"Call to (undefined|private|protected) (function|method)|Undefined (class )?constant",
        r"(Class|Interface|Trait) \S+ (not found|does not exist)|\bParseError\b|Failed opening",
        r"\bArgumentCountError\b|Unknown named parameter|Undefined property",
    ),
    skip_markers=(r"markTest(Skipped|Incomplete)\(",),
    stacks=(Stack("php", ("composer.json",), (".php",), _tools),),
    runners=(Phpunit,),
    runner_files=("phpunit.xml*",),
    dependency_files=("composer.json",),
    cache_folders=(".phpunit.cache",),
    litter_files=(".phpunit.result.cache",),
    load_errors=(r"(?:PHP )?(?:Parse|Fatal) error: ",),
    installed_folders=("vendor",),
    generated=(r"\.php$",),
    task_programs=("composer",),
    checkers={"phpstan|psalm": Purpose.TYPES, "phpcs": Purpose.LINT, "pest": Purpose.TESTS},
)
