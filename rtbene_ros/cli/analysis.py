"""One input of `rtbene analyze`, from its frames to its lines and its annotated copy."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from rtbene_ros.cli.videos import Show, annotated_copy
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.targets import Target
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.io.records import to_line, to_record
from rtbene_ros.io.sources import read_ahead
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Result
from rtbene_ros.settings import PeopleSettings
from rtbene_ros.study.charts import clock_time
from rtbene_ros.study.people import Captions

if TYPE_CHECKING:
    from rtbene_ros.io.bags import Bag

Lines = Generator[str, None, None]


@dataclass
class Task:
    """An input, where its annotated copy goes, and what stopped its reading."""

    source: "Source | Bag"
    copy: Path | None
    fault: str = ""


@dataclass(frozen=True)
class Analysis:
    """The user's choices, which are the same for every input."""

    camera: Camera | None
    targets: Mapping[str, Target]
    settings: Mapping[str, Any]
    with_landmarks: bool

    @cached_property
    def pipeline(self) -> Pipeline:
        """Made when it is first asked for."""
        pipeline = Pipeline(self.camera, self.targets, **self.settings)
        cv2.setNumThreads(self.settings.get("threads", 1))
        return pipeline

    def lines(self, task: Task, videos: Sequence[Show] = ()) -> Lines:
        """The result file's, frame by frame. `videos` are shown the frames too."""
        path = task.source.path
        captions = Captions(PeopleSettings.among(self.settings).recognition)
        with ExitStack() as stack:
            if task.copy:
                videos = [*videos, stack.enter_context(annotated_copy(task.copy))]
            for frame, result in self._results(task):
                record = to_record(str(path), frame, result, self.targets, self.with_landmarks)
                yield to_line(record)
                if videos:
                    caption = f"{path.name}  {clock_time(frame.time, 2)}  frame {frame.index}"
                    picture = annotate(frame.image, result.subjects, captions.of(record), caption)
                    for show in videos:
                        show(picture, frame.time)

    def _results(self, task: Task) -> Iterable[tuple[Frame, Result]]:
        """A generator of its own, so that a fault in writing is not taken for the input's."""
        try:
            yield from self.pipeline.process_frames(read_ahead(task.source))
        except (RtbeneError, OSError) as error:
            task.fault = str(error)
