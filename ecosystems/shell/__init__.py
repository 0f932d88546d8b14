"""Shell scripts, and Bats on a terminal or with `--pretty`. Through a pipe it prints TAP."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection
from typing import TYPE_CHECKING

from reverdict.checks.readers.base import counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.ecosystem import Ecosystem, words
from reverdict.ecosystems.language import Binding, Definition, spliced
from reverdict.ecosystems.runner import Runner
from reverdict.ecosystems.shell.grammar import ShellGrammar
from reverdict.ecosystems.syntax import Syntax, name_of, replacing, text_of, walk
from reverdict.ecosystems.tasks import Purpose, Task
from reverdict.workspace.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

_DIRECTIVE = re.compile(r"#(!|SBATCH|PBS|BSUB|\$ |compdef|autoload)")
_TEST = re.compile(
    r"""(?ms)^([ \t]*)(?:@test +(["'])([^\n]*)\2|(?:function +)?(test\w+) *\(\)) *\{"""
    r"(?:[^\n]*\}$|.*?^\1\})"
)
_BLANK = " \n"
_MARK = r" [✓✗] "
_SUMMARY = (
    r"\d+ tests?, \d+ failures?(?:, \d+ (?:skipped|not run|timed out))*(?: in \d+ seconds?)?$"
)


class Bats(Runner):
    runner = "bats"
    call = "bats"
    lists_only = "-c|--count|-v"
    speaks_tap = True
    sign = rf"{_MARK}|{_SUMMARY}"

    def begin(self) -> None:
        self._marks = 0

    def feed(self, line: str) -> None:
        if re.match(_MARK, line):
            self._marks += 1
        elif re.match(_SUMMARY, line):
            counts = counts_in(line)
            failed = counts["failure"] + counts["failures"] + counts["timed"]
            ran = counts["test"] + counts["tests"] - counts["not"]
            run = Tally.out_of(ran, failed, counts["skipped"])
            run.unfinished = f"{counts['not']} cases did not run" if counts["not"] else ""
            self.end(run, backed=self._marks >= run.executed)


class Shell(Syntax):
    strings = words("string raw_string ansi_c_string heredoc_body expansion")
    functions = declarations = ("function_definition",)

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        """From the text, as the grammar passes over white space that a shell heeds."""
        root = self.root(content)
        if root.has_error:
            return None

        def is_cut(node: Node) -> bool:
            is_gone = node.type in self.functions and name_of(node) in without
            return is_gone or self.is_inert(node)

        splices = [
            replacing(node, b"" if is_cut(node) else re.sub(rb"\s", _spelled, node.text or b""))
            for node in walk(root, lambda node: is_cut(node) or node.type in self.strings)
            if is_cut(node) or node.type in self.strings
        ]
        text = re.sub(rb"(?<=\\)\s", _spelled, spliced(content, splices))
        text = re.sub(rb"[ \t]+", b" ", re.sub(rb"[ \t]*\n[ \t\n]*", b"\n", text))
        # The parser's view too: an indented word does not end a here-document.
        return f"{super().shape(content, without)}\n{text.decode('latin-1').strip(_BLANK)}"

    def is_inert(self, node: Node) -> bool:
        return node.type == "comment" and not _DIRECTIVE.match(text_of(node))

    def declared(self, node: Node, path: str) -> list[Binding]:
        script = node.parent
        if script is None or script.type != "program":
            return []
        name = name_of(node)
        calls = {text_of(each) for each in walk(script) if each.type == "command_name"}
        # As in `"cmd_$1"`, which calls a function without naming it.
        starts = (call.lstrip('"').partition("$")[0] for call in calls if "$" in call)
        acts = name not in calls and any(map(name.startswith, starts))
        is_private = name.startswith("_") or text_of(script).startswith("#!")
        return [Binding(name, "" if is_private else None, acts=acts)]

    def tests(self, content: bytes) -> list[Definition]:
        """From the text, as Bats finds them."""
        text = decode(content)
        return [
            Definition(name, "", text.count("\n", 0, test.start()) + 1, test[0])
            for test in _TEST.finditer(text)
            if (name := test[3] or test[4])
        ]

    def marked(self, content: bytes, mark: str) -> bytes | None:
        start = content.find(b"\n") + 1 if content.startswith(b"#!") else 0
        return content[:start] + f": > {shlex.quote(mark)}\n".encode() + content[start:]


def _spelled(space: re.Match[bytes]) -> bytes:
    return b"<%d>" % ord(space[0])


def _commands_in(path: str, text: str, asked: Collection[str]) -> str | None:
    is_script = path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(ba|z)?sh\b", text)
    return re.sub(r"(?m)^\s*#.*", "", text) if is_script else None


def _tasks(name: str, text: str) -> list[Task]:
    script = _commands_in(name, text, ())
    return [Task("", script, bool(re.match(r"#!.* -\w*e", text)))] if script else []


_SHELL = Shell("shell", ".sh", ".bash", ".bats", grammar="tree_sitter_bash:language")
ECOSYSTEM = Ecosystem(
    languages=(_SHELL,),
    grammars=ShellGrammar.of(_SHELL),
    runners=(Bats,),
    test_files=words("*.bats test_*.sh *_test.sh test.sh tests.sh"),
    script_suffixes=(".sh",),
    commands_in=(_commands_in,),
    missing_names=(r"[cC]ommand not found|: \d+: \S+: not found|\d+: [sS]yntax error",),
    test_words=("bats",),
    tasks_in=(_tasks,),
    task_programs=("sh", "bash"),
    checkers={"shellcheck": Purpose.LINT},
)
