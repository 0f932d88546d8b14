"""The names and values in a folder's key files.

A `.env` has no standard, and each loader reads quotes and comments in its own way. So no file is
parsed strictly: every reading of a line is given, and a broken file still yields what it holds.
"""

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reverdict.workspace.keys import is_key_like
from reverdict.workspace.litter import is_cache
from reverdict.workspace.text import decode

_MOST_ENTRIES = 200_000
_MOST_FILES = 200
_MOST_FILE_BYTES = 256_000
_NO_REAL_KEYS = re.compile(r"(?i)[._-](?:example|sample|template|dist|pub)\b")
_QUOTED = r""""(?:[^"\\]|\\[\s\S])*"|'[^']*'|`[^`]*`"""
# .env, shell, INI, TOML, YAML and properties. Each line is tried, inside an open quote too.
_LINE = re.compile(
    r"^(?=[ \t#;-]{,80}+(?:(?:export|set|readonly|declare -x)[ \t]+)?[^\s=]{0,200}?"
    rf"""(?<![\w.-])([\w.-]++)["']?[ \t]*(?:=|:(?=\s))[ \t]*(?:[|>][+-]?\n\s+)?({_QUOTED}|)(.*))""",
    re.MULTILINE,
)
_INLINE = re.compile(
    rf"""(?<![\w.-])["']?([\w.-]{{1,99}})["']?\s*[:=]\s*({_QUOTED}|[^\s,;&'"}}]+)"""
)
_ELEMENT = re.compile(r"<([\w.-]+)>([^<]+)</")
_NETRC = re.compile(r"(?<!\S)(password)[ \t]+([^\s=:]\S*)")
_PGPASS = re.compile(r"^[^#:\n]*(?::[^:\n]*){3}:(.+)", re.MULTILINE)


def key_values(root: Path) -> Iterator[tuple[str, str]]:
    """Each file's whole text comes last, for what stands in it with no name."""
    for file in _key_files(root)[:_MOST_FILES]:
        with suppress(OSError), file.open("rb") as stream:
            text = decode(stream.read(_MOST_FILE_BYTES))
            if "\0" not in text:
                yield from _pairs(file.name, text)


def _pairs(file_name: str, text: str) -> Iterator[tuple[str, str]]:
    for name, quoted, rest in _LINE.findall(text):
        plain = (re.split(r"\s[#;]", rest)[0], rest.partition("#")[0], rest)
        readings = _unquoted(quoted) if quoted else plain
        yield from ((name, value.strip()) for value in readings)
    for pattern in (_INLINE, _ELEMENT, _NETRC):
        for name, written in pattern.findall(text):
            yield from ((name, value) for value in _unquoted(written))
    if file_name == ".pgpass":
        yield from (("PGPASSWORD", value) for value in _PGPASS.findall(text))
    is_bare = len(text.split()) == 1 and not re.search(r"[:=].", text.strip().rstrip("="))
    yield f"{file_name}.key" if is_bare else "", f"{text}\n"


def _unquoted(written: str) -> Iterator[str]:
    if written[0] not in "\"'`":
        yield written
        return
    with suppress(ValueError):
        yield json.loads(written, strict=False)
    yield written[1:-1]


def _key_files(root: Path) -> list[Path]:
    """Ignored ones too, nearest first, then those above the folder, where loaders also look."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    found, waiting, seen = [], deque([(root, "")]), 0
    while waiting and seen < _MOST_ENTRIES:
        folder, prefix = waiting.popleft()
        for entry in _entries(folder):
            seen += 1
            if not entry.is_dir(follow_symlinks=False):
                found += [Path(entry.path)] if is_key_like(prefix + entry.name) else []
            elif not is_cache(Path(entry.path)):
                waiting.append((Path(entry.path), f"{prefix}{entry.name}/"))
    for folder in (each for each in root.parents if each.is_relative_to(top)):
        found += [Path(entry.path) for entry in _entries(folder) if is_key_like(entry.name)]
    return [file for file in found if os.path.isfile(file) and not _NO_REAL_KEYS.search(file.name)]  # noqa: PTH113


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []
