"""The base of everything that is written into the log, and how it is written.

Text from models, commands and file names can hold lone surrogates. They are stored as JSON
escapes, so the stored bytes are always valid UTF-8 and reading them back loses nothing.
"""

import hashlib
import json
from typing import Self, TypeVar

import pydantic_core
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import PydanticSerializationError

Digest = str
"""`sha256:` and 64 hex digits: the name of a blob."""

T = TypeVar("T")


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,  # a command pays only for the records that it touches
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def but(self, **changed: object) -> Self:
        """A copy with these fields replaced. A name that is no field would never be stored."""
        if unknown := changed.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return self.model_copy(update=changed)

    def as_json(self, *, indent: int | None = None) -> str:
        try:
            return self.model_dump_json(indent=indent)
        except PydanticSerializationError:  # its quick writer cannot write a lone surrogate
            return to_json(self.model_dump(mode="json"), indent=indent)


def replaced(state: T, **changed: object) -> T:
    """As `dataclasses.replace`, at a tenth of its cost, for the states that every call passes."""
    known, names = state.__dict__, state.__dataclass_fields__  # type: ignore[attr-defined]
    if len(known) != len(names):  # what was cached may no longer hold
        known = {name: known[name] for name in names}
    new = object.__new__(type(state))
    object.__setattr__(new, "__dict__", known | changed)
    return new


def digest_of(content: bytes) -> Digest:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def to_json(value: object, *, indent: int | None = None) -> str:
    separators = (",", ": " if indent else ":")
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    return to_utf8(text).decode()


def texts_to_json(value: object) -> bytes:
    """As `to_json` and quicker, for a value with no float, which the two would write apart."""
    try:
        return pydantic_core.to_json(value)
    except PydanticSerializationError:  # a lone surrogate
        return to_json(value).encode()


def explain(error: ValidationError, *, most: int = 3) -> str:
    """One line naming the fields at fault. It never repeats their values, which may be secret."""
    faults = [
        f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
        + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
        for fault in error.errors()
    ]
    more = f"; and {len(faults) - most} more" if len(faults) > most else ""
    return "; ".join(faults[:most]) + more
