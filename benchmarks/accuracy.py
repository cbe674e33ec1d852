"""Blink and gaze errors on the held-out people, beside the peers' in the same run."""

import argparse
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from peers import IntelGaze, MediaPipe
from scipy import ndimage

from rtbene_ros import Pipeline
from rtbene_ros.arrays import Array, Image
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.directions import INTO_LENS, to_angles
from rtbene_ros.geometry.patches import LEFT, RIGHT
from rtbene_ros.media.reading import Source
from rtbene_ros.settings import GazeSettings, RuntimeSettings
from rtbene_ros.training.datasets import photographs, zju
from rtbene_ros.training.datasets.archive import Archive
from rtbene_ros.training.datasets.crops import GazeCrop, columbia_crops, mpiigaze_crops
from rtbene_ros.training.evaluation import Span, describe_gaze, score_blinks
from rtbene_ros.training.predictions import blinks_in_clip, gaze_of_crops, subject_of_portrait
from rtbene_ros.training.splits import split_of

THRESHOLDS = np.arange(0.1, 0.9, 0.025)


def blink_clips(data: Path, peers: Path, pipeline: Pipeline) -> None:
    """MediaPipe gets the threshold, and the widening of its runs, that suit these very clips."""
    clips, scores = zju.clips(data / "blink/zju", "val"), []
    for clip in clips:
        peer = MediaPipe(peers)
        scores.append(np.array([peer.blink_score(f.image, f.time) for f in Source(clip.video)]))
        peer.close()
    truths = [clip.blinks for clip in clips]
    tried = [
        score_blinks(zip(truths, (_runs(row > limit, margin) for row in scores), strict=True))
        for limit, margin in product(THRESHOLDS, range(4))
    ]
    ours = score_blinks((clip.blinks, blinks_in_clip(pipeline, clip)) for clip in clips)
    _show("ZJU blinks", ours, "MediaPipe", min(tried, key=lambda score: score.errors))


def _runs(closed: Array, margin: int) -> list[Span]:
    runs = ndimage.find_objects(ndimage.label(closed)[0])
    return [(run.start - margin, run.stop - 1 + margin) for (run,) in runs]


def blink_stills(data: Path, peers: Path, pipeline: Pipeline) -> None:
    """Only photographs in which both find a face and we can see the eyes."""
    peer, rows, total = MediaPipe(peers, video=False), [], 0
    for photograph in photographs.cew(data, "val"):
        total += 1
        subject = subject_of_portrait(pipeline, photograph.image)
        score = peer.blink_score(photograph.image)
        if subject and subject.eyes.closed is not None and not np.isnan(score):
            rows.append((photograph.closed, subject.eyes.closed, score))
    peer.close()
    truth, ours, scores = np.array(rows).T
    best = min(((scores > limit) != truth).sum() for limit in THRESHOLDS)
    title = f"CEW and LFW photographs, {len(rows)} of {total}"
    _show(title, f"{(ours != truth).sum()} wrong", "MediaPipe", f"{best} wrong")


def gaze_crops(data: Path, intel: IntelGaze, estimator: GazeEstimator) -> None:
    """We get one eye at a time. Intel's network gets both, where the set has both."""
    crops = columbia_crops(Archive.named(data, "gaze/columbia_eyes"))
    columbia = [crop for crop in crops if split_of("columbia", crop.person) == "val"]
    by_side = {(crop.file[:-5], crop.side): crop for crop in columbia}
    mpiigaze = list(mpiigaze_crops(Archive.named(data, "gaze/mpiigaze_p00")))
    for title, crops in (("Columbia", columbia), ("MPIIGaze", mpiigaze)):
        theirs = []
        for crop in crops:
            eyes = (by_side.get((crop.file[:-5], side), crop) for side in (RIGHT, LEFT))
            pitch, yaw = np.degrees(to_angles(crop.forward))
            theirs.append(intel.of_eyes(*map(_padded, eyes), np.array([-yaw, -pitch, 0])))
        truth, people = np.array([crop.gaze for crop in crops]), [crop.person for crop in crops]
        ours = describe_gaze(gaze_of_crops(estimator, crops), truth, people)
        _show(f"{title} eyes", ours, "Intel", describe_gaze(np.array(theirs), truth, people))


def _padded(crop: GazeCrop) -> Image:
    height, width = crop.image.shape[:2]
    side = IntelGaze.EYE_SQUARE * crop.eye_width * width
    rows, columns = round((side - height) / 2), round((side - width) / 2)
    return cv2.copyMakeBorder(crop.image, rows, rows, columns, columns, cv2.BORDER_REPLICATE)


def gaze_portraits(data: Path, peers: Path, intel: IntelGaze, pipeline: Pipeline) -> None:
    landmarker, ours, theirs, people = MediaPipe(peers, video=False), [], [], []
    for photograph in photographs.london(data, "val"):
        image = photograph.image
        subject, meshes = subject_of_portrait(pipeline, image), landmarker.process(image)
        if subject and subject.gaze and meshes.face_landmarks:
            mesh = np.array([(point.x, point.y) for point in meshes.face_landmarks[0]])
            theirs.append(intel.of_face(image, mesh * image.shape[1::-1]))
            ours.append(subject.gaze.direction)
            people.append(photograph.person)
    landmarker.close()
    truth = np.tile(INTO_LENS, (len(people), 1))
    ours_text, theirs_text = (describe_gaze(np.array(row), truth, people) for row in (ours, theirs))
    _show("London portraits, whole pipeline", ours_text, "Intel", theirs_text)


def _show(title: str, ours: object, peer: str, theirs: object) -> None:
    print(f"{title}\n  {'rtbene':10} {ours}\n  {peer:10} {theirs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds blink/ and gaze/")
    parser.add_argument("peers", type=Path, help="the folder of the peers' models")
    parser.add_argument("--blink-model", default="")
    parser.add_argument("--gaze-model", default="")
    options = parser.parse_args()
    pipeline = Pipeline(blink_model=options.blink_model, gaze_model=options.gaze_model)
    intel = IntelGaze(options.peers)
    blink_clips(options.data, options.peers, pipeline)
    blink_stills(options.data, options.peers, pipeline)
    gaze_crops(
        options.data, intel, GazeEstimator(GazeSettings(options.gaze_model), RuntimeSettings())
    )
    gaze_portraits(options.data, options.peers, intel, pipeline)


if __name__ == "__main__":
    main()
