"""Whatever the stamps do, and however the images end."""

import itertools
import math
import time

import numpy as np
import pytest
from commands import rtbene
from hri_msgs.msg import IdsList
from messages import last_subject, seconds
from pictures import DEMO_RATE, EYES_SHUT
from rtbene_ros.msg import BlinkEvent, Episode, GazeArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from rtbene_ros.io.writing import video_writer
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.primitives import to_stamp

STAMPS = {
    "zero": (lambda index, now: 0, "are zero"),
    "repeating": (lambda index, now: now - index % 3 / DEMO_RATE, "repeat"),
    "whole seconds": (lambda index, now: math.ceil(now), "whole seconds"),
    "leaping": (lambda index, now: now + index // 7 % 2, "leap back and forth"),
}
_starts = itertools.count(1_000_000, -1000)  # each goes back, so the graph starts afresh


class Player:
    """Sends frames at the demo clip's rate, each once the last is answered."""

    def __init__(self, graph):
        self.graph, self.gazes = graph, graph.record(GazeArray, "subjects/gaze")
        self.events = graph.record(BlinkEvent, "subjects/blink_events")
        self._images = graph.node.create_publisher(Image, "image_raw", 1)

    def begin(self, image):
        """Shows a picture on a new clock until somebody is seen, and gives the time then."""
        stamps = itertools.count(start := next(_starts), 1 / DEMO_RATE)
        self.graph.until(
            lambda: sum(self._since(start, it) for it in self.gazes) > 5,
            lambda: self._send(image, next(stamps)),
        )
        return next(stamps)

    def play(self, images, stamps):
        for image, stamp in zip(images, stamps, strict=False):
            due, count = time.monotonic() + 1 / DEMO_RATE, len(self.gazes)
            self._send(image, stamp)
            self.graph.until(lambda count=count: len(self.gazes) > count, seconds=10)
            time.sleep(max(due - time.monotonic(), 0))

    def _since(self, start, answer):
        return bool(answer.subjects) and 0 <= seconds(answer.header.stamp) - start < 999

    def _send(self, image, stamp):
        self._images.publish(from_bgr(image, Header(stamp=to_stamp(stamp))))


@pytest.fixture
def player(user):
    return Player(user)


@pytest.mark.parametrize("kind", STAMPS)
def test_bad_stamps_give_the_blink_one_id_and_a_warning(player, demo, kind):
    stamp_of, warning = STAMPS[kind]
    start = player.begin(demo[235])
    player.graph.status("landmark_extractor: stamps")
    first = len(player.gazes) - 1
    stamps = [stamp_of(index, start + index / DEMO_RATE) for index in range(30)]
    player.play(demo[235:265], stamps)

    gazes = [gaze for message in player.gazes[first:] for gaze in message.subjects]
    assert len({gaze.id for gaze in gazes}) == 1
    assert sum(gaze.valid for gaze in gazes) > 20
    assert player.gazes[-1].header.stamp == to_stamp(stamps[-1])
    (blink,) = player.events
    assert blink.kind == BlinkEvent.BLINK
    assert 0.08 <= blink.duration < 0.4
    heard_at = seconds(blink.header.stamp) or time.time()
    assert 0 < heard_at - seconds(blink.start) < (0.5 if kind != "zero" else 10)
    player.graph.until(lambda: player.graph.has_reported("landmark_extractor: stamps", warning))


@pytest.mark.parametrize("ending", ["the clock goes back", "the face goes", "the camera stops"])
def test_a_closure_whose_end_is_not_seen_ends_as_lost(player, demo, ending):
    tracked = player.graph.record(IdsList, "humans/faces/tracked")
    episodes = player.graph.record(Episode, "subjects/episodes")
    start = player.begin(demo[EYES_SHUT])
    stamps = itertools.count(start, 0.1)
    player.play([demo[EYES_SHUT]] * 15, stamps)
    name, last_seen = last_subject(player.gazes).id, seconds(player.gazes[-1].header.stamp)
    assert tracked[-1].ids == [name]

    if ending == "the clock goes back":
        player.play([demo[EYES_SHUT]], [start - 100])
    elif ending == "the face goes":
        player.play([np.zeros_like(demo[0])] * 30, stamps)
    player.graph.until(lambda: name not in tracked[-1].ids)
    player.graph.until(lambda: sum(event.id == name for event in player.events) == 2)
    announced, ended = (event for event in player.events if event.id == name)
    assert (announced.kind, announced.ongoing) == (BlinkEvent.LONG_CLOSURE, True)
    assert (ended.kind, ended.ongoing) == (BlinkEvent.LOST_CLOSURE, False)
    assert seconds(ended.start) + ended.duration == pytest.approx(last_seen, abs=1e-4)
    player.graph.until(lambda: any(it.id == name for it in episodes))
    (episode,) = (it for it in episodes if it.id == name)
    assert (episode.kind, episode.cut, episode.start) == (Episode.LONG_CLOSURE, True, ended.start)


def test_the_end_of_a_file_ends_a_closure_as_in_the_pipeline(graph, pipeline, demo, tmp_path):
    with video_writer(clip := tmp_path / "asleep.mp4") as video:
        for index in range(14):
            video.write(demo[EYES_SHUT], index / 10)
    *_, (_, last) = pipeline.process_file(clip)
    (closure,) = last.events
    printed = rtbene("run", clip, "--speed", 0, *graph.ros_args).stdout.splitlines()[-1]
    assert printed.endswith(
        f"long closure, {closure.duration * 1000:.0f} ms or more: the eyes were not seen to reopen"
    )
