"""How a camera that moves is turned, from TF."""

from rtbene_ros.arrays import Array
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.settings import MountSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.nodes.transforms import Transforms


class Mount:
    """Declares a node's `fixed_frame`, and looks it up."""

    def __init__(self, node: BaseNode) -> None:
        self.transforms = Transforms(node)
        self._configure(node.declare(MountSettings))
        node.on_change(MountSettings, self._configure)

    def _configure(self, settings: MountSettings) -> None:
        self.transforms.expect([settings.fixed_frame])
        self._frame = settings.fixed_frame

    def camera_rotation(self, moment: Moment) -> Array | None:
        """From the image's frame to the fixed one. None for a still camera, or without TF."""
        fixed = self.transforms.pose_of(self._frame, moment) if self._frame else None
        return fixed.rotation.T if fixed else None
