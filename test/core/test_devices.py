"""Choosing a device. A CPU plays the GPU's part, with the faults that a GPU may have."""

import timeit
from functools import partial

import numpy as np
import pytest

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.runtime import devices
from rtbene_ros.runtime.devices import checked_device, the_faster

ANSWER = np.array([[0.2, -0.1, -3.0]])


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(devices, "_why_no_cuda", lambda: None)


def answering(on_gpu):
    return lambda device: [on_gpu if device == "cuda" else ANSWER]


@pytest.mark.usefixtures("gpu")
def test_auto_takes_a_gpu_that_differs_only_by_its_rounding(caplog):
    assert checked_device("auto", answering(ANSWER * 1.001)) == "cuda"
    assert not caplog.text


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    "wrong", [ANSWER + np.array([0.03, 0, 0]), ANSWER * np.nan, ANSWER * 0, ANSWER[0]]
)
def test_auto_stays_on_the_cpu_if_the_gpu_answers_otherwise(caplog, wrong):
    assert checked_device("auto", answering(wrong)) == "cpu"
    assert "other answers on the GPU" in caplog.text
    assert checked_device("cuda", answering(wrong)) == "cuda"


@pytest.mark.usefixtures("gpu")
def test_auto_stays_on_the_cpu_if_the_gpu_fails(caplog):
    def answers_on(device):
        if device == "cuda":
            raise RuntimeError("out of memory")
        return [ANSWER]

    assert checked_device("auto", answers_on) == "cpu"
    assert "out of memory" in caplog.text


def test_auto_gives_each_batch_to_the_device_that_is_faster_on_it(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("timeit.repeat", partial(timeit.repeat, timer=lambda: clock[0]))

    def device(name, to_start, for_each):
        def run(batch):
            clock[0] += to_start + for_each * len(batch)
            return name

        return run

    run = the_faster(device("cpu", 0, 1), device("gpu", 5, 0.1), lambda count: [[0] * count])
    assert [run([0] * count) for count in (1, 4, 8, 100)] == ["cpu", "cpu", "gpu", "gpu"]
    run = the_faster(device("cpu", 0, 1), device("gpu", 5, 1), lambda count: [[0] * count])
    assert run([0] * 100) == "cpu"


def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error():
    if devices.choose_device("auto") == "cuda":
        pytest.skip("there is a GPU")
    with pytest.raises(RtbeneError, match=r"device is cuda, but .*; use cpu or auto"):
        Pipeline(device="cuda")
