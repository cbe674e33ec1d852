"""Synthetic left eyes with exact gaze and lid labels, drawn without a display."""

from .renderer import EyeRenderer, RenderedEye
from .sampling import random_scene
from .scene import Scene

__all__ = ["EyeRenderer", "RenderedEye", "Scene", "random_scene"]
