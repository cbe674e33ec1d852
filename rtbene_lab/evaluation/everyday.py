"""The whole pipeline's eye state away from the studio. This is what "accurate" means for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rtbene_lab.datasets import photographs, zju
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.evaluation.blink_cases import score_cases, shots_of
from rtbene_lab.evaluation.blink_conditions import CONDITIONS, with_noise
from rtbene_lab.evaluation.blink_watchers import Ours, State, Theirs
from rtbene_lab.evaluation.scores import count, score_blinks
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.pipeline import Pipeline

Watchers = Sequence[Ours | Theirs]
_RATE = 30  # frames a second, of ZJU and of the pictures that are held still
_HELD_FRAMES = 60
_LOWERED = {(tilt, pan) for tilt in (-30, -60) for pan in (-45, 0, 45)}
_IN_PROFILE = {(0, pan) for pan in (-90, -75, 75, 90)}


def everything(data: Path, pipeline: Pipeline, peers: Path | None) -> Iterator[str]:
    """The report's lines, as they become known. All people are held out."""
    watchers: list[Ours | Theirs] = [Ours(pipeline)]
    if peers:
        watchers.append(theirs := Theirs(peers, zju.in_data_folder(data, "val")))
        yield f"MediaPipe's eyes are closed above {theirs.threshold:.3f}, its best on clean ZJU"
    yield from on_footage(data / "life", watchers)
    yield from on_photographs(data, watchers)
    yield from on_poor_pictures(data, pipeline, watchers)
    yield from on_still_heads(data, watchers)
    for name, right in score_cases(pipeline, zju.in_data_folder(data, "val")).items():
        yield f"Built case, {name}: {count(right)} right"


def on_footage(folder: Path, watchers: Watchers) -> Iterator[str]:
    """Clips in which nobody sleeps, so that every long closure is false."""
    if not (clips := sorted(folder.glob("*.mp4"))):
        raise RtbeneError(f"{folder} holds no .mp4 clips of people who are awake")
    for clip in clips:
        yield clip.name
        for watcher in watchers:
            seen = watcher.everybody(Source(clip))
            yield f"  {watcher.name:10} {seen.long_closures} long closures; {_shares(seen.states)}"


def on_photographs(data: Path, watchers: Watchers) -> Iterator[str]:
    """A face that is not found counts as unknown."""
    groups = defaultdict(list)
    for photograph in photographs.hard_eyes(data, "val"):
        groups[f"Hard eyes, {photograph.label}"].append(photograph.image)
    for photograph in photographs.cew(data, "val"):
        groups["CEW, closed" if photograph.closed else "LFW, open"].append(photograph.image)
    for title, images in sorted(groups.items()):
        yield title
        for watcher in watchers:
            yield f"  {watcher.name:10} {_shares(watcher.photographs(images))}"


def on_poor_pictures(data: Path, pipeline: Pipeline, watchers: Watchers) -> Iterator[str]:
    """ZJU's clips under each of `CONDITIONS`."""
    clips = zju.in_data_folder(data, "val")
    shots = [shots_of(pipeline, clip) for clip in clips]
    labels = np.concatenate([clip.labels for clip in clips])
    for title, condition in CONDITIONS.items():
        yield f"ZJU, {title}"
        rng = np.random.default_rng(0)
        videos = [
            [Frame(shot.index, shot.index / _RATE, condition(shot, rng)) for shot in clip]
            for clip in shots
        ]
        for watcher in watchers:
            seen = list(map(watcher.sitter, videos))
            blinks = score_blinks(
                (clip.blinks, it.blinks) for clip, it in zip(clips, seen, strict=True)
            )
            others = sum(it.long_closures + it.winks for it in seen)
            states = np.array([state for it in seen for state in it.states], object)
            yield f"  {watcher.name:10} {blinks}; {others} false winks and long closures"
            for truth, label in (("open", 0), ("closed", 1)):
                yield f"  {'':10} {truth} frames: {_shares(states[labels == label].tolist())}"


def on_still_heads(data: Path, watchers: Watchers) -> Iterator[str]:
    """Photographs of lowered and turned heads, with a sensor's noise. Every event is false."""
    archive, rng = Archive.named(data, "gaze/pointing04"), np.random.default_rng(0)
    events: dict[str, list[bool]] = defaultdict(list)
    for row in archive.table("labels.csv", HEAD_POSES):
        hard = (row["tilt_deg"], row["pan_deg"]) in _LOWERED | _IN_PROFILE
        if hard and split_of("pointing04", row["person"]) == "val":
            image = archive.image(row["file"])
            frames = [Frame(k, k / _RATE, with_noise(image, rng, 3.0)) for k in range(_HELD_FRAMES)]
            for watcher in watchers:
                seen = watcher.sitter(frames)
                events[watcher.name].append(bool(seen.blinks or seen.long_closures or seen.winks))
    yield "Pointing'04, lowered or in profile, held still for 2 s"
    for name, flags in events.items():
        yield f"  {name:10} an event in {count(flags)}"


def _shares(states: Sequence[State]) -> str:
    closed, unknown = [state is True for state in states], [state is None for state in states]
    return f"closed {count(closed)}, unknown {count(unknown)}"
