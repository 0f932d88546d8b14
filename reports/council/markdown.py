"""A council's report as Markdown. It says what the terminal says, and all text stays text."""

from reverdict.reports.council.outcome import CouncilOutcome
from reverdict.reports.council.text import council_page
from reverdict.reports.markup import block, inline
from reverdict.reports.page import PageRow


def _block(row: PageRow) -> str:
    text, tag = inline(row.text), inline(row.tag.removesuffix(":"))
    if row.indent == 0:
        return f"\n**{tag}:** {text}\n" if tag else f"\n## {text}\n" if text else ""
    if not tag and row.text.startswith("reverdict "):
        return block(row.text, "sh")
    label = f"**{tag}:** " if tag not in ("", "•") else ""
    return f"{'  ' * (row.indent > 2)}- {label}{text}"


def council_blocks(outcome: CouncilOutcome) -> list[str]:
    """Each is whole, so the report can be cut between any two."""
    return [
        f"# Council {inline(outcome.run)}",
        *filter(None, map(_block, council_page(outcome).rows)),
    ]


def council_markdown(outcome: CouncilOutcome) -> str:
    return "\n".join(council_blocks(outcome)) + "\n"
