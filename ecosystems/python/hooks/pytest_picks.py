"""Runs only the tests that a trial picks. `review/trials/picks.py` writes the list.

Every test file is still imported, as a test may need what another file's import does.
"""

# ruff: noqa: PTH123
from __future__ import annotations

import os
import sys
from json import load
from typing import Any

VARIABLE = "REVERDICT_PICKS"


class Picker:
    def __init__(self, path: str, journal: Any) -> None:
        with open(path, "rb") as stream:
            given = load(stream)
        self.journal, self.names_the_rest = journal, given["names_the_rest"]
        self.neighbours, self.go_last = given["neighbours"], given["go_last"]
        self.files, self.ids = set(given["files"]), set(given["ids"])
        self.written = {tuple(each) for each in given["written"]}
        self.not_picked = set(given["not_picked"])
        self.homes = self.files | {file for file, _, _ in self.written}
        self.names = {name for _, _, name in self.written}
        self.names |= {bare(id_).rpartition("::")[2] for id_ in self.ids}

    def leaves_out(self, collector: Any, name: str, value: object) -> bool:
        """Whether no item need be made of it, which is most of what collecting costs."""
        needs_all = self.names_the_rest or self.go_last
        if needs_all or name in self.names or not name.lower().startswith("test"):
            return False
        if self.journal.id_of(collector.nodeid).partition("::")[0] in self.homes:
            return False
        if not isinstance(value, type):
            return True
        holds_classes = any(isinstance(each, type) for each in vars(value).values())
        return not holds_classes and self.names.isdisjoint(dir(value))

    def among(self, items: list[Any]) -> list[Any]:
        ids = [self.journal.id_of(item.nodeid) for item in items]
        # An id with a random parameter is another in each run.
        varying = {bare(id_) for id_ in self.ids.difference(ids)}
        kept = []
        for number, item in enumerate(items):
            id_ = ids[number]
            file = id_.partition("::")[0]
            is_named = id_ in self.ids or file in self.files or bare(id_) in varying
            if is_named or self.is_written(item, file):
                kept.append(item)
            elif self.names_the_rest:
                self.journal.journal.add(id=id_, file=file, outcome="skipped")
        own = set(kept)
        return sorted(items, key=own.__contains__) if self.go_last else kept

    def with_neighbours(self, picked: list[Any], items: list[Any]) -> list[Any]:
        own, reach = set(picked), self.neighbours
        return [
            item
            for number, item in enumerate(items)
            for near in [items[max(number - min(reach, 1), 0) : number + reach + 1]]
            if any(each in own and each.parent is item.parent for each in near)
        ]

    def is_written(self, item: Any, file: str) -> bool:
        name = getattr(item, "originalname", None) or item.name
        if name not in self.names:
            # A library may make `test_a_0` and `test_a_1` of `test_a`.
            may_be_made = file in self.homes and name not in self.not_picked
            return may_be_made and any(
                home == file and name.startswith(f"{picked}_") for home, _, picked in self.written
            )
        owner = getattr(item, "cls", None)
        scopes = [(each, each.__name__) for each in owner.__mro__] if owner else []
        return any(
            (home, group, name) in self.written
            for scope, group in scopes or [(getattr(item, "function", None), "")]
            for home in (file, self.file_of(scope))
        )

    def file_of(self, definition: object) -> str | None:
        module = sys.modules.get(getattr(definition, "__module__", ""))
        path = getattr(module, "__file__", None)
        return path and self.journal.relative(path)


def bare(id_: str) -> str:
    file, colons, name = id_.partition("::")
    return file + colons + name.partition("[")[0]


def picks_for(journal: Any) -> Picker | None:
    path = os.environ.pop(VARIABLE, None)
    return Picker(path, journal) if path else None
