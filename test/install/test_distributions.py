"""What the package asks of each ROS distribution."""

import os
import subprocess
from pathlib import Path

import pytest
from catkin_pkg.package import parse_package

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # catkin_pkg's own
@pytest.mark.parametrize(("distribution", "asked"), [("jazzy", True), ("kilted", False)])
def test_rosdep_is_asked_for_hri_msgs_only_where_it_is_released(distribution, asked):
    package = parse_package(str(ROOT))
    package.evaluate_conditions({"ROS_DISTRO": distribution})
    wanted = {it.name for it in package.exec_depends if it.evaluated_condition}
    assert "rclpy" in wanted
    assert ("hri_msgs" in wanted) == asked


def test_a_build_on_humble_says_what_is_needed(tmp_path):
    (tmp_path / "ament_cmakeConfig.cmake").touch()
    (tmp_path / "ament_cmakeConfig-version.cmake").write_text('set(PACKAGE_VERSION "1.3.11")')
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-Dament_cmake_DIR={tmp_path}"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 1
    assert "needs ROS 2 Jazzy or newer" in finished.stderr


def test_so_does_the_step_before_it(tmp_path):
    command = [ROOT / "scripts/install_dependencies", tmp_path / "venv"]
    humble = os.environ | {"ROS_DISTRO": "humble"}
    finished = subprocess.run(command, capture_output=True, text=True, env=humble)
    assert finished.returncode == 1
    assert "needs ROS 2 Jazzy or newer" in finished.stderr
    assert not (tmp_path / "venv").exists()
