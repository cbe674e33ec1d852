"""The stages' settings, stated once: `Pipeline`, the command line and the nodes read these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from rtbene_ros.errors import RtbeneError

# Users write 60 for 60.0, 0 for the camera "0", and a Path for a file name.
_ACCEPTED: dict[type, Any] = {float: Real, int: Integral, str: (str, Path, int), bool: bool}
EYE_DISTANCES = 0.04, 0.08  # metres


def setting(
    default: Any,
    doc: str,
    *,
    within: tuple[float, float] | None = None,
    one_of: tuple[str, ...] | None = None,
    live: bool = True,
) -> Any:
    """A dataclass field with a description and an inclusive range or a list of choices.

    One that is `live` can be changed on a running node.
    """
    about = {"doc": doc, "within": within, "one_of": one_of, "live": live}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Settings:
    """A group of `setting` fields, checked when it is built."""

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """This group, from values that may belong to several."""
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            kind: Any = type(item.default)
            stray_truth = isinstance(value, bool) and kind is not bool  # YAML reads `on` as true
            if stray_truth or not isinstance(value, _ACCEPTED[kind]):
                raise RtbeneError(f"{item.name} is {value!r}; it must be of type {kind.__name__}")
            object.__setattr__(self, item.name, kind(value))
            within, one_of = item.metadata["within"], item.metadata["one_of"]
            if within and not within[0] <= value <= within[1]:
                raise RtbeneError(f"{item.name} is {value}; it must be {within[0]} to {within[1]}")
            if one_of and value not in one_of:
                raise RtbeneError(f"{item.name} is {value!r}; choose from {', '.join(one_of)}")


@dataclass(frozen=True)
class RuntimeSettings(Settings):
    """Where and how the networks run."""

    device: str = setting(
        "auto",
        "Where the networks run. auto takes a GPU where it agrees with the CPU and is faster.",
        one_of=("auto", "cpu", "cuda"),
        live=False,
    )
    engine: str = setting(
        "auto",
        "What runs the networks. auto is LiteRT on a CPU and torch on a GPU.",
        one_of=("auto", "torch"),
        live=False,
    )
    threads: int = setting(1, "CPU threads for each network.", within=(1, 64), live=False)
    weights: str = setting(
        "best",
        "best takes the most accurate networks, some of them for non-commercial research only. "
        "open takes only networks that anybody may ship.",
        one_of=("best", "open"),
        live=False,
    )
    model_folder: str = setting(
        "",
        "Folder of the downloaded face models. Empty: $RTBENE_MODELS, or the user's cache.",
        live=False,
    )


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """The search for new faces."""

    detector: str = setting(
        "blazeface",
        "What finds new faces. eye-localiser finds one person, near the camera, by the eyes alone.",
        one_of=("blazeface", "s3fd", "eye-localiser"),
        live=False,
    )
    detection_rate: float = setting(
        4.0, "Searches for new faces per second of image time.", within=(0.1, 120.0)
    )
    min_score: float = setting(0.45, "Least detector score of a proposal.", within=(0.05, 1.0))
    min_face_width: int = setting(
        50,
        "Narrowest face to search for, in pixels. Larger values search large images faster.",
        within=(20, 2000),
    )


@dataclass(frozen=True)
class LandmarkSettings(Settings):
    """Following and measuring the faces."""

    landmarks: str = setting(
        "head-net",
        "What follows a face. Only head-net follows one into profile; eye-localiser measures just "
        "the eyes and the head's direction.",
        one_of=("head-net", "face-mesh", "fan", "eye-localiser"),
        live=False,
    )
    head_model: str = setting(
        "", "File from `rtbene train head`. Empty: the shipped network.", live=False
    )
    field_of_view: float = setting(
        70.0,
        "Diagonal field of view assumed for an uncalibrated camera, in degrees.",
        within=(5.0, 160.0),
    )
    eye_distance: float = setting(
        0.063, "Distance between the pupils, in metres. Sets the scale.", within=EYE_DISTANCES
    )
    memory: float = setting(
        6.0, "Seconds for which a hidden face can get its id back.", within=(0.0, 30.0)
    )
    max_subjects: int = setting(32, "Most faces followed at once.", within=(1, 256))


@dataclass(frozen=True)
class PeopleSettings(Settings):
    """Who is who."""

    recognition: bool = setting(
        True, "Know people again by their faces. Off, no face is ever described."
    )
    person_memory: float = setting(
        600.0,
        "Seconds after which somebody who has gone, and has no name, is forgotten.",
        within=(10.0, 86400.0),
    )
    people_folder: str = setting(
        "", "Folder of the named people. Empty: ~/.local/share/rtbene_ros/people.", live=False
    )
    picture_time: float = setting(
        10.0,
        "Seconds without any life after which a face is taken for a picture. 0: never.",
        within=(0.0, 3600.0),
    )


@dataclass(frozen=True)
class BlinkSettings(Settings):
    """Eye state, blinks and their statistics."""

    blink_model: str = setting(
        "",
        "File from `rtbene train blink` or `rt-bene`, a folder of them as an ensemble, or "
        "eye-aspect-ratio. Empty: the shipped network.",
        live=False,
    )
    closed_threshold: float = setting(
        0.5, "Probability above which an eye counts as closed.", within=(0.01, 0.99)
    )
    max_blink_duration: float = setting(
        0.7, "Eyes shut for more seconds than this are a long closure.", within=(0.1, 5.0)
    )
    statistics_window: float = setting(
        60.0, "Seconds over which the blink rate and PERCLOS are taken.", within=(15.0, 3600.0)
    )


@dataclass(frozen=True)
class GazeSettings(Settings):
    """Gaze, its smoothing, and people's profiles."""

    gaze_model: str = setting(
        "",
        "File from `rtbene train gaze` or `rt-gene`, or a folder of them as an ensemble. "
        "Empty: the shipped network.",
        live=False,
    )
    smoothing: float = setting(
        0.25, "Seconds over which a fixation is averaged. 0: none.", within=(0.0, 5.0)
    )
    profile: str = setting("", "Profile of everybody who has none bound. Empty: none.")
    profile_folder: str = setting(
        "", "Folder of the profiles. Empty: ~/.local/share/rtbene_ros/profiles.", live=False
    )


@dataclass(frozen=True)
class AttentionSettings(Settings):
    """Who looks at what."""

    target_radius: float = setting(
        0.1, "Size of the objects that people may look at, in metres.", within=(0.0, 5.0)
    )


@dataclass(frozen=True)
class ScreenSettings(Settings):
    """The screen, and how the point on it is found."""

    screen_width: float = setting(
        0.344, "Width of the screen's picture, in metres.", within=(0.01, 20.0)
    )
    screen_height: float = setting(0.194, "Its height, in metres.", within=(0.01, 20.0))
    screen_columns: int = setting(1920, "Its width in pixels.", within=(1, 32768))
    screen_rows: int = setting(1080, "Its height in pixels.", within=(1, 32768))
    camera_above: float = setting(
        0.01, "Metres from the picture's top edge up to the lens.", within=(-20.0, 20.0)
    )
    camera_right: float = setting(
        0.0, "Metres from its middle to the lens, to the viewer's right.", within=(-20.0, 20.0)
    )
    screen_method: str = setting(
        "ray",
        "How the point on the screen is found: by the gaze ray, or by GazeEstimator's network.",
        one_of=("ray", "gaze-estimator"),
        live=False,
    )
    screen_model: str = setting(
        "", "File from `rtbene train screen`. Empty: the shipped network.", live=False
    )


@dataclass(frozen=True)
class RegionSettings(Settings):
    """The parts of the eyes."""

    eye_regions: bool = setting(
        False, "Also find the parts of the eyes, and the pupils.", live=False
    )
    region_model: str = setting(
        "",
        "File from `rtbene train regions` or `mask-rcnn`. Empty: the shipped network.",
        live=False,
    )


PIPELINE_SETTINGS = (
    RuntimeSettings,
    DetectorSettings,
    LandmarkSettings,
    PeopleSettings,
    BlinkSettings,
    GazeSettings,
    AttentionSettings,
    ScreenSettings,
    RegionSettings,
)


@dataclass(frozen=True)
class EpisodeSettings(Settings):
    """The limits of the rules that find episodes."""

    min_look: float = setting(
        0.1, "Seconds that a look must last. A shorter one is noise.", within=(0.0, 5.0), live=False
    )
    min_fixation: float = setting(
        0.2, "Seconds that a fixation must last.", within=(0.05, 5.0), live=False
    )
    max_dispersion: float = setting(
        5.0,
        "Degrees that the ranges of yaw and pitch may add up to within a fixation.",
        within=(0.1, 90.0),
        live=False,
    )
