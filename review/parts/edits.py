"""An edit to try: one file with something put back or broken."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tree_sitter import Node

from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.syntax import line_of, replacing, text_of
from reverdict.review.parts.outline import Outline, Statement

_SHOWN_CHARS = 120


@dataclass(frozen=True)
class Edit:
    line: int
    before: str
    after: str
    splices: tuple[Splice, ...]
    within: Statement | None = None
    """The statement that must run for it to matter."""

    @property
    def shown(self) -> tuple[str, str]:
        """`before` and `after`, each on one short line that holds where they first differ."""
        before, after = (" ".join(text.split()) for text in (self.before, self.after))
        pairs = enumerate(zip_longest(before, after))
        start = next((at for at, (a, b) in pairs if a != b), 0) - _SHOWN_CHARS // 4
        if start > 0 and max(len(before), len(after)) > _SHOWN_CHARS:
            before, after = f"…{before[start:]}", f"…{after[start:]}"
        return before[:_SHOWN_CHARS], after[:_SHOWN_CHARS]

    def overlaps(self, other: "Edit") -> bool:
        return any(a.start < b.end and b.start < a.end for a in self.splices for b in other.splices)

    def is_inside(self, node: Node, content: bytes) -> bool:
        """Whether it leaves all that is before and after that node as it is."""
        edited = spliced(content, self.splices)
        before, after = content[: node.start_byte], content[node.end_byte :]
        return edited.startswith(before) and edited[len(before) :].endswith(after)


def merged(edits: Sequence[Edit]) -> Edit:
    splices = dict.fromkeys(splice for each in edits for splice in each.splices)
    return Edit(edits[0].line, "", "", tuple(splices))


def swapped(node: Node, text: str, within: Statement, shown: Node | None = None) -> Edit:
    """`shown` is the node around it that a reader needs to see."""
    shown, splice = shown or node, replacing(node, text.encode())
    whole, start = shown.text or b"", node.start_byte - shown.start_byte
    after = whole[:start] + splice.text + whole[start + len(node.text or b"") :]
    return Edit(line_of(node), text_of(shown), after.decode(errors="replace"), (splice,), within)


def lines_of(outline: Outline, statements: Sequence[Statement]) -> tuple[int, int]:
    """The span of the whole lines that they stand on."""
    start = min(each.node.start_byte for each in statements)
    end = outline.content.find(b"\n", max(each.node.end_byte for each in statements) - 1)
    return outline.content.rfind(b"\n", 0, start) + 1, end + 1 if end >= 0 else len(outline.content)
