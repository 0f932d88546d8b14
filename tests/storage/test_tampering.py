"""Any change to a run's events or blobs fails verification."""

import shutil
import subprocess

import pytest

from reverdict.api import BrokenLog, Refusal, RulesDisagree, bundles, debates, reading
from reverdict.api.debates import DebateOptions
from reverdict.storage.chain import GENESIS, link
from reverdict.storage.log import Log
from tests.support.project import tamper


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    outcome = debates.debate("Q", DebateOptions(seal="echo 'cases: 2'; false"), repo=root)
    return root / ".reverdict" / "log.db", outcome, len(reading.events(repo=root))


@pytest.fixture
def changed(original, tmp_path):
    def change(*statements):
        copy = shutil.copy(original[0], tmp_path / "copy.db")
        tamper(copy, *statements)
        return copy

    return change


def rechain(db, run):
    """As a forger would who knows the format."""
    updates, head = [], GENESIS
    with Log(db) as log:
        for row in log.rows(run):
            head = link(head, *row[:6])
            updates.append(f"UPDATE events SET hash = '{head}' WHERE seq = {row.seq}")
    tamper(db, *updates)


@pytest.mark.parametrize(
    "edit",
    [
        "payload = payload || ' '",
        "payload = CAST(payload || x'ff' AS TEXT)",
        "type = 'run_cancelled'",
        "version = 2",
        "at = '2001-01-01T00:00:00.000Z'",
        "hash = lower(hex(zeroblob(32)))",
        "seq = seq + 1000",
        "seq = -seq",
    ],
)
def test_editing_any_event(original, changed, edit):
    for seq in range(1, original[2] + 1):
        assert not reading.verify(db=changed(f"UPDATE events SET {edit} WHERE seq = {seq}")).ok


def test_moving_any_event_to_another_run(original, changed):
    for seq in range(1, original[2] + 1):
        db = changed(f"UPDATE events SET run_id = 'other' WHERE seq = {seq}")
        assert not all(each.ok for each in reading.verify_all(db=db))


def test_swapping_any_two_neighbours(original, changed):
    for seq in range(1, original[2]):
        moves = ((seq, 0), (seq + 1, seq), (0, seq + 1))
        db = changed(*(f"UPDATE events SET seq = {to} WHERE seq = {at}" for at, to in moves))
        assert not reading.verify(db=db).ok


def test_deleting_any_event_but_the_last(original, changed):
    for seq in range(1, original[2]):
        db = changed(f"DELETE FROM events WHERE seq = {seq}")
        with pytest.raises(BrokenLog, match=f"event {seq} is missing"):
            reading.show(db=db)


def test_a_cut_tail_fails_against_the_head_and_never_reads_as_finished(original, changed):
    assert reading.verify(db=changed(), head=original[1].head.upper()).ok
    for seq in range(1, original[2]):
        db = changed(f"DELETE FROM events WHERE seq > {seq}")
        assert "tail was cut" in reading.verify(db=db, head=original[1].head).problem
        shown, (listed,) = reading.replay(db=db), reading.runs(db=db)
        assert (shown.status, shown.global_verdict) == ("interrupted", None)
        assert (listed.status, listed.outcome) == ("interrupted", None)


@pytest.mark.parametrize("change", ["UPDATE blobs SET content = 'x'", "DELETE FROM blobs"])
def test_changing_any_blob(original, changed, change):
    with Log(original[0]) as log:
        digests = log.connection.execute("SELECT digest FROM blobs").fetchall()
    for (digest,) in digests:
        assert digest in reading.verify(db=changed(f"{change} WHERE digest = '{digest}'")).problem


def test_swapping_the_contents_of_two_blobs(original, changed):
    with Log(original[0]) as log:
        (one, first), (other, second) = log.query("SELECT digest, hex(content) FROM blobs LIMIT 2")
    swap = "UPDATE blobs SET content = x'{}' WHERE digest = '{}'"
    db = changed(swap.format(second, one), swap.format(first, other))
    assert "was altered" in reading.verify(db=db).problem


def test_a_damaged_blob_is_named_before_a_later_event_that_the_rules_refuse(original, changed):
    forged = "UPDATE events SET payload = '{}' WHERE type = 'run_finished'"
    db = changed(forged, "UPDATE blobs SET content = 'x'")
    rechain(db, original[1].run)
    with pytest.raises(BrokenLog, match=r"event 1: blob .* was altered"):
        reading.replay(db=db)


def test_a_forged_verdict_fails_even_with_a_fresh_chain(original, changed):
    forged = '{"outcome": "CONFIRM", "reasons": []}'
    db = changed(f"UPDATE events SET payload = '{forged}' WHERE type = 'run_finished'")
    rechain(db, original[1].run)
    assert "the rules give" in reading.verify(db=db).problem


@pytest.mark.parametrize(
    "edit",
    [
        "version = 2 WHERE seq = 3",
        "type = 'from_the_future' WHERE seq = 3",
        "payload = json_set(payload, '$.plan.protocol', 99, '$.plan.new', 1) WHERE seq = 1",
    ],
)
def test_a_sound_event_from_the_future_asks_for_an_upgrade(original, changed, edit):
    db = changed(f"UPDATE events SET {edit}")
    rechain(db, original[1].run)
    with pytest.raises(Refusal, match="upgrade"):
        reading.replay(db=db)


@pytest.mark.parametrize(
    "edit", ["replace(payload, 'REVISE', 'CONFIRM')", "json_set(payload, '$.odd', 1)"]
)
def test_rules_that_disagree_are_told_from_damage_and_lock_nobody_out(
    original, changed, tmp_path, edit
):
    _, outcome, count = original
    db = changed(f"UPDATE events SET payload = {edit} WHERE seq = {count}")
    damaged = reading.verify(db=db)
    assert (damaged.ok, damaged.intact, damaged.rules_agree) == (False, False, None)
    with pytest.raises(BrokenLog):
        bundles.export("last", tmp_path / "run.tar.gz", db=db)

    rechain(db, outcome.run)
    bundles.export("last", file := tmp_path / "run.tar.gz", db=db)
    for found in (reading.verify(db=db), reading.verify(file)):
        assert (found.ok, found.intact, found.rules_agree) == (False, True, False)
    for attempt in (reading.show, lambda file: bundles.import_bundle(file, repo=tmp_path)):
        with pytest.raises(RulesDisagree):
            attempt(file)
    listed = subprocess.run(["reverdict", "log", file], capture_output=True, text=True, check=True)
    assert len(listed.stdout.splitlines()) == count + 1
    assert f"disagree with event {count}" in listed.stderr


def test_damage_after_a_disagreement_is_reported_as_damage(original, changed):
    db = changed("UPDATE events SET payload = replace(payload, 'start', 'seal') WHERE seq = 2")
    rechain(db, original[1].run)
    tamper(db, f"UPDATE events SET hash = 'x' WHERE seq = {original[2]}")
    assert not reading.verify(db=db).intact
