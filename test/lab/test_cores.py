"""Work that is shared among cores gives what one core would."""

import os
from itertools import islice

import joblib
import numpy as np
import pytest

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets.renders import write_renders
from rtbene_ros.errors import RtbeneError


def test_results_keep_their_order_and_their_seeds_on_any_number_of_cores(monkeypatch):
    def noisy(numbers, lot):
        return np.random.default_rng(lot).random(len(numbers)) + numbers

    def twice():
        return list(shared_out(noisy, shared_out(noisy, range(0, 200, 2), lot=7), lot=11))

    together = twice()
    assert np.abs(np.subtract(together, range(1, 200, 2))).max() < 1
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert twice() == together


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core")
def test_other_processes_work_on_no_more_than_is_asked_for():
    items = iter(range(10**9))
    (process,) = islice(shared_out(lambda *_: [os.getpid()], items, lot=1), 1)
    assert process != os.getpid()
    assert next(items) == joblib.cpu_count()


def test_a_fault_in_another_process_is_told_in_its_own_words(tmp_path):
    with pytest.raises(RtbeneError, match="is not the eye model's folder"):
        write_renders(tmp_path, tmp_path / "eyes.npz", 10_000, seed=0)
    assert not list(tmp_path.iterdir())
