"""Gaze over time, on the held-out people of the ZJU clips. Their gaze was not measured."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rtbene_lab.datasets import zju
from rtbene_lab.evaluation.predictions import sitter_of
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.pipeline import Pipeline

_BESIDE, _SETTLED = 3, 10  # frames from a blink: next to it, and up to where the gaze is compared
_TOO_FAR = 5.0  # degrees


def steadiness(data: Path, pipeline: Pipeline) -> Iterator[str]:
    """Lines on how much the gaze trembles, and on its values round a blink."""
    steps, misses, open_frames, with_gaze = [], [], 0, 0
    pipeline.camera = None
    for clip in zju.clips(data / "blink/zju", "val"):
        gazes = np.full((len(clip.closed), 2, 3), np.nan)  # as published, and as measured
        for frame, result in pipeline.process_file(clip.video):
            sitter = sitter_of(result)
            if sitter and sitter.gaze:
                gazes[frame.index] = sitter.gaze.direction, sitter.gaze.measured
        near = np.convolve(clip.blink_ids >= 0, np.ones(2 * _BESIDE + 1), "same") > 0
        valid = ~np.isnan(gazes[:, 0, 0])
        calm = np.flatnonzero(valid & ~near)
        open_frames, with_gaze = open_frames + int((~near).sum()), with_gaze + len(calm)
        pairs = calm[np.isin(calm - 1, calm) & (clip.useless[calm] == 0)]
        steps += degrees_between(gazes[pairs], gazes[pairs - 1]).tolist()
        for first, last in clip.blinks:  # people also look elsewhere during a blink
            sides = (
                calm[(first - _SETTLED <= calm) & (calm < first)],
                calm[(last < calm) & (calm <= last + _SETTLED)],
            )
            settled = np.array([np.median(gazes[side, 0], axis=0) for side in sides if len(side)])
            for index in range(max(first - _BESIDE, 0), min(last + _BESIDE + 1, len(gazes))):
                if valid[index] and len(settled):
                    misses.append(degrees_between(settled, gazes[index, 0]).min())
    smooth, raw = np.median(steps, axis=0)
    yield f"From frame to frame: median {smooth:.2f} degrees, and {raw:.2f} before smoothing"
    yield f"Away from blinks: a gaze on {with_gaze} of {open_frames} frames"
    wrong = (np.array(misses) > _TOO_FAR).sum()
    yield (
        f"In and beside blinks: {wrong} of {len(misses)} valid values are over {_TOO_FAR:g} "
        f"degrees from the gaze before or after; the worst is {max(misses):.1f}"
    )
