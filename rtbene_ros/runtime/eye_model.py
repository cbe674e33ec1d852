"""Our own eye networks: files that declare their task and their patch, alone or as an ensemble."""

import struct
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import Model

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.geometry.patches import EyePatch, PatchSpec, network_input
from rtbene_ros.runtime.description import Description, NewerFormatError, Patch
from rtbene_ros.runtime.network import Network, load_network
from rtbene_ros.runtime.terms import OPEN, admit
from rtbene_ros.settings import RuntimeSettings
from rtbene_ros.weights import shipped

_SUFFIXES = (".tflite", ".safetensors")

Cutter = Callable[[PatchSpec], list[EyePatch]]  # the same eyes, as any network wants them


def describe(
    task: str, patch: Patch, recipe: Mapping[str, Any] | None = None, terms: str | None = None
) -> str:
    """The text that goes into a model file's description field."""
    return Description(task, patch, recipe, terms=terms).to_json()


class EyeModel:
    """The networks for one task. `source` is a file, a folder of them, or empty for our own.

    Example:
        model = EyeModel("gaze", "")
        outputs, patches = model.read(face.patches, partners=np.array([1, 0]))
    """

    def __init__(
        self, task: str, source: str, runtime: RuntimeSettings | None = None, ensemble: bool = True
    ) -> None:
        runtime = runtime or RuntimeSettings()
        path = Path(source).expanduser() if source else shipped(task, runtime.weights == OPEN)
        self.path, files = path, [path]
        if path.is_dir():
            files = sorted(file for file in path.glob("[!.]*") if file.suffix in _SUFFIXES)
        if not files:
            raise RtbeneError(f"{path} holds no {' or '.join(_SUFFIXES)} files")
        if len(files) > 1 and not ensemble:
            raise RtbeneError(f"{path} holds several models; name one file as the {task} model")
        self.members: list[tuple[Any, Network]] = []  # each with the patch that it wants
        fingerprints, self.is_open = [], True
        for file in files:
            description, network = _load(task, file, runtime)
            admit(str(file) if source else f"the {task} network", description.terms, runtime)
            self.is_open &= description.terms == OPEN
            self.members.append((description.patch, network))
            fingerprints.append(description.fingerprint or f"{zlib.crc32(file.read_bytes()):08x}")
        self.fingerprint = "-".join(fingerprints)  # ties a profile to the networks it corrects

    def read(self, cut: Cutter, partners: Array) -> tuple[Array, list[EyePatch]]:
        """The members' mean outputs."""
        outputs, patches = self.read_each(cut, partners)
        return sum(outputs[1:], outputs[0]) / len(outputs), patches

    def read_each(self, cut: Cutter, partners: Array) -> tuple[list[Array], list[EyePatch]]:
        """Each member's outputs, a row for each eye, and patches that give the eyes' frames.

        `partners` has the row of each face's other eye, or an eye's own if it is alone.
        """
        outputs = []
        for spec, network in self.members:
            patches = cut(spec)
            images = network_input([patch.image for patch in patches], spec, partners)
            heads = np.array([patch.head_angles for patch in patches], dtype=np.float32)
            outputs.append(network(images, heads)[0].astype(float))
        return outputs, patches


def _load(task: str, path: Path, runtime: RuntimeSettings) -> tuple[Description, Network]:
    try:
        description, network = _open(path, runtime)
    except NewerFormatError as error:
        raise RtbeneError(f"{path} was written by a newer rtbene_ros; upgrade to use it") from error
    except OSError as error:
        cause = error.strerror or "no such file"
        raise RtbeneError(f"cannot read the {task} model {path}: {cause}") from error
    except (ValueError, TypeError, KeyError, struct.error) as error:
        raise RtbeneError(f"{path} is not a model written by `rtbene train {task}`") from error
    if description.task != task:
        raise RtbeneError(f"{path} is a {description.task} network, not a {task} network")
    return description, network


def _open(path: Path, runtime: RuntimeSettings) -> tuple[Description, Network]:
    if path.suffix == ".safetensors":
        require_extra("torch", "torch", "timm")
        from rtbene_ros.runtime.checkpoints import Checkpoint

        checkpoint = Checkpoint(path, runtime.device, runtime.threads)
        return checkpoint.description, checkpoint
    text = Model.GetRootAs(path.read_bytes()).Description()
    return Description.from_json(text), load_network(path, runtime)
