"""Data that a change leaves unreadable, and entry points that it makes lead nowhere."""

import posixpath
from collections.abc import Iterator

from reverdict.ecosystems import known
from reverdict.ecosystems.paths import is_test_path
from reverdict.fsm.review.change import Change, ChangedFile, FileFault
from reverdict.reports.plain import listed
from reverdict.review.change.data import TEMPLATE, fault_in, parsers_of, read_yaml
from reverdict.review.change.versions import MOST_TEXT_BYTES, Versions


def broken_files(versions: Versions, change: Change) -> tuple[FileFault, ...]:
    faults = (_unreadable(versions, file) for file in change.files)
    return (*filter(None, faults), *_dead_ends(versions, change))


def _unreadable(versions: Versions, file: ChangedFile) -> FileFault | None:
    parsers = parsers_of(file.path)
    if not parsers or not file.new or versions.is_link(file.path):
        return None
    new = versions.read("new", file.path)
    if len(new) > MOST_TEXT_BYTES and read_yaml in parsers:  # it would take minutes
        return None
    if was := file.path if file.old else file.renamed_from:
        # A file that had comments before is read by something that allows them.
        old = versions.read("old", was)
        parse = next((each for each in parsers if not fault_in(each, old)), None)
    else:
        parse = None if is_test_path(file.path, versions.ids["new"]) else parsers[0]
    if parse is None or not (fault := fault_in(parse, new)):
        return None
    if TEMPLATE.search(new) and (not was or "templates/" in file.path):
        return None
    problem = "it no longer parses" if was else "it does not parse"
    return FileFault(path=file.path, problem=problem + fault.rstrip())


def _dead_ends(versions: Versions, change: Change) -> Iterator[FileFault]:
    for folder in sorted({file.package for file in change.files}):
        old, new = (versions.package(side, folder) for side in ("old", "new"))
        for name, find in known().dead_ends.items():
            ends = set(find(new, name)) if name in new.files else set()
            if ends and (ends := ends - set(find(old, name))):
                problem = f"an entry point leads nowhere: {listed(sorted(ends))}"
                yield FileFault(path=posixpath.normpath(f"{folder}/{name}"), problem=problem)
