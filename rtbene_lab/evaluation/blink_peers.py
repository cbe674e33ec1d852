"""What the peers say of closed eyes."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.catalogue import CLIPS, SPLITS, Catalogue
from rtbene_lab.datasets.splits import Split, fold_of
from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.paper_patches import LevelledPatch
from rtbene_ros.geometry.patches import EYE_WIDTH
from rtbene_ros.io.reading import Frame, Source

_INTEL_PATCH = LevelledPatch(32, 32, 32 / IntelGaze.EYE_SQUARE / EYE_WIDTH)


def intel_on_eyes(peers: Path, eyes: EyeSet) -> Array:
    """Each eye's chance of being closed, by `open-closed-eye-0001`, a network for grey eyes."""
    if not (file := peers / "open-closed-eye.onnx").is_file():
        raise RtbeneError(f"cannot read the peer's model {file}: no such file")
    network, chances = cv2.dnn.readNetFromONNX(str(file)), []
    for patch in eyes.patches(_INTEL_PATCH):
        colour = cv2.cvtColor(patch.image, cv2.COLOR_GRAY2BGR)
        network.setInput(cv2.dnn.blobFromImage(colour, 1 / 255, mean=(127, 127, 127)))
        chances.append(network.forward().flat[0])
    return np.nan_to_num(chances)


def mediapipe_on_video(peers: Path, frames: Iterable[Frame]) -> Array:
    with closing(MediaPipe(peers)) as peer:
        return np.array([peer.blink_score(frame.image, frame.time) for frame in frames])


def mediapipe_on_frames(
    peers: Path, catalogue: Catalogue, names: list[str]
) -> tuple[FrameScore, Array, float] | None:
    """Its scores where it finds a face, their folds, and its frames a second, with decoding.

    None if a set has no whole faces.
    """
    if not set(names) <= {"cew", *CLIPS}:
        return None
    began = time.perf_counter()
    rows = np.array(
        [
            (closed, score, fold_of(name, person, split))
            for name in names
            for split in SPLITS
            for person, closed, score in _frames(peers, catalogue, name, split)
        ]
    )
    speed = len(rows) / (time.perf_counter() - began)
    closed, scores, folds = rows[~np.isnan(rows).any(axis=1)].T
    return FrameScore(closed, scores), folds, speed


def _frames(
    peers: Path, catalogue: Catalogue, name: str, split: Split
) -> Iterator[tuple[str, float, float]]:
    path = catalogue.path_of(name)
    assert path
    if name in CLIPS:
        for clip in CLIPS[name](path, split):
            scores = mediapipe_on_video(peers, Source(clip.video))
            for closed, score in zip(
                np.where(clip.useless, np.nan, clip.labels), scores, strict=False
            ):
                yield clip.person, closed, score
    else:
        with closing(MediaPipe(peers, video=False)) as peer:
            for photograph in photographs.cew(path, split):
                yield photograph.person, photograph.closed, peer.blink_score(photograph.image)
