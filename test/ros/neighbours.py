"""For test_hosts.py: prints who gets a clip's pictures. Run it as root of new namespaces.

Two hosts share a cable and nothing else. One plays the clip in several ways. Each has a listener
with the usual ROS settings, and the stranger also knows the other's address.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
WAYS = "default", "launch", "network"
USUAL = {name: value for name, value in os.environ.items() if "PROFILES_FILE" not in name}
USUAL["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"


def listen():
    import rclpy
    from sensor_msgs.msg import Image

    rclpy.init()
    node = rclpy.create_node("listener")
    for way in WAYS:
        node.create_subscription(
            Image, f"{way}/image_raw", lambda _, way=way: print(way, flush=True), 1, raw=True
        )
    rclpy.spin(node)


def as_launched(environment):
    """As webcam.launch.xml leaves it for its nodes, unless `network` is true."""
    environment = dict(environment)
    root = ElementTree.parse(ROOT / "launch/webcam.launch.xml")
    assert root.find("arg[@name='network']").get("default") == "false"
    on_jazzy = environment.get("ROS_DISTRO", "jazzy") == "jazzy"
    for tag in root.find(".//group[@unless='$(var network)'][@scoped='false']"):
        environment.pop(tag.get("name"), None)
        if tag.tag == "set_env" and not tag.get("unless" if on_jazzy else "if"):
            value = tag.get("value").replace("$(find-pkg-share rtbene_ros)", str(ROOT))
            environment[tag.get("name")] = value
    return environment


def connect_hosts():
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    steps = ["netns add home", "netns add stranger"]
    steps.append("link add eth0 netns home type veth peer name eth0 netns stranger")
    for number, host in enumerate(("home", "stranger"), 1):
        steps += [
            f"-n {host} link set lo up",
            f"-n {host} address add 10.0.0.{number}/24 dev eth0",
            f"-n {host} link set eth0 up",
            f"-n {host} route add default dev eth0",
        ]
    for step in steps:
        subprocess.run(["ip", *step.split()], check=True)


def main(clip, folder):
    connect_hosts()
    with ExitStack() as stack:

        def start(host, environment, *words, **options):
            command = ["ip", "netns", "exec", host, sys.executable, *words]
            process = stack.enter_context(subprocess.Popen(command, env=environment, **options))
            stack.callback(process.kill)

        logs = {host: Path(folder, host) for host in ("home", "stranger")}
        # Both see one /dev/shm, which real hosts would not.
        remote = {"ROS_STATIC_PEERS": "10.0.0.1", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
        for host, environment in (("home", USUAL), ("stranger", USUAL | remote)):
            start(host, environment, __file__, stdout=stack.enter_context(logs[host].open("w")))
        friendly = USUAL | {"ROS_STATIC_PEERS": "10.0.0.2"}
        for way in WAYS:
            environment = as_launched(friendly) if way == "launch" else friendly
            words = ["-m", "rtbene_ros", "run", clip, "--quiet", "--speed", "0.1"]
            words += [] if way == "default" else ["--network"]
            start("home", environment, *words, "--ros-args", "-r", f"__ns:=/{way}")

        def heard(host):
            return logs[host].read_text().split()

        deadline = time.monotonic() + 90
        while time.monotonic() < deadline:
            if "network" in heard("stranger") and min(map(heard("home").count, WAYS)) > 6:
                break
            time.sleep(0.1)
        print(json.dumps({host: sorted(set(heard(host))) for host in logs}))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else listen()
