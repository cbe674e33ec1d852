"""Results drawn onto their picture."""

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.results import EyePart, EyeRegion, Subject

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
_SUBPIXEL_BITS = 4


def label(subject: Subject) -> str:
    return f"{subject.id} {STATE_NAMES[subject.eyes.closed]}"


def annotate(image: Image, subjects: list[Subject]) -> Image:
    """A copy with each box, id, head axes, eye state, gaze arrows and eye regions."""
    canvas = image.copy()
    for subject in subjects:
        for eye in filter(None, vars(subject.regions).values() if subject.regions else ()):
            draw_region(canvas, eye)
        _draw(canvas, subject)
    return canvas


def draw_region(canvas: Image, eye: EyeRegion) -> None:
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

    scale = min(max(size / 330, 0.4), 1.2)
    (width, height), below = cv2.getTextSize(label(subject), cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    base = max(top, height + 2 * below)
    cv2.rectangle(canvas, (left, base - height - 2 * below), (left + width + 6, base), colour, -1)
    corner = left + 3, base - below
    cv2.putText(
        canvas, label(subject), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 1, cv2.LINE_AA
    )

    def arrow(start: Array, direction: Array, length: float, paint: Colour) -> None:
        # As the camera sees it: a direction along the line of sight shrinks to a dot.
        x, y, z = subject.head.position
        end = start + (direction[:2] - np.array([x, y]) / z * direction[2]) * length * size
        tail, tip = _fixed_point(start), _fixed_point(end)
        cv2.arrowedLine(canvas, tail, tip, paint, thickness, cv2.LINE_AA, _SUBPIXEL_BITS, 0.2)

    for axis, paint in zip(subject.head.rotation.T, AXIS_COLOURS, strict=True):
        arrow(subject.landmarks[30], axis, 0.15, paint)
    for pupil, closed in ((68, subject.eyes.right_closed), (69, subject.eyes.left_closed)):
        eye, radius = subject.landmarks[pupil], round(0.1 * size * 2**_SUBPIXEL_BITS)
        paint = STATE_COLOURS[closed]
        cv2.circle(canvas, _fixed_point(eye), radius, paint, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        if subject.gaze and closed is False:
            arrow(eye, subject.gaze.direction, 0.9, GAZE_COLOUR)


def _fixed_point(point: Array) -> tuple[int, int]:
    return round(point[0] * 2**_SUBPIXEL_BITS), round(point[1] * 2**_SUBPIXEL_BITS)
