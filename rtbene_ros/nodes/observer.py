"""Blinks, gaze and attention -> subjects/episodes and subjects/summary."""

from dataclasses import replace
from typing import Any

import numpy as np

from rtbene_ros import msg
from rtbene_ros.geometry.directions import from_angles
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import ATTENTION, BLINKS, DIRECTIONS, EVENTS, GAZES, QUEUE
from rtbene_ros.nodes.primitives import to_stamp, to_vector
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment, shifted
from rtbene_ros.results import BlinkEvent
from rtbene_ros.settings import EpisodeSettings
from rtbene_ros.study.episodes import Episode, EpisodeKind
from rtbene_ros.study.observer import Observer, Sighting
from rtbene_ros.study.summary import Summary

_MEMORY = 60.0  # seconds after which somebody who has gone is forgotten


class ObserverNode(BaseNode):
    """Runs `Observer`, from when somebody subscribes to either topic until nobody does."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(EpisodeSettings)
        self._observer = Observer(self._settings, _MEMORY)
        self._last: Moment | None = None
        self._summary_is_due = False
        self._episodes = self.create_publisher(msg.Episode, "subjects/episodes", EVENTS.depth)
        self._summary = self.create_publisher(msg.SummaryArray, "subjects/summary", QUEUE)
        self.combine(self._observe, [GAZES], [BLINKS, ATTENTION, DIRECTIONS], QUEUE)
        self.follow(EVENTS, self._on_event, EVENTS.depth)
        self.work_only_while(self._has_subscribers)
        self.every(1.0, self._summarise)

    def on_input_ended(self, _last: Moment) -> None:
        self._announce(self._observer.finish())
        self._summarise()
        if not self._has_subscribers():
            self._observer = Observer(self._settings, _MEMORY)

    def _has_subscribers(self) -> bool:
        return any(it.get_subscription_count() for it in (self._episodes, self._summary))

    def _observe(self, moment: Moment, parts: dict[str, Any]) -> None:
        readings, attention = parts.get(BLINKS.topic, {}), parts.get(ATTENTION.topic, {})
        seen = []
        for name, look in parts[GAZES.topic].items():
            closed = readings[name].eyes.closed if name in readings else None
            attends, direction = attention.get(name), parts.get(DIRECTIONS.topic, {}).get(name)
            if attends and direction and direction.gaze:  # the attention's message does not say it
                attends = replace(attends, by_head=direction.gaze.by_head)
            seen.append(Sighting.of(name, closed, look.gaze, attends))
        self._last = moment
        self._announce(self._observer.update(moment.time, seen))

    def _on_event(self, _moment: Moment, event: BlinkEvent) -> None:
        if self._last:
            in_our_time = shifted(event, -self._last.to_stamps(self.get_clock()))
            self._announce(self._observer.add_events([in_our_time]))

    def _announce(self, episodes: list[Episode]) -> None:
        self._summary_is_due = True
        for episode in episodes:
            assert self._last
            message = _from_episode(episode, self._last.to_stamps(self.get_clock()))
            message.header = self._last.header
            self._episodes.publish(message)

    def _summarise(self) -> None:
        if self._last and self._summary_is_due and self._summary.get_subscription_count():
            subjects = [_from_summary(summary) for summary in self._observer.summaries()]
            self._summary.publish(msg.SummaryArray(header=self._last.header, subjects=subjects))
        self._summary_is_due = False


def _from_episode(episode: Episode, to_stamps: float) -> msg.Episode:
    message = msg.Episode(
        id=episode.person,
        kind=getattr(msg.Episode, episode.kind.name),
        target=episode.target,
        start=to_stamp(episode.start + to_stamps),
        duration=episode.duration,
        cut=episode.cut,
    )
    if episode.direction:
        yaw, pitch = episode.direction
        message.direction = to_vector(from_angles(np.radians([pitch, yaw])))
    return message


def _from_summary(summary: Summary) -> msg.Summary:
    message = msg.Summary(
        id=summary.person,
        time_seen=summary.time_seen,
        time_readable=summary.time_readable,
        time_with_gaze=summary.time_with_gaze,
        blink_rate=_figure(summary.blink_rate),
        perclos=_figure(summary.perclos),
    )
    for kind in EpisodeKind:
        for target in summary.targets if kind is EpisodeKind.LOOK_AT_TARGET else [""]:
            figures = summary.of(kind, target)
            row = msg.EpisodeFigures(kind=getattr(msg.Episode, kind.name), target=target)
            row.count, row.share = figures.count, _figure(figures.share)
            row.mean_duration = _figure(figures.mean_duration)
            message.episodes.append(row)
    return message


def _figure(value: float | None) -> float:
    return float(msg.Summary.NO_FIGURE if value is None else value)
