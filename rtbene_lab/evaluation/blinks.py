"""Blink figures on held-out people, each beside MediaPipe's where it has one."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets import photographs, zju
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.catalogue import SPLITS, Catalogue
from rtbene_lab.datasets.clips import Clip
from rtbene_lab.datasets.splits import Split, fold_of, split_of
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.datasets.tiles import Eye, EyeSet
from rtbene_lab.evaluation.blink_peers import mediapipe_on_video
from rtbene_lab.evaluation.blink_watchers import THRESHOLDS, Ours, best_rule, runs
from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.evaluation.peers import MediaPipe
from rtbene_lab.evaluation.predictions import blinks_in_clip, subject_of_portrait
from rtbene_lab.evaluation.scores import BlinkScore, count, score_blinks
from rtbene_ros.arrays import Array
from rtbene_ros.blink.eyes import EyeReader
from rtbene_ros.geometry.directions import from_angles, to_angles
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline

_DOWNWARD_RENDERS, _RENDER_SEED = 1000, 2**31


def on_clips(data: Path, pipelines: Sequence[Pipeline], peers: Path | None) -> Iterator[str]:
    """Each fold's people go through the pipeline whose network was not trained on them."""
    folds = {
        clip.video: (clip, fold)
        for split in SPLITS
        for clip in zju.in_data_folder(data, split)
        if (fold := fold_of("zju", clip.person, split) or 0) < len(pipelines)
    }
    clips = [clip for clip, _ in folds.values()]
    for step, title in ((1, "every frame"), (2, "every second frame")):
        yield f"ZJU, {len({clip.person for clip in clips})} people, {title}"
        found = [
            (clip.blinks, blinks_in_clip(pipelines[fold], clip, step))
            for clip, fold in folds.values()
        ]
        yield f"  rtbene     {score_blinks(found)}"
        if peers:
            yield f"  MediaPipe  {_mediapipe_at_its_best(peers, clips, step)}"


def _mediapipe_at_its_best(peers: Path, clips: list[Clip], step: int) -> BlinkScore:
    """With the threshold, and the widening of its runs, that suit these very clips."""
    rows = [mediapipe_on_video(peers, islice(Source(it.video), 0, None, step)) for it in clips]
    threshold, margin = best_rule(clips, rows, step)
    found = (runs(row > threshold, step, margin) for row in rows)
    return score_blinks(zip((clip.blinks for clip in clips), found, strict=True))


def on_photographs(
    data: Path, pipeline: Pipeline, peers: Path | None, splits: Sequence[Split] = ("val",)
) -> Iterator[str]:
    """Wrong answers on CEW and LFW. MediaPipe gets the threshold that suits these very pictures."""
    pictures = [picture for split in splits for picture in photographs.cew(data, split)]
    truth = np.array([bool(picture.closed) for picture in pictures])
    states = Ours(pipeline).photographs(picture.image for picture in pictures)
    wrong = [state is not None and state != it for state, it in zip(states, truth, strict=True)]
    yield "CEW and LFW"
    yield f"  rtbene     {count(wrong)} wrong, {states.count(None)} unknown"
    if peers:
        with closing(MediaPipe(peers, video=False)) as peer:
            scores = np.array([peer.blink_score(picture.image) for picture in pictures])
        found = ~np.isnan(scores)
        tried = (found & ((scores > limit) != truth) for limit in THRESHOLDS)
        yield f"  MediaPipe  {count(min(tried, key=np.sum))} wrong, {(~found).sum()} unknown"


def on_single_eyes(
    data: Path, reader: EyeReader, splits: Sequence[Split] = ("val",)
) -> Iterator[str]:
    for name in ("zju", "cew", "mrl"):
        eyes = EyeSet.joined([Catalogue(data).load(name, it).in_pairs() for it in splits])
        score = FrameScore(eyes.closed, _closed(reader, eyes))[~np.isnan(eyes.closed)]
        yield (
            f"Single eyes of {name}: F1 {score.f1:.3f}, AP {score.average_precision:.3f}, "
            f"calibration error {score.calibration_error:.3f}"
        )


def _closed(reader: EyeReader, pairs: EyeSet) -> Array:
    return reader.chances(pairs.patches, pairs.partners)[0][:, 0]


def on_open_eyes(
    data: Path, pipeline: Pipeline, reader: EyeReader, peers: Path | None
) -> Iterator[str]:
    """Looks down and smiles, which must not pass for closed eyes."""
    rendered = EyeSet.of(islice(_rendered_looks_down(data), _DOWNWARD_RENDERS)).in_pairs()
    closed = _closed(reader, rendered)[::2] > 0.5
    yield f"Rendered eyes, 15 to 35 degrees down: {count(closed)} closed"
    archive = Archive.named(data, "gaze/pointing04")
    rows = [
        row
        for row in archive.table("labels.csv", HEAD_POSES)
        if split_of("pointing04", row["person"]) == "val" and abs(row["pan_deg"]) <= 60
    ]
    sets = {
        f"Pointing'04, {tilt} degrees down": [
            archive.image(row["file"]) for row in rows if row["tilt_deg"] == -tilt
        ]
        for tilt in (15, 30)
    }
    sets["London, neutral and smiling"] = [it.image for it in photographs.london(data, "val")]
    for title, images in sets.items():
        subjects = filter(None, (subject_of_portrait(pipeline, image) for image in images))
        yield f"{title}: {count([bool(subject.eyes.closed) for subject in subjects])} closed"
        if peers:
            with closing(MediaPipe(peers, video=False)) as peer:
                scores = np.array(list(map(peer.blink_score, images)))
            yield f"  MediaPipe, above 0.5: {count(scores[~np.isnan(scores)] > 0.5)}"


def _rendered_looks_down(data: Path) -> Iterator[Eye]:
    """New people with their lids at rest, whose eyes are turned down in the head."""
    from rtbene_lab.rendering import EyeRenderer, random_scene

    renderer, rng = EyeRenderer(data / "eye_model"), np.random.default_rng(_RENDER_SEED)
    while True:
        scene = random_scene(rng)
        head = np.radians(rng.uniform((-15, -30), (15, 30)))
        gaze = head + np.radians(rng.uniform((-35, -15), (-15, 15)))
        scene = replace(scene, closure=0.0, head=from_angles(head), gaze=from_angles(gaze))
        grey = cv2.cvtColor(renderer.render(scene).image, cv2.COLOR_BGR2GRAY)
        yield Eye(grey, "", to_angles(scene.head))
