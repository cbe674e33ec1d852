"""The graph on three hosts, and the bandwidth between them.

The hosts are network namespaces on a bridge, inside one more that has no way out.
"""

import argparse
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from rtbene_ros.io.reading import Source

HOSTS = {
    "camera": ["camera"],
    "landmarks": ["face_detector", "landmark_extractor"],
    "eyes": ["blink_estimator", "gaze_estimator"],
}
RATE = 30


def ip(words: str) -> str:
    return subprocess.check_output(["ip", *words.split()], text=True)


def connect_hosts() -> None:
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    ip("link add switch up type bridge mcast_snooping 0")
    for number, host in enumerate(HOSTS, 1):
        ip(f"netns add {host}")
        ip(f"link add {host} up master switch type veth peer name eth0 netns {host}")
        for words in (
            "link set lo up",
            f"address add 10.0.0.{number}/24 dev eth0",
            "link set eth0 up",
            "route add default dev eth0",
        ):
            ip(f"-n {host} {words}")


def received(host: str) -> int:
    return json.loads(ip(f"-json -stats link show {host}"))[0]["stats64"]["tx"]["bytes"]


def play(clip: Path, topic: str) -> None:
    env = {name: value for name, value in os.environ.items() if "PROFILES_FILE" not in name}
    env |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    before, processes = {host: received(host) for host in HOSTS}, {}
    with ExitStack() as stack:
        for host, nodes in HOSTS.items():
            command = ["ip", "netns", "exec", host, sys.executable, "-m", "rtbene_ros", "run"]
            command += [str(clip), "--nodes", *nodes]
            command += ["--ros-args", "-r", f"image_raw:={topic}"] if host == "landmarks" else []
            processes[host] = stack.enter_context(
                subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(processes[host].terminate)
        processes["camera"].wait(240)
        processes["eyes"].terminate()
        printed = processes["eyes"].communicate()[0]
    frames = Source(clip).length or 1
    rates = ", ".join(
        f"{(received(host) - before[host]) * 8 / frames * RATE / 1e6:.1f} to {host}"
        for host in HOSTS
    )
    print(f"{topic}: {printed.count('blink, ')} blinks; Mbit/s at {RATE} frames a second: {rates}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        isolate = ["unshare", "--map-root-user", "--net", "--mount"]
        os.execvp(isolate[0], [*isolate, sys.executable, *sys.argv, "--inside"])
    connect_hosts()
    for topic in ("image_raw", "image_raw/compressed"):
        play(options.clip, topic)


if __name__ == "__main__":
    main()
