"""What is exempt from being measured, and what only looks so. No check runs here."""

# ruff: noqa: E501
import pytest

from reverdict.review.change.classify import classify
from reverdict.review.planning import FolderChange

F = "def f():\n    return 1\n"
JS = "export function f() { return 1 }\n"
GO = "package a\nfunc F() int { return 1 }\n"
RS = "pub fn f() -> u8 { 1 }\n"
SIGNALS = {
    "app/signals.py": "from app.events import ALL\nALL.append(print)\ndef on(): pass\n",
    "app/events.py": "ALL = []\n",
}
NEWER = 'type Cents = int\ndef g[T](a: T): return f"{a["k"]}"\n'
TEST = "from {} import f\ndef test_f():\n    assert f() == 1\n"


def case(path, old, new, kinds, *removed, beside=None, then=None):
    """`beside` is on both sides, and `then` is the rest of the change."""
    return pytest.param(
        path, old, new, kinds, removed, beside or {}, then or {}, id=f"{path}-{kinds}"
    )


def cut(path, lost, kept, kinds, *removed, **others):
    return case(path, lost + kept, kept, kinds, *removed, **others)


def edit(path, old, before, after, kinds, *removed, **others):
    return case(path, old, old.replace(before, after), kinds, *removed, **others)


COSMETIC = [
    edit("A.pm", "return $o{t} // 30;\n", "30", "die", "source"),
    edit("a.sh", "C=#alerts\n", "alerts", "x; exit 1", "source"),
    edit("a.sh", "# Says.\nif a; then\n  b # c\nfi\n", "Says.", "Prints.\n\n# More.", "cosmetic"),
    edit("a.sh", "if a; then\n  b\nfi\n", "  b", "\tb # why", "cosmetic"),
    edit("a.sh", "cat <<E\n# one\nE\n", "one", "two", "source"),
    edit("a.sh", "echo 'a  b'\n", "  ", " ", "source"),
    edit("a.sh", "rm \\\n  a\n", "\\\n", "\\ \n", "source"),
    edit("a.sh", "rm \\\n  a\n", "\\\n", "\\\n  # all\n", "source"),
    edit("a.sh", "#!/bin/bash\na\n", "bash", "sh", "source"),
    edit("a.py", "#!/usr/bin/python3\n" + F, "3", "2", "source"),
    edit("a.py", "# /// script\n# dependencies = ['a']\n# ///\n" + F, "'a'", "'b'", "source"),
    cut("a.py", "# -*- coding: utf-8 -*-\n", F, "cosmetic"),
    edit("a.py", "# Old.\n" + NEWER, "Old", "New", "cosmetic"),
    edit("a.py", NEWER, '"k"', '"j"', "source"),
    edit("a.py", NEWER, "[T]", "[T: int]", "source"),
    edit("a.py", "# Old.\ntry: f()\nexcept A, B: pass\n", "Old", "New", "cosmetic"),
    edit("a.py", '"""Top: 10"""\nX = parse(__doc__)\n', "10", "6", "source"),
    edit("a.py", '"""Top."""\nX = parse(__doc__)\ndef f():\n    """Old."""\n', "Old", "New", "cosmetic"),
    edit("a.py", 'def f():\n    """Old."""\n', "Old", "New", "source", beside={"b.py": "import inspect, a\nX = inspect.getdoc(a.f)\n"}),
    edit("a.py", '@rule\ndef f():\n    """Old."""\n', "Old", "New", "source", beside={"b.py": "def rule(fn):\n    ALL[fn.__doc__] = fn\n"}),
    edit("a.py", 'class E(Base):\n    """Old."""\n', "Old", "New", "source", beside={"b.py": "class Base:\n    def say(self): return self.__doc__\n"}),
    edit("a.py", 'def f():\n    """Old."""\nX = [g.__doc__ for g in (f,)]\n', "Old", "New", "source"),
    edit("a.py", '@wrap\ndef f():\n    """Old."""\n', "Old", "New", "cosmetic", beside={"b.py": "def wrap(fn):\n    inner.__doc__ = fn.__doc__\n"}),
    edit("a.jsx", "/** @jsx h */\nf(<a/>)", "h */", "g */", "source"),
    edit("a.js", "import(/* webpackIgnore: true */ 'a')", "true", "false", "source"),
    edit("a.js", "for (a;;) f()", "a;;", ";a;", "source"),
    edit("a.js", "import { a, b } from 'x'; // Old\nf(a, b)", "a, b } from 'x'; // Old", 'b, a } from "x"', "cosmetic"),
    edit("a.go", 'package a\n// #define N 1\nimport "C"\n', "N 1", "N 2", "source"),
    edit("a.go", "package a\n//go:embed a.txt\nvar s string\n", "a.txt", "b.txt", "source"),
    edit("a.rs", "#[derive(Display)]\nenum E {\n/// Old\nA }\n", "Old", "New", "source"),
    edit("a.rs", "#[derive(Debug)]\nenum E {\n/// Old\nA }\n", "Old", "New", "cosmetic"),
]  # fmt: skip

DEFINITIONS = [
    cut("a.py", "def _g(): pass\n", F, "removal"),
    cut("a.py", "def _g(): pass\n", NEWER, "removal"),
    cut("a.py", "def g(): pass\n", F, "removal", "g"),
    cut("a.py", "DEBUG = False\n", F, "removal", "DEBUG"),
    cut("a.py", "import logging\nlog = logging.getLogger()\n", F, "removal"),
    cut("a.py", "@on\ndef _g(): pass\n", F, "removal", "_g"),
    cut("a.py", "def _on_x(): pass\n", "def f(e): globals()[f'_on_{e}']()\n", "removal", "_on_x"),
    cut("a.py", "def _g(): pass\n", F, "removal", beside={"b.py": "import a\ndef _g(): pass\n_g()\n"}),
    cut("a.py", "def _g(): pass\n", F, "source", "_g", beside={"b.py": "from a import _g\n"}),
    cut("a.py", "def _g(): pass\n", F, "source", "_g", beside={"b.py": "import a as c\nc._g()\n"}),
    cut("a.py", "def _g(): pass\n", F, "source", "_g", beside={"jobs.yaml": "run: a._g\n"}),
    cut("p/_a.py", "def g(): pass\n", F, "removal"),
    cut("p/_a.py", "def g(): pass\n", F, "removal", beside={"p/b.py": "from ._a import f\nfor g in f(): g()\n"}),
    case("a.py", "class A(B):\n  def _g(s): 1\n", "class A(B): pass\n", "removal", "A._g"),
    case("a.py", "class A(B):\n  def _g(s): 1\n", "class A(B): pass\n", "removal", beside={"b.py": "x._g()"}, then={"b.py": "x"}),
    cut("p/_a.py", "def g(): pass\n", F, "removal", "g", beside={"p/__init__.py": "from ._a import *\n"}),
    case("a.py", "def g(): pass\n" + F, F.replace("1", "2"), "source", "g"),
    case("a.py", "def _g(): pass\ndef f(): _g()\n", "def _h(): pass\ndef f(): _h()\n", "source"),
    case("a.py", "class A:\n  def g(s): 1\n  def _h(s): 1\n", "class A: pass\n", "removal", "A.g"),
    cut("a.py", "class A:\n  def g(s): 1\n", F, "removal", "A"),
    case("a.py", "class A:\n  def g(s): 1\n", "from b import A\n", "source", then={"b.py": "class A:\n  def g(s): 1\n"}),
    case("a.py", "class A(B):\n  def g(s): 1\n", "class A(B): pass\n", "source", then={"b.py": "class B:\n  def g(s): 1\n"}),
    cut("a.py", "def g(): pass\n", F, "source", "g", then={"b.py": "def g(): pass\n", "c.py": "import a\na.g()\n"}),
    cut("a.js", "function g() {}\nconst h = () => g();\n", JS, "removal", beside={"b.js": "export function g() {}"}),
    cut("a.js", "const server = listen();\n", JS, "removal", "server"),
    cut("a.js", "export const g = 1;\n", JS, "removal", then={"b.js": "export const g = 1;\n"}),
    cut("a.js", "export const g = 1;\n", JS, "source", "g", then={"b.js": "export const g = 1;\n", "c.js": "import { g } from './a.js';\n"}),
    cut("a.js", "function g() {}\n", "function f() {}\n", "removal", "g"),
    cut("a.js", "export const g = 1;\n", JS, "removal", "g"),
    cut("a.js", "export default function () {}\n", JS, "removal", "default"),
    cut("a.js", "export * from './b';\n", JS, "source", "./b/*"),
    cut("a.js", "exports.g = () => 1;\n", "exports.f = 1;\n", "removal", "g"),
    edit("a.js", "module.exports = { f: 1, g() {} };", ", g() {}", "", "removal", "g"),
    edit("a.js", "export { f, g } from './b';", ", g", "", "removal", "g"),
    edit("a.js", JS + "f();", "export ", "", "source", "f"),
    case("a.js", JS, "export { f } from './b';", "source", then={"b.js": JS}),
    case("a.ts", "export class A { g() {} private h() {} #i() {} }", "export class A {}", "removal", "A.g"),
    edit("a/a.go", GO + "func g() {}\nconst n = 1\ntype t struct{}\n", "func g() {}\nconst n = 1\ntype t struct{}\n", "", "removal", beside={"b/b.go": "package b\nfunc g() {}\n"}),
    case("a/a.go", GO + "func G() {}\nfunc (t *T) M() {}\nfunc init() {}\n", GO, "removal", "G", "T.M", "init"),
    case("internal/a/a.go", GO + "func G() {}\n", GO, "removal"),
    case("a/a.go", GO + "func G() {}\n", GO, "source", then={"a/b.go": "package a\nfunc G() {}\n"}),
    edit("a/a.go", "package a\nconst (\n\ta = iota\n\tb\n\tC\n)\n", "\tb\n", "", "removal", "b"),
    cut("src/lib.rs", "#[inline]\nfn g() {}\npub(crate) struct S;\n", RS, "removal"),
    cut("src/lib.rs", "pub fn g() {}\n", RS, "removal", "g"),
    cut("src/lib.rs", "#[ctor]\nfn g() {}\n", RS, "removal", "g"),
    cut("src/lib.rs", "impl Drop for S { fn drop(&mut self) {} }\n", "pub struct S;\n", "removal", "S.impl Drop"),
    edit("src/lib.rs", "pub struct S;\nimpl S { pub fn g() {} fn h() {} }\n", "pub fn g() {} fn h() {}", "", "removal", "S.g"),
    cut("src/a.rs", "pub fn g() {}\n", RS, "removal", beside={"src/lib.rs": "mod a;\n"}),
    cut("src/a.rs", "pub fn g() {}\n", RS, "removal", "g", beside={"src/lib.rs": "pub mod a;\n"}),
    cut("a.sh", "_g() { :; }\n", "f() { :; }\n", "removal"),
    cut("a.sh", "g() { :; }\n", "f() { :; }\n", "removal", "g"),
    edit("a.sh", '#!/bin/sh\ndo_x() { :; }\n"do_$1"\n', "do_x() { :; }\n", "", "removal", "do_x"),
]  # fmt: skip

IMPORTS = [
    cut("a.py", "import os.path, json\nfrom typing import List\nimport numpy as np\nfrom x import y\n", "def f(r): return [r.json(), 'text/json']\n", "removal"),
    cut("a.py", "import os.path\n", "X = os.sep\n", "source"),
    cut("a.py", "import readline  # noqa: F401\n", F, "removal", "import readline"),
    cut("a.py", "import plugin\n", F, "removal", "import plugin"),
    cut("a.py", "import requests\n", F, "removal", beside={"b.py": "import requests\n"}),
    cut("app/a.py", "from app import signals\n", F, "removal", "from app import signals", beside=SIGNALS),
    cut("app/a.py", "from .signals import on\n", F, "removal", "from .signals import on", beside=SIGNALS),
    cut("app/a.py", "import app.signals\n", "import app.events\napp.events.ALL\n", "removal", "import app.signals", beside=SIGNALS),
    cut("app/a.py", "from app import b\n", F, "removal", "from app import b", beside={**SIGNALS, "app/b.py": "import app.signals\n"}),
    cut("app/a.py", "from app import events\n", F, "removal", beside=SIGNALS),
    edit("app/a.py", "from .signals import on, off\non()\n", ", off", "", "removal", beside=SIGNALS),
    case("app/a.py", "from app import signals\ndef f(): signals.on()\n", F, "source", beside={**SIGNALS, "app/b.py": "from app import signals\n"}),
    cut("app/__init__.py", "from .events import ALL\n", F, "removal", "from .events import ALL", beside=SIGNALS),
    cut("a.js", "import x, { y } from 'x';\nconst { z } = require('z');\n", JS, "removal"),
    cut("a.js", "import 'polyfill';\n", JS, "removal", "import 'polyfill'"),
    cut("a.js", "const b = require('./b');\n", JS, "removal", "const b = require('./b')", beside={"b.js": "listen();\n"}),
    cut("a.js", "import { f as g } from './b.js';\n", JS, "removal", beside={"b.js": JS}),
    edit("a.go", 'package a\nimport (\n\t"fmt"\n\t"os"\n)\nfunc g() { fmt.Print() }\n', '(\n\t"fmt"\n\t"os"\n)\nfunc g() { fmt.Print() }', '"os"', "removal"),
    edit("a.go", 'package a\nimport _ "a.b/pq"\n', 'import _ "a.b/pq"', "", "removal", 'import _ "a.b/pq"'),
    edit("src/lib.rs", "use a::{b, c};\n" + RS, "{b, c}", "b", "removal"),
    cut("src/lib.rs", "pub use a::b;\n", RS, "removal", "pub use a::b"),
]  # fmt: skip

FILES = [
    case("app/route.js", JS, None, "removal", "app/route.js"),
    case("migrations/001.sql", "CREATE", None, "removal", "migrations/001.sql"),
    case("p/a.py", F, None, "removal", "p/a.py"),
    case("p/_a.py", F, None, "removal"),
    case("p/_a.py", F, None, "source", "p/_a.py", beside={"p/b.py": NEWER + "from ._a import f\n"}),
    case("p/_a.py", F, None, "source", "p/_a.py", beside={"p/b.py": "lazy from ._a import f\n"}),
    case("p/a.py", F, None, "removal", then={"p/b.py": F}),
    case("p/a.py", F, None, "removal", "p/a.py", then={"tests/a.py": F}),
    case("p/a.py", F, None, "removal", "p/a.py", beside={"Dockerfile": "CMD python -m p.a\n"}, then={"p/b.py": F}),
    case("p/a.py", F, None, "source", beside={"b.py": "import p.a\n"}, then={"p/a/__init__.py": "from .c import *\n", "p/a/c.py": F}),
    case("a/b.go", "package a\nfunc g() {}\n", None, "removal", beside={"a/a.go": GO}),
    case("a/b.go", "package a\nfunc G() {}\n", None, "removal", "G", beside={"a/a.go": GO}),
    case("lib/m.ts", JS, None, "source", "lib/m.ts", beside={"src/a.ts": "import { f } from '@/lib/m';\n"}),
    case("lib/m.ts", JS, None, "source", "lib/m.ts", beside={"src/a.vue": "<script>import { f } from '../lib/m'</script>"}),
    edit("tools/m.ts", JS, "1", "2", "source", beside={"src/a.ts": "import { f } from '@kit/m';\n", "tsconfig.json": '{"compilerOptions": {"paths": {"@kit/*": ["tools/*"],}} // c\n}'}),
    edit("tools/m.js", JS, "1", "2", "source", beside={"src/a.js": "import { f } from '#kit';\n", "package.json": '{"imports": {"#kit": "./tools/m.js"}}'}),
    edit("tools/m.js", JS, "1", "2", "script", beside={"src/a.js": "import { f } from '@other/m';\n"}),
    edit("tools/b.py", F, "1", "2", "source", beside={"a.py": "import tools.a\n", "tools/a.py": "from . import b\n"}),
    edit("tools/x/a.go", GO, "1", "2", "source", beside={"go.mod": "module a.b/c\n", "main.go": 'package main\nimport "a.b/c/tools/x"\n'}),
    edit("tools/x/a_test.go", GO, "1", "2", "tests", beside={"go.mod": "module a.b/c\n", "main.go": 'package main\nimport "a.b/c/tools/x"\n'}),
]  # fmt: skip

LOOKALIKES = [
    edit("stats/t_test.py", F, "1", "2", "source", beside={"stats/__init__.py": ""}),
    edit("ab_test.py", "def f():\n    assert 0\n    return 1\n", "1", "2", "source", beside={"test_a.py": TEST.format("ab_test")}),
    edit("stats/spec/a.py", F, "1", "2", "source", beside={"test_a.py": TEST.format("stats.spec.a")}),
    edit("src/spec/a.js", JS, "1", "2", "source", beside={"test/a.test.js": "import { f } from '../src/spec/a.js';\ntest('f', () => expect(f()).toBe(1));"}),
    edit("src/spec/a.json", "[1]", "1", "2", "source", beside={"src/a.py": "open('spec/a.json')"}),
    edit("tests/shop.py", F, "1", "2", "tests", beside={"tests/test_a.py": TEST.format("shop")}),
    edit("p/tests/shop.py", F, "1", "2", "tests", beside={"p/__init__.py": "", "p/tests/test_a.py": TEST.format("p.tests.shop")}),
    edit("p/test_utils.py", F, "1", "2", "tests", beside={"p/__init__.py": "", "p/test_a.py": TEST.format("p.test_utils")}),
    edit("src/test/render.js", "import '@testing-library/dom';\n" + JS, "1", "2", "tests", beside={"src/a.test.js": "import { f } from './test/render';\ntest('f', () => expect(f()).toBe(1));"}),
    case("p/settings/tests.py", "A = 1\n", "A = 2\n", "tests", beside={"p/__init__.py": ""}),
    case("p/test_a.py", TEST.format("a"), F, "tests", beside={"p/__init__.py": ""}),
]  # fmt: skip


@pytest.mark.parametrize(
    ("path", "old", "new", "kinds", "removed", "beside", "then"),
    [*COSMETIC, *DEFINITIONS, *IMPORTS, *FILES, *LOOKALIKES],
)
def test_its_kind_and_what_it_loses(repo, path, old, new, kinds, removed, beside, then):
    repo.change({**beside, path: old}, {**then, path: new})
    found = FolderChange(repo.root, None, ())
    file = next(f for f in classify(found.versions, found.base, ()).files if f.path == path)
    assert (" ".join(file.kinds), file.removed) == (kinds, removed)
