"""Gaze labels for real eyes that have none, from trained networks."""

from dataclasses import replace

import numpy as np

from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.training.tiles import EyeSet

_PEER_SHARE = 0.3  # of a label, where the set brings one from Intel's network


def model_labelled(eyes: EyeSet, teachers: EyeModel) -> EyeSet:
    """Each open pair's gaze, from both undamaged eyes and so also from its mirror image."""
    eyes = eyes[eyes.closed == 0]
    outputs = teachers.read(eyes.patches, eyes.partners)[0]
    own, other = outputs[:, :2], outputs[eyes.partners, :2] * (1, -1)
    share = 1 / (1 + np.exp(2 * (outputs[:, 2:] - outputs[eyes.partners, 2:])))
    gaze = share * own + (1 - share) * other
    return replace(eyes, gaze=gaze + _PEER_SHARE * np.nan_to_num(eyes.gaze - gaze))
