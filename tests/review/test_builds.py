"""Tests that load a build's output get that build in their check's setup, and no others do."""

import json

import pytest

from reverdict.fsm.checks import Check
from reverdict.review.change.builds import with_builds
from reverdict.review.planning import FolderChange
from tests.review.repos import needs

BUILD = "npm run build"
SCRIPTS = {"build": "node make.js", "test": "node --test"}
MAKE = 'require("node:fs").cpSync("src", "dist", { recursive: true });\n'


def package(at="", **keys):
    return {f"{at}package.json": json.dumps({"name": "shop", "scripts": SCRIPTS} | keys)}


def loading(name):
    return {"test/a.test.js": f"require({name!r});"}


PROJECT = package() | {".gitignore": "dist/\n*.local.js\n", "make.js": MAKE, "src/a.js": ""}
MAIN = package(main="dist/a.js")
MEMBERS = package("z/", name="z") | package("y/", name="y", main="dist", dependencies={"z": "*"})


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (loading("../dist/a.js"), BUILD),
        (loading("../dist"), BUILD),
        (MAIN | loading(".."), BUILD),
        (MAIN | loading("shop"), BUILD),
        (loading("../index") | {"index.js": "export * from './dist/a.js'"}, BUILD),
        ({"test/a.test.js": "fork(join(__dirname, '..', 'dist', 'a.js'))"}, BUILD),
        (package(scripts=SCRIPTS | {"test": "mocha dist/test"}), BUILD),
        (MEMBERS | loading("y"), f"(cd ./z && {BUILD}) && (cd ./y && {BUILD})"),
        (MAIN | loading("../src/a.js"), None),
        (MAIN | loading("../settings.local.js"), None),
        (MAIN | loading("shop") | {"vitest.config.js": "alias: { 'shop': './src' }"}, None),
        (loading("../dist/a.js") | {".gitignore": "", "dist/a.js": ""}, None),
        (loading("../dist/a.js") | package(scripts=SCRIPTS | {"pretest": BUILD}), None),
    ],
)
def test_which_checks_build_first(repo, files, setup):
    repo.change(PROJECT | files, {"src/a.js": "1"})
    versions = FolderChange(repo.root, None, ()).versions
    [check] = with_builds([Check(id="", command="npm test")], versions)
    assert check.setup == setup


@pytest.mark.runners
def test_a_stale_build_never_confirms(repo, sandbox):
    needs("node", "npm")
    head = """const { test } = require("node:test"), { equal } = require("node:assert");
const { gross } = require("../dist/a.js");
test("nothing", () => equal(gross(0), 0));
"""
    source = "exports.gross = (net) => (net * %d) / 100;\n"
    tested = {"test/a.test.js": head + 'test("rate", () => equal(gross(100), 121));\n'}
    repo.change(PROJECT | {"src/a.js": source % 119, "test/a.test.js": head}, tested)
    assert repo.write({"src/a.js": source % 121}).review(None, sandbox=sandbox).confirmed
    stale = repo.write({"src/a.js": source % 999}).review(None, sandbox=sandbox)
    assert stale.codes == {"check_failed"}
