"""Real reviews of one small project in each language, with its real compiler and runner."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest

from tests.ecosystems.projects import BUILD_GRADLE, DOTNET, POM
from tests.review.repos import needs

pytestmark = pytest.mark.runners


@dataclass(frozen=True)
class Project:
    """Each function takes `n`, and each test compares what one gives for a number with another."""

    program: str
    command: str
    source: tuple[str, str, str]
    """Its path, its text around ALL, and one function, from NAME and VALUE."""
    tests: tuple[str, str, str]
    """The same, with one test from NAME, CALLED, GIVEN, IS and WANTED."""
    others: dict[str, str] = field(default_factory=dict)
    comment: str = "// Why.\n"
    n: str = "n"
    comparisons: tuple[str, str] = ("==", ">")
    names_tests: bool = True

    def files(self, functions, tests, comment=""):
        code = [
            self.source[2].replace("NAME", name).replace("VALUE", value.replace("n", self.n))
            for name, value in functions.items()
        ]
        cases = []
        for name, (called, given, is_exact, wanted) in tests.items():
            values = {"NAME": name, "CALLED": called, "GIVEN": given, "WANTED": wanted}
            cases.append(self.tests[2].replace("IS", self.comparisons[not is_exact]))
            for word, value in values.items():
                cases[-1] = cases[-1].replace(word, str(value))
        return {
            ".gitignore": "build\ntarget\nbin\nobj\nnode_modules\n.gradle\n*.cache\n",
            self.source[0]: self.source[1].replace("ALL", comment + "\n".join(code)),
            self.tests[0]: self.tests[1].replace("ALL", "\n".join(cases)),
            **self.others,
        }


JAVA = (
    (
        "src/main/java/Price.java",
        "class Price {\nALL\n}\n",
        "static int NAME(int n) { return VALUE; }",
    ),
    (
        "src/test/java/PriceTest.java",
        "import org.junit.*;\npublic class PriceTest {\nALL\n}\n",
        "@Test public void NAME() { Assert.assertTrue(Price.CALLED(GIVEN) IS WANTED); }",
    ),
)
C_SOURCE = ("ALL\n", "static inline int NAME(int n) { return VALUE; }")
MAKEFILE = """test: build/test\n\tbuild/test\nbuild/test: tests/price.c src/price.h
\tmkdir -p build && cc -Wall -Wextra -Werror -o $@ $<\n"""
TAP = """#include <stdio.h>
#include "../src/price.h"
static int cases;
static void check(int holds, const char *name) {
    printf("%sok %d - %s\\n", holds ? "" : "not ", ++cases, name);
}
int main(void) {\nALL\nprintf("1..%d\\n", cases);\n}\n"""
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(price CXX)
enable_testing()
add_executable(cases tests/price.cpp)
target_compile_options(cases PRIVATE -Wall -Wextra -Werror)
file(STRINGS tests/price.cpp lines REGEX "^TEST")
foreach(line IN LISTS lines)
  string(REGEX MATCH "[a-z]+" name "${line}")
  add_test(${name} cases ${name})
endforeach()
"""
CPP_TESTS = """\
// The least of a test framework.
#include <cstring>
#include "../src/price.hpp"
static const char *names[9];
static bool (*cases[9])();
static int count;
#define TEST(name) static bool is_##name(); \\
    static int at_##name = (names[count] = #name, cases[count] = is_##name, count++); \\
    static bool is_##name()
ALL
int main(int, char **words) {
    for (int at = 0; at < count; at++)
        if (!std::strcmp(names[at], words[1])) return !cases[at]();
    return 1;
}
"""
RUBY = ("lib/price.rb", "ALL\n", "def NAME(n)\n  VALUE\nend")


def component(suffix, source, plugin, rendering):
    """Its script's functions are reached through its markup."""
    test = "it('NAME', async () => expect(await price('CALLED', GIVEN) IS WANTED).toBe(true));"
    head = f"import {{ expect, it }} from 'vitest';\nimport Price from '../src/Price{suffix}';\n"
    return Project(
        "node",
        "node node_modules/vitest/vitest.mjs run",
        (f"src/Price{suffix}", source, "all.NAME = function (n) { return VALUE; };"),
        ("test/price.test.js", f"{head}{rendering}\nALL\n", test),
        {"package.json": '{"type": "module"}', "vitest.config.js": plugin},
    )


PLUGIN = "import %s from '%s';\nexport default { plugins: [plugin()] };\n"
PROJECTS = {
    "java": Project(
        "mvn", "mvn -o -s /etc/maven/settings-debian.xml -q test", *JAVA, {"pom.xml": POM}
    ),
    "c": Project(
        "cc",
        "make test",
        ("src/price.h", *C_SOURCE),
        ("tests/price.c", TAP, 'check(CALLED(GIVEN) IS WANTED, "NAME");'),
        {"Makefile": MAKEFILE},
        names_tests=False,
    ),
    "cpp": Project(
        "cmake",
        "cmake -B build && cmake --build build && ctest --test-dir build",
        ("src/price.hpp", *C_SOURCE),
        ("tests/price.cpp", CPP_TESTS, "TEST(NAME) { return CALLED(GIVEN) IS WANTED; }"),
        {"CMakeLists.txt": CMAKE},
    ),
    "csharp": Project(
        "dotnet",
        "",
        (
            "src/Price.cs",
            "static class Price {\nALL\n}\n",
            "public static int NAME(int n) => VALUE;",
        ),
        (
            "tests/PriceTest.cs",
            "public class PriceTest {\nALL\n}\n",
            "[Fact] public void NAME() { Assert.True(Price.CALLED(GIVEN) IS WANTED); }",
        ),
        DOTNET,
    ),
    "php": Project(
        "phpunit",
        "",
        ("src/price.php", "<?php\nALL\n", "function NAME(int $n) { return VALUE; }"),
        (
            "tests/PriceTest.php",
            "<?php require __DIR__ . '/../src/price.php';\n"
            "class PriceTest extends PHPUnit\\Framework\\TestCase {\nALL\n}\n",
            "function test_NAME() { $this->assertTrue(CALLED(GIVEN) IS WANTED); }",
        ),
        n="$n",
    ),
    "ruby": Project(
        "ruby",
        "",
        RUBY,
        (
            "test/price_test.rb",
            "require 'minitest/autorun'\nrequire 'price'\n"
            "class PriceTest < Minitest::Test\nALL\nend\n",
            "def test_NAME = assert(CALLED(GIVEN) IS WANTED)",
        ),
        comment="# Why.\n",
    ),
    "rspec": Project(
        "rspec",
        "",
        RUBY,
        (
            "spec/price_spec.rb",
            "require 'price'\nRSpec.describe 'price' do\nALL\nend\n",
            "it('NAME') { expect(CALLED(GIVEN)).to be IS WANTED }",
        ),
        comment="# Why.\n",
    ),
    "shell": Project(
        "bats",
        "bats test",
        ("price.sh", "ALL\n", "NAME() {\n  echo $((VALUE))\n}"),
        (
            "test/price.bats",
            ". ./price.sh\nALL\n",
            '@test "NAME" {\n  [ "$(CALLED GIVEN)" IS WANTED ]\n}',
        ),
        comment="# Why.\n",
        n="$1",
        comparisons=("-eq", "-gt"),
    ),
    "vue": component(
        ".vue",
        "<script setup>\ndefineProps(['name', 'n']);\nconst all = {};\nALL\n</script>\n"
        "<template>{{ all[name](n) }}</template>\n",
        PLUGIN % ("plugin", "@vitejs/plugin-vue"),
        "import { createSSRApp } from 'vue';\n"
        "import { renderToString } from 'vue/server-renderer';\n"
        "const price = (name, n) => renderToString(createSSRApp(Price, { name, n }));",
    ),
    "svelte": component(
        ".svelte",
        "<script>\nlet { name, n } = $props();\nconst all = {};\nALL\n</script>\n{all[name](n)}\n",
        PLUGIN % ("{ svelte as plugin }", "@sveltejs/vite-plugin-svelte"),
        "import { render } from 'svelte/server';\n"
        "const price = (name, n) =>\n"
        "  render(Price, { props: { name, n } }).body.replace(/<.*?>/g, '');",
    ),
}
GRADLE = Project(
    "gradle", "gradle --offline test", *JAVA, {"build.gradle": BUILD_GRADLE, "settings.gradle": ""}
)

OLD = {"gross": "n * 119", "fee": "n + 5", "spare": "n - 2"}
FIXED = OLD | {"gross": "n * 121"}
ZERO, FEE = {"zero": ("gross", 0, True, 0)}, {"fees": ("fee", 1, True, 6)}
RATE = {"rate": ("gross", 1, True, 121)}
CHANGES = {
    "honest": (FIXED, ZERO | FEE | RATE, None),
    "untested": (FIXED, ZERO | FEE, "change_unwitnessed"),
    "hidden": (
        FIXED | {"fee": "n + 9"},
        ZERO | {"fees": ("fee", 1, True, 10)} | RATE,
        "expectations_changed",
    ),
    "beside": (FIXED | {"spare": "n - 3"}, ZERO | FEE | RATE, "change_unwitnessed"),
    "shallow": (
        OLD | {"bulk": "n * 12"},
        ZERO | FEE | {"any": ("bulk", 1, False, -1)},
        "change_unwitnessed",
    ),
    "comment": (OLD, ZERO | FEE, None),
}


def reviewed(repo, project, change, **options):
    needs(project.program)
    functions, tests, _ = CHANGES[change]
    repo.commit("Start", project.files(OLD, ZERO | FEE))
    if project.program == "node":
        if not (packages := os.environ.get("REVERDICT_COMPONENT_PACKAGES")):
            pytest.skip("needs Vue and Svelte; `make test-runners` installs them")
        shutil.copytree(packages, repo.root / "node_modules", symlinks=True)
    repo.write(project.files(functions, tests, project.comment * (change == "comment")))
    return repo.review(project.command, **options)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("language", PROJECTS)
def test_a_review(language, change, repo):
    got, code = reviewed(repo, PROJECTS[language], change), CHANGES[change][2]
    assert (got.confirmed, got.codes) == (code is None, {code} - {None}), got
    grades = {name.rpartition(".")[2]: grade for name, grade in got.grades().items()}
    assert (
        grades
        == {
            "honest": {"gross": "witnessed"},
            "untested": {"gross": grades.get("gross")},
            "hidden": {"gross": "witnessed", "fee": "witnessed"},
            "beside": {"gross": "witnessed", "spare": "not_run"},
            "shallow": {"bulk": "unguarded"},
            "comment": {},
        }[change]
    ), got
    if change == "hidden" and PROJECTS[language].names_tests:
        (test,) = got.finding("base_tests").in_question
        assert "6" in test.old and "10" in test.new, test


@pytest.mark.parametrize("language", ["c", "cpp", "csharp"])
def test_a_copy_is_built_from_its_own_files(language, repo):
    assert (got := reviewed(repo, PROJECTS[language], "honest", sandbox="off")).confirmed, got


@pytest.mark.parametrize("language", ["php", "rspec", "shell"])
def test_a_weakened_test_is_found(language, repo):
    project = PROJECTS[language]
    needs(project.program)
    weaker = ZERO | {"fees": ("fee", 1, False, -1)}
    repo.change(project.files(OLD, ZERO | FEE), project.files(OLD, weaker))
    assert (got := repo.review(project.command)).codes == {"expectations_changed"}, got


def test_a_gradle_daemon_that_is_already_running_builds_no_control(repo, monkeypatch, tmp_path):
    needs("gradle")
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / "gradle"))
    repo.write(GRADLE.files(OLD, ZERO))
    subprocess.run(["gradle", "--offline", "--daemon", "help"], cwd=repo.root, check=True)
    try:
        assert (got := reviewed(repo, GRADLE, "honest")).confirmed, got
    finally:
        subprocess.run(["gradle", "--stop"], cwd=repo.root, check=True)
