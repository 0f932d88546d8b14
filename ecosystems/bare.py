"""Code without its prose, for patterns that must not match inside a string or a comment."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.syntax import Syntax, text_of, walk
from reverdict.workspace.text import decode

_PROSE = ("comment", "string", "regex", "jsx_text")


def bare_code(path: str, content: bytes) -> str:
    """Each string is `""`, and each comment is gone. Every line keeps its number."""
    language = language_of(path)
    parser = language if isinstance(language, Syntax) else grammar_of(path)
    if parser is None:
        return "".join(_lexed(path, decode(content)))
    nodes = walk(parser.root(content), lambda node: _is_prose(node.type))
    splices = [
        Splice(*node.byte_range, _blank(text_of(node), node.type).encode())
        for node in nodes
        if _is_prose(node.type)
    ]
    return decode(spliced(content, splices))


@cache
def _is_prose(kind: str) -> bool:
    return any(word in kind for word in _PROSE)


def _blank(text: str, kind: str) -> str:
    return '""' * ("string" in kind) + "\n" * text.count("\n")


def _lexed(path: str, text: str) -> Iterator[str]:
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String

    def kind_of(token: tuple[Any, str]) -> str:
        is_string = token[0] in String and token[0] not in String.Symbol
        return "string" if is_string else "comment" if token[0] in Comment else ""

    if lexer := find_lexer_class_for_filename(path):
        for kind, tokens in groupby(lexer(stripnl=False).get_tokens(text), kind_of):
            run = "".join(part for _, part in tokens)
            yield _blank(run, kind) if kind else run
