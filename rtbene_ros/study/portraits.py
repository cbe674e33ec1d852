"""Each person's picture for the report, cut from the recording."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.reading import Frame
from rtbene_ros.io.records import Record
from rtbene_ros.io.sources import open_source
from rtbene_ros.study.columns import head_angles

_SIDE = 128  # pixels
_MARGIN = 1.4  # the picture's side, in faces
_OUTSIDE = 240, 240, 240  # the colour beyond the frame's edge
_CHOICE = 5.0  # seconds after a person appears; later frames would cost their decoding


@dataclass
class _Shot:
    first_seen: float
    score: float = -1.0
    frame: int = 0
    time: float = 0.0
    box: tuple[float, ...] = ()


class Portraits:
    """Chooses a frame on which each person of one recording is large, frontal and open-eyed."""

    def __init__(self) -> None:
        self._shots: dict[str, _Shot] = {}

    def consider(self, person: str, record: Record, subject: Record) -> None:
        """Take one of the person's frames."""
        time, box = record["time"], subject["box"]
        shot = self._shots.setdefault(person, _Shot(time))
        if abs(time - shot.first_seen) <= _CHOICE:
            yaw, pitch, _ = head_angles(*subject["head"]["orientation"])
            score = (box[3] - box[1]) * (2 if subject["gaze"] else 1) / (45 + abs(yaw) + abs(pitch))
            if score > shot.score:
                shot.score, shot.frame, shot.time, shot.box = score, record["frame"], time, box

    def cut(self, source: str, topic: str) -> dict[str, bytes]:
        """JPEGs by person; none if the recording has gone, or is now another."""
        found = {}
        for frame in _frames(source, topic, {shot.frame for shot in self._shots.values()}):
            for person, shot in self._shots.items():
                if shot.frame == frame.index and abs(shot.time - frame.time) < 0.01:
                    found[person] = _portrait(frame, shot.box)
        return found


def _frames(source: str, topic: str, wanted: set[int]) -> Iterable[Frame]:
    with suppress(RtbeneError):
        for frame in open_source(Path(source), topic) if wanted else ():
            if frame.index in wanted:
                yield frame
                wanted.remove(frame.index)
            if not wanted:
                return


def _portrait(frame: Frame, box: Iterable[float]) -> bytes:
    size = frame.image.shape[1::-1]
    corners = np.reshape(list(box), (2, 2)) * size / (frame.stored_size or size)
    side = max(_MARGIN * np.ptp(corners, axis=0).max(), 1)
    left, top = corners.mean(axis=0) - side / 2
    large = 4 * _SIDE  # shrunk in a second step, which averages
    move = np.array([[1, 0, -left], [0, 1, -top]]) * large / side
    face = cv2.warpAffine(frame.image, move, (large, large), borderValue=_OUTSIDE)
    small = cv2.resize(face, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
