"""Lays edits over a tree, caps memory, and becomes the check: `launch.py ORDERS ARGV...`.

It runs inside the isolation, as a script, so it imports nothing of ours and little else. A runner
that stays up between trials loads it too, for `lay_again`.
"""

# pathlib would double the time that this takes to start.
# ruff: noqa: PTH101, PTH103, PTH108, PTH112, PTH114, PTH118, PTH120, PTH123, PTH208, PTH211
import marshal
import os
import resource
import shutil
import signal
import sys

LINK, EXECUTABLE = "120000", "100755"

Edits = dict[str, tuple[bytes, str] | None]


def lay(root: str, edits: Edits) -> None:
    for path in edits:
        _remove(root, os.path.join(root, path))
    for path, file in edits.items():
        if file is not None:
            _write(root, os.path.join(root, path), *file)


def _remove(root: str, place: str) -> None:
    if os.path.lexists(place) and _is_inside(root, place):
        (shutil.rmtree if _is_folder(place) else os.unlink)(place)


def _write(root: str, place: str, content: bytes, mode: str) -> None:
    if not _is_inside(root, place):
        raise PermissionError(f"{place} lies behind a link that leaves the isolation")
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if mode == LINK:
        os.symlink(os.fsdecode(content), place)
        return
    with open(place, "xb") as stream:
        stream.write(content)
    os.chmod(place, 0o755 if mode == EXECUTABLE else 0o644)


def _is_inside(root: str, place: str) -> bool:
    return os.path.commonpath([root, os.path.realpath(os.path.dirname(place))]) == root


def _undo(place: str, original: str, since_ns: int) -> None:
    """On an overlay, a write also changes the status of every folder above it."""
    if os.path.lexists(place) and os.lstat(place).st_ctime_ns < since_ns:
        return
    if _is_folder(place) and _is_folder(original):
        shutil.copymode(original, place)
        for name in {*os.listdir(place), *os.listdir(original)}:
            _undo(os.path.join(place, name), os.path.join(original, name), since_ns)
        return
    if os.path.lexists(place):
        (shutil.rmtree if _is_folder(place) else os.unlink)(place)
    if _is_folder(original):
        shutil.copytree(original, place, symlinks=True)
    elif os.path.lexists(original):
        shutil.copy2(original, place, follow_symlinks=False)


def _is_folder(place: str) -> bool:
    return os.path.isdir(place) and not os.path.islink(place)


def lay_again(orders: str) -> None:
    """Over a tree that an earlier trial has used."""
    with open(orders, "rb") as stream:
        root, _, edits, overlays = marshal.load(stream)
    for overlay in overlays:
        _undo(*overlay)
    lay(root, edits)


def _cap_memory() -> None:
    """An old bug may allocate for ever. Not the address space, which Node and Go reserve."""
    half = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (half, hard))


def main(orders: str, *argv: str) -> None:
    with open(orders, "rb") as stream:
        root, cwd, edits, _ = marshal.load(stream)
    lay(root, edits)
    os.chdir(cwd)
    _cap_memory()
    for name in ("SIGPIPE", "SIGXFSZ"):  # which Python ignores, and a program would inherit so
        signal.signal(getattr(signal, name), signal.SIG_DFL)
    os.unlink(orders)  # tells the caller that the check itself has started
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    main(*sys.argv[1:])
