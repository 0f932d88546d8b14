"""Bytes as text: the one place where an encoding is chosen."""

from bytesense import from_bytes


def decode(content: bytes, errors: str = "backslashreplace") -> str:
    r"""Newlines are LF. A byte whose meaning is in doubt reads `\xe9`, or is a UnicodeError."""
    found = from_bytes(
        content,
        # With more code pages, English that holds a £ or an é comes out as Polish or Hebrew.
        cp_isolation=["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"],
        encoding_hint="utf-8",
        # In a longer sample, rows of plain ASCII outweigh a heading in Russian.
        sample_size=128,
        # Read as Western, other scripts score below this, and a column of prices above it.
        min_confidence=0.3,
    )
    text = content.decode(found.encoding or "utf-8", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")
