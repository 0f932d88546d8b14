"""Version strings in source files. A new version is no behaviour that a test could witness."""

import re

_VERSION = re.compile(
    rb"""^(?:\ {1,6}(?=(?-i:VERSION)\ =\ ["']\d+\.\d+\.\d))?  # a release's, in a module or a class
    (?:export\ |pub\ )?(?:const\ |let\ |var\ |static\ )?(?:(?:module\.)?exports\.)?
    (?P<name>(?P<label>__(?:version|version_time|copyright|author|license|date|email|url|build)__)
            |_*version(?:_info|_tuple)?_*)
    (?:\ *:[^=\n]+)?(?:\ *=\ *\w+)*\ *=\ *
    (?P<value>["'`](?(label)[^"'`\\\n]+|v?\d+\.\d+[\w.+-]*)["'`]
             |\w*\(\d+,\ *\d+[\w,\ '".+-]*\))""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


def with_version(content: bytes, other: bytes) -> bytes:
    """The file `content`, with the version strings that the file `other` has."""
    values = {found["name"]: found["value"] for found in _VERSION.finditer(other)}

    def replace(found: re.Match[bytes]) -> bytes:
        head = found[0][: found.start("value") - found.start()]
        return head + values.get(found["name"], found["value"])

    return _VERSION.sub(replace, content)
