"""A file in a newer Python than ours still has tests that can be told apart, and parts."""

import pytest

from reverdict.ecosystems import grammar_of, language_of
from reverdict.review.parts.outline import outline_of


@pytest.mark.parametrize(
    "newer",
    [
        "type Pair[T] = tuple[\n        T, T\n    ]",
        "def same[\n        T,\n    ](x: T): return x",
        "class Box[T = int]: pass",
        "type Many[T = int] = list[T]",
        'assert "é" f"{d["a"]}"',
        'page = t"{name}"',
        "try: pass\n    except A, B: pass",
    ],
)
def test_tests_and_functions_are_found(newer):
    first = f"def test_a():\n    {newer}"
    content, python = f"{first}\n\ndef test_b():\n    pass\n".encode(), language_of("a.py")
    a, b = python.tests(content)
    assert (a.text, b.name) == (first, "test_b")
    assert python.skipping(content, [a], "@skip") == content.replace(
        b"def test_b", b"@skip\ndef test_b"
    )
    assert outline_of(grammar_of("a.py"), content) is not None
