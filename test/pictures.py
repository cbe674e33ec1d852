"""Facts about the demo clip (model-labelled), and ways to edit its frames."""

from fractions import Fraction

import av
import cv2
import numpy as np

_RATE = Fraction(24000, 1001)
DEMO_RATE = float(_RATE)
LOOKS_DOWN, EYES_SHUT, LOOKS_UP_AND_LEFT = 0, 60, 180
BLINKS = (154, 248, 288, 386)
SHALLOW_BLINK = 202  # the lids come less than half way down


def write_video(path, images, codec="libx264", rate=_RATE, **options):
    """As a camera would: without our mark."""
    height, width = images[0].shape[:2]
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate, {"b": "4M", **options})
        stream.codec_context.width, stream.codec_context.height = width, height
        for image in images:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        video.mux(stream.encode())
    return path


def twins(portrait, shift):
    """A 720p frame with the same head twice, 120 pixels apart, and `shift` to the right."""
    head = cv2.resize(portrait[:, 300:600], None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    image = np.full((720, 1280, 3), 60, np.uint8)
    image[290 : 290 + len(head), 460 + shift : 700 + shift] = np.hstack([head, head])
    return image


def placed(image, subject, face_width, centre, size):
    """A picture of `size` with the subject's face at `centre`, `face_width` pixels wide."""
    zoom = face_width / (subject.box[2] - subject.box[0])
    scaled = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    x, y = np.array(centre) - (subject.box[:2] + subject.box[2:]) / 2 * zoom
    return cv2.warpAffine(scaled, np.array([[1, 0, x], [0, 1, y]]), size, borderValue=(60, 60, 60))


def with_eye_from(image, subject, donor, donor_subject, side):
    """The subject's own "left" or "right" eye replaced by the one in another frame."""
    corners = [42, 45] if side == "left" else [36, 39]
    source, target = donor_subject.landmarks[corners], subject.landmarks[corners]
    move = cv2.estimateAffinePartial2D(source.copy(), target.copy())[0]
    mask = np.zeros(image.shape[:2], np.float32)
    width = np.linalg.norm(target[1] - target[0])
    cv2.circle(mask, target.mean(axis=0).astype(int).tolist(), int(0.85 * width), 1, -1)
    mask = cv2.blur(mask, (9, 9))[..., None]
    moved = cv2.warpAffine(donor, move, image.shape[1::-1])
    return (moved * mask + image * (1 - mask)).astype(np.uint8)


def with_dark_glasses(image, subject):
    covered = image.copy()
    width = np.linalg.norm(subject.landmarks[45] - subject.landmarks[42])
    for eye in subject.landmarks[68:]:
        axes = int(width), int(0.7 * width)
        cv2.ellipse(covered, eye.astype(int).tolist(), axes, 0, 0, 360, (22, 20, 20), -1)
    return covered


def behind_dark_glasses(image, landmarks):
    covered, radius = image.copy(), round(0.45 * np.linalg.norm(landmarks[68] - landmarks[69]))
    for pupil in landmarks[68:]:
        cv2.circle(covered, pupil.round().astype(int).tolist(), radius, (15, 15, 15), -1)
    return covered


def with_a_mask(image, subject):
    covered = image.copy()
    outline = subject.landmarks[[*range(2, 15), 29]].astype(np.int32)
    return cv2.fillPoly(covered, [outline], (225, 200, 160))


def as_a_stranger(image, subject):
    """The clip has one person. This is another: other features, heavy brows, and a beard."""
    points = subject.landmarks.astype(np.float32)
    size = np.linalg.norm(points[69] - points[68])
    shade = np.ones(image.shape[:2], np.float32)
    for line in (points[17:22], points[22:27], points[48:55] - (0, 0.12 * size)):
        cv2.polylines(shade, [line.astype(np.int32)], False, 0.25, round(0.17 * size))
    cv2.fillPoly(shade, [points[[*range(3, 14), 54, 57, 48]].astype(np.int32)], 0.4)
    painted = (image * cv2.blur(shade, (5, 5))[..., None]).astype(np.uint8)
    places = np.dstack(np.meshgrid(*map(np.arange, image.shape[1::-1]))).astype(np.float32)
    for point, growth in ((30, 0.4), (68, -0.5), (69, -0.5), (62, -0.3)):
        offsets = places - points[point]
        places -= growth * offsets * np.exp(-(offsets**2).sum(2, keepdims=True) / (0.4 * size) ** 2)
    return cv2.remap(painted, places, None, cv2.INTER_LINEAR)
