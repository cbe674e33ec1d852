"""RViz markers for one frame's subjects: head axes, eyes, gaze ray, label and screen point."""

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from rtbene_ros.arrays import Array
from rtbene_ros.draw.drawing import AXIS_COLOURS, GAZE_COLOUR, STATE_COLOURS, Colour, label
from rtbene_ros.geometry.head import TEMPLATE_EYE_DISTANCE
from rtbene_ros.nodes.primitives import to_point
from rtbene_ros.results import Subject

_AXIS_LENGTH = 0.08  # metres
_LABEL_HEIGHT = 0.15  # metres above the eyes
_TEXT_SIZE = 0.02, 0.0, 0.03  # RViz takes x for the width of a space, and z for a capital's height


def draw_markers(
    header: Header, subjects: list[Subject], screen: list[Array], ray_length: float
) -> MarkerArray:
    """`screen` has the screen's corners, or none. All is in metres, in the header's frame."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]

    def add(
        namespace: str, kind: int, size: tuple[float, ...], colour: Colour, points: list[Array]
    ) -> Marker:
        x, y, z = size
        marker = Marker(header=header, ns=namespace, id=len(markers), type=kind)
        marker.scale, marker.color = Vector3(x=x, y=y, z=z), _paint(colour)
        marker.points = [to_point(point) for point in points]
        marker.lifetime = Duration(sec=1)  # so that nothing lingers when the camera stops
        markers.append(marker)
        return marker

    for subject in subjects:
        head, eyes = subject.head, subject.eyes
        state = STATE_COLOURS[eyes.closed]
        ends = [
            head.position + axis * reach for axis in head.rotation.T for reach in (0, _AXIS_LENGTH)
        ]
        axes = add("head", Marker.LINE_LIST, (0.004, 0.0, 0.0), state, ends)
        axes.colors = [_paint(colour) for colour in AXIS_COLOURS for _ in range(2)]

        centres = head.position + np.outer((0.5, -0.5), head.left) * TEMPLATE_EYE_DISTANCE
        balls = add("eyes", Marker.SPHERE_LIST, (0.024,) * 3, state, list(centres))
        balls.colors = [
            _paint(STATE_COLOURS[side]) for side in (eyes.left_closed, eyes.right_closed)
        ]

        text = add("label", Marker.TEXT_VIEW_FACING, _TEXT_SIZE, state, [])
        text.text = label(subject)
        text.pose.position = to_point(head.position + head.rotation[:, 2] * _LABEL_HEIGHT)

        if gaze := subject.gaze:
            ray = [gaze.origin, gaze.origin + gaze.direction * ray_length]
            add("gaze", Marker.ARROW, (0.006, 0.016, 0.03), GAZE_COLOUR, ray)
        if subject.screen and subject.screen.on_screen:
            add(
                "screen_point",
                Marker.SPHERE_LIST,
                (0.02,) * 3,
                GAZE_COLOUR,
                [subject.screen.position],
            )
    if screen:
        outline = [*screen, screen[0]]
        add("screen", Marker.LINE_STRIP, (0.003, 0.0, 0.0), STATE_COLOURS[None], outline)
    return MarkerArray(markers=markers)


def _paint(colour: Colour) -> ColorRGBA:
    blue, green, red = colour
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
