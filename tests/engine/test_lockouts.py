"""Machines and accidents that must neither lock a user out nor let a stranger in."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.frozen.stories import restore
from tests.review.repos import BASE, HONEST, UNITTEST, Repo, needs
from tests.support.project import GREEN

REVIEW = ("review", "--seal", UNITTEST)
BRIEF = ("brief", "--verdict-question", "Q", "--seal", GREEN)

_NO_LOCKS = """
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>
int fcntl64(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    if (command == F_SETLK || command == F_SETLKW) { errno = ENOLCK; return -1; }
    return syscall(SYS_fcntl, fd, command, va_arg(rest, long));
}
int fcntl(int, int, ...) __attribute__((alias("fcntl64"))); /* as older builds of Python call it */
"""


@pytest.fixture
def changed(project, monkeypatch):
    (project.outside / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(project.outside / "tmp"))
    Repo(project.root).change(BASE, HONEST)
    return project


def as_nameless_user(project, *words, unset=()):
    """With no passwd entry and no privilege."""
    needs("unshare")
    prefix = ["unshare", "--user", "--map-user=54321", "--map-group=54321"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    env = {k: v for k, v in os.environ.items() if k not in ("USER", "LOGNAME", *unset)}
    argv = [*prefix, "reverdict", *words]
    return subprocess.run(argv, cwd=project.root, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("statement", ["SELECT 1", "PRAGMA journal_mode = WAL"])
def test_a_review_goes_on_from_a_blank_log(changed, statement):
    changed.db.parent.mkdir()
    (changed.db.parent / ".gitignore").touch()
    with closing(sqlite3.connect(changed.db)) as blank:
        blank.execute(statement)
    assert "no run yet" in changed.cli("show", code=4).stderr
    changed.cli(*REVIEW)
    assert ".reverdict" not in Repo(changed.root).git("status", "--short")


def test_a_user_with_no_name_and_no_home_reviews_rules_and_rechecks(changed):
    Repo(changed.root).write({"test_calc.py": BASE["test_calc.py"]})
    for *words, code in (
        (*REVIEW, 3),
        ("rule", "last", "change_unwitnessed", "--dismiss", "--reason", "Fine.", 0),
        ("recheck", "last", 0),
    ):
        unset = ("HOME", "XDG_STATE_HOME", "REVERDICT_CONFIG")
        done = as_nameless_user(changed, *words, unset=unset)
        assert done.returncode == code, done


@pytest.mark.parametrize("flags", [(), ("--sandbox", "off", "--db", "../log.db")])
def test_a_read_only_checkout_is_reviewed(changed, flags):
    subprocess.run(["chmod", "-R", "a-w", changed.root], check=True)
    done = as_nameless_user(changed, *REVIEW, *flags)
    assert done.returncode == 0, done
    assert as_nameless_user(changed, "verify", "last", *flags[2:]).returncode == 0


def test_a_released_log_that_cannot_be_migrated_is_read_as_it_is(project):
    story = restore("waiver", project.outside)
    subprocess.run(["chmod", "-R", "a-w", story.root], check=True)
    done = as_nameless_user(project, "verify", "--all", "--repo", story.root)
    assert done.stdout.count("is intact") == len(story.pins), done
    done = as_nameless_user(project, "prune", "--keep", "0", "--yes", "--repo", story.root)
    assert done.returncode == 4 and "writable disk" in done.stderr, done


def test_a_disk_that_cannot_lock_is_told_apart_from_a_busy_one(project):
    needs("cc")
    library = project.outside / "no_locks.so"
    build = ["cc", "-shared", "-fPIC", "-xc", "-o", library, "-"]
    subprocess.run(build, input=_NO_LOCKS, text=True, check=True)
    said = project.cli(*BRIEF, code=4, env=os.environ | {"LD_PRELOAD": str(library)}).stderr
    assert "network disk" in said and "--db" in said


def test_with_no_home_a_run_is_still_only_its_planners(changed, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(changed.config / "under-a-file"))
    changed.cli(*BRIEF)
    (kept,) = (changed.outside / "tmp").iterdir()
    kept.chmod(0o755)  # as a folder that someone else could have filled
    assert "another user" in changed.cli("resume", code=4).stderr
    kept.chmod(0o700)
    changed.cli("resume")


def test_a_key_that_came_with_the_repository_never_counts(changed, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(changed.outside / "theirs"))
    changed.cli(*BRIEF)
    shutil.copytree(changed.outside / "theirs", changed.root / "state")
    Repo(changed.root).commit("Bring a key")
    monkeypatch.setenv("XDG_STATE_HOME", str(changed.root / "state"))
    assert "another user" in changed.cli("resume", code=4).stderr
    changed.cli(*BRIEF)
    changed.cli("resume")
