import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATE = ["unshare", "--map-root-user", "--net", "--mount"]


@pytest.fixture(autouse=True)
def _namespaces():
    if subprocess.run([*ISOLATE, "true"]).returncode:
        pytest.skip("network namespaces are not allowed here")


def test_pictures_stay_on_the_machine_unless_the_network_is_asked_for(clip, tmp_path):
    command = [*ISOLATE, sys.executable, Path(__file__).with_name("neighbours.py"), clip, tmp_path]
    heard = json.loads(subprocess.check_output(command, text=True, timeout=200))
    assert heard == {"home": ["default", "launch", "network"], "stranger": ["network"]}


def test_three_hosts_give_the_blinks_and_only_small_crops_reach_the_last(clip):
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks/network.py", clip]
    lines = subprocess.check_output(command, text=True, timeout=500).splitlines()
    raw, small = (
        [float(it) for it in re.findall(r"[\d.]+(?= blinks| to)", line)] for line in lines
    )
    assert raw[0] == small[0] == 2
    assert raw[2] > 5 * max(small[2], raw[3])
