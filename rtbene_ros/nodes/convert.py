"""The stages' results to and from their messages."""

import array
from dataclasses import dataclass
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import from_quaternion
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.geometry.patches import EyeCrop
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.results import (
    Attention,
    BlinkEvent,
    BlinkReading,
    BlinkStatistics,
    Detection,
    EyeRegion,
    EyeRegions,
    Eyes,
    Face,
    Gaze,
    ScreenPoint,
)

_STATES = {None: msg.EyeState.UNKNOWN, False: msg.EyeState.OPEN, True: msg.EyeState.CLOSED}
_NO_GAZE = {None: msg.Gaze.EYES_UNSEEN, False: msg.Gaze.LIDS_MOVING, True: msg.Gaze.EYES_CLOSED}
_CLOSED = {state: closed for closed, state in _STATES.items()}


def to_point(values: Array) -> Point:
    x, y, z = values.tolist()
    return Point(x=x, y=y, z=z)


def _to_vector(values: Array) -> Vector3:
    x, y, z = values.tolist()
    return Vector3(x=x, y=y, z=z)


def from_xyz(point: Point | Vector3) -> Array:
    return np.array([point.x, point.y, point.z])


def _to_quaternion(values: Array) -> Quaternion:
    x, y, z, w = values.tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def to_matrix(turn: Quaternion) -> Array:
    return from_quaternion(turn.x, turn.y, turn.z, turn.w)


def _to_box(values: Array) -> msg.Box:
    left, top, right, bottom = map(float, values)
    return msg.Box(left=left, top=top, right=right, bottom=bottom)


def _from_box(box: msg.Box) -> Array:
    return np.array([box.left, box.top, box.right, box.bottom])


def to_seconds(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def to_stamp(seconds: float) -> Time:
    whole, part = divmod(round(seconds * 1e6), 1_000_000)
    return Time(sec=whole, nanosec=part * 1000)


def to_transform(header: Header, child: str, position: Array, turn: Array) -> TransformStamped:
    transform = Transform(translation=_to_vector(position), rotation=_to_quaternion(turn))
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


def from_detection(rank: int, detection: Detection) -> msg.Face:
    box = _to_box(detection.box)
    return msg.Face(id=f"d{rank}", box=box, roll=detection.roll, score=detection.score)


def to_detection(face: msg.Face) -> Detection:
    return Detection(_from_box(face.box), face.roll, face.score)


def from_face(name: str, face: Face, header: Header) -> msg.Subject:
    head, crop = face.head, face.crop
    x, y = np.ascontiguousarray(face.landmarks.T, np.float32)
    return msg.Subject(
        id=name,
        box=_to_box(face.box),
        landmarks_x=x,
        landmarks_y=y,
        head=Pose(position=to_point(head.position), orientation=_to_quaternion(head.orientation)),
        head_size=head.size,
        eyes=msg.EyeCrop(
            image=from_bgr(crop.image, header),
            box=_to_box(crop.box),
            projection=crop.projection.ravel(),
            left_eye=to_point(crop.eyes[0]),
            right_eye=to_point(crop.eyes[1]),
        ),
    )


def to_face(subject: msg.Subject) -> Face:
    head, eyes = subject.head, subject.eyes
    return Face(
        id=subject.id,
        box=_from_box(subject.box),
        landmarks=np.array([subject.landmarks_x, subject.landmarks_y]).T,
        head=HeadPose(from_xyz(head.position), to_matrix(head.orientation), subject.head_size),
        crop=EyeCrop(
            image=to_bgr(eyes.image),
            box=_from_box(eyes.box),
            projection=np.reshape(eyes.projection, (3, 3)),
            eyes=np.array([from_xyz(eyes.left_eye), from_xyz(eyes.right_eye)]),
        ),
    )


def from_reading(name: str, reading: BlinkReading, _: Header) -> msg.Blink:
    def state(closed: bool | None, probability: float, openness: float) -> msg.EyeState:
        return msg.EyeState(state=_STATES[closed], probability=probability, openness=openness)

    eyes, statistics = reading.eyes, reading.statistics
    return msg.Blink(
        id=name,
        eyes=state(eyes.closed, eyes.probability, eyes.openness),
        left=state(eyes.left_closed, eyes.left, eyes.left_openness),
        right=state(eyes.right_closed, eyes.right, eyes.right_openness),
        blink_rate=statistics.rate,
        mean_duration=statistics.mean_duration,
        perclos=statistics.perclos,
    )


def to_reading(blink: msg.Blink) -> BlinkReading:
    states = (blink.eyes, blink.left, blink.right)
    values: list[Any] = [
        value for eye in states for value in (_CLOSED[eye.state], eye.probability, eye.openness)
    ]
    statistics = BlinkStatistics(blink.blink_rate, blink.mean_duration, blink.perclos)
    return BlinkReading(Eyes(*values), statistics)


def eyes_of(faces: list[Face], readings: dict[str, BlinkReading] | None) -> list[Eyes | None]:
    """None for a face that the blink estimator has not answered for."""
    found = ((readings or {}).get(face.id) for face in faces)
    return [reading.eyes if reading else None for reading in found]


def from_event(event: BlinkEvent, header: Header) -> msg.BlinkEvent:
    return msg.BlinkEvent(
        header=header,
        id=event.id,
        kind=getattr(msg.BlinkEvent, event.kind.name),
        start=to_stamp(event.start),
        duration=event.duration,
        ongoing=event.ongoing,
    )


@dataclass(frozen=True)
class Look:
    """What `subjects/gaze` says of one subject."""

    origin: Array
    gaze: Gaze | None
    status: int
    eyes_checked: bool

    @classmethod
    def of(cls, face: Face, eyes: Eyes | None, gaze: Gaze | None) -> "Look":
        status = msg.Gaze.OK if gaze else _NO_GAZE[eyes.closed if eyes else None]
        return cls(face.head.position, gaze, status, bool(eyes))


def from_look(name: str, look: Look, _: Header) -> msg.Gaze:
    message = msg.Gaze(
        id=name, origin=to_point(look.origin), status=look.status, eyes_checked=look.eyes_checked
    )
    if gaze := look.gaze:
        message.valid = True
        message.direction, message.uncertainty = _to_vector(gaze.direction), gaze.uncertainty
    return message


def to_look(gaze: msg.Gaze) -> Look:
    return Look(from_xyz(gaze.origin), to_gaze(gaze), gaze.status, gaze.eyes_checked)


def to_gaze(gaze: msg.Gaze) -> Gaze | None:
    if not gaze.valid:
        return None
    direction = from_xyz(gaze.direction)
    return Gaze(from_xyz(gaze.origin), direction, gaze.uncertainty, measured=direction)


def from_attention(name: str, attention: Attention) -> msg.Attention:
    kind = getattr(msg.Attention, attention.kind.name)
    return msg.Attention(**vars(attention) | {"id": name, "kind": kind})


def from_screen_point(name: str, point: ScreenPoint | None) -> msg.ScreenPoint:
    message = msg.ScreenPoint(id=name)
    if point:
        message.valid, message.on_screen = True, point.on_screen
        (message.x, message.y), (message.column, message.row) = point.metres, point.pixels
        message.position = to_point(point.position)
    return message


def to_screen_point(point: msg.ScreenPoint | None) -> ScreenPoint | None:
    if not (point and point.valid):
        return None
    places = (point.x, point.y), (point.column, point.row)
    return ScreenPoint(*places, point.on_screen, from_xyz(point.position))


def from_regions(name: str, regions: EyeRegions, header: Header) -> msg.EyeRegions:
    def convert(eye: EyeRegion | None) -> msg.EyeRegion:
        message = msg.EyeRegion()
        if eye:
            message.state, message.opening_mm = _STATES[eye.closed], eye.opening
            mask, (height, width) = message.mask, eye.mask.shape
            mask.header, mask.encoding, mask.data = (
                header,
                "mono8",
                array.array("B", eye.mask.tobytes()),
            )
            mask.height, mask.width, mask.step = height, width, width
            message.to_image = eye.to_image.ravel()
            if eye.pupil is not None:
                message.pupil_found, (message.pupil_x, message.pupil_y) = True, eye.pupil.tolist()
        return message

    return msg.EyeRegions(id=name, left=convert(regions.left), right=convert(regions.right))


def to_regions(regions: msg.EyeRegions | None) -> EyeRegions | None:
    def convert(eye: msg.EyeRegion) -> EyeRegion | None:
        if (closed := _CLOSED[eye.state]) is None:
            return None
        mask = np.frombuffer(eye.mask.data, np.uint8).reshape(eye.mask.height, eye.mask.width)
        pupil = np.array([eye.pupil_x, eye.pupil_y]) if eye.pupil_found else None
        return EyeRegion(mask, np.reshape(eye.to_image, (3, 3)), closed, pupil, eye.opening_mm)

    return regions and EyeRegions(convert(regions.left), convert(regions.right))
