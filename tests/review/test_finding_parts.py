"""The parts of a changed file, and what counts as a plain edit. Nothing here runs a test."""

import ast
from pathlib import Path
from textwrap import dedent

import pytest

from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import spliced
from reverdict.review.parts.breaks import breaks_of
from reverdict.review.parts.finding import parts_of
from reverdict.review.parts.outline import outline_of
from reverdict.review.parts.tracing import Tracer


def parts(path, old, new):
    old, new = (dedent(text).encode() for text in (old, new))
    return parts_of(language_of(path), grammar_of(path), old, new, range(999))


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        (
            "a.py",
            """
            RATE = 1
            class A:
                @property
                def f(self):
                    def inner():
                        return 1
                    return inner
            type Newer = int
            """,
            ["RATE = 1", "A.f", "A.f.inner", "type Newer = int"],
        ),
        (
            "a.js",
            """
            export const a = () => 1;
            exports.b = function () { return [1].map((x) => x); };
            module.exports = { c() {}, d: () => 2 };
            class E { f() { return 1; } }
            app.get('/g', (req, res) => { res.end(); });
            """,
            ["a", "b", "c", "d", "E.f", "app.get('/g',…"],
        ),
        ("a.ts", "export async function a(n: number): Promise<number> { return n; }", ["a"]),
        ("a.go", "package a\nfunc A() {}\nfunc (t *T[K]) B() { go func() {}() }\n", ["A", "T.B"]),
        ("a.rs", "fn a() {}\nimpl<K> T<K> { fn b(&self) {} }\n#[test]\nfn c() {}\n", ["a", "T.b"]),
    ],
)
def test_each_function_is_a_part_under_its_own_name(path, text, names):
    found = [part.name for part in parts(path, "package a" * path.endswith("go"), text)]
    assert [name for name in found if name in names] == names, found


def function(body):
    return "def f(xs, n=1):\n" + "".join(f"    {line}\n" for line in body.split("; "))


@pytest.mark.parametrize(
    ("old", "new", "is_plain"),
    [
        ("return xs[:n]", "return xs[: n - 1]", True),
        ("return min(xs)", "return max(xs)", True),
        ("return xs.strip()", "return xs", True),
        ("return pay(xs, n)", "return pay(n, xs)", True),
        ("return pay(a=xs, b=n)", "return pay(b=n, a=xs)", False),
        ("if not xs:;     return 0; return 1", "if xs is None:;     return 0; return 1", True),
        ("check(xs); return xs", "return xs", True),
        ("return xs", "xs.sort(); return xs", True),
        ("a = xs[0]; return a * n", "first = xs[0]; return first * n", False),
        ("return xs[0] * n", "first = xs[0]; return first * n", False),
        ("return '%s' % n", "return f'{n}'", False),
        ("raise ValueError('bad')", "raise ValueError('wrong')", False),
        ("return xs", "logger.debug('in'); return xs", False),
        ("out = []; for x in xs:;     out.append(x); return out", "return [x for x in xs]", False),
    ],
)
def test_which_edits_plainly_change_behaviour(old, new, is_plain):
    (part,) = parts("a.py", function(old), function(new))
    assert bool(part.plain) == is_plain
    for each in part.plain:
        ast.parse(spliced(function(new).encode(), each.edit.splices))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(n=1):\n    return n\n", "def f(n=2):\n    return n\n"),
        ("a.py", "@login_required\ndef f():\n    return 1\n", "def f():\n    return 1\n"),
        ("a.py", "class A:\n    debug = False\n", "class A:\n    debug = True\n"),
        ("a.py", "import a\na.register(1)\n", "import a\n"),
        ("a.py", function("if n:;     a();     b()"), function("if n:;     a(); b()")),
        ("a.js", "const f = (a) => a > 1;", "const f = (a) => a >= 1;"),
        ("a.js", "async function f() { await g(); }", "async function f() { g(); }"),
        ("a.go", "package a\nconst N = 1\n", "package a\nconst N = 2\n"),
        ("a.rs", "fn f(a: u8) -> bool { a < 1 }", "fn f(a: u8) -> bool { a <= 1 }"),
    ],
)
def test_plain_edits_outside_a_functions_statements_and_in_each_language(path, old, new):
    (part,) = parts(path, old, new)
    assert (part.state, bool(part.plain)) == ("edited", True)


def test_a_function_that_is_only_reformatted_or_annotated_is_no_part():
    old = "def a(x):\n    return 'a' + x\n\ndef b():\n    return 1\n"
    new = 'def a(x: str) -> str:\n    """Doc."""\n    return ("a" +\n      x)\n\n'
    new += "def b():\n    return 2\n"
    assert [part.name for part in parts("a.py", old, new)] == ["b"]


@pytest.mark.parametrize(("value", "differs"), [("1_000", False), ("100", True)])
def test_a_constant_that_replaces_a_literal_is_compared_with_it(value, differs):
    old = function("return n > 1000")
    constant, user = parts("a.py", old, f"LIMIT = {value}\n" + old.replace("1000", "LIMIT"))
    assert (constant.only_names, bool(user.plain)) == (True, differs)


def test_a_new_setting_that_no_changed_function_reads_stands_alone():
    (part,) = parts("a.py", function("return n"), "DEBUG = True\n" + function("return n"))
    assert not part.only_names


@pytest.mark.parametrize(
    ("handler", "is_new"), [("OSError:;     return 2", False), ("Exception:;     return 1", True)]
)
def test_a_handler_is_new_if_it_catches_more(handler, is_new):
    old, new = (function(f"try:;     a(); except {h}") for h in ("OSError:;     return 1", handler))
    assert bool(parts("a.py", old, new)[0].handlers) == is_new


@pytest.mark.parametrize(
    ("name", "body", "is_wording"),
    [
        ("Error", 'return fmt.Sprintf("unknown: %v", e.name)', True),
        ("Error", "return e.message", True),
        ("Error", 'return fmt.Sprintf("%v", e.names[0])', False),
        ("Error", "return e.cause.Error()", False),
        ("Error", 'e.count++; return "a"', False),
        ("String", "return e.message", False),
    ],
)
def test_a_new_method_that_only_words_an_error(name, body, is_wording):
    (part,) = parts("a.go", "package a\n", f"package a\nfunc (e *E) {name}() string {{ {body} }}\n")
    assert part.only_words_an_error == is_wording


def test_a_renamed_function_is_still_old():
    old = function("total = sum(xs); return total >= n")
    (part,) = parts("a.py", old, old.replace("def f", "def g").replace(">=", ">"))
    assert (part.state, any(each.stands_alone for each in part.plain)) == ("edited", True)


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "json/decoder"])
def test_real_code_still_compiles_when_traced_or_broken(module):
    content = Path(ast.__file__).parent.joinpath(f"{module}.py").read_bytes()
    grammar = grammar_of("a.py")
    outline = outline_of(grammar, content)
    statements = [each for each in outline.statements() if not each.declares]
    bodies = [each.body for each in outline.functions.values()]
    compile(Tracer().traced("a.py", grammar, content, [*statements, *bodies]), "a.py", "exec")
    for edit in breaks_of(grammar, statements)[::40]:
        assert ast.dump(ast.parse(spliced(content, edit.splices))) != ast.dump(ast.parse(content))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("    ", "\t").rstrip().encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
    ids=["crlf", "bom", "tabs", "latin-1"],
)
def test_source_as_editors_save_it_has_the_same_parts(saved):
    old = "if N > 1:\n    N = 2\n" + function("if n:;     xs.pop(); return 'é' + xs")
    new = old.replace("N > 1", "N > 3").replace("if n:", "if n > 2:")
    grammar, content = grammar_of("a.py"), saved(new)
    found = parts_of(language_of("a.py"), grammar, saved(old), content, range(99))
    assert [(part.name, len(part.plain)) for part in found] == [("if N > 3:", 1), ("f", 1)]
    statements = [each for part in found for each in part.statements]
    compile(Tracer().traced("a.py", grammar, content, statements), "a.py", "exec")
    for edit in (each for part in found for each in (*part.breaks, *part.put_backs)):
        compile(spliced(content, edit.splices), "a.py", "exec")
