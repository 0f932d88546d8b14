"""The parts, traces and breaks of each language, with a sample that has every kind of statement."""

import subprocess
from pathlib import Path

import pytest

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems import grammar_of, language_of, runner_named
from reverdict.ecosystems.grammar import TRACE_FILE
from reverdict.ecosystems.language import spliced
from reverdict.review.parts.changed_code import traced_in
from reverdict.review.parts.finding import parts_of
from reverdict.review.parts.tracing import Tracer
from reverdict.review.trials.failures import failure_of
from reverdict.review.trials.panel import is_crash
from tests.review.repos import needs

STRICT = "-O2 -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror"
PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
<TreatWarningsAsErrors>true</TreatWarningsAsErrors><Nullable>enable</Nullable>
<NuGetAudit>false</NuGetAudit><UseSharedCompilation>false</UseSharedCompilation>
</PropertyGroup></Project>"""
SAMPLES = {
    "Every.java": (
        "javac -Xlint:all -Werror Every.java && java Every",
        "Every.Every Every.Every Every.pick Every.pick Every.main",
    ),
    "every.c": (
        f"cc -std=c89 -Wmissing-prototypes {STRICT} every.c && ./a.out",
        "name pick main",
    ),
    "every.cpp": (
        f"c++ -std=c++17 -Wold-style-cast {STRICT} every.cpp && ./a.out",
        "twice larger Cart.Cart Cart.name Cart.pick main",
    ),
    "Every.cs": (
        "dotnet run --disable-build-servers",
        "Every.Every Every.Start.get Every.Start.set Every.Name Every.Pick Every.Pick.Twice "
        "Every.IsLarge Every.Show Every.Main",
    ),
    "every.php": ("php every.php", "Every.__construct Every.pick name"),
    "every.rb": (
        "ruby every.rb",
        "Shop.Every.initialize Shop.Every.pick Shop.Every.self.label Shop.Every.idle "
        "Shop.Every.number Shop.Every.twice",
    ),
    "every.sh": ("sh every.sh", "pick quiet"),
}


def parts(path, old, new):
    return parts_of(language_of(path), grammar_of(path), old.encode(), new.encode(), range(999))


def sample(name):
    return Path(__file__).with_name("samples").joinpath(name).read_text()


def traced(name):
    tracer, found = Tracer(), parts(name, "", sample(name))
    what = [each for part in found for each in (*traced_in(part), *part.handlers)]
    return tracer, tracer.traced(name, grammar_of(name), sample(name).encode(), what)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_function_is_a_part_whose_breaks_parse(name):
    found, content = parts(name, "", sample(name)), sample(name).encode()
    assert [part.name for part in found if part.body] == SAMPLES[name][1].split()
    assert {part.state for part in found} == {"added"}
    assert any(part.handlers for part in found) == (name != "every.c")
    breaks = [edit for part in found for edit in part.breaks]
    assert len(breaks) > 15
    for edit in breaks:
        broken = spliced(content, edit.splices)
        assert broken != content and language_of(name).parses(broken), edit


@pytest.mark.runners
@pytest.mark.parametrize("name", SAMPLES)
def test_a_traced_file_builds_strictly_does_the_same_and_tells_what_ran(name, tmp_path):
    command, (tracer, content) = SAMPLES[name][0], traced(name)
    needs(command.split()[0])
    (tmp_path / "every.csproj").write_text(PROJECT)
    trace, mark, outputs = tmp_path / "trace", tmp_path / "mark", []
    content = content.replace(TRACE_FILE.encode(), bytes(trace))
    marked = language_of(name).marked(content, str(mark))
    for version in (sample(name).encode(), marked or content):
        (tmp_path / name).write_bytes(version)
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        outputs.append(done.stdout)
    assert outputs[0] == outputs[1] and mark.exists() == bool(marked)
    ran = {int(line.split()[0]) for line in trace.read_text().splitlines()}
    unrun = {each.line for (_, each), number in tracer.numbers.items() if number not in ran}
    lines = enumerate(sample(name).splitlines(), 1)
    assert unrun == {number for number, line in lines if "never" in line}


JAVA, PHP = "class A { int f(int a) { %s } }", "<?php function f($a) { %s }"
RUBY, SHELL = "def f(a)\n  %s\nend\n", "f() {\n  %s\n}\n"
GUARD = '#ifndef A_H\n#define A_H\n#ifdef __cplusplus\nextern "C" {\n#endif\n%s\n'
GUARD += "#ifdef __cplusplus\n}\n#endif\n#endif\n"


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("A.java", JAVA, "return a < 1 ? 1 : 2;", "return a <= 1 ? 1 : 2;"),
        ("A.java", JAVA, "a += 1; return a;", "a -= 1; return a;"),
        ("A.java", JAVA, "return g('a');", 'return g("a");'),
        ("A.java", "class A { %s void f() {} }", "@Secured", ""),
        ("A.java", "class A { %s int f() { return 1; } }", "synchronized", ""),
        ("A.java", "class A {\n%s n;\n}", "long", "int"),
        ("A.java", "interface A {\n@Query(%s) int f();\n}", '"a"', '"b"'),
        ("a.h", GUARD, "#define LIMIT 1", "#define LIMIT 2"),
        ("a.h", "class A {\npublic:\nA() : n(%s) {}\nint n;\n};", "1", "2"),
        ("a.hpp", "int f(int n = %s);", "1", "2"),
        ("A.java", JAVA, "log.append(a); return a;", "return a;"),
        ("a.c", "void f(void) { %s g(); }", "free(p);", ""),
        ("a.rb", "class A\n  %s\nend\n", "attr_reader :n", ""),
        ("a.c", "%s\nint n;\n", "", "#define NDEBUG"),
        ("a.c", "#if %s\nint f(void) { return 1; }\n#endif\n", "A", "B"),
        ("A.cs", "class A { public int N => %s; }", "1", "2"),
        ("A.cs", "class A : B { public A() : base(%s) {} }", "1", "2"),
        ("A.cs", "class A {\n#if %s\nint F() => 1;\n#endif\n}", "DEBUG", "TRACE"),
        ("a.php", PHP, "return '$a';", 'return "$a";'),
        ("a.php", "<?php class A { function __construct(public int $n = %s) {} }", "1", "2"),
        ("a.php", "<?php\n/** @Route(%s) */\nfunction f() {}", '"/a"', '"/b"'),
        ("a.php", "<b>%s</b><?php f(); ?>", "a", "b"),
        ("a.php", "<?php f(); ?><b>%s</b>", "a", "b"),
        ("a.rb", RUBY, "g if a", "g if a && b"),
        ("a.rb", RUBY, "g(:a)", "g(:b)"),
        ("a.rb", RUBY, "'#{a}'", '"#{a}"'),
        ("a.rb", RUBY, "g", ""),
        ("a.rb", "A = <<~T\n  %s\nT\n", "a", "b"),
        ("a.rb", "begin\n  f\nrescue %s\n  g\nend\n", "A", "B"),
        ("a.rb", "%s\nA = 'a'\n", "", "# frozen_string_literal: true"),
        ("a.sh", SHELL, "cp -n a b", "cp -f a b"),
        ("a.sh", SHELL, 'g "$1" b', 'g "$1"b'),
        ("a.sh", SHELL, "[ $1 -lt 2 ] && g", "[ $1 -le 2 ] && g"),
        ("a.sh", "%s\n", "g &", "g"),
        ("a.sh", "f\n%s\n", "set -e", ""),
    ],
)
def test_an_edit_that_plainly_changes_behaviour(path, frame, old, new):
    (part,) = parts(path, frame % old, frame % new)
    assert (part.state, bool(part.plain), part.only_declares) == ("edited", True, False)
    shape = language_of(path).shape
    assert shape((frame % old).encode()) != shape((frame % new).encode())


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("A.java", JAVA, "return a;", 'LOG.debug("in {}", a + 1); return a;'),
        ("A.java", JAVA, 'throw new IOException("a");', 'throw new IOException("b");'),
        ("A.java", "%s class A {}", "", "import java.util.List;"),
        ("a.h", GUARD, "", "int f(int n);"),
        ("a.c", "void f(void) { %s }", "g();", 'fprintf(stderr, "in"); g();'),
        ("A.cs", "class A { void F() { %s } }", "G();", '_logger.LogDebug("in"); G();'),
        ("a.php", PHP, "g();", "$this->logger->info('in'); g();"),
        ("a.rb", RUBY, "g", "logger.debug('in')\n  g"),
        ("a.sh", SHELL, "g", "echo 'in' >&2\n  g"),
    ],
)
def test_logs_wording_and_declarations_need_no_witness(path, frame, old, new):
    (part,) = parts(path, frame % old, frame % new)
    assert not part.plain and not any("X" in edit.after for edit in part.breaks)


@pytest.mark.parametrize(
    ("path", "frame", "old", "new", "is_cosmetic"),
    [
        ("A.java", JAVA, "return a;", "/** Why. */ return\n a; // so\n", True),
        ("A.java", "class A { %s void f() {} }", "", "@Override", True),
        ("A.java", JAVA, "// a\n return a;", "// \\u000a a++;\n return a;", False),
        ("a.c", "int f(void) { %s }", "return 1;", "/* Why. */ return  1;", True),
        ("a.c", "void f(void) { %s\ng(); }", "// a", "// a \\", False),
        ("a.c", "#define A%s\n", "(n) n", " (n) n", False),
        ("a.cpp", "auto a = %s;", 'R"(// a)"', 'R"(// b)"', False),
        ("A.cs", "class A {\n%s\n}", "", "#region B\n/// <summary/>\n#endregion", True),
        ("a.php", "<?php %s function f($a) {}", "", "/** @param int $a Why. */ # so\n", True),
        ("a.php", "%s<?php f();", "", "\n", False),
        ("a.php", "<?php // %s", "a", "a ?> b", False),
        ("a.rb", RUBY, "g(a)", "# Why.\n  g( a ) # so", True),
        ("a.rb", RUBY, "b = a", "b, = a", False),
        ("a.rb", RUBY, "a - 1", "a -1", False),
        ("a.rb", RUBY, "g a\n  b", "g a,\n  b", False),
        ("a.rb", "%s# coding: binary\nA = 1\n", "", "# One.\n# Two.\n", False),
        ("a.rb", "A = 1\nB = 2\n%s# In Encoding::BINARY.\nC = 3\n", "", "# Three.\n", True),
    ],
)
def test_only_what_no_tool_reads_is_cosmetic(path, frame, old, new, is_cosmetic):
    before, after = (language_of(path).shape((frame % each).encode()) for each in (old, new))
    assert before is not None and (before == after) == is_cosmetic


@pytest.mark.parametrize(
    ("member", "is_exempt"), [("private A() {}", True), ("@Override void validate() {}", False)]
)
def test_an_empty_method_may_turn_off_its_parent_s(member, is_exempt):
    (part,) = parts("A.java", "class A extends B {}", f"class A extends B {{ {member} }}")
    assert part.only_declares == is_exempt


def test_a_new_overload_is_not_taken_for_an_edit_of_the_old_one():
    old, overload = "int f(int a) { return a; }", "int f(long a) { return 1; }"
    (part,) = parts("A.java", f"class A {{ {old} }}", f"class A {{ {overload} {old} }}")
    assert part.state == "added"


@pytest.mark.parametrize(
    ("path", "frame", "gone", "is_private"),
    [
        ("A.java", "class A { void f(int a) {} %s }", "void f(long a) {}", False),
        ("A.java", "class A { %s }", "private void f() {}", True),
        ("A.java", "interface A { %s }", "void f();", False),
        ("a.rb", "class A\ndef f = 1\nclass << self\n%s\nend\nend", "def f = 2", False),
        ("A.java", "class A { %s }", "@PostConstruct private void f() {}", False),
        ("a.c", "%s", "static void f(void) {}", True),
        ("a.c", "%s", "void f(void) {}", False),
        ("A.cs", "class A { %s }", "private void F() {}", True),
        ("A.cs", "class A : MonoBehaviour { %s }", "private void Update() {}", False),
        ("a.php", "<?php class A { %s }", "private function __clone() {}", False),
        ("a.rb", "class A\n%s\nend", "private def f = 1", False),
    ],
)
def test_a_function_that_goes_is_seen_to(path, frame, gone, is_private):
    language = language_of(path)
    kept = language.removable((frame % "").encode())
    bound = language.bindings((frame % gone).encode(), path)
    (lost,) = (each for each in bound if each.qualified not in kept)
    assert (lost.seen_in is not None) == is_private


def test_no_break_sends_a_script_that_deletes_elsewhere():
    body = 'dir=$(mktemp -d "/tmp/a.XXX")\n  [ -n "$dir" ] || exit\n  cd "$dir"\n  rm -rf "$dir"/*'
    (part,) = parts("a.sh", "", SHELL % body)
    assert [edit.before for edit in part.breaks] == ['"$dir"'] and part.breaks[0].line == 3


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("A.java", "class A { @Test void a() {} void b() {} }", ["a"]),
        ("a.cpp", "TEST(A, b) {}\nvoid test_c() {}\nvoid d() {}", ["test_c", "b"]),
        ("a.cpp", 'TEST_CASE("a b", "[c]") {\n  f();\n}\n', ["a b"]),
        ("A.cs", "class A { [Theory, InlineData(1)] void B(int n) {} void C() {} }", ["B"]),
        ("a.php", "<?php class A { /** @test */ function a() {} function b() {} }", ["a"]),
        ("a.rb", "class A\ndef test_a; end\ntest 'b c' do end\nend", ["test_a", "test_b_c"]),
        ("a.rb", "describe A do\nit('a') {}\ncontext('b') { it {} }\nend", ["[1:1]", "[1:2:1]"]),
        ("a.bats", '@test "a b" {\n  f\n}\nsetup() {\n  g\n}\n', ["a b"]),
    ],
)
def test_tests_are_found_under_their_runners_names(path, text, names):
    assert [test.name for test in language_of(path).tests(text.encode())] == names


@pytest.mark.parametrize(
    ("runner", "message", "meaning"),
    [
        ("maven", "org.opentest4j.AssertionFailedError: expected: <1> but was: <2>", "assertion"),
        ("gradle", "java.lang.AssertionError", "assertion"),
        ("maven", "java.lang.ArithmeticException: / by zero", "crash"),
        ("maven", "java.lang.NoSuchMethodError: 'int A.f()'", "missing"),
        ("", "src/A.java:3: error: cannot find symbol", "missing"),
        ("", "a.c:3:5: error: implicit declaration of function", "missing"),
        ("ctest", "Exception: SegFault", "crash"),
        ("dotnet", "Assert.Equal() Failure: Values differ", "assertion"),
        ("dotnet", "System.NullReferenceException : Object reference not set", "crash"),
        ("phpunit", "PHPUnit\\Framework\\ExpectationFailedException: Failed", "assertion"),
        ("phpunit", "App\\NoStock: none left", "crash"),
        ("phpunit", "Error: Call to undefined function f()", "missing"),
        ("minitest", "Minitest::Assertion: Expected: 1", "assertion"),
        ("rspec", "Shop::NoStock: none left", "crash"),
        ("rspec", "NoMethodError: undefined method `f' for nil:NilClass", "crash"),
        ("rspec", "NoMethodError: undefined method `f' for Shop:Module", "missing"),
    ],
)
def test_what_a_failure_shows(runner, message, meaning):
    case = runner_named(runner).tidied(Case("a", CaseOutcome.FAILED, message=message))
    found = "crash" if is_crash(case.message) else "assertion"
    assert (found if failure_of(case).is_strong else "missing") == meaning
