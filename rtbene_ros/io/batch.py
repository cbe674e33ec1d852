"""A result file that is written input by input, and goes on where an earlier run stopped."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.files import MARK, partial_path, writing, written_whole

_log = logging.getLogger(__name__)
_BLOCK = 1 << 20  # bytes


def progress_path(output: Path) -> Path:
    """Where the inputs that are whole in the partial file are listed."""
    return output.with_name(f"{output.stem}.partial.progress")


class Batch:
    """Until `commit`, the work is in NAME.partial.jsonl, and the earlier result stays as it is.

    An input counts as done if it was read whole under the same `recipe`, which describes the
    settings, and its files have not changed since. Without a recipe, none does.
    """

    def __init__(self, output: Path, recipe: str | None, inputs: Iterable[Path]) -> None:
        self.partial, self._output = partial_path(output), output
        self._progress, self._heading = progress_path(output), json.dumps([MARK, recipe])
        self._keys, self._can_go_on = _keys_of(inputs), recipe is not None
        self._spans: dict[str, tuple[int, int]] = {}  # of each input's bytes in the partial file
        with writing(self.partial):
            self._file = self.partial.open("ab", buffering=0)
            self._lock()
            self._done = self._read_progress()
            self._spans |= self._done
            self._size = self._start = max((end for _, end in self._done.values()), default=0)
            self._file.truncate(self._size)
            entries = [json.dumps([key, *span]) for key, span in self._done.items()]
            self._progress.write_text("".join(f"{line}\n" for line in (self._heading, *entries)))

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_failure: object) -> None:
        with self._file:
            if not self.partial.exists():
                return
            self._file.truncate(self._size)  # a full disk leaves half a line
        if not self._size:
            self._progress.unlink(missing_ok=True)
            self.partial.unlink()
            return
        _log.warning(
            "stopped: %s has %d of %d inputs whole; the same command finishes the job",
            *(self.partial, self._count(self._done), len(self._keys)),
        )

    @property
    def is_empty(self) -> bool:
        """Whether none of these inputs has given a frame."""
        return all(start == end for start, end in (self._spans[key] for key in self._keys))

    def is_done(self, index: int) -> bool:
        """Whether the input of this number need not be read."""
        return self._keys[index] in self._done

    def write(self, line: str) -> None:
        """Add a record of the current input."""
        content = line.encode()
        with writing(self.partial):
            left = memoryview(content)
            while left:
                left = left[self._file.write(left) :]
        self._size += len(content)

    def end_input(self, index: int, whole: bool) -> None:
        """One that was not read whole keeps its frames, and a later run tries it again."""
        key, span = self._keys[index], (self._start, self._size)
        self._spans[key], self._start = span, self._size
        if whole:
            with writing(self._progress), self._progress.open("a") as file:
                file.write(json.dumps([key, *span]) + "\n")
            self._done[key] = span

    def put_in_order(self) -> None:
        """Make the partial file what a single run would have written."""
        spans = [self._spans[key] for key in self._keys]
        if [*(start for start, _ in spans), self._size] == [0, *(end for _, end in spans)]:
            return
        with written_whole(self.partial) as part:
            with self.partial.open("rb") as old, part.open("wb") as new:
                for start, end in spans:
                    old.seek(start)
                    while block := old.read(min(end - old.tell(), _BLOCK)):
                        new.write(block)
            self._progress.unlink()  # its places hold no longer

    def commit(self) -> None:
        """Give the result its name."""
        with writing(self._output):
            self.partial.replace(self._output)
            self._progress.unlink(missing_ok=True)

    def _lock(self) -> None:
        try:
            with suppress(AttributeError):  # Windows has none
                os.lockf(self._file.fileno(), os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError) as error:
            self._file.close()
            raise RtbeneError(f"another run is writing {self._output}") from error

    def _read_progress(self) -> dict[str, tuple[int, int]]:
        size = self.partial.stat().st_size
        lines = self._progress.read_text().split("\n")[:-1] if self._progress.exists() else []
        if not self._can_go_on or lines[:1] != [self._heading]:
            if size:
                _log.warning("starting afresh: %s cannot go on with these options", self.partial)
            return {}
        done = {}
        with suppress(ValueError):  # a power loss can leave either file short
            for key, start, end in map(json.loads, lines[1:]):
                if end <= size:
                    done[key] = start, end
        if done:
            _log.info("going on: %d of %d inputs are done", self._count(done), len(self._keys))
        return done

    def _count(self, done: dict[str, tuple[int, int]]) -> int:
        return sum(key in done for key in self._keys)


def _keys_of(inputs: Iterable[Path]) -> list[str]:
    """Each changes with its input's size or date, and tells apart one that is given twice."""
    keys, times_given = [], Counter[Path]()
    for path in inputs:
        times_given[path] += 1
        files = sorted(path.glob("*.*")) if path.is_dir() else [path]
        states = [(state.st_size, state.st_mtime_ns) for state in map(Path.stat, files)]
        keys.append(f"{path} {times_given[path]} {states}")
    return keys
