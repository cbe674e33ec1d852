"""What pip installs beside the modules. colcon builds from CMakeLists.txt, and not from this."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import setup

manifest = ElementTree.parse("package.xml")
name = manifest.findtext("name")

setup(
    name=name,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license_expression=" AND ".join(it.text or "" for it in manifest.findall("license")),
    # With the marker in its index, ament finds the configuration files of a pip install too.
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{name}"]),
        (f"share/{name}", ["package.xml"]),
        (f"share/{name}/config", [str(file) for file in sorted(Path("config").iterdir())]),
    ],
)
