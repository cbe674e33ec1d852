import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_three_hosts_give_the_blinks_and_only_small_crops_reach_the_last(clip):
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"]).returncode:
        pytest.skip("network namespaces are not allowed here")
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks/network.py", clip]
    lines = subprocess.check_output(command, text=True, timeout=500).splitlines()
    raw, small = (
        [float(it) for it in re.findall(r"[\d.]+(?= blinks| to)", line)] for line in lines
    )
    assert raw[0] == small[0] == 2
    assert raw[2] > 5 * max(small[2], raw[3])
