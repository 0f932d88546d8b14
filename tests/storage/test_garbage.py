"""The collector's threshold belongs to the program that calls us."""

import gc

import pytest

from reverdict.storage.garbage import collecting_rarely


@pytest.mark.parametrize(("usual", "within"), [(700, 100_000), (0, 0), (900_000, 900_000)])
def test_the_threshold_is_put_back_even_if_two_runs_overlap(usual, within):
    before = gc.get_threshold()
    gc.set_threshold(usual)
    try:
        first, second = collecting_rarely(), collecting_rarely()
        first.__enter__()
        second.__enter__()
        assert gc.get_threshold()[0] == within
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert gc.get_threshold() == (usual, *before[1:])
    finally:
        gc.set_threshold(*before)
