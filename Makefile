SHELL := bash
ACTIVATE := . build/activate &&
INSTALL := $(ACTIVATE) python -m pip install --quiet
INPUT ?= $(or $(wildcard /dev/video0),--demo)
# Set up again when another ROS, or none, is sourced.
READY := build/ready-$(or $(ROS_DISTRO),wheels)
# The laboratory's tests train on them, and they have no network.
BACKBONES := mobilenetv3_small_100.lamb_in1k resnet18.a1_in1k
# ROS brings pytest plugins that break newer versions of pytest, and none is needed.
PYTEST := $(ACTIVATE) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 scripts/isolated python -m pytest

.PHONY: run test test-lab lint setup setup-test setup-lab clean

run: setup
	$(ACTIVATE) rtbene fetch-models $(filter --demo,$(INPUT))
	$(ACTIVATE) scripts/isolated rtbene run $(INPUT) --video build/annotated.mp4

# Files run side by side, since a test of the graph mostly waits.
test: setup-test
	$(PYTEST) --ignore test/lab -p xdist --numprocesses 3 --dist loadfile

test-lab: setup-lab
	$(PYTEST) test/lab

lint: setup-lab
	$(INSTALL) --requirement requirements/lint.txt
	$(ACTIVATE) ruff check . && ruff format --check . && lint-imports && mypy

setup: $(READY)

setup-test: setup
	$(INSTALL) --requirement requirements/test.txt
	$(ACTIVATE) rtbene fetch-models --demo

setup-lab: setup-test
	$(INSTALL) --requirement requirements/lab.txt
	$(INSTALL) --no-deps 'face-alignment>=1.5' openvino
	$(ACTIVATE) python -c 'from rtbene_ros.runtime.downloads import *; fetch(IRIS_MODEL)'
	$(ACTIVATE) python -c 'import timm; [timm.create_model(it, True) for it in "$(BACKBONES)".split()]'

$(READY): .python-version CMakeLists.txt package.xml setup.cfg setup.py requirements/ros-wheels.txt \
		$(wildcard cmake/* config/* launch/* msg/* srv/* scripts/* test/standins/*/msg/*)
	rm -f build/ready-*
	scripts/setup
	touch $@

clean:
	rm -rf build
