"""Synthetic eyes with exact gaze and lid labels, drawn without a display."""

from .renderer import EyeRenderer, RenderedEye
from .sampling import another_look, look_down, other_eye, random_gaze, random_scene
from .scene import Scene

__all__ = [
    "EyeRenderer",
    "RenderedEye",
    "Scene",
    "another_look",
    "look_down",
    "other_eye",
    "random_gaze",
    "random_scene",
]
