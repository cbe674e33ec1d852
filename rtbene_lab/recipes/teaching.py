"""Labels for real eyes, from trained networks."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from rtbene_lab.datasets.tiles import EyeSet
from rtbene_ros.arrays import Array
from rtbene_ros.runtime.eye_model import EyeModel

_ENSEMBLE_SHARE = 0.3
# For pitch and yaw.
_STRETCH = np.array([1.1, 1.1])  # a network shrinks the looks of real eyes by so much
_PEER_SHARE = np.array([0.4, 0.5])  # of a label, where the set brings one from Intel's network
# Degrees. The lids of the first follow a look down; the second are narrow, but do not.
_PITCHES = {"hard_down": (-55, -22), "hard_open": (-12, 45)}


def with_blink_teacher(eyes: EyeSet, ensemble: EyeModel) -> EyeSet:
    """`closed` becomes a chance: the label moved toward the ensemble's, or that alone."""
    logits = ensemble.read_each(eyes.patches, eyes.partners)[0]
    chances = np.mean([expit(it[:, 0]) for it in logits], axis=0)
    taught = eyes.closed + _ENSEMBLE_SHARE * (chances - eyes.closed)
    openness = np.where(eyes.closed == 1, 0, eyes.openness)
    return replace(eyes, closed=np.where(np.isnan(taught), chances, taught), openness=openness)


class GazeTeacher:
    """`into_lens` are real eyes that look into the lens.

    They fix the teachers' constant error in pitch on eyes that our pipeline cuts. Trained on
    directly, they would teach a network to answer "into the lens" to their lighting.
    """

    def __init__(self, ensemble: EyeModel, into_lens: EyeSet) -> None:
        self._ensemble = ensemble
        self._bias = np.array([self._read(into_lens)[:, 0].mean(), 0])

    def label(self, eyes: EyeSet, name: str) -> EyeSet:
        """The open pairs of the set of this name, with a gaze."""
        eyes = eyes[eyes.closed == 0]
        gaze = (self._read(eyes) - self._bias) * _STRETCH
        if name == "fairface":
            gaze += _PEER_SHARE * (eyes.gaze - gaze)
        if name in _PITCHES:
            gaze[:, 0] = gaze[:, 0].clip(*np.radians(_PITCHES[name]))
        return replace(eyes, gaze=gaze)

    def _read(self, eyes: EyeSet) -> Array:
        """From both undamaged eyes, of which each is the other's mirror image."""
        outputs = self._ensemble.read(eyes.patches, eyes.partners)[0]
        own, other = outputs[:, :2], outputs[eyes.partners, :2] * (1, -1)
        share = 1 / (1 + np.exp(2 * (outputs[:, 2:] - outputs[eyes.partners, 2:])))
        return share * own + (1 - share) * other
