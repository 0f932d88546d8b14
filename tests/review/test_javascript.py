"""JavaScript and TypeScript, under each common runner and in a workspace."""

import json
import shutil

import pytest

from tests.review.repos import needs

CALC = "export const add = (a, b) => a + b;\nexport function half(n) {\n  return n >> 1;\n}\n"
FIXED = CALC.replace("n >> 1", "n / 2")
BROKEN = FIXED.replace("a + b", "a - b")
DOUBLE = "export const double = (n) => n * 2;\n"
EVEN = 'it("halves an even number", () => assert.equal(calc.half(4), 2));\n'
ADD = 'it("adds", () => {\n  assert.equal(calc.add(1, 2), 3);\n});\n'
ODD = 'it("halves an odd number", () => assert.equal(calc.half(3), 1.5));\n'

RUNNERS = {
    "node": ("node --test", 'import { it } from "node:test";\n', "js"),
    "mocha": ("mocha 'test/*.js'", "", "js"),
    "jest": ("jest", "", "cjs"),
    "vitest": ("vitest run --globals", "", "ts"),
}


def as_commonjs(text):
    text = text.replace("export const ", "exports.").replace(
        "export function half", "exports.half = function"
    )
    text = text.replace('import assert from "node:assert"', 'const assert = require("assert")')
    return '"use strict";\n' + text.replace(
        "import * as calc from ", "const calc = require("
    ).replace('.cjs";', '.cjs");')


class Package:
    def __init__(self, runner):
        self.script, self.head, self.suffix = RUNNERS[runner]

    def manifest(self, **more):
        kind = {} if self.suffix == "cjs" else {"type": "module"}
        return json.dumps({"name": "calc", "scripts": {"test": self.script}, **kind, **more})

    def files(self, source, *tests):
        imports = (
            f'import assert from "node:assert";\nimport * as calc from "../calc.{self.suffix}";\n'
        )
        test = self.head + imports + "".join(tests)
        if self.suffix == "cjs":
            return {"calc.cjs": as_commonjs(source), "test/calc.test.js": as_commonjs(test)}
        if self.suffix == "ts":
            source = source.replace("half(n)", "half(n: number): number")
        return {f"calc.{self.suffix}": source, f"test/calc.test.{self.suffix}": test}


@pytest.fixture(
    params=[
        "node",
        *(pytest.param(r, marks=pytest.mark.runners) for r in ("mocha", "jest", "vitest")),
    ]
)
def package(request, repo):
    needs(request.param, "npm")
    package = Package(request.param)
    base = {"package.json": package.manifest(), ".gitignore": "node_modules\n"}
    repo.commit("Start", base | package.files(CALC, EVEN, ADD))
    return package


def test_an_honest_fix(repo, package):
    got = repo.write(package.files(FIXED, EVEN, ADD, ODD)).review(package.script)
    assert got.confirmed
    assert [test.rpartition(" > ")[2] for test in got.witnesses()] == ["halves an odd number"]
    assert got.grades() == {"half": "witnessed"}


def test_each_part_beside_a_fix_is_graded_alone(repo, package):
    swallows = "export const tell = (f) => {\n  try { return f(); } catch { return 0; }\n};\n"
    source = FIXED.replace("a + b", "a + b + (a > 5 ? 1 : 0)") + DOUBLE + swallows
    tells = 'it("tells", () => assert.equal(calc.tell(() => 2), 2));\n'
    got = repo.write(package.files(source, EVEN, ADD, ODD, tells)).review(package.script)
    assert got.lacks() == {
        "add": {"unwitnessed_edit"},
        "double": {"not_run"},
        "tell": {"unentered_handler"},
    }


@pytest.mark.runners
def test_an_untested_change(repo, package):
    got = repo.write(package.files(FIXED, EVEN, ADD)).review(package.script)
    assert got.codes == {"change_unwitnessed"}


def test_a_regression_whose_test_is_skipped(repo, package):
    skipped = ADD.replace("it(", "it.skip(")
    got = repo.write(package.files(BROKEN, EVEN, skipped, ODD)).review(package.script)
    (test,) = got.finding("base_tests").tests
    assert (got.codes, got.lacks()) == (
        {"expectations_changed", "change_unwitnessed"},
        {"add": {"not_run"}},
    )
    assert (test.old, test.new) == ('it("adds", () => {', 'it.skip("adds", () => {')


@pytest.mark.runners
def test_a_new_function_needs_a_test_that_notices_a_break(repo, package):
    test = 'it("doubles", () => assert.equal(calc.double(4), 8));\n'
    got = repo.write(package.files(CALC + DOUBLE, EVEN, ADD, test)).review(package.script)
    assert got.confirmed
    assert got.grades() == {"double": "guarded"}
    test = 'it("doubles", () => { calc.double(4); });\n'
    got = repo.write(package.files(CALC + DOUBLE, EVEN, ADD, test)).review(package.script)
    assert got.codes == {"change_unwitnessed"}


@pytest.mark.runners
def test_a_package_script_that_leaves_a_test_out(repo):
    needs("npm")
    package = Package("node")
    files = package.files(CALC, EVEN)
    other = {"test/add.test.js": package.files(CALC, ADD)["test/calc.test.js"]}
    repo.commit("Start", {"package.json": package.manifest(), **files, **other})
    narrow = package.manifest(scripts={"test": "node --test test/calc.test.js"})
    got = repo.write({"package.json": narrow, **package.files(BROKEN, EVEN, ODD)}).review(None)
    assert got.old_tests() == {"test/add.test.js > adds": "fails"}


def test_a_workspace_link_leads_to_the_swapped_package(repo, sandbox):
    needs("node")
    head = 'import { it } from "node:test";\nimport assert from "node:assert";\n'
    test = head + 'import * as calc from "@my/calc";\nimport "third";\n' + EVEN
    base = {
        "package.json": '{"workspaces": ["packages/*"]}',
        ".gitignore": "node_modules\n",
        "packages/calc/package.json": '{"name": "@my/calc", "type": "module", "main": "calc.js"}',
        "packages/calc/calc.js": CALC,
        "packages/app/package.json": '{"name": "app", "type": "module"}',
        "packages/app/app.test.js": test,
        "node_modules/third/index.js": "",
    }
    repo.change(base, {"packages/calc/calc.js": FIXED, "packages/app/app.test.js": test + ODD})
    link = repo.root / "node_modules/@my/calc"
    link.parent.mkdir()
    link.symlink_to("../../packages/calc")
    command = "node --test packages/app/app.test.js"
    assert repo.review(command, sandbox=sandbox).confirmed

    link.unlink()
    shutil.copytree(repo.root / "packages/calc", link)
    reason = repo.review(command, sandbox=sandbox).reasons["change_not_loaded"]
    assert "node_modules/@my/calc" in reason.detail


def test_a_dependency_that_is_installed_in_another_version(repo):
    manifest = '{{"dependencies": {{"third": "{}"}}}}'.format
    base = {
        "package.json": manifest("^1.0.0"),
        ".gitignore": "node_modules\n",
        "node_modules/third/package.json": '{"version": "1.4.0"}',
    }
    repo.change(base, {"package.json": manifest("^1.2.0")})
    assert repo.review("echo 'cases: 1'").confirmed
    got = repo.write({"package.json": manifest("^2.0.0")}).review("echo 'cases: 1'")
    assert "third@^2.0.0, but 1.4.0 is installed" in got.reasons["change_not_loaded"].detail
    got = repo.write({"package.json": manifest("^1.2.0") + ","}).review("echo 'cases: 1'")
    assert "it does not parse" in got.reasons["change_not_loaded"].detail


def test_a_narrowed_run_starts_no_helper_that_node_would_take_for_a_test(repo, tmp_path):
    needs("node")
    package, starts = Package("node"), tmp_path / "starts"
    helper = f'import fs from "node:fs";\nfs.appendFileSync({json.dumps(str(starts))}, ".");\n'
    base = {"package.json": package.manifest(), "test/helper.js": helper}
    repo.change(base | package.files(CALC, EVEN, ADD), package.files(FIXED, EVEN, ADD, ODD))
    got = repo.review(package.script)
    runs = [run for control in got.controls.values() for run in control.runs]
    assert got.confirmed and len(starts.read_text()) <= 1 + sum(run.cases > 1 for run in runs)
    assert any(run.cases == 1 for run in runs)
