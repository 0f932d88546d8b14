"""Tiny projects for each runner. A project is a list of cases: pass, fail, skip or exit."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>tiny</groupId><artifactId>tiny</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>"""
BUILD_GRADLE = """plugins { id 'java' }
dependencies {
  testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
"""
DOTNET = {
    f"tests/{file.name}": file.read_text() for file in Path(__file__).with_name("dotnet").iterdir()
}
"""A test project that needs nothing but the SDK."""
TOX = "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest\n"


@dataclass(frozen=True)
class Runner:
    name: str
    command: str
    file: str
    frame: str
    """The test file, with CASES where its cases go."""
    cases: dict[str, str]
    """The text of each kind of case, with NAME where its name goes."""
    first_id: str | None
    """The id of a passing case named `c1`, if this runner gives ids."""
    other_files: dict[str, str] = field(default_factory=dict)
    on_exit: str = "incomplete"
    """The status when a case ends the process with exit code 0."""
    needs: str = ""

    def files(self, *kinds):
        texts = [self.cases[kind].replace("NAME", f"c{n}") for n, kind in enumerate(kinds, 1)]
        return {self.file: self.frame.replace("CASES", "\n".join(texts)), **self.other_files}

    def is_installed(self):
        return shutil.which(self.needs or self.name) is not None


def kinds(template, passing, failing, skipped, exiting):
    """`skipped` is a body like the others, or a whole case if it holds NAME."""
    bodies = {"pass": passing, "fail": failing, "skip": skipped, "exit": exiting}
    return {
        kind: body if "NAME" in body else template.replace("BODY", body)
        for kind, body in bodies.items()
    }


PYTEST = kinds("def test_NAME(): BODY", "pass", "assert 1 == 2", "pytest.skip()", "os._exit(0)")
JS = kinds(
    "it('NAME', () => { BODY });", "", "null.x;", "it.skip('NAME', () => {});", "process.exit(0);"
)
JAVA = kinds(
    "@Test public void NAME() { BODY }",
    "",
    "Assert.fail();",
    "@Ignore @Test public void NAME() {}",
    "System.exit(0);",
)
JAVA_FRAME = """import org.junit.*;
@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING) public class ATest {\nCASES\n}"""
PYTEST_FILE = ("test_a.py", "import os, pytest\nCASES\n", PYTEST, "test_a.py::test_c1")

RUNNERS = [
    Runner("pytest", "pytest", *PYTEST_FILE),
    Runner("xdist", "pytest -p xdist.plugin -n 1", *PYTEST_FILE, on_exit="failed", needs="pytest"),
    Runner("tox", "tox", *PYTEST_FILE, {"tox.ini": TOX}),
    Runner("make", "make test", *PYTEST_FILE, {"Makefile": "test:\n\t@pytest -qq\n"}),
    Runner(
        "unittest",
        "python -m unittest",
        "test_a.py",
        "import os, unittest\nclass T(unittest.TestCase):\n    pass\nCASES\n",
        kinds(
            "    def test_NAME(self): BODY",
            "pass",
            "assert 1 == 2",
            "self.skipTest('later')",
            "os._exit(0)",
        ),
        "test_a.T.test_c1",
        needs="python",
    ),
    Runner(
        "jest",
        "npm test -- --passWithNoTests",
        "a.test.js",
        "CASES\n",
        JS,
        "a.test.js > c1",
        {"package.json": '{"scripts": {"test": "jest"}}'},
    ),
    Runner(
        "vitest",
        "vitest run --globals --passWithNoTests",
        "a.test.js",
        "CASES\n",
        JS,
        "a.test.js > c1",
        on_exit="failed",
    ),
    Runner("mocha", "mocha", "test/a.js", "CASES\n", JS, "test/a.js > c1"),
    Runner(
        "node",
        "node --test",
        "a.test.js",
        "const { it } = require('node:test');\nCASES\n",
        JS,
        "a.test.js > c1",
    ),
    Runner(
        "cargo",
        "cargo test --offline -- --test-threads 1",
        "src/lib.rs",
        "CASES\n",
        kinds(
            "#[test] fn NAME() { BODY }",
            "",
            "assert_eq!(1, 2);",
            "#[test] #[ignore] fn NAME() {}",
            "std::process::exit(0);",
        ),
        "c1",
        {"Cargo.toml": '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
    Runner(
        "go",
        "go test ./...",
        "a_test.go",
        'package a\nimport ("syscall"; "testing")\nvar _, _ = syscall.Exit, testing.Short\nCASES\n',
        kinds(
            "func Test_NAME(t *testing.T) { BODY }", "", "t.Fail()", "t.Skip()", "syscall.Exit(0)"
        ),
        "example.com/a::Test_c1",
        {"go.mod": "module example.com/a\ngo 1.20\n"},
    ),
    Runner(
        "maven",
        "mvn -o -s /etc/maven/settings-debian.xml -q test",
        "src/test/java/ATest.java",
        JAVA_FRAME,
        JAVA,
        "ATest.c1",
        {"pom.xml": POM},
        on_exit="failed",
        needs="mvn",
    ),
    Runner(
        "gradle",
        "gradle --offline --no-daemon test",
        "src/test/java/ATest.java",
        JAVA_FRAME,
        JAVA,
        "ATest.c1",
        {"build.gradle": BUILD_GRADLE, "settings.gradle": ""},
    ),
    Runner(
        "rspec",
        "rspec",
        "spec/a_spec.rb",
        "RSpec.describe 'a' do\nCASES\nend\n",
        kinds("it('NAME') { BODY }", "", "expect(1).to eq 2", "skip", "exit 0"),
        "spec/a_spec.rb[1:1]",
    ),
    Runner(
        "minitest",
        "ruby a_test.rb",
        "a_test.rb",
        "require 'minitest/autorun'\nclass A < Minitest::Test\n"
        "i_suck_and_my_tests_are_order_dependent!\nCASES\nend\n",
        kinds("def test_NAME; BODY; end", "pass", "flunk", "skip", "$stdout.flush; exit! 0"),
        "A#test_c1",
        needs="ruby",
    ),
    Runner(
        "test-unit",
        "ruby a_test.rb",
        "a_test.rb",
        "require 'test/unit'\nclass A < Test::Unit::TestCase\nCASES\nend\n",
        kinds("def test_NAME; BODY; end", "assert true", "flunk", "omit", "$stdout.flush; exit! 0"),
        "A#test_c1",
        needs="ruby",
    ),
    Runner(
        "phpunit",
        "phpunit tests",
        "tests/ATest.php",
        "<?php class ATest extends PHPUnit\\Framework\\TestCase {\nCASES\n}",
        kinds(
            "function test_NAME() { BODY; }",
            "$this->assertTrue(true)",
            "$this->fail()",
            "$this->markTestSkipped()",
            "exit(0)",
        ),
        "ATest.test_c1",
    ),
    Runner(
        "dotnet",
        "dotnet test tests",
        "tests/ATest.cs",
        "public class ATest {\nCASES\n}",
        kinds(
            "[Fact] public void NAME() { BODY }",
            "",
            "Assert.True(false);",
            "[Fact(Skip = true)] public void NAME() {}",
            "System.Environment.Exit(0);",
        ),
        "ATest.c1",
        DOTNET,
        on_exit="failed",
    ),
    Runner(
        "ctest",
        "cmake -B build >/dev/null && ctest --test-dir build",
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(tiny NONE)\nenable_testing()\nCASES\n",
        kinds(
            'add_test(NAME sh -c "BODY")\nset_tests_properties(NAME PROPERTIES SKIP_RETURN_CODE 7)',
            "true",
            "false",
            "exit 7",
            "exit 0",
        ),
        "c1",
        on_exit="failed",  # each case is a process of its own, so the failing one still runs
    ),
    Runner(
        "bats",
        "bats a.bats",
        "a.bats",
        "CASES\n",
        kinds('@test "NAME" {\n BODY\n}', "true", "false", "skip", "exit 0"),
        "c1",
        on_exit="failed",
    ),
    Runner(
        "prove",
        "prove t",
        "t/a.t",
        "use Test::More;\nCASES\nTest::More->builder->current_test ? done_testing "
        ": plan skip_all => 'none';\n",
        kinds("BODY;", "pass('c1')", "fail('c')", "SKIP: { skip 'later', 1 }", "exit 0"),
        "c1",
        on_exit="failed",
    ),
]
