"""Blink errors on the held-out people, beside MediaPipe's in the same run."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage

from rtbene_ros import Pipeline
from rtbene_ros.arrays import Array
from rtbene_ros.evaluation.peers import MediaPipe
from rtbene_ros.evaluation.predictions import blinks_in_clip, subject_of_portrait
from rtbene_ros.evaluation.scores import Span, score_blinks
from rtbene_ros.media.reading import Source
from rtbene_ros.training.datasets import photographs, zju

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


def _show(title: str, ours: object, peer: str, theirs: object) -> None:
    print(f"{title}\n  {'rtbene':10} {ours}\n  {peer:10} {theirs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds blink/ and gaze/")
    parser.add_argument("peers", type=Path, help="the folder of the peers' models")
    parser.add_argument("--blink-model", default="")
    options = parser.parse_args()
    pipeline = Pipeline(blink_model=options.blink_model)
    blink_clips(options.data, options.peers, pipeline)
    blink_stills(options.data, options.peers, pipeline)


if __name__ == "__main__":
    main()
