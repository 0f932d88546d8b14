"""The driver with seats in the same process: concurrency, waiting and secrets."""

import asyncio
import gc
import json
import weakref
from collections import Counter
from pathlib import Path

import pytest

from reverdict.api import Refusal, debates, driving, reading
from reverdict.api.debates import DebateOptions
from reverdict.engine import lifecycle
from reverdict.engine.paths import Paths
from reverdict.fsm.seats import Receipt
from reverdict.seats.contract import Answered, Unavailable
from tests.support.answers import agreeable, thesis
from tests.support.crashes import SeededSeat
from tests.support.project import GREEN, codes


def agree(request):
    return agreeable(request.role, request.assigned)


def brief(project, **options):
    options = {"seal": GREEN, "seat": "agent"} | options
    return debates.brief("Is it right?", DebateOptions(**options), repo=project.root)


def drive(project, seat_for, **caps):
    paths = Paths.find(project.root)
    return asyncio.run(
        lifecycle.carry_on(paths, "last", caps, None, lambda spec, _: seat_for(spec))
    )


def test_a_driven_runs_state_goes_without_a_collection(project):
    brief(project)
    states, paths = [], Paths.find(project.root)

    def note(moment):
        states.append(weakref.ref(moment.run))

    gc.disable()
    try:
        asyncio.run(lifecycle.carry_on(paths, "last", {}, note, lambda *_: SeededSeat(agree)))
        assert states[-1]() is None
    finally:
        gc.enable()


def test_calls_overlap_up_to_the_runs_limit_and_each_seats_own(project):
    with project.config.open("a") as config:
        config.write('[seats.narrow]\nkind = "command"\nargv = ["true"]\nconcurrency = 2\n')
    now, most = Counter(), Counter()

    class Counting(SeededSeat):
        async def ask(self, request, on_backoff):
            now.update([self.name, "all"])
            most.update(now - most)
            try:
                await asyncio.sleep(0)
                return await super().ask(request, on_backoff)
            finally:
                now.subtract([self.name, "all"])

    def seat_for(spec):
        seat = Counting(agree)
        seat.name = spec.name
        return seat

    brief(project, seat=["agent", "narrow"], thesis=40, critics=40, jobs=7, max_calls=90)
    assert codes(drive(project, seat_for)) == []
    assert (most["all"], most["narrow"]) == (7, 2)


def test_a_provider_that_is_down_makes_the_run_wait_and_keeps_what_was_paid_for(project):
    def answer(request):
        return Unavailable("401: bad key") if request.label == "critic-2" else agree(request)

    brief(project)
    waiting = drive(project, lambda _: SeededSeat(answer))
    assert (waiting.waiting_for, waiting.global_verdict) == ("provider", None)
    assert "401: bad key" in waiting.waiting_detail
    mended = SeededSeat(agree)
    finished = drive(project, lambda _: mended)
    assert [request.label for request in mended.requests] == ["critic-2", "seal-1"]
    assert (codes(finished), finished.budget.executed) == ([], 5)


def test_spend_is_summed_from_the_log_across_restarts(project):
    class Costly(SeededSeat):
        async def ask(self, request, on_backoff):
            reply = await super().ask(request, on_backoff)
            return Answered(reply.text, Receipt(input_tokens=100, cost_usd=0.25))

    brief(project, max_cost=0.5)
    for _ in range(2):
        waiting = drive(project, lambda _: Costly(agree))
        assert (waiting.waiting_for, waiting.budget.cost_usd) == ("budget", 0.5)
    assert drive(project, lambda _: Costly(agree), max_cost_usd=2).budget.cost_usd == 1.25


def test_a_host_can_answer_while_the_driver_is_busy_with_another_seat(project):
    def answer(request):
        if request.label == "thesis-1":
            (call,) = reading.show(repo=project.root).pending
            assert call.label in Path(call.prompt_file).read_text()
            driving.save("last", call.label, json.dumps(thesis("Mine.")), repo=project.root)
        return agree(request)

    brief(project, seat=["agent", "writer=agent", "writer=host"])
    outcome = drive(project, lambda _: SeededSeat(answer))
    assert (codes(outcome), outcome.theses[1].thesis) == ([], "Mine.")


def test_a_cost_cap_on_a_paid_seat_with_no_price_is_refused(project):
    with pytest.raises(Refusal, match="price is unknown"):
        brief(project, seat="openai:no-such-model", max_cost=1)
    assert not project.db.exists()


def test_the_plan_estimates_tokens_and_cost(project):
    with project.config.open("a") as config:
        config.write("prices = {input = 1, output = 1}\n")
    estimate = brief(project).budget.estimate
    assert estimate.tokens > 6000
    assert estimate.cost_usd == pytest.approx(estimate.tokens / 1e6, abs=1e-4)
    assert brief(project, seat="rules").budget.estimate is None


def test_resume_reads_the_snapshot_and_not_todays_config(project):
    brief(project)
    project.config.write_text("not even TOML")
    assert codes(driving.resume(repo=project.root)) == []
    assert len(project.asked) == 5


def test_secrets_reach_no_check_no_prompt_and_no_log(project, monkeypatch):
    key, token = "sk-planted-key-0123456789", "planted-token-9876543210"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("DEPLOY_TOKEN", token)
    (project.root / "notes.md").write_text(f"The token is {token}.\n")
    (project.root / ".env").write_text("OTHER=planted-in-a-file\n")
    project.script({"thesis-1": thesis(f"I saw {key}"), "thesis-2": f"{token}?"})
    check = f'echo "key=[$OPENAI_API_KEY] token=$DEPLOY_TOKEN"; {GREEN}'
    brief(project, seal=check, context="notes.md,.env")
    outcome = driving.resume(repo=project.root)
    assert "key=[] token=" in reading.output("last", "check-1", repo=project.root)
    assert any(".env was withheld" in warning for warning in outcome.global_verdict.warnings)
    stored = [path.read_bytes() for path in project.db.parent.rglob("*") if path.is_file()]
    assert b"planted" not in b"".join(stored) + str(project.asked).encode()


def test_another_users_run_is_read_only(project, monkeypatch):
    brief(project, seal="touch ran")
    monkeypatch.setenv("XDG_STATE_HOME", str(project.outside / "someone-else"))
    for act in (driving.resume, driving.cancel):
        with pytest.raises(Refusal, match="another user"):
            act("last", repo=project.root)
    assert reading.verify(repo=project.root).ok
    assert (project.asked, (project.root / "ran").exists()) == ([], False)


def test_a_run_resumes_with_no_home_to_write_to(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.config / "under-a-file"))
    brief(project, seat="rules")
    assert codes(driving.resume(repo=project.root)) == []


def test_a_folder_can_move_with_its_log_and_a_moved_log_remembers_its_folder(project):
    brief(project, seat="rules", seal=f"test -f a.py && {GREEN}")
    moved = project.root.rename(project.outside / "moved")
    assert codes(driving.resume(repo=moved)) == []
    db = project.outside / "elsewhere.db"
    debates.brief("Q", DebateOptions(seal=f"test -f a.py && {GREEN}"), repo=moved, db=db)
    assert codes(driving.resume(repo=project.outside, db=db)) == []
