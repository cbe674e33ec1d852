"""A plot of each person's openness and gaze over time."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rtbene_ros.geometry.directions import angles_of
from rtbene_ros.io.records import Record, events_of
from rtbene_ros.results import EventKind
from rtbene_ros.runtime.files import MARK, written_whole

_BINS = 2048
_FOLLOWED, _SHOWN = 64, 8  # people; those who were seen longest
_COLOURS = {EventKind.BLINK: "C3", EventKind.WINK: "C4", EventKind.LONG_CLOSURE: "C7"}


class _Trace:
    """Each bin of time keeps its extremes. Bins double in width when they run out."""

    def __init__(self, time: float) -> None:
        self.frames, self._start, self._width = 0, time, 0.004
        # Time, openness, pitch, yaw, and one for each kind of event that began there.
        self._low, self._high = np.full((2, _BINS, 4 + len(EventKind)), np.nan)

    def add(self, time: float, subject: Record) -> None:
        gaze, eyes = subject["gaze"], subject["eyes"]
        angles = angles_of(*gaze["direction"]) if gaze else (math.nan,) * 2
        openness = math.nan if eyes["closed"] is None else eyes["openness"]
        values, row = (time, openness, *map(math.degrees, angles)), self._row(time)
        self._low[row, :4] = np.fmin(self._low[row, :4], values)
        self._high[row, :4] = np.fmax(self._high[row, :4], values)
        self.frames += 1

    def mark(self, time: float, kind: EventKind) -> None:
        self._high[self._row(time), 4 + list(EventKind).index(kind)] = time

    def _row(self, time: float) -> int:
        while time - self._start >= _BINS * self._width:
            self._width *= 2
            for bins, pick in ((self._low, np.fmin), (self._high, np.fmax)):
                bins[: _BINS // 2], bins[_BINS // 2 :] = pick(bins[::2], bins[1::2]), np.nan
        return max(int((time - self._start) / self._width), 0)

    def draw(self, figure: Figure, title: str) -> None:
        lids, gaze = figure.subplots(2, sharex=True)
        filled = ~np.isnan(self._low[:, 0])
        rows = np.stack([self._low[filled], self._high[filled]], axis=1).reshape(
            -1, self._low.shape[1]
        )
        gaps = np.flatnonzero(np.diff(rows[:, 0]) > max(0.6, 3 * self._width)) + 1
        times, openness, pitch, yaw = np.insert(rows[:, :4], gaps, np.nan, axis=0).T
        lids.plot(times, openness, "k", linewidth=0.8)
        for column, (kind, colour) in enumerate(_COLOURS.items(), 4):
            starts = self._high[~np.isnan(self._high[:, column]), column]
            lids.plot(
                starts, np.full(len(starts), 1.08), f"{colour}v", label=kind.value.replace("_", " ")
            )
        lids.set(ylabel="openness", ylim=(-0.05, 1.18))
        lids.set_title(title, loc="left", parse_math=False)
        gaze.plot(times, pitch, linewidth=0.8, label="pitch (up)")
        gaze.plot(times, yaw, linewidth=0.8, label="yaw (to image left)")
        gaze.set(xlabel="seconds", ylabel="gaze, degrees")
        for plot in (lids, gaze):
            plot.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


class Timeline:
    """The eight people who were seen longest. It does not grow with a video's length."""

    def __init__(self) -> None:
        self._traces: dict[tuple[str, str], _Trace] = {}

    def add(self, record: Record) -> None:
        """Take a frame of the result file."""
        source, time = record["source"], record["time"]
        for subject in record["subjects"]:
            if (source, subject["id"]) not in self._traces:
                present = {(source, other["id"]) for other in record["subjects"]}
                gone = [key for key in self._longest() if key not in present]
                for key in gone[_FOLLOWED:]:
                    del self._traces[key]
                self._traces[source, subject["id"]] = _Trace(time)
            self._traces[source, subject["id"]].add(time, subject)
        for event in events_of(record):
            if trace := self._traces.get((source, event.id)):
                trace.mark(event.start, event.kind)

    def _longest(self) -> list[tuple[str, str]]:
        return sorted(self._traces, key=lambda key: -self._traces[key].frames)

    def figure(self) -> Figure:
        """Two plots for each person."""
        shown = [key for key in self._traces if key in self._longest()[:_SHOWN]]
        figure = Figure((11, 3.4 * max(len(shown), 1)), layout="constrained")
        if not shown:
            figure.suptitle("Nobody was seen")
        for part, key in zip(
            figure.subfigures(len(shown) or 1, squeeze=False).flat, shown, strict=False
        ):
            title = f"{key[1]} in {Path(key[0]).name}".encode(errors="replace").decode()
            self._traces[key].draw(part, title)
        return figure

    def save(self, path: Path) -> None:
        """As a .png, .svg or .pdf file."""
        with written_whole(path) as part, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a file's name may be in any script
            self.figure().savefig(part, dpi=100, metadata={"Creator": MARK})
