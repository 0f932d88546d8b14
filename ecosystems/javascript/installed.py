"""Whether what is in `node_modules` is what the project states, and no other copy of it."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from reverdict.ecosystems.ecosystem import Checkout
from reverdict.ecosystems.tables import Table, load, table
from reverdict.fsm.review.change import ChangedFile


async def other_copy(tree: Checkout, file: ChangedFile) -> str | None:
    if any(other.package == file.package and other.path in tree.loaded for other in tree.changed):
        return None
    manifest = load("package.json", tree.read(posixpath.normpath(f"{file.package}/package.json")))
    folder = tree.root / file.package
    for place in _places(str(manifest.get("name") or "-"), folder):
        if place.resolve() != folder:
            return str(place)
    main = posixpath.normpath(f"{file.package}/{manifest.get('main') or '-'}")
    is_built = main not in tree.files and (tree.root / main).is_file()
    built_in = f"/{PurePosixPath(posixpath.relpath(main, file.package)).parts[0]}".encode()
    return main if is_built and any(built_in in tree.read(t) for t in tree.test_files()) else None


async def unmet(tree: Checkout, path: str, old: bytes, new: bytes) -> list[str]:
    if posixpath.basename(path) not in ("package.json", "package-lock.json"):
        return []
    before, folder = set(_stated(load(path, old))), (tree.root / path).parent
    added = (each for each in dict.fromkeys(_stated(load(path, new))) if each not in before)
    return [why for each in added if (why := _why_unmet(*each, folder))]


def packages(root: Path) -> Iterator[str]:
    """Those that the project names itself, and not the thousand that come with them."""

    def manifest(folder: Path) -> Table:
        file = folder / "package.json"
        return load(file.name, file.read_bytes()) if os.path.isfile(file) else {}  # noqa: PTH113

    for name, _, _ in _stated(manifest(root)):
        place = None if ".." in name else next(_places(name, root), None)
        if place and isinstance(version := manifest(place).get("version"), str):
            yield f"{name} {version[:40]}"


def is_installed_package(folder: Path) -> bool:
    if folder.parent.name == "node_modules":
        return folder.name != ".bin" and not folder.name.startswith("@")
    return folder.parent.name.startswith("@") and folder.parent.parent.name == "node_modules"


def _stated(manifest: Table) -> Iterator[tuple[str, str, bool]]:
    """Each package, its range, and whether it may be missing."""
    for key in ("dependencies", "devDependencies") if "lockfileVersion" not in manifest else ():
        yield from ((name, str(allowed), False) for name, allowed in table(manifest, key).items())
    for place, entry in table(manifest, "packages").items():
        if place.count("node_modules/") == 1 and place.startswith("node_modules/"):
            yield place.removeprefix("node_modules/"), str(table(entry).get("version", "*")), True


def _why_unmet(name: str, allowed: str, optional: bool, folder: Path) -> str | None:
    import nodesemver

    if any((above / ".pnp.cjs").exists() for above in (folder, *folder.parents)):
        return None  # Yarn refuses to run with an install that is out of date
    manifest = next((p / "package.json" for p in _places(name, folder)), None)
    if manifest is None or not manifest.is_file():
        return None if optional else f"{name}@{allowed}, which is not installed"
    version = str(load("package.json", manifest.read_bytes()).get("version", ""))
    is_range = nodesemver.valid_range(allowed, loose=True) and nodesemver.parse(version, loose=True)
    if not is_range or allowed in ("", "*") or nodesemver.satisfies(version, allowed, loose=True):
        return None
    return f"{name}@{allowed}, but {version} is installed"


def _places(name: str, folder: Path) -> Iterator[Path]:
    """Where Node would find that package from this folder, nearest first."""
    places = (above / "node_modules" / name for above in (folder, *folder.parents))
    return (place for place in places if os.path.isdir(place))  # noqa: PTH112 (never raises)
