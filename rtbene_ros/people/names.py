"""The people who were given a name: the only descriptors that are ever stored."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.ids import is_id
from rtbene_ros.runtime.files import check_name, stored_json, user_folder, writing, written_whole

_log = logging.getLogger(__name__)
FORMAT_VERSION = 1
_SUFFIX = ".face.json"


@dataclass(frozen=True, eq=False)
class Named:
    """What one file holds."""

    name: str
    key: str  # a permanent id, which is a legal ROS name
    views: Array  # N x 256 descriptors


class Names:
    """A folder with a file for each name, which only its owner can read.

    `model` gives the fingerprint of the network whose descriptors are read and saved.

        print(Names("").listed())
    """

    def __init__(self, folder: str, model: Callable[[], str] = str) -> None:
        self._folder, self._model = user_folder(folder, "people"), model
        self._read_at: int | None = None  # the folder's time of change, as of `_people`
        self._people: list[Named] = []

    def listed(self) -> list[str]:
        """Every name that has a file, in alphabetical order."""
        files = self._folder.glob(f"[!.]*{_SUFFIX}")
        return sorted(file.name.removesuffix(_SUFFIX) for file in files)

    def path_of(self, name: str) -> Path:
        """Where a name's file is. One that could lead out of the folder is refused."""
        return self._folder / (check_name(name, "person's") + _SUFFIX)

    def save(self, person: Named) -> None:
        """Replaces the file of that name."""
        path = self.path_of(person.name)
        views = person.views.astype(float).round(4).tolist()
        content = {
            "format": FORMAT_VERSION,
            "model": self._model(),
            "id": person.key,
            "views": views,
        }
        with writing(path):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with written_whole(path) as part:
            part.chmod(0o600)
            part.write_text(json.dumps(content) + "\n")
        self._read_at = None

    def forget(self, name: str) -> None:
        """Delete a name's file."""
        if name not in (names := self.listed()):
            raise RtbeneError(f"nobody is named {name!r}; there is {', '.join(names) or 'nobody'}")
        with writing(path := self._folder / (name + _SUFFIX)):
            path.unlink()
        self._read_at = None

    def has_changed(self) -> bool:
        """Whether any program has saved or deleted a file since `read_all`."""
        return self._changed_at() != self._read_at

    def read_all(self) -> list[Named]:
        """A file that cannot be used is named in a warning, and left as it is."""
        if self.has_changed():
            self._read_at, self._people = self._changed_at(), []
            for name in self.listed():
                try:
                    self._people.append(self._read(name))
                except RtbeneError as error:
                    _log.warning("%s will not be recognised: %s", name, error)
        return self._people

    def _changed_at(self) -> int:
        try:
            return self._folder.stat().st_mtime_ns
        except OSError:
            return 0

    def _read(self, name: str) -> Named:
        path = self.path_of(name)
        with stored_json(path, "person's file", FORMAT_VERSION) as about:
            if about["model"] != self._model():
                raise RtbeneError(
                    f"{path} is from another network; forget the name, and give it again"
                )
            views = np.asarray_chkfinite(about["views"], np.float32)
            is_unit = np.allclose(np.linalg.norm(views, axis=1), 1, atol=0.01)
            if views.shape[1:] != (256,) or not is_unit or not is_id(about["id"]):
                raise ValueError(name)
        return Named(name, about["id"], views)
