"""What the nodes of one process have in common."""

import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.experimental.events_executor import EventsExecutor

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.channels import Output
from rtbene_ros.nodes.image_input import ImageInput


class Process:
    """The nodes' thread, their one image subscription, their outputs, and whether to go on."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters  # these win over a parameter file
        # The usual executor goes over every service of every node for each message.
        self.executor = EventsExecutor()
        self.images: ImageInput | None = None
        self.outputs: dict[str, Output[Any]] = {}  # by topic
        self.finished = False
        self.error: Exception | None = None

    def finish(self, error: Exception | None = None) -> None:
        """End the process, from any thread. The first error is the one that it exits with."""
        self.error = self.error or error
        self.finished = True

    def spin_once(self) -> None:
        """Run the next callback, or wait a tenth of a second for one."""
        self._attempt(partial(self.executor.spin_once, 0.1))

    def soon(self, action: Callable[[], object]) -> None:
        """From any thread: run `action` on the nodes' thread, after what is already waiting."""
        self.executor.create_task(self._attempt, action)  # a task that raises crashes the executor

    def _attempt(self, action: Callable[[], object]) -> None:
        """A message that breaks a callback costs that message. What the user must mend ends all."""
        try:
            action()
        except InvalidHandle:
            pass  # an event was still queued for a subscription that has been destroyed
        except (RtbeneError, OSError) as error:
            self.finish(error)
        except Exception:
            log = rclpy.logging.get_logger("rtbene")
            log.error(traceback.format_exc(), throttle_duration_sec=10)
