"""The report's timeline and map of gaze, as SVG."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from rtbene_ros.gaze.targets import Target, Zone

CELL = 2  # degrees, of the map of gaze
_WIDTH, _NAMES, _LANE, _AXIS = 760, 130, 17, 20  # pixels
_MAP = 170
_TICK_STEPS = 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600  # seconds
_MAX_TICKS = 8


class Spans:
    """Stretches of time, in 16 bytes each."""

    def __init__(self) -> None:
        self._times = array("d")

    def add(self, start: float, end: float, join: bool = False) -> None:
        """With `join`, one that starts where the last one ended makes that one longer."""
        if join and self._times and self._times[-1] == start:
            self._times[-1] = end
        else:
            self._times.extend((start, end))

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return zip(self._times[::2], self._times[1::2], strict=True)


def clock_time(seconds: float, digits: int = 1) -> str:
    """As a video player shows it: 1:05.3."""
    minutes, rest = divmod(round(abs(seconds), digits), 60)
    width = 3 + digits if digits else 2
    return f"{'-' if seconds < 0 else ''}{minutes:.0f}:{rest:0{width}.{digits}f}"


def timeline(lanes: Sequence[tuple[str, str, Spans]], start: float, end: float) -> str:
    """Each lane has a name, a class of the style sheet, and its stretches."""
    scale, height = (_WIDTH - _NAMES - 20) / (end - start), len(lanes) * _LANE

    def place(time: float) -> float:
        return _NAMES + (time - start) * scale

    parts = []
    rough = (end - start) / _MAX_TICKS
    step = next((it for it in _TICK_STEPS if it >= rough), 3600 * math.ceil(rough / 3600))
    for tick in range(math.ceil(start / step), math.floor(end / step) + 1):
        x, text = place(tick * step), clock_time(tick * step, int(step < 1))
        parts.append(f'<path class="grid" d="M{x:.1f} 0V{height}"/>')
        parts.append(f'<text class="middle" x="{x:.1f}" y="{height + 14}">{text}</text>')
    for index, (name, style, spans) in enumerate(lanes):
        top, shown = index * _LANE + 2, name if len(name) <= 20 else name[:19] + "…"
        bars = "".join(f"M{place(a):.2f} {top}H{place(b):.2f}v13H{place(a):.2f}z" for a, b in spans)
        parts.append(f'<text class="last" x="{_NAMES - 8}" y="{top + 11}">{escape(shown)}</text>')
        parts.append(f'<path class="{style}" d="{bars}"/>')
    return _svg("timeline", "Timeline", _WIDTH, height + _AXIS, parts)


def gaze_map(cells: Counter[tuple[int, int]], targets: Mapping[str, Target]) -> str:
    """Frames by cell of yaw and pitch, laid out as the camera sees the gaze, with the zones."""
    zones = {name: it for name, it in targets.items() if isinstance(it, Zone)}
    angles: list[float] = [CELL * index for cell in cells for index in cell]
    angles += [edge for zone in zones.values() for edge in (*zone.yaw, *zone.pitch)]
    reach = 15 * math.ceil((max(map(abs, angles)) + CELL) / 15)
    middle, scale, most = _MAP / 2, _MAP / 2 / reach, max(cells.values())

    def box(yaw: tuple[float, float], pitch: tuple[float, float]) -> str:
        left, right = (middle - scale * angle for angle in reversed(yaw))
        top, bottom = (middle - scale * angle for angle in reversed(pitch))
        return f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}z"

    shades: dict[int, str] = {}
    for (yaw, pitch), count in sorted(cells.items()):
        shade = math.ceil(5 * math.sqrt(count / most))
        edges = ((CELL * (index - 0.5), CELL * (index + 0.5)) for index in (yaw, pitch))
        shades[shade] = shades.get(shade, "") + box(*edges)
    parts = [f'<path class="grid" d="M0 0H{_MAP}V{_MAP}H0zM{middle} 0V{_MAP}M0 {middle}H{_MAP}"/>']
    parts += [f'<path class="look" opacity="{key / 5}" d="{d}"/>' for key, d in shades.items()]
    for name, zone in zones.items():
        x, y = middle - scale * zone.yaw[1], middle - scale * zone.pitch[1] - 3
        parts.append(f'<path class="zone" d="{box(zone.yaw, zone.pitch)}"/>')
        parts.append(f'<text x="{x:.0f}" y="{max(y, 10):.0f}">{escape(name)}</text>')
    parts.append(f'<text x="{middle + 3}" y="11">pitch +{reach}°</text>')
    parts.append(f'<text x="0" y="{_MAP + 14}">yaw +{reach}°</text>')
    parts.append(f'<text class="last" x="{_MAP}" y="{_MAP + 14}">-{reach}°</text>')
    return _svg("map", "Directions of gaze", _MAP, _MAP + _AXIS, parts)


def _svg(style: str, title: str, width: int, height: int, parts: list[str]) -> str:
    about = f'class="{style}" role="img" aria-label="{title}" viewBox="0 0 {width} {height}"'
    return f"<svg {about}>{''.join(parts)}</svg>"
