"""Makes an old test follow the change's renames and moves, and nothing else of the change.

Only lines that the change's own version of the file edits are touched. An import of what was
renamed or moved gives way to the change's, as only the language knows how that is spelled.
"""

import posixpath
import re
from collections.abc import Iterator

from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import Language, Splice, spliced
from reverdict.ecosystems.syntax import above
from reverdict.fsm.review.change import Change, Kind
from reverdict.review.change.hunks import line_hunks
from reverdict.review.change.references import module_path
from reverdict.review.parts.outline import Function, Statement, outline_of


class Follower:
    def __init__(self, change: Change) -> None:
        files = (f for f in change.files if f.executable and Kind.TESTS not in f.kinds[-1:])
        moves = [(file.renamed_from, file.path) for file in files if file.renamed_from]
        words = dict(pair for old, new in moves for pair in _spellings(old, new))
        words |= {r.name.rpartition(".")[2]: r.now.rpartition(".")[2] for r in change.renames}
        self._words = {old.encode(): new.encode() for old, new in words.items()}
        longest_first = sorted(map(re.escape, self._words), key=len, reverse=True)
        self._old = re.compile(rb"(?<!\w)(?:%s)(?!\w)" % b"|".join(longest_first or [b"(?!)"]))

    def renamed(self, text: bytes) -> bytes:
        return self._old.sub(lambda found: self._words[found[0]], text)

    def followed(self, path: str, old: bytes, new: bytes) -> bytes:
        if not (language := language_of(path)) or not self._old.search(old):
            return old
        text = self._with_new_imports(language, path, old, new)
        hunks = line_hunks(text.split(b"\n"), new.split(b"\n"))
        edited = {number for hunk in hunks for number in hunk.old}
        uses = (m for m in self._old.finditer(text) if text.count(b"\n", 0, m.start()) in edited)
        names = (found for found in uses if _is_a_name(path, found))
        return spliced(text, (Splice(*found.span(), self._words[found[0]]) for found in names))

    def _with_new_imports(self, language: Language, path: str, old: bytes, new: bytes) -> bytes:
        grammar = grammar_of(path)
        before, after = (grammar and outline_of(grammar, content) for content in (old, new))
        if not (grammar and before and after):
            return old
        scopes = [(before.top, after.top)]
        scopes += [
            (f, after.functions[n]) for n, f in before.functions.items() if n in after.functions
        ]
        splices = []
        for was, now in scopes:
            then, today = _imports(language, was), _imports(language, now)
            stale = [s for text, s in then.items() if text not in today and self._old.search(text)]
            fresh = [text for text in today if text not in then]
            for number, each in enumerate(stale if fresh else ()):
                joined = (b"\n" + b" " * each.node.start_point[1]).join(fresh)
                splices.append(
                    Splice(*each.node.byte_range, grammar.nothing.encode() if number else joined)
                )
        return spliced(old, splices)


def _is_a_name(path: str, found: re.Match[bytes]) -> bool:
    """Not a key or a word in a string, which may be an expected value. A dotted path is a name."""
    grammar, text, (start, end) = grammar_of(path), found.string, found.span()
    node = grammar and grammar.root(text).descendant_for_byte_range(start, end)
    if not (grammar and node) or re.match(rb"\s*:(?!:)", text[end : end + 8]):
        return False
    is_quoted = any(each.type in grammar.strings for each in (node, *above(node)))
    return not is_quoted or bool(re.search(rb"\w(\.|/|::)\w", text[max(start - 3, 0) : end]))


def _imports(language: Language, function: Function) -> dict[bytes, Statement]:
    simple = {
        s.node.text or b"": s for s in function.statements if not (s.has_inner or s.stands_for)
    }
    return {text: s for text, s in simple.items() if s.declares or language.imports(text)}


def _spellings(old_path: str, new_path: str) -> Iterator[tuple[str, str]]:
    """How code may name a moved module: by its last name, or from the folder that stays."""
    old, new = (module_path(path).split("/") for path in (old_path, new_path))
    start = max(len(posixpath.commonprefix([old[:-1], new[:-1]])) - 1, 0)
    for separator in ("/", ".", "::"):
        yield separator.join(old[start:]), separator.join(new[start:])
    yield old[-1], new[-1]
