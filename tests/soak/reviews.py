"""SIGKILL for reviews, from their first moment on, and for prunes beside a running review.

`make soak` runs it. Alone: `python -m tests.soak.reviews KILLS`.
"""

import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

from reverdict.api import debates, driving, pruning, reading
from reverdict.api.review import ReviewOptions, review
from reverdict.storage.log import Log
from tests.review.repos import BASE, HONEST, UNITTEST, Repo, snapshot
from tests.soak.kills import fork, gist, has_ended, inherit_orphans, kill, no_orphans
from tests.support.project import eventually

OLD_RUNS = 3
GUARDS = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' ORDER BY name"


class Shop:
    """An honest change, in a tree whose list of files is long enough to be stored as a delta."""

    def __init__(self, folder):
        self.root, self.told = folder / "shop", folder / "told"
        self.db = self.root / ".reverdict" / "log.db"
        notes = {f"notes/{number}.txt": "A note." for number in range(80)}
        Repo(self.root).change(BASE | notes, HONEST)
        self.calm = gist(review(None, ReviewOptions(seal=UNITTEST), repo=self.root))
        assert self.calm == ("CONFIRM", [])
        self.review_s = seconds(self.review)

    def review(self):
        outcome = review(None, ReviewOptions(seal=UNITTEST), repo=self.root, on_event=self._tell)
        assert gist(outcome) == self.calm, gist(outcome)

    def _tell(self, moment):
        with self.told.open("a") as told:
            told.write(f"{moment.row.run_id} {moment.row.hash}\n")

    def start_afresh(self):
        shutil.rmtree(self.db.parent)
        self.told.write_text("")

    def audit(self):
        """Each event that a review was told is on disk is there, or its run was pruned whole."""
        runs, told = reading.runs(repo=self.root), {}
        for run, hash_ in map(str.split, self.told.read_text().split("\n")[:-1]):
            told.setdefault(run, []).append(hash_)
        if runs or told:
            assert all(each.ok for each in reading.verify_all(repo=self.root))
            with Log(self.db) as log:
                assert log.query("PRAGMA integrity_check") == [("ok",)]
                for run, hashes in told.items():
                    if left := log.pruned(run):
                        assert (left.outcome, left.head) == ("CONFIRM", hashes[-1])
                    else:
                        assert [row.hash for row in log.rows(run)][: len(hashes)] == hashes
        return runs

    def add_old_runs(self, dice):
        """Each has a tree of its own. A large blob beside them gives a prune more to do."""
        ended = []
        for _ in range(OLD_RUNS):
            other = self.root.with_name("other")
            shutil.copytree(self.root / "notes", other / "notes", dirs_exist_ok=True)
            (other / "a.txt").write_text(str(dice.random()))
            at = {"repo": other, "db": self.db}
            ended.append(driving.cancel(debates.brief("Is it old?", **at).run, **at))
        with Log(self.db) as log, log.writing():
            log.append([], {f"ballast {dice.random()}": dice.randbytes(2_000_000) + b"."})
        return {each.run: each.head for each in ended}


def seconds(work):
    start = time.monotonic()
    assert os.waitpid(fork(work), 0)[1] == 0
    return time.monotonic() - start


def kill_reviews(shop, wanted):
    """Each in a folder with no log. Every other kill aims at the moments in which that is made."""
    dice, files, landed = Random(1), snapshot(shop.root), Counter()
    while landed.total() < wanted:
        shop.start_afresh()
        pid = fork(shop.review)
        if landed.total() % 2:
            while not shop.db.parent.exists() and not has_ended(pid):
                time.sleep(0.0005)
            time.sleep(dice.expovariate(30))
        else:
            time.sleep(dice.random() ** 2 * shop.review_s)
        if not kill(pid):
            continue
        eventually(no_orphans)
        has_home = shop.db.parent.exists()
        if shop.audit():
            assert gist(driving.resume(repo=shop.root)) == shop.calm
            landed["in the run"] += 1
        else:
            shop.review()
            landed["while the log was made" if has_home else "in planning"] += 1
        shop.audit()
        assert snapshot(shop.root) == files
    print(f"{wanted} kills of a review, {_told(landed)}: each next command gave the same verdict")


def kill_prunes(shop, wanted):
    dice, landed, reviews = Random(1), Counter(), 0
    prune = partial(pruning.prune, keep=1, repo=shop.root)
    shop.told.write_text("")  # a review that was killed did not tell its last event
    shop.add_old_runs(dice)
    prune_s = seconds(prune)
    with Log(shop.db) as log:
        guards = log.query(GUARDS)
    while landed.total() < wanted:
        beside, reviews = fork(shop.review), reviews + 1
        while not has_ended(beside) and landed.total() < wanted:
            *old, _ = shop.add_old_runs(dice).items()
            pid = fork(prune)
            time.sleep(dice.random() * prune_s)
            was_killed = kill(pid)
            with Log(shop.db) as log:
                assert log.query(GUARDS) == guards
                (is_gone,) = {log.last_seq(run) == 0 for run, _ in old}  # all of them, or none
            shop.audit()
            prune()
            with Log(shop.db) as log:
                assert [(run, log.pruned(run).head) for run, _ in old] == old
            landed["after its commit" if is_gone else "before its commit"] += was_killed
        assert os.waitpid(beside, 0)[1] == 0
    assert prune().log_bytes_after < 1_000_000 and shop.audit()
    eventually(no_orphans)
    print(f"{wanted} kills of a prune, {_told(landed)}, beside {reviews} reviews: nothing was lost")


def _told(landed):
    return ", ".join(f"{count} {when}" for when, count in landed.items())


def kill_reviews_and_prunes(folder, kills):
    shop = Shop(folder)
    kill_reviews(shop, kills)
    kill_prunes(shop, kills)


if __name__ == "__main__":
    inherit_orphans()
    with tempfile.TemporaryDirectory(prefix="soak-") as name:
        kill_reviews_and_prunes(Path(name), int(sys.argv[1]))
