"""The launch, RViz and parameter files name only what the running nodes have."""

import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters

from rtbene_ros import RtbeneError
from rtbene_ros.nodes.graph import PERCEPTION
from rtbene_ros.nodes.settings import NODE_SETTINGS, CameraSettings, TargetSettings
from rtbene_ros.settings import PIPELINE_SETTINGS, BlinkSettings

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "config/rtbene.yaml"
DEFAULTS = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
LAUNCH = {path.name: ElementTree.parse(path).getroot() for path in ROOT.glob("launch/*.xml")}
WINDOW = yaml.safe_load((ROOT / "config/rtbene.rviz").read_text())
RVIZ = WINDOW["Visualization Manager"]
SETTINGS = {it.name: it for group in (*PIPELINE_SETTINGS, *NODE_SETTINGS) for it in fields(group)}


def test_the_parameter_file_lists_every_default():
    assert {name: item.default for name, item in SETTINGS.items()} == DEFAULTS


@pytest.mark.parametrize("given", ["cup, tablet", "cup tablet", ["cup", "tablet"]])
def test_targets_are_a_list_or_a_text(given):
    assert TargetSettings(given).frames == ["cup", "tablet"]


@pytest.mark.parametrize(
    ("group", "value"),
    [
        (TargetSettings, {"targets": [1.5]}),
        (CameraSettings, {"frame_id": True}),
        (BlinkSettings, {"max_blink_duration": True}),
    ],
)
def test_what_yaml_took_for_another_type_is_refused(group, value):
    with pytest.raises(RtbeneError, match=min(value)):
        group(**value)


def test_the_nodes_declare_and_describe_all_of_it(graph, clip, tmp_path):
    edited = tmp_path / "edited.yaml"
    edited.write_text(CONFIG.read_text().replace("field_of_view: 70.0", "field_of_view: 55"))
    graph.start("perception", "--params-file", edited)
    graph.start("camera", "--params-file", edited, "-p", f"source:={clip}", "-p", "speed:=0.01")
    declared = set()
    for node in (*PERCEPTION, "camera"):
        names = graph.call(ListParameters, f"{node}/list_parameters").result.names
        names = [name for name in names if name in DEFAULTS]
        declared |= set(names)
        for item in graph.call(
            DescribeParameters, f"{node}/describe_parameters", names=names
        ).descriptors:
            assert item.description
            assert item.read_only != SETTINGS[item.name].metadata["live"]
            assert (
                isinstance(DEFAULTS[item.name], str | bool)
                or item.integer_range
                or item.floating_point_range
            )
        live = {name: DEFAULTS[name] for name in names if SETTINGS[name].metadata["live"]}
        live.pop("field_of_view", None)
        assert graph.set(node, **live).successful
    assert declared == DEFAULTS.keys()
    (value,) = graph.call(
        GetParameters, "landmark_extractor/get_parameters", names=["field_of_view"]
    ).values
    assert value.integer_value == 55


def test_remapped_and_displayed_topics_exist(user):
    remapped = [tag.get("from") for root in LAUNCH.values() for tag in root.iter("set_remap")]
    user.until(lambda: all(user.node.count_subscribers(topic) for topic in remapped))
    shown = [display for display in RVIZ["Displays"] if "Topic" in display]
    assert (len(remapped), len(shown)) == (3, 2)
    for display in shown:
        topic = user.namespace + display["Topic"]["Value"]
        user.until(lambda topic=topic: user.node.count_publishers(topic))
        (publisher,) = user.node.get_publishers_info_by_topic(topic)
        assert publisher.topic_type.split("/")[-1] == display["Class"].split("/")[-1]


@pytest.mark.parametrize("name", LAUNCH)
def test_a_launch_file_names_installed_files_and_known_parameters(executables, name):
    root, text = LAUNCH[name], (ROOT / "launch" / name).read_text()
    for node in root.iter("node"):
        if node.get("pkg") == "rtbene_ros":
            assert (executables / node.get("exec")).is_file()
            assert {tag.get("name") for tag in node.iter("param")} <= {None, *DEFAULTS}
    assert set(re.findall(r"\$\(var (\w+)\)", text)) == {
        tag.get("name") for tag in root.findall("arg")
    }
    for file in re.findall(r"\$\(find-pkg-share rtbene_ros\)/([\w./]+)", text):
        assert (executables.parents[1] / "share/rtbene_ros" / file).is_file()
    for include in root.iter("include"):
        offered = {tag.get("name") for tag in LAUNCH[Path(include.get("file")).name].findall("arg")}
        assert {tag.get("name") for tag in include} <= offered


def test_the_split_launch_starts_every_node_of_the_composed_one():
    nodes = LAUNCH["robot.launch.xml"].findall(".//group[@unless='$(var composed)']/node")
    assert {node.get("exec") for node in nodes} == {*PERCEPTION, "hri_publisher"}


def test_the_webcam_launch_overrides_the_file_only_with_an_argument_that_is_given():
    root = LAUNCH["webcam.launch.xml"]
    unset = "$(equals $(var source) " + root.find("arg[@name='source']").get("default") + ")"
    fixed = {"body_frame": RVIZ["Global Options"]["Fixed Frame"]}
    for condition, expected in (("if", fixed), ("unless", fixed | {"source": "$(var source)"})):
        (camera,) = root.findall(f".//node[@{condition}='{unset}']")
        assert {it.get("name"): it.get("value") for it in camera if it.get("name")} == expected


def test_the_launch_files_need_no_other_package_and_start_rviz_if_it_is_there(tmp_path):
    assert {it.get("pkg") for root in LAUNCH.values() for it in root.iter("node")} == {"rtbene_ros"}
    command = [shutil.which("sh"), ROOT / "launch/rviz.sh", "-d", "a.rviz"]
    assert "not installed" in subprocess.check_output(command, env={"PATH": tmp_path}, text=True)
    (tmp_path / "rviz2").symlink_to(shutil.which("echo"))
    assert subprocess.check_output(command, env={"PATH": tmp_path}, text=True) == "-d a.rviz\n"
    assert WINDOW["Window Geometry"]["Hide Left Dock"] is False


def test_the_messages_import_without_our_dependencies():
    code = "import sys, rtbene_ros.msg; print({'ai_edge_litert', 'av', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
