"""Bytes as text: the one place where an encoding is chosen."""

import re
from collections.abc import Sequence

import chardet

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_CODE_PAGES = (
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949, 850, 866)),
    *("gb18030", "big5hkscs", "euc-jp", "koi8-r", "mac-roman"),
)
_LEAST_CONFIDENCE = 0.2
"""Below this, a few Western letters among English words can come out as Russian."""
# chardet scores only the first 16 kB, which in a long table may hold no letter that tells.
_LONG_ASCII = re.compile(rb"([\t\n\r -~]{20})[\t\n\r -~]+([\t\n\r -~]{20})")


def decode(
    content: bytes, errors: str = "backslashreplace", pages: Sequence[str] = _CODE_PAGES
) -> str:
    r"""Newlines are LF. A byte whose meaning is in doubt reads `\xe9`, or is a UnicodeError."""
    sample, known = _LONG_ASCII.sub(rb"\1\2", content), (*_UNICODE, *pages)
    guess = chardet.detect(sample, include_encodings=known, no_match_encoding=None)
    encoding = guess["encoding"] or "utf-8"
    # Western text is nearly all ASCII, so it never scores high.
    is_sure = guess["confidence"] >= _LEAST_CONFIDENCE or (
        sample.decode(encoding, "replace") == sample.decode("cp1252", "replace")
    )
    text = content.decode(encoding if is_sure else "utf-8", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")
