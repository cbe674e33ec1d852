"""What all the nodes share: a life cycle, parameters from settings, and channels."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter

from rtbene_ros.arrays import Image
from rtbene_ros.nodes.channels import NEWEST, PEOPLE, Channel, Input, Output
from rtbene_ros.nodes.convert_people import People
from rtbene_ros.nodes.health import SILENCE, Finding, Health
from rtbene_ros.nodes.image_input import ImageInput, Listener
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.nodes.parameters import Parameters
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import InputSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Identity


class BaseNode(LifecycleNode):
    """It has the name of its module. `resources` are closed at the end of its `with` block.

    A node builds its stage from declared settings, and wires it to channels:

        self._stage = Stage(self.declare(StageSettings))
        self.on_change(StageSettings, self._stage.configure)
        self._results = self.output(RESULTS)
        self.follow(SUBJECTS, self._estimate)
    """

    def __init__(self, process: Process) -> None:
        overrides = [Parameter(name, value=value) for name, value in process.parameters.items()]
        name = type(self).__module__.rpartition(".")[2]
        super().__init__(name, parameter_overrides=overrides)
        self.process, self.active = process, False
        self.resources = ExitStack()
        self.resources.callback(self.destroy_node)
        parameters = Parameters(self)
        self.declare, self.on_change = parameters.declare, parameters.on_change
        self.health = Health(self)
        self._is_watched: Callable[[], object] = lambda: True
        self.watched = False
        self._inputs: list[Input[Any]] = []
        self._last_input: tuple[Moment, float] | None = None  # and when it came
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        service = self._service_change_state
        service.callback = partial(self._change_state_if_possible, service.callback)

    def __enter__(self) -> "BaseNode":
        return self

    def __exit__(self, *failure: Any) -> None:
        self.resources.__exit__(*failure)

    def start(self) -> None:
        """Called once every node of the process exists."""
        self.trigger_configure()
        self.trigger_activate()
        self._connect()
        self.health.begin()
        self.every(1.0, self._tend)

    def stop(self) -> None:
        """Take no more input."""
        self.active = False
        self._end_input()

    def check(self) -> list[Finding]:
        """What goes on /diagnostics. Called once a second."""
        return []

    def on_input_ended(self, last: Moment) -> None:
        """Called when results stop coming: a file has ended, the camera is silent, or we stop."""

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def every(self, seconds: float, action: Callable[[], object]) -> None:
        """By the machine's clock, which goes on when simulation time stops or jumps."""
        self.create_timer(seconds, action, clock=self._steady)

    def output[Result](self, channel: Channel[Result]) -> Output[Result]:
        """Advertise a channel."""
        output = Output(self, channel)
        self.process.outputs[self.resolve_topic_name(channel.topic)] = output
        return output

    def follow[Result](
        self,
        channel: Channel[Result],
        action: Callable[[Moment, Result], None],
        depth: int = NEWEST,
    ) -> None:
        """Give `action` each image's result, for as long as the node is active."""

        def receive(moment: Moment, result: Result) -> None:
            if self.active:
                self._last_input = moment, time.monotonic()
                action(moment, result)

        self._inputs.append(Input(self, channel, receive, depth))

    def latest[Result](self, channel: Channel[Result], result: Result) -> Callable[[], Result]:
        """A function that gives the channel's newest result, and this one until then."""

        def keep(_moment: Moment, newer: Result) -> None:
            nonlocal result
            result = newer

        self.follow(channel, keep)
        return lambda: result

    def latest_people(self) -> Callable[[], Mapping[str, Identity]]:
        """A function that gives the newest identities, by id. They follow their image's results."""
        people = self.latest(PEOPLE, People())
        return lambda: people().in_view

    def combine(
        self,
        action: Callable[[Moment, dict[str, Any]], None],
        needed: Sequence[Channel[Any]],
        awaited: Sequence[Channel[Any]] = (),
        depth: int = NEWEST,
    ) -> StampMatcher:
        """The same for several, by topic. It goes on without an awaited one that falls silent."""
        matcher = StampMatcher(action, [it.topic for it in needed], [it.topic for it in awaited])
        for channel in (*needed, *awaited):
            self.follow(channel, partial(matcher.add, channel.topic), depth)
        if awaited:
            self.every(0.25, lambda: matcher.stop_waiting() if self.active else None)
        return matcher

    def work_only_while(self, is_watched: Callable[[], object]) -> None:
        """Subscribe to the followed channels only while this holds, as `watched` then shows."""
        self._is_watched = is_watched
        self.every(0.25, self._follow_watchers)

    def on_image(self, listener: Listener) -> ImageInput:
        """Listen to `image_raw`. A process subscribes to it and converts it only once.

        Later nodes hear of an image first, so that they have it when its results reach them.
        """
        self._configure_input(self.declare(InputSettings))
        self.on_change(InputSettings, self._configure_input)

        def receive(moment: Moment, image: Image) -> None:
            if self.active:
                frame = self.optical_frame or moment.header.frame_id or self.default_frame
                listener(moment.in_frame(frame.lstrip("/")), image)  # TF knows no leading slash

        if not self.process.images:
            self.process.images = ImageInput(self, "image_raw", self.process.soon)
            self.every(0.25, self.process.images.tend)
        self.process.images.listeners.insert(0, receive)
        return self.process.images

    @property
    def default_frame(self) -> str:
        """With the namespace, so that two cameras do not share it."""
        return f"{self.get_namespace()}/camera_optical_frame".lstrip("/")

    def _configure_input(self, settings: InputSettings) -> None:
        self.optical_frame = settings.optical_frame

    def _follow_watchers(self) -> None:
        if self.watched != bool(self._is_watched()):
            self._connect()

    def _connect(self) -> None:
        self.watched = bool(self._is_watched())
        for source in self._inputs:
            if self.watched:
                source.connect(self.process.outputs.get(source.topic))
            else:
                source.disconnect()

    def _tend(self) -> None:
        self._connect()
        if self._last_input and time.monotonic() - self._last_input[1] > SILENCE:
            self._end_input()
        self.health.report(self.check() if self.active else None)

    def _end_input(self) -> None:
        last, self._last_input = self._last_input, None
        if last:
            self.on_input_ended(last[0])

    def _change_state_if_possible(
        self, change: Callable[[Any, Any], Any], request: Any, response: Any
    ) -> Any:
        """rclpy raises, and sends no reply, for a transition id that does not lead from here."""
        possible = [transition[0] for transition in self._state_machine.available_transitions]
        if request.transition.label or request.transition.id in possible:
            return change(request, response)
        response.success = False
        return response
