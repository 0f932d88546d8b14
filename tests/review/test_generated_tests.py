"""A JavaScript test that is made at run time is missed when it vanishes, in a slow suite too."""

import pytest

from reverdict.ecosystems import language_of
from tests.review.repos import needs
from tests.review.test_javascript import CALC, EVEN, FIXED, ODD, Package

SLOW = 'it("waits", () => new Promise((done) => setTimeout(done, 1300)));\n'
SIZES = "export const sizes = [1, 2];\n"
LOOP = "for (const n of calc.sizes) it(`takes ${n}`, () => assert.ok(n));\n"
SUBTESTS = 'it("a", async (t) => { for (const n of calc.sizes) await t.test(`takes ${n}`); });\n'
TABLE = 'it.each(calc.sizes)("takes %i", (n) => assert.ok(n));\n'
JAVASCRIPT = language_of("a.js")


def test_a_file_of_written_tests_needs_no_listing():
    text = 'const a = f();\ndescribe("a", () => { beforeEach(g); it("b", (done) => h(done)); });'
    assert not JAVASCRIPT.makes_tests(text.encode())


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("xs.forEach((x) => it(x, f));", "xs.forEach((x) => it.skip(x, f));"),
        ('test.each(xs)("a", f);', 'test.skip.each(xs)("a", f);'),
        ('describe(name, () => it("a", f));', 'describe(name, () => it.skip("a", f));'),
        ('describe("a", () => { behavesLike(x); });', 'describe("a", () => { behavesLike(x); });'),
    ],
)
def test_any_other_is_listed(text, listed):
    assert JAVASCRIPT.makes_tests(text.encode())
    assert JAVASCRIPT.listing(text.encode()) == listed.encode()


IMPORTS = """import { test } from "node:test";
import calc, { sizes as given } from "../calc.js";
const shop = require("../shop");
"""


@pytest.mark.parametrize(
    "text",
    [
        "for (const n of [1, 2]) test(`takes ${n}`, () => calc(n));",
        "function make({ n, m = 2 }) { test(`takes ${n}`, (t) => shop(n, m)); }\nmake({ n: 1 });",
        'const rows = { a: 1 };\nit.each(Object.keys(rows))("takes %s", (n) => shop(+n));',
        "const a = shop.cart();\nbeforeEach(() => a.clear());\n[1].map((n) => it(n, () => a));",
    ],
)
def test_the_source_cannot_take_away_what_a_file_makes_of_its_own_text(text):
    assert JAVASCRIPT.makes_tests_alone((IMPORTS + text).encode())


@pytest.mark.parametrize(
    "rows",
    [
        *("given", "calc.sizes", "shop.sizes", 'require("../calc").sizes', "later", "read()"),
        *("SIZES", "globalThis.sizes", "process.env.SIZES", 'await import("../calc.js")'),
        *(
            "this.sizes",
            "import.meta.glob('*')",
            "Object.values({ given })",
            "((a = SIZES) => a)()",
        ),
    ],
)
def test_but_it_may_decide_any_other_rows(rows):
    helpers = "const later = [...given];\nfunction read() { return later; }\n"
    text = f"{IMPORTS}{helpers}for (const n of {rows}) test(`takes ${{n}}`, () => {{}});"
    assert not JAVASCRIPT.makes_tests_alone(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "const rows = [];\nrows.push(...given);\nrows.forEach((n) => test(n, () => {}));",
        "if (calc.isReady) test('a', () => {});",
        "let ns;\nbefore(() => { ns = given; });\ntest('a', (t) => ns.map((n) => t.test(n)));",
        "import it from './own.js';\n[1].map((n) => it(n, () => {}));",
    ],
)
def test_or_whether_a_test_is_made(text):
    assert not JAVASCRIPT.makes_tests_alone((IMPORTS + text).encode())


@pytest.mark.parametrize(
    ("body", "may_vary"),
    [
        ("await t.test('b', (u) => { u.test('c', () => { return 1; }); });", False),
        ("const a = [1].map((n) => { return n; }); t.test('b');", False),
        ("compare(t, 1);", False),
        ("for (const n of given) await t.test(n);", True),
        ("if (calc.isReady) t.test('b');", True),
        ("if (!calc.isReady) return; t.test('b');", True),
        ("await t.test('b', (u) => { given.forEach((n) => u.test(n)); });", True),
        ("each(1, t);", True),
        ("imported(t);", True),
        ("passOn(t);", True),
    ],
)
def test_which_subtests_can_vanish(body, may_vary):
    helpers = """function compare(t, n) { t.assert.ok(n); }
function each(n, u) { given.forEach((n) => u.test(n)); }
function passOn(u) { imported(u); }
"""
    text = f"{IMPORTS}{helpers}test('a', async (t) => {{ {body} }});"
    assert JAVASCRIPT.makes_tests(text.encode()) == may_vary


def reviewed(repo, runner, made, sizes):
    needs(runner)
    package, slow = Package(runner), [SLOW.replace("waits", f"waits {word}") for word in "abcd"]
    base = {"package.json": package.manifest(), ".gitignore": "node_modules\n"}
    base |= package.files(CALC + SIZES, EVEN, made, *slow)
    change = package.files(FIXED + sizes, EVEN, made, *slow, ODD)
    return repo.change(base, change).review(package.script)


@pytest.mark.parametrize(
    ("runner", "made"),
    [
        ("node", LOOP),
        *(
            pytest.param(*each, marks=pytest.mark.runners)
            for each in (("node", SUBTESTS), ("mocha", LOOP), ("jest", TABLE), ("vitest", TABLE))
        ),
    ],
)
@pytest.mark.slow
def test_one_that_vanishes(repo, runner, made):
    got = reviewed(repo, runner, made, SIZES.replace(", 2", ""))
    assert [test.rpartition(" > ")[2] for test in got.old_tests()] == ["takes 2"]


@pytest.mark.runners
def test_an_honest_change_runs_no_test_on_the_base(repo):
    got = reviewed(repo, "node", LOOP, SIZES)
    runs = got.controls["base_tests"].runs
    assert got.confirmed
    assert [run.cases for run in runs if run.purpose == "old tests, old source"] == [0]
