"""Results drawn onto their picture."""

from collections.abc import Mapping

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.draw.labels import Labels
from rtbene_ros.results import EyePart, EyeRegion, Subject, TargetKind

Colour = tuple[int, int, int]  # BGR
STATE_COLOURS: dict[bool | None, Colour] = {
    False: (110, 220, 70),
    True: (70, 70, 255),
    None: (180, 180, 180),
}
STATE_NAMES = {False: "open", True: "closed", None: "unknown"}
GAZE_COLOUR: Colour = (0, 215, 255)
AXIS_COLOURS: tuple[Colour, ...] = ((60, 60, 255), (60, 220, 60), (255, 120, 60))  # x, y, z
PART_COLOURS: dict[EyePart, Colour] = {
    EyePart.SCLERA: (110, 220, 70),
    EyePart.IRIS: (255, 120, 60),
    EyePart.EYELID: (70, 70, 255),
}
_LOOK_NAMES = {TargetKind.CAMERA: "camera", TargetKind.FACING: "facing", TargetKind.NOTHING: "away"}
_SMALL_FACE = 70  # pixels; axes and rings would hide a smaller one
_SUBPIXEL_BITS = 4


def label(subject: Subject, names: Mapping[str, str] | None = None) -> str:
    """The name or else the id, and the state of the eyes."""
    state = "picture" if subject.picture else STATE_NAMES[subject.eyes.closed]
    return f"{(names or {}).get(subject.id, subject.name or subject.id)} {state}"


def annotate(
    image: Image,
    subjects: list[Subject],
    names: Mapping[str, str] | None = None,
    caption: str = "",
) -> Image:
    """A copy with each box, head axes, eye state, gaze arrows, eye regions and a label.

    `names` replaces the ids. No label, nor the `caption`, covers a face where there is room.
    """
    canvas = image.copy()
    for subject in subjects:
        for eye in filter(None, vars(subject.regions).values() if subject.regions else ()):
            draw_region(canvas, eye)
        _draw(canvas, subject)
    labels = Labels(canvas, [subject.box for subject in subjects])
    if caption:
        labels.in_a_corner(caption)
    names = {**{it.id: it.name for it in subjects if it.name}, **(names or {})}
    for subject in subjects:
        labels.beside(subject.box, _lines(subject, names), STATE_COLOURS[subject.eyes.closed])
    return canvas


def _lines(subject: Subject, names: Mapping[str, str]) -> list[str]:
    lines = [label(subject, names)]
    look = subject.attention
    if look and look.kind is TargetKind.PERSON:
        lines.append(f"{'↔' if look.mutual else '→'} {names.get(look.target, look.target)}")
    elif look and look.kind is not TargetKind.UNKNOWN:
        lines.append(f"→ {look.target or _LOOK_NAMES[look.kind]}")
    if look and look.by_head:
        lines[-1] += " (head)"
    return lines


def draw_region(canvas: Image, eye: EyeRegion) -> None:
    """Outline the parts of an eye, and mark its pupil."""
    for part, colour in PART_COLOURS.items():
        polygons = [np.round(it * 2**_SUBPIXEL_BITS).astype(np.int32) for it in eye.outlines(part)]
        cv2.polylines(canvas, polygons, True, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    if eye.pupil is not None:
        centre, radius = _fixed_point(eye.pupil), 3 * 2**_SUBPIXEL_BITS // 2
        cv2.circle(canvas, centre, radius, (255, 255, 255), -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw(canvas: Image, subject: Subject) -> None:
    left, top, right, bottom = (int(side) for side in subject.box)
    size = max(right - left, bottom - top)
    thickness = max(1, round(size / 130))
    colour = STATE_COLOURS[subject.eyes.closed]
    cv2.rectangle(canvas, (left, top), (right, bottom), colour, thickness, cv2.LINE_AA)

    def arrow(start: Array, direction: Array, length: float, paint: Colour) -> None:
        # As the camera sees it: a direction along the line of sight shrinks to a dot.
        x, y, z = subject.head.position
        end = start + (direction[:2] - np.array([x, y]) / z * direction[2]) * length * size
        tail, tip = _fixed_point(start), _fixed_point(end)
        cv2.arrowedLine(canvas, tail, tip, paint, thickness, cv2.LINE_AA, _SUBPIXEL_BITS, 0.2)

    is_large = size >= _SMALL_FACE
    if is_large:
        for axis, paint in zip(subject.head.rotation.T, AXIS_COLOURS, strict=True):
            arrow(subject.landmarks[30], axis, 0.15, paint)
    for pupil, closed in ((68, subject.eyes.right_closed), (69, subject.eyes.left_closed)):
        eye, radius = subject.landmarks[pupil], round(0.1 * size * 2**_SUBPIXEL_BITS)
        if is_large:
            paint = STATE_COLOURS[closed]
            cv2.circle(canvas, _fixed_point(eye), radius, paint, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        if subject.gaze and closed is False:
            arrow(eye, subject.gaze.direction, 0.9, GAZE_COLOUR)


def _fixed_point(point: Array) -> tuple[int, int]:
    return round(point[0] * 2**_SUBPIXEL_BITS), round(point[1] * 2**_SUBPIXEL_BITS)
