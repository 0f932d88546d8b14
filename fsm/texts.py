"""A copy of any value, with each text in it changed. Whatever stays the same is not copied."""

import re
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, cast

from pydantic import BaseModel

DIGEST = re.compile(r"sha256:[0-9a-f]{64}")

T = TypeVar("T")


def with_texts(value: T, change: Callable[[str], str], keep: Collection[str] = ()) -> T:
    """`keep` names the fields whose own text is left alone."""

    def changed(named: dict[str, Any]) -> dict[str, Any]:
        return {
            name: new
            for name, old in named.items()
            if old is not None
            and not (name in keep and isinstance(old, str))
            and (new := visit(old)) is not old
            and new != old
        }

    def visit(part: Any) -> Any:
        if isinstance(part, str):
            return part if isinstance(part, Enum) else change(part)
        if isinstance(part, BaseModel):
            new = changed(vars(part))
            return part.model_copy(update=new) if new else part
        if isinstance(part, dict):
            return {visit(key): visit(each) for key, each in part.items()}
        if isinstance(part, (tuple, list, set, frozenset)):
            return getattr(part, "_make", type(part))(map(visit, part))
        if is_dataclass(part) and not isinstance(part, type):
            new = changed({field.name: getattr(part, field.name) for field in fields(part)})
            return replace(part, **new) if new else part
        return part

    return cast(T, visit(value))


def texts_in(value: object) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    with_texts(value, note)
    return found
