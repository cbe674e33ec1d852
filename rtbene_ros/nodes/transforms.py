"""Looking up the TF frames that a node's parameters and requests name."""

import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.tf_tree import NoTransformError, Pose, TfTree, require_tf2
from rtbene_ros.nodes.timing import Moment

# Seconds.
_GRACE = 3.0  # from the first lookup, in which TF's publishers are found and heard
_LONGEST_WAIT = 2.0


class Transforms:
    """Listens to TF from when a frame is expected, and reports those that are missing."""

    def __init__(self, node: Node) -> None:
        self._node, self._tree = node, TfTree(node)
        self._listening = False
        self._asked_at: dict[str, float] = {}
        self._missing: dict[str, str] = {}  # the cause, by frame

    def expect(self, frames: Iterable[str]) -> None:
        """These will be looked up. Empty names do not count."""
        if any(frames) and not self._listening:
            require_tf2()
            self._tree.subscribe(self._node, static=True)
            self._tree.subscribe(self._node, static=False)
            self._listening = True
        self._asked_at.clear()
        self._missing.clear()

    def pose_of(self, frame: str, moment: Moment) -> Pose | None:
        """An expected frame in an image's frame; None while it is missing or stale."""
        self._asked_at.setdefault(frame, time.monotonic())
        try:
            pose = self._tree.pose_of(frame, moment)
        except NoTransformError as cause:
            self._missing[frame] = str(cause)
            return None
        self._missing.pop(frame, None)
        return pose

    def wait_for(self, frame: str, moment: Moment) -> Pose | None:
        """For a frame that was not expected: this holds the process up for 2 s at most.

        A service cannot wait for its own executor, so a node of its own listens meanwhile.
        """
        with suppress(NoTransformError):
            return self._tree.pose_of(frame, moment)
        with ExitStack() as stack:
            namespace, executor = self._node.get_namespace(), SingleThreadedExecutor()
            listener = rclpy.create_node("_tf", namespace=namespace, start_parameter_services=False)
            stack.callback(listener.destroy_node)
            stack.callback(executor.shutdown)
            tree = TfTree(listener)
            tree.subscribe(listener, static=True)
            tree.subscribe(listener, static=False)
            executor.add_node(listener)
            deadline = time.monotonic() + _LONGEST_WAIT
            while time.monotonic() < deadline:
                executor.spin_once(0.05)
                with suppress(NoTransformError):
                    return tree.pose_of(frame, moment)
        return None

    def check(self) -> list[Finding]:
        """The frames that were missing at their last lookup."""
        now = time.monotonic()
        overdue = [it for name, it in self._missing.items() if now - self._asked_at[name] > _GRACE]
        if overdue:
            remedy = "publish it on TF, connected to the camera's frame"
            return [Finding("frames", WARN, f"no transform to {', '.join(overdue)}", remedy)]
        if not self._asked_at:
            return []
        return [Finding("frames", OK, "listening" if self._missing else "found")]
