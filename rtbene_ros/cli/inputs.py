"""The inputs of `rtbene analyze`: nothing that cannot be read goes unsaid."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from rtbene_ros.errors import RtbeneError, report
from rtbene_ros.io.reading import NoFootageError, Source
from rtbene_ros.io.sources import is_bag, is_hidden, open_source, walk

if TYPE_CHECKING:
    from rtbene_ros.io.bags import Bag

_log = logging.getLogger(__name__)
_NAMED = 5  # of the files that are left out of a folder


class Inputs:
    """A bad file is named, and costs only what cannot be read.

    `is_output` says which files of a folder an earlier run of the same command put there.
    """

    def __init__(
        self, paths: Iterable[Path], topic: str, is_output: Callable[[Path], bool]
    ) -> None:
        self.files: list[Path] = []  # also those that cannot be read
        self.sources: list[Source | Bag] = []
        self.faults: list[str] = []
        self._topic = topic
        for path in paths:
            with self.carrying_on():
                if path.is_dir() and not is_bag(path):
                    self._add_folder(path, is_output)
                else:
                    self.files += [path, *path.glob("*")]
                    self.sources.append(open_source(path, topic))

    @contextmanager
    def carrying_on(self) -> Iterator[None]:
        """Report what this block raises, and keep it among the `faults`."""
        try:
            yield
        except (RtbeneError, OSError) as error:
            self.add_fault(str(error))

    def add_fault(self, text: str) -> None:
        """Report why an input could not be read."""
        self.faults.append(text)
        with tqdm.external_write_mode():
            report(RtbeneError(text))

    def _add_folder(self, folder: Path, is_output: Callable[[Path], bool]) -> None:
        count, left_out = len(self.files), []
        for path in walk(folder):
            if is_output(path):
                continue
            with self.carrying_on():
                if is_hidden(path) or not self._add_if_footage(path):
                    left_out.append(str(path.relative_to(folder)))
        listed = ", ".join(left_out[:_NAMED]) + (", ..." if len(left_out) > _NAMED else "")
        if len(self.files) == count:
            raise RtbeneError(
                f"{folder} holds no videos or images{', only ' if listed else ''}{listed}"
            )
        if left_out:
            text = "left out %d in %s, as hidden or no video, picture or bag: %s"
            _log.warning(text, len(left_out), folder, listed)

    def _add_if_footage(self, path: Path) -> bool:
        self.files.append(path)
        try:
            self.sources.append(open_source(path, self._topic))
        except NoFootageError:
            self.files.pop()
            return False
        self.files += path.glob("*")  # a bag's
        return True
