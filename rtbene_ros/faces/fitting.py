"""Measuring the face in each region that is thought to hold one."""

from collections.abc import Sequence

from rtbene_ros.arrays import Image
from rtbene_ros.faces.backends import load_backend
from rtbene_ros.faces.fit import Fit, Region
from rtbene_ros.faces.framing import Framing
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_NEAR, _EXACT = 0.12, 0.03  # face sizes, and radians
_MAX_FITS = 3
_MIN_SIZE = 12.0  # pixels; a fit can collapse to less than this, a face cannot


class FaceFitter:
    """Measures the face in a region of a BGR image, with one of the `backends`."""

    def __init__(self, settings: LandmarkSettings, runtime: RuntimeSettings) -> None:
        self._backend = load_backend(settings, runtime)

    def settle(
        self, image: Image, camera: Camera, region: Region, exactly: bool = False
    ) -> Fit | None:
        """`settle_all` for one region. None if it holds no face."""
        return self.settle_all(image, camera, [region], exactly)[0]

    def settle_all(
        self, image: Image, camera: Camera, regions: Sequence[Region], exactly: bool = False
    ) -> list[Fit | None]:
        """Fit, and again while a face lies off its region, where its points are less exact."""
        fits: list[Fit | None] = [None] * len(regions)
        backend, unsettled = self._backend, dict(enumerate(regions))
        for _ in range(_MAX_FITS):
            for row in unsettled:
                fits[row] = None
            tried = {row: region for row, region in unsettled.items() if region.size >= _MIN_SIZE}
            if not tried:
                break
            framing = Framing(image, camera, list(tried.values()), backend.side, backend.span)
            answers, unsettled = backend.read(framing.pictures).astype(float), {}
            for row, fit in zip(tried, framing.fits(answers), strict=True):
                fits[row] = fit
                if fit and not fit.region.is_near(tried[row], _EXACT if exactly else _NEAR):
                    unsettled[row] = fit.region
        return fits
