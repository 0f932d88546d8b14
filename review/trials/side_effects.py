"""Whether an edit to tests may leave something behind for the tests that run after them.

That is taken to need a statement which is there for its effect on something that the test did not
make itself, such as `shop.RATE = 0` or `shop.use_old_rates()`.
"""

import re
from collections import Counter
from collections.abc import Iterator

from reverdict.ecosystems import known
from reverdict.ecosystems.syntax import text_of
from reverdict.review.parts.outline import Outline, Sort, Statement

_HARMLESS = {
    *("expect", "should", "print", "console", "describe", "context", "it", "test", "specify"),
    *("self", "t", "monkeypatch", "tmp_path"),  # which a runner makes anew for each test
    *(each.runner for each in known().runners if each.has_trial_hook),
}
_EXPECTS_AN_ERROR = re.compile(r".*(?i:raises|warns|throws)")
_LASTS = re.compile(r"^global |\. start \( \)$")
"""The second is how a patch is applied that nothing takes back by itself."""
_BINDS = re.compile(
    r"^([\w$, ]+?) (?::[^=]*)?=(?!=)|^(?:const|let|var) ([^=]+)|\bas ([\w$]+)|^for (.+?) (?:in|of) "
)


def has_side_effects(old: Outline, new: Outline) -> bool:
    for one, other in ((old, new), (new, old)):
        own, there = set(_own_names(one)), Counter(each.key for each in _statements(other))
        for each in _statements(one):
            there[each.key] -= 1
            if there[each.key] < 0 and _reaches_out(each, own):
                return True
    return False


def _statements(outline: Outline) -> Iterator[Statement]:
    """With those that assign a function."""
    yield from outline.statements()
    yield from (function.header for function in outline.functions.values())


def _reaches_out(statement: Statement, own: set[str]) -> bool:
    if _LASTS.search(_text(statement)):
        return True
    if statement.node.type not in ("expression_statement", "delete_statement"):
        return False
    around = statement.node.parent and statement.node.parent.parent
    if around and around.type == "with_statement" and _EXPECTS_AN_ERROR.match(text_of(around)):
        return False
    root = next((token.text for token in statement.tokens if token.sort is Sort.NAME), "")
    return bool(root) and not (root in own or root in _HARMLESS or root.startswith("assert"))


def _own_names(outline: Outline) -> Iterator[str]:
    """What is assigned to, unless that only names a module. A fixture may be shared."""
    for each in outline.statements():
        text = _text(each)
        if not (each.declares or re.search(r"\b(require|import|import_module) \(", text)):
            for names in _BINDS.findall(text):
                yield from re.findall(r"[\w$]+", "".join(names))


def _text(statement: Statement) -> str:
    return " ".join(token.text for token in statement.tokens if token.sort is not Sort.LITERAL)
