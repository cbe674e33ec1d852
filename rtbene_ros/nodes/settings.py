"""The settings that only nodes have. It imports nothing of ROS, so every command can read them."""

from dataclasses import dataclass

from rtbene_ros.errors import RtbeneError
from rtbene_ros.settings import EpisodeSettings, Settings, setting


@dataclass(frozen=True)
class InputSettings(Settings):
    """For the nodes that read images."""

    optical_frame: str = setting(
        "", "Replaces the images' frame id. Empty: keep it, unless TF shows that it is not optical."
    )


@dataclass(frozen=True)
class MountSettings(Settings):
    """For a camera that moves."""

    fixed_frame: str = setting(
        "", "A TF frame that stands still, for a camera that moves. Empty: the camera is fixed."
    )


@dataclass(frozen=True)
class TargetSettings(Settings):
    """What people may look at, beside the camera and each other."""

    targets: str = setting("", "TF frames that people may look at: a list, or separated by commas.")
    targets_file: str = setting(
        "", "A YAML file of named points and zones that stay with the camera. Empty: none."
    )

    def __post_init__(self) -> None:
        given: object = self.targets
        if given is None or isinstance(given, list):  # ROS makes None of an empty list
            if not all(isinstance(frame, str) for frame in given or ()):
                raise RtbeneError(f"targets is {given!r}; put each frame's name in quotes")
            object.__setattr__(self, "targets", ", ".join(given or ()))
        super().__post_init__()

    @property
    def frames(self) -> list[str]:
        """The names, one by one."""
        return self.targets.replace(",", " ").split()


@dataclass(frozen=True)
class ScreenFrameSettings(Settings):
    """What the screen node looks up on TF."""

    screen_frame: str = setting(
        "",
        "A TF frame at the picture's top left: x right, y down, z into the screen. Empty: the "
        "camera sits on the screen, as camera_above and camera_right say.",
    )


@dataclass(frozen=True)
class HriSettings(Settings):
    """The ROS4HRI topics."""

    hri_namespace: str = setting(
        "humans", "Where the REP-155 topics go. /humans keeps them out of a namespace.", live=False
    )


@dataclass(frozen=True)
class CameraSettings(Settings):
    """The camera node."""

    source: str = setting(
        "/dev/video0", "A webcam's device or number, or a video file.", live=False
    )
    calibration: str = setting(
        "", "The camera's calibration, as ROS, OpenCV or Kalibr saves it.", live=False
    )
    frame_id: str = setting(
        "", "The camera's optical frame. Empty: camera_optical_frame, after the namespace."
    )
    body_frame: str = setting(
        "",
        "A frame with x forward and z up, to publish on TF as the optical frame's parent. "
        "Empty: none.",
    )
    width: int = setting(
        640, "Image width to ask of a webcam, in pixels.", within=(64, 8192), live=False
    )
    height: int = setting(
        480, "Image height to ask of a webcam, in pixels.", within=(64, 8192), live=False
    )
    speed: float = setting(
        1.0, "Most seconds of a video file played each second. 0: no limit.", within=(0.0, 100.0)
    )


@dataclass(frozen=True)
class VisualiserSettings(Settings):
    """Markers and the recording."""

    video: str = setting(
        "", "An .mp4 file to record the annotated image to. Empty: none.", live=False
    )
    ray_length: float = setting(0.4, "Length of the gaze markers, in metres.", within=(0.01, 10.0))


NODE_SETTINGS = (
    InputSettings,
    MountSettings,
    TargetSettings,
    ScreenFrameSettings,
    EpisodeSettings,
    HriSettings,
    CameraSettings,
    VisualiserSettings,
)
