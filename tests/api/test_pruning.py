"""What a prune removes, what it spares, and what others see of it meanwhile."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from reverdict.api import Refusal, bundles, debates, driving, reading, turns
from reverdict.api.debates import DebateOptions
from reverdict.api.pruning import prune
from reverdict.api.review import ReviewOptions
from reverdict.engine import lifecycle
from reverdict.engine.debate import follow_ups
from reverdict.engine.paths import Paths
from reverdict.storage.history import latest
from reverdict.storage.journal import Journal
from reverdict.storage.log import Log
from tests.frozen.stories import become_owner, pins, restore
from tests.support.answers import verification
from tests.support.probe_cases import attack, said
from tests.support.project import GREEN, tamper


def cancelled(project, **at):
    at["repo"] = project.root
    return driving.cancel(debates.brief("Q", **at).run, **at)


def finished(project, seal=GREEN, **more):
    options = DebateOptions(seal=seal, sandbox="off")
    return debates.debate("Q", options, repo=project.root, **more)


def ids(runs):
    return [each.run for each in runs]


def whys(pruning):
    return {each.run: each.why for each in pruning.spared}


def test_old_runs_go_with_their_blobs_and_files_and_the_log_shrinks(project):
    at = {"repo": project.root}
    old, new = finished(project, f"seq 9000; {GREEN}"), finished(project)
    size, shown = project.db.stat().st_size, prune(keep=1, dry_run=True, **at)
    assert reading.replay(old.run, **at) == old
    done = prune(keep=1, **at)
    assert (done.runs, done.blobs) == (shown.runs, shown.blobs) and ids(done.runs) == [old.run]
    assert done.log_bytes_after == project.db.stat().st_size < size - done.content_bytes / 2
    assert b"8999\n9000" not in project.db.read_bytes()
    assert not list(project.db.parent.rglob(f"{old.run}*"))
    assert reading.replay("last", **at) == new
    with pytest.raises(reading.Pruned, match=f"CONFIRM, at head {old.head}"):
        reading.show(old.run[:8], **at)
    with closing(sqlite3.connect(project.db)) as connection:
        for table in ("events", "blobs", "pruned"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(f"DELETE FROM {table}")


def test_a_run_must_meet_every_condition_and_the_rest_keep_their_order(project):
    at, runs = {"repo": project.root}, ids(cancelled(project) for _ in range(6))[::-1]
    waiting, soon = debates.brief("Q", **at).run, datetime.now(UTC) + timedelta(days=1)
    third = datetime.fromisoformat(reading.runs(**at)[3].updated_at)
    assert ids(prune(before=third, dry_run=True, **at).runs) == runs[3:]
    assert ids(prune(before=third, keep=1, dry_run=True, **at).runs) == runs[3:]
    assert ids(prune(keep=0, only=runs[5:], **at).runs) == runs[5:]
    done = prune(before=soon, keep=4, **at)
    assert ids(done.runs) == runs[4:5] and "not ended" in whys(done)[waiting]
    assert ids(reading.runs(**at)) == [waiting, *runs[:4]]


@pytest.mark.parametrize("story", pins())
def test_whatever_stays_of_a_released_log_verifies(tmp_path, monkeypatch, story):
    become_owner(tmp_path, monkeypatch)
    at = {"repo": restore(story, tmp_path).root}
    heads = {each.run: each.head for each in reading.runs(**at)}
    gone = [each for keep in (1, 0) for each in prune(keep=keep, **at).runs]
    kept = reading.verify_all(**at)
    assert all(each.ok for each in kept)
    assert {each.run: each.head for each in (*gone, *kept)} == heads


def test_a_history_stays_whole_or_goes_whole(case):
    first = case.debate(seal=GREEN, verifier=verification())
    last = case.recheck(second := case.recheck(first))
    assert whys(prune(keep=1, **case.at)) == {
        second.run: f"run {last.run} builds on it",
        first.run: f"run {second.run} builds on it",
    }
    assert not prune(keep=0, only=[first.run], **case.at).runs
    assert ids(prune(keep=0, **case.at).runs) == ids([last, second, first])


def test_rulings_stay_but_for_a_dismissal_that_was_ruled_on_again(case, monkeypatch):
    first = case.debate(attack(severity="blocking"), seal=GREEN, verifier=verification())
    words = ("dismissed", "upheld", "dismissed")
    overruled, *in_force = (case.rule(first, "objection-1", word) for word in words)
    with monkeypatch.context() as stranger:
        stranger.setenv("XDG_STATE_HOME", str(case.project.outside / "stranger"))
        assert not prune(keep=0, **case.at).runs
    done = prune(keep=0, **case.at)
    assert ids(done.runs) == [overruled.run]
    assert all("in force" in whys(done)[each.run] for each in in_force)
    assert said(case.recheck(first)) == ["CONFIRM"]
    assert "objection_upheld:objection-1" in said(case.fix().recheck(first))


def test_a_run_that_the_stop_hook_handed_back_stays_until_the_turn_ends(repo):
    at, options = {"repo": repo.root}, ReviewOptions(seal="exit 1", sandbox="off")
    repo.change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    run = turns.end_turn("s", options, **at).outcome.run
    assert "stop hook" in whys(prune(keep=0, **at))[run]
    assert turns.end_turn("s", options, **at).unsettled == run
    assert ids(prune(keep=0, **at).runs) == [run]


def test_a_run_is_not_disturbed_by_a_prune_after_each_of_its_events(project):
    old, prunes = finished(project), []
    new = finished(project, on_event=lambda _: prunes.append(prune(keep=0, repo=project.root)))
    assert ids(each for done in prunes for each in done.runs) == [old.run]
    assert whys(prunes[-1]) == {new.run: "it is running"}
    assert reading.replay(repo=project.root) == new


def test_a_follow_up_whose_parent_goes_while_it_is_planned_is_refused(project):
    paths, draft = follow_ups.draft_recheck(Paths.find(project.root), finished(project).run)
    prune(keep=0, repo=project.root)
    with pytest.raises(reading.Pruned):
        asyncio.run(lifecycle.start(paths, draft))
    with Log(project.db) as log, pytest.raises(reading.Pruned):
        Journal.begin(log, draft.run_id, draft.planned, draft.blobs, str, lambda event: event)
    assert reading.runs(repo=project.root) == []


def test_a_reader_keeps_its_view_and_the_space_comes_back_after_it(project):
    old = cancelled(project)
    with Log(project.db) as log:
        with log.reading():
            assert log.rulings_given() == []
            first = prune(keep=0, repo=project.root)
            assert latest(log, log.find_run(old.run)).row.hash == old.head
        second = prune(keep=0, repo=project.root)
    assert "reading the log" in first.not_shrunk and second.not_shrunk is None
    assert second.log_bytes_after < first.log_bytes_before


def test_only_the_very_run_that_was_pruned_can_be_imported_again(project):
    at, early, whole = {"repo": project.root}, project.outside / "1.gz", project.outside / "2.gz"
    bundles.export(debates.brief("Q", **at).run, early, **at)
    run = driving.cancel("last", **at)
    bundles.export(run.run, whole, **at)
    for _ in range(2):
        assert ids(prune(keep=0, **at).runs) == [run.run]
        with pytest.raises(Refusal, match="pruned at another head"):
            bundles.import_bundle(early, **at)
        bundles.import_bundle(whole, **at)
        assert reading.verify(run.run, head=run.head, **at).ok


@pytest.mark.parametrize("name", ["../../mine", "mine", "write"])
def test_a_strangers_id_or_link_removes_no_file_of_ours(project, name):
    cancelled(project)
    (mine := project.root / "mine").mkdir()
    runs = project.db.parent / "runs"
    if runs.exists():
        runs.rename(project.outside / "runs")
    runs.symlink_to(project.root) if name == "mine" else runs.mkdir()
    tamper(project.db, f"UPDATE events SET run_id = '{name}'")
    prune(keep=0, repo=project.root)
    assert mine.exists() and (project.db.parent / "log.db-locks" / "write.lock").exists()


def test_with_no_log_or_a_blank_one_there_is_nothing_to_remove(project):
    assert not prune(keep=0, repo=project.root).runs and not project.db.parent.exists()
    project.db.parent.mkdir()
    project.db.touch()
    assert not prune(keep=0, repo=project.root).runs and not reading.runs(repo=project.root)
