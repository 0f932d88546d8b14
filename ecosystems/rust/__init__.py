"""Rust, with `cargo test` and nextest's summary. Each result must match its `running N tests`."""

import re
from dataclasses import replace
from pathlib import Path

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED, counts_in
from reverdict.checks.tally import MESSAGE_CHARS, Tally, last_lines
from reverdict.ecosystems.ecosystem import Ecosystem, Env, words
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack, matches
from reverdict.ecosystems.runner import Runner
from reverdict.ecosystems.rust.grammar import RustGrammar
from reverdict.ecosystems.rust.language import Rust
from reverdict.ecosystems.rust.package import builds, dead_ends
from reverdict.ecosystems.tables import table
from reverdict.ecosystems.tasks import Purpose
from reverdict.fsm.review.change import Kind

_RUNNING = re.compile(rf"running ({NUMBER}) tests?$")
_RESULT = re.compile(r"test result: (?:ok|FAILED)\. \d+ passed; \d+ failed; ")
_TEST = re.compile(r"test (.+?)( - should panic| - compile fail| - compile)? \.\.\.(?: (.*))?$")
_VERDICT = re.compile(r"(?:ok|FAILED|ignored|bench:)\b")
_NEXTEST = r" +Summary \[[ \d.]+s\] (\d+/)?\d+ tests? run: "
_MOST_MESSAGES = 1000
_ENDINGS = ("passed", "failed", "ignored", "measured")
_OUTCOMES = {"ok": CaseOutcome.PASSED, "FAILED": CaseOutcome.FAILED}


class Cargo(Runner):
    runner = "cargo"
    call = r"cargo (?:[+-]\S+ )*(?:t|test|nextest run)"
    lists_only = "--list|--no-run"
    hides_files = True
    sign = rf"running \d+ tests?$|test result: |error: could not compile `|{_NEXTEST}"
    sums_up_once = False

    @classmethod
    def to_the_end(cls, command: str) -> str:
        return re.sub(
            r"\bcargo test\b(?![^;&|\n]*--no-fail-fast)", r"\g<0> --no-fail-fast", command
        )

    @staticmethod
    def tidied(case: Case) -> Case:
        """A doctest's id holds its file, and a line number that any edit above it moves."""
        if doctest := re.match(r"(\S+\.rs) - ", case.id):
            return replace(case, id=re.sub(r" \(line \d+\)", "", case.id), file=doctest[1])
        return case

    def begin(self) -> None:
        self._after_blank = False
        self._plans = 0
        self._reset()

    def _reset(self) -> None:
        self.running = self._is_open = False
        self._planned = self._only_compiled = 0
        self._cases = Tally()
        self._waiting: re.Match[str] | None = None
        """A test whose own output has come between its name and its verdict."""
        self._messages: dict[str, str] = {}
        self._ends: dict[str, str] = {}
        """Of what tests printed that failed with no panic, as by returning an error."""
        self._quoted: str | None = None

    def feed(self, line: str) -> None:
        if found := _RUNNING.match(line):
            self.running = self._is_open
            self.close()
            self._is_open, self._planned = True, int(found[1])
            self.running = self.named or self._plans > 0  # any script may print such a line
            self._plans += 1
        elif _RESULT.match(line):
            self._result(line)
        elif line.startswith("error: could not compile `"):
            self.facts.broken = line.removeprefix("error: ")
        elif re.match(r"error: (?:(?:doc)?test (?:run )?failed|\d+ targets? failed)", line):
            self.facts.fault = "a test target failed"
        elif self._is_open:
            self._progress(line)
        elif found := re.match(_NEXTEST, line):
            self._plans += 1
            counts = counts_in(line)
            run = Tally(passed=counts["passed"], skipped=counts["skipped"])
            run.failed = counts["failed"] + counts["timed"] + counts["exec"]
            run.unfinished = "was cancelled" if found[1] else ""
            self.sum_up(run)
        self._after_blank = not line

    def _progress(self, line: str) -> None:
        if found := re.match(r"---- (.+) stdout ----$", line):
            self._quoted = found[1] if len(self._messages) < _MOST_MESSAGES else None
        elif line == "failures:":
            self._quoted = self._waiting = None
        elif self._quoted:
            text = self._messages.get(self._quoted, "")
            if len(text) < MESSAGE_CHARS or "panicked at" in line:
                self._messages[self._quoted] = line if "panicked at" in line else f"{text}\n{line}"
            end = last_lines(self._ends.get(self._quoted, ""), line)
            self._ends[self._quoted] = "" if "panicked at" in self._messages[self._quoted] else end
        elif found := _TEST.match(line):
            self.running, self._waiting = True, found
            self._verdict(found[3] or "")
        else:
            self._verdict(line)

    def _verdict(self, text: str) -> None:
        if self._waiting and (word := _VERDICT.match(text)):
            outcome = _OUTCOMES.get(word[0], CaseOutcome.SKIPPED)
            if self._waiting[2] == " - compile" and outcome is CaseOutcome.PASSED:
                self._only_compiled += 1  # a `no_run` doc test
                outcome = CaseOutcome.SKIPPED
            self._cases.count(Case(self._waiting[1], outcome))
            self._waiting = None

    def _result(self, line: str) -> None:
        counts = counts_in(line)
        run = Tally(failed=counts["failed"], skipped=counts["ignored"] + self._only_compiled)
        run.passed = max(0, counts["passed"] - self._only_compiled)
        if not self._is_open:
            self.sum_up(run, backed=False)
            return
        # Otherwise a test that is still running printed it.
        between_tests = self._waiting is None or self._after_blank
        if between_tests and sum(counts[word] for word in _ENDINGS) == self._planned:
            self._end(run)

    def _end(self, run: Tally) -> None:
        said, ends = self._messages, self._ends
        run.cases = [
            replace(case, message=said.get(case.id, "").strip(), trace=ends.get(case.id, ""))
            for case in self._cases.cases
        ]
        self.sum_up(run)
        self._reset()

    def tally(self, *, once: bool, trust_bare: bool) -> Tally | None:
        total = super().tally(once=once, trust_bare=trust_bare)
        if total and not (total.executed or total.skipped or self._plans or total.is_red):
            total.unknown = "only its last summary is there, which is usually the doc tests'"
        return total

    def close(self) -> None:
        if self.running:
            self._end(replace(self._cases, unfinished=STOPPED))


def _tools(folder: Folder) -> InstalledTools:
    if not folder.has("Cargo.toml"):
        return InstalledTools()
    manifest = folder.load("Cargo.toml")
    # Beside a root package, plain `cargo test` leaves the members out.
    whole = " --workspace" if "workspace" in manifest else ""
    excluded = table(manifest, "workspace").get("exclude")
    patterns = [str(pattern) for pattern in excluded] if isinstance(excluded, list) else []
    covers = tuple(member for member in folder.members if whole and not matches(member, patterns))
    return InstalledTools(
        f"cargo test{whole}", f"cargo clippy{whole}", f"cargo build{whole}", "cargo", covers
    )


def _own_target(env: Env, folder: Path) -> Env:
    """A build folder outside the tree would keep what was built from swapped source."""
    is_used = "CARGO_TARGET_DIR" in env or (folder / "Cargo.toml").exists()
    return {"CARGO_TARGET_DIR": str(folder / "target")} if is_used else {}


_RUST = Rust("rust", ".rs")
ECOSYSTEM = Ecosystem(
    languages=(_RUST,),
    grammars=RustGrammar.of(_RUST),
    stacks=(Stack("rust", ("Cargo.toml",), (".rs",), _tools),),
    runners=(Cargo,),
    manifests=("Cargo.toml",),
    test_files=("tests.rs", "*_tests.rs"),
    runner_files=("nextest.toml",),
    build_files=words("rust-toolchain* rustfmt.toml clippy.toml deny.toml"),
    mixed_files={
        "Cargo.toml": {
            Kind.TESTS: "test lib/test lib/doctest lib/harness package/autotests profile/test",
            Kind.DEPENDENCIES: "*dependencies workspace/dependencies target patch",
            Kind.COSMETIC: "package/version workspace/package/version",
        },
    },
    entry_keys=("bin",),
    packaging_files=("cargo.toml",),
    builds=(builds,),
    dead_ends={"Cargo.toml": dead_ends},
    skip_markers=(r"^\s*#\[ignore",),
    isolated_env=(_own_target,),
    build_caches={"target": "Cargo.toml"},
    generated=(r"\.rs$",),
    passed_variables=words("CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS"),
    offline={"CARGO_NET_OFFLINE": "true"},
    stores=(
        ("RUSTUP_HOME", ".rustup", ("toolchains", "settings.toml")),
        ("CARGO_HOME", ".cargo", ("registry", "git/checkouts")),
    ),
    home_defaults={"RUSTUP_HOME": ".rustup"},
    checkers={
        r"clippy|fmt(?=.* --check)": Purpose.LINT,
        r"cargo (?:\+\S+ )?check": Purpose.TYPES,
        r"cargo (?:llvm-cov|tarpaulin)|cross test": Purpose.TESTS,
    },
    lenient_flags=(r"--no-tests=pass|--ignore-run-fail|cargo (?:\S+ )*?--skip",),
    floors=(r"(fail-under-\w+)[ =]([\d.]+)",),
)
