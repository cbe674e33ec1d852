"""A data set's files, in a zip or in the folder that it unpacks to."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rtbene_lab.datasets.tables import Columns, read_table
from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.io.encodings import decode_image
from rtbene_ros.io.reading import is_named_as_picture
from rtbene_ros.io.sources import is_hidden, walk


class Archive:
    """`names` lists its files, by their paths inside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: Callable[[str], bytes]
        if path.is_dir():
            files = [
                file for file in walk(path) if is_named_as_picture(file) and not is_hidden(file)
            ]
            if not files:
                raise RtbeneError(f"{path} holds no videos or images")
            self.names = [file.relative_to(path).as_posix() for file in files]
            self._read = lambda name: (path / name).read_bytes()
        elif zipfile.is_zipfile(path):
            archive = zipfile.ZipFile(path)
            self.names = sorted(archive.namelist())
            self._read = archive.read
        else:
            raise RtbeneError(f"{path} is neither a folder nor a zip file")

    @classmethod
    def named(cls, data: Path, name: str) -> "Archive":
        """`data/name.zip`, or the folder `data/name`."""
        return cls(data / name if (data / name).is_dir() else data / f"{name}.zip")

    def image(self, name: str) -> Image:
        """One of its pictures, as H x W x 3 BGR."""
        content = self._content(name)
        with naming(f"{name} in {self.path}"):
            return decode_image(content)

    def table(self, name: str, columns: Columns) -> list[dict[str, Any]]:
        """The rows of one of its CSV files."""
        return read_table(self._content(name), f"{name} in {self.path}", columns)

    def _content(self, name: str) -> bytes:
        try:
            return self._read(name)
        except (KeyError, OSError) as error:
            raise RtbeneError(f"{self.path} has no {name}") from error
