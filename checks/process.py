"""Runs a program with its output spooled to files.

When `run_process` returns, raises or is cancelled, nothing that the program started is alive. The
same holds moments after this process is killed. `supervisor.py` sees to both.
"""

import asyncio
import errno
import marshal
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

SUPERVISOR = Path(__file__).with_name("supervisor.py")


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout_s: float,
    stdin: bytes = b"",
    stdout: Path,
    stderr: Path,
) -> int | None:
    """The exit code (minus the signal, if one ended it), or None on timeout.

    Raises OSError if the program cannot start or its output cannot be stored. `stdout` and
    `stderr` may be one file.
    """
    with started(argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr) as lifeline:
        try:
            async with asyncio.timeout(timeout_s):
                reply = await asyncio.get_running_loop().sock_recv(lifeline, 1 << 16)
        except TimeoutError:
            return None
    if not reply:
        raise OSError(errno.EINTR, "the process that watched over it was killed")
    answer: int | tuple[int, str, str | None] = marshal.loads(reply)
    if isinstance(answer, tuple):
        raise OSError(*answer)
    return answer


@contextmanager
def started(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    stdout: Path,
    stderr: Path,
) -> Iterator[socket.socket]:
    """The socket can be read once the program has ended. Leaving the block ends it."""
    request = marshal.dumps(([str(word) for word in argv], dict(env), stdout == stderr))
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            supervisor = _start_supervisor(theirs.fileno(), cwd, stdin, stdout, stderr)
        try:
            ours.sendall(marshal.dumps(request))
            ours.setblocking(False)
            yield ours
        finally:
            with suppress(OSError):  # on some systems, if the supervisor has gone already
                ours.shutdown(socket.SHUT_WR)
            supervisor.wait()  # only as long as killing takes, and no second cancel cuts it short


def _start_supervisor(
    lifeline: int, cwd: Path, stdin: bytes, stdout: Path, stderr: Path
) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() as fed, stdout.open("wb") as out, stderr.open("wb") as err:
        fed.write(stdin)
        fed.seek(0)
        # The supervisor must encode arguments as we would, and must hold none of our secrets.
        needed = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")
        return subprocess.Popen(
            [sys.executable, "-I", "-S", SUPERVISOR, str(lifeline)],
            cwd=cwd,
            env={name: os.environ[name] for name in needed if name in os.environ},
            stdin=fed,
            stdout=out,
            stderr=err,
            pass_fds=[lifeline],
            start_new_session=True,
        )
