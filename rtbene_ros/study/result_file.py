"""Reading a result file, one record at a time."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.gaze.targets import Target, to_target
from rtbene_ros.io.records import Record
from rtbene_ros.study.people import Roll

_log = logging.getLogger(__name__)
_NAMED = re.compile(r'"person": ?"|"picture":|"start":')
_MAX_LINE = 50_000_000  # characters


class ResultFile:
    """What the tables' columns depend on is known at once, from a quick look through the file."""

    def __init__(self, path: Path) -> None:
        self.path, self._line = path, 0
        self.targets: dict[str, Target] = {}
        self.rolls: dict[str, Roll] = defaultdict(Roll)  # by source
        self.has_faces = self.has_landmarks = self.has_pupils = False
        with self.blamed():
            for line in self._lines(warn=True):
                self.has_faces = self.has_faces or '"box":' in line
                self.has_landmarks = self.has_landmarks or '"landmarks":' in line
                self.has_pupils = self.has_pupils or '"pupils":' in line
                if '"targets":' in line or _NAMED.search(line):
                    self._note(json.loads(line))
        if not self._line:
            raise RtbeneError(f"cannot read {path}: the file is empty")

    def __iter__(self) -> Iterator[Record]:
        return map(json.loads, self._lines())

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn what a malformed record raises in this block into an error that names its line."""
        try:
            yield
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise RtbeneError(
                f"cannot read {self.path}: line {self._line} is no record of `rtbene analyze`"
            ) from error

    def _lines(self, warn: bool = False) -> Iterator[str]:
        with naming(self.path), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            self._line = 0
            while line := file.readline(_MAX_LINE):
                self._line += 1
                if self._line > 1 and _is_cut_off(line):
                    if warn:
                        _log.warning("the last line of %s is cut off, and is left out", self.path)
                elif not line.isspace():
                    yield line

    def _note(self, record: Record) -> None:
        for name, fields in record.get("targets", {}).items():
            self.targets[name] = to_target(name, fields)
        self.rolls[record["source"]].add(record)


def _is_cut_off(line: str) -> bool:
    """As by a kill in the middle of a record."""
    return not line.endswith("\n") and line.count("{") != line.count("}")
