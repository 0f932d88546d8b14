"""Go, and `go test`: plain, with `-v` or with `-json`.

Only leaf tests count, and only once their package's last line shows that they were not replayed
from the cache. A plain `ok` says nothing of how many tests ran.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import STOPPED
from reverdict.checks.tally import MESSAGE_CHARS, MOST_IDS, TRACE_LINES, Tally, last_lines
from reverdict.ecosystems.ecosystem import Ecosystem, Env, Package, Read, words
from reverdict.ecosystems.go.grammar import GoGrammar
from reverdict.ecosystems.language import Binding, Definition
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack
from reverdict.ecosystems.runner import Invocation, Runner
from reverdict.ecosystems.syntax import Syntax, is_named_again, line_of, name_of, text_of, walk
from reverdict.ecosystems.tasks import Purpose
from reverdict.workspace.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

_PACKAGE = (
    r"(?:(ok|FAIL|\?)(?: *\t| {2,})(\S+)\s+(\d+\.\d+s.*|\(cached\).*|\[.+\])"
    r"|\t(\S+)\t+coverage: .*)$"
)
_PACKAGE_LINE = re.compile(_PACKAGE)
_EVENT = r'\{"(?:Time|Action|ImportPath)":"'
_VERDICT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_OUTCOMES = {"PASS": CaseOutcome.PASSED, "FAIL": CaseOutcome.FAILED, "SKIP": CaseOutcome.SKIPPED}
_FRAME = re.compile(r"\t(?!.*/src/(?:testing|runtime|reflect)/)(\S+\.go:\d+)(?: \+0x\w+)?$")
_MOST_OPEN_PACKAGES = 1000
_GO_TEST = re.compile(r"(Test|Example|Fuzz)(?!Main$)([^a-z].*)?")
_GO_DIRECTIVE = re.compile(r"//(go:|\s*\+build|export |extern |line )|/\*line ")
_PURE = re.compile(r"errors\.New|fmt\.Errorf|regexp\.MustCompile|make|new|len|\(\*\w+\)")


class _Package:
    def __init__(self) -> None:
        self.tally = Tally()
        self.tests: dict[str, CaseOutcome | None] = {}
        self.is_verbose = self.has_ended = False
        self._speaker = ""
        self._said: dict[str, str] = {}
        self._said_last: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=TRACE_LINES))

    def feed(self, line: str) -> None:
        if line.startswith(("=== RUN ", "=== CONT ", "=== NAME ")):
            self._speaker = line[9:].strip()
            if line.startswith("=== RUN "):
                self._run(self._speaker)
        elif "--- " in line and (found := _VERDICT.search(line)):
            self._verdict(found[2], _OUTCOMES[found[1]])
        elif line in ("PASS", "FAIL"):
            self.has_ended = True
        elif self._speaker in self.tests and line.startswith(("    ", "panic: ")):
            said = self._said.get(self._speaker, "")
            self._said[self._speaker] = f"{said}{line.strip()}\n"[:MESSAGE_CHARS]
            self._said_last[self._speaker].append(line.strip())
        elif self._speaker in self._said and (found := _FRAME.match(line)):
            last = self._said_last[self._speaker]
            if not last[0].startswith("panic: ") or len(last) < TRACE_LINES:
                last.append(found[1])

    def _run(self, name: str) -> None:
        is_repeat = "/" not in name and self.tests.get(name)  # -count=2
        if is_repeat or ("/" not in name and len(self.tests) > MOST_IDS):
            self.settle()
        self.is_verbose, self.has_ended = True, False
        self.tests[name] = None

    def _verdict(self, name: str, outcome: CaseOutcome) -> None:
        is_known = name in self.tests or (outcome is CaseOutcome.FAILED and not self.is_verbose)
        if is_known and self.tests.get(name) is not CaseOutcome.FAILED:
            self.tests[name], self._speaker = outcome, name
        if outcome is not CaseOutcome.FAILED:
            self._said.pop(name, None)
            self._said_last.pop(name, None)

    def settle(self) -> Tally:
        parents = {parent for name in self.tests for parent in _parents(name)}
        failed = (name for name, outcome in self.tests.items() if outcome is CaseOutcome.FAILED)
        explained = {parent for name in failed for parent in _parents(name)}
        for name, outcome in self.tests.items():
            if outcome is None:
                self.tally.unfinished = f"{name} never finished"
            elif name not in (explained if outcome is CaseOutcome.FAILED else parents):
                message = self._said.get(name, "").strip() if outcome is CaseOutcome.FAILED else ""
                trace = message and last_lines(*self._said_last[name])
                self.tally.count(Case(name, outcome, message=message, trace=trace))
        self.tests, self._said = {}, {}
        self._said_last.clear()
        return self.tally


def _parents(name: str) -> list[str]:
    return [name[: slash.start()] for slash in re.finditer("/", name)][:20]


class GoTest(Runner):
    runner = "go"
    call = "go test"
    lists_only = r"--?list(?:=\S*)?|-c|-n|-count[= ]0"
    stops_early = "--?failfast"
    hides_files = True
    sign = rf"=== RUN  |--- FAIL: |{_EVENT}|{_PACKAGE}"
    sums_up_once = False

    @staticmethod
    def only(names: Sequence[str]) -> dict[str, str]:
        return {"GOFLAGS": f"-run=^({'|'.join(names)})$"}

    @staticmethod
    def without_parameters(id_: str) -> str:
        return re.sub(r"(::[^/]*)/.*", r"\1", id_)

    def begin(self) -> None:
        self._open: dict[str, _Package] = {}
        """By name in JSON, where packages interleave. Text shows one at a time, unnamed."""
        self._is_verbose = self._saw_plain_ok = False

    def feed(self, line: str) -> None:
        if not re.match(_EVENT, line):
            self._text("", line)
            return
        try:
            event = json.loads(line)
            package, output = str(event.get("Package")), str(event.get("Output", ""))
        except (ValueError, RecursionError):
            return  # a line of a test's output, too long to be read whole
        self._is_verbose = True
        if event.get("Action") in ("fail", "build-fail"):
            self.facts.fault = "a package failed"
        if output and (package in self._open or len(self._open) < _MOST_OPEN_PACKAGES):
            self._text(package, output.rstrip())

    def _text(self, key: str, line: str) -> None:
        if found := _PACKAGE_LINE.match(line):
            self._end(self._open.pop(key, _Package()), found[1], found[2], found[3] or "")
            self.running = False
        else:
            package = self._open.get(key) or self._open.setdefault(key, _Package())
            package.feed(line)
            self.running = not key and package.is_verbose and not package.has_ended

    def _end(self, package: _Package, verdict: str | None, name: str, rest: str) -> None:
        run = package.settle()
        run.cases = [replace(case, id=f"{name}::{case.id}") for case in run.cases]
        self._is_verbose |= package.is_verbose
        if verdict == "FAIL" and rest.endswith(" failed]"):
            run.count(Case(name, CaseOutcome.LOAD_ERROR, message=rest.strip("[]")))
        elif verdict == "FAIL":
            run.fault = f"{name} failed"
            run.unknown = "" if package.is_verbose else "printed only its failures"
        elif rest.startswith("(cached)"):
            run.drop_passes("its result was replayed from the cache; add -count=1")
        elif verdict == "ok" and not package.is_verbose and "[no tests to run]" not in rest:
            self._saw_plain_ok = True
        self.sum_up(run)

    def close(self) -> None:
        for package in self._open.values():
            if package.tests:
                run = package.settle()
                run.drop_passes("")
                run.unfinished = run.unfinished or STOPPED
                self.sum_up(run)
        if self._saw_plain_ok and not (self._is_verbose or self.words & {"-v", "-v=true"}):
            self.facts.unknown = "printed `ok` but named no test: it ran without -v, or ran none"


class Go(Syntax):
    compiled = shares_definitions = True
    narrowed_by = GoTest
    strings = ("interpreted_string_literal",)
    functions = ("function_declaration", "method_declaration")
    declarations = (
        *(*functions, "import_declaration", "type_declaration", "type_spec", "type_alias"),
        *("const_declaration", "const_spec", "var_declaration", "var_spec"),
    )

    def is_inert(self, node: Node) -> bool:
        if node.type == "comment":
            return not (_GO_DIRECTIVE.match(text_of(node)) or _is_c_preamble(node))
        return super().is_inert(node)

    def declared(self, node: Node, path: str) -> list[Binding]:
        if node.type == "import_declaration":
            specs = [each for each in walk(node) if each.type == "import_spec"]
            # With cgo, the comments inside the brackets are code.
            return (
                []
                if any(_imported(each) == "C" for each in specs)
                else [_import(each, path) for each in specs]
            )
        above = node.parent
        while above and above.type not in ("source_file", "block"):
            above = above.parent
        if above is None or above.type == "block":
            return []
        if node.type.endswith("_declaration") and node.type not in self.functions:
            specs = [*walk(node, lambda each: each.type in self.declarations)]
            return [b for s in specs if s.type in self.declarations for b in self.declared(s, path)]
        receiver = walk(found) if (found := node.child_by_field_name("receiver")) else ()
        owner = next((text_of(each) for each in receiver if each.type == "type_identifier"), "")
        is_program = any(text_of(each) == "package main" for each in above.children[:40])
        # Taking a constant out of a counted group renumbers the rest.
        acts = node.type == "const_spec" and "iota" in text_of(node.parent)
        bound = []
        for name in map(text_of, node.children_by_field_name("name")):
            is_public = name[:1].isupper() and (bool(owner) or not is_program)
            seen_in = None if is_public else path[: path.rfind("/") + 1]
            runs = node.type == "var_spec" and _calls(node)
            runs = runs and (name == "_" or not is_named_again(node, name))
            each = Binding(name, seen_in, owner, acts or runs or name in ("init", "main"))
            bound.append(replace(each, stand_ins=(each.qualified,)))
        return [each for each in bound if each.name not in (",", "_") or each.acts]

    def only_defines(self, content: bytes) -> bool:
        root = self.root(content)
        return not root.has_error and not any(
            _calls(node) if node.type == "var_declaration" else name_of(node) in ("init", "main")
            for node in root.children
        )

    def is_private_module(self, path: str, read: Read) -> bool:
        return "/internal/" in f"/{path}"

    def imports(self, content: bytes) -> set[str]:
        nodes = walk(self.root(content), lambda node: node.type in self.functions)
        return {_imported(node) for node in nodes if node.type == "import_spec"}

    def tests(self, content: bytes) -> list[Definition]:
        return [
            Definition(name_of(node), "", line_of(node), text_of(node))
            for node in self.root(content).children
            if node.type == "function_declaration" and _GO_TEST.fullmatch(name_of(node))
        ]


def _imported(spec: Node) -> str:
    return text_of(spec.child_by_field_name("path"))[1:-1]


def _import(spec: Node, path: str) -> Binding:
    module, alias = _imported(spec), name_of(spec)
    text = f"import {' '.join(text_of(spec).split())}"
    name = {"_": text, ".": f"{module}/*"}.get(alias, alias or module.rpartition("/")[2])
    return Binding(name, path, acts=alias == "_", text=text, module=module)


def _calls(node: Node) -> bool:
    inside = walk(node, lambda each: each.type == "func_literal")
    called = (text_of(each.child_by_field_name("function")) for each in inside)
    return any(name and not _PURE.fullmatch(name) for name in called)


def _is_c_preamble(comment: Node) -> bool:
    following = comment.next_named_sibling
    if following and following.start_point[0] > comment.end_point[0] + 1:
        return False
    while following and following.type == "comment":
        following = following.next_named_sibling
    return bool(re.fullmatch(r'(import[\s(]*)?"C"[\s)]*', text_of(following)))


def _aliases(path: str, read: Read) -> dict[str, list[str]]:
    found = path.endswith("go.mod") and re.search(
        r"(?m)^module\s+\"?([^\s\"]+)", decode(read(path))
    )
    return {f"{found[1]}/*": ["*"], found[1]: ["."]} if found else {}


def _builds(old: Package, new: Package) -> list[str]:
    return ["go build ./...", "go vet ./..."] if "go.mod" in old.files else []


def _tools(folder: Folder) -> InstalledTools:
    if not folder.has("go.mod"):
        return InstalledTools()
    if folder.members and not any(file.endswith(".go") for file in folder.files):
        # `./...` stops at other modules, and fails on nothing.
        return InstalledTools(package_manager="go")
    return InstalledTools("go test ./...", "go vet ./...", "go build ./...", "go")


def _prepare(run: Invocation) -> None:
    if run.counted:
        run.env["GOFLAGS"] = run.env.get("GOFLAGS") or saved_flags(run.env, sys.platform)
        # Not -json, with which `go vet` exits 0 on its findings.
        run.add("GOFLAGS", " ", "-v -count=1" + " -vet=off" * ("REVERDICT_TRIAL" in run.env))


def saved_flags(env: Env, platform: str) -> str:
    """What `go env -w` saved, which the variable would otherwise hide."""
    config = env.get("XDG_CONFIG_HOME") or f"{env.get('HOME')}/.config"
    if platform == "darwin":  # as Go's os.UserConfigDir has it
        config = f"{env.get('HOME')}/Library/Application Support"
    saved = Path(env.get("GOENV") or f"{config}/go/env")
    text = decode(saved.read_bytes()) if os.path.isfile(saved) else ""  # noqa: PTH113 (never raises)
    return found[1].rstrip() if (found := re.search(r"(?m)^GOFLAGS=(.*)", text)) else ""


_GO = Go("go", ".go")
ECOSYSTEM = Ecosystem(
    languages=(_GO,),
    grammars=GoGrammar.of(_GO),
    stacks=(Stack("go", ("go.mod",), (".go",), _tools),),
    runners=(GoTest,),
    manifests=("go.mod",),
    test_files=("*_test.go",),
    dependency_files=("go.mod", "go.sum", "go.work.sum"),
    build_files=("go.work",),
    import_aliases=(_aliases,),
    packaging_files=("go.mod", "go.work"),
    builds=(_builds,),
    prepare=(_prepare,),
    skip_markers=(r"\bt\.Skip",),
    assertions=(r"\bt\.(Error|Fatal)",),
    installed_folders=("vendor",),
    generated=(r"\.go$",),
    passed_variables=words("GOROOT GOPATH GOMODCACHE GOFLAGS CGO_ENABLED"),
    offline={"GOPROXY": "off"},
    marked_parts={"pkg/tool": ("pkg", "src", "go.env", "VERSION")},
    stores=(("GOPATH", "go", ("pkg/mod",)), ("GOMODCACHE", "go/pkg/mod", (".",))),
    home_defaults={"GOMODCACHE": "go/pkg/mod"},
    checkers={r"go vet|golangci-lint|staticcheck": Purpose.LINT, "gotestsum": Purpose.TESTS},
    lenient_flags=(r"--issues-exit-code[= ]0|go test (?:\S+ )*?-(?:run|skip)",),
    focus_code=(r'F(?:It|Describe|Context|When|Entry|DescribeTable)\(\s*""',),
)
