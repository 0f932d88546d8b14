"""Reads data files, to tell whether one parses, and whether two hold the same."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from xml.parsers import expat

from reverdict.ecosystems import known
from reverdict.ecosystems.tables import without_comments
from reverdict.review.change.versions import is_text
from reverdict.workspace.text import decode

_EDITOR_SETTINGS = re.compile(r"(^|/)\.(vscode|devcontainer|zed)\b")
TEMPLATE = re.compile(rb"(?<!\$)\{\{.*\}\}|\{%.*%\}|<%.*%>")
_FAULTS = (ValueError, LookupError, expat.ExpatError)


def holds_the_same(path: str, old: bytes, new: bytes) -> bool:
    """Whether they differ only in layout and comments. A template's text may be anything."""
    if is_text(old) and is_text(new) and not TEMPLATE.search(old + new):
        for parse in parsers_of(path):
            with suppress(RecursionError, *_FAULTS):
                return parse(old) == parse(new)
    return False


def fault_in(parse: Callable[[bytes], object], content: bytes) -> str:
    """Empty if it parses. Only the line is told, as a parser's message may quote a secret."""
    try:
        parse(content)
    except RecursionError:
        return ""
    except _FAULTS as error:
        lines = re.findall(r"\bline (\d+)", str(error))
        return f": line {lines[-1]}" if lines else " "
    return ""


def parsers_of(path: str) -> list[Callable[[bytes], object]]:
    """The strictest first."""
    name = posixpath.basename(path).lower()
    patterns = ("*.jsonc", *known().commented_json)
    if any(fnmatchcase(name, each) for each in patterns):
        return [_commented_json]
    match posixpath.splitext(name)[1]:
        case ".json" | ".webmanifest" | ".geojson" | ".ipynb":
            return [_json] * (not _EDITOR_SETTINGS.search(path)) + [_commented_json]
        case ".toml":
            return [_toml]
        case ".yaml" | ".yml":
            return [read_yaml]
        case ".xml" | ".svg" | ".xsd" | ".xsl" | ".xslt" | ".xlf" | ".xliff":
            return [_xml]
    return []


def _json(content: bytes | str) -> object:
    """With its keys in order, repeated ones too, and its numbers as they are written."""
    return json.loads(
        content, object_pairs_hook=tuple, parse_int=str.encode, parse_float=str.encode
    )


def _commented_json(content: bytes) -> object:
    return _json(without_comments(decode(content)).strip(" ") or "{}")


def _toml(content: bytes) -> object:
    return repr(tomllib.loads(decode(content)))


def _xml(content: bytes) -> object:
    """White space may count anywhere in it."""
    expat.ParserCreate().Parse(content, True)
    return content


def read_yaml(content: bytes) -> object:
    """Nothing is built from it, so a tool's own tags are no fault."""
    import yaml

    try:
        events = yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return [repr(event) for event in events]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
