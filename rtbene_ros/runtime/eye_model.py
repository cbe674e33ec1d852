"""One of our own eye networks: a `.tflite` file that declares its task and its patch."""

import json
import struct
from dataclasses import asdict
from pathlib import Path

import numpy as np
from ai_edge_litert.schema_py_generated import Model

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import (
    SIDES,
    EyePatch,
    PatchSpec,
    cut_patch,
    standardise,
)
from rtbene_ros.results import Face
from rtbene_ros.runtime.network import load_network
from rtbene_ros.settings import RuntimeSettings

WEIGHTS = Path(__file__).parents[1] / "weights"
FORMAT_VERSION = 1


def describe(task: str, patch: PatchSpec) -> str:
    """The text that goes into a model file's description field."""
    return json.dumps({"format": FORMAT_VERSION, "task": task, "patch": asdict(patch)})


class EyeModel:
    def __init__(self, task: str, file: str, runtime: RuntimeSettings) -> None:
        path = Path(file).expanduser() if file else WEIGHTS / f"{task}.tflite"
        try:
            about = json.loads(Model.GetRootAs(path.read_bytes()).Description())
            if about["format"] > FORMAT_VERSION:
                raise RtbeneError(f"{path} was written by a newer rtbene_ros; upgrade to use it")
            if about["task"] != task:
                raise RtbeneError(f"{path} is a {about['task']} network, not a {task} network")
            self.patch = PatchSpec(**about["patch"])
            self._network = load_network(path, runtime)
        except OSError as error:
            raise RtbeneError(f"cannot read the {task} model {path}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, struct.error) as error:
            raise RtbeneError(f"{path} is not a model written by `rtbene train {task}`") from error

    def cut(self, face: Face) -> list[EyePatch]:
        return [cut_patch(face.crop, face.head, side, self.patch) for side in SIDES]

    def __call__(self, patches: list[EyePatch]) -> Array:
        """One row of outputs for each patch."""
        images = standardise(np.array([patch.image for patch in patches]))
        head_angles = np.array([patch.head_angles for patch in patches], dtype=np.float32)
        return self._network(images, head_angles)[0].astype(float)
