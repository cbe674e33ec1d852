"""Segmentation on held-out eyes: blinks, pupils and overlap."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from rtbene_lab.datasets import eye_seg
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.masks import ANYTHING, MaskSet, labels_in
from rtbene_lab.datasets.renders import read_rendered_masks, write_renders
from rtbene_lab.datasets.tiles import TILE, framing, reframe
from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.evaluation.scores import count
from rtbene_ros.arrays import Array, Image
from rtbene_ros.draw.drawing import draw_region
from rtbene_ros.geometry.patches import EYE_WIDTH, EyePatch, PatchSpec
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.regions.pupils import centre_of_mass, centre_of_outline
from rtbene_ros.results import EyePart, EyeRegion
from rtbene_ros.runtime.downloads import DEMO_CLIP, IRIS_MODEL, fetch
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.runtime.network import LiteRtNetwork

_BLUR = 0.8  # pixels of a patch; about what a VGA webcam leaves at arm's length
_RENDERS, _RENDER_SEED = 1200, 2**31
_IRIS_VIEW = PatchSpec(64, 64, 64 / (2.3 * EYE_WIDTH))
_SHEET = range(0, 472, 20), 4, 2  # frames of the demo clip, columns, and zoom


def _read(estimator: RegionEstimator, tiles: Array, blur: float) -> list[EyeRegion]:
    def cut(spec: PatchSpec) -> list[EyePatch]:
        images = (reframe(tile, spec) for tile in tiles)
        softened = (cv2.GaussianBlur(it, (0, 0), blur) if blur else it for it in images)
        return [EyePatch(image, np.eye(3), np.zeros(2)) for image in softened]

    return estimator.read(cut, len(tiles))


def on_blinks(data: Path, estimator: RegionEstimator) -> Iterator[str]:
    """A line for each set, on how well the eyelid tells closed from open."""
    for name in ("zju", "cew"):
        eyes = Catalogue(data).load(name, "val")
        eyes = eyes[~np.isnan(eyes.closed)]
        score = FrameScore(
            eyes.closed, np.array([it.closed for it in _read(estimator, eyes.tile, 0)])
        )
        yield (
            f"Closed eyes of {name}, {eyes.closed.sum():.0f} of {len(eyes)}: F1 {score.f1:.3f}, "
            f"precision {score.precision:.3f}, recall {score.recall:.3f}"
        )


def on_pupils(data: Path, estimator: RegionEstimator) -> Iterator[str]:
    """In the pixels of a 60 x 36 patch."""
    eyes, spec = eye_seg.load(data, "val", "real"), estimator.patch
    marked = ~np.isnan(eyes.pupil[:, 0])
    to_patch = cv2.invertAffineTransform(framing(spec))
    truth = cv2.transform(eyes.pupil[None, marked], to_patch)[0]
    regions = _read(estimator, eyes.tile[marked], _BLUR)
    found = np.array([region.pupil is not None for region in regions])
    seen = [region for region in regions if region.pupil is not None]
    yield f"Real pupils found: {count(found)}"
    iris = np.array(list(_by_iris_model(data)))[marked]
    for name, centres, rows in (
        ("as published", [it.pupil for it in seen], found),
        ("outline", [centre_of_outline(it.mask, spec.scale) for it in seen], found),
        ("centre of mass", [centre_of_mass(it.mask) for it in seen], found),
        ("MediaPipe's iris model", cv2.transform(iris[None], to_patch)[0], slice(None)),
    ):
        misses = np.linalg.norm(np.reshape(centres, (-1, 2)) - truth[rows], axis=1)  # type: ignore[arg-type]
        yield f"  {name}: {misses.mean():.2f} +- {misses.std():.2f} px"


def _by_iris_model(data: Path) -> Iterator[Array]:
    """In a tile's pixels. It gets colour in its own framing, and also the mirror image."""
    network, to_tile = LiteRtNetwork(fetch(IRIS_MODEL), 1), framing(_IRIS_VIEW)
    for eye in eye_seg.close_ups(data, "val", "real"):
        matrix = eye.to_image @ np.vstack([to_tile, (0, 0, 1)])
        soft = cv2.GaussianBlur(eye.image, (0, 0), _BLUR * np.linalg.norm(matrix[:, 0]))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(soft, matrix, (64, 64), None, flags, cv2.BORDER_REPLICATE)
        views = np.array([view[..., ::-1], view[:, ::-1, ::-1]], np.float32) / 255
        (x, y), (mirrored_x, mirrored_y) = min(network(views), key=np.size).reshape(2, -1)[:, :2]
        yield to_tile @ ((x + 64 - mirrored_x) / 2 - 0.5, (y + mirrored_y) / 2 - 0.5, 1)


def on_masks(data: Path, estimator: RegionEstimator) -> Iterator[str]:
    """Intersection over union, over all the pixels of a set."""
    with TemporaryDirectory() as folder:
        write_renders(data / "eye_model", Path(folder, "eyes.npz"), _RENDERS, _RENDER_SEED)
        rendered = read_rendered_masks(Path(folder, "eyes.npz"))
    sets: dict[str, MaskSet] = {"real": eye_seg.load(data, "val", "real"), "rendered": rendered}
    for name, eyes in sets.items():
        found = 1 << np.array([region.mask for region in _read(estimator, eyes.tile, _BLUR)])
        truth = np.array(
            [labels_in(it, estimator.patch, framing(estimator.patch)) for it in eyes.allowed]
        )
        found, truth = found[truth != ANYTHING], truth[truth != ANYTHING]
        shares = []
        for part in (EyePart.SCLERA, EyePart.IRIS, EyePart.EYELID):
            ours, theirs = found == 1 << part, truth == 1 << part
            if theirs.any():
                share = (ours & theirs).sum() / (ours | theirs).sum()
                shares.append(f"{part.name.lower()} {share:.3f}")
        yield f"Overlap on {len(eyes)} {name} eyes: {', '.join(shares)}"


def write_sheet(pipeline: Pipeline, output: Path) -> None:
    """Every twentieth frame of the demo clip, whatever comes out."""
    frames, columns, zoom = _SHEET
    cells: list[Image] = []
    results = pipeline.process_file(fetch(DEMO_CLIP))
    for frame, result in islice(results, frames.start, frames.stop, frames.step):
        for subject in result.subjects[:1]:
            corner = subject.landmarks[68:].mean(axis=0).round() - (TILE.width * 0.85, 32)
            move = np.vstack([np.column_stack([np.eye(2), -corner]) * zoom, (0, 0, 1)])
            cells.append(cv2.warpPerspective(frame.image, move, (164 * zoom, 64 * zoom)))
            for eye in filter(None, vars(subject.regions).values()):
                pupil = None if eye.pupil is None else (eye.pupil - corner) * zoom
                draw_region(cells[-1], replace(eye, to_image=move @ eye.to_image, pupil=pupil))
    rows = [
        np.hstack(cells[at : at + columns]) for at in range(0, len(cells) - columns + 1, columns)
    ]
    with written_whole(output) as part:
        part.write_bytes(cv2.imencode(".jpg", np.vstack(rows))[1].data)
