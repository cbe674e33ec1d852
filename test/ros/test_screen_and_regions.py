import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from messages import feeder, last_subject, xyz
from rtbene_ros.msg import EyeRegion, EyeRegionsArray, EyeState, GazeArray, ScreenPointArray
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from rtbene_ros import Pipeline
from rtbene_ros.draw.drawing import PART_COLOURS
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.results import EyePart

WALL = {"screen_width": 2.0, "screen_height": 1.0, "camera_above": -0.5}


def parameters(**values):
    return [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]


@pytest.mark.parametrize("method", ["ray", "gaze-estimator"])
def test_the_screen_point_is_the_pipelines_and_has_a_marker(graph, portrait, method):
    points = graph.record(ScreenPointArray, "subjects/screen")
    markers = graph.record(MarkerArray, "subjects/markers")
    graph.start("perception", *parameters(screen_method=method, **WALL))

    def drawn():
        return {marker.ns: marker for message in markers[-1:] for marker in message.markers}

    graph.until(lambda: last_subject(points) and "screen_point" in drawn(), feeder(graph, portrait))
    point = last_subject(points)
    expected = Pipeline(screen_method=method, **WALL).process(portrait).subjects[0].screen
    assert (point.valid, point.on_screen) == (True, True)
    assert (point.x, point.y) == pytest.approx(expected.metres, abs=0.02)
    assert point.column == pytest.approx(point.x * 960)
    assert xyz(drawn()["screen_point"].points[0]) == pytest.approx(xyz(point.position), abs=0.02)
    assert xyz(drawn()["screen"].points[2]) == pytest.approx((-1, 0.5, 0))


def test_a_screen_on_tf_gives_no_point_until_its_frame_is_known(graph, portrait):
    points = graph.record(ScreenPointArray, "subjects/screen")
    gazes, feed = graph.record(GazeArray, "subjects/gaze"), feeder(graph, portrait)
    graph.start("perception", *parameters(screen_frame="tablet"))
    graph.until(lambda: last_subject(points) and last_subject(gazes), feed)
    assert (last_subject(points).valid, points[-1].corners) == (False, [])

    tablet, tf = (
        TransformStamped(child_frame_id="tablet"),
        graph.node.create_publisher(TFMessage, "/tf", 1),
    )
    tablet.header.frame_id, tablet.transform.translation.z = "lens", 0.1
    tablet.transform.rotation.y, tablet.transform.rotation.w = 1.0, 0.0
    graph.until(
        lambda: last_subject(points).valid,
        lambda: (tf.publish(TFMessage(transforms=[tablet])), feed()),
    )
    point = last_subject(points)
    assert xyz(point.position) == pytest.approx((-point.x, point.y, 0.1), abs=1e-6)


def test_eye_regions_are_published_and_drawn(graph, portrait):
    regions = graph.record(EyeRegionsArray, "subjects/eye_regions")
    pictures = graph.record(Image, "subjects/image")
    graph.start("perception", *parameters(eye_regions="true"))
    expected = Pipeline(eye_regions=True).process(portrait).subjects[0].regions.left
    x, y = expected.pupil.round().astype(int)

    def iris_is_drawn():
        around = to_bgr(pictures[-1])[y - 12 : y + 12, x - 12 : x + 12].astype(int)
        return (np.abs(around - PART_COLOURS[EyePart.IRIS]).max(axis=2) < 70).sum() > 10

    graph.until(
        lambda: last_subject(regions) and pictures and iris_is_drawn(), feeder(graph, portrait)
    )
    eye = last_subject(regions).left
    assert (eye.state, eye.pupil_found) == (EyeState.OPEN, True)
    assert (eye.pupil_x, eye.pupil_y) == pytest.approx(expected.pupil, abs=1)
    assert eye.opening_mm == pytest.approx(expected.opening, abs=1)
    column, row, scale = np.linalg.solve(np.reshape(eye.to_image, (3, 3)), (x, y, 1))
    assert to_bgr(eye.mask)[round(row / scale), round(column / scale), 0] == EyeRegion.IRIS
