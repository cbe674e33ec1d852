"""Frames get the right times, whatever their stamps do."""

import numpy as np
import pytest

from rtbene_ros.io.clock import FileClock, FrameClock, StampFault, in_turn

COUNT = np.arange(300)
TRUE = 1_700_000_000.7 + COUNT / 30
SWAPPED = COUNT + np.resize([0, 0, 0, 1, -1], len(COUNT))


def timed(stamps, arrivals=None):
    clock, times, faults = FrameClock(), [], set()
    for index, stamp in enumerate(stamps):
        times.append(clock.time(float(stamp), None if arrivals is None else arrivals[index]))
        faults.add(clock.fault)
    return np.array(times), faults - {None}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("stamps", "fault"),
    [
        (TRUE * 0, StampFault.MISSING),
        (TRUE * (COUNT % 7 != 3), StampFault.MISSING),
        (TRUE * (COUNT > 4), StampFault.MISSING),
        (TRUE[COUNT * 0], StampFault.REPEATED),
        (TRUE[COUNT // 3 * 3], StampFault.REPEATED),
        *((np.floor(TRUE + it), StampFault.REPEATED) for it in (0, 0.2, 0.4, 0.6, 0.8)),
        (TRUE[SWAPPED], StampFault.LATE),
        (TRUE + (COUNT % 20 == 9), StampFault.LEAPT),
        (TRUE - (COUNT % 20 == 9), StampFault.LEAPT),
        (TRUE + (COUNT % 30 > 17), StampFault.LEAPT),
        (TRUE - (COUNT > 100), StampFault.LEAPT),
    ],
)
def test_faulty_stamps_give_the_true_times(stamps, fault, seed):
    arrivals = COUNT / 30 + np.random.default_rng(seed).uniform(0, 0.01, len(COUNT))
    times, faults = timed(stamps, arrivals)
    assert np.diff(times).min() > 0
    assert times - times[0] == pytest.approx(COUNT / 30, abs=0.04)
    assert fault in faults


@pytest.mark.parametrize("speed", [0.1, 1, 100])
@pytest.mark.parametrize("stamps", [TRUE, COUNT / 30, COUNT * 1.0, TRUE + 60 * (COUNT > 50)])
def test_sound_stamps_are_the_times_at_any_speed_of_playing(stamps, speed):
    times, faults = timed(stamps, (stamps - stamps[0]) / speed)
    assert times.tolist() == stamps.tolist()
    assert not faults


def test_a_gap_is_real_if_the_frames_came_late_or_nothing_says_otherwise():
    stamps = TRUE + (COUNT > 50)
    assert timed(stamps, stamps)[0].tolist() == timed(stamps)[0].tolist() == stamps.tolist()


def test_a_real_jump_back_goes_back():
    stamps = TRUE[COUNT % 100]
    times, faults = timed(stamps, COUNT / 30)
    assert times.tolist() == stamps.tolist()
    assert faults == {StampFault.WENT_BACK}


def test_a_clock_that_is_set_back_a_little_soon_runs_at_its_rate_again():
    times, _ = timed(TRUE - 0.4 * (COUNT > 100), COUNT / 30)
    assert np.diff(times).min() > 0
    assert np.diff(times[104:]) == pytest.approx(1 / 30, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_time_goes_back_only_when_it_says_so(seed):
    random = np.random.default_rng(seed)
    stamps = 50 + np.cumsum(random.choice([0, 0.03, 0.03, -0.03, 1, -1, 4, -4], 200))
    clock, last = FrameClock(), -np.inf
    for index, stamp in enumerate(stamps):
        time = clock.time(stamp, index / 30 if seed % 2 else None)
        assert time > last or clock.fault is StampFault.WENT_BACK
        last = time


@pytest.mark.parametrize(
    "stamps",
    [
        COUNT / 30,
        SWAPPED / 30,
        (COUNT + np.resize([0, 1, 1, 1, 1, 1, -5, 0, 0, 0], len(COUNT))) / 30,
        COUNT // 2 / 15,
        COUNT // 30,
        COUNT * 0,
        COUNT / 30 + (COUNT % 20 == 9),
        [None] * len(COUNT),
    ],
)
def test_a_videos_frames_get_the_true_times(stamps):
    clock, frames = FileClock("a.avi"), list(in_turn(enumerate(stamps), 8))
    assert [index for index, _, _ in frames] == COUNT.tolist()
    assert [clock.time(*pair) for _, *pair in frames] == pytest.approx(COUNT / 30)
