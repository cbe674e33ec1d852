import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Also when pytest is started by hand, without scripts/isolated.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_DDS = "FASTRTPS" if os.environ.get("ROS_DISTRO", "jazzy") == "jazzy" else "FASTDDS"
os.environ[f"{_DDS}_DEFAULT_PROFILES_FILE"] = str(ROOT / "config/fastdds_loopback.xml")
# Test files that run side by side do not hear each other.
os.environ["ROS_DOMAIN_ID"] = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
_numbers = itertools.count()


class Graph:
    """The installed executables in a namespace of their own, and a user's node beside them."""

    def __init__(self, executables, namespace=None):
        import rclpy

        self.namespace = namespace or f"/test_{os.getpid()}_{next(_numbers)}"
        self.ros_args = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        self.ros_args += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        self.reports = None
        self.node = rclpy.create_node("user", cli_args=self.ros_args)
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.executables, self.processes = executables, []

    def start(self, name, *ros_args, **environment):
        """As `ros2 launch` would: by path, with no venv active."""
        env = {key: value for key, value in os.environ.items() if key != "VIRTUAL_ENV"}
        command = [self.executables / name, *self.ros_args, *ros_args]
        env |= {"PATH": os.defpath, **environment}
        self.processes.append(
            subprocess.Popen(command, env=env, cwd="/", stderr=subprocess.PIPE, text=True)
        )
        return self.processes[-1]

    def run(self, patch, *arguments, **options):
        """`rtbene run`, after some Python that brings a fault about."""
        program = f"import sys; {patch}; from rtbene_ros.cli.main import main; sys.exit(main())"
        command = [sys.executable, "-c", program, "run", "--quiet", *arguments]
        command += self.ros_args
        self.processes.append(
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
        )
        return self.processes[-1]

    def record(self, kind, topic, qos=500):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, condition, action=None, seconds=60):
        """Spin until the condition holds, doing `action` ten times a second."""
        deadline, acted_at = time.monotonic() + seconds, 0.0
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            if action and time.monotonic() - acted_at > 0.1:
                acted_at = time.monotonic()
                action()
            self.executor.spin_once(0.02)

    def call(self, kind, service, action=None, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready, action)
        for _ in range(6):  # a request can be lost while discovery is still under way
            future, deadline = (
                client.call_async(kind.Request(**fields)),
                time.monotonic() + 5,
            )
            self.until(lambda f=future, d=deadline: f.done() or time.monotonic() > d, action)
            if future.done():
                return future.result()
        raise TimeoutError(service)

    def set(self, node, action=None, **values):
        from rcl_interfaces.srv import SetParametersAtomically
        from rclpy.parameter import Parameter

        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        service = f"{node}/set_parameters_atomically"
        return self.call(SetParametersAtomically, service, action=action, parameters=changes).result

    def status(self, name):
        """The latest diagnostic of that name, such as "gaze_estimator: blinks"."""
        from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

        if self.reports is None:
            self.reports = self.record(DiagnosticArray, "/diagnostics")
        statuses = (status for report in reversed(self.reports) for status in report.status)
        name = f"{self.namespace}/{name}"
        return next((status for status in statuses if status.name == name), DiagnosticStatus())

    def has_reported(self, name, text):
        """Whether any such diagnostic, since `status` was first called, has this in its message."""
        statuses = (status for report in self.reports for status in report.status)
        return any(it.name == f"{self.namespace}/{name}" and text in it.message for it in statuses)

    def close(self):
        running = [process for process in self.processes if not process.stderr.closed]
        for process in running:
            process.send_signal(signal.SIGINT)
        logs = [process.communicate(timeout=30)[1] for process in running]
        self.executor.shutdown()
        self.node.destroy_node()
        print(*logs)
        assert not any("Traceback" in log for log in logs)

    def stop(self, process, number=signal.SIGINT):
        process.send_signal(number)
        return process.communicate(timeout=30)[1]


@pytest.fixture(scope="session")
def executables():
    import rclpy
    from ament_index_python import get_package_prefix

    rclpy.init()
    yield Path(get_package_prefix("rtbene_ros"), "lib/rtbene_ros")
    rclpy.shutdown()


@pytest.fixture
def graph(executables):
    with closing(Graph(executables)) as graph:
        yield graph


@pytest.fixture(scope="module")
def running(executables):
    """One graph for a whole file, as a robot keeps one through everything that its camera does."""
    with closing(Graph(executables)) as graph:
        graph.start("perception")
        yield graph


@pytest.fixture
def user(running):
    """A new node beside the running graph. Its topics go with it."""
    with closing(Graph(running.executables, running.namespace)) as graph:
        yield graph
