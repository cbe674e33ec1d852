"""What the stages hand on and what users get.

Positions are metres in the camera's optical frame (x right, y down, z away), times are seconds,
and left and right are the subject's own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import cv2

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.geometry.patches import SIDES, Aim, EyeCrop, EyePatch, PatchSpec, cut_patch

FULLY_OPEN = 0.01  # metres between the lids at an openness of 1
EYE_OUTLINES = slice(42, 48), slice(36, 42)  # of the landmarks: the left eye's, and the right's


@dataclass(frozen=True)
class Detection:
    """A place where the detector proposes a face."""

    box: Array  # left, top, right, bottom in pixels
    roll: float  # radians, clockwise in the image
    score: float


@dataclass(frozen=True)
class Face:
    """A tracked face: all that the blink and gaze stages see of a frame."""

    id: str
    box: Array  # left, top, right, bottom in pixels
    landmarks: Array  # 70 x 2 pixels, in REP-155's order
    head: HeadPose
    crop: EyeCrop

    @cached_property
    def aims(self) -> list[Aim]:
        return [Aim.at(eye, self.head, side) for side, eye in enumerate(self.crop.eyes.tolist())]

    def patches(self, spec: PatchSpec, sides: Iterable[int] = SIDES) -> list[EyePatch]:
        crop, aims, points = self.crop, self.aims, self.landmarks
        return [
            cut_patch(crop, aims[side], side, spec, points[EYE_OUTLINES[side]]) for side in sides
        ]


def both_eyes(faces: Iterable[Face], spec: PatchSpec) -> list[EyePatch]:
    return [patch for face in faces for patch in face.patches(spec)]


class Identity(NamedTuple):
    """Who a face is."""

    person: str | None = None  # the same after an absence; None until it is known
    name: str | None = None  # the one that a user gave
    picture: bool = False  # it shows no life, as a poster: it is no person, and looks at nothing


def pictures_among(identities: Mapping[str, Identity]) -> list[str]:
    """The ids of the faces that are no people."""
    return [name for name, identity in identities.items() if identity.picture]


@dataclass(frozen=True)
class Eyes:
    """The state of both eyes together, and of each. `closed` is None for what cannot be seen."""

    closed: bool | None
    probability: float  # of being closed
    openness: float  # gap between the lids: 0 shut, 1 at 10 mm or more
    left_closed: bool | None
    left: float  # probability
    left_openness: float
    right_closed: bool | None
    right: float
    right_openness: float


@dataclass(frozen=True)
class BlinkStatistics:
    """Over the last `statistics_window`, counting only the time in which the eyes were read."""

    rate: float | None  # blinks per minute; None until 10 s are covered
    mean_duration: float  # of those blinks; 0 if there were none
    perclos: float  # share of the time with the eyes closed
    covered: float = 0.0  # seconds that these figures rest on


@dataclass(frozen=True)
class BlinkReading:
    eyes: Eyes
    statistics: BlinkStatistics


class EventKind(Enum):
    BLINK = "blink"
    WINK = "wink"
    LONG_CLOSURE = "long_closure"


@dataclass(frozen=True)
class BlinkEvent:
    """A closure, from when the lids start to close until they have reopened."""

    id: str
    kind: EventKind
    start: float
    end: float
    ongoing: bool = False  # a long closure is announced while it lasts, and again at its end
    lost: bool = False  # the eyes were not seen to reopen; `end` is when they were last seen shut

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Gaze:
    """Where a person looks."""

    origin: Array  # between the eyes
    direction: Array  # unit vector; (0, 0, -1) looks into the lens from the image's middle
    uncertainty: float  # radians: the true direction is within this angle 68% of the time
    measured: Array  # the direction on this frame alone, before the profile and the smoothing
    by_head: bool = False  # only where the head points; never so in `Subject.gaze`


class EyePart(IntEnum):
    SKIN = 0
    SCLERA = 1
    IRIS = 2  # with the pupil
    EYELID = 3  # of a closed eye only


@dataclass(frozen=True)
class EyeRegion:
    mask: Image  # an `EyePart` for each pixel of a small, level picture of the eye
    to_image: Array  # 3 x 3, from the mask's pixels to the image's
    closed: bool  # whether the eyelid dominates
    pupil: Array | None  # its centre in the image's pixels; None if no iris shows
    opening: float  # millimetres between the lids, as the camera sees them

    def outlines(self, part: EyePart) -> list[Array]:
        """Polygons in the image's pixels, through the middles of that part's outermost pixels."""
        shape = (self.mask == part).astype("uint8")
        found = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [cv2.perspectiveTransform(it.astype(float), self.to_image)[:, 0] for it in found]


@dataclass(frozen=True)
class EyeRegions:
    """None for an eye that cannot be seen."""

    left: EyeRegion | None
    right: EyeRegion | None


@dataclass(frozen=True)
class ScreenPoint:
    """Where a gaze meets the screen's plane, from the screen's top left corner: right, and down."""

    metres: tuple[float, float]
    pixels: tuple[float, float]
    on_screen: bool
    position: Array  # the same point in the optical frame


class TargetKind(Enum):
    """What a look goes to."""

    UNKNOWN = "unknown"  # the eyes have been closed for longer than a blink
    NOTHING = "nothing"  # none of the known targets
    CAMERA = "camera"  # eye contact
    PERSON = "person"
    OBJECT = "object"
    FACING = "facing"  # toward the camera, but the eyes are not seen well enough for eye contact


@dataclass(frozen=True)
class Attention:
    """What a person looks at."""

    kind: TargetKind
    target: str  # the person's id or the object's name; otherwise empty
    probability: float
    duration: float  # since the look began; blinks do not end it
    mutual: bool = False  # whether the person who is looked at looks back
    by_head: bool = False  # the eyes cannot be read, so this rests on where the head points


@dataclass(frozen=True)
class Subject:
    """One person in one frame."""

    id: str
    box: Array
    landmarks: Array
    head: HeadPose
    eyes: Eyes
    statistics: BlinkStatistics
    gaze: Gaze | None  # None while the eyes are closed, closing, opening or unseen
    attention: Attention | None = None  # `Pipeline` always gives it
    screen: ScreenPoint | None = None  # None without a gaze, or if it leads away from the plane
    regions: EyeRegions | None = None  # with the setting `eye_regions`
    person: str | None = None  # this and the next two are as in `Identity`
    name: str | None = None
    picture: bool = False

    @classmethod
    def of(cls, face: Face, blink: BlinkReading, gaze: Gaze | None, *more: Any) -> "Subject":
        """`more` are the last fields, in their order."""
        seen = face.id, face.box, face.landmarks, face.head
        return cls(*seen, blink.eyes, blink.statistics, gaze, *more)


@dataclass(frozen=True)
class Result:
    """One frame: who is seen, and the events that became known on it."""

    time: float
    subjects: list[Subject]
    events: list[BlinkEvent]

    @property
    def blinks(self) -> list[BlinkEvent]:
        return [event for event in self.events if event.kind is EventKind.BLINK]
