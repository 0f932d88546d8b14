"""The copy route copies an ignored folder of data only for a test that reads it."""

import os

import pytest

from reverdict.sandbox.isolation import isolate
from reverdict.sandbox.large_files import _records_reads
from tests.review.repos import BASE, HONEST, TEST_ODD, TESTS

SIZE = 33 << 20


@pytest.fixture
def with_data(repo, tmp_path):
    if not _records_reads(tmp_path):
        pytest.skip("this disk does not record when a file is read")
    repo.change({**BASE, ".gitignore": "data/\n"}, HONEST).write({"data/rows.bin": b"x" * SIZE})
    return repo


def test_it_takes_no_room_until_it_is_read(with_data):
    with isolate(with_data.root, os.environ, overlay=False, is_lazy=True) as copy:
        twin = copy.root / "data/rows.bin"
        copy.refresh()
        assert (twin.stat().st_size, copy.lacked_files()) == (SIZE, False)
        assert twin.stat().st_blocks * 512 < SIZE / 100
        twin.read_bytes()
        assert copy.lacked_files()
        copy.refresh()
        assert (twin.read_bytes() == b"x" * SIZE, copy.lacked_files()) == (True, False)


def test_a_witness_that_reads_it_gets_what_it_holds(with_data):
    reads = "            self.assertEqual(open('data/rows.bin').read()[-1], 'x')\n"
    got = with_data.write({"test_calc.py": TESTS + TEST_ODD + reads}).review(sandbox="off")
    assert got.confirmed and not got.verdict.warnings, got
