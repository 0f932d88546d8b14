"""Bytes as text: the one place where an encoding is chosen."""

from turbohtml.detect import Detection, detect

# As a browser in Britain would choose: with no such hint, "£5" comes out as Polish. Western text
# leaves it in no doubt. A terminal's escapes must not pass for those of ISO-2022-JP.
_CHOICE = Detection(tld="uk", threshold=0.95, excluded=frozenset({"ISO-2022-JP"}))


def decode(content: bytes, errors: str = "backslashreplace") -> str:
    r"""Newlines are LF. A byte whose meaning is in doubt reads `\xe9`, or is a UnicodeError."""
    # Any file may quote an HTML tag that names an encoding, so the library is shown no tag.
    text = content.decode(detect(content.replace(b"<", b">"), _CHOICE).codec or "utf-8", errors)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
