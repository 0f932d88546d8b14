"""The packages that a project's tests can import, read from the disk with nothing run."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def installed_packages(root: Path, paths: Iterable[str]) -> list[str]:
    """Each as a name and a version, for the languages of these files."""
    suffixes = {Path(path).suffix for path in paths}
    finders = (find for find, own in _FINDERS if suffixes.intersection(own))
    return sorted({package for find in finders for package in find(root)}, key=str.casefold)


def _of_python(root: Path) -> Iterator[str]:
    program = shutil.which("python") or shutil.which("python3")
    own = [root / name for name in (".venv", "venv") if (root / name / "pyvenv.cfg").is_file()]
    prefixes = [*own, *([Path(program).parents[1]] if program else [])]
    for prefix in prefixes[:1]:
        for record in prefix.glob("lib/python3*/*-packages/*.dist-info"):
            yield " ".join(record.stem.rsplit("-", 1))


def _of_javascript(root: Path) -> Iterator[str]:
    """Those that the project names itself, and not the thousand that come with them."""
    manifest = _table(root / "package.json")
    for stated in (manifest.get(key) for key in ("dependencies", "devDependencies")):
        for name in stated if isinstance(stated, dict) else ():
            found = ".." not in name and _table(Path(f"{root}/node_modules/{name}/package.json"))
            if found and isinstance(version := found.get("version"), str):
                yield f"{name} {version[:40]}"


def _table(file: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, RecursionError):
        if os.path.isfile(file) and isinstance(found := json.loads(file.read_bytes()), dict):  # noqa: PTH113
            return found
    return {}


_FINDERS = (
    (_of_python, (".py",)),
    (_of_javascript, (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")),
)
