"""Small breaks of changed statements. Each leaves every name defined, and none touches a log line.

Their order follows from the code alone, so every run tries the same ones: one for each statement
before a second for any, and the kinds that are hardest to miss first.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from reverdict.ecosystems.grammar import Grammar
from reverdict.ecosystems.syntax import text_of
from reverdict.fsm.review.parts import EMPTIED
from reverdict.review.parts.edits import Edit, swapped
from reverdict.review.parts.outline import Sort, Statement, Token

_ENOUGH = 2
"""With fewer breaks than this, what is assigned is emptied too."""


def breaks_of(
    grammar: Grammar, statements: Iterable[Statement], lines: Collection[int] | None = None
) -> list[Edit]:
    """`lines` keeps to the changed ones, within statements of many lines."""
    active = [each for each in statements if not (each.declares or each.logs)]
    rows = {each: _near(list(_of_statement(grammar, each)), lines) for each in active}
    for each in active:
        if "return" in each.node.type or grammar.result_of(each.node) == each.node:
            rows[each] = rows[each] or _emptied(grammar, each)
    found = [edit for turn in zip_longest(*rows.values()) for edit in turn if edit]
    for each in reversed(active):
        more = _emptied(grammar, each) if len(found) < _ENOUGH else []
        found += [edit for edit in more if edit not in found]
    return found


def last_resorts(grammar: Grammar, statements: Iterable[Statement]) -> list[Edit]:
    """For when none of the usual breaks makes a program that runs."""
    active = [each for each in statements if not (each.declares or each.logs)]
    return [edit for s in active for edit in (*_emptied(grammar, s), *skipped_calls(s))]


def skipped_calls(statement: Statement) -> Iterator[Edit]:
    """Each call gives way to what it was given, as `min(a, b)` to `a` or `a.strip()` to `a`."""
    brackets = (token.node.parent for token in statement.tokens if token.text == "(")
    for arguments in () if statement.logs or statement.raises else filter(None, brackets):
        call = arguments.parent
        if (
            not call
            or call.child_by_field_name("arguments") != arguments
            or not call.named_children
        ):
            continue
        given = [*arguments.named_children, *call.named_children[0].named_children][:1]
        if given and not re.search("keyword|splat|spread|comment", given[0].type):
            yield swapped(call, text_of(given[0]), statement)


def _emptied(grammar: Grammar, statement: Statement) -> list[Edit]:
    value = grammar.result_of(statement.node)
    empty = value and grammar.empty(value)
    return [replace(swapped(value, empty, statement), after=EMPTIED)] if value and empty else []


def _near(edits: list[Edit], lines: Collection[int] | None) -> list[Edit]:
    return [each for each in edits if lines is None or each.line in lines] or edits[:1]


def _of_statement(grammar: Grammar, statement: Statement) -> Iterator[Edit]:
    node = statement.node
    parents = (token.node.parent for token in statement.tokens if token.text in grammar.branches)
    for parent in filter(None, parents):
        if test := grammar.condition_of(parent):
            yield swapped(test, grammar.negation.format(text_of(test)), statement)
    for token in statement.tokens:
        if token.sort is Sort.OPERATOR and (other := _operator(grammar, token)) is not None:
            yield swapped(token.node, other, statement, token.node.parent)
    if statement.depth and grammar.can_leave_out(node):
        yield swapped(node, grammar.nothing, statement)
    for token in statement.tokens:
        if token.sort is Sort.LITERAL and (other := grammar.other_literal(token.node)):
            yield swapped(token.node, other, statement)


def _operator(grammar: Grammar, token: Token) -> str | None:
    parent = token.node.parent
    if parent and parent.child_count == 2:  # it takes one operand
        return {"-": ""}.get(token.text)
    return grammar.swaps.get(token.text)
