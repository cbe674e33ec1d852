"""How far a batch has come: a bar on a terminal, and a line a minute in a log."""

import logging
import time

from tqdm import tqdm

_log = logging.getLogger(__name__)
_LOG_INTERVAL = 60.0  # seconds


class Progress:
    """`lengths` are the inputs' frames, as far as they are known."""

    def __init__(self, lengths: list[int | None]) -> None:
        self._total = sum(filter(None, lengths)) if all(lengths) else 0  # 0: unknown
        self._bar = tqdm(total=self._total, unit=" frames", disable=None)
        self._started = self._logged = time.monotonic()
        self._name, self._frames = "", 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_failure: object) -> None:
        self._bar.close()

    def name(self, text: str) -> None:
        """Say what is being read."""
        self._name = text
        self._bar.set_description(text, refresh=False)

    def add_frames(self, count: int = 1) -> None:
        """Count them as done."""
        self._frames += count
        self._bar.update(count)
        if self._bar.disable and (now := time.monotonic()) - self._logged >= _LOG_INTERVAL:
            self._logged, elapsed = now, now - self._started
            line = tqdm.format_meter(
                self._frames, self._total, elapsed, 0, self._name, unit=" frames"
            )
            _log.info("%s", line)
