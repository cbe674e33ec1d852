"""The stages' results to and from their messages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.arrays import Array
from rtbene_ros.gaze.heading import is_turned_away
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.geometry.patches import EyeCrop
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.images import from_bgr, from_grey
from rtbene_ros.nodes.primitives import (
    from_box,
    from_xyz,
    to_box,
    to_matrix,
    to_point,
    to_pose,
    to_seconds,
    to_stamp,
    to_vector,
)
from rtbene_ros.results import (
    Attention,
    BlinkEvent,
    BlinkReading,
    BlinkStatistics,
    Detection,
    EventKind,
    EyeRegion,
    EyeRegions,
    Eyes,
    Face,
    Gaze,
    ScreenPoint,
    TargetKind,
)

_STATES = {None: msg.EyeState.UNKNOWN, False: msg.EyeState.OPEN, True: msg.EyeState.CLOSED}
_NO_GAZE = {None: msg.Gaze.EYES_UNSEEN, False: msg.Gaze.LIDS_MOVING, True: msg.Gaze.EYES_CLOSED}
_CLOSED = {state: closed for closed, state in _STATES.items()}
_EVENT_KINDS = {getattr(msg.BlinkEvent, kind.name): kind for kind in EventKind}
_TARGETS = {kind: getattr(msg.Attention, kind.name) for kind in TargetKind}
_TARGET_KINDS = {number: kind for kind, number in _TARGETS.items()}


def from_detections(detections: list[Detection], header: Header) -> msg.FaceArray:
    """Each is named by its rank."""
    faces = [
        msg.Face(id=f"d{rank}", box=to_box(found.box), roll=found.roll, score=found.score)
        for rank, found in enumerate(detections)
    ]
    return msg.FaceArray(header=header, subjects=faces)


def to_detections(message: msg.FaceArray) -> list[Detection]:
    """The reverse of `from_detections`."""
    return [Detection(from_box(face.box), face.roll, face.score) for face in message.subjects]


def from_face(name: str, face: Face, header: Header) -> msg.Subject:
    """One subject of `subjects`."""
    head, crop = face.head, face.crop
    x, y = np.ascontiguousarray(face.landmarks.T, np.float32)
    return msg.Subject(
        id=name,
        box=to_box(face.box),
        landmarks_x=x,
        landmarks_y=y,
        head=to_pose(head.position, head.orientation),
        head_size=head.size,
        eyes=msg.EyeCrop(
            image=from_bgr(crop.image, header),
            box=to_box(crop.box),
            projection=crop.projection.ravel(),
            left_eye=to_point(crop.eyes[0]),
            right_eye=to_point(crop.eyes[1]),
        ),
    )


def from_head(name: str, head: HeadPose, _header: Header) -> msg.Head:
    """One subject of `subjects/head`."""
    left, right = head.eyes_seen or (-1.0, -1.0)
    return msg.Head(
        id=name,
        pose=to_pose(head.position, head.orientation),
        uncertainty=head.uncertainty or -1.0,
        left_eye_seen=left,
        right_eye_seen=right,
    )


def to_head(head: msg.Head) -> HeadPose:
    """The reverse of `from_head`, for a head of average size."""
    pose = from_xyz(head.pose.position), to_matrix(head.pose.orientation), 1.0
    if head.uncertainty < 0:
        return HeadPose(*pose)
    return HeadPose(*pose, head.uncertainty, (head.left_eye_seen, head.right_eye_seen))


def to_face(subject: msg.Subject) -> Face:
    """The reverse of `from_face`."""
    head, eyes = subject.head, subject.eyes
    return Face(
        id=subject.id,
        box=from_box(subject.box),
        landmarks=np.array([subject.landmarks_x, subject.landmarks_y]).T,
        head=HeadPose(from_xyz(head.position), to_matrix(head.orientation), subject.head_size),
        crop=EyeCrop(
            image=to_bgr(eyes.image),
            box=from_box(eyes.box),
            projection=np.reshape(eyes.projection, (3, 3)),
            eyes=np.array([from_xyz(eyes.left_eye), from_xyz(eyes.right_eye)]),
        ),
    )


def from_reading(name: str, reading: BlinkReading, _: Header) -> msg.Blink:
    """One subject of `subjects/blink`."""

    def state(closed: bool | None, probability: float, openness: float) -> msg.EyeState:
        return msg.EyeState(state=_STATES[closed], probability=probability, openness=openness)

    eyes, statistics = reading.eyes, reading.statistics
    return msg.Blink(
        id=name,
        eyes=state(eyes.closed, eyes.probability, eyes.openness),
        left=state(eyes.left_closed, eyes.left, eyes.left_openness),
        right=state(eyes.right_closed, eyes.right, eyes.right_openness),
        blink_rate=_from_rate(statistics.rate),
        mean_duration=statistics.mean_duration,
        perclos=statistics.perclos,
    )


def to_reading(blink: msg.Blink) -> BlinkReading:
    """The reverse of `from_reading`, but for `covered`, which that message lacks."""
    states = (blink.eyes, blink.left, blink.right)
    values: list[Any] = [
        value for eye in states for value in (_CLOSED[eye.state], eye.probability, eye.openness)
    ]
    statistics = BlinkStatistics(_to_rate(blink.blink_rate), blink.mean_duration, blink.perclos)
    return BlinkReading(Eyes(*values), statistics)


def from_statistics(name: str, statistics: BlinkStatistics, _: Header) -> msg.BlinkStatistics:
    """One subject of `subjects/blink_statistics`."""
    return msg.BlinkStatistics(
        id=name,
        covered=statistics.covered,
        blink_rate=_from_rate(statistics.rate),
        mean_duration=statistics.mean_duration,
        perclos=statistics.perclos,
    )


def to_statistics(message: msg.BlinkStatistics) -> BlinkStatistics:
    """The reverse of `from_statistics`."""
    rate = _to_rate(message.blink_rate)
    return BlinkStatistics(rate, message.mean_duration, message.perclos, message.covered)


def _from_rate(rate: float | None) -> float:
    return float(msg.Blink.NO_RATE if rate is None else rate)


def _to_rate(rate: float) -> float | None:
    return None if rate == msg.Blink.NO_RATE else rate


def eyes_of(faces: list[Face], readings: dict[str, BlinkReading] | None) -> list[Eyes | None]:
    """None for a face that the blink estimator has not answered for."""
    found = ((readings or {}).get(face.id) for face in faces)
    return [reading.eyes if reading else None for reading in found]


def from_event(event: BlinkEvent, header: Header) -> msg.BlinkEvent:
    """A long closure whose end was not seen has a kind of its own, so that it reads as no other."""
    kind = getattr(msg.BlinkEvent, event.kind.name)
    if event.lost and event.kind is EventKind.LONG_CLOSURE:
        kind = msg.BlinkEvent.LOST_CLOSURE
    return msg.BlinkEvent(
        header=header,
        id=event.id,
        kind=kind,
        start=to_stamp(event.start),
        duration=event.duration,
        ongoing=event.ongoing,
    )


def to_event(message: msg.BlinkEvent) -> BlinkEvent:
    """The reverse of `from_event`."""
    lost, start = message.kind == msg.BlinkEvent.LOST_CLOSURE, to_seconds(message.start)
    kind = EventKind.LONG_CLOSURE if lost else _EVENT_KINDS[message.kind]
    return BlinkEvent(message.id, kind, start, start + message.duration, message.ongoing, lost)


@dataclass(frozen=True)
class Look:
    """What `subjects/gaze` says of one subject."""

    origin: Array
    gaze: Gaze | None
    status: int
    eyes_checked: bool

    @classmethod
    def of(cls, face: Face, eyes: Eyes | None, gaze: Gaze | None) -> "Look":
        """`eyes` is None if the blink estimator has not answered."""
        if gaze:
            status = msg.Gaze.BY_HEAD if gaze.by_head else msg.Gaze.OK
        elif eyes and (eyes.closed or not is_turned_away(face.head)):
            status = _NO_GAZE[eyes.closed]
        else:
            status = msg.Gaze.EYES_UNSEEN
        return cls(face.head.position, gaze, status, bool(eyes))


def from_look(name: str, look: Look, _: Header) -> msg.Gaze:
    """One subject of `subjects/gaze`."""
    message = msg.Gaze(
        id=name, origin=to_point(look.origin), status=look.status, eyes_checked=look.eyes_checked
    )
    if gaze := look.gaze:
        message.valid = True
        message.direction, message.uncertainty = to_vector(gaze.direction), gaze.uncertainty
    return message


def to_look(gaze: msg.Gaze) -> Look:
    """The reverse of `from_look`."""
    return Look(from_xyz(gaze.origin), to_gaze(gaze), gaze.status, gaze.eyes_checked)


def to_gaze(gaze: msg.Gaze) -> Gaze | None:
    """None if it is not valid."""
    if not gaze.valid:
        return None
    direction, by_head = from_xyz(gaze.direction), gaze.status == msg.Gaze.BY_HEAD
    return Gaze(from_xyz(gaze.origin), direction, gaze.uncertainty, direction, by_head)


def from_attention(name: str, attention: Attention, _: Header) -> msg.Attention:
    """One subject of `subjects/attention`."""
    return msg.Attention(
        id=name,
        kind=_TARGETS[attention.kind],
        target=attention.target,
        probability=attention.probability,
        duration=attention.duration,
        mutual=attention.mutual,
    )


def to_attention(message: msg.Attention) -> Attention:
    """The reverse of `from_attention`, but for `by_head`, which that message lacks."""
    kind = _TARGET_KINDS[message.kind]
    return Attention(kind, message.target, message.probability, message.duration, message.mutual)


@dataclass(frozen=True)
class ScreenResult:
    """What `subjects/screen` says of one image."""

    points: dict[str, ScreenPoint | None]  # by id
    corners: list[Array]  # metres in the optical frame; none while the screen's frame is missing


def from_screen(result: ScreenResult, header: Header) -> msg.ScreenPointArray:
    """A subject with no point is there too, as not valid."""
    message = msg.ScreenPointArray(header=header, corners=[to_point(it) for it in result.corners])
    for name, point in result.points.items():
        subject = msg.ScreenPoint(id=name)
        if point:
            subject.valid, subject.on_screen = True, point.on_screen
            subject.x, subject.y = point.metres
            subject.column, subject.row = point.pixels
            subject.position = to_point(point.position)
        message.subjects.append(subject)
    return message


def to_screen(message: msg.ScreenPointArray) -> ScreenResult:
    """The reverse of `from_screen`."""

    def convert(point: msg.ScreenPoint) -> ScreenPoint:
        metres, pixels = (point.x, point.y), (point.column, point.row)
        return ScreenPoint(metres, pixels, point.on_screen, from_xyz(point.position))

    points = {point.id: convert(point) if point.valid else None for point in message.subjects}
    return ScreenResult(points, [from_xyz(corner) for corner in message.corners])


def from_regions(name: str, regions: EyeRegions, header: Header) -> msg.EyeRegions:
    """One subject of `subjects/eye_regions`."""

    def convert(eye: EyeRegion | None) -> msg.EyeRegion:
        message = msg.EyeRegion()
        if eye:
            message.state, message.opening_mm = _STATES[eye.closed], eye.opening
            message.mask = from_grey(eye.mask, header)
            message.to_image = eye.to_image.ravel()
            if eye.pupil is not None:
                message.pupil_found, (message.pupil_x, message.pupil_y) = True, eye.pupil.tolist()
        return message

    return msg.EyeRegions(id=name, left=convert(regions.left), right=convert(regions.right))


def to_regions(regions: msg.EyeRegions) -> EyeRegions:
    """The reverse of `from_regions`."""

    def convert(eye: msg.EyeRegion) -> EyeRegion | None:
        if (closed := _CLOSED[eye.state]) is None:
            return None
        mask = np.frombuffer(eye.mask.data, np.uint8).reshape(eye.mask.height, eye.mask.width)
        pupil = np.array([eye.pupil_x, eye.pupil_y]) if eye.pupil_found else None
        return EyeRegion(mask, np.reshape(eye.to_image, (3, 3)), closed, pupil, eye.opening_mm)

    return EyeRegions(convert(regions.left), convert(regions.right))
