"""A lost worker or scheduler costs time, never a verdict."""

import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from reverdict.api import reading
from tests.cluster.reviews import on, substance, warned, workers
from tests.review.repos import BASE, HONEST, TESTS, UNITTEST, Repo, snapshot
from tests.support.project import eventually, is_alive

PRICES = """
    def total(price, count):
        if count >= 10:
            return price * count - 5
        if price > 1000:
            return price
        return price * count
"""
TEST_PRICES = """
    import unittest

    import prices
    import test_trap


    class PricesTest(unittest.TestCase):
        def test_bulk(self):
            self.assertEqual([prices.total(2, 10), prices.total(5000, 1)], [15, 5000])
"""
OLD_PRICES = "def total(price, count):\n    return price * count\n"
TRAP = """
    import os, pathlib, time

    trap = pathlib.Path({trap!r})
    if os.environ.get("ON_WORKER") and trap.exists():
        assert not os.path.exists({root!r})
        if os.environ["ON_WORKER"] == trap.read_text():
            trap.with_name("caught").touch()
            time.sleep(600)
"""


class Trap:
    """Once it is set, that worker's next run of the tests stops in the middle."""

    def __init__(self, farm, repo):
        self._trap, self.caught = farm.folder / "trap", farm.folder / "caught"
        self.files = {"test_trap.py": TRAP.format(trap=str(self._trap), root=str(repo.root))}

    def set(self, worker):
        self._trap.write_text(worker)

    def at(self, control, worker):
        def on_event(moment):
            if moment.event.TYPE == "control_started" and moment.event.control == control:
                self.set(worker)

        return on_event

    @contextmanager
    def then(self, act):
        watcher = threading.Thread(target=lambda: eventually(self.caught.exists) and act())
        watcher.start()
        yield
        watcher.join()
        assert self.caught.exists()


def running_tests(farm):
    """The processes that run the project's tests on this farm's workers."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_ours = str(farm.folder).encode() in (process / "cmdline").read_bytes()
            if is_ours and UNITTEST.encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return [pid for pid in found if is_alive(pid)]


@pytest.mark.slow
def test_a_worker_killed_amid_the_mutants_leaves_the_verdict_of_one_machine(empty_farm, repo):
    farm, trap = empty_farm, Trap(empty_farm, repo)
    farm.hire("ant", "bee")
    base = {**BASE, **trap.files, "prices.py": OLD_PRICES}
    repo.change(base, {"prices.py": PRICES, "test_prices.py": TEST_PRICES})
    alone, before = repo.review(mutants=True), snapshot(repo.root)

    with trap.then(lambda: farm.kill("bee")):
        shared = on(farm, repo, on_event=trap.at("parts", "bee"), mutants=True)

    assert substance(shared) == substance(alone)
    assert shared.confirmed
    assert {each.is_noticed for each in shared.outcome.parts[0].breaks} == {True, False}
    assert "ant" in workers(shared, "parts:prices.py")
    assert "worker bee at tls://127.0.0.1" in warned(shared)
    assert "was lost" in warned(shared)
    assert len(farm.trees("ant")) == 1
    assert snapshot(repo.root) == before
    assert reading.replay(shared.outcome.run, repo=repo.root) == shared.outcome
    eventually(lambda: not running_tests(farm))


@pytest.mark.runners
@pytest.mark.parametrize("lost", ["ant", "scheduler"])
def test_with_nobody_left_the_driver_finishes_alone(empty_farm, repo, lost):
    farm, trap = empty_farm, Trap(empty_farm, repo)
    farm.hire("ant")
    repo.change(BASE | trap.files, HONEST)
    with trap.then(lambda: farm.kill(lost)):
        shared = on(farm, repo, on_event=trap.at("base_tests", "ant"))
    assert substance(shared) == substance(repo.review())
    assert workers(shared, "parts:calc.py") == {"ant", None}
    assert workers(shared, "base_tests") == {None}
    assert "was lost" in warned(shared)


@pytest.mark.runners
def test_a_killed_driver_leaves_nothing_running_and_resumes_on_the_cluster(empty_farm, project):
    farm, repo = empty_farm, Repo(project.root)
    trap = Trap(farm, repo)
    farm.hire("ant")
    repo.change(BASE | trap.files, {**HONEST, "test_more.py": TESTS})
    trap.set("ant")
    with project.spawn("review", "--seal", UNITTEST, "--cluster", farm.address) as driver:
        eventually(trap.caught.exists)
        assert running_tests(farm)
        driver.send_signal(signal.SIGKILL)
    eventually(lambda: not running_tests(farm))

    trap.set("nobody")
    done = project.cli("resume", "--verbose", "--cluster", farm.address)
    assert "(on ant at tls://127.0.0.1:" in done.stdout
    assert "distributed" not in done.stderr
    assert len(farm.trees("ant")) == 1
    again = project.json("recheck", "--cluster", farm.address)
    assert again["controls"][0]["runs"][0]["worker"].startswith("ant at ")
    project.cli("verify", "--all")
