"""Our descriptor and its teacher, on the same faces."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.finder import FaceFinder, with_margin
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.datasets.tables import PEOPLE
from rtbene_lab.evaluation.descriptor_peer import IntelDescriptor
from rtbene_lab.evaluation.scores import count
from rtbene_lab.evaluation.visits import RETURNS, Film, Visitors
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import unit
from rtbene_ros.geometry.face_patch import KEY_POINTS, cut_square, key_points
from rtbene_ros.people.descriptor import Describer, can_be_described
from rtbene_ros.people.gallery import SAME
from rtbene_ros.settings import RuntimeSettings

_FAIRFACE = "gaze/fairface_subset", "blink/fairface_hard_eyes"


class Comparison:
    """Describes faces with ours and, given the folder of the peers, with Intel's network."""

    def __init__(self, runtime: RuntimeSettings, peers: Path | None) -> None:
        self._finder, self._ours = FaceFinder(), Describer(runtime)
        self._intel = IntelDescriptor(peers) if peers else None
        self._names = ["ours", "Intel's"] if peers else ["ours"]

    def on_returns(self, visitors: Visitors) -> Iterator[str]:
        """The mean descriptor of each visit, against those of all first visits."""
        first = self._visits(visitors.films("FNN", "1"), lambda image: image)
        again = [
            self._visits(visitors.films(clip, "2"), change) for clip, change in RETURNS.values()
        ]
        for row, name in enumerate(self._names):
            scores = np.array([visits[row] @ first[row].T for visits in again])
            is_own = np.eye(len(first[row]), dtype=bool)
            own, others = scores[:, is_own], scores[:, ~is_own]
            nearest, clear = (own >= scores.max(axis=2)).ravel(), (own > others.max()).ravel()
            yield f"{name}: most like their own first visit {count(nearest)}"
            yield f"{name}: more so than any two strangers {count(clear)}"

    def on_groups(self, data: Path) -> Iterator[str]:
        """False matches among held-out faces. Intel's limit gives as many in all as ours does."""
        groups, found = [], []
        for archive in (Archive.named(data, name) for name in _FAIRFACE):
            for row in archive.table(
                "labels.csv", {"file": str, "split": PEOPLE["split"], "race": str}
            ):
                is_held_out = split_of("fairface", row["file"], row["split"]) == "val"
                if is_held_out and (
                    each := self._describe(with_margin(archive.image(row["file"])))
                ):
                    groups.append(row["race"])
                    found.append(each)
        first, second = np.triu_indices(len(groups), 1)
        scores = [(it @ it.T)[first, second] for it in np.swapaxes(found, 0, 1)]
        share = np.mean(scores[0] >= SAME)
        matches = [scores[0] >= SAME, *(it > np.quantile(it, 1 - share) for it in scores[1:])]
        for group in (*sorted(set(groups)), ""):
            members = np.array([group in (it, "") for it in groups])
            pairs = members[first] & members[second]
            figures = (
                f"{name} {it[pairs].sum()}" for name, it in zip(self._names, matches, strict=True)
            )
            title = f"{group or 'all'}, {members.sum()} faces, {pairs.sum()} pairs"
            yield f"false matches, {title}: {', '.join(figures)}"

    def _visits(self, films: dict[str, Film], change: Callable[[Image], Image]) -> Array:
        """Networks x people x 256. Somebody who is never described has zeros."""
        sums = np.zeros((len(self._names), len(films), 256))
        for column, film in enumerate(films.values()):
            for image in film[:10:3]:
                sums[:, column] += self._describe(change(image)) or 0
        return np.nan_to_num(unit(sums))

    def _describe(self, image: Image) -> list[Array]:
        """One for each network, or none for a face that the product would not describe."""
        face = self._finder.in_portrait(image)
        if not face or not can_be_described(image, face.landmarks, face.head):
            return []
        if (ours := self._ours.describe(image, face.landmarks)) is None:
            return []
        if not self._intel:
            return [ours]
        square = cut_square(image, key_points(face.landmarks), KEY_POINTS, IntelDescriptor.SIDE)
        return [ours, self._intel.describe(square)]
