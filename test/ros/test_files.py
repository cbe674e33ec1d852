"""The launch, RViz and parameter files name only what the running nodes have."""

import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters

from rtbene_ros.nodes.graph import PERCEPTION
from rtbene_ros.settings import NODE_SETTINGS, PIPELINE_SETTINGS

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "config/rtbene.yaml"
DEFAULTS = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
LAUNCH = {path.name: ElementTree.parse(path).getroot() for path in (ROOT / "launch").iterdir()}
RVIZ = yaml.safe_load((ROOT / "config/rtbene.rviz").read_text())["Visualization Manager"]
SETTINGS = {it.name: it for group in (*PIPELINE_SETTINGS, *NODE_SETTINGS) for it in fields(group)}


def test_the_parameter_file_lists_every_default():
    assert {name: item.default for name, item in SETTINGS.items()} == DEFAULTS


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
    assert declared == DEFAULTS.keys()
    (value,) = graph.call(
        GetParameters, "landmark_extractor/get_parameters", names=["field_of_view"]
    ).values
    assert value.integer_value == 55


def test_remapped_and_displayed_topics_exist(graph):
    graph.start("perception")
    remapped = [tag.get("from") for root in LAUNCH.values() for tag in root.iter("set_remap")]
    graph.until(lambda: all(graph.node.count_subscribers(topic) for topic in remapped))
    shown = [display for display in RVIZ["Displays"] if "Topic" in display]
    assert (len(remapped), len(shown)) == (3, 2)
    for display in shown:
        topic = graph.namespace + display["Topic"]["Value"]
        graph.until(lambda topic=topic: graph.node.count_publishers(topic))
        (publisher,) = graph.node.get_publishers_info_by_topic(topic)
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


def test_the_webcam_launch_joins_rvizs_fixed_frame_to_the_camera():
    root = LAUNCH["webcam.launch.xml"]
    words = shlex.split(root.find("node[@exec='static_transform_publisher']").get("args"))
    options = dict(zip(words[::2], words[1::2], strict=True))
    assert options["--frame-id"] == RVIZ["Global Options"]["Fixed Frame"]
    assert options["--child-frame-id"] == root.find("node/param[@name='frame_id']").get("value")


def test_the_messages_import_without_our_dependencies():
    code = "import sys, rtbene_ros.msg; print({'ai_edge_litert', 'av', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
